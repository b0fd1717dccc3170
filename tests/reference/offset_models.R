# Answers of glmnet 4.1-6, mboost 2.9-11, pec 2022.05.04 and survival on a seeded synthetic cohort.
# Run in this folder, once for each part, with an R that has its package:
#   Rscript offset_models.R glmnet|mboost|pec|survival
suppressMessages(library(survival))
part <- commandArgs(TRUE)[1]
save <- function(table, name) {
  write.table(table, paste0("offset_", name, ".tsv"), sep = "\t", quote = FALSE, row.names = FALSE)
}

set.seed(1)
n <- 90
x <- round(sweep(matrix(rnorm(n * 120), n) + 0.5 * rnorm(n), 2, runif(120, 0.5, 2), "*") + 5, 2)
colnames(x) <- sprintf("g%03d", 1:120)
age <- round(runif(n, 25, 80))
grade <- sample(1:3, n, TRUE)
offset <- round(0.5 * (grade - 2) + ((age - 55) / 25)^2, 2)
death <- rexp(n, exp(offset + 0.8 * scale(x[, 1]) - 0.7 * scale(x[, 2])) / 30)
censoring <- runif(n, 2, 50)
# Whole times, so that events tie with each other and with censoring.
patients <- data.frame(
  time = ceiling(pmin(death, censoring)), event = as.integer(death <= censoring),
  offset, age, grade, site = rep(c("a", "b"), c(50, 40)), fold = rep(1:5, n / 5)
)
resamples <- replicate(6, tabulate(sample(n, n, TRUE), n))
colnames(resamples) <- paste0("resample", 1:6)
save(cbind(patients, resamples, x), "cohort")
y <- Surv(patients$time, patients$event)

if (part == "glmnet") {
  suppressMessages(library(glmnet))
  glmnet.control(epsnr = 1e-14, mxitnr = 1000)
  exact <- function(f, x, y, ...) f(x, y, family = "cox", offset = offset, thresh = 1e-18, maxit = 1e7, ...)
  sequence <- function(ratio) glmnet(x, y, family = "cox", offset = offset, alpha = ratio)$lambda[1:30]
  long <- function(name, fit) {
    cells <- summary(fit$beta)
    data.frame(model = name, alpha = fit$lambda[cells$j], gene = colnames(x)[cells$i], coef = cells$x)
  }
  within_sites <- x - apply(x, 2, ave, patients$site)
  save(rbind(
    long("lasso", exact(glmnet, x, y, lambda = sequence(1))),
    long("elastic net", exact(glmnet, x, y, alpha = 0.3, lambda = sequence(0.3)[c(5, 15, 30)])),
    long("ridge", exact(glmnet, x, y, alpha = 0, lambda = 0.5)),
    long("strata", exact(glmnet, within_sites, stratifySurv(y, patients$site), lambda = c(0.2, 0.15, 0.1)))
  ), "glmnet_paths")
  tuned <- exact(cv.glmnet, x, y, lambda = sequence(1), foldid = patients$fold)
  save(data.frame(alpha = tuned$lambda, deviance = tuned$cvm), "glmnet_deviance")
}

if (part == "mboost") {
  suppressMessages(library(mboost))
  fit <- suppressWarnings(glmboost(x, y, family = CoxPH(), offset = offset))
  save(data.frame(gene = colnames(x), coef = as.vector(coef(fit, which = ""))), "mboost_coefficients")
  save(data.frame(step = 0:100, loss = colMeans(cvrisk(fit, folds = resamples, papply = lapply))), "mboost_loss")
}

if (part == "pec") {
  suppressMessages({library(prodlim); library(pec)})
  fit <- coxph(Surv(time, event) ~ offset, patients[1:50, ], ties = "breslow", x = TRUE)
  errors <- pec(list(cox = fit), Hist(time, event) ~ 1, patients[51:90, ], reference = FALSE, start = 0, verbose = FALSE)
  horizons <- c(5, 12.5, 20)
  save(data.frame(horizon = horizons, coef = coef(fit)[[1]], ibs = as.vector(crps(errors, times = horizons, start = 0))), "pec")
}

if (part == "survival") {
  powers <- c(-2, -1, -0.5, 0, 0.5, 1, 2, 3)
  power <- function(p) if (p == 0) log(age) else age^p
  pairs <- subset(expand.grid(first = powers, second = powers), first <= second)
  fits <- Map(function(p, q) {
    curve <- scale(cbind(power(p), if (p == q) power(p) * log(age) else power(q)))
    coxph(y ~ factor(grade) + curve + strata(site), patients, control = coxph.control(eps = 1e-11))
  }, pairs$first, pairs$second)
  save(cbind(pairs, loglik = sapply(fits, logLik), grade_3 = sapply(fits, function(fit) coef(fit)[[2]])), "powers")
}
