# Seconds for each gene: metafor's REML on 5 cohorts, and coxph.fit of a gene and 3 covariates in 300 patients.
suppressMessages({ library(metafor); library(survival) })
genes <- as.integer(commandArgs(TRUE)[1])
each <- function(work) system.time(for (gene in seq_len(genes)) work(gene))[["elapsed"]] / genes
set.seed(1)

variances <- matrix(runif(5 * genes, 0.01, 0.04), 5)
effects <- matrix(rnorm(5 * genes, 0, sqrt(variances + 0.01)), 5)
cat("RESULT reml", each(function(gene) try(rma(effects[, gene], variances[, gene]), silent = TRUE)), "\n")

covariates <- matrix(rnorm(900), 300)
x <- matrix(rnorm(300 * genes), 300)
y <- Surv(rexp(300, exp(0.3 * rowSums(covariates))), runif(300) < 0.6)
control <- coxph.control()
cat("RESULT adjusted", each(function(gene)
  coxph.fit(cbind(x[, gene], covariates), y, NULL, NULL, NULL, control, NULL, "efron", NULL, resid = FALSE)), "\n")
