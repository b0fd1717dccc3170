"""Clinical tables of several cohorts, brought to the same column names and categories."""

from collections import Counter
from collections.abc import Mapping, Sequence

import pandas as pd

from jointomics.arrays import holds_text
from jointomics.errors import InputError, some
from jointomics.preprocess.labels import common_spellings, find_label, folded, unify_categories
from jointomics.preprocess.times import not_numbers
from jointomics.study.study import Study

_MOST_NUMBERED_CATEGORIES = 10


def harmonised(tables: Mapping[str, pd.DataFrame], covariates: Sequence[str]) -> tuple[list[pd.DataFrame], list[str]]:
    """The cohorts' tables, with covariates spelled as in ``covariates``; and notes."""
    spellings = common_spellings(name for table in tables.values() for name in table.columns)
    spellings |= {name: wanted for wanted in covariates for name in spellings if folded(name) == folded(wanted)}
    renamed = {}
    for cohort, table in tables.items():
        try:
            used = {find_label(name, table.columns) for name in covariates}
        except InputError as error:
            raise InputError(f"Cohort {cohort!r}: {error}") from error
        alike = Counter(map(folded, table.columns))
        kept = [bool(name) and (alike[folded(name)] == 1 or name in used) for name in table.columns]
        renamed[cohort] = table.loc[:, kept].rename(columns=spellings)
    changed = [name for name in unify_categories(list(renamed.values())) if name in covariates]
    for name in covariates:
        _require_one_kind({c: table[name].dropna() for c, table in renamed.items() if name in table})
    notes = [f"Categories that differ only in letter case or spaces were unified in {some(changed)}."]
    return list(renamed.values()), notes if changed else []


def with_columns(study: Study, names: Sequence[str]) -> Study:
    """The study with these clinical columns as its covariates, named in any letter case."""
    columns = {column for cohort in study for column in cohort.clinical if isinstance(column, str)}
    return study.with_covariates([find_label(name, columns) or name for name in names])


def _require_one_kind(columns: Mapping[str, pd.Series]) -> None:
    """A stray word must not turn a measurement into as many categories as it has values."""
    numeric = [cohort for cohort, cells in columns.items() if len(cells) and not holds_text(cells)]
    for cohort, cells in columns.items():
        if not holds_text(cells) or not len(cells):
            continue
        numbered = cells.str.match(r"[<>=~ +-]*[.,]?\d")
        if numbered.mean() > 0.5 and cells[numbered].nunique() > _MOST_NUMBERED_CATEGORIES:
            raise InputError(f"Cohort {cohort!r}: {not_numbers(cells, 'covariate')}")
        if numeric:
            raise InputError(
                f"The covariate {cells.name!r} holds numbers in {numeric[0]!r}, but {some(sorted(set(cells)))} in "
                f"{cohort!r}. Code it alike in all cohorts."
            )
