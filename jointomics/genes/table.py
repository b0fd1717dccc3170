"""A table of genes with all their names, and the gene that an id stands for."""

import re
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
from jointomics.genes.ids import ENTREZ_PREFIX, as_text, folded, without_versions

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


# The packaged table's headers, those of HGNC's complete set and custom downloads, then NCBI's and BioMart's.
_HEADERS = {
    By.SYMBOL: ("symbol", "approvedsymbol", "genesymbol", "markersymbol", "genename"),
    By.ENSEMBL: ("ensembl", "ensemblgeneid", "ensemblid", "genestableid", "ensemblidsuppliedbyensembl"),
    By.ENTREZ: ("entrez", "entrezid", "ncbigeneid", "entrezgeneid", "geneid", "ncbigeneidsuppliedbyncbi"),
    By.HGNC: ("hgncid",),
    By.FORMER: ("previous", "prevsymbol", "previoussymbols", "previoussymbol"),
    By.ALIAS: ("aliases", "aliassymbol", "aliassymbols", "synonyms", "genesynonym"),
}
_ENSEMBL_INSIDE = re.compile(r"(?<![A-Z0-9])(ENS[A-Z]*G\d{11})(?:\.\d+)?(?!\d)")
_NAME_AND_NUMBER = re.compile(r"(?P<name>.+?)[._]+(?P<number>\d+)\.?")
_NUMBER_AND_NAME = re.compile(r"X(?P<number>\d+)[._]+(?P<name>.+?)\.?")


@dataclass(frozen=True, eq=False)
class Found:
    """For each id: its ``gene``, as a row of the table, ``UNKNOWN`` or ``AMBIGUOUS``, and the kind of name it is."""

    gene: Ints
    by: Ints
    exact: Bools
    """It is a stable id, or a current or former symbol in the table's own letter case."""

    def take(self, positions: Ints) -> "Found":
        return Found(self.gene[positions], self.by[positions], self.exact[positions])


class GeneTable:
    """``symbols`` has the current symbol of each gene."""

    def __init__(self, table: pd.DataFrame, date: str | None = None) -> None:
        columns = _columns(table)
        # A table from BioMart has a row for each synonym, so genes are numbered by symbol.
        gene_of_row, symbols = pd.factorize(columns[By.SYMBOL].to_numpy(zero_copy_only=False), sort=True)
        self.symbols = np.asarray(symbols, object)
        self.date = date or _last_change(table)
        names = {by: _names(column, gene_of_row, by) for by, column in columns.items()}
        self._text = pa.concat_arrays([text for text, _ in names.values()])
        self._every_name = pd.DataFrame(
            {
                "key": folded(self._text).to_numpy(zero_copy_only=False),
                "gene": np.concatenate([genes for _, genes in names.values()]),
                "by": np.repeat(list(names), [len(genes) for _, genes in names.values()]),
            }
        )
        self._best = _best_claims(self._every_name)
        self._best_keys = as_text(self._best.index)
        self._official = self._text.filter(self._every_name["by"].to_numpy() < By.ALIAS)

    def look_up(self, ids: pa.Array) -> Found:
        """``ids`` have no versions."""
        keys = folded(ids)
        gene, by = self._look_up_keys(keys)
        exact = np.array(pc.is_in(ids, self._official)) | np.isin(by, [By.ENSEMBL, By.ENTREZ, By.HGNC])
        # Where two symbols differ only in case, the exact one decides.
        as_symbol = np.asarray(pc.index_in(ids, as_text(self.symbols)).fill_null(UNKNOWN))
        gene = np.where(as_symbol == UNKNOWN, gene, as_symbol)
        in_parts = np.flatnonzero((gene == UNKNOWN) & np.asarray(pc.match_substring_regex(keys, "[._]")))
        if len(in_parts):
            gene[in_parts], by[in_parts] = self._look_up_parts(ids.take(in_parts), keys.take(in_parts))
            exact[in_parts] = gene[in_parts] != UNKNOWN
        return Found(gene, by, exact)

    def candidates(self, ids: pa.Array) -> list[list[str]]:
        """The symbols of the genes that have an equal claim to each of these names."""
        keys = folded(without_versions(ids)).to_pylist()
        claims = self._every_name[self._every_name["key"].isin(keys)]
        claims = claims[claims["by"] == claims.groupby("key")["by"].transform("min")]
        genes: dict[str, set[str]] = {key: set() for key in keys}
        for key, gene in zip(claims["key"], claims["gene"], strict=True):
            genes[key].add(self.symbols[gene])
        return [sorted(genes[key]) for key in keys]

    def _look_up_keys(self, keys: pa.Array) -> tuple[Ints, Ints]:
        rows = np.asarray(pc.index_in(keys, self._best_keys).fill_null(len(self._best)))
        return np.append(self._best["gene"], UNKNOWN)[rows], np.append(self._best["by"], By.NOTHING)[rows]

    def _look_up_parts(self, ids: pa.Array, keys: pa.Array) -> tuple[Ints, Ints]:
        """Ids that join a stable id and a name: ``TP53|7157``, ``TP53 (7157)``, ``ENSG00000141510_TP53``."""
        parts = [_stable_id_and_name(key) for key in keys.to_pylist()]
        stable, names = (as_text(list(column)) for column in zip(*parts, strict=True))
        gene, by = self._look_up_keys(stable)
        named, named_by = self._look_up_keys(names)
        pairs = pd.MultiIndex.from_arrays([names.to_numpy(zero_copy_only=False), gene])
        agree = pairs.isin(pd.MultiIndex.from_frame(self._every_name[["key", "gene"]]))
        # A number may also count probes or repeats. It is an Entrez id if the name bears that out, or if the names
        # of most such ids do, as in a TCGA file, where some names are "?" and some were never official.
        has_number = by == By.ENTREZ
        numbers_are_entrez = np.count_nonzero(agree & has_number) > np.count_nonzero(has_number) / 2
        doubtful = has_number & ~agree
        if numbers_are_entrez:
            doubtful &= ~np.asarray(pc.match_substring_regex(ids, r"[|(]|^X\.\."))
        gene[doubtful], by[doubtful] = UNKNOWN, By.NOTHING
        by_name = (gene == UNKNOWN) & ~doubtful & np.asarray(pc.match_substring_regex(ids, r"\||ENSG\d"))
        by_name &= np.asarray(pc.is_in(names, folded(self._official))) & _in_table_case(ids)
        return np.where(by_name, named, gene), np.where(by_name, named_by, by)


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
    plain = {re.sub(r"[\W_]", "", str(header).casefold()): header for header in table.columns}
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
    return {by: as_text(table.loc[kept, header].astype("string").fillna("")) for by, header in headers.items()}


