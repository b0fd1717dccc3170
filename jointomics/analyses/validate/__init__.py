"""``validate``, with ``compare``, ``fit`` and ``score``."""

from jointomics.report.accounts import PackageAccount

TABLES = (
    *("metrics", "scores", "nulls", "auc_over_time", "splits"),
    *("summary", "cohort_metrics", "ranking", "top_model", "random_genes", "permutation_test"),
    *("calibration", "decision_curve", "multivariable_cox"),
    *("signatures", "clinical_model", "cox_model", "best"),
)
ACCOUNT = PackageAccount("validate", __name__, TABLES)
