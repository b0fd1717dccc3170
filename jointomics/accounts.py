"""Every analysis that saves a folder of results, by its command."""

from jointomics.analyses import added_value, check, classify, validate, variance
from jointomics.report.accounts import PackageAccount

ACCOUNTS: dict[str, PackageAccount] = {
    account.command: account
    for account in (validate.ACCOUNT, added_value.ACCOUNT, check.ACCOUNT, classify.ACCOUNT, variance.ACCOUNT)
}
ACCOUNTS["compare"] = PackageAccount("compare", validate.ACCOUNT.package, validate.ACCOUNT.tables)
