"""When no gene matters, is the AUC 0.5, and do the tests reject 5% of the time?"""

import pandas as pd
from common import draw_methods, run, with_legend
from matplotlib.figure import Figure

from jointomics.report.style import GREY

EXPECTED = {
    "auc": ("AUC", 0.5),
    "hr_rejects": ("Share with hr_p ≤ 0.05", 0.05),
    "null_rejects": ("Share with null_p ≤ 0.05", 0.05),
}


def plot(summary: pd.DataFrame) -> Figure:
    figure = Figure((7, 7), layout="constrained")
    for ax, (measure, (label, expected)) in zip(figure.subplots(3, sharex=True), EXPECTED.items(), strict=True):
        ax.axhline(expected, color=GREY, linewidth=0.8)
        rows = summary[summary["measure"] == measure]
        draw_methods(ax, rows, ["correlation", "batch_shift"], "r = {:g}\nbatch shift {:g}")
        ax.set_ylabel(label)
    return with_legend(figure, summary)


if __name__ == "__main__":
    grid = [
        {"true_genes": 0, "correlation": correlation, "batch_shift": shift, "batch_scale": shift / 4}
        for correlation in (0.0, 0.8)
        for shift in (0.0, 1.0)
    ]
    run("calibration", __doc__, plot, grid=grid, nulls=99, replicates=300)
