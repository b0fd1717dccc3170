"""The account of ``variance``."""
