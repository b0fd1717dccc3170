"""The account of ``classify``."""
