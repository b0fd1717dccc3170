"""Which column of a plain table holds the ids, which hold annotation, and which hold values. For every format."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from jointomics.errors import InputError, some
from jointomics.genes.ids import bare_name
from jointomics.io.cells import MISSING_AMONG_NUMBERS, is_number, is_row_numbers, is_word
from jointomics.io.formats.delimited import ID_HEADER, SAMPLED_ROWS, UNNAMED
from jointomics.io.formats.plain_table import PlainTable
from jointomics.preprocess.labels import find_label, without_digits

# Headers are compared in lower case and without punctuation.
_GENE_IDS = re.compile(
    r"entrez(gene)?(id)?|ensembl(gene)?(id)?|(hugo|hgnc|ncbi)(gene)?(symbol|id)|externalgenename|geneassignment"
    r"|(locus|feature|transcript|target|tracking|probeset|mirna)id|probeset|feature"
)
_ANNOTATION = re.compile(
    r"(gene)?(description|title|type|biotype|length)|chr|chrom|chromosome|start|end|strand|gweight|eff(ective)?length"
    r"|width|(transcript|exon|exonic)length|gccontent"
)
_ROW_COUNTER = re.compile(r"|x|x1|1|v1|unnamed0+1?|index|level0|no|nr|row|rows|rowid|row(name|number)s?")
_HINT_OF_IDS = re.compile(r"(^|[\W_])id$|I[Dd]$|(?i:probe|spot|number|cluster|reporter)")  # but not "thyroid"
_SAMPLE_IDS = re.compile(r"sample|patient")
_OLD_ROW_NUMBER = re.compile(r"\d+(\.\d+)?")  # they repeat after pandas' concat, and R then writes 7.1
_FRACTION = re.compile(r"[+-]?\d*[.,]\d*[1-9]")


@dataclass(frozen=True)
class IdKeys:
    """The study keys that can name the column of ids."""

    sample: str | None = None
    gene: str | None = None


@dataclass(frozen=True)
class Roles:
    """Positions of columns. Those that are neither the ids nor values are annotation."""

    ids: int
    values: list[int]


def find_roles(table: PlainTable, keys: IdKeys) -> Roles:
    """``table`` may be just the first rows of a text file."""
    columns = _Columns(table)
    ids = columns.id_column(keys)
    values = [column for column in columns.shown if column != ids and columns.holds_values(column)]
    if not values:
        raise InputError(f"no column holds numbers. The header is {some(table.names)}; is this the expression matrix?")
    for column in values:
        if not table.names[column]:
            raise InputError(f"column {column + 1} has values but no name. Name it in the header.")
    return Roles(ids, values)


def count_label_rows(table: PlainTable, roles: Roles) -> int:
    """How many rows between the header and the values hold words, which describe the columns."""
    if any(column not in table.text for column in roles.values):
        return 0
    labels = 0
    while labels < len(table) - 1 and _are_words([table.text[column][labels] for column in roles.values], share=1):
        labels += 1
    return labels


def names_ids(header: str) -> bool:
    """Whether a column with this header identifies genes or samples."""
    return bool(ID_HEADER.fullmatch(header) or _GENE_IDS.fullmatch(bare_name(header)))


class _Columns:
    """What the headers and the cells say about each column."""

    def __init__(self, table: PlainTable) -> None:
        self.table = table
        self.names = table.names
        self.shown = [column for column, name in enumerate(table.names) if name or any(table.cells(column))]
        self.words = {column for column, cells in table.text.items() if column in table.categories or _are_words(cells)}
        self.id_named = {column for column in self.shown if names_ids(self.names[column])}
        self.annotation = {column for column in self.shown if _ANNOTATION.fullmatch(bare_name(self.names[column]))}
        self.counters = self._leading_counters()

    def holds_values(self, column: int) -> bool:
        if column == self.shown[0] and self.names[column] in UNNAMED:
            return False
        return not any(column in group for group in (self.words, self.id_named, self.annotation, self.counters))

    def id_column(self, keys: IdKeys) -> int:
        if not self.shown:
            raise InputError("it has no columns. Check that it is the right file.")
        named = find_label(keys.sample, self.names) if keys.sample else None
        if named:
            return self.names.index(named)
        found = self._ids_beside_counters(keys.gene)
        if found is not None:
            return found
        del self.counters[1:]  # the first holds the ids after all, so any other is an ordinary column
        first = self.shown[0]
        could_be_values = first not in self.words and first not in self.counters and not self._is_row_names(first)
        if could_be_values and (self._has_fractions(first) or self._named_like_values(first)):
            raise InputError(
                f"the first column, {self.names[first]!r}, holds values, and no other holds ids. Add a column of gene "
                "or sample ids."
            )
        return first

    def _leading_counters(self) -> list[int]:
        """The row numbers that R and pandas leave at the left, also after rows were filtered or sorted."""
        counters: list[int] = []
        for column in self.shown:
            name = self.names[column]
            if not _ROW_COUNTER.fullmatch(bare_name(name)):
                break
            cells = self.table.cells(column)
            if not (all(map(_OLD_ROW_NUMBER.fullmatch, cells)) if name in UNNAMED else is_row_numbers(cells)):
                break
            if name.endswith("1") and name[:-1] + "2" in self.names:  # the first of the samples V1, V2 and so on
                break
            counters.append(column)
        return counters

    def _ids_beside_counters(self, gene: str | None) -> int | None:
        """The same column with or without row numbers; None if only those, or the first column, are left."""
        columns = self.shown[len(self.counters) :]
        if not columns:
            return None
        first = columns[0]
        named = [column for column in columns if column in self.id_named and self._can_be_ids(column)]
        if first in named or self._is_row_names(first):
            return first
        distinct = [c for c in columns if c in self.words and c not in self.annotation and self._mostly_distinct(c)]
        if first in distinct:
            return first
        if not self.counters and named and self._numbers_probes(first, named[0], gene):
            return first
        if named:
            return named[0]
        if not self.counters and first not in self.words and self._hints_at_ids(first):
            return first
        return self._only_one(distinct, gene)

    def _only_one(self, candidates: list[int], gene: str | None) -> int | None:
        if len(candidates) <= 1:
            return candidates[0] if candidates else None
        names = [self.names[column] for column in candidates]
        named = find_label(gene, names) if gene else None
        if named is None:
            raise InputError(
                f"any of the columns {some(names)} could hold the ids. Name the right one with the key gene, or with "
                "the key sample if each row is a sample."
            )
        return candidates[names.index(named)]

    def _numbers_probes(self, first: int, symbols: int, gene: str | None) -> bool:
        """Whether a first column of whole numbers holds ids, although a later one is named like ids."""
        if first in self.annotation or not is_row_numbers(self.table.cells(first)):
            return False
        if _SAMPLE_IDS.match(bare_name(self.names[symbols])):
            return False
        if self._named_like_values(first):
            return False
        if self._hints_at_ids(first) or any(map(self._has_fractions, self._other_values(first)[:SAMPLED_ROWS])):
            return True
        if symbols != first + 1:
            return False
        if gene is None:
            raise InputError(
                f"the first column, {self.names[first]!r}, could hold ids or counts. Set gene = {self.names[first]!r} "
                f"if it holds the ids, or gene = {self.names[symbols]!r} if it is a sample."
            )
        return find_label(gene, [self.names[first]]) is not None

    def _other_values(self, column: int) -> list[int]:
        return [other for other in self.shown if other != column and self.holds_values(other)]

    def _named_like_values(self, column: int) -> bool:
        others = {without_digits(self.names[other]) for other in self._other_values(column)}
        return without_digits(self.names[column]) in others

    def _hints_at_ids(self, column: int) -> bool:
        return bool(_HINT_OF_IDS.search(self.names[column])) and not self._has_fractions(column)

    def _is_row_names(self, column: int) -> bool:
        return self.names[column] in UNNAMED and column not in self.counters

    def _can_be_ids(self, column: int) -> bool:
        """Genes may repeat, as probes share them. Beside other ids, a patient who repeats is annotation."""
        if column == self.shown[0]:
            return True
        cells = self.table.cells(column)
        if self.counters and bare_name(self.names[column]).startswith("patient"):
            return len(set(cells)) == len(cells)
        return any(cells)

    def _mostly_distinct(self, column: int) -> bool:
        cells = self.table.cells(column)[:SAMPLED_ROWS]
        return 2 * len(set(cells)) > len(cells)

    def _has_fractions(self, column: int) -> bool:
        if column in self.table.text:
            return any(map(_FRACTION.match, self.table.text[column][:SAMPLED_ROWS]))
        numbers = self.table.numbers[:SAMPLED_ROWS, self.table.number_columns[column]]
        return bool((np.floor(numbers) < numbers).any())


def _are_words(cells: Sequence[str], share: float = 0.7) -> bool:
    """Whether this share of the known cells are words. A few words among numbers are faults, reported later."""
    if not cells or (is_number(cells[-1]) and is_number(cells[len(cells) // 2]) and is_number(cells[0])):
        return False
    known = [cell for cell in cells if cell.lower() not in MISSING_AMONG_NUMBERS]
    return bool(known) and sum(map(is_word, known)) >= share * len(known)
