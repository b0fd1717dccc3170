"""What the simulation scripts share: their options, their output, and how means are drawn."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import jointomics as jo
from jointomics.engine.gene_weights import JOINT_METHODS
from jointomics.io.atomic import replacing_files
from jointomics.io.result_tables import write_table
from jointomics.report import style
from jointomics.survival.evaluation import Z_95


def run(name: str, question: str | None, plot: Callable[[pd.DataFrame], Figure], **settings: Any) -> None:
    """Run ``jo.simulation_study(**settings)``, and write NAME.tsv and NAME.png."""
    parser = argparse.ArgumentParser(description=question)
    parser.add_argument("--replicates", type=int, default=settings.pop("replicates"), help="default: %(default)s")
    parser.add_argument("--out", type=Path, default=Path(__file__).parent / "results", help="a folder")
    parser.add_argument("--checkpoint", type=Path, help="a file that keeps finished replicates, to resume from")
    parser.add_argument("--jobs", type=int, help="local workers; default: all cores")
    parser.add_argument("--scheduler", help="the address of a Dask scheduler")
    options = vars(parser.parse_args())
    out = options.pop("out")
    try:
        summary = jo.simulation_study(**settings, **options).summary
        with replacing_files(out) as scratch:
            write_table(summary.round({"mean": 5, "mcse": 5}), scratch / f"{name}.tsv")
            plot(summary).savefig(scratch / f"{name}.png", dpi=130)
    except jo.InputError as error:
        parser.exit(2, f"Error: {error}\n")
    print(f"Wrote {out / name}.tsv and .png")


def draw_methods(ax: Axes, rows: pd.DataFrame, by: list[str], label: str, *, lines: bool = False) -> None:
    """Each method's means with 95% Monte Carlo intervals, over the values of ``by``, formatted by ``label``."""
    methods = rows.groupby("method", sort=False)
    for number, (method, means) in enumerate(methods):
        offset = (number - (len(methods) - 1) / 2) * (0.25 if lines else 0.6) / len(methods)
        ax.errorbar(
            [place + offset for place in range(len(means))],
            means["mean"],
            Z_95 * means["mcse"],
            color=JOINT_METHODS[str(method)].colour,
            marker=style.MARKERS[number],
            markersize=4,
            linestyle="-" if lines else "none",
            linewidth=1,
            label=method,
        )
    ticks = [label.format(*values) for values in rows[by].drop_duplicates().itertuples(index=False)]
    style.axes(ax).set_xticks(range(len(ticks)), ticks)


def with_legend(figure: Figure, summary: pd.DataFrame) -> Figure:
    handles, labels = figure.axes[0].get_legend_handles_labels()
    title = f"Means of {summary['replicates'].max():,} replicates, with 95% Monte Carlo intervals"
    figure.legend(handles, labels, loc="outside lower center", ncols=len(labels), frameon=False, title=title)
    return figure
