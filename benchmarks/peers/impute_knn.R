# Arguments: a file of doubles (genes x samples, by column), the number of genes, the number of samples.
arguments <- commandArgs(TRUE)
shape <- as.integer(arguments[2:3])
x <- matrix(readBin(arguments[1], "double", prod(shape)), shape[1])
x[is.nan(x)] <- NA
library(impute)
cat("RESULT seconds", system.time(capture.output(invisible(impute.knn(x))))[["elapsed"]], "\n")
