"""A table of genes with all their names, and the gene that an id stands for."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from jointomics.arrays import Bools, Ints
from jointomics.errors import InputError, some
from jointomics.genes.ids import (
    ABSENT,
    ENTREZ_PREFIX,
    as_arrow,
    bare_name,
    loose_spelling,
    marked_as_entrez,
    numbered,
    positions,
    without_versions,
)

HGNC_DATE = "2026-06-25"
UNKNOWN, AMBIGUOUS = -1, -2


class By(IntEnum):
    """The kinds of name, from the most trusted to the least."""

    SYMBOL = 0
    ENSEMBL = 1
    ENTREZ = 2
    HGNC = 3
    FORMER = 4
    ALIAS = 5
    NOTHING = 6


STABLE = (By.ENSEMBL, By.ENTREZ, By.HGNC)

# The packaged table's headers, those of HGNC's complete set and custom downloads, then NCBI's and BioMart's.
_HEADERS = {
    By.SYMBOL: ("symbol", "approvedsymbol", "genesymbol", "markersymbol", "genename"),
    By.ENSEMBL: ("ensembl", "ensemblgeneid", "ensemblid", "genestableid", "ensemblidsuppliedbyensembl"),
    By.ENTREZ: ("entrez", "entrezid", "ncbigeneid", "entrezgeneid", "geneid", "ncbigeneidsuppliedbyncbi"),
    By.HGNC: ("hgncid",),
    By.FORMER: ("previous", "prevsymbol", "previoussymbols", "previoussymbol"),
    By.ALIAS: ("aliases", "aliassymbol", "aliassymbols", "synonyms", "genesynonym"),
}
# Folded ids of two parts, in which punctuation has become dots.
_TWO_PARTS = (
    r"^(?P<stable>ENS[A-Z]*G\d{11})(?:\.\d+)?[._]+(?P<name>.*?)\.?$",
    r"^(?P<name>.*[^._])[._]+(?P<stable>ENS[A-Z]*G\d{11})(?:\.\d+)?\.?$",
    r"^(?P<name>.*[^._])[._]+(?P<stable>\d+)\.?$",
    r"^X(?P<stable>\d+)[._]+(?P<name>.+?)\.?$",
)


@dataclass(frozen=True, eq=False)
class Found:
    """For each id: its ``gene``, as a row of the table, ``UNKNOWN`` or ``AMBIGUOUS``, and the kind of name it is."""

    gene: Ints
    by: Ints
    exact: Bools
    """It is a stable id, or a current or former symbol in the table's own letter case."""

    def take(self, positions: Ints) -> Found:
        return Found(self.gene[positions], self.by[positions], self.exact[positions])


class GeneTable:
    """``symbols`` has the current symbol of each gene. Names are looked up by their ``loose_spelling``."""

    def __init__(self, table: pd.DataFrame, date: str | None = None) -> None:
        columns = _columns(table)
        # A table from BioMart has a row for each synonym, so genes are numbered by symbol.
        gene_of_row, self.symbols = numbered(columns[By.SYMBOL])
        self.date = date or _last_change(table)
        names = {by: _names(column, gene_of_row, by) for by, column in columns.items()}
        text = pa.concat_arrays([text for text, _ in names.values()])

        # One entry for each claim of a gene to a key, in the order of trust.
        self._key, keys = numbered(loose_spelling(text))
        self._keys = pd.Index(keys.to_numpy(zero_copy_only=False), dtype=object)  # keeps its hash table between calls
        self._gene = np.concatenate([genes for _, genes in names.values()])
        self._by = np.repeat(list(names), [len(genes) for _, genes in names.values()])
        self._symbols_ever = text.filter(np.isin(self._by, [By.SYMBOL, By.FORMER]))

        # One entry for each key, and a last one for keys that are not in the table.
        first = np.unique(self._key, return_index=True)[1]
        self._best_gene, self._best_by = np.append(self._gene[first], UNKNOWN), np.append(self._by[first], By.NOTHING)
        self._is_best_claim = self._by == self._best_by[self._key]
        self._best_gene[self._key[self._is_best_claim & (self._gene != self._best_gene[self._key])]] = AMBIGUOUS

    def look_up(self, ids: pa.Array) -> Found:
        """``ids`` have no versions."""
        keys = loose_spelling(ids)
        rows = self._rows(keys)
        gene, by = self._best_gene[rows], self._best_by[rows]
        exact = np.array(pc.is_in(ids, self._symbols_ever)) | np.isin(by, STABLE)
        # Where two symbols differ only in case, the exact one decides.
        as_symbol = positions(ids, self.symbols)
        gene = np.where(as_symbol == ABSENT, gene, as_symbol)
        in_parts = np.flatnonzero((gene == UNKNOWN) & np.asarray(pc.match_substring_regex(keys, "[._]")))
        if len(in_parts):
            gene[in_parts], by[in_parts] = self._look_up_parts(ids.take(in_parts), keys.take(in_parts))
            exact[in_parts] = gene[in_parts] != UNKNOWN
        return Found(gene, by, exact)

    def candidates(self, ids: pa.Array) -> list[list[str]]:
        """The symbols of the genes that have an equal claim to each of these names."""
        rows = self._rows(loose_spelling(without_versions(ids)))
        genes: dict[int, set[str]] = {row: set() for row in rows}
        for claim in np.flatnonzero(self._is_best_claim & np.isin(self._key, rows)):
            genes[self._key[claim]].add(self.symbols[self._gene[claim]].as_py())
        return [sorted(genes[row]) for row in rows]

    def _rows(self, keys: pa.Array) -> Ints:
        return np.asarray(self._keys.get_indexer(pd.Index(keys.fill_null("").to_numpy(False), dtype=object)), np.int64)

    def _look_up_parts(self, ids: pa.Array, keys: pa.Array) -> tuple[Ints, Ints]:
        """Ids that join a stable id and a name: ``TP53|7157``, ``TP53 (7157)``, ``ENSG00000141510_TP53``."""
        stable, name = (self._rows(part) for part in _stable_id_and_name(keys))
        gene, by = self._best_gene[stable], self._best_by[stable]
        size, claims = len(self.symbols), np.isin(self._key, name)
        agree = (gene >= 0) & pd.Index(name * size + gene).isin(self._key[claims] * size + self._gene[claims])
        # A number may also count probes or repeats. It is an Entrez id if the name bears that out, or if the names
        # of most such ids do, as in a TCGA file, where some names are "?" and some were never official.
        has_number = by == By.ENTREZ
        doubtful = has_number & ~agree
        if np.count_nonzero(doubtful) < np.count_nonzero(has_number) / 2:
            doubtful &= ~np.asarray(pc.match_substring_regex(ids, r"[|(]|^X\.\."))
        gene[doubtful], by[doubtful] = UNKNOWN, By.NOTHING
        # A stable id that the table lacks leaves the name, unless that is in the letter case of a mouse's.
        by_name = (gene == UNKNOWN) & ~doubtful & np.asarray(pc.match_substring_regex(ids, r"\||ENSG\d"))
        by_name &= self._best_by[name] < By.ALIAS
        by_name &= ~np.asarray(pc.match_substring_regex(pc.replace_substring(ids, "orf", ""), "[a-z]"))
        return np.where(by_name, self._best_gene[name], gene), np.where(by_name, self._best_by[name], by)


