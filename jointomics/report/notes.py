"""The section of a report that gathers the notes of a table's rows."""

from collections.abc import Iterator

import pandas as pd

from jointomics.report.accounts import Section


def notes_section(rows: pd.DataFrame, named_by: str, most: int) -> Iterator[Section]:
    """Each note once, with the values of the column ``named_by`` that it concerns. Nothing if there is no note."""
    notes = rows.assign(note=rows["note"].str.split("; ")).explode("note")
    by_note = notes[notes["note"] != ""].groupby("note", sort=False)[named_by]
    table = pd.DataFrame({f"{named_by}s": by_note.unique().map("; ".join), "rows": by_note.size()})
    if len(table):
        yield Section("Notes on the results", tables=[table.reset_index().head(most)])
