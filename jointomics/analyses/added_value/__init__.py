"""``added-value``: what genes add to clinical models."""

from jointomics.report.accounts import PackageAccount

ACCOUNT = PackageAccount("added-value", __name__)
