"""``variance``: the share of survival that each omics layer explains."""

from jointomics.report.accounts import PackageAccount

ACCOUNT = PackageAccount("variance", __name__)
