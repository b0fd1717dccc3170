"""Cohorts in the plane of their first two principal components."""

import numpy as np
from matplotlib.axes import Axes

from jointomics.corrections.base import Correction
from jointomics.corrections.catalogue import NamedOrOwn, corrections_of
from jointomics.corrections.merged import Merged
from jointomics.engine.gene_weights import JOINT_METHODS
from jointomics.errors import NotEstimable
from jointomics.report import style
from jointomics.study.study import Study

MOST_PATIENTS = 600
MOST_GENES = 2000
COHORT_COLOURS = ("#332288", "#44AA99", "#CC6677", "#999933", "#88CCEE", "#882255", "#117733", "#DDCC77", "#AA4499")
"""Paul Tol's muted scheme: colour-blind safe, and unlike the colours of the methods."""


def pca(study: Study, *, method: NamedOrOwn | Correction | None = None, ax: Axes | None = None) -> Axes:
    """Before merging, or after merging all cohorts by ``method``.

    A large study is thinned evenly to about 600 patients and 2,000 genes, after the merge is learned on all.
    """
    ax, everyone = style.axes(ax), study.view()
    step = -(-len(everyone) // MOST_PATIENTS)
    shown = study.view({cohort.name: np.arange(0, len(cohort), step) for cohort in study})
    [correction] = corrections_of("none" if method is None else method, JOINT_METHODS)
    ax.set_title("Before merging" if method is None else f"After {style.literal(correction.name)}")
    try:
        scaled = Merged(correction, everyone).apply(shown)
    except NotEstimable:
        ax.text(0.5, 0.5, "Not estimable", ha="center", transform=ax.transAxes)
        return ax
    values = scaled.block(np.arange(0, scaled.genes, -(-scaled.genes // MOST_GENES)))
    values -= values.mean(axis=1, keepdims=True)
    variances, vectors = np.linalg.eigh(values.T @ values)
    shares, points = (
        variances[:-3:-1] / (variances.sum() or 1.0),
        vectors[:, :-3:-1] * np.sqrt(np.abs(variances[:-3:-1])),
    )
    for number, name in enumerate(shown.names):
        marker, colour = style.MARKERS[number % len(style.MARKERS)], COHORT_COLOURS[number % len(COHORT_COLOURS)]
        own = points[shown.strata == number]
        ax.plot(*own.T, marker, color=colour, ms=3, mew=0, alpha=0.75, label=style.literal(name, 14))
    ax.set(xlabel=f"Component 1 ({shares[0]:.0%})", ylabel=f"Component 2 ({shares[1]:.0%})", xticks=[], yticks=[])
    ax.legend(
        frameon=False,
        loc="upper center",
        bbox_to_anchor=(0.5, -0.09),
        ncols=3,
        markerscale=1.6,
        columnspacing=0.6,
        handletextpad=0,
    )
    return ax
