"""``validate``, with ``compare``, ``fit`` and ``score``."""

from jointomics.report.accounts import PackageAccount

ACCOUNT = PackageAccount("validate", __name__)
