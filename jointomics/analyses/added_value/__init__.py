"""``added-value``: what genes add to clinical models."""

from jointomics.report.accounts import PackageAccount

ACCOUNT = PackageAccount(
    "added-value",
    __name__,
    tables=(
        "added_value",
        "added_value_summary",
        "added_value_subsamples",
        "added_value_training",
        "added_value_genes",
        "added_value_clinical",
        "added_value_scores",
        "added_value_calibration",
        "added_value_decision_curve",
    ),
)