@cache
def hgnc() -> GeneTable:
    from pyarrow import csv

    options = csv.ConvertOptions(column_types={"entrez": pa.string()})
    table = csv.read_csv(Path(__file__).with_name("hgnc.tsv.gz"), None, csv.ParseOptions(delimiter="\t"), options)
    return GeneTable(table.to_pandas(), HGNC_DATE)


def table_in_use(gene_table: pd.DataFrame | None) -> GeneTable:
    return hgnc() if gene_table is None else GeneTable(gene_table)


def check_gene_table(gene_table: pd.DataFrame) -> None:
    """Refuse a table that could not be used, also in a study that turns out not to need it."""
    _headers(gene_table)


def _headers(table: pd.DataFrame) -> dict[By, str]:
    if not isinstance(table, pd.DataFrame):
        raise InputError("gene_table must be a DataFrame with the column symbol.")
    plain = {bare_name(header): header for header in table.columns}
    headers = {}
    for by, choices in _HEADERS.items():
        present = [plain[choice] for choice in choices if choice in plain]
        if present:
            headers[by] = present[0]
    if By.SYMBOL not in headers or len(headers) == 1 or table.empty:
        raise InputError(
            "gene_table needs rows with the column symbol and one or more of prev_symbol, alias_symbol, "
            f"ensembl_gene_id and entrez_id, but has the columns {some(table.columns, 8)}."
        )
    return headers


def _columns(table: pd.DataFrame) -> dict[By, pa.Array]:
    """The text of each kind of name, for the genes that have a symbol and were not withdrawn."""
    headers = _headers(table)
    kept = table[headers[By.SYMBOL]].notna() & (table[headers[By.SYMBOL]] != "")
    for header in table.columns.intersection(["status", "Status"]):
        kept &= ~table[header].astype(str).str.contains("withdrawn", case=False)
    return {by: as_arrow(table.loc[kept, header].astype("string").fillna("")) for by, header in headers.items()}


def _names(cells: pa.Array, genes: Ints, by: By) -> tuple[pa.Array, Ints]:
    """Each name in the cells, with its gene."""
    if by in (By.FORMER, By.ALIAS):
        lists = pc.split_pattern(pc.replace_substring(cells, ", ", "|"), "|")
        cells, genes = lists.flatten(), genes[np.asarray(pc.list_parent_indices(lists))]
    cells = pc.utf8_trim(cells, ' "')
    if by == By.ENTREZ:
        cells = marked_as_entrez(cells)
    elif by == By.ENSEMBL:
        cells = without_versions(cells)
    # A few aliases are bare numbers, which numbered probes must not match.
    usable = ~np.asarray(pc.match_substring_regex(cells, r"^(\d*|-)$"))
    return cells.filter(usable), genes[usable]


def _stable_id_and_name(keys: pa.Array) -> tuple[pa.Array, pa.Array]:
    """The keys of the two parts, null where there are none."""
    stable = name = pa.nulls(len(keys), keys.type)
    for pattern in _TWO_PARTS:
        parts = pc.extract_regex(pc.if_else(stable.is_null(), keys, None), pattern)
        stable = pc.coalesce(stable, pc.struct_field(parts, "stable"))
        name = pc.coalesce(name, pc.struct_field(parts, "name"))
    stable = pc.if_else(pc.ends_with(keys, "_PAR_Y"), None, stable)
    prefix = loose_spelling(as_arrow([ENTREZ_PREFIX]))[0].as_py()
    return pc.if_else(pc.utf8_is_decimal(stable), pc.utf8_replace_slice(stable, 0, 0, prefix), stable), name


def _last_change(table: pd.DataFrame) -> str:
    for header in table.columns.intersection(["date_modified", "Date modified"]):
        latest = pd.to_datetime(table[header], errors="coerce", format="ISO8601").max()
        if pd.notna(latest):
            return f"{latest:%Y-%m-%d}"
    return "undated"
