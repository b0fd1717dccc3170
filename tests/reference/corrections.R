# The answers of sva and limma for tests/corrections. Run it in this folder.
# Made with R 4.2, sva 3.46.0, edgeR 3.40.2 and limma 3.54.
suppressMessages(library(sva))
set.seed(1)
write_gz <- function(table, name) write.table(table, gzfile(name), sep = "\t", quote = FALSE, row.names = FALSE, na = "")
by_sample <- function(case, values) data.frame(case = case, signif(t(values), 13))

# Batch D has two samples, too few for a dispersion of each gene once a covariate is fitted.
batch <- rep(c("A", "B", "C", "D"), c(10, 7, 5, 2))
samples <- data.frame(batch, group = rep(c("neg", "pos"), 12), age = round(rnorm(24, 60, 10)))
number <- as.integer(factor(batch))
positive <- samples$group == "pos"

# Mean counts run from below 1 to millions.
genes <- 150
log_mean <- seq(-1.5, 15, length.out = genes) + matrix(rnorm(genes * 4, 0, 0.5), genes)[, number] +
  outer(rnorm(genes, 0, 0.5), positive) + outer(rep(1, genes), rnorm(24, 0, 0.3))
dispersion <- exp(rnorm(genes, -2.5, 0.8)) %o% c(1, 2, 0.5, 1)[number]
counts <- matrix(rnbinom(genes * 24, mu = exp(log_mean), size = 1 / dispersion), genes)
rownames(counts) <- sprintf("g%03d", seq_len(genes))
counts[40, batch == "B"] <- 0
counts[41, positive] <- 0
counts[42, positive & batch == "A"] <- 0
invisible(capture.output(answers <- rbind(
  by_sample("input", counts),
  by_sample("plain", ComBat_seq(counts, batch)),
  by_sample("group", ComBat_seq(counts, batch, group = samples$group)),
  by_sample("group and age", ComBat_seq(counts, batch, group = samples$group, covar_mod = cbind(samples$age, 1)))
)))
write_gz(cbind(samples, answers), "corrections_counts.tsv.gz")

# sva needs two values of every gene in every batch.
values <- round(8 + matrix(rnorm(12 * 4), 12)[, number] + outer(rnorm(12), positive) + rnorm(12 * 24), 3)
rownames(values) <- sprintf("g%03d", 1:12)
gaps <- values
gaps[runif(length(gaps)) < 0.25 & rep(ave(number, number, FUN = seq_along) > 2, each = 12)] <- NA
design <- model.matrix(~ group + age, samples)
answers <- suppressMessages(rbind(
  by_sample("input", values),
  by_sample("limma", limma::removeBatchEffect(values, batch)),
  by_sample("limma protected", limma::removeBatchEffect(values, batch, design = design)),
  by_sample("gaps", gaps),
  by_sample("gaps limma", limma::removeBatchEffect(gaps, batch)),
  by_sample("gaps limma protected", limma::removeBatchEffect(gaps, batch, design = design)),
  by_sample("gaps combat", ComBat(gaps, batch)),
  by_sample("gaps combat protected", ComBat(gaps, batch, design)),
  by_sample("gaps combat reference", ComBat(gaps, batch, design, ref.batch = "B")),
  by_sample("gaps combat mean only", ComBat(gaps, batch, mean.only = TRUE)),
  by_sample("gaps combat non-parametric", ComBat(gaps, batch, par.prior = FALSE))
))
write_gz(cbind(samples, answers), "corrections_linear.tsv.gz")
