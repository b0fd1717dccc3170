"""The account of ``validate``."""
