"""The intervals and tests of ``classify``."""

from functools import partial

import jointomics as jo
from simulations.claims.chart_studies import DESIGNS, HORIZON, QUIETLY, study
from simulations.claims.frame import Scenario, coverage, covers, rejects, size

classify = partial(jo.classify, horizon=HORIZON, inner_folds=3, features_up_to=20, **QUIETLY)
ALL_DESIGNS = {**DESIGNS, "leave-patient-out": ({"A": 50}, {"design": "leave-patient-out"})}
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


def signal(number: int) -> dict:
    """The truth is the same fit's performance in a very large cohort."""
    patients = study(number, {"A": 200, "B": 150, "large": 6000}, chart=0.8, gene=0.5)
    row, truth = (classify(patients, integrations="early", train="A", test=name).classifiers for name in ("B", "large"))
    return {
        ERROR: covers(row.error_low, row.error_high, truth.error),
        AUC: covers(row.auc_low, row.auc_high, truth.auc),
    }


def mirrored(design: str, missing: float, number: int) -> dict:
    """Logistic regression gets all that the chart holds. ``nmc`` does not, so that mirrors truly improve it."""
    sizes, options = DESIGNS[design]
    patients = study(number, sizes, chart=0.8, missing=missing)
    result = classify(patients, classifiers="logistic", integrations=["clinical", "early"], **options)
    pairs = result.classifier_comparisons.set_index("metric")
    return {
        size("Genes lower the error, where they only mirror the chart"): pairs.low["error"] > 0,
        size("They raise the AUC, likewise"): pairs.high["auc"] < 0,
    }


SCENARIOS = [
    *(Scenario(f"noise, {design}", partial(noise, design), 200) for design in DESIGNS),
    Scenario("noise, leave-patient-out", partial(noise, "leave-patient-out"), 100),
    Scenario("signal, one test cohort", signal, 200),
    Scenario("mirror, three cohorts", partial(mirrored, "three cohorts", 0.0), 150),
    Scenario("mirror, three cohorts, 40% missing", partial(mirrored, "three cohorts", 0.4), 150),
    Scenario("mirror, cv, 40% missing", partial(mirrored, "cv", 0.4), 100),
]
