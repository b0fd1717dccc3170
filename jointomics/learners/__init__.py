"""Survival learners and gene selectors: one file for each."""
