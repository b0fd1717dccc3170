"""How well the scores separate the patients of one test cohort."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from jointomics.analyses.validate.looks import label_of, legend_is_below, model_looks, title_of
from jointomics.analyses.validate.over_time import time_grid
from jointomics.analyses.validate.selection import (
    COMMANDS,
    Models,
    ModelsShown,
    at_horizon,
    chosen_horizons,
    cohort_scores,
    of_same_split,
    rows_of,
)
from jointomics.arrays import Bools, Floats
from jointomics.described import as_list
from jointomics.engine.result import Result
from jointomics.engine.splits import CV
from jointomics.errors import InputError, NotEstimable, choose
from jointomics.report import style
from jointomics.report.formatting import duration, interval, number, p_statement
from jointomics.report.outcomes import outcome_of
from jointomics.report.plot_guard import plot_of
from jointomics.report.survival_plot import survival_curves
from jointomics.study.outcome import Outcome
from jointomics.survival.curves import logrank_p
from jointomics.survival.evaluation import FEWEST_AT_HORIZON, Evaluation
from jointomics.survival.follow_up import FollowUp
from jointomics.survival.horizons import horizon_or_mean

AUC_KINDS = {"auc": "nearest neighbours", "auc_ipcw": "censoring weights"}
MOST_HORIZONS = 5

Sample = tuple[FollowUp, Floats]
"""Patients whose scores come from one fit, and so can be compared."""


@plot_of(*COMMANDS)
def kaplan_meier(
    result: Result, cohort: str, *, model: str | None = None, design: str | None = None, ax: Axes | None = None
) -> Axes:
    """Plot survival in a model's risk groups, with 95% bands, numbers at risk, the hazard ratio and the log-rank p.

    With competing events the curves are cumulative incidences, and the ratio and the test are cause-specific.
    In ``cv`` the groups are those of the first repeat. They get no test, since folds trained on one another.

    Parameters
    ----------
    result
        From ``validate`` or ``compare``.
    cohort
        A test cohort.
    model
        As the report names it, such as ``"combat, 50 genes"``; by default ``best``, or else the first.
    design
        By default ``leave-one-out`` where it was run, or else the first.
    ax
        The axes to draw on; new ones by default.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import jointomics as jo
    >>> result = jo.validate("example", methods="zscore1", test="GSE3143")
    >>> jo.plots.kaplan_meier(result, "GSE3143").get_title()
    'GSE3143: risk groups, zscore1'
    """
    rows, model = cohort_scores(result, cohort, design), ModelsShown(result, design).one(model)
    rows = rows[(rows["model"] == model) & rows["group"].notna()]
    if rows.empty:
        raise InputError(f"The model {model!r} has no risk groups in {cohort!r}. Its note in metrics says why.")
    in_folds = rows["design"].iloc[0] == CV
    if in_folds:
        rows = rows[rows["repeat"] == rows["repeat"].min()]
    outcome, high = outcome_of(result, rows), (rows["group"] == "high").to_numpy(np.bool_)
    ax = survival_curves(
        {"High risk": outcome[high], "Low risk": outcome[~high]},
        unit=result.study.time_unit,
        colours=[style.VERMILION, style.BLUE],
        dashes=["-", "--"],
        ax=ax,
    )
    # Above the axes, since any corner inside may hold a curve or its band.
    above = style.shifted(ax, ax.transAxes, up=0.15)
    style.write(ax, 0.5, 1, _group_contrast(outcome, high, in_folds), above, ha="center")
    ax.set_title(title_of(cohort, "risk groups", model), pad=25)
    return ax


def _group_contrast(outcome: Outcome, high: Bools, in_folds: bool) -> str:
    lines = []
    name = "HR" if outcome.competing is None else "Cause-specific HR"
    with suppress(NotEstimable):
        ratio = Evaluation(outcome).hazard_ratio(high.astype(np.float64))
        if in_folds:
            lines.append(f"{name} {number(ratio.hr)}, out of fold")
        else:
            lines.append(f"{name} {interval(ratio.hr, ratio.low, ratio.high)}")
    if not in_folds:
        with suppress(NotEstimable):
            lines.append(f"Log-rank {p_statement(logrank_p(outcome, high))}")
    return "\n".join(lines)


@plot_of(*COMMANDS)
def roc(
    result: Result,
    cohort: str,
    *,
    model: Models = None,
    horizon: float | Sequence[float] | None = None,
    metric: str = "auc",
    design: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot time-dependent ROC curves with their areas: one model at several horizons, or several models at one.

    Where the cohort was tested alone, the areas and their 95% intervals are those of ``metrics``. In ``cv`` a curve
    is the mean of the folds' curves.

    Parameters
    ----------
    result
        From ``validate`` or ``compare``.
    cohort
        A test cohort.
    model
        One or several. By default all of up to eight at one horizon, and otherwise ``best`` or the first.
    horizon
        One or several of the run's horizons; by default its first five.
    metric
        ``auc`` for Heagerty's nearest neighbours, or ``auc_ipcw`` for censoring weights as in R's timeROC.
    design
        By default ``leave-one-out`` where it was run, or else the first.
    ax
        The axes to draw on; new ones by default.

    Returns
    -------
    Axes
    """
    kind = choose("metric", metric, AUC_KINDS)
    rows, roster, unit = cohort_scores(result, cohort, design), ModelsShown(result, design), result.study.time_unit
    horizons = chosen_horizons(result, horizon)[: len(as_list(horizon)) or MOST_HORIZONS]
    if horizon is None and result.settings["horizon"] is None:
        horizons = [horizon_or_mean(None, outcome_of(result, rows.drop_duplicates("sample")))]
    models = roster.shown(model if len(horizons) == 1 else model or roster.lead)
    looks, tabled = model_looks(result, roster, models), of_same_split(rows_of(result, "metrics", design), rows)
    tested_alone = rows["design"].iloc[0] != CV and rows["test"].iloc[0] == cohort
    ax = style.axes(ax)
    ax.plot([0, 1], [0, 1], color=style.GREY, lw=0.6)
    for place, name in enumerate(models):
        samples = _samples(result, rows[rows["model"] == name])
        for time, colour in zip(horizons, style.colours(map(str, horizons)).values(), strict=True):
            label, look = label_of(name), looks[name]
            if len(horizons) > 1:
                label = f"{label}, {duration(time, unit)}" if len(models) > 1 else duration(time, unit)
                look = {"color": colour, "linestyle": style.DASHES[place % len(style.DASHES)]}
            curve = _mean_roc(samples, time, metric)
            if curve is None:
                ax.plot([], [], " ", label=f"{label}: not estimable")
                continue
            area = -float(np.trapezoid(curve[1], curve[0]))
            row = at_horizon(tabled[tabled["model"] == name], time).reindex(columns=[f"{metric}_low", f"{metric}_high"])
            low, high = row.iloc[0] if tested_alone and len(row) else (np.nan, np.nan)
            ax.plot(*curve, label=f"{label}: {interval(area, low, high)}", lw=1.3, **look)
    ax.set(xlim=(-0.01, 1), ylim=(0, 1.01), xlabel="1 \N{MINUS SIGN} specificity", ylabel="Sensitivity")
    if len(horizons) == 1:
        ax.set_title(title_of(cohort, f"ROC at {duration(horizons[0], unit)}"))
    else:
        ax.set_title(title_of(cohort, "ROC", models[0] if len(models) == 1 else None))
    below = len(horizons) == 1 and legend_is_below(models)
    style.legend(ax, "lower right", below=below, title=f"AUC ({kind})", title_fontsize=style.SMALL, handlelength=1.1)
    return ax


