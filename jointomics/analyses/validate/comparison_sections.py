"""The report's sections on many models."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from jointomics.analyses.validate import comparison_plots
from jointomics.analyses.validate.gene_plots import list_height
from jointomics.analyses.validate.selection import ModelsShown, main_design, rows_if_any
from jointomics.analyses.validate.text import MOST_ROWS
from jointomics.engine.clinical_cox import CLINICAL
from jointomics.engine.result import Result
from jointomics.engine.splits import CV, EXTERNAL
from jointomics.errors import count
from jointomics.report.accounts import Panel, Section

ROWS_ON_A_PAGE = 60
MOST_PAGES = 4


def comparison_sections(result: Result, roster: ModelsShown) -> Iterator[Section]:
    if roster.many or roster.best is not None:
        yield _heat_maps(result, roster)
        yield from _like_the_top(result)
        yield from _choices(result)


def _heat_maps(result: Result, roster: ModelsShown) -> Section:
    values = comparison_plots.models_by_cohort(result)
    apart = len({roster.best, CLINICAL} & set(roster.methods))
    ranked = len(values) - apart
    pages = -(-ranked // ROWS_ON_A_PAGE)
    step = -(-ranked // pages) if pages <= MOST_PAGES else ROWS_ON_A_PAGE
    panels = []
    for first in range(1, ranked + 1, step)[:MOST_PAGES]:
        last = min(first + step - 1, ranked)
        draw = partial(comparison_plots.model_heat_map, result, places=(first, last))
        description = "Models by cohort" if pages == 1 else f"Models by cohort, {first} to {last}"
        panels.append(Panel(draw, description, *comparison_plots.heat_map_size(values, apart + last - first + 1)))
    text = (
        "The C-index in each test cohort, and its mean weighted by events. Purple is better than chance, and orange "
        "worse. The top of the list was picked in these cohorts, and so is flattered"
    )
    text += "." if roster.best is None else "; best chose on training patients, and is not."
    if result.settings["signatures"]:
        text += " Published signatures are in italics. They may have been built on some of these cohorts."
    if values.iloc[:, -1].isna().any():
        text += " A model that missed a cohort has no mean."
    if pages > MOST_PAGES:
        text += f" These are the first {step * MOST_PAGES} of {ranked:,} models; the result tables have all."
    return Section("All models", [text], panels)


def _like_the_top(result: Result) -> Iterator[Section]:
    ranking = rows_if_any(result, "ranking")
    if ranking.empty:
        return
    close = ranking[ranking["like_top"].isin([True])]
    text = (
        f"{len(close) - 1:,} of the {count(ranking['rank'].count() - 1, 'other ranked model')} cannot be told from the "
        "top one. The p tests that no model is truly higher, and allows for their number."
    )
    if len(close) > MOST_ROWS:
        text += f" These are the first {MOST_ROWS}; ranking.tsv has all."
    titles = {"rank": "rank", "model": "model", "c_index": "C-index", "behind_top": "behind the top", "top_p": "p"}
    table = close[list(titles)].astype({"rank": int}).rename(columns=titles)
    yield Section("Models that cannot be told from the top one", [text], tables=[table.head(MOST_ROWS)])


def _choices(result: Result) -> Iterator[Section]:
    if rows_if_any(result, "best").empty:
        return
    rows = comparison_plots.choices_of_best(result)
    chosen = rows[rows["chosen"]]
    if main_design(result) == CV:
        table = chosen["model"].value_counts().rename_axis("chosen").reset_index(name="folds")
    else:
        table = pd.DataFrame({"train": chosen["train"], "test": chosen["test"], "chosen": chosen["model"]})
        table["C-index in training"] = chosen["inner_c"]
    if main_design(result) == EXTERNAL:
        table = table.drop(columns="test")
    height = list_height(min(rows["model"].nunique(), comparison_plots.MODELS_SHOWN)) + 0.1
    panel = Panel(partial(comparison_plots.best_choices, result), "Choices of best", 5.5, height)
    text = (
        "In each split, best took the model whose cross-fitted scores ranked the training patients best. That value "
        "is flattered by the choice, so report the held-out one."
    )
    yield Section("What best chose", [text], [panel], [table.head(MOST_ROWS)])
