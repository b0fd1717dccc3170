"""Multi-cohort survival studies with a known truth."""
