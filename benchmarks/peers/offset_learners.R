# Usage: offset_learners.R LEARNER FOLDER PATIENTS GENES RESAMPLES
# FOLDER holds x.bin, patients.tsv, penalties.tsv and resamples.tsv, as bench_added_value.py writes them.
arguments <- commandArgs(TRUE)
folder <- arguments[2]
sizes <- as.integer(arguments[3:5])
x <- matrix(readBin(file.path(folder, "x.bin"), "double", sizes[1] * sizes[2]), sizes[1], byrow = TRUE)
patients <- read.delim(file.path(folder, "patients.tsv"))
y <- survival::Surv(patients$time, patients$event)
result <- function(name, value) cat("RESULT", name, format(value, digits = 15), "\n")
seconds <- function(work) system.time(work)[["elapsed"]]

if (arguments[1] == "lasso") {
  suppressMessages(library(glmnet))
  penalties <- scan(file.path(folder, "penalties.tsv"), quiet = TRUE)
  result("seconds", seconds(
    fit <- cv.glmnet(x, y, family = "cox", offset = patients$offset, foldid = patients$fold, lambda = penalties)
  ))
  result("penalty", fit$lambda.min)
  coefficients <- as.vector(coef(fit, s = "lambda.min"))
} else if (arguments[1] == "path") {
  suppressMessages(library(glmnet))
  result("seconds", seconds(fit <- glmnet(x, y, family = "cox", offset = patients$offset)))
  result("penalties", length(fit$lambda))
  coefficients <- as.vector(fit$beta[, 20])
} else {
  suppressMessages(library(mboost))
  resamples <- t(as.matrix(read.delim(file.path(folder, "resamples.tsv"), header = FALSE)))[, seq_len(sizes[3])]
  result("fit_seconds", seconds(fit <- suppressWarnings(glmboost(x, y, family = CoxPH(), offset = patients$offset))))
  result("resample_seconds", seconds(cvrisk(fit, folds = resamples, papply = lapply)))
  coefficients <- as.vector(coef(fit, which = ""))
}
writeBin(coefficients, file.path(folder, "coefficients.bin"))
