"""The batch and the clinical columns, as ways to tell samples apart; and how far each column follows the batch."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from jointomics.arrays import Bools, Floats, category_name, holds_text
from jointomics.corrections.whole_study import clinical_table
from jointomics.study.study import StudyData

BATCH = "cohort"
MOST_CATEGORIES = 20
MOST_NUMBERED_CATEGORIES = 5
CONFOUNDED = 0.1
"""If the batch explains this share of a column, levelling the batches removes as much of the column's effect."""


@dataclass(frozen=True, eq=False)
class Grouping:
    """``groups`` are the categories, or the thirds of a column of numbers.

    ``model`` is samples x columns: an indicator for each category, or the numbers. ``basis`` spans the same columns,
    centred and orthonormal. Both are 0 for a sample whose value is not ``known``. ``allowed_for`` is a like
    basis of other effects, which a test of this one takes out first.
    """

    name: str
    groups: pd.Categorical
    model: Floats
    basis: Floats
    allowed_for: Floats

    @property
    def known(self) -> Bools:
        return np.asarray(self.groups.codes >= 0)

    @property
    def chance(self) -> float:
        """The share of variance that it explains of unrelated genes."""
        return float(self.basis.shape[1] / (self.known.sum() - 1))

    @staticmethod
    def of(name: str, groups: pd.Categorical, numbers: Floats | None = None) -> Grouping:
        known = groups.codes >= 0
        if numbers is None:
            model = (groups.codes[:, None] == np.arange(len(groups.categories))).astype(np.float64)
        else:
            model = np.where(known, numbers, 0.0)[:, None]
        return Grouping(name, groups, model, _orthonormal(_centred(model, known)), model[:, :0])

    def beyond(self, others: Sequence[Grouping]) -> Grouping:
        """Only what the others do not explain already. They must be known wherever this one is."""
        if not others:
            return self
        taken = _orthonormal(np.hstack([_centred(other.model, self.known) for other in others]))
        return replace(self, basis=_orthonormal(self.basis - taken @ (taken.T @ self.basis)), allowed_for=taken)


def _centred(model: Floats, known: Bools) -> Floats:
    """Over the known samples, and scaled so that the unit of a column does not matter."""
    centred = (model - model[known].mean(axis=0)) * known[:, None]
    return np.asarray(centred / (np.abs(centred).max() or 1.0))


def _orthonormal(columns: Floats) -> Floats:
    vectors, lengths, _ = np.linalg.svd(columns, full_matrices=False)
    return np.asarray(vectors[:, lengths > 1e-8])


def batch_grouping(study: StudyData) -> Grouping:
    codes = np.repeat(np.arange(len(study)), [len(cohort) for cohort in study])
    return Grouping.of(BATCH, pd.Categorical.from_codes(codes, pd.Index(study.names)))


def clinical_groupings(study: StudyData, protected: Sequence[str] = ()) -> list[Grouping]:
    """Of every column but outcomes, constants, ids, those coded unalike, and the one that names the batch."""
    table = clinical_table(study)
    outcomes = {name for cohort in study for name in cohort.outcome_columns}
    unjudged = outcomes | (set(coded_unalike(study)) - set(protected))
    groupings = []
    for name, column in table.items():
        if name in unjudged or column.nunique() < 2 or _names_the_batch(column):
            continue
        grouping = _grouping(str(name), column.infer_objects(), name in protected)
        if grouping is not None:
            groupings.append(grouping)
    return groupings


def coded_unalike(study: StudyData) -> dict[str, str]:
    """A note for each column with numbers in one cohort and only words in another, as grades 3 and G3 are.

    Its codes would follow the batch, whatever its patients are like.
    """
    with_numbers, with_words = {}, {}
    for cohort in study:
        for name, column in cohort.clinical.items():
            cells = column.dropna()
            if cells.empty or name in cohort.outcome_columns:
                continue
            if pd.api.types.is_numeric_dtype(cells):
                with_numbers[str(name)] = cohort.name
            elif holds_text(cells) and pd.to_numeric(cells.astype(object), errors="coerce").isna().all():
                with_words[str(name)] = cohort.name
    return {
        name: f"{name!r} has numbers in {with_numbers[name]!r} and words in {with_words[name]!r}, so it is not "
        "compared with the batch. The study file's key recode can match them."
        for name in with_numbers
        if name in with_words
    }


def _names_the_batch(column: pd.Series) -> bool:
    """As the column of ``split_by`` does, with or without the name of the cohort that was split."""
    if column.nunique() > len(column.index.unique("cohort")):
        return False
    pairs = set(zip(column.index.get_level_values("cohort"), map(category_name, column), strict=True))
    return all(cohort.endswith(value) for cohort, value in pairs)


def _grouping(name: str, column: pd.Series, protected: bool) -> Grouping | None:
    distinct = column.nunique()
    if pd.api.types.is_numeric_dtype(column) and distinct > MOST_NUMBERED_CATEGORIES:
        numbers = column.to_numpy(np.float64, na_value=np.nan)
        if np.isinf(numbers).any():
            return None
        return Grouping.of(name, _thirds(numbers), numbers)
    if not protected and (distinct > MOST_CATEGORIES or distinct == column.count()):
        return None
    groups = pd.Categorical(column.astype(object).map(category_name, na_action="ignore"))
    return Grouping.of(name, groups) if len(groups.categories) > 1 else None


def _thirds(numbers: Floats) -> pd.Categorical:
    cuts = np.unique(np.nanquantile(numbers, [1 / 3, 2 / 3], method="lower"))
    cuts = cuts[cuts < np.nanmax(numbers)]
    if not len(cuts):  # most values are the largest
        cuts = np.unique(numbers[~np.isnan(numbers)])[-2:-1]
    shown = [f"{cut:.4g}" for cut in cuts]
    names = [f"up to {shown[0]}", f"{shown[0]} to {shown[-1]}", f"above {shown[-1]}"]
    if len(cuts) == 1:
        del names[1]
    codes = np.where(np.isnan(numbers), -1, cuts.searchsorted(numbers))
    return pd.Categorical.from_codes(codes, pd.Index(names))


def confounding_tables(batch: Grouping, columns: Sequence[Grouping]) -> dict[str, pd.DataFrame]:
    """``confounding`` has the share of each column that the batch explains, and ``batch_table`` the counts."""
    shares, counts = [], []
    for column in columns:
        share = _explained_by_batch(batch, column)
        shares.append((column.name, share, share >= CONFOUNDED, np.count_nonzero(~column.known)))
        for number, group in enumerate(column.groups.categories):
            sizes = np.bincount(batch.groups.codes[column.groups.codes == number], minlength=batch.model.shape[1])
            counts += [(column.name, group, *pair) for pair in zip(batch.groups.categories, sizes, strict=True)]
    confounding = pd.DataFrame(shares, columns=["column", "share", "confounded", "missing"])
    confounding = confounding.astype({"confounded": bool})
    return {
        "confounding": confounding.sort_values("share", ascending=False, kind="stable", ignore_index=True),
        "batch_table": pd.DataFrame(counts, columns=["column", "group", "cohort", "n"]),
    }


def _explained_by_batch(batch: Grouping, column: Grouping) -> float:
    """R² for numbers, and for categories the same over their indicators, which is Goodman and Kruskal's tau."""
    values, membership = column.model[column.known], batch.model[column.known]
    values = values - values.mean(axis=0)
    between = (membership.T @ values) ** 2 / np.maximum(membership.sum(axis=0), 1)[:, None]
    return round(float(between.sum() / np.vdot(values, values)), 12)
