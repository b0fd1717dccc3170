"""Splits, the loop, the model, intervals and tests, Plan and Result."""
