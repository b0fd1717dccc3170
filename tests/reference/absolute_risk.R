# R's answers for tests/survival/test_absolute_risk.py, on seeded data that this script writes beside them.
# Usage: Rscript absolute_risk.R (in this folder), then python absolute_risk_dcurves.py.
# Made with survival 3.5.3, riskRegression 2022.11.28, cmprsk 2.2.11, pec 2022.5.4.
suppressMessages({ library(survival); library(prodlim); library(riskRegression); library(cmprsk); library(pec) })
set.seed(1)
save_table <- function(table, name)
  write.table(format(as.data.frame(table), digits = 15, trim = TRUE), paste0("absolute_risk_", name, ".tsv"),
              sep = "\t", quote = FALSE, row.names = FALSE)

horizon <- 8
cases <- expand.grid(tied = c(FALSE, TRUE), competing = c(FALSE, TRUE))
inputs <- list(); answers <- list(); curves <- list()
for (case in seq_len(nrow(cases))) {
  n <- 90
  x <- rnorm(n)
  times <- cbind(runif(n, 0, 30), rexp(n, 0.07 * exp(0.8 * x)), rexp(n, 0.05 * exp(-0.3 * x)))
  if (!cases$competing[case]) times[, 3] <- Inf
  d <- data.frame(case, time = round(apply(times, 1, min), 5), status = apply(times, 1, which.min) - 1,
                  risk = round(plogis(x - 0.4), 5), site = rep(0:1, n / 2))
  if (cases$tied[case]) d <- transform(d, time = ceiling(time), risk = round(risk, 1))
  inputs[[case]] <- d

  score <- Score(list(m = matrix(d$risk)), Hist(time, status) ~ 1, d, times = horizon, summary = "ipa", cause = 1,
                 se.fit = FALSE)
  brier <- subset(as.data.frame(score$Brier$score), model == "m")
  d$high <- d$risk > median(d$risk)
  logrank <- function(formula) pchisq(survdiff(formula, d)$chisq, 1, lower.tail = FALSE)
  d$cause <- factor(d$status, 0:2)
  # Harrell's C in the risk sets of Fine and Gray, and Wolbers' weighted C. Their rules for ties differ from ours.
  c_index <- c_uno <- NA
  if (cases$competing[case] && !cases$tied[case]) {
    long <- finegray(Surv(time, cause) ~ risk, d, etype = "1")
    c_index <- concordance(Surv(fgstart, fgstop, fgstatus) ~ risk, long, weights = fgwt, reverse = TRUE)$concordance
    c_uno <- pec::cindex(list(m = matrix(d$risk)), Hist(time, status) ~ 1, data = d, eval.times = horizon, cause = 1,
                         cens.model = "marginal", verbose = FALSE)$AppCindex$m
  }
  answers[[case]] <- data.frame(
    case, auc = score$AUC$score$AUC, brier = brier$Brier, ipa = brier$IPA, c_index, c_uno,
    logrank_p = logrank(Surv(time, status == 1) ~ high),
    logrank_within_p = logrank(Surv(time, status == 1) ~ high + strata(site)))

  at <- c(2, 5, horizon, 14)
  fit <- summary(survfit(Surv(time, cause) ~ 1, d), times = at)
  curves[[case]] <- data.frame(case, time = at, risk = timepoints(cuminc(d$time, d$status), at)$est[1, ],
                               se = fit$std.err[, 2])
}
save_table(do.call(rbind, inputs), "input")
save_table(do.call(rbind, answers), "measures")
save_table(do.call(rbind, curves), "incidence")
