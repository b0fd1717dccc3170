"""Cohorts in the plane of their first two principal components."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from jointomics.corrections.base import Correction
from jointomics.corrections.catalogue import NamedOrOwn, corrections_of
from jointomics.corrections.evidence import MOST_GENES, MOST_PATIENTS, principal_components, thinned
from jointomics.corrections.merged import Merged
from jointomics.corrections.whole_study import telling_view
from jointomics.engine.gene_weights import JOINT_METHODS
from jointomics.errors import NotEstimable
from jointomics.report import style
from jointomics.report.plot_guard import plot_of
from jointomics.study.study import StudyData

COHORT_COLOURS = ("#332288", "#44AA99", "#CC6677", "#999933", "#88CCEE", "#882255", "#117733", "#DDCC77", "#AA4499")
"""Paul Tol's muted scheme: colour-blind safe, and unlike the colours of the methods."""


@plot_of("read_study", takes=StudyData)
def pca(study: StudyData, *, method: NamedOrOwn | Correction | None = None, ax: Axes | None = None) -> Axes:
    """The samples in the plane of their first two principal components, marked by cohort.

    A large study is thinned evenly to about 600 patients and 2,000 genes, after the merge is learned on all.

    Parameters
    ----------
    study
        The cohorts to show.
    method
        The name of a correction, or a transformer, by which all cohorts are merged first. By default they are not.
    ax
        The axes to draw on; new ones by default.

    Returns
    -------
    Axes
    """
    ax, everyone = style.axes(ax), telling_view(study)
    step = -(-len(everyone) // MOST_PATIENTS)
    shown = everyone.subset(np.concatenate([part.rows % step == 0 for part in everyone.parts]))
    [correction] = corrections_of("none" if method is None else method, JOINT_METHODS)
    ax.set_title("Before merging" if method is None else f"After {style.literal(correction.name)}")
    try:
        scaled = Merged(correction, everyone).apply(shown)
    except NotEstimable:
        ax.text(0.5, 0.5, "Not estimable", ha="center", transform=ax.transAxes)
        return ax
    points, shares = principal_components(scaled.block(thinned(scaled.genes, MOST_GENES)))
    for number, name in enumerate(shown.names):
        ax.plot(*points[shown.strata == number, :2].T, **group_style(number), ms=3, label=style.literal(name, 14))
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


def group_style(number: int) -> dict[str, Any]:
    """How the points of a cohort or a category look."""
    marker, colour = style.MARKERS[number % len(style.MARKERS)], COHORT_COLOURS[number % len(COHORT_COLOURS)]
    return {"marker": marker, "color": colour, "linestyle": "none", "mew": 0, "alpha": 0.75}
