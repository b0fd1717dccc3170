"""Whether a model's absolute risks are right, and whether they help to decide."""

import pandas as pd
from matplotlib.axes import Axes

from jointomics.analyses.validate.looks import label_of, model_looks, title_of
from jointomics.analyses.validate.selection import ModelsShown, at_horizon, chosen_horizons, rows_of
from jointomics.engine.clinical_cox import CLINICAL
from jointomics.engine.result import Result
from jointomics.errors import InputError, some
from jointomics.report import style
from jointomics.report.formatting import duration
from jointomics.report.risk_plots import draw_calibration, draw_decision_curves

MOST_HORIZONS = 3
POOLED = "Pooled"


def calibration(
    result: Result,
    cohort: str | None = None,
    *,
    model: str | None = None,
    horizon: float | None = None,
    design: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """One model at its first horizons, or beside the clinical model at one. See ``plots.calibration``."""
    roster, unit = ModelsShown(result, design), result.study.time_unit
    model, horizons = roster.one(model), chosen_horizons(result, horizon)[:MOST_HORIZONS]
    rows, where = _of_cohort(rows_of(result, "calibration", design), model, cohort)
    curves, colours = {}, {}
    if len(horizons) > 1:
        for time in horizons:
            curves[duration(time, unit)] = at_horizon(rows[rows["model"] == model], time)
        colours, title = style.colours(curves), title_of(where, "calibration", model)
    else:
        models = [name for name in dict.fromkeys([model, CLINICAL]) if name in roster.methods]
        for name, look in model_looks(result, roster, models).items():
            curves[label_of(name)] = at_horizon(rows[rows["model"] == name], horizons[0])
            colours[label_of(name)] = look["color"]
        title = title_of(where, f"risk by {duration(horizons[0], unit)}")
    ax = draw_calibration({name: groups for name, groups in curves.items() if len(groups)}, colours, ax)
    ax.set_title(title)
    return ax


def decision_curve(
    result: Result,
    cohort: str | None = None,
    *,
    model: str | None = None,
    horizon: float | None = None,
    design: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """One model beside the clinical one, on the same patients. See ``plots.decision_curve``."""
    roster, horizon = ModelsShown(result, design), chosen_horizons(result, horizon)[0]
    model = roster.one(model)
    rows, where = _of_cohort(at_horizon(rows_of(result, "decision_curve", design), horizon), model, cohort)
    rows = rows[rows["model"] == model]
    compared = rows["patients"][rows["clinical"].notna()]
    patients = compared.iloc[0] if len(compared) else "all"
    rows = rows[rows["patients"] == patients]
    models = {"net_benefit": (label_of(model), model_looks(result, roster, [model])[model]["color"])}
    if len(compared) and model != CLINICAL:
        models["clinical"] = (CLINICAL, result.settings["colours"][CLINICAL])
    ax = draw_decision_curves(rows, models, duration(horizon, result.study.time_unit), ax)
    who = "patients" if patients == "all" else "with a full chart"
    ax.set_title(title_of(where, f"{rows['n'].iloc[0]:,} {who}"))
    return ax


def _of_cohort(rows: pd.DataFrame, model: str, cohort: str | None) -> tuple[pd.DataFrame, str]:
    """The rows of a cohort, and its name. By default the pooled ones, or those of the model's only cohort."""
    judged = rows["cohort"][rows["model"] == model]
    if judged.empty:
        raise InputError(f"The risks of {model!r} could not be judged. Its note in metrics says why.")
    if cohort is None and judged.isna().any():
        return rows[rows["cohort"].isna()], POOLED
    cohort = cohort or judged.iloc[0]
    if cohort not in set(judged):
        raise InputError(f"The risks of {model!r} were judged in {some(judged.dropna().unique(), 20)}, not {cohort!r}.")
    return rows[rows["cohort"] == cohort], cohort
