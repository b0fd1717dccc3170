# Usage: grid.R FOLDER
# The grid of `compare` in R: no selector or one of four, times twelve learners, leaving out one cohort at a time.
# FOLDER holds x.tsv (patients x genes) and patients.tsv (time, event, cohort). The C of each model goes to grid.tsv.
#
# The script is written to be quick. Pairs share their selection, nothing is cross-fitted, and glmnet, gbm and ranger
# fit without strata, which they lack or are far slower with. Models without a package on Debian are in plain R.
suppressMessages({library(survival); library(glmnet); library(gbm); library(ranger)})
folder <- commandArgs(TRUE)[1]
all_x <- as.matrix(read.delim(file.path(folder, "x.tsv")))
patients <- read.delim(file.path(folder, "patients.tsv"))
FOLDS <- 5
set.seed(1)

# A training set is a list of x, y, cohort and fold. A learner returns a function that scores new patients.
some_patients <- function(d, rows) list(x = d$x[rows, , drop = FALSE], y = d$y[rows], cohort = d$cohort[rows])
linear <- function(weights) function(x) drop(x %*% weights)
cox <- function(x, d, offset = NULL) {
  coxph.fit(as.matrix(x), d$y, d$cohort, offset, NULL, coxph.control(), NULL, "efron", NULL, resid = FALSE)
}
each_gene <- function(d) apply(d$x, 2, function(gene) with(cox(gene, d), c(coefficients, diff(loglik))))
concordance_of <- function(risk, d) concordancefit(d$y, risk, d$cohort, reverse = TRUE)$concordance

# Breslow's log likelihood and the martingale residuals, as a function of the linear predictor.
likelihood_of <- function(d) {
  by_cohort <- split(order(-d$y[, 1]), d$cohort[order(-d$y[, 1])])
  event <- d$y[, 2]
  function(predictor) {
    loglik <- 0
    residual <- event
    for (rows in by_cohort) {
      weight <- exp(predictor[rows])
      at_risk <- cumsum(weight)
      loglik <- loglik + sum(event[rows] * log(weight / at_risk))
      residual[rows] <- event[rows] - weight * rev(cumsum(rev(event[rows] / at_risk)))
    }
    list(loglik = loglik, residual = residual)
  }
}

# `path` gives genes x settings. Keep the setting with the best cross-validated likelihood.
likeliest <- function(d, path) {
  everyone <- likelihood_of(d)
  total <- 0
  for (fold in 1:FOLDS) {
    rows <- d$fold != fold
    trained <- likelihood_of(some_patients(d, rows))
    predictors <- d$x %*% path(some_patients(d, rows))
    total <- total + apply(predictors, 2, function(p) everyone(p)$loglik - trained(p[rows])$loglik)
  }
  path(d)[, which.max(total)]
}

penalised <- function(d, alpha) {
  x <- if (ncol(d$x) == 1) cbind(d$x, 0) else d$x
  fit <- cv.glmnet(x, d$y, family = "cox", alpha = alpha, foldid = d$fold, nlambda = 34)
  as.vector(coef(fit, s = "lambda.min"))[seq_len(ncol(d$x))]
}

boosting_path <- function(d) {
  likelihood <- likelihood_of(d)
  squares <- colSums(d$x^2)
  path <- matrix(0, ncol(d$x), 101)
  predictor <- numeric(nrow(d$x))
  for (step in 2:101) {
    score <- crossprod(d$x, likelihood(predictor)$residual)
    gene <- which.max(score^2 / squares)
    change <- 0.3 * score[gene] / squares[gene]
    path[, step] <- path[, step - 1]
    path[gene, step] <- path[gene, step] + change
    predictor <- predictor + change * d$x[, gene]
  }
  path
}

superpc_path <- function(d) {
  genes <- ncol(d$x)
  ranking <- order(-each_gene(d)[2, ])
  sizes <- unique(round(exp(seq(log(min(2, genes)), log(genes), length.out = 8))))
  matrix(sapply(sizes, function(size) {
    best <- ranking[1:size]
    axis <- replace(numeric(genes), best, eigen(crossprod(d$x[, best]), symmetric = TRUE)$vectors[, 1])
    axis * cox(d$x %*% axis, d)$coefficients
  }), genes)
}

