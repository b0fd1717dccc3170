"""From the engine's rows to the saved tables: the whole training set, subsamples, summary and calibration."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from jointomics.analyses.added_value.judge import DRAWS, MAIN_TABLE, MEASURES, SCORES_TABLE, gain_interval
from jointomics.analyses.added_value.models import CLINICAL_TABLE, GENES_TABLE
from jointomics.analyses.added_value.subsamples import SUBSAMPLE
from jointomics.arrays import Floats, Table
from jointomics.engine.intervals import split_inflation
from jointomics.engine.splits import CV
from jointomics.engine.tables import stack
from jointomics.errors import NotEstimable
from jointomics.study.outcome import Outcome
from jointomics.study.study import Study
from jointomics.survival.curves import at_risk, kaplan_meier
from jointomics.survival.evaluation import Z_95

MODEL = ["design", "method", "level", "learner"]
SPLIT = ["train", "test", "repeat", "fold"]
MOST_GROUPS, LEAST_GROUP_SIZE = 5, 20


def finished_tables(found: Mapping[str, pd.DataFrame], study: Study) -> dict[str, pd.DataFrame]:
    """Tables about single fits keep those on the whole training set. ``study`` gives the outcomes for calibration."""
    main, refits = _whole_and_subsamples(found[MAIN_TABLE])
    tables = {MAIN_TABLE: main.drop(columns=DRAWS), "added_value_summary": stack(list(_summary(main)))}
    if len(refits):
        bounds = [f"{name}_gain_{end}" for name in MEASURES for end in ("low", "high")]
        tables["added_value_subsamples"] = refits.drop(columns=[DRAWS, *bounds])
    if GENES_TABLE in found:
        genes, again = _whole_and_subsamples(found[GENES_TABLE])
        tables[GENES_TABLE] = genes.assign(subsample_share=_shares(genes, again, refits)) if len(refits) else genes
        clinical = _whole_and_subsamples(found[CLINICAL_TABLE])[0]
        tables[CLINICAL_TABLE] = clinical.drop(columns=["method", "learner"]).drop_duplicates(ignore_index=True)
    if SCORES_TABLE in found:
        tables[SCORES_TABLE] = found[SCORES_TABLE]
        tables["added_value_calibration"] = stack(list(_calibration(found[SCORES_TABLE], study)))
    return tables


def _whole_and_subsamples(table: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    whole = table.reindex(columns=[SUBSAMPLE])[SUBSAMPLE].isna()
    own = table[whole].drop(columns=SUBSAMPLE, errors="ignore")
    return own.reset_index(drop=True), table[~whole].reset_index(drop=True)


def _shares(genes: pd.DataFrame, again: pd.DataFrame, refits: pd.DataFrame) -> Floats:
    """The share of the fitted subsamples that chose each gene too."""

    def rows_in(table: pd.DataFrame, keys: list[str]) -> pd.Series:
        counted = table.value_counts(keys, dropna=False).reset_index()
        return genes[keys].merge(counted, "left", keys)["count"]

    fit = [name for name in (*MODEL, *SPLIT) if name in genes]
    shares = rows_in(again, [*fit, "gene"]).fillna(0) / rows_in(refits[refits["genes"].notna()], fit)
    return np.asarray(shares, np.float64)


def _summary(main: pd.DataFrame) -> Iterator[Table]:
    """Means over a design's splits. Splits share each cohort's resamples, so their gains average draw by draw."""
    for key, rows in main.groupby(MODEL, sort=False):
        row: dict[str, Any] = {**dict(zip(MODEL, key, strict=True)), "splits": len(rows)}
        row["genes"], notes = rows["genes"].astype(np.float64).mean(), []
        for name in MEASURES:
            known = rows[rows[f"{name}_gain"].notna()]
            row |= known[[f"{name}_clinical", f"{name}_combined", f"{name}_gain"]].mean().to_dict()
            ends = (np.nan, np.nan)
            if draws := [own[name] for own in known[DRAWS] if name in own]:
                mean = pd.DataFrame(np.column_stack(draws)).mean(axis=1).to_numpy()
                with suppress(NotEstimable):  # the splits' own notes give the reason
                    ends = gain_interval(
                        row[f"{name}_gain"], mean * np.sqrt(split_inflation(row["design"], known["test"].nunique()))
                    )
            row[f"{name}_gain_low"], row[f"{name}_gain_high"] = ends
            if len(known) < len(rows):
                notes.append(f"{name} is known for {len(known)} of {len(rows)} splits")
        yield {**row, "note": "; ".join(notes)}


def _calibration(scores: pd.DataFrame, study: Study) -> Iterator[Table]:
    """Predicted and observed risk by the horizon, in each test cohort. A patient's folds are averaged first."""
    keys = [*MODEL, "train", "test", "cohort"]
    everyone = "+".join(study.names)
    scores = scores.assign(**{side: scores[side].mask(scores["design"] == CV, everyone) for side in ("train", "test")})
    for key, rows in scores.groupby(keys, sort=False):
        cohort, horizon = study[key[-1]], rows["horizon"].iloc[0]
        patients = rows.groupby("sample")[["risk_clinical", "risk_combined"]].mean()
        outcome = cohort.require_outcome()[cohort.samples.get_indexer(patients.index)]
        for model in ("clinical", "combined"):
            risk = patients[f"risk_{model}"].to_numpy()
            groups = np.clip(len(risk) // LEAST_GROUP_SIZE, 1, MOST_GROUPS)
            middle_rank = (pd.Series(risk).rank().to_numpy() - 0.5) / len(risk)
            group_of = np.unique((middle_rank * groups).astype(np.int64), return_inverse=True)[1]
            for group in range(group_of.max() + 1):
                own = group_of == group
                labels = {**dict(zip(keys, key, strict=True)), "horizon": horizon, "model": model, "group": group + 1}
                yield {**labels, "n": own.sum(), "predicted": risk[own].mean(), **_observed(outcome[own], horizon)}


def _observed(outcome: Outcome, horizon: float) -> Table:
    """One less Kaplan-Meier, with Greenwood's interval on the log-log scale."""
    survival = float(kaplan_meier(outcome).at(horizon))
    risks, note = np.full(3, np.nan), ""
    if survival > 0 and outcome.time.max() < horizon:
        note = "nobody is followed to the horizon"
    elif 0 < survival < 1:
        times, deaths = np.unique(outcome.time[outcome.event & (outcome.time <= horizon)], return_counts=True)
        followed = at_risk(outcome, times)
        se = np.sqrt((deaths / (followed * (followed - deaths))).sum()) / -np.log(survival)
        risks = 1 - survival ** np.exp(Z_95 * se * np.array([0, -1, 1]))
    else:
        risks[0], note = 1 - survival, "no interval, since nobody or everybody had an event"
    return {**dict(zip(("observed", "observed_low", "observed_high"), risks, strict=True)), "note": note}
