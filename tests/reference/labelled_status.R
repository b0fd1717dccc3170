# A clinical table as haven reads it from SPSS, in which 0 stands for a death. Run from this folder.
labelled <- function(x, labels) structure(x, labels = labels, class = c("haven_labelled", "vctrs_vctr", "double"))
table <- data.frame(sample = c("s00", "s01", "s02", "s03"), time = c(5, 12, 40, 22))
table$event <- labelled(c(0, 0, 1, 0), c(Dead = 0, Alive = 1))
table$treated <- labelled(c(0, 1, 1, 0), c(No = 0, Yes = 1))
saveRDS(table, "labelled_status.rds")