pls_path <- function(d) {
  event <- d$y[, 2]
  martingale <- likelihood_of(d)(numeric(nrow(d$x)))$residual
  deviance <- sign(martingale) * sqrt(pmax(-2 * (martingale + ifelse(event == 1, log(event - martingale), 0)), 0))
  span <- crossprod(d$x, deviance)
  most <- min(4, ncol(d$x))
  while (ncol(span) < most) span <- qr.Q(qr(cbind(span, crossprod(d$x, d$x %*% span[, ncol(span)]))))
  matrix(sapply(1:most, function(k) {
    axes <- span[, 1:k, drop = FALSE]
    axes %*% cox(d$x %*% axes, d)$coefficients
  }), ncol(d$x))
}

svm_path <- function(d) {
  comparable <- outer(d$y[, 1], d$y[, 1], "<") & d$y[, 2] == 1 & outer(d$cohort, d$cohort, "==")
  pairs <- which(comparable, arr.ind = TRUE)
  by_patient <- Matrix::sparseMatrix(
    c(pairs), rep(seq_len(nrow(pairs)), 2), x = rep(c(1, -1), each = nrow(pairs)), dims = c(nrow(d$x), nrow(pairs))
  )
  shortfall <- function(weights) {
    score <- d$x %*% weights
    pmax(1 - score[pairs[, 1]] + score[pairs[, 2]], 0)
  }
  weights <- numeric(ncol(d$x))
  matrix(sapply(100 / 5^(0:5), function(penalty) {
    loss <- function(w) mean(shortfall(w)^2) + penalty * sum(w^2)
    slope <- function(w) 2 * (penalty * w - crossprod(d$x, as.vector(by_patient %*% shortfall(w))) / nrow(pairs))
    weights <<- optim(weights, loss, slope, method = "L-BFGS-B", control = list(factr = 1e10))$par
  }), ncol(d$x))
}

svm <- function(d) {
  held_out <- 0
  for (fold in 1:FOLDS) {
    left_out <- some_patients(d, d$fold == fold)
    risks <- left_out$x %*% svm_path(some_patients(d, d$fold != fold))
    held_out <- held_out + apply(risks, 2, concordance_of, left_out)
  }
  linear(svm_path(d)[, which.max(held_out)])
}

# A Gibbs sampler for censored log time with a linear kernel, in the kernel's eigenvectors as in BGLR.
multikernel <- function(d) {
  parts <- svd(d$x)
  log_time <- limit <- log(d$y[, 1])
  censored <- d$y[, 2] == 0
  effect <- total <- 0
  prior <- residual_variance <- var(log_time) / 2
  gene_variance <- prior / ncol(d$x)
  for (sweep in 1:650) {
    level <- ave(log_time - effect, d$cohort)
    precision <- parts$d^2 / residual_variance + 1 / gene_variance
    pull <- parts$d * crossprod(parts$u, log_time - level) / residual_variance
    coef <- rnorm(length(precision), pull / precision, precision^-0.5)
    effect <- drop(parts$u %*% (parts$d * coef))
    centre <- (level + effect)[censored]
    beyond <- pnorm(limit[censored], centre, sqrt(residual_variance), lower.tail = FALSE)
    log_time[censored] <- qnorm(runif(length(centre)) * beyond, centre, sqrt(residual_variance), lower.tail = FALSE)
    gene_variance <- (sum(coef^2) + prior / ncol(d$x)) / rchisq(1, length(coef) + 1)
    residual_variance <- (sum((log_time - level - effect)^2) + prior) / rchisq(1, length(log_time) + 1)
    if (sweep > 150) total <- total + coef
  }
  linear(-parts$v %*% total)
}

