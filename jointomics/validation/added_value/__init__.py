"""How ``added-value`` splits, judges and summarises."""
