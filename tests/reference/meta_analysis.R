# Reference values for meta-analysis, made with metafor 3.8.1 and survival 3.5.3. Run it in this folder.
suppressMessages({ library(metafor); library(survival) })
save_table <- function(table, name)
  write.table(format(table, digits = 15, trim = TRUE), name, sep = "\t", quote = FALSE, row.names = FALSE)

# metafor stops at a change in tau2 of 1e-5 by default, which is too coarse to compare with.
pooled <- function(effect, variance) {
  fit <- function(method, ...) rma(effect, variance, method = method, control = list(...))
  fits <- suppressWarnings(list(fixed = fit("EE"), dl = fit("DL"),
                                reml = fit("REML", threshold = 1e-13, maxiter = 1e5, stepadj = 0.5)))
  unlist(lapply(fits, function(f)
    c(estimate = f$beta[1], se = f$se, tau2 = f$tau2, i2 = f$I2 / 100, q = f$QE, q_p = f$QEp, p = f$pval)))
}

set.seed(1)
cases <- t(replicate(150, {
  variance <- signif(exp(rnorm(6, -3.5, sample(c(0.3, 1.5), 1))), 4)
  effect <- signif(rnorm(6, 0.2, sqrt(variance + sample(c(0, 0.02, 0.5), 1))), 4)
  effect[sample(6, sample(0:4, 1))] <- NA
  c(effect = effect, variance = variance, pooled(effect, variance))
}))
save_table(as.data.frame(cases), "meta_pooled.tsv")

# The first genes of the example: alone in all cohorts, and beside covariates in the two that record them.
read_cohort <- function(name) {
  path <- function(suffix) paste0("../../data/breast/", name, suffix)
  x <- t(as.matrix(read.delim(path("_expression.tsv.gz"), row.names = 1, check.names = FALSE, nrows = 25)))
  clinical <- read.csv(path("_clinical.csv"), colClasses = c(sample = "character"))
  list(x = x[clinical$sample, ], clinical = clinical)
}
cohorts <- lapply(c("GSE1992", "GSE3143", "GSE4335"), read_cohort)
one_gene <- function(gene, cohorts, adjust) {
  fits <- sapply(cohorts, function(cohort) {
    data <- na.omit(cbind(cohort$clinical[c("time", "event", adjust)], x = cohort$x[, gene]))
    fit <- coxph(reformulate(c("scale(x)", adjust), "Surv(time, event)"), data, eps = 1e-11, iter.max = 50)
    c(coef(fit)[[1]], vcov(fit)[1, 1], fit$nevent)
  })
  z <- fits[1, ] / sqrt(fits[2, ])
  data.frame(gene, adjusted = length(adjust) > 0, z = sum(z) / sqrt(length(z)), z_first = z[1],
             z_events = sum(z * sqrt(fits[3, ])) / sqrt(sum(fits[3, ])), t(pooled(fits[1, ], fits[2, ])))
}
genes <- colnames(cohorts[[1]]$x)
rows <- c(lapply(genes, one_gene, cohorts, NULL), lapply(genes, one_gene, cohorts[-2], c("age", "er", "grade")))
save_table(do.call(rbind, rows), "meta_breast.tsv")