def _samples(result: Result, rows: pd.DataFrame) -> list[Sample]:
    """One for each fold of cv, since the scores of different folds are on different scales."""
    if rows.empty:
        return []
    outcome, score = outcome_of(result, rows), rows["score"].to_numpy(np.float64)
    folds = [np.arange(len(rows))]
    if rows["design"].iloc[0] == CV:
        folds = list(rows.groupby(["repeat", "fold"]).indices.values())
    return [(FollowUp(outcome[members], fewest=FEWEST_AT_HORIZON), score[members]) for members in folds]


def _mean_roc(samples: Sequence[Sample], horizon: float, metric: str) -> tuple[Floats, Floats] | None:
    """False- and true-positive rates, both falling from 1. The area under a mean of curves is their mean area."""
    curves = []
    for follow_up, score in samples:
        with suppress(NotEstimable):
            if metric == "auc":
                curves.append(follow_up.roc(score, horizon)[1:])
            else:
                curves.append(_weighted_roc(follow_up, score, horizon))
    if len(curves) < 2:
        return curves[0] if curves else None
    rates = np.linspace(1, 0, 1001)
    heights = np.mean([np.interp(rates, false[::-1], true[::-1]) for false, true in curves], axis=0)
    return np.append(rates, 0.0), np.append(heights, 0.0)


def _weighted_roc(follow_up: FollowUp, score: Floats, horizon: float) -> tuple[Floats, Floats]:
    cut = np.unique(score[follow_up.order], return_inverse=True)[1]
    weights = follow_up.weights_at(horizon)[0]
    rates = []
    for patients in (follow_up.controls(horizon), follow_up.cases(horizon)):
        from_here_up = np.cumsum(np.bincount(cut, weights * patients)[::-1])[::-1]
        rates.append(np.append(from_here_up / from_here_up[0], 0.0))
    return rates[0], rates[1]