def _names(cells: pa.Array, genes: Ints, by: By) -> tuple[pa.Array, Ints]:
    """Each name in the cells, with its gene."""
    if by in (By.FORMER, By.ALIAS):
        lists = pc.split_pattern(pc.replace_substring(cells, ", ", "|"), "|")
        cells, genes = lists.flatten(), genes[np.asarray(pc.list_parent_indices(lists))]
    cells = pc.utf8_trim(cells, ' "')
    if by == By.ENTREZ:
        cells = pc.replace_substring_regex(cells, r"^(\d+)(?:\.0)?$", ENTREZ_PREFIX + r"\1")
    elif by == By.ENSEMBL:
        cells = without_versions(cells)
    # A few aliases are bare numbers, which numbered probes must not match.
    usable = ~np.asarray(pc.match_substring_regex(cells, r"^(\d*|-)$"))
    return cells.filter(usable), genes[usable]


def _best_claims(names: pd.DataFrame) -> pd.DataFrame:
    """By key: the gene with the most trusted claim to it, or ``AMBIGUOUS`` if several tie."""
    codes, keys = pd.factorize(names["key"])
    gene, by = names["gene"].to_numpy(), names["by"].to_numpy()
    first = np.unique(codes, return_index=True)[1]  # names are in the order of trust
    best_gene, best_by = gene[first], by[first]
    best_gene[codes[(by == best_by[codes]) & (gene != best_gene[codes])]] = AMBIGUOUS
    return pd.DataFrame({"gene": best_gene, "by": best_by}, keys)


def _stable_id_and_name(key: str) -> tuple[str, str]:
    if key.endswith("_PAR_Y"):
        return "", ""
    ensembl = _ENSEMBL_INSIDE.search(key)
    if ensembl:
        name = (key[: ensembl.start()] + key[ensembl.end() :]).strip("._")
        return ensembl[1], "" if name == "AT" else name  # the suffix of a probe set
    parts = _NAME_AND_NUMBER.fullmatch(key) or _NUMBER_AND_NAME.fullmatch(key)
    if parts and parts["name"] != "AT":
        return f"NCBIGENE.{parts['number']}", parts["name"]
    return "", ""


def _in_table_case(ids: pa.Array) -> Bools:
    """False for ``Sept9|53860``, whose name is a mouse's."""
    return ~np.asarray(pc.match_substring_regex(pc.replace_substring(ids, "orf", ""), "[a-z]"))


def _last_change(table: pd.DataFrame) -> str:
    for header in table.columns.intersection(["date_modified", "Date modified"]):
        latest = pd.to_datetime(table[header], errors="coerce", format="ISO8601").max()
        if pd.notna(latest):
            return f"{latest:%Y-%m-%d}"
    return "undated"
