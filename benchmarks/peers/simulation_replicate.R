# One replicate of the paper's setting: draw four cohorts, then leave each out for four methods.
suppressMessages({ library(survival); library(sva); library(survivalROC) })

draw <- function(shape, scale, beta) {
  x <- matrix(rnorm(100 * 1000), 100)
  time <- (rexp(100) / scale / exp(drop(x[, 1:6] %*% beta)))^(1 / shape)
  censoring <- runif(100, min(time), 0.9 * max(time))
  list(x = x, y = Surv(pmin(time, censoring), time <= censoring))
}
screen <- function(x, y) {
  control <- coxph.control()
  apply(x, 2, function(gene) {
    fit <- coxph.fit(cbind(gene), y, NULL, NULL, 0, control, NULL, "efron", NULL, resid = FALSE)
    c(coef = fit$coefficients[[1]], z = fit$coefficients[[1]] / sqrt(fit$var[1]), lr = 2 * diff(fit$loglik))
  })
}
zscore <- function(x) scale(t(scale(t(x))))
stack <- function(xs) do.call(rbind, xs)
combat <- function(xs, ...) t(suppressMessages(ComBat(t(stack(xs)), rep(seq_along(xs), sapply(xs, nrow)), ...)))
merges <- list(
  zscore1 = function(train, test) list(stack(lapply(train, zscore)), zscore(test)),
  zscore2 = function(train, test) list(zscore(stack(train)), zscore(test)),
  combat = function(train, test) {
    merged <- combat(train)
    list(merged, combat(list(merged, test), ref.batch = 1)[-seq_len(nrow(merged)), ])
  }
)
evaluate <- function(score, cut, y) {
  roc <- survivalROC(y[, 1], y[, 2], score, predict.time = mean(y[, 1]), span = 0.25 * nrow(y)^-0.2)
  c(roc$AUC, coef(coxph(y ~ I(score >= cut))), concordance(y ~ score, reverse = TRUE)$concordance)
}

one_replicate <- function() {
  beta <- runif(6, 0.4, 0.7) * c(1, -1)
  cohorts <- Map(draw, c(1, 1.5, 2, 1), c(1, 1.5, 2, 2), list(beta))
  z <- sapply(cohorts, function(cohort) screen(cohort$x, cohort$y)["z", ])
  for (held in 1:4) {
    train <- cohorts[-held]
    test <- cohorts[[held]]
    for (merge in merges) {
      x <- merge(lapply(train, `[[`, "x"), test$x)
      fits <- screen(x[[1]], do.call(c, lapply(train, `[[`, "y")))
      top <- order(-fits["lr", ])[1:6]
      risk <- function(x) drop(x[, top] %*% fits["coef", top])
      evaluate(risk(x[[2]]), median(risk(x[[1]])), test$y)
    }
    weight <- rowSums(z[, -held]) / sqrt(3)
    top <- order(-abs(weight))[1:6]
    score <- drop(scale(test$x[, top], scale = FALSE) %*% weight[top])
    evaluate(score, median(score), test$y)
  }
}
set.seed(1)
cat("RESULT seconds", min(replicate(3, system.time(one_replicate())[["elapsed"]])), "\n")
