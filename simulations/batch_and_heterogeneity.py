"""Which method wins as batch effects, and differences between the cohorts' true effects, grow?"""

import pandas as pd
from common import draw_methods, run, with_legend
from matplotlib.figure import Figure

BATCH_SHIFTS = [0.0, 0.5, 1.0, 2.0]
HETEROGENEITY = [0.0, 0.25, 0.5]
METHODS = ["zscore1", "zscore2", "combat", "meta", "rank"]


def plot(summary: pd.DataFrame) -> Figure:
    figure = Figure((9, 4.2), layout="constrained")
    panels = figure.subplots(1, len(HETEROGENEITY), sharey=True)
    for ax, (spread, rows) in zip(panels, summary[summary["measure"] == "auc"].groupby("heterogeneity"), strict=True):
        draw_methods(ax, rows, ["batch_shift"], "{:g}", lines=True)
        ax.set(title=f"Effects vary by SD {spread:g}", xlabel="Batch shift (batch scale: a quarter)")
        ax.grid(axis="y", alpha=0.3)
    panels[0].set_ylabel("AUC in the held-out cohort")
    return with_legend(figure, summary)


if __name__ == "__main__":
    grid = [{"batch_shift": shift, "batch_scale": shift / 4, "heterogeneity": HETEROGENEITY} for shift in BATCH_SHIFTS]
    run("batch_and_heterogeneity", __doc__, plot, grid=grid, methods=METHODS, replicates=100)
