"""What ``merge`` and ``check`` say of a correction's evidence. Like every ``text`` module, it draws nothing."""

from collections.abc import Mapping, Sequence

import pandas as pd

from jointomics.corrections.catalogue import WITHOUT_TEST_SIDE
from jointomics.corrections.evidence import FDR, MOST_GENES, MOST_PATIENTS, NEIGHBOURS
from jointomics.corrections.groupings import BATCH
from jointomics.corrections.none import NONE
from jointomics.errors import count
from jointomics.report.formatting import listing, number, percent

Tables = Mapping[str, pd.DataFrame]

MOST_COLUMNS_TOLD = 4
SHARE_MARGIN = 0.01
WELL_MIXED = 0.8
NOTABLE_CHANGE = 0.1
FEW_GENES = 5
"""So many come and go by chance."""
DETERMINED = 0.999

KEEP_THE_BATCH = (
    "Keep the batch in the downstream model: after an unbalanced column is protected, tests that ignore the batch "
    "find far too many genes (Nygaard, Rødland and Hovig 2016)."
)

METHODS = (
    "A column's share of variance is the sum of squares that it explains over the total, each added up over genes. "
    f"Genes are associated with it by an F test at a false discovery rate of {FDR:.0%}; within batches, the "
    "test has the batch in its model. Mixing is the share of a "
    f"sample's nearest neighbours (up to {NEIGHBOURS}, in the leading principal components) that are of another "
    "group, over the share that chance gives: 0 where the groups lie apart, and about 1 where they mix freely. "
    f"Components use up to {MOST_PATIENTS} samples and {MOST_GENES:,} genes, evenly spaced."
)


def confounded_columns(tables: Tables) -> list[str]:
    """The most confounded first."""
    table = tables["confounding"]
    return list(table.loc[table["confounded"], "column"])


def confounding_sentence(tables: Tables, column: str) -> str:
    """Names the batch that is most unlike the others."""
    share = tables["confounding"].set_index("column").loc[column, "share"]
    if share >= DETERMINED:
        return f"The batch determines {column!r}, so no correction can remove one and keep the other."
    counts = cross_table(tables, column).set_index(BATCH)
    counts = counts[counts.sum(axis=1) > 0]
    expected = pd.DataFrame(
        {group: counts.sum(axis=1) * n / counts.to_numpy().sum() for group, n in counts.sum().items()}
    )
    cohort, group = ((counts - expected) / expected**0.5).stack().idxmax()
    inside, outside = counts.loc[cohort], counts.drop(index=cohort).sum()
    return (
        f"{column!r} is confounded with the batch, which explains {percent(share)} of it: {group!r} is "
        f"{inside[group]:,} of {inside.sum():,} in batch {cohort!r}, and {outside[group]:,} of {outside.sum():,} in "
        "the others."
    )


def cross_table(tables: Tables, column: str) -> pd.DataFrame:
    """A row for each batch, and a column for each group."""
    rows = tables["batch_table"][tables["batch_table"]["column"] == column]
    wide = rows.pivot_table("n", "cohort", "group", "sum", sort=False)
    return wide.rename(columns={BATCH: f"{BATCH} "}).rename_axis(columns=None).reset_index()


def change_sentence(method: str, before: tuple[float, int], after: tuple[float, int]) -> str:
    """Each pair is a column's share of variance, and its number of associated genes."""
    if method == NONE.name:
        return f"Uncorrected, it has {percent(before[0])} of the variance, and goes with {count(before[1], 'gene')}."
    return (
        f"{method} takes its share of variance from {percent(before[0])} to {percent(after[0])}, and the genes "
        f"associated with it from {before[1]:,} to {after[1]:,}."
    )


def advice(tables: Tables, column: str, protected: Sequence[str], genes_within: int) -> str:
    """``genes_within`` are associated with the column within batches, before any correction."""
    if column in protected:
        return KEEP_THE_BATCH
    if tables["confounding"].set_index("column").loc[column, "share"] >= DETERMINED:
        return ""
    if not genes_within:
        return "Within batches no gene is associated with it, so what seemed its effect may be the batch's."
    genes = count(genes_within, "gene")
    within = f"Within batches, where no batch effect can pass for it, it is associated with {genes}."
    missing = int(tables["confounding"].set_index("column").loc[column].get("missing", 0))
    if missing:
        return (
            f"{within} It cannot be protected while it is missing for {count(missing, 'sample')}, so test it with the "
            "batch in the downstream model."
        )
    return (
        f"{within} To keep its effect, protect the column (--protect, with {_able_to_protect('or')}), and then keep "
        "the batch in the downstream model."
    )


def _able_to_protect(conjunction: str) -> str:
    *names, last = [name for name, method in WITHOUT_TEST_SIDE.items() if method.takes_covariates]
    return f"{', '.join(names)} {conjunction} {last}"


def columns_to_tell(tables: Tables, protected: Sequence[str], most: int = MOST_COLUMNS_TOLD) -> list[str]:
    """Protected and confounded columns first, then those with the most associated genes."""
    evidence = tables["evidence"]
    by_genes = evidence[evidence["column"] != BATCH].groupby("column", sort=False)["genes"].max()
    ranked = [*protected, *confounded_columns(tables), *by_genes.sort_values(ascending=False, kind="stable").index]
    return [name for name in dict.fromkeys(ranked) if name in by_genes.index][:most]


