"""The body of the report of ``merge``."""

from jointomics.report.batch_sections import evidence_sections as sections

__all__ = ["sections"]
