"""The gene of each row of a matrix: its id, a column of annotation, or an entry in a probe table."""

import re
from pathlib import Path

from jointomics.errors import InputError, some
from jointomics.io.cells import MISSING, TextTable, is_row_numbers
from jointomics.io.files import naming
from jointomics.io.formats.detect import read_text_table
from jointomics.io.raw_matrix import RawMatrix
from jointomics.preprocess.gene_names import usable_genes
from jointomics.preprocess.labels import find_label, folded, require_column
from jointomics.preprocess.sample_ids import r_name

# In order of preference, without punctuation.
_SYMBOL_COLUMNS = (
    *("genesymbol", "symbol", "hugosymbol", "hgncsymbol", "ncbigenesymbol", "hugogenesymbol", "genesymbols"),
    *("ilmngene", "gene", "geneassignment", "externalgenename", "genename"),
)


def genes_of_rows(
    matrix: RawMatrix, probes: Path | None, gene: str | None, sheet: str | int | None = None
) -> tuple[list[str], list[str]]:
    """Each row's gene, or "" if it has none; and notes. ``gene`` names the column to take them from."""
    names, notes = matrix.rows, list[str]()
    if probes is not None:
        table, notes = read_text_table(probes, sheet)
        with naming(probes):
            column = require_column(gene, table.names, "gene") if gene else _gene_column(table)
            names = _looked_up(matrix.rows, table, column)
        notes.append(f"Genes taken from the column {column!r} of {probes.name}.")
    elif own := _own_column(matrix, gene):
        names = _genes_in(matrix.row_table, own)
        notes += [f"Genes taken from the annotation {own!r}."] if names != matrix.rows else []
    genes, dropped = usable_genes(matrix.rows, names)
    return genes, notes + dropped


def _own_column(matrix: RawMatrix, gene: str | None) -> str | None:
    columns = matrix.row_table.names
    if gene is None:
        return _symbol_column(matrix.row_table) if matrix.by_symbol else None
    means_ids = folded(gene) in ("id", folded(matrix.id_header)) and not find_label(gene, columns)
    return None if means_ids else require_column(gene, columns, "gene")


def _symbol_column(table: TextTable) -> str | None:
    plain = {re.sub(r"[\W_]", "", name.casefold()): name for name in reversed(table.names)}
    return next((plain[key] for key in _SYMBOL_COLUMNS if key in plain and any(_genes_in(table, plain[key]))), None)


def _gene_column(table: TextTable) -> str:
    column = _symbol_column(table) or (table.names[1] if len(table.names) == 2 else None)
    if column is None:
        raise InputError(f"no column is called 'Gene Symbol'. Set the key gene to one of {some(table.names, 30)}.")
    return column


def _genes_in(table: TextTable, column: str) -> list[str]:
    cells = table.column(table.names.index(column))
    if folded(column) == "gene_assignment":  # Affymetrix: "accession // symbol // title /// accession // ..."
        parts = ([entry.split(" // ") for entry in cell.split(" /// ")] for cell in cells)
        cells = ["///".join(entry[1] for entry in entries if len(entry) > 1) for entries in parts]
    return ["" if cell.lower() in MISSING else cell for cell in cells]


def _looked_up(rows: list[str], table: TextTable, column: str) -> list[str]:
    """Probes are in the column that has most of them. One that is listed with several genes gets them all."""
    wanted = set(rows)
    candidates = [i for i, name in enumerate(table.names) if name != column] or [0]
    if len(candidates) > 1 and not table.names[0] and is_row_numbers(table.column(0)):
        candidates.append(candidates.pop(0))

    def found(position: int) -> int:
        return len(wanted.intersection(table.column(position)))

    probes = table.column(max(candidates, key=found))
    genes: dict[str, set[str]] = {}
    for probe, gene in zip(probes, _genes_in(table, column), strict=True):
        genes.setdefault(probe if probe in wanted else r_name(probe), set()).update([gene] if gene else [])
    if len(absent := sorted(wanted - genes.keys())) > len(wanted) / 2:
        raise InputError(
            f"it lacks {len(absent):,} of the matrix's {len(wanted):,} probes, such as {some(absent, 3)}, and lists "
            f"{some(probes, 3)}. Give the whole table of the platform that was used."
        )
    return ["///".join(sorted(genes.get(row, ()))) for row in rows]