# Ten random cuts a gene, as ours and randomForestSRC try. That is ranger's quickest log-rank rule.
forest <- function(d, importance = "none") {
  grow <- function(trees, size, ...) {
    ranger(
      x = d$x, y = d$y, num.trees = trees, min.node.size = size, splitrule = "extratrees", num.random.splits = 10,
      replace = FALSE, num.threads = 1, ...
    )
  }
  sizes <- c(5, 15, 30)
  errors <- sapply(sizes, function(size) grow(100, size, write.forest = FALSE)$prediction.error)
  grow(500, sizes[which.min(errors)], importance = importance, oob.error = importance != "none")
}

# gbm cannot stop early. 150 trees are about as many as ours grows before it does.
gradient_boosting <- function(d) {
  capture.output(suppressMessages(fit <- gbm(
    Surv(time, event) ~ ., "coxph", data.frame(time = d$y[, 1], event = d$y[, 2], d$x),
    n.trees = 150, interaction.depth = 3, shrinkage = 0.05, cv.folds = FOLDS, n.cores = 1
  )))
  function(x) predict(fit, data.frame(x), gbm.perf(fit, plot.it = FALSE, method = "cv"))
}

stepwise <- function(d) {
  table <- data.frame(time = d$y[, 1], event = d$y[, 2], cohort = d$cohort, d$x)
  scope <- list(lower = ~ strata(cohort), upper = reformulate(c(colnames(d$x), "strata(cohort)")))
  empty <- coxph(Surv(time, event) ~ strata(cohort), table)
  fit <- step(empty, scope, direction = "both", trace = 0, steps = sum(d$y[, 2]) %/% 5)
  colnames(d$x) %in% names(coef(fit))
}

learners <- list(
  signature = function(d) linear(each_gene(d)[1, ]),
  ridge = function(d) linear(penalised(d, 0)),
  lasso = function(d) linear(penalised(d, 1)),
  "elastic-net" = function(d) linear(penalised(d, 0.5)),
  cox = function(d) linear(cox(d$x, d)$coefficients),
  boosting = function(d) linear(likeliest(d, boosting_path)),
  forest = function(d) {
    fit <- forest(d)
    function(x) rowSums(predict(fit, x, num.threads = 1)$chf)
  },
  "gradient-boosting" = gradient_boosting,
  multikernel = multikernel,
  superpc = function(d) linear(likeliest(d, superpc_path)),
  pls = function(d) linear(likeliest(d, pls_path)),
  svm = svm
)
selectors <- list(
  none = function(d) rep(TRUE, ncol(d$x)),
  lasso = function(d) penalised(d, 1) != 0,
  boosting = function(d) likeliest(d, boosting_path) != 0,
  forest = function(d) {
    importance <- forest(d, "permutation")$variable.importance
    importance > 2 * sqrt(mean(c(0, importance[importance < 0]^2)))
  },
  stepwise = stepwise
)

one_split <- function(everyone, test_cohort) {
  train <- some_patients(everyone, everyone$cohort != test_cohort)
  test <- some_patients(everyone, everyone$cohort == test_cohort)
  train$fold <- sample(rep_len(1:FOLDS, nrow(train$x)))
  do.call(rbind, lapply(names(selectors), function(selector) {
    kept <- selectors[[selector]](train)
    narrowed <- replace(train, "x", list(train$x[, kept, drop = FALSE]))
    c_index <- sapply(learners, function(learner) {
      tryCatch(concordance_of(learner(narrowed)(test$x[, kept, drop = FALSE]), test), error = function(reason) NA)
    })
    data.frame(test = test_cohort, selector, learner = names(learners), genes = sum(kept), c_index)
  }))
}

seconds <- system.time({
  cohort <- as.integer(factor(patients$cohort))
  for (number in unique(cohort)) all_x[cohort == number, ] <- scale(all_x[cohort == number, ])
  everyone <- list(x = all_x, y = Surv(patients$time, patients$event), cohort = cohort)
  grid <- do.call(rbind, lapply(unique(cohort), one_split, everyone = everyone))
})[["elapsed"]]
write.table(grid, file.path(folder, "grid.tsv"), sep = "\t", quote = FALSE, row.names = FALSE)
cat("RESULT seconds", seconds, "\nRESULT models", sum(!is.na(grid$c_index)), "\n")
