# Usage: learners.R PEER FOLDER PATIENTS GENES
# FOLDER holds x.bin and patients.tsv, as bench_learners.py writes them. The answer goes to answer.bin.
arguments <- commandArgs(TRUE)
folder <- arguments[2]
sizes <- as.integer(arguments[3:4])
x <- matrix(readBin(file.path(folder, "x.bin"), "double", prod(sizes)), sizes[1], byrow = TRUE)
colnames(x) <- paste0("g", seq_len(sizes[2]))
patients <- read.delim(file.path(folder, "patients.tsv"))
trains <- patients$trains == 1
train <- data.frame(patients[trains, c("time", "event")], x[trains, ])
test <- data.frame(x[!trains, , drop = FALSE])
result <- function(name, value) cat("RESULT", name, format(value, digits = 15), "\n")
timed <- function(work) result("seconds", system.time(work)[["elapsed"]])
suppressMessages(library(survival))
set.seed(1)

alphas <- c(ridge = 0, "elastic-net" = 0.5, lasso = 1)
if (arguments[1] %in% names(alphas)) {
  suppressMessages(library(glmnet))
  y <- Surv(train$time, train$event)
  timed(fit <- cv.glmnet(x[trains, ], y, family = "cox", alpha = alphas[[arguments[1]]], foldid = patients$fold[trains]))
  answer <- predict(fit, x[!trains, ], s = "lambda.min")
} else if (arguments[1] == "forest") {
  options(rf.cores = 1)
  suppressMessages(library(randomForestSRC))
  # Like ours, it is spared the out-of-bag error and the ensembles of the training patients.
  timed(fit <- rfsrc(Surv(time, event) ~ ., train, ntree = 1000, perf.type = "none", save.memory = TRUE))
  result("leaves", mean(fit$leaf.count))
  answer <- predict(fit, test)$predicted
} else if (arguments[1] == "gradient-boosting") {
  suppressMessages(library(gbm))
  timed(capture.output(suppressMessages(fit <- gbm(
    Surv(time, event) ~ ., "coxph", train,
    n.trees = 300, interaction.depth = 3, shrinkage = 0.05, cv.folds = 5, n.cores = 1
  ))))
  answer <- predict(fit, test, gbm.perf(fit, plot.it = FALSE, method = "cv"))
} else {
  timed(fit <- step(coxph(Surv(time, event) ~ 1, train), reformulate(colnames(x)), direction = "both", trace = 0))
  answer <- colnames(x) %in% names(coef(fit))
}
writeBin(as.double(answer), file.path(folder, "answer.bin"))
