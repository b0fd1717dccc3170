# Writes classify_odds_ratio.tsv: exact common odds ratios of three 2 x 2 tables. Run it in this folder.
set.seed(1)
rows <- lapply(1:4, function(case) {
  counts <- array(rpois(12, c(14, 4, 6, 9)), c(2, 2, 3))
  test <- mantelhaen.test(counts, exact = TRUE)
  data.frame(counts = paste(counts, collapse = " "), estimate = test$estimate,
             low = test$conf.int[1], high = test$conf.int[2], r = as.character(getRversion()))
})
write.table(do.call(rbind, rows), "classify_odds_ratio.tsv", sep = "\t", quote = FALSE, row.names = FALSE)
