# Writes r_objects.rda, whose objects all hold one small cohort. Run in this folder.
# R 4, with SummarizedExperiment, edgeR and Matrix.
suppressMessages({library(SummarizedExperiment); library(edgeR); library(Matrix)})
x <- matrix(c(0, 2:12), 4, dimnames = list(paste0("G", 1:4), paste0("s", 1:3)))
clinical <- data.frame(time = c(5, 7, 9), event = c(1L, 0L, 1L), row.names = colnames(x))
symbols <- data.frame(gene_name = c("A", "B", "C", "D"))

experiment <- SummarizedExperiment(list(counts = x, tpm = x / 2), colData = clinical, rowData = symbols)
experiment$treatments <- list(1:2, "a", NULL)
experiment$site <- Rle(c("u", "u", "v"))
ranges <- GRanges("chr1", IRanges(1:4, width = 9, names = rownames(x)), gene_name = symbols$gene_name)
ranged <- SummarizedExperiment(list(counts = unname(x)), rowRanges = ranges, colData = clinical)
exons <- SummarizedExperiment(x, rowRanges = split(unname(ranges), rownames(x)), colData = clinical)
dge <- DGEList(x, samples = clinical, genes = symbols)
voomed <- new("EList", list(E = x, targets = clinical))
sparse <- Matrix(x, sparse = TRUE)

# The layout of SummarizedExperiment until 2019: the assays are the field of a reference class.
old <- experiment
holder <- new.env()
holder$`.->data` <- old@assays@data
attr(old, "assays") <- asS4(structure(list(), .xData = holder))

long <- data.frame(gene = c("G0", rownames(x)), rbind(1, x), row.names = NULL)
filtered <- long[-1, ]
sorted <- long[5:2, ]
gene_last <- data.frame(x, gene = rownames(x), row.names = NULL)
repeated <- setNames(as.data.frame(t(x)), c("G1", "G1", "G3", "G4"))

expr <- x
train <- list(expr = x + 100, clin = clinical)
test <- list(expr = x + 200, clin = clinical + 1, label = "second")
bytes <- as.raw(1:3)

columns <- data.frame(sample = colnames(x), level = addNA(factor(c(NA, "a", "b"))), flag = c(TRUE, NA, FALSE))
columns$big <- structure(c(-0, 2^-1074 * 10, 2^-1074 * 20), class = "integer64")  # bit64's NA, 10 and 20
columns$spss <- structure(c(99, 50, -8), na_values = 99, na_range = c(-9, -1), class = "haven_labelled_spss")
columns$seen <- as.Date(c("2020-01-02", NA, "2021-03-04"))
columns$town <- c(iconv("Malm\u00f6", "UTF-8", "latin1"), "Krak\u00f3w", NA)

rm(x, clinical, symbols, ranges, holder, long)
save(list = ls(), file = "r_objects.rda", compress = "xz")
