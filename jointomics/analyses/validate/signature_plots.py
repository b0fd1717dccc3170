"""The figures of a fitted model."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from jointomics.analyses.validate.gene_plots import list_height
from jointomics.analyses.validate.signature import Signature
from jointomics.arrays import Floats
from jointomics.engine.hazards import Baselines
from jointomics.errors import InputError, whole_number
from jointomics.report import style
from jointomics.report.accounts import Panel
from jointomics.report.forest_plot import Forest, Line, term_label
from jointomics.report.formatting import duration
from jointomics.report.plot_guard import plot_of
from jointomics.report.rulers import Ruler, draw_rulers, rulers_height
from jointomics.study.study import DAYS_PER_UNIT
from jointomics.survival.horizons import horizons_of

RISKS = (0.5, 0.1, 0.9, 0.3, 0.7, 0.2, 0.8, 0.4, 0.6, 0.05, 0.95, 0.01, 0.99, 0.02, 0.005, 0.001)
"""Ticks, the most wanted first."""
SCORE = "Gene score (SD)"
GENES_SHOWN = 40


@plot_of("fit", takes=Signature)
def nomogram(signature: Signature, horizon: float | Sequence[float] | None = None, *, ax: Axes | None = None) -> Axes:
    """Plot a fitted model as a nomogram: each term gives points, and their total gives the risk of the event.

    The risks are those of ``score`` in a new cohort, whose column ``gene_score_sd`` is read on the first axis. With
    competing events they hold for an average risk of the other causes, whereas ``score`` gives each patient's own.

    Parameters
    ----------
    signature
        From ``fit`` or ``read_signature``.
    horizon
        One time or several, in the training study's unit. By default 1, 3 and 5 years, as far as follow-up reaches.
    ax
        The axes to draw on; new ones by default. Labels are spaced for their present width.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import jointomics as jo
    >>> study = jo.example().with_covariates(["age", "grade"])
    >>> axes = jo.plots.nomogram(jo.fit(study, genes=20, with_covariates=True), horizon=[36, 60])
    >>> [label.get_text() for label in axes.get_yticklabels()][-3:]
    ['Total points', 'Risk by 36 months', 'Risk by 60 months']
    """
    rulers = nomogram_rulers(signature, horizon)
    ax = draw_rulers(rulers, style.axes(ax, 7.0, rulers_height(rulers)))
    if _baselines(signature).competing.any():
        ax.set_xlabel("Cumulative incidence, at an average risk of the competing events", size=style.SMALL)
    return ax


def nomogram_rulers(signature: Signature, horizon: float | Sequence[float] | None) -> list[Ruler]:
    """The term with the widest effect spans 100 points."""
    terms = dict(list(signature.effects.groupby("term", sort=False)))
    lowest = {term: rows["log_hazard"].min() for term, rows in terms.items()}
    spans = [rows["log_hazard"].max() - lowest[term] for term, rows in terms.items()]
    if not max(spans) > 0:
        raise InputError("This model gives everyone the same risk, so it has no nomogram. Its notes say why.")
    per_point = max(spans) / 100
    rulers = [Ruler("Points", [(str(points), points / 100) for points in range(0, 101, 10)], minor=50)]
    for place, (term, rows) in enumerate(terms.items()):
        name = style.literal(term, 22) if place else SCORE
        rulers.append(_term_ruler(name, rows, (rows["log_hazard"].to_numpy() - lowest[term]) / max(spans)))
    totals = MaxNLocator(12, steps=[1, 2, 5, 10]).tick_values(0, sum(spans) / per_point - 1e-9)
    marks = [(f"{total:g}", total / totals[-1]) for total in totals]
    rulers.append(Ruler("Total points", marks, minor=5 * (len(totals) - 1)))
    along = np.linspace(0, 1, 501)
    log_hazards = sum(lowest.values()) + per_point * totals[-1] * along
    for time in horizons_of(horizon) or _usual_horizons(signature):
        risks = signature.risk_at(log_hazards, time)
        marks = [(f"{100 * risk:g}%", np.interp(risk, risks, along)) for risk in RISKS if risks[0] <= risk <= risks[-1]]
        rulers.append(Ruler(f"Risk by {duration(time, signature.training['time_unit'])}", marks))
    return rulers


def _term_ruler(name: str, rows: pd.DataFrame, places: Floats) -> Ruler:
    if not np.ptp(places) > 0:
        return Ruler(name, [("any", 0.0)])
    if not rows["continuous"].iloc[0]:
        labels = [f"{value:g}" if isinstance(value, float) else style.literal(value, 20) for value in rows["value"]]
        return Ruler(name, list(zip(labels, places, strict=True)), categories=True)
    low, high = ends = rows["value"].to_numpy(np.float64)
    slack = 0.01 * (high - low)  # a saved range is rounded, and may just miss a tick such as 0
    whole = bool(high - low >= 1 and np.allclose(ends, ends.round(), rtol=0, atol=slack))
    ticks = MaxNLocator(max(2, int(14 * np.ptp(places))), steps=[1, 2, 5, 10], integer=whole).tick_values(low, high)
    values = ticks[(low - slack <= ticks) & (ticks <= high + slack)] + 0.0
    if len(values) < 2:
        values = ends
    at = places[0] + (values - low) / (high - low) * (places[1] - places[0])
    marks = [(f"{value:.6g}", place) for value, place in zip(values, at, strict=True)]
    return Ruler(name, marks, span=(min(*places, *at), max(*places, *at)))


def _baselines(signature: Signature) -> Baselines:
    assert signature.model.calibration is not None  # or its effects would have been refused
    return signature.model.calibration.hazards.pooled


def _usual_horizons(signature: Signature) -> list[float]:
    unit, last = signature.training["time_unit"], _baselines(signature).times[-1]
    if unit is not None:
        years = [round(count * DAYS_PER_UNIT["years"] / DAYS_PER_UNIT[unit]) for count in (1, 3, 5)]
        if years[0] <= last:
            return [time for time in years if time <= last]
    return [float(f"{share * last:.1g}") for share in (0.25, 0.5)]


@plot_of("fit", takes=Signature)
def cox_model(signature: Signature, *, ax: Axes | None = None) -> Axes:
    """Plot the hazard ratios of the Cox model behind a fitted model's risks, from its training patients.

    Parameters
    ----------
    signature
        From ``fit`` or ``read_signature``.
    ax
        The axes to draw on; new ones by default.

    Returns
    -------
    Axes
    """
    return _cox_forest(signature).draw(ax)


def _cox_forest(signature: Signature) -> Forest:
    table, coding = signature.cox_table, signature.model.covariates
    against: dict[str, str] = {}
    for column in coding.columns if coding else []:
        if column.nominal:
            against |= dict.fromkeys(column.terms, f" vs {column.levels[0]}")
    lines = []
    for place, row in enumerate(table.itertuples()):
        name = term_label(row.term + against.get(row.term, "")) if place else SCORE
        lines.append(Line(name, row.hr, row.hr_low, row.hr_high, colour=style.BLUE, p=row.p))
    return Forest(lines, "Hazard ratio in training", 1.0)


@plot_of("fit", takes=Signature)
def gene_weights(signature: Signature, *, genes: int = GENES_SHOWN, ax: Axes | None = None) -> Axes:
    """Plot the largest weights of a linear model's genes.

    Parameters
    ----------
    signature
        From ``fit`` or ``read_signature``.
    genes
        How many to show.
    ax
        The axes to draw on; new ones by default.

    Returns
    -------
    Axes
    """
    used = _weights(signature)
    if used.empty:
        raise InputError("This model is no weighted sum of genes. Its table lists the genes that it was given.")
    shown = used.iloc[np.argsort(-used.abs().to_numpy(), kind="stable")[: whole_number("genes", genes, 1, 500)]]
    shown = shown.sort_values(ascending=False, kind="stable")
    ax = style.axes(ax, height=list_height(len(shown)))
    ax.hlines(range(len(shown)), 0, shown, colors=np.where(shown > 0, style.VERMILION, style.BLUE).tolist(), lw=6)
    ax.axvline(0, color=style.BLACK, lw=0.7)
    style.name_rows(ax, [style.literal(gene, 18) for gene in shown.index])
    ax.set(xlabel="Weight (above 0, higher risk)", title=f"{len(shown):,} of {len(used):,} genes")
    return ax


def _weights(signature: Signature) -> pd.Series:
    weights = pd.Series(signature.weights, signature.genes).dropna()
    return weights[weights != 0]


def signature_panels(signature: Signature, horizon: Sequence[float] | None) -> list[Panel]:
    """Those that this model can have."""
    panels, genes = [], min(len(_weights(signature)), GENES_SHOWN)
    if genes:
        panels.append(Panel(partial(gene_weights, signature), "weights", height=list_height(genes)))
    if signature.model.calibration is not None:
        panels.append(_cox_forest(signature).panel("cox"))
        if signature.effects["log_hazard"].any():
            height = rulers_height(nomogram_rulers(signature, horizon))
            panels.append(Panel(partial(nomogram, signature, horizon), "nomogram", 7.0, height))
    return panels
