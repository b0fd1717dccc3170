"""``variance``: the share of survival that each omics layer explains."""

from jointomics.report.accounts import PackageAccount

ACCOUNT = PackageAccount(
    "variance",
    __name__,
    tables=(
        "variance",
        "variance_traces",
        "variance_inclusion",
        "variance_scores",
        "variance_fits",
        "variance_auc",
        "variance_gain",
        "variance_correlation",
        "variance_quartiles",
        "variance_curves",
    ),
)
