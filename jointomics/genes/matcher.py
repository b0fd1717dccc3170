"""The one matcher: which ids, in several lists, name the same gene."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from jointomics.arrays import Bools, Ints
from jointomics.genes.ids import ABSENT, Spellings, in_mixed_case, numbered_lists, positions
from jointomics.genes.table import AMBIGUOUS, STABLE, UNKNOWN, By, Found, GeneTable

LEAST_SHARE_OF_SPECIES = 0.5
"""A list is of the table's species if the table knows more than this share of its ids."""


@dataclass(frozen=True, eq=False)
class Identified:
    """What the table says of some ids, allowing for the species of the lists that hold them."""

    gene: Ints
    by: Ints
    certain: Bools
    """The id is a stable one, or stands in a list of the table's species."""
    official: Bools
    """It is certain, or spelled exactly as a current or former symbol. Two looser names never match each other."""
    foreign: Bools
    """Its letter case is that of another species."""


def identify(found: Found, mixed_case: Bools, lists: Sequence[Ints]) -> Identified:
    """Mouse ``Sept9`` and fly ``p53`` look like human names, so each id is judged by the company that it keeps."""
    known = found.gene != UNKNOWN
    plausible = found.exact | ~mixed_case
    evidence = known & plausible & (found.by < By.ALIAS)
    certain = np.isin(found.by, STABLE)
    for members in lists:
        if np.count_nonzero(evidence[members]) > LEAST_SHARE_OF_SPECIES * len(members):
            certain[members] = True
    foreign = known & ~plausible & ~certain
    gene, by = np.where(foreign, UNKNOWN, found.gene), np.where(foreign, By.NOTHING, found.by)
    return Identified(gene, by, certain, certain | found.exact, foreign)


class Matcher:
    """Gives every id of several cohorts the name of its gene. The order of cohorts and of ids changes nothing.

    Ids are first grouped by spelling alone, and then the table joins such groups. ``lists`` has each cohort's ids as
    positions in ``ids``; ``names``, ``by`` and ``doubtful`` run parallel to ``ids``.
    """

    def __init__(self, cohorts: Sequence[pa.Array], table: GeneTable) -> None:
        self.lists, self.ids = numbered_lists(cohorts)
        self._table = table
        self._cohorts_with_id = np.bincount(np.concatenate(self.lists))
        self._spellings = Spellings(self.ids)
        stem = self._spellings.stem_of_id
        self._mixed_case = in_mixed_case(self._spellings.stems)[stem]
        self._known = identify(table.look_up(self._spellings.stems).take(stem), self._mixed_case, self.lists)
        self._spelling = self._spellings.groups(self.lists)
        gene, self.by = self._genes_of_spellings()
        crowded = self._aliases_beside_their_gene(gene)
        self.doubtful = crowded | ((gene == AMBIGUOUS) & self._known.certain)
        gene[crowded] = UNKNOWN
        self._group, gene = self._joined(gene)
        self.names = self._named(gene)
        self.by[gene < 0] = By.NOTHING

    def joins_cohorts(self) -> bool:
        """Whether some gene now has a cohort that it did not have under any one of its ids."""
        cohorts_with_gene = np.zeros(self._group.max() + 1, np.int64)
        for members in self.lists:
            cohorts_with_gene[self._group[members]] += 1  # counts a cohort once, however many rows it has
        return bool((cohorts_with_gene > _highest(self._group, self._cohorts_with_id)).any())

    def _genes_of_spellings(self) -> tuple[Ints, Ints]:
        """All ids of one spelling take the gene of the one that the table knows best."""
        best = _first_of_groups(self._spelling, ~self._known.official, self._known.by)[self._spelling]
        return self._known.gene[best], self._known.by[best]

    def _aliases_beside_their_gene(self, gene: Ints) -> Bools:
        """A cohort that has both an alias and another name of that gene probably means two genes."""
        crowded = np.zeros(len(gene), bool)
        for members in self.lists:
            members = members[gene[members] >= 0]
            repeated = np.bincount(gene[members])[gene[members]] > 1
            crowded[members[repeated & (self.by[members] == By.ALIAS)]] = True
        return _any_of_group(self._spelling, crowded)

    def _joined(self, gene: Ints) -> tuple[Ints, Ints]:
        """Each id's final group, and the gene of that group."""
        spelling, known = self._spelling, self._known
        # A spelling that every cohort has is matched already, and takes in no further rows.
        complete = np.bincount(spelling, self._cohorts_with_id)[spelling] == len(self.lists)
        group = np.where((gene >= 0) & ~complete, len(spelling) + gene, spelling)
        native = ~_any_of_group(spelling, known.foreign)
        several_ids = np.bincount(group)[group] > 1
        trusted = _any_of_group(group, native & (known.certain | (known.official & several_ids)))
        group = np.where(trusted, group, spelling)
        return np.asarray(pd.factorize(group)[0], np.int64), np.where(trusted, gene, UNKNOWN)

    def _named(self, gene: Ints) -> pa.Array:
        """The current symbol where the group may have it, and else the best of its own spellings."""
        group, stem = self._group, self._spellings.stem_of_id
        stems = self._spellings.stems
        alphabetical = np.asarray(pc.rank(stems), np.int64)[stem]
        marks_of_r = np.asarray(pc.count_substring_regex(stems, r"\.|^X\d"))[stem]
        is_symbol = (self._known.by == By.SYMBOL) & self._known.official
        best = _first_of_groups(group, marks_of_r, ~is_symbol, -self._cohorts_with_id, ~self._mixed_case, alphabetical)
        names = pc.if_else(np.bincount(group) > 1, stems.take(stem[best]), self.ids.take(best))

        # Ids that all cohorts spell alike stay. Of the other groups of one gene, the best known gets its symbol.
        gene_of_group = gene[best]
        stays = self._cohorts_with_id[best] == len(self.lists)
        claimants = np.flatnonzero((gene_of_group >= 0) & ~stays)
        trust = -_highest(group, -self.by)
        claims = pd.factorize(gene_of_group[claimants])[0]
        winners = claimants[_first_of_groups(claims, trust[claimants], alphabetical[best[claimants]])]
        winners.sort()
        symbols = self._table.symbols.take(gene_of_group[winners])
        holder = positions(symbols, self.ids)
        free = (holder == ABSENT) | (group[holder] == winners)
        gets_symbol = np.zeros(len(names), bool)
        gets_symbol[winners[free]] = True
        return pc.replace_with_mask(names, pa.array(gets_symbol), symbols.filter(free)).take(group)


def _first_of_groups(group: Ints, *keys: Ints | Bools) -> Ints:
    """For groups numbered from 0 without gaps: the position of the member that the keys, in turn, put lowest."""
    members = np.arange(len(group))
    for key in keys:
        values = -key[members].astype(np.int64)
        members = members[values == _highest(group[members], values)[group[members]]]
    first = np.empty(group.max(initial=-1) + 1, np.int64)
    first[group[members]] = members
    return first


def _highest(group: Ints, values: Ints) -> Ints:
    highest = np.full(group.max(initial=-1) + 1, np.iinfo(np.int64).min)
    np.maximum.at(highest, group, values)
    return highest


def _any_of_group(group: Ints, marked: Bools) -> Bools:
    """For each member, whether any member of its group is marked."""
    return np.asarray(np.bincount(group, marked)[group] > 0)
