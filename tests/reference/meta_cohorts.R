# Cohort estimates, prediction intervals, leave-one-out results and gene sets, by metafor 3.8.1 and survival 3.5.3.
# Run it in this folder.
suppressMessages({ library(metafor); library(survival) })
read_cohort <- function(name) {
  path <- function(suffix) paste0("../../data/breast/", name, suffix)
  x <- t(as.matrix(read.delim(path("_expression.tsv.gz"), row.names = 1, check.names = FALSE, nrows = 30)))
  clinical <- read.csv(path("_clinical.csv"), colClasses = c(sample = "character"))
  x <- x[clinical$sample, ]
  sets <- cbind(first = rowMeans(scale(x[, 1:10])), second = rowMeans(scale(x[, 6:30])))
  list(x = cbind(x, sets), clinical = clinical)
}
names <- c("GSE1992", "GSE3143", "GSE4335")
cohorts <- lapply(names, read_cohort)

one_row <- function(gene) {
  fits <- sapply(cohorts, function(cohort) {
    fit <- coxph(Surv(time, event) ~ scale(cohort$x[, gene]), cohort$clinical, eps = 1e-11, iter.max = 50)
    c(coef(fit)[[1]], sqrt(vcov(fit)[1, 1]))
  })
  reml <- rma(fits[1, ], sei = fits[2, ], control = list(threshold = 1e-13, maxiter = 1e5, stepadj = 0.5))
  predicted <- predict(reml, transf = exp)
  fixed <- rma(fits[1, ], sei = fits[2, ], method = "EE")
  without <- leave1out(fixed)
  weakest <- which.min(without$zval * sign(fixed$zval))
  z <- fits[1, ] / fits[2, ]
  z_without <- (sum(z) - z) / sqrt(2)
  weakest_z <- which.min(z_without * sign(sum(z)))
  data.frame(gene, t(setNames(exp(fits[1, ]), paste0("hr_", names))), t(setNames(fits[2, ], paste0("se_", names))),
             hr_reml_pi_low = predicted$pi.lb, hr_reml_pi_high = predicted$pi.ub,
             loo_z = z_without[weakest_z], loo_cohort = names[weakest_z],
             loo_hr_fixed = exp(without$estimate[weakest]), loo_hr_fixed_p = without$pval[weakest],
             loo_hr_fixed_cohort = names[weakest])
}
rows <- do.call(rbind, lapply(colnames(cohorts[[1]]$x), one_row))
write.table(format(rows, digits = 15, trim = TRUE), "meta_cohorts.tsv", sep = "\t", quote = FALSE, row.names = FALSE)
