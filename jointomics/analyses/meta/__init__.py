"""``meta``: meta-analysis of genes and gene sets."""

from jointomics.report.accounts import PackageAccount

ACCOUNT = PackageAccount("meta", __name__, tables=("genes", "cohorts"))
