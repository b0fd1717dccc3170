# A clinical table whose times carry their unit. Run from this folder.
table <- data.frame(sample = c("s1", "s2", "s3"), event = c(1, 0, 1))
table$time <- as.difftime(c(365.25, 730.5, 1461), units = "days")
table$weekly <- as.difftime(c(1, 2, NA), units = "weeks")
table$hourly <- as.difftime(c(24, 36, 48), units = "hours")
saveRDS(table, "difftime.rds")
