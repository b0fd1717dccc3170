"""Plots of one test cohort. Each draws on ``ax``, or on new axes, and returns them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from jointomics.analyses.validate.over_time import aucs_over_time, time_grid
from jointomics.analyses.validate.selection import cohort_scores, models_of, outcome_of, rows_of
from jointomics.engine.result import Result
from jointomics.engine.splits import CV
from jointomics.errors import InputError, NotEstimable, some
from jointomics.report import style
from jointomics.report.formatting import duration
from jointomics.report.survival_plot import survival_curves
from jointomics.survival.evaluation import Evaluation
from jointomics.survival.metrics import horizon_or_mean


def looks(findings: Result, design: str | None) -> dict[str, dict[str, Any]]:
    """Each model's colour, which is its method's, and a line style that tells variants of a method apart."""
    seen: Counter[str] = Counter()
    result = {}
    for model, method in models_of(findings, design).items():
        dash = style.DASHES[seen[method] % len(style.DASHES)]
        result[model] = {"color": findings.settings["colours"][method], "linestyle": dash}
        seen[method] += 1
    return result


def _each_model(rows: pd.DataFrame, findings: Result, design: str | None) -> Iterator[tuple[str, pd.DataFrame, Any]]:
    for model, look in looks(findings, design).items():
        of_model = rows[rows.model == model]
        if len(of_model):
            yield model, of_model, look


def legend_rows(labels: Sequence[str]) -> int:
    """The rows that a legend takes below the axes; 0 if it fits inside."""
    if max(map(len, labels), default=0) > 18:
        return len(labels)
    return -(-len(labels) // 2) if len(labels) > 5 else 0


def _legend(ax: Axes, **placement: Any) -> None:
    """Inside the axes while it is short, and below them once it would cover the data."""
    labels = ax.get_legend_handles_labels()[1]
    rows = legend_rows(labels)
    if rows:
        ax.legend(frameon=False, loc="upper center", bbox_to_anchor=(0.45, -0.2), ncols=-(-len(labels) // rows))
    elif labels:
        ax.legend(frameon=False, **placement)
    else:
        ax.text(0.5, 0.7, "Not estimable", ha="center", transform=ax.transAxes)


def roc(result: Result, cohort: str, *, design: str | None = None, ax: Axes | None = None) -> Axes:
    """Each model's nearest-neighbour ROC curve at the horizon, with its area."""
    ax, rows = style.axes(ax), cohort_scores(result, cohort, design)
    horizon = horizon_or_mean(result.settings["horizon"], result.study[cohort].require_outcome())
    ax.plot([0, 1], [0, 1], color=style.GREY, lw=0.6)
    for model, of_model, look in _each_model(rows, result, design):
        test, score = Evaluation(outcome_of(result, of_model)).follow_ups[0], of_model.score.to_numpy()
        with suppress(NotEstimable):
            _, false_positive, true_positive = test.roc(score, horizon)
            label = f"{style.literal(model, 36)}: {test.auc(score, horizon)[0]:.2f}"
            ax.plot(false_positive, true_positive, label=label, lw=1.3, **look)
    ax.set(xlim=(0, 1), ylim=(0, 1.01), xlabel="False-positive rate", ylabel="Sensitivity")
    ax.set_title(f"{style.literal(cohort, 22)}: ROC at {duration(horizon, result.study.time_unit)}")
    _legend(ax, loc="lower right")
    return ax


def auc_over_time(result: Result, cohort: str, *, design: str | None = None, ax: Axes | None = None) -> Axes:
    """Each model's cumulative/dynamic AUC, for as long as a tenth of the cohort is followed."""
    ax, rows = style.axes(ax), cohort_scores(result, cohort, design)
    times, lowest = time_grid(result.study[cohort].require_outcome()), 0.4
    ax.axhline(0.5, color=style.GREY, lw=0.6)
    for model, of_model, look in _each_model(rows, result, design):
        aucs = aucs_over_time(Evaluation(outcome_of(result, of_model)), of_model.score.to_numpy(), times)["auc_ipcw"]
        if np.isfinite(aucs).any():
            ax.plot(times, aucs, marker=".", ms=4, lw=1.2, label=style.literal(model, 36), **look)
            lowest = min(lowest, np.nanmin(aucs))
    ax.set(xlim=(0, None), ylim=(max(0.0, lowest - 0.1), 1.01), ylabel="AUC (censoring weights)")
    ax.set(xlabel=style.time_label(result.study.time_unit), title=f"{style.literal(cohort, 22)}: AUC over time")
    _legend(ax, loc="lower center", ncols=2)
    return ax


def kaplan_meier(
    result: Result, cohort: str, *, model: str | None = None, design: str | None = None, ax: Axes | None = None
) -> Axes:
    """The risk groups of one model, by default the first, with numbers at risk."""
    rows = cohort_scores(result, cohort, design)
    model = model or rows.model.iloc[0]
    of_model = rows[rows.model == model]
    if of_model.empty:
        raise InputError(f"No model {model!r} scored {cohort!r}. The models are {some(rows.model.unique(), 12)}.")
    outcome, colour = outcome_of(result, of_model), result.settings["colours"][of_model.method.iloc[0]]
    groups = {
        f"{g.capitalize()} risk": outcome[(of_model.group == g).to_numpy()]
        for g in ("low", "high")
        if (of_model.group == g).any()
    }
    dashes = ["--" if name == "Low risk" else "-" for name in groups]
    ax = survival_curves(groups, unit=result.study.time_unit, colours=[colour], dashes=dashes, ax=ax)
    ax.set_title(f"{style.literal(cohort, 18)}:{' ' if len(model) < 20 else chr(10)}{style.literal(model, 36)}")
    return ax


def nulls(result: Result, cohort: str, *, design: str | None = None, ax: Axes | None = None) -> Axes:
    """Histograms of the AUCs of random signatures, with a triangle at each model's AUC."""
    ax, split = style.axes(ax), cohort_scores(result, cohort, design).iloc[0]
    draws, metrics = (rows_of(result, table, design, first_horizon=True) for table in ("nulls", "metrics"))
    title = "All folds"
    if split.design != CV:
        draws, metrics = (t[(t.train == split.train) & (t.test == split.test)] for t in (draws, metrics))
        title = style.literal(split.test, 22)
    edges = np.histogram_bin_edges(draws.auc, 24)
    tallest = 1
    for model, of_model, look in _each_model(draws, result, design):
        heights = np.histogram(of_model.auc, edges)[0]
        observed = metrics.null_rival_auc[metrics.model == model].median()
        ax.stairs(heights, edges, label=style.literal(model, 36), lw=1.1, **look)
        ax.axvline(observed, ymax=0.72, lw=0.9, marker="v", markevery=[1], ms=5, **look)
        tallest = max(tallest, heights.max())
    ax.set(ylim=(0, tallest * 1.45), xlabel="AUC", ylabel="Random signatures", title=f"{title}: against random genes")
    _legend(ax, loc="upper left", ncols=2)
    return ax
