# Writes the R files that the readers are tested on. Run in this folder. R 4, with Bioconductor's Biobase.
suppressMessages(library(Biobase))
x <- matrix(1:12 / 2, 4, dimnames = list(paste0("p", 1:4), paste0("s", 1:3)))
clinical <- data.frame(
  time = c(5L, 7L, NA), event = factor(c("dead", "alive", "dead")), seen = as.Date("2020-01-01") + 1:3,
  row.names = colnames(x)
)
probes <- data.frame(Gene.symbol = c("A", "A", "B", NA), row.names = rownames(x))
set <- ExpressionSet(x, AnnotatedDataFrame(clinical), AnnotatedDataFrame(probes))
saveRDS(set, "expression_set.rds")
frame <- as.data.frame(x)
save(set, x, frame, file = "expression_set.rda", compress = "xz")
