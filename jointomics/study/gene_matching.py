"""The record of how the cohorts' gene ids were matched with each other."""

from dataclasses import dataclass, field

import pandas as pd

CHANGE_COLUMNS = ["cohort", "id", "gene", "how", "note"]


@dataclass(frozen=True, eq=False)
class GeneMatching:
    """The default is the record of a study whose ids agree.

    Attributes
    ----------
    counts
        One row a cohort: its ``ids``, those whose gene is ``shared`` with another cohort, those left
        ``unchanged``, those renamed in each way, those ``merged`` with another row, and those left ``ambiguous``.
    changes
        ``cohort``, ``id``, ``gene``, ``how`` and ``note`` for each id that was renamed, merged or left ambiguous.
    notes
        The counts in words, one sentence a cohort.
    table_date
        The date of the gene table, or None if none was consulted.
    gene_table
        The user's own table, or None for the packaged HGNC table.
    gene_ids
        ``entrez`` if the study's genes that are whole numbers are Entrez ids, ``as-is`` if matching is off.
    """

    counts: pd.DataFrame = field(default_factory=pd.DataFrame)
    changes: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=CHANGE_COLUMNS))
    notes: tuple[str, ...] = ()
    table_date: str | None = None
    gene_table: pd.DataFrame | None = None
    gene_ids: str | None = None

    @property
    def methods(self) -> str:
        """A sentence for a methods paragraph, or "" if no id was changed."""
        if self.changes.empty:
            return ""
        table = "the HGNC table" if self.gene_table is None else "the study's own gene table"
        return f"Gene ids were matched across cohorts by their spelling and through {table} ({self.table_date})."
