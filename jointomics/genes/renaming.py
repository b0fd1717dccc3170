"""New names for the gene ids of several cohorts, with the record of what changed."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from jointomics.arrays import Bools, Ints
from jointomics.errors import count, some
from jointomics.genes.ids import (
    AS_IS,
    ENTREZ,
    ENTREZ_PREFIX,
    as_arrow,
    checked_kind,
    marked_as_entrez,
    numbered,
    numbered_lists,
)
from jointomics.genes.matcher import Matcher
from jointomics.genes.table import GeneTable, check_gene_table, table_in_use
from jointomics.study.gene_matching import GeneMatching

# How an id was renamed, in the order of ``By``: its name in tables, and in a sentence.
_WAYS = {
    "symbol": "as a current symbol spelled otherwise",
    "ensembl": "by Ensembl id",
    "entrez": "by Entrez id",
    "hgnc": "by HGNC id",
    "former": "by former symbol",
    "alias": "by alias",
    "spelling": "by version, letter case or R's rewriting",
}
_HOW = pa.array([*_WAYS, "unchanged", "ambiguous"])
_UNCHANGED, _AMBIGUOUS = len(_WAYS), len(_WAYS) + 1
_MERGED = 1


def new_names(
    ids: Mapping[str, pd.Index], gene_ids: Mapping[str, str | None], gene_table: pd.DataFrame | None
) -> tuple[dict[str, pa.Array], GeneMatching]:
    """The gene of each id, for the cohorts in which any id changes. Two ids of a cohort may get one name."""
    kinds = {cohort: checked_kind(gene_ids.get(cohort)) for cohort in ids}
    if gene_table is not None:
        check_gene_table(gene_table)
    given = {cohort: as_arrow(ids[cohort]) for cohort in ids if kinds[cohort] != AS_IS}
    study_kind = _kind_of_study(given, kinds)
    if _agree(list(given.values())):
        return {}, GeneMatching(gene_table=gene_table, gene_ids=study_kind)
    table = table_in_use(gene_table)
    matcher = Matcher(_with_entrez_marked(given, kinds), table)
    notes = _numbers_not_matched(given, kinds)
    if not matcher.joins_cohorts():
        lists = zip(given, numbered_lists(list(given.values()))[0], strict=True)
        counts = _counts({cohort: (gene, np.full(len(gene), _UNCHANGED)) for cohort, gene in lists})
        notes += _cohorts_apart(counts)
        return {}, GeneMatching(counts, notes=notes, table_date=table.date, gene_table=gene_table, gene_ids=study_kind)

    names = matcher.names
    if study_kind == ENTREZ:  # no cohort has other numbers, from which unknown Entrez ids must be kept apart
        names = pc.replace_substring(names, ENTREZ_PREFIX, "")
    gene_of_id = numbered(names)[0]
    note_of_id, note_texts = _notes_on_doubts(matcher, table)
    renamed, changes, outcomes = {}, [], {}
    for (cohort, before), members in zip(given.items(), matcher.lists, strict=True):
        after, gene = names.take(members), gene_of_id[members]
        how = np.where(np.asarray(pc.equal(before, after)), _UNCHANGED, matcher.by[members])
        if (how != _UNCHANGED).any():
            renamed[cohort] = after
        how[matcher.doubtful[members] & (how == _UNCHANGED)] = _AMBIGUOUS
        merged = np.bincount(gene)[gene] > 1
        note = note_texts.take(np.where(merged, _MERGED, note_of_id[members]))
        changes.append(_changes(cohort, before, after, how, note, merged))
        outcomes[cohort] = gene, how
    counts = _counts(outcomes)
    notes = (*map(_sentence, counts.to_dict("records")), *notes, *_cohorts_apart(counts))
    all_changes = pa.concat_tables(changes).to_pandas()
    return renamed, GeneMatching(counts, all_changes, notes, table.date, gene_table, study_kind)


def _counts(outcomes: Mapping[str, tuple[Ints, Ints]]) -> pd.DataFrame:
    """``outcomes`` has, for each id of each cohort, the number of its gene and its position in ``_HOW``."""
    genes = 1 + max(gene.max() for gene, _ in outcomes.values())
    cohorts_with_gene = sum(np.bincount(gene, minlength=genes) > 0 for gene, _ in outcomes.values())
    rows = []
    for cohort, (gene, how) in outcomes.items():
        ways = dict(zip(_HOW.to_pylist(), np.bincount(how, minlength=len(_HOW)), strict=True))
        shared = np.count_nonzero(np.take(cohorts_with_gene, gene) > 1)
        merged = np.count_nonzero(np.bincount(gene)[gene] > 1)
        rows.append({"cohort": cohort, "ids": len(gene), "shared": shared, "merged": merged, **ways})
    return pd.DataFrame(rows, columns=["cohort", "ids", "shared", "unchanged", *_WAYS, "merged", "ambiguous"])


def _agree(lists: list[pa.Array]) -> bool:
    """Whether each list holds all ids of the shorter ones. Matching could then add no gene to any cohort."""
    by_length = sorted(lists, key=len)
    return all(short.equals(long) or pc.all(pc.is_in(short, long)).as_py() for short, long in pairwise(by_length))


def _is_numbered(ids: pa.Array) -> bool:
    return bool(np.count_nonzero(pc.utf8_is_decimal(ids)) > len(ids) / 2)


def _kind_of_study(given: Mapping[str, pa.Array], kinds: Mapping[str, str | None]) -> str | None:
    if not given:
        return AS_IS
    undeclared = any(kinds[cohort] is None and _is_numbered(ids) for cohort, ids in given.items())
    return ENTREZ if ENTREZ in kinds.values() and not undeclared else None


def _with_entrez_marked(given: Mapping[str, pa.Array], kinds: Mapping[str, str | None]) -> list[pa.Array]:
    return [marked_as_entrez(ids) if kinds[cohort] == ENTREZ else ids for cohort, ids in given.items()]


def _numbers_not_matched(given: Mapping[str, pa.Array], kinds: Mapping[str, str | None]) -> tuple[str, ...]:
    undeclared = [cohort for cohort, ids in given.items() if kinds[cohort] is None and _is_numbered(ids)]
    if len(undeclared) == len(given):
        return ()
    return tuple(
        f"{cohort}: Its gene ids are numbers, which may count probes, so they were not looked up. "
        'If they are Entrez ids, set gene_ids = "entrez".'
        for cohort in undeclared
    )


def _cohorts_apart(counts: pd.DataFrame) -> tuple[str, ...]:
    return tuple(
        f"{cohort}: It shares no gene with any other cohort. If its ids are probes, give their table as probes."
        for cohort in counts["cohort"][counts["shared"] == 0]
    )


def _notes_on_doubts(matcher: Matcher, table: GeneTable) -> tuple[Ints, pa.Array]:
    """Each id's note, as a position among the texts. The first is empty, and the second ``_MERGED``."""
    texts = ["", "merged with the cohort's other rows of this gene"]
    doubtful = np.flatnonzero(matcher.doubtful)
    for symbols in table.candidates(matcher.ids.take(doubtful)):
        if len(symbols) == 1:
            texts.append(f"an alias of {symbols[0]}, which a cohort has beside it")
        else:
            texts.append(f"may be {some(symbols, 8)}" if symbols else "may be one of several genes")
    note_of_id = np.zeros(len(matcher.ids), np.int64)
    note_of_id[doubtful] = 2 + np.arange(len(doubtful))
    return note_of_id, as_arrow(texts)


def _changes(cohort: str, before: pa.Array, after: pa.Array, how: Ints, note: pa.Array, merged: Bools) -> pa.Table:
    columns = {"cohort": pa.repeat(cohort, len(how)), "id": before, "gene": after, "how": _HOW.take(how), "note": note}
    return pa.table(columns).filter(merged | (how != _UNCHANGED))


def _sentence(row: Mapping[str, int]) -> str:
    sentence = f"{row['cohort']}: Of {count(row['ids'], 'gene id')}, {row['shared']:,} matched another cohort's."
    renamed = [f"{row[way]:,} {words}" for way, words in _WAYS.items() if row[way]]
    if renamed:
        sentence += f" Renamed: {', '.join(renamed)}."
    if row["merged"]:
        sentence += f" {count(row['merged'], 'row')} merged with another of the same gene."
    if row["ambiguous"]:
        sentence += f" {count(row['ambiguous'], 'ambiguous id')} left as spelled."
    return sentence
