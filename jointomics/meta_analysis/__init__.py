"""Combining each gene's evidence across cohorts."""
