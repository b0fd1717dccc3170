"""Batch corrections: one file for each method."""