def finding(tables: Tables, protected: Sequence[str]) -> list[str]:
    """Which methods removed the batch, and what each did to the clinical columns."""
    confounded = confounded_columns(tables)
    if "evidence" not in tables:
        return [confounding_sentence(tables, column) for column in confounded[:MOST_COLUMNS_TOLD]] + more(confounded)
    sentences = _on_the_batch(_rows(tables, BATCH), protected)
    if protected:
        able = _able_to_protect("and")
        sentences.append(f"Only {able} can protect {listing(map(repr, protected))}. Any other method ran as usual.")
    for column in columns_to_tell(tables, protected):
        rows = _rows(tables, column)
        if NONE.name not in rows.index:  # no gene varies
            continue
        within = int(rows["genes_within"][NONE.name])
        words = [_on_a_column(column, rows)]
        if column in confounded:
            words = [confounding_sentence(tables, column), *words, advice(tables, column, protected, within)]
        elif int(rows["genes"][NONE.name]) > (1 + NOTABLE_CHANGE) * within + FEW_GENES:
            words.append(f"Within batches it is associated with {within:,}, so the rest may have been batch effect.")
        sentences.append(" ".join(filter(None, words)))
    if tables["confounding"].empty:
        sentences.append("No clinical column tells the samples apart, so nothing shows whether the biology survived.")
    return sentences + more(confounded)


def more(confounded: Sequence[str]) -> list[str]:
    rest = confounded[MOST_COLUMNS_TOLD:]
    return [f"Also confounded with the batch: {listing(map(repr, rest))}."] if rest else []


def _rows(tables: Tables, column: str) -> pd.DataFrame:
    return tables["evidence"][tables["evidence"]["column"] == column].set_index("method")


def _on_the_batch(rows: pd.DataFrame, protected: Sequence[str]) -> list[str]:
    failed = rows[rows["share"].isna()]
    sentences = [f"{method} could not be judged: {note}." for method, note in failed["note"].items()]
    if NONE.name in failed.index:
        return sentences
    before, after = rows.loc[NONE.name], rows.drop(index=[NONE.name, *failed.index])
    beyond = f" beyond {listing(map(repr, protected))}" if protected else ""
    opening = (
        f"Before correction the batch explains {percent(before['share'])} of the variance{beyond}, where chance gives "
        f"{percent(before['chance'])}."
    )
    levelled = after["share"] <= after["chance"] + SHARE_MARGIN
    apart = after["mixing"] < WELL_MIXED
    verdicts = []
    if before["share"] <= before["chance"] + SHARE_MARGIN and not before["mixing"] < WELL_MIXED:
        verdicts.append("The batches mix already, so there is little to correct.")
    elif (levelled & ~apart).any():
        verdicts.append(f"{listing(after.index[levelled & ~apart])} removed it.")
    if (levelled & apart).any():
        mixing = after.loc[levelled & apart, "mixing"]
        named = [f"{method} (mixing {number(value)})" for method, value in mixing.items()]
        verdicts.append(
            f"After {listing(named)} the batches' means agree, but their samples still lie near their own batch. "
            "Batches that mix freely reach about 1."
        )
    if not levelled.all():
        named = [f"{method} ({percent(share)})" for method, share in after.loc[~levelled, "share"].items()]
        verdicts.append(f"{listing(named)} left more than chance.")
        for method, note in after.loc[~levelled, "note"].items():
            if "left unchanged" in note:
                verdicts.append(f"Genes that {method} cannot correct keep their whole batch effect. {note}")
    return [" ".join([opening, *verdicts]), *sentences]


def _on_a_column(column: str, rows: pd.DataFrame) -> str:
    before, after = int(rows.loc[NONE.name, "genes"]), rows["genes"].drop(index=NONE.name).astype(int)
    if not before and not after.any():
        return f"No gene is associated with {column!r}, before or after correction."
    margin = max(NOTABLE_CHANGE * before, FEW_GENES)
    kinds = {
        "fewer": after < before - margin,
        "about as many": (after - before).abs() <= margin,
        "more": after > before + margin,
    }
    clauses = []
    for word, methods in kinds.items():
        if methods.any():
            clauses.append(f"{word} after {listing(f'{name} ({genes:,})' for name, genes in after[methods].items())}")
    opening = f"Before correction {column!r} is associated with {count(before, 'gene')}"
    return f"{opening}; with {'; with '.join(clauses)}." if clauses else f"{opening}."


def overview(tables: Tables, protected: Sequence[str]) -> dict[str, pd.DataFrame]:
    """A row for each method."""
    batch = _rows(tables, BATCH)
    table = pd.DataFrame({"batch: variance": batch["share"].map(percent), "batch: mixing": batch["mixing"].map(number)})
    for column in columns_to_tell(tables, protected)[:2]:
        rows = _rows(tables, column)
        table[f"{column}: variance "] = rows["share"].map(percent)
        table[f"{column}: genes"] = rows["genes"].astype(int).map("{:,}".format)
    return {"The batch and the biology, before (none) and after each method": table.reset_index()}
