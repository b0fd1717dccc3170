"""Cohorts, studies, outcomes and views of them: plain data."""
