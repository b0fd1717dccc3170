"""Which models, design and split the report shows where it cannot show them all."""

import numpy as np
import pandas as pd

from jointomics.analyses.validate.tested_models import MODEL_COLUMNS, model_name
from jointomics.engine.result import Result
from jointomics.engine.splits import CV
from jointomics.errors import InputError, some
from jointomics.study.outcome import Outcome

MOST_MODELS = 12


def main_design(result: Result) -> str:
    designs: list[str] = result.settings["design"]
    return "leave-one-out" if "leave-one-out" in designs else designs[0]


def rows_of(result: Result, table: str, design: str | None = None, *, first_horizon: bool = False) -> pd.DataFrame:
    """One design's rows, with the column ``model``. ``first_horizon`` drops the rows of any further horizons."""
    design = design or main_design(result)
    if design not in result.settings["design"]:
        raise InputError(f"This result has no design {design!r}, only {some(result.settings['design'])}.")
    if table not in result.tables:
        raise InputError(f"This result has no table {table}: it needs a bootstrap, and a model that could be fitted.")
    rows = result.tables[table]
    rows = rows[rows.design == design]
    if first_horizon and "horizon" in rows:
        further = np.array(result.settings.get("horizons", [])[1:])
        rows = rows[~np.isclose(rows.horizon.to_numpy(np.float64)[:, None], further, rtol=1e-9, atol=0).any(axis=1)]
    columns = [name for name in MODEL_COLUMNS if name in rows]
    labels = list(zip(*(rows[name].to_numpy(object, na_value=None) for name in columns), strict=True))
    names = {model: model_name(dict(zip(columns, model, strict=True))) for model in set(labels)}
    return rows.assign(model=pd.Series([names[model] for model in labels], rows.index, dtype=object))


def rows_if_any(result: Result, table: str) -> pd.DataFrame:
    """``rows_of`` in the main design, for a table that a run may lack."""
    return rows_of(result, table) if table in result.tables else pd.DataFrame()


def models_of(result: Result, design: str | None = None) -> dict[str, str]:
    """The method of each model that is shown: the first ones asked for, never the best ones."""
    rows = rows_of(result, "metrics", design).drop_duplicates("model").head(MOST_MODELS)
    return dict(zip(rows.model, rows.method, strict=True))


def held_out_cohorts(result: Result, design: str | None = None) -> list[str]:
    scores = result.scores
    tested = set(scores.cohort[scores.design == (design or main_design(result))])
    return [name for name in result.study.names if name in tested]


def cohort_scores(result: Result, cohort: str, design: str | None = None) -> pd.DataFrame:
    """One score for each patient and model: from the first repeat of cv, or else the first split that tests them."""
    if cohort not in held_out_cohorts(result, design):
        raise InputError(f"{cohort!r} is not among the tested cohorts {some(held_out_cohorts(result, design), 20)}.")
    rows = rows_of(result, "scores", design)
    rows = rows[rows.cohort == cohort]
    if rows.design.iloc[0] == CV:
        return rows[rows["repeat"] == 1]
    return rows[(rows.train == rows.train.iloc[0]) & (rows.test == rows.test.iloc[0])]


def outcome_of(result: Result, scores: pd.DataFrame) -> Outcome:
    """For rows of one cohort."""
    cohort = result.study[scores.cohort.iloc[0]]
    return cohort.require_outcome()[cohort.samples.get_indexer(scores["sample"])]
