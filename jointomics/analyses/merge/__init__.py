"""``merge``: batch correction alone."""

from jointomics.report.accounts import PackageAccount

ACCOUNT = PackageAccount("merge", __name__)
