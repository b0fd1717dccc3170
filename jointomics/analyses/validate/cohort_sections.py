"""The report's sections on each test cohort, and on the risks pooled over them."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import pandas as pd
from matplotlib.axes import Axes

from jointomics.analyses.validate import cohort_plots, risk_plots, study_plots
from jointomics.analyses.validate.looks import is_long, legend_is_below
from jointomics.analyses.validate.selection import (
    ModelsShown,
    at_horizon,
    cohort_scores,
    held_out_cohorts,
    judged_horizons,
    rows_if_any,
    rows_of,
)
from jointomics.engine.result import Result
from jointomics.engine.splits import CV
from jointomics.report import style
from jointomics.report.accounts import Margins, Panel, Section
from jointomics.report.formatting import duration, interval, intervals

AXES_HEIGHT = 2.3
USUAL_MARGINS = Margins()
SURVIVAL_MARGINS = Margins(left=0.78, bottom=0.92, top=0.54)
RISK_MEASURES = {"oe_ratio": "observed / expected", "brier": "Brier score", "ipa": "IPA"}


def _panel(
    draw: Callable[..., Axes],
    description: str,
    *,
    titled: str = "",
    legend: Sequence[str] = (),
    margins: Margins = USUAL_MARGINS,
) -> Panel:
    """With room for a model that is ``titled``, and for a ``legend`` of models."""
    if is_long(titled):
        margins = margins._replace(top=margins.top + 0.17)
    if legend_is_below(legend):
        margins = margins._replace(bottom=margins.bottom + style.LEGEND_ROW * (len(legend) + 1))
    return Panel(draw, description, 3.4, AXES_HEIGHT + margins.bottom + margins.top, margins)


def _judged_risks(result: Result, table: str, model: str) -> pd.DataFrame:
    """The cohorts and horizons at which the model has a curve. The pooled cohort is the empty text."""
    rows = rows_if_any(result, table).reindex(columns=["model", "cohort", "horizon"])
    return rows[rows["model"] == model].drop_duplicates().fillna({"cohort": ""})


def _risk_panels(result: Result, model: str, cohort: str | None, judged: dict[str, pd.DataFrame]) -> list[Panel]:
    """A cohort among several gets one decision curve, at its first horizon."""
    where, horizons = f"in {cohort}" if cohort else "pooled", judged_horizons(result)[: risk_plots.MOST_HORIZONS]
    found = {}
    for table, rows in judged.items():
        rows = rows[rows["cohort"] == (cohort or "")]
        found[table] = [time for time in horizons if len(at_horizon(rows, time))]
    panels = []
    if found["calibration"]:
        draw = partial(risk_plots.calibration, result, cohort, model=model)
        panels.append(_panel(draw, f"Calibration {where}", titled=model if len(horizons) > 1 else ""))
    one_of_several = cohort is not None and judged["decision_curve"]["cohort"].nunique() > 1
    for time in found["decision_curve"][: 1 if one_of_several else None]:
        draw = partial(risk_plots.decision_curve, result, cohort, model=model, horizon=time)
        panels.append(_panel(draw, f"Decision curve {where} at {duration(time, result.study.time_unit)}"))
    return panels


def pooled_risk_sections(result: Result, roster: ModelsShown) -> Iterator[Section]:
    judged = {table: _judged_risks(result, table, roster.lead) for table in ("calibration", "decision_curve")}
    if judged["calibration"].empty:
        return
    text = [
        "Patients are grouped by predicted risk within their cohort, and each group's observed risk has its 95% "
        "interval. A well calibrated model lies on the diagonal. In a decision curve, a model is useful at the "
        "thresholds where it lies above treating all and treating none; the band is its 95% interval.",
        "An IPA above 0 beats giving everyone their cohort's observed risk. The table has means over these cohorts.",
    ]
    summary = rows_of(result, "summary", versus=None)
    summary = summary[summary["model"].isin(roster.shown()) & summary["metric"].isin(list(RISK_MEASURES))]
    cells: dict[tuple[str, float], dict[str, str]] = {}
    for row in summary[summary["these_estimate"].notna()].itertuples():
        start = {"model": row.model, "risk by": duration(row.horizon, result.study.time_unit)}
        text_of_cell = interval(row.these_estimate, row.these_low, row.these_high, 3 if row.metric == "brier" else 2)
        cells.setdefault((row.model, row.horizon), start)[RISK_MEASURES[row.metric]] = text_of_cell
    tables = [pd.DataFrame(list(cells.values()))] if cells else []
    yield Section("Absolute risks", text[: 1 + len(tables)], _risk_panels(result, roster.lead, None, judged), tables)


def cohort_sections(result: Result, roster: ModelsShown) -> Iterator[Section]:
    judged = {table: _judged_risks(result, table, roster.lead) for table in ("calibration", "decision_curve")}
    draws = rows_of(result, "nulls", first_horizon=True)
    with_nulls = set(draws["test"][draws["model"].isin(roster.shown())].fillna(""))
    cox = rows_if_any(result, "multivariable_cox").reindex(columns=["model", "cohort", "hr"])
    with_cox = set(cox["cohort"][(cox["model"] == roster.lead) & cox["hr"].notna()])
    for cohort in held_out_cohorts(result):
        scores = cohort_scores(result, cohort)
        text, tables = [_origin(scores.iloc[0])], []
        groups = scores.groupby("model")["group"].nunique()
        panels = _ranking_panels(result, roster, cohort, set(groups.index[groups == 2]))
        panels += _risk_panels(result, roster.lead, cohort, judged)
        test_set = scores["test"].fillna("").iloc[0]
        if test_set in with_nulls:
            with_nulls.remove(test_set)  # cohorts that were tested together share this plot
            draw = partial(cohort_plots.nulls, result, cohort)
            panels.append(_panel(draw, f"Random genes in {cohort}", legend=roster.shown()))
            text.append("Among the random signatures, triangles mark the chosen genes.")
        if cohort in with_cox:
            rows = study_plots.cox_rows(result, cohort, roster.lead)
            panels.append(study_plots.cox_forest(rows).panel(f"Multivariable Cox in {cohort}"))
            tables.append(_cox_table(rows))
            text.append(f"The Cox model sets “{roster.lead}” beside the covariates, where all are recorded.")
        if roster.lead != roster.best and len(roster.methods) > len(roster.lead_and_clinical()):
            text.append(f"A plot of one model shows “{roster.lead}”, the first that was asked for.")
        yield Section(f"Test cohort {cohort}", [" ".join(text)], panels, tables)


def _origin(split: pd.Series) -> str:
    if split["design"] == CV:
        return (
            "Scores are out of fold. Risk groups are those of the first repeat, and ROC curves and AUCs are means over "
            "the folds."
        )
    if pd.isna(split["train"]) or not split["train"]:
        return "The weights were given, so nothing was trained. Risk groups are cut at this cohort's median."
    return f"Trained on {split['train'].replace('+', ' + ')}."


def _ranking_panels(result: Result, roster: ModelsShown, cohort: str, grouped: set[str]) -> list[Panel]:
    panels = []
    for model in roster.lead_and_clinical():
        if model in grouped:
            draw = partial(cohort_plots.kaplan_meier, result, cohort, model=model)
            description = f"Survival in {cohort}" if model == roster.lead else f"Survival in {cohort}, {model}"
            panels.append(_panel(draw, description, titled=model, margins=SURVIVAL_MARGINS))
    draw = partial(cohort_plots.roc, result, cohort)
    if len(judged_horizons(result)) > 1:
        panels.append(_panel(draw, f"ROC in {cohort}", titled=roster.lead))
    else:
        panels.append(_panel(draw, f"ROC in {cohort}", legend=roster.shown()))
    draw = partial(cohort_plots.auc_over_time, result, cohort)
    return [*panels, _panel(draw, f"AUC over time in {cohort}", legend=roster.shown())]


def _cox_table(rows: pd.DataFrame) -> pd.DataFrame:
    table = pd.DataFrame({"term": rows["term"]})
    for column, title in (("hr_alone", "alone"), ("hr", "adjusted")):
        table[f"HR {title} (95% interval)"] = intervals(rows, column)
        table[f"{title} p"] = rows[f"{column}_p"]
    if rows["note"].any():
        table["note"] = rows["note"]
    return table
