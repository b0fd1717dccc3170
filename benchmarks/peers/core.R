# Peers of the Cox screen, the nulls and ComBat. Usage: Rscript core.R FOLDER EXAMPLE_FOLDER
suppressMessages({ library(survival); library(sva); library(survivalROC) })
args <- commandArgs(TRUE)
report <- function(name, work) cat("RESULT", name, min(replicate(3, system.time(work())[["elapsed"]])), "\n")

outcome <- read.csv(file.path(args[1], "outcome.csv"))
x <- matrix(readBin(file.path(args[1], "x.bin"), "double", nrow(outcome) * 7000), nrow(outcome))
y <- Surv(outcome$time, outcome$event)
control <- coxph.control()
report("screen", function() vapply(seq_len(ncol(x)), function(gene) {
  fit <- coxph.fit(x[, gene, drop = FALSE], y, NULL, NULL, 0, control, NULL, "efron", NULL, resid = FALSE)
  c(fit$coefficients, sqrt(fit$var[1]), 2 * diff(fit$loglik))
}, numeric(3)))

names <- c("GSE1992", "GSE3143", "GSE4335")
cohorts <- lapply(names, function(name)
  as.matrix(read.delim(file.path(args[2], paste0(name, "_expression.tsv.gz")), row.names = 1, check.names = FALSE)))
merged <- do.call(cbind, cohorts)
batch <- rep(names, sapply(cohorts, ncol))
report("combat", function() suppressMessages(ComBat(merged, batch)))

test <- t(cohorts[[2]])
clinical <- read.csv(file.path(args[2], "GSE3143_clinical.csv"))
weights <- rnorm(ncol(test))
report("nulls", function() for (draw in 1:500) {
  genes <- sample.int(ncol(test), 100)
  survivalROC.C(clinical$time, clinical$event, drop(test[, genes] %*% weights[genes]),
                mean(clinical$time), span = 0.25 * nrow(test)^-0.2)$AUC
})
