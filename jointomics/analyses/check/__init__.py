"""``check``: a study as the analyses will see it."""

from jointomics.report.accounts import PackageAccount

STUDY_TABLES = ("cohorts", "gene_overlap", "split_genes", "cohort_variance", "duplicates")
EVIDENCE_TABLES = ("confounding", "batch_table", "evidence", "components", "sample_groups")

ACCOUNT = PackageAccount("check", __name__, (*STUDY_TABLES, *EVIDENCE_TABLES))
