"""The gene of each row of a matrix: its id, a column of annotation, or an entry in a probe table."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from jointomics.errors import InputError, some
from jointomics.genes.finder import GeneFinder
from jointomics.genes.ids import ABSENT, bare_name, declared_kind
from jointomics.io.cells import MISSING, TextTable, is_row_numbers
from jointomics.io.files import naming
from jointomics.io.formats.detect import read_text_table
from jointomics.io.formats.frames import with_ids_first
from jointomics.io.raw_matrix import RawMatrix
from jointomics.preprocess.gene_names import usable_genes
from jointomics.preprocess.labels import find_label, folded, require_column

# In order of preference, without punctuation.
_SYMBOL_COLUMNS = (
    *("genesymbol", "symbol", "hugosymbol", "hgncsymbol", "ncbigenesymbol", "hugogenesymbol", "genesymbols"),
    *("ilmngene", "gene", "geneassignment", "externalgenename", "genename"),
)
_NO_GENE = MISSING - {"unk"}  # UNK is a gene, in flies and mice too


class RowGenes(NamedTuple):
    """``names`` has "" for a row without a gene. ``gene_ids`` is ``entrez`` if their header says so."""

    names: list[str]
    notes: list[str]
    gene_ids: str | None


def row_genes(
    matrix: RawMatrix, probes: Path | pd.DataFrame | None, gene: str | None, sheet: str | int | None = None
) -> RowGenes:
    """``gene`` names the column to take the genes from, in the probe table or else in the matrix."""
    names, header, notes = matrix.rows, matrix.id_header, list[str]()
    if probes is not None:
        if isinstance(probes, pd.DataFrame):
            table, place, title = with_ids_first(probes), "probes", "the probe table"
        else:
            (table, notes), place, title = read_text_table(probes, sheet), str(probes), probes.name
        with naming(place):
            header = require_column(gene, table.names, "gene") if gene else _gene_column(table)
            names = _looked_up(matrix.rows, table, header)
        notes.append(f"Genes taken from the column {header!r} of {title}.")
    else:
        annotation = _annotation_column(matrix, gene)
        if annotation:
            names, header = _genes_in(matrix.row_table, annotation), annotation
        if names != matrix.rows:
            notes.append(f"Genes taken from the annotation {annotation!r}.")
    genes, dropped = usable_genes(matrix.rows, names)
    return RowGenes(genes, notes + dropped, declared_kind(header, genes))


def _annotation_column(matrix: RawMatrix, gene: str | None) -> str | None:
    """The matrix's own column of genes, or None if its ids are the genes."""
    columns = matrix.row_table.names
    if gene is None:
        return _symbol_column(matrix.row_table) if matrix.by_symbol else None
    means_ids = folded(gene) in ("id", folded(matrix.id_header)) and not find_label(gene, columns)
    return None if means_ids else require_column(gene, columns, "gene")


def _symbol_column(table: TextTable) -> str | None:
    plain = {bare_name(name): name for name in reversed(table.names)}
    for key in _SYMBOL_COLUMNS:
        if key in plain and any(_genes_in(table, plain[key])):
            return plain[key]
    return None


def _gene_column(table: TextTable) -> str:
    column = _symbol_column(table)
    if column:
        return column
    if len(table.names) == 2:
        return table.names[1]
    raise InputError(f"no column is called 'Gene Symbol'. Set the key gene to one of {some(table.names, 30)}.")


def _genes_in(table: TextTable, column: str) -> list[str]:
    cells = table.column(table.names.index(column))
    if folded(column) == "gene_assignment":  # Affymetrix: "accession // symbol // title /// accession // ..."
        parts = ([entry.split(" // ") for entry in cell.split(" /// ")] for cell in cells)
        cells = ["///".join(entry[1] for entry in entries if len(entry) > 1) for entries in parts]
    return ["" if cell.lower() in _NO_GENE else cell for cell in cells]


def _looked_up(rows: list[str], table: TextTable, column: str) -> list[str]:
    """Probes are in the column that has most of them. One that is listed with several genes gets them all."""
    wanted = sorted(set(rows))
    candidates = [position for position, name in enumerate(table.names) if name != column] or [0]
    if len(candidates) > 1 and not table.names[0] and is_row_numbers(table.column(0)):
        candidates.append(candidates.pop(0))
    probes, listed = _probe_column(wanted, table, candidates)
    absent = [probe for probe in wanted if probe not in listed]
    if len(absent) > len(wanted) / 2:
        raise InputError(
            f"it lacks {len(absent):,} of the matrix's {len(wanted):,} probes, such as {some(absent, 3)}, and lists "
            f"{some(probes, 3)}. Give the whole table of the platform that was used."
        )
    genes: dict[str, set[str]] = {}
    for probe, gene in zip(probes, _genes_in(table, column), strict=True):
        if gene:
            genes.setdefault(probe, set()).add(gene)
    return ["///".join(sorted(genes.get(listed[row], ()))) if row in listed else "" for row in rows]


def _probe_column(wanted: list[str], table: TextTable, candidates: list[int]) -> tuple[list[str], dict[str, str]]:
    """The column of probes, and how it spells each of the wanted ones that it has."""
    exactly = {position: len(set(wanted).intersection(table.column(position))) for position in candidates}
    best: tuple[list[str], dict[str, str]] | None = None
    for position in sorted(candidates, key=lambda position: -exactly[position]):
        probes = table.column(position)
        distinct = pd.Index(probes).unique()
        # Where most probes are found as they are spelled, the column is settled and needs no gene table.
        finder = GeneFinder(distinct, through_table=exactly[position] <= len(wanted) / 2)
        places = finder.find(wanted)
        found = np.flatnonzero(places != ABSENT)
        if best is None or len(found) > len(best[1]):
            best = probes, dict(zip([wanted[row] for row in found], distinct[places[found]], strict=True))
        if len(found) > len(wanted) / 2:
            break
    assert best is not None
    return best
