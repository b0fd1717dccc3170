"""Which models, design and split the report shows where it cannot show them all."""

import pandas as pd

from jointomics.analyses.validate.summary import MODEL_COLUMNS, model_name
from jointomics.engine.result import Result
from jointomics.engine.splits import CV
from jointomics.errors import InputError, some
from jointomics.study.outcome import Outcome

MOST_MODELS = 12


def main_design(findings: Result) -> str:
    designs: list[str] = findings.settings["design"]
    return "leave-one-out" if "leave-one-out" in designs else designs[0]


def rows_of(findings: Result, table: str, design: str | None = None) -> pd.DataFrame:
    """One design's rows, with the column ``model``."""
    design = design or main_design(findings)
    if design not in findings.settings["design"]:
        raise InputError(f"This result has no design {design!r}, only {some(findings.settings['design'])}.")
    if table not in findings.tables:
        raise InputError(f"This result has no table {table}: it needs a bootstrap, and a model that could be fitted.")
    rows = findings.tables[table]
    rows = rows[rows.design == design]
    labels = rows[[name for name in MODEL_COLUMNS if name in rows]]
    numbers = labels.groupby(list(labels), dropna=False, sort=False).ngroup()
    names = [model_name(own) for own in labels[~numbers.duplicated()].to_dict("records")]
    return rows.assign(model=numbers.map(dict(zip(numbers.unique(), names, strict=True))).astype(object))


def models_of(findings: Result, design: str | None = None) -> dict[str, str]:
    """The method of each model that is shown: the first ones asked for, never the best ones."""
    rows = rows_of(findings, "metrics", design).drop_duplicates("model").head(MOST_MODELS)
    return dict(zip(rows.model, rows.method, strict=True))


def held_out_cohorts(findings: Result, design: str | None = None) -> list[str]:
    scores = findings.scores
    tested = set(scores.cohort[scores.design == (design or main_design(findings))])
    return [name for name in findings.study.names if name in tested]


def cohort_scores(findings: Result, cohort: str, design: str | None = None) -> pd.DataFrame:
    """One score for each patient and model: from the first repeat of cv, or else the first split that tests them."""
    if cohort not in held_out_cohorts(findings, design):
        raise InputError(f"{cohort!r} is not among the tested cohorts {some(held_out_cohorts(findings, design), 20)}.")
    rows = rows_of(findings, "scores", design)
    rows = rows[rows.cohort == cohort]
    if rows.design.iloc[0] == CV:
        return rows[rows["repeat"] == 1]
    return rows[(rows.train == rows.train.iloc[0]) & (rows.test == rows.test.iloc[0])]


def outcome_of(findings: Result, scores: pd.DataFrame) -> Outcome:
    """For rows of one cohort."""
    cohort = findings.study[scores.cohort.iloc[0]]
    return cohort.require_outcome()[cohort.samples.get_indexer(scores["sample"])]
