"""The account of ``added-value``."""
