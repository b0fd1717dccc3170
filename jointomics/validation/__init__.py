"""The engine: splits, the loop over them, and what is measured on each."""
