# BGLR's answers on seeded synthetic data. Run from tests/reference: Rscript variance.R (R with BGLR 1.1.4).
library(BGLR)
set.seed(8)
n <- 160
p <- 12
x <- round(matrix(rnorm(n * p), n, dimnames = list(NULL, sprintf("g%02d", 1:p))), 2)
age <- round(rnorm(n, 60, 10))
treated <- rbinom(n, 1, 0.4)
log_time <- 3 - 0.04 * (age - 60) + 0.4 * treated + 0.5 * x[, 1] - 0.3 * x[, 2] + 0.5 * treated * x[, 3] + rnorm(n, 0, 0.8)
censoring <- rnorm(n, 3.3, 0.8)
time <- round(exp(pmin(log_time, censoring)), 2)
event <- log_time <= censoring

z <- scale(x)
kernel <- tcrossprod(z) / p
clinical <- list(X = scale(cbind(age, treated)), model = "FIXED")
fit <- function(...) {
  BGLR(
    y = ifelse(event, log(time), NA), a = ifelse(event, NA, log(time)), b = ifelse(event, NA, Inf),
    ETA = list(clinical, ...), nIter = 100000, burnIn = 2000, saveAt = tempfile(), verbose = FALSE
  )
}
rkhs <- function(k) list(K = k, model = "RKHS")
among_patients <- function(term) term$varU * sum(term$d) / (n - 1)
save <- function(table, name) write.table(table, name, sep = "\t", quote = FALSE, row.names = FALSE)

kernels <- fit(rkhs(kernel), rkhs(kernel * tcrossprod(treated)), rkhs(kernel * tcrossprod(1 - treated)))
terms <- kernels$ETA
save(data.frame(
  term = c("clinical", "expression", "expression:treated", "residual"),
  variance = c(
    var(clinical$X %*% terms[[1]]$b), among_patients(terms[[2]]),
    among_patients(terms[[3]]) + among_patients(terms[[4]]), kernels$varE
  )
), "variance_bglr.tsv")
save(data.frame(time, event = as.integer(event), age, treated, x, fitted = kernels$yHat), "variance_patients.tsv")

sparse <- fit(list(X = z, model = "BayesC"))$ETA[[2]]
save(data.frame(feature = colnames(x), inclusion = sparse$d, effect = sparse$b), "variance_bayesc.tsv")
