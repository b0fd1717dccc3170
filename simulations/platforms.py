"""Which method wins on RNA-seq counts, across platforms that bend each gene, and when cohorts differ in risk?"""

import pandas as pd
from common import draw_methods, run, with_legend
from matplotlib.figure import Figure

METHODS = ["zscore1", "combat", "combat-seq", "limma", "quantile", "meta", "rank", "none"]
BATCHES = {"genes": 300, "batch_shift": 1.0, "batch_scale": 0.25}
CASES = {
    "Shift and\nscale": {},
    "RNA-seq\ncounts": {"platform": "counts"},
    "Bent\nplatforms": {"distortion": 1.0},
    "Counts and\nbent arrays": {"platform": ("counts", "log"), "distortion": 1.0},
    "Cohorts differ\nin risk": {"confounding": 1.0},
    "Cohorts differ\nin risk, no\nbatch effect": {"confounding": 1.0, "batch_shift": 0.0, "batch_scale": 0.0},
}


def plot(summary: pd.DataFrame) -> Figure:
    figure = Figure((10, 4.6), layout="constrained")
    ax = figure.add_subplot()
    draw_methods(ax, summary[summary["measure"] == "auc"], ["platform", "distortion", "confounding", "batch_shift"], "")
    ax.set_xticklabels(CASES)
    ax.set_ylabel("AUC in the held-out cohort")
    ax.grid(axis="y", alpha=0.3)
    return with_legend(figure, summary)


if __name__ == "__main__":
    run("platforms", __doc__, plot, grid=[BATCHES | case for case in CASES.values()], methods=METHODS, replicates=100)
