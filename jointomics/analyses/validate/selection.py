"""Which models, design and split the report shows where it cannot show them all."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from jointomics.analyses.validate.tested_models import MODEL_COLUMNS, model_name
from jointomics.described import as_list
from jointomics.engine.clinical_cox import CLINICAL
from jointomics.engine.grid import BEST
from jointomics.engine.result import Result
from jointomics.engine.splits import CV, EXTERNAL
from jointomics.errors import InputError, some
from jointomics.report.formatting import missing_table

COMMANDS = ("validate", "compare")
MOST_MODELS = 8
"""Of more models than this, only the leading one and the clinical one share a plot."""

Models = str | Sequence[str] | None


def main_design(result: Result) -> str:
    designs: list[str] = result.settings["design"]
    return "leave-one-out" if "leave-one-out" in designs else designs[0]


def judged_horizons(result: Result) -> list[float]:
    """Those of the summary and of the absolute risks."""
    return list(result.settings.get("horizons") or [result.settings["summary_horizon"]])


def chosen_horizons(result: Result, horizon: float | Sequence[float] | None) -> list[float]:
    """Some of the run's horizons, by default all. A horizon may be given as the plots round it."""
    known = judged_horizons(result)
    chosen = []
    for wanted in as_list(horizon):
        nearest = min(known, key=lambda time: abs(time - wanted))
        if not np.isclose(nearest, wanted, rtol=0.005, atol=0):
            raise InputError(f"This result has no horizon {wanted:g}, only {', '.join(f'{time:g}' for time in known)}.")
        chosen.append(nearest)
    return chosen or known


def at_horizon(rows: pd.DataFrame, horizon: float) -> pd.DataFrame:
    """The rows of this horizon, and those that have none."""
    times = rows["horizon"].to_numpy(np.float64)
    return rows[np.isnan(times) | np.isclose(times, horizon, rtol=1e-9, atol=0)]


def rows_of(
    result: Result, table: str, design: str | None = None, *, first_horizon: bool = False, **equal: Any
) -> pd.DataFrame:
    """One design's rows, with the column ``model``. ``first_horizon`` drops the rows of any further horizons.

    ``equal`` keeps the rows with these values, where None stands for an empty cell.
    """
    design = design or main_design(result)
    if design not in result.settings["design"]:
        raise InputError(f"This result has no design {design!r}, only {some(result.settings['design'])}.")
    if table not in result.tables:
        raise InputError(missing_table(result.analysis, table))
    rows = result.tables[table]
    kept = np.arange(len(rows))
    for column, value in {**equal, "design": design}.items():
        cells = rows[column].take(kept)  # comparing text is slow, so only the rows that are left
        matches = cells.isna() if value is None else cells == value
        kept = kept[matches.to_numpy(np.bool_, na_value=False)]
    if first_horizon and "horizon" in rows:
        times, further = rows["horizon"].to_numpy(np.float64)[kept], np.array(judged_horizons(result)[1:])
        kept = kept[~np.isclose(times[:, None], further, rtol=1e-9, atol=0).any(axis=1)]
    rows = rows.take(kept)
    rows["model"] = pd.Series(_model_names(rows), rows.index, dtype=object)
    return rows


def _model_names(rows: pd.DataFrame) -> list[str]:
    columns = [name for name in MODEL_COLUMNS if name in rows]
    labels = list(zip(*(rows[name].to_numpy(object, na_value=None) for name in columns), strict=True))
    names = {model: model_name(dict(zip(columns, model, strict=True))) for model in set(labels)}
    return [names[model] for model in labels]


def rows_if_any(result: Result, table: str) -> pd.DataFrame:
    """``rows_of`` in the main design, for a table that a run may lack."""
    return rows_of(result, table) if table in result.tables else pd.DataFrame()


def by_fit(rows: pd.DataFrame, key: Sequence[str]) -> pd.DataFrame:
    """With a number for each ``split``. The design external lists its one fit for each test cohort: here only once."""
    if rows["design"].eq(EXTERNAL).all():
        return rows.drop_duplicates(list(key)).assign(split=0)
    splits = [name for name in ("train", "test", "repeat", "fold") if name in rows]
    return rows.assign(split=rows.groupby(splits, dropna=False).ngroup())


class ModelsShown:
    """The models of one design, in the order in which they were asked for and never by their results."""

    def __init__(self, result: Result, design: str | None = None) -> None:
        rows = rows_of(result, "metrics", design)
        self.methods: dict[str, str] = dict(zip(rows["model"], rows["method"], strict=True))
        judged = set(rows["model"][rows["c_index"].notna()])
        fitted = [model for model in self.methods if model in judged] or list(self.methods)
        self.best: str | None = None
        if "learner" in rows:
            self.best = next(iter(rows["model"][rows["learner"].isin([BEST])]), None)
        self.lead: str = self.best if self.best and self.best in fitted else fitted[0]
        """``best``, or else the first model that could be fitted."""

    @property
    def many(self) -> bool:
        return len(self.methods) > MOST_MODELS

    def lead_and_clinical(self) -> list[str]:
        return [model for model in dict.fromkeys([self.lead, CLINICAL]) if model in self.methods]

    def shown(self, model: Models = None) -> list[str]:
        """The models named; by default all, unless there are many."""
        for name in as_list(model):
            if name not in self.methods:
                raise InputError(f"There is no model {name!r}, only {some(self.methods, 12)}.")
        if as_list(model):
            return as_list(model)
        return self.lead_and_clinical() if self.many else list(self.methods)

    def one(self, model: str | None) -> str:
        return self.shown(model or self.lead)[0]


def held_out_cohorts(result: Result, design: str | None = None) -> list[str]:
    scores = result.scores
    tested = set(scores["cohort"][scores["design"] == (design or main_design(result))].unique())
    return [name for name in result.study.names if name in tested]


def cohort_scores(result: Result, cohort: str, design: str | None = None) -> pd.DataFrame:
    """A cohort's scores: from every repeat of cv, or else from the first split that tests it."""
    rows = rows_of(result, "scores", design, cohort=cohort)
    if rows.empty:
        raise InputError(f"{cohort!r} is not among the tested cohorts {some(held_out_cohorts(result, design), 20)}.")
    if rows["design"].iloc[0] == CV:
        return rows
    return of_same_split(rows, rows)


def of_same_split(rows: pd.DataFrame, scores: pd.DataFrame) -> pd.DataFrame:
    """The rows of the split from which the first of the scores came."""
    trained_alike = rows["train"].fillna("") == scores["train"].fillna("").iloc[0]
    return rows[trained_alike & (rows["test"] == scores["test"].iloc[0])]
