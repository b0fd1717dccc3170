# Writes impute_knn_input.tsv and impute_knn.tsv. Run in this folder. R 4, with Bioconductor's impute.
set.seed(1)
x <- matrix(rnorm(120 * 3), 120) %*% matrix(rnorm(3 * 12), 3) + rnorm(120 * 12, sd = 0.4) + rnorm(120, 8)
x <- round(x, 3)
x[sample(length(x), 170)] <- NA
x[1:14, ] <- round(20 + rnorm(14 * 12, sd = 0.1), 3)
x[1:14, 1] <- NA # all the neighbours of these genes lack the sample too
dimnames(x) <- list(sprintf("g%03d", 1:120), sprintf("s%02d", 1:12))
write.table(x, "impute_knn_input.tsv", sep = "\t", quote = FALSE)
write.table(impute::impute.knn(x)$data, "impute_knn.tsv", sep = "\t", quote = FALSE)
