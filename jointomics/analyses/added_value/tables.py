"""From the engine's rows to the saved tables: the whole training set, subsamples, summary and risk curves."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from jointomics.analyses.added_value.judge import DRAWS, FEWEST_EVENTS, MAIN_TABLE, SCORES_TABLE, TRAINING_TABLE
from jointomics.analyses.added_value.measures import PairedMeasure
from jointomics.analyses.added_value.models import CLINICAL_TABLE, GENES_TABLE
from jointomics.analyses.added_value.subsamples import SUBSAMPLE
from jointomics.arrays import Floats, Table
from jointomics.engine.split_means import BySplit, widening
from jointomics.engine.splits import CV
from jointomics.engine.tables import stack
from jointomics.errors import NotEstimable
from jointomics.study.study import StudyData
from jointomics.survival.risk_curves import THRESHOLDS, calibration_table, can_be_judged, net_benefit, treat_all

MODEL = ["design", "method", "level", "learner"]
SPLIT = ["train", "test", "repeat", "fold"]


def finished_tables(
    found: Mapping[str, pd.DataFrame], measures: Sequence[PairedMeasure], study: StudyData
) -> dict[str, pd.DataFrame]:
    """Tables about single fits keep those on the whole training set. ``study`` gives the outcomes for the curves."""
    main, refits = _whole_and_subsamples(found[MAIN_TABLE])
    tables = {MAIN_TABLE: main.drop(columns=DRAWS), "added_value_summary": stack(list(_summary(main, measures)))}
    if len(refits):
        limits = [column for paired in measures for column in paired.limits]
        tables["added_value_subsamples"] = refits.drop(columns=[DRAWS, *limits])
    if TRAINING_TABLE in found:
        tables[TRAINING_TABLE] = found[TRAINING_TABLE]
    if GENES_TABLE in found:
        genes, refitted_genes = _whole_and_subsamples(found[GENES_TABLE])
        if len(refits):
            genes = genes.assign(subsample_share=_shares(genes, refitted_genes, refits))
        tables[GENES_TABLE] = genes
        clinical, _ = _whole_and_subsamples(found[CLINICAL_TABLE])
        tables[CLINICAL_TABLE] = clinical.drop(columns=["method", "learner"]).drop_duplicates(ignore_index=True)
    if SCORES_TABLE in found:
        tables[SCORES_TABLE] = found[SCORES_TABLE]
        tables |= _risk_curves(found[SCORES_TABLE], study)
    return tables


def _whole_and_subsamples(table: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    is_whole = table.reindex(columns=[SUBSAMPLE])[SUBSAMPLE].isna()
    whole = table[is_whole].drop(columns=SUBSAMPLE, errors="ignore")
    return whole.reset_index(drop=True), table[~is_whole].reset_index(drop=True)


def _shares(genes: pd.DataFrame, refitted_genes: pd.DataFrame, refits: pd.DataFrame) -> Floats:
    """The share of the fitted subsamples that chose each gene too."""

    def matching_rows(table: pd.DataFrame, keys: list[str]) -> pd.Series:
        counted = table.value_counts(keys, dropna=False).reset_index()
        return genes[keys].merge(counted, "left", keys)["count"]

    fit = [name for name in (*MODEL, *SPLIT) if name in genes]
    chose_it = matching_rows(refitted_genes, [*fit, "gene"]).fillna(0)
    fitted = matching_rows(refits[refits["genes"].notna()], fit)
    return np.asarray(chose_it / fitted, np.float64)


def _summary(main: pd.DataFrame, measures: Sequence[PairedMeasure]) -> Iterator[Table]:
    """Means over a design's splits. Splits share each cohort's resamples, so their gains average draw by draw."""
    for key, rows in main.groupby(MODEL, sort=False):
        row: dict[str, Any] = dict(zip(MODEL, key, strict=True))
        judged = rows.dropna(subset="c_gain")
        factor = widening(row["design"], max(judged["test"].nunique(), 1))
        row |= {"splits": len(rows), "judged_splits": len(judged), "widening": factor}
        row["genes"] = rows["genes"].astype(np.float64).mean()
        notes = []
        for paired in measures:
            known = rows.dropna(subset=paired.columns)
            row |= known[paired.columns].mean().to_dict()
            if paired.has_gain:
                row.update(zip(paired.limits, _gain_interval(known, paired.name, factor), strict=True))
            if len(known) < len(rows):
                notes.append(f"{paired.name} is known for {len(known)} of {len(rows)} splits")
        yield {**row, "note": "; ".join(notes)}


def _gain_interval(rows: pd.DataFrame, name: str, factor: float) -> tuple[float, float]:
    draws = [by_measure.get(name) for by_measure in rows[DRAWS]]
    if not draws or any(resampled is None for resampled in draws):
        return np.nan, np.nan
    if np.isfinite(draws).any() and not np.nan_to_num(draws).any():  # no gene was chosen, so the gain is 0 for certain
        return 0.0, 0.0
    each_test_set = rows.drop_duplicates([column for column in ("test", "fold") if column in rows])
    if each_test_set["events_by_horizon"].sum() < FEWEST_EVENTS:
        return np.nan, np.nan
    with suppress(NotEstimable):  # the splits' own notes give the reason
        return BySplit.resampled(list(rows[f"{name}_gain"]), draws).mean(factor).interval()
    return np.nan, np.nan


def _risk_curves(scores: pd.DataFrame, study: StudyData) -> dict[str, pd.DataFrame]:
    """The calibration and decision curves of each test cohort. A patient's folds are averaged first."""
    keys = [*MODEL, "train", "test", "cohort"]
    scores = scores.dropna(subset=["risk_clinical", "risk_combined"]).copy()
    scores.loc[scores["design"] == CV, ["train", "test"]] = "+".join(study.names)
    calibration: list[Table] = []
    decisions: list[Table] = []
    for key, rows in scores.groupby(keys, sort=False):
        cohort, horizon = study[key[-1]], rows["horizon"].iloc[0]
        labels = {**dict(zip(keys, key, strict=True)), "horizon": horizon}
        patients = rows.groupby("sample")[["risk_clinical", "risk_combined"]].mean()
        outcome = cohort.require_outcome()[cohort.samples.get_indexer(patients.index)]
        if not can_be_judged(outcome, horizon):  # the main table's note gives the reason
            continue
        benefits = {"treat_all": treat_all(outcome, horizon)}
        for model in ("clinical", "combined"):
            risk = patients[f"risk_{model}"].to_numpy()
            calibration.append({**labels, "model": model, **calibration_table(outcome, risk, horizon)})
            benefits[model] = net_benefit(outcome, risk, horizon).values
        decisions.append({**labels, "threshold": THRESHOLDS, **benefits})
    if not calibration:
        return {}
    return {"added_value_calibration": stack(calibration), "added_value_decision_curve": stack(decisions)}
