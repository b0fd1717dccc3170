"""A matrix as its file holds it, before any preprocessing."""

from dataclasses import dataclass, field, replace

import numpy as np

from jointomics.arrays import Floats
from jointomics.io.cells import TextTable, cell_text


@dataclass(frozen=True, eq=False)
class RawMatrix:
    """``values`` has NaN for missing values. The two tables describe the rows and the columns, in their order."""

    values: Floats
    rows: list[str]
    columns: list[str]
    row_table: TextTable
    column_table: TextTable
    oriented: bool = False
    """The format itself puts the samples in the columns."""
    by_symbol: bool = False
    """The rows are probes, which go by the gene symbols in ``row_table`` if it has any."""
    id_header: str = ""
    """The header of the column of ids, which is the corner of a table; of an AnnData, the name of the genes' index."""
    sample_header: str = ""
    """The name of the sample ids, where the format has one beside ``id_header``."""
    notes: list[str] = field(default_factory=list)

    def transposed(self) -> RawMatrix:
        return replace(
            self,
            values=self.values.T,
            rows=self.columns,
            columns=self.rows,
            row_table=self.column_table,
            column_table=self.row_table,
        )

    def sample_table(self) -> TextTable:
        """The table that describes the columns, with their ids first."""
        return TextTable.of_columns(["id"], [self.columns], len(self.columns)).beside(self.column_table)

    def without_columns(self, positions: list[int]) -> RawMatrix:
        kept = np.delete(np.arange(len(self.columns)), positions)
        columns = [self.columns[column] for column in kept]
        return replace(self, values=self.values[:, kept], columns=columns, column_table=self.column_table.take(kept))

    def with_rows_as_labels(self, positions: list[int]) -> RawMatrix:
        """Move rows that describe the samples, such as their survival, out of the values."""
        if not positions:
            return self
        kept = np.delete(np.arange(len(self.rows)), positions)
        cells = [list(map(cell_text, sample)) for sample in self.values[positions].T]
        return replace(
            self,
            values=self.values[kept],
            rows=[self.rows[row] for row in kept],
            row_table=self.row_table.take(kept),
            column_table=self.column_table.beside(TextTable.of_rows([self.rows[row] for row in positions], cells)),
        )


def no_table(size: int) -> TextTable:
    return TextTable.of_rows([], [[]] * size)
