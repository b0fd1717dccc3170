# R's answers for tests/learners/test_against_r.py. Run in this folder: Rscript learners.R
# Made with R 4.2.2, survival 3.5-3, glmnet 4.1-6 and gbm 2.1.8.1. learners_forest.R adds randomForestSRC.
suppressMessages({library(survival); library(glmnet); library(gbm)})
save_table <- function(table, name) {
  write.table(table, paste0("learners_", name, ".tsv"), sep = "\t", quote = FALSE, row.names = FALSE)
}

set.seed(1)
n <- 800
x <- 0.8 * matrix(rnorm(n * 18), n) + 0.6 * matrix(rnorm(n * 3), n)[, rep(1:3, each = 6)]
x[, 18] <- x[, 1] - x[, 7] + 0.7 * rnorm(n)  # a proxy, which a stepwise search takes first and drops later
x <- round(x, 2)
genes <- colnames(x) <- sprintf("g%02d", 1:18)
death <- rexp(n, exp(0.6 * x[, 1] - 0.6 * x[, 7] + 0.7 * (x[, 13] > 0)))
censoring <- rexp(n, 0.7)
patients <- data.frame(
  time = round(pmin(death, censoring), 2) + 0.01, event = as.integer(death <= censoring),
  cohort = 1:n %% 2, trains = as.integer(1:n <= 300), x
)
save_table(patients, "patients")
train <- patients[patients$trains == 1, ]
test <- patients[patients$trains == 0, ]
y <- Surv(train$time, train$event)
cohort <- train$cohort

# Genes centred within cohorts, then scaled.
z <- apply(as.matrix(train[genes]), 2, function(gene) gene - ave(gene, cohort))
spread <- sqrt(colMeans(z^2))
z <- sweep(z, 2, spread, "/")
cox <- function(columns) coxph(y ~ columns + strata(cohort), control = coxph.control(eps = 1e-11))

best <- order(-apply(z, 2, function(gene) diff(cox(gene)$loglik)))[1:5]
axis <- replace(numeric(18), best, prcomp(z[, best])$rotation[, 1])

# The first k components of partial least squares span X'r, (X'X) X'r, ... (Helland 1988).
first <- crossprod(z, residuals(coxph(y ~ strata(cohort), ties = "breslow"), "deviance"))
second <- crossprod(z) %*% first
span <- qr.Q(qr(cbind(first, second, crossprod(z) %*% second)))

scope <- list(lower = ~ strata(cohort), upper = reformulate(c(genes, "strata(cohort)")))
stepped <- step(coxph(Surv(time, event) ~ strata(cohort), train), scope, direction = "both", trace = 0)
print(stepped$anova)

save_table(data.frame(
  gene = genes,
  cox = coef(cox(z)) / spread,
  superpc_of_5 = axis * coef(cox(z %*% axis)),
  pls_of_3 = drop(span %*% coef(cox(z %*% span))),
  stepwise = as.integer(genes %in% names(coef(stepped)))
), "weights")

# Held-out C where chance has a part, over ten seeds and without strata.
held_out <- function(risk) concordance(Surv(test$time, test$event) ~ drop(risk), reverse = TRUE)$concordance
penalised <- function(alpha) {
  fit <- cv.glmnet(as.matrix(train[genes]), y, family = "cox", alpha = alpha, nfolds = 5)
  predict(fit, as.matrix(test[genes]), s = "lambda.min")
}
boosted <- function() {
  fit <- gbm(
    reformulate(genes, quote(Surv(time, event))), "coxph", train,
    n.trees = 300, interaction.depth = 3, shrinkage = 0.05, cv.folds = 5, n.cores = 1
  )
  predict(fit, test, gbm.perf(fit, plot.it = FALSE, method = "cv"))
}
save_table(data.frame(
  ridge = replicate(10, held_out(penalised(0))),
  lasso = replicate(10, held_out(penalised(1))),
  "elastic-net" = replicate(10, held_out(penalised(0.5))),
  "gradient-boosting" = replicate(10, held_out(boosted())),
  check.names = FALSE
), "concordance")
