# One BGLR fit of FOLDER/{features.bin,clinical.tsv}. It leaves its chains in FOLDER, and times the kernel apart.
library(BGLR)
arguments <- commandArgs(TRUE)
folder <- paste0(arguments[1], "/")
iterations <- as.integer(arguments[2])
clinical <- read.delim(paste0(folder, "clinical.tsv"))
file <- paste0(folder, "features.bin")
x <- readBin(file, "double", file.size(file) / 8)
dim(x) <- c(nrow(clinical), length(x) / nrow(clinical))
event <- clinical$event == 1
y <- log(clinical$time)
set.seed(1)

kernel <- system.time({
  z <- scale(x)
  if (ncol(z) < nrow(z)) {  # with few features, their own cross-product is far cheaper to decompose
    small <- eigen(crossprod(z) / ncol(z), symmetric = TRUE)
    decomposed <- list(values = small$values, vectors = z %*% t(t(small$vectors) / sqrt(small$values * ncol(z))))
  } else {
    decomposed <- eigen(tcrossprod(z) / ncol(z), symmetric = TRUE)
  }
})
rm(x, z)
sampling <- system.time(BGLR(
  y = ifelse(event, y, NA), a = ifelse(event, NA, y), b = ifelse(event, NA, Inf),
  ETA = list(
    list(X = scale(clinical[grep("^x", names(clinical))]), model = "FIXED"),
    layer = list(V = decomposed$vectors, d = decomposed$values, model = "RKHS")
  ),
  nIter = iterations, burnIn = 0, thin = 5, saveAt = folder, verbose = FALSE
))
cat("RESULT kernel", kernel[["elapsed"]], "\nRESULT sampling", sampling[["elapsed"]], "\n")
