"""Finding a list of names, such as a signature's, among the genes of a cohort or a study."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from jointomics.arrays import Bools, Ints
from jointomics.genes.ids import (
    ABSENT,
    AS_IS,
    ENTREZ,
    as_arrow,
    as_r_writes,
    checked_kind,
    in_mixed_case,
    loose_spelling,
    marked_as_entrez,
    numbered,
    numbered_lists,
    positions,
    without_versions,
)
from jointomics.genes.matcher import Identified, identify
from jointomics.genes.table import By, GeneTable, table_in_use
from jointomics.study.study import StudyData


class GeneFinder:
    """Finds names as they are spelled, then apart from version, case and R's rewriting, then through the gene table.

    The table is loaded only for a name that its spelling does not find. ``renamed`` has the columns ``id`` and
    ``gene``, for ids under which the genes were read.
    """

    def __init__(
        self,
        genes: pd.Index,
        gene_ids: str | None = None,
        gene_table: pd.DataFrame | None = None,
        renamed: pd.DataFrame | None = None,
        *,
        through_table: bool = True,
    ) -> None:
        self._searches = [self._by_spelling, self._as_read]
        if through_table:
            self._searches.append(self._by_table)
        self.genes = genes
        self._kind, self._gene_table, self._renamed = checked_kind(gene_ids), gene_table, renamed
        self._text = as_arrow(genes)

    @staticmethod
    def of_study(study: StudyData) -> GeneFinder:
        """Among the genes that any cohort has."""
        matching = study.gene_matching
        return GeneFinder(study.all_genes(), matching.gene_ids, matching.gene_table, matching.changes)

    def find(self, names: Iterable[str], gene_ids: str | None = None) -> Ints:
        """Each name's position in ``genes``, or -1. Where different names lead to one gene, the closest gets it."""
        return self.find_each([list(names)], gene_ids)[0]

    def respell(self, names: Iterable[str], gene_ids: str | None = None) -> list[str]:
        """Each name as ``genes`` spell it, or unchanged if it is not among them."""
        return self.respell_each([list(names)], gene_ids)[0]

    def respell_each(self, lists: Sequence[Sequence[str]], gene_ids: str | None = None) -> list[list[str]]:
        genes = self.genes.to_numpy(object)
        return [
            np.where(places == ABSENT, np.array(names, object), genes[places]).tolist()
            for names, places in zip(lists, self.find_each(lists, gene_ids), strict=True)
        ]

    def find_each(self, lists: Sequence[Sequence[str]], gene_ids: str | None = None) -> list[Ints]:
        """``find`` for many lists, each on its own. A name that several of them hold is looked up once."""
        if not lists:
            return []
        members, names = numbered_lists([as_arrow(one) for one in lists])
        kind = checked_kind(gene_ids)
        place, distance = positions(names, self._text), np.zeros(len(names), np.int64)
        if AS_IS in (kind, self._kind) or (place != ABSENT).all():
            return [place[one] for one in members]
        if kind == ENTREZ:
            names = marked_as_entrez(names)
        for step, search in enumerate(self._searches, start=1):
            if (place == ABSENT).any():
                found, rank = search(names, members)
                new = (place == ABSENT) & (found != ABSENT)
                place[new], distance[new] = found[new], step * len(By) + rank[new]
        contested = (place != ABSENT) & pd.Index(place).duplicated(keep=False)
        return [_one_to_one(one, place[one], distance[one], contested[one], names) for one in members]

    @cached_property
    def _stems(self) -> pa.Array:
        return without_versions(marked_as_entrez(self._text) if self._kind == ENTREZ else self._text)

    @cached_property
    def _table(self) -> GeneTable:
        return table_in_use(self._gene_table)

    def _identified(self, stems: pa.Array, lists: Sequence[Ints]) -> Identified:
        return identify(self._table.look_up(stems), in_mixed_case(stems), lists)

    def _by_spelling(self, names: pa.Array, lists: Sequence[Ints]) -> tuple[Ints, Ints]:
        stems = without_versions(names)
        place, rank = _only_position(as_r_writes(stems), as_r_writes(self._stems)), np.zeros(len(names), np.int64)
        rank[place == ABSENT] = 1
        return np.where(
            place == ABSENT, _only_position(loose_spelling(stems), loose_spelling(self._stems)), place
        ), rank

    def _as_read(self, names: pa.Array, lists: Sequence[Ints]) -> tuple[Ints, Ints]:
        place = np.full(len(names), ABSENT)
        if self._renamed is not None and len(self._renamed):
            named = positions(as_arrow(self._renamed["id"]), names) != ABSENT
            pairs = self._renamed.loc[named, ["id", "gene"]].drop_duplicates()
            genes = np.append(positions(as_arrow(pairs["gene"]), self._text), ABSENT)
            place = genes[_only_position(names, as_arrow(pairs["id"]))]
        return place, np.zeros(len(names), np.int64)

    @cached_property
    def _rows_of_table(self) -> tuple[Ints, Bools]:
        """For each gene of the table: the position of its most trusted name here, and whether that is official."""
        known = self._identified(self._stems, [np.arange(len(self.genes))])
        rows = np.flatnonzero(known.gene >= 0)
        rows = rows[np.lexsort((np.asarray(pc.rank(self._text))[rows], known.by[rows]))]
        genes, first, claims = np.unique(known.gene[rows], return_index=True, return_counts=True)
        best = rows[first]
        clear = (claims == 1) | (known.by[best] != By.ALIAS)
        place, official = np.full(len(self._table.symbols), ABSENT), np.zeros(len(self._table.symbols), bool)
        place[genes[clear]], official[genes] = best[clear], known.official[best]
        return place, official

    def _by_table(self, names: pa.Array, lists: Sequence[Ints]) -> tuple[Ints, Ints]:
        known = self._identified(without_versions(names), lists)
        place, official = self._rows_of_table
        gene = np.maximum(known.gene, 0)
        return np.where((known.gene >= 0) & (known.official | official[gene]), place[gene], ABSENT), known.by


def _only_position(names: pa.Array, among: pa.Array) -> Ints:
    """As ``positions``, but a name that ``among`` holds twice is absent."""
    codes = numbered(among)[0]
    repeated = np.append(np.bincount(codes)[codes] > 1, True)
    place = positions(names, among)
    return np.where(repeated[place], ABSENT, place)


def _one_to_one(members: Ints, place: Ints, distance: Ints, contested: Bools, names: pa.Array) -> Ints:
    """Of a list's different names that lead to one gene, keep the closest, and of equals the first in the alphabet."""
    rivals = np.flatnonzero(contested)
    if len(rivals) > 1:
        winners: dict[int, int] = {}
        for rival in sorted(rivals, key=lambda rival: (distance[rival], names[members[rival]].as_py())):
            if winners.setdefault(place[rival], members[rival]) != members[rival]:
                place[rival] = ABSENT
    return place
