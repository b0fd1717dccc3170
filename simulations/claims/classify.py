"""The intervals and tests of ``classify``."""

from functools import partial

import pandas as pd

import jointomics as jo
from simulations.claims.chart_studies import DESIGNS, HORIZON, QUIETLY, study, usual_and_large
from simulations.claims.frame import Scenario, coverage, covers, mean, rejects, size

classify = partial(jo.classify, horizon=HORIZON, inner_folds=3, features_up_to=20, **QUIETLY)
ALL_DESIGNS = {**DESIGNS, "leave-patient-out": ({"A": 70}, {"design": "leave-patient-out"})}
ERROR, AUC = coverage("Error"), coverage("AUC")


def noise(design: str, number: int) -> dict:
    sizes, options = ALL_DESIGNS[design]
    result = classify(study(number, sizes), integrations=["expression", "clinical"], **options)
    rows = result.classifiers
    return {
        ERROR: covers(rows.error_low, rows.error_high, 0.5),
        AUC: covers(rows.auc_low, rows.auc_high, 0.5),
        coverage("Odds ratio"): covers(rows.odds_ratio_low, rows.odds_ratio_high.clip(upper=1e9), 1.0),
        size("hr_p"): rejects(rows.hr_p),
        size("A model beats chance"): ((rows.adjusted_p < 0.05) & (rows.error < 0.5)).any(),
        size("Two models differ"): rejects(result.classifier_comparisons.p),
    }


def few_poor(number: int) -> dict:
    """Around the fewest poor outcomes that get a test, and with all integrations."""
    sizes, options = DESIGNS["three cohorts"]
    result = classify(study(number, sizes), horizon=0.11, **options)
    rows, pairs = result.classifiers, result.classifier_comparisons.query("metric == 'error'")
    return {
        size("A model beats chance"): ((rows.adjusted_p < 0.05) & (rows.error < 0.5)).any(),
        size("Any two of six models differ, with about 22 poor outcomes"): (pairs.holm_p < 0.05).any(),
    }


def signal(number: int) -> dict:
    """The truth is the same fit's performance in a very large cohort."""
    usual, large = usual_and_large(number, 150, chart=0.8, gene=0.5)
    row = classify(usual, integrations="early", train="A").classifiers
    truth = classify(large, integrations="early", train="A").classifiers
    return {
        ERROR: covers(row.error_low, row.error_high, truth.error),
        AUC: covers(row.auc_low, row.auc_high, truth.auc),
    }


def _comparisons(patients: jo.Study, classifier: str, options: dict) -> pd.DataFrame:
    """The chart alone less the chart with genes, by metric."""
    result = classify(patients, classifiers=classifier, integrations=["clinical", "early"], **options)
    return result.classifier_comparisons.set_index("metric")


def mirrored(design: str, missing: float, number: int) -> dict:
    """Logistic regression gets all that the chart holds, so mirrors cannot improve it."""
    sizes, options = DESIGNS[design]
    pairs = _comparisons(study(number, sizes, chart=0.8, missing=missing), "logistic", options)
    return {
        size("Genes that mirror the chart lower the error of `logistic`"): pairs.low["error"] > 0,
        size("They raise its AUC"): pairs.high["auc"] < 0,
    }


def mirrored_by_default(design: str, missing: float, number: int) -> dict:
    """The cosine of ``nmc`` loses part of the chart, which mirrors can restore. ``true_difference`` tests that."""
    sizes, options = DESIGNS[design]
    pairs = _comparisons(study(number, sizes, chart=0.8, missing=missing), "nmc", options)
    return {
        mean("Share of studies in which mirror genes lower the error of the default, `nmc`"): pairs.low["error"] > 0,
        mean("Share in which they raise its AUC"): pairs.high["auc"] < 0,
    }


def true_difference(number: int) -> dict:
    """The truth is the difference between the same two fits in a very large cohort."""
    usual, large = usual_and_large(number, 200, chart=0.8)
    pairs, truth = _comparisons(usual, "nmc", {"train": "A"}), _comparisons(large, "nmc", {"train": "A"})
    return {
        mean("Their true gain in the AUC of `nmc`"): -truth.difference["auc"],
        coverage("Difference between two classifiers"): covers(pairs.low, pairs.high, truth.difference),
    }


MIRRORS = {
    "three cohorts": ("three cohorts", 0.0),
    "three cohorts, 40% missing": ("three cohorts", 0.4),
    "cv, 40% missing": ("cv", 0.4),
}
SCENARIOS = [
    *(Scenario(f"noise, {design}", partial(noise, design), 200) for design in DESIGNS),
    Scenario("noise, leave-patient-out", partial(noise, "leave-patient-out"), 100),
    Scenario("noise, few poor outcomes", few_poor, 300),
    Scenario("signal, one test cohort", signal, 600),
    *(Scenario(f"mirror, {name}", partial(mirrored, *setting), 150) for name, setting in MIRRORS.items()),
    *(Scenario(f"mirror, nmc, {name}", partial(mirrored_by_default, *how), 150) for name, how in MIRRORS.items()),
    Scenario("mirror, nmc, one test cohort", true_difference, 300),
]
