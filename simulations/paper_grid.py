"""The simulation of Yasrebi (2016): do merged cohorts beat single ones, and which merge is best?"""

import pandas as pd
from common import draw_methods, run, with_legend
from matplotlib.figure import Figure

MEASURES = {"auc": "AUC", "log_hr": "Log hazard ratio", "true_genes_found": "True genes found, of 6"}
DESIGNS = {"pairwise": "Trained on one cohort", "leave-one-out": "Trained on three cohorts"}


def plot(summary: pd.DataFrame) -> Figure:
    figure = Figure((9, 8), layout="constrained")
    panels = figure.subplots(len(MEASURES), len(DESIGNS), sharex=True, sharey="row")
    for row, (measure, label) in zip(panels, MEASURES.items(), strict=True):
        row[0].set_ylabel(label)
        for ax, design in zip(row, DESIGNS, strict=True):
            rows = summary[(summary["measure"] == measure) & (summary["design"] == design)]
            draw_methods(ax, rows, ["correlation", "genes"], "r = {:g}\n{:,} genes")
            ax.grid(axis="y", alpha=0.3)
    for ax, title in zip(panels[0], DESIGNS.values(), strict=True):
        ax.set_title(title)
    return with_legend(figure, summary)


if __name__ == "__main__":
    grid = {"correlation": [0.0, 0.8], "genes": [1000, 5000]}
    run("paper_grid", __doc__, plot, grid=grid, design=list(DESIGNS), replicates=200)
