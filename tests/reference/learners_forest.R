# randomForestSRC on the patients of learners.R, over ten seeds. Run in this folder: Rscript learners_forest.R
# Made with randomForestSRC 3.6.0.
suppressMessages({library(survival); library(randomForestSRC)})
patients <- read.delim("learners_patients.tsv")
train <- patients[patients$trains == 1, -(3:4)]
test <- patients[patients$trains == 0, -(3:4)]
set.seed(1)
forests <- replicate(10, predict(rfsrc(Surv(time, event) ~ ., train, ntree = 500, ntime = 0), test), simplify = FALSE)
held_out <- function(fit) concordance(Surv(test$time, test$event) ~ fit$predicted, reverse = TRUE)$concordance
write.table(data.frame(forest = sapply(forests, held_out)), "learners_forest.tsv", quote = FALSE, row.names = FALSE)
