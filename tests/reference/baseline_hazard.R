# R's answer for tests/survival/test_baseline_hazard.py. Run it in this folder. Made with survival 3.5.3.
library(survival)
patients <- read.delim("offset_cohort.tsv")
patients$time <- ceiling(patients$time / 12)  # heavy ties
fit <- coxph(Surv(time, event) ~ offset, patients)
curve <- basehaz(fit, centered = FALSE)
write.table(format(cbind(coef = unname(coef(fit)), curve), digits = 17), "baseline_hazard.tsv",
            sep = "\t", row.names = FALSE, quote = FALSE)
