# A clinical table with a Surv object among its columns. Run from this folder.
table <- data.frame(time = c(4, 2.5, 9), event = c(1, 0, 1), row.names = c("s1", "s2", "s3"))
table$y <- survival::Surv(table$time, table$event)
saveRDS(table, "surv_column.rds")
