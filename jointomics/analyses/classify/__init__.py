"""``classify``: good and poor outcome from genes and clinical data."""

from jointomics.report.accounts import PackageAccount

ACCOUNT = PackageAccount(
    "classify",
    __name__,
    tables=(
        "classifiers",
        "classifier_splits",
        "classifier_calls",
        "classifier_comparisons",
        "classifier_fits",
        "classifier_features",
        "classifier_correlations",
        "classifier_enrichment",
    ),
)