@plot_of(*COMMANDS)
def auc_over_time(
    result: Result, cohort: str, *, model: Models = None, design: str | None = None, ax: Axes | None = None
) -> Axes:
    """Plot each model's AUC with censoring weights, for as long as a tenth of the cohort is followed.

    In ``cv`` it is the mean over the folds.

    Parameters
    ----------
    result
        From ``validate`` or ``compare``.
    cohort
        A test cohort.
    model
        One or several. By default all of up to eight, and otherwise ``best`` or the first, and ``clinical``.
    design
        By default ``leave-one-out`` where it was run, or else the first.
    ax
        The axes to draw on; new ones by default.

    Returns
    -------
    Axes
    """
    rows, roster = cohort_scores(result, cohort, design), ModelsShown(result, design)
    models, lowest = roster.shown(model), 0.4
    times = time_grid(outcome_of(result, rows.drop_duplicates("sample")))
    ax = style.axes(ax)
    ax.axhline(0.5, color=style.GREY, lw=0.6)
    for name, look in model_looks(result, roster, models).items():
        samples = _samples(result, rows[rows["model"] == name])
        aucs = np.array([_mean_auc(samples, time) for time in times])
        if np.isfinite(aucs).any():
            ax.plot(times, aucs, marker=".", ms=4, lw=1.2, label=label_of(name), **look)
            lowest = min(lowest, np.nanmin(aucs))
    ax.set(xlim=(0, None), ylim=(max(0.0, lowest - 0.15), 1.01), ylabel="AUC (censoring weights)")
    ax.set(xlabel=style.time_label(result.study.time_unit), title=title_of(cohort, "AUC over time"))
    ax.locator_params(nbins=5, steps=[1, 2, 5, 10])
    style.legend(ax, "lower center", below=legend_is_below(models), ncols=2)
    return ax


def _mean_auc(samples: Sequence[Sample], time: float) -> float:
    aucs = []
    for follow_up, score in samples:
        with suppress(NotEstimable):
            aucs.append(follow_up.auc_ipcw(score, time)[0])
    return float(np.mean(aucs)) if aucs else np.nan


@plot_of(*COMMANDS)
def nulls(
    result: Result, cohort: str, *, model: Models = None, design: str | None = None, ax: Axes | None = None
) -> Axes:
    """Plot histograms of random signatures' AUCs at the first horizon, with a triangle at that of each model's genes.

    In ``cv`` all folds are shown together, and the triangle is their median.

    Parameters
    ----------
    result
        From ``validate`` or ``compare``.
    cohort
        A test cohort.
    model
        One or several. By default all of up to eight, and otherwise ``best`` or the first.
    design
        By default ``leave-one-out`` where it was run, or else the first.
    ax
        The axes to draw on; new ones by default.

    Returns
    -------
    Axes
    """
    scores, roster = cohort_scores(result, cohort, design), ModelsShown(result, design)
    tested, split = "All folds", {}
    if scores["design"].iloc[0] != CV:
        tested = scores["test"].iloc[0]
        split = {"test": tested}
    draws, metrics = (rows_of(result, table, design, first_horizon=True, **split) for table in ("nulls", "metrics"))
    if split:
        draws, metrics = of_same_split(draws, scores), of_same_split(metrics, scores)
    rival = "null_rival_auc" if "null_rival_auc" in metrics else "auc"  # 0.1.0 set the model itself against them
    models = roster.shown(model)
    draws = draws[draws["model"].isin(models) & draws["auc"].notna()]
    edges, tallest = np.histogram_bin_edges(draws["auc"].to_numpy(np.float64), 24), 1
    ax = style.axes(ax)
    for name, look in model_looks(result, roster, models).items():
        heights = np.histogram(draws["auc"][draws["model"] == name], edges)[0]
        if heights.any():
            observed = metrics[rival][metrics["model"] == name].median()
            ax.plot(edges.repeat(2), np.pad(heights.repeat(2), 1), label=label_of(name), lw=1.1, **look)
            ax.axvline(observed, ymax=0.72, lw=0.9, marker="v", markevery=[1], ms=5, **look)
            tallest = max(tallest, int(heights.max()))
    ax.set(ylim=(0, tallest * 1.45), xlabel="AUC", ylabel="Random signatures")
    ax.set_title(title_of(tested, "against random genes"))
    ax.locator_params(nbins=5, steps=[1, 2, 5, 10])
    style.legend(ax, "upper left", below=legend_is_below(models), ncols=2)
    return ax
