# sva::ComBat_seq on a matrix of counts. Arguments: the counts, the clinical table, the output, and a column to protect.
suppressMessages(library(sva))
arguments <- commandArgs(TRUE)
counts <- as.matrix(read.delim(arguments[1], row.names = 1, check.names = FALSE))
clinical <- read.csv(arguments[2], row.names = 1)[colnames(counts), ]
group <- if (length(arguments) > 3) clinical[[arguments[4]]]
time <- system.time(corrected <- ComBat_seq(counts, clinical$batch, group = group))
write.table(corrected, arguments[3], sep = "\t", quote = FALSE, col.names = NA)
cat("RESULT seconds", time[["elapsed"]], "\n")
