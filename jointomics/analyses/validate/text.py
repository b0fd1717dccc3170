"""The words and short tables of ``validate``."""

import pandas as pd

from jointomics.analyses.validate.finding import finding
from jointomics.analyses.validate.methods_text import methods
from jointomics.analyses.validate.selection import rows_of
from jointomics.engine.clinical_cox import CLINICAL
from jointomics.engine.grid import BEST
from jointomics.engine.result import Result
from jointomics.engine.splits import CV
from jointomics.report.formatting import duration, interval, intervals

__all__ = ["MOST_ROWS", "TITLE", "finding", "methods", "overview"]

TITLE = "Do the gene signatures hold up in unseen patients?"

MOST_ROWS = 60
MOST_SPLIT_ROWS = 36
MOST_MODEL_ROWS = 15


def overview(result: Result) -> dict[str, pd.DataFrame]:
    """Whatever depends on the horizon is shown at the first one. Of many models, only the leading ones are."""
    tables = {}
    for design in result.settings["design"]:
        rows = rows_of(result, "metrics", design, first_horizon=True)
        pooled = rows_of(result, "summary", design, first_horizon=True)
        pooled = pooled[pooled.versus.isna() & pooled.these_estimate.notna()]
        models = rows.model.nunique()
        if models <= MOST_MODEL_ROWS or pooled.empty:
            if design == CV or len(rows) > max(MOST_SPLIT_ROWS, models):
                tables[f"Means over splits ({design}); metrics.tsv has each"] = _means(rows)
            else:
                tables[f"By test set ({design})"] = _by_split(result, rows, design)
        if len(pooled):
            title = f"Means over these test cohorts ({design}), with 95% intervals"
            if models > MOST_MODEL_ROWS:
                pooled = _leading_models(pooled)
                title += f": {pooled.model.nunique()} of {models} models, by C-index; summary.tsv has all"
            tables[title] = _pooled_table(result, pooled)
    return dict(_shortened(title, table) for title, table in tables.items())


def _shortened(title: str, table: pd.DataFrame) -> tuple[str, pd.DataFrame]:
    if len(table) > MOST_SPLIT_ROWS:
        return f"{title}: the first {MOST_SPLIT_ROWS} rows", table.head(MOST_SPLIT_ROWS)
    return title, table


def _leading_models(pooled: pd.DataFrame) -> pd.DataFrame:
    """``best`` and the clinical model, and then those with the highest C-index."""
    ranked = pooled[pooled.metric == "c_index"].sort_values("these_estimate", ascending=False, kind="stable")
    always = (ranked.method == CLINICAL) | ranked.reindex(columns=["learner"]).learner.isin([BEST])
    shown = [*ranked.model[always], *ranked.model[~always]][:MOST_MODEL_ROWS]
    return pooled.set_index("model").loc[shown].reset_index()


def _means(rows: pd.DataFrame) -> pd.DataFrame:
    groups = rows.groupby("model", sort=False)
    means = groups[["auc", "auc_ipcw", "c_index", "null_mean"]].mean().dropna(axis=1, how="all")
    return means.assign(splits=groups.c_index.count()).reset_index()


def _by_split(result: Result, rows: pd.DataFrame, design: str) -> pd.DataFrame:
    sides = ["train", "test"] if design == "pairwise" else ["test"]
    table = rows[["model", *sides, "n", "events", "auc", "c_index"]]
    table = table.assign(**{"hr (95% interval)": intervals(rows, "hr")})
    if result.settings["nulls"]:
        # The p-value is of the genes weighted as the random ones are, and would seem to contradict a learner's AUC.
        if (rows.null_rival_auc - rows.auc).abs().max() > 1e-9:
            table = table.assign(null_rival_auc=rows.null_rival_auc)
        table = table.assign(null_mean=rows.null_mean, null_p=rows.null_p)
    complete = rows[["auc", "c_index", "hr"]].notna().all(axis=1)
    remarks = [_remark(note, has_all) for note, has_all in zip(rows.note.fillna(""), complete, strict=True)]
    return table.assign(note=remarks) if any(remarks) else table


def _remark(note: str, has_all_values: bool) -> str:
    if not has_all_values:
        return note[:70]
    return "pooled" if any(part.startswith("pooled") for part in note.split("; ")) else ""


def _pooled_table(result: Result, pooled: pd.DataFrame) -> pd.DataFrame:
    horizon = duration(result.settings["summary_horizon"], result.study.time_unit)
    titles = {"c_index": "c_index", "hr_sd": "hr per SD", "auc_ipcw": f"auc_ipcw at {horizon}"}
    titles |= {name: name for name in result.settings["metrics"]}
    rows: dict[str, dict[str, object]] = {}
    for row in pooled.itertuples():
        cells = rows.setdefault(row.model, {"model": row.model})
        if row.metric in titles:
            cells[titles[row.metric]] = interval(row.these_estimate, row.these_low, row.these_high)
        if row.metric == "c_index":
            cells["adjusted_p"] = row.adjusted_p
        if row.metric == "auc_ipcw":
            cells["at risk then"] = str(int(row.at_risk))
    columns = list(titles.values())
    return pd.DataFrame(
        list(rows.values()), columns=["model", columns[0], "adjusted_p", *columns[1:3], "at risk then", *columns[3:]]
    )
