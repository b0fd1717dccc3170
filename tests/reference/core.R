# R's answers for tests/core, on seeded data that this script writes beside them.
# Usage: Rscript core.R (in this folder). Made with survival 3.5-3, sva 3.46, survivalROC 1.0.3 and metafor 3.8.
suppressMessages({ library(survival); library(sva); library(survivalROC); library(metafor) })
set.seed(1)
save_table <- function(table, name)
  write.table(format(as.data.frame(table), digits = 15, trim = TRUE), paste0("core_", name, ".tsv"),
              sep = "\t", quote = FALSE, row.names = FALSE)

# ComBat: three batches, a protected group with an effect of 3, and a protected age.
batch <- rep(c("A", "B", "C"), c(9, 7, 6))
group <- rep(c("neg", "pos"), 11)
age <- round(rnorm(22, 60, 8))
shift <- matrix(rnorm(3 * 15), 3)[factor(batch), ]
spread <- matrix(runif(3 * 15, 0.5, 1.5), 3)[factor(batch), ]
x <- round(7 + shift + spread * matrix(rnorm(22 * 15), 22) + 3 * (group == "pos") + 0.02 * age, 3)
colnames(x) <- sprintf("g%02d", 1:15)
save_table(data.frame(batch, group, age, x), "combat_input")
options <- expand.grid(parametric = c(TRUE, FALSE), mean_only = c(FALSE, TRUE), reference = c("none", "B"),
                       protect = c(FALSE, TRUE), stringsAsFactors = FALSE)
save_table(do.call(rbind, lapply(seq_len(nrow(options)), function(i) with(options[i, ], {
  fit <- suppressMessages(ComBat(t(x), batch, mod = if (protect) model.matrix(~ group + age), par.prior = parametric,
                                 mean.only = mean_only, ref.batch = if (reference != "none") reference))
  data.frame(parametric, mean_only, reference, protect, signif(t(fit), 11))
}))), "combat")

# Metrics: tied times, tied scores, time 0, and light to heavy censoring.
patients <- answers <- NULL
for (case in 1:12) {
  n <- c(12, 40, 70, 150)[case %% 4 + 1]
  score <- round(rnorm(n), c(0, 1, 6)[case %% 3 + 1])
  time <- floor(rexp(n, exp(0.6 * score) / 12))
  event <- as.integer(runif(n) < c(0.9, 0.6, 0.35)[(case - 1) %/% 4 + 1])
  event[which.min(time)] <- 1
  site <- rep(1:2, length.out = n)
  y <- Surv(time, event)
  control <- coxph.control(eps = 1e-12, toler.chol = 1e-13, iter.max = 50)
  fit <- coxph(y ~ score, control = control)
  stratified <- coxph(y ~ score + strata(site), control = control)
  patients <- rbind(patients, data.frame(case, score, time, event, site, dfbeta = resid(fit, "dfbeta")))
  answers <- rbind(answers, data.frame(
    case, auc = survivalROC(time, event, score, predict.time = mean(time), span = 0.25 * n^-0.2)$AUC,
    c_index = concordance(y ~ score, reverse = TRUE)$concordance,
    c_within = concordance(y ~ score + strata(site), reverse = TRUE)$concordance,
    coef = coef(fit), coef_within = coef(stratified),
    coef_breslow = coef(coxph(y ~ score + strata(site) + offset(site * score^2 / 5), ties = "breslow", control = control)),
    ph_p = cox.zph(fit)$table[1, "p"], ph_p_within = cox.zph(stratified)$table[1, "p"]))
}
save_table(patients, "metrics_input")
save_table(answers, "metrics")

# REML with the modified Hartung-Knapp interval, which metafor calls "adhoc".
save_table(do.call(rbind, lapply(1:8, function(case) {
  k <- c(2, 3, 5, 9)[case %% 4 + 1]
  variance <- round(runif(k, 0.02, 0.2), 3)
  effect <- round(rnorm(k, 0.5, sqrt(variance + 0.3 * (case > 4))), 3)
  fit <- rma(effect, variance, method = "REML", test = "adhoc", control = list(threshold = 1e-12, maxiter = 10000))
  data.frame(case, effect, variance, estimate = c(fit$beta), low = fit$ci.lb, high = fit$ci.ub, p = fit$pval,
             tau2 = fit$tau2, i2 = fit$I2 / 100, se = fit$se)
})), "pooling")
