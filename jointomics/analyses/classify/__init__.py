"""``classify``: good and poor outcome from genes and clinical data."""

from jointomics.report.accounts import PackageAccount

ACCOUNT = PackageAccount("classify", __name__)
