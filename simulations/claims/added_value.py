"""The gains of ``added-value``."""

from functools import partial

import jointomics as jo
from simulations.claims.chart_studies import DESIGNS, FIRST_SEED, HORIZON, QUIETLY, study, usual_and_large
from simulations.claims.frame import Scenario, coverage, covers, power, size

added_value = partial(jo.added_value, horizon=HORIZON, bootstrap=200, **QUIETLY)
CHART = {"chart": "stage + age"}
GAINS = {"c": "Uno's C", "ibs": "the integrated Brier score", "brier": "the Brier score", "ipa": "IPA"}


def mirrored(design: str, missing: float, number: int) -> dict:
    sizes, options = DESIGNS[design]
    result = added_value(study(number, sizes, chart=0.8, missing=missing), levels=CHART, **options)
    row = result.added_value_summary.iloc[0]
    return {
        size("Genes help, where they only mirror the chart"): "they help" in result.finding[0],
        size("They improve the Brier score, likewise"): row[["ibs_gain_low", "brier_gain_low"]].astype(float) > 0,
    }


def noise(design: str, number: int) -> dict:
    """Beside no covariate, the true gain in C is 0 whatever genes are chosen. Twenty steps always choose some."""
    sizes, options = DESIGNS[design]
    result = added_value(study(number, sizes), levels={"none": "1"}, learners=jo.CoxBoosting(n_steps=20), **options)
    row = result.added_value_summary.iloc[0]
    return {coverage("Gain in Uno's C"): covers(row.c_gain_low, row.c_gain_high, 0.0)}


def few_events(number: int) -> dict:
    """Around the fewest events that get an interval."""
    sizes, options = DESIGNS["three cohorts"]
    learner = jo.CoxBoosting(n_steps=20)
    result = added_value(study(number, sizes), horizon=0.06, levels={"none": "1"}, learners=learner, **options)
    row = result.added_value_summary.iloc[0]
    return {size("Noise helps or does harm, with about 13 events"): row.c_gain_low > 0 or row.c_gain_high < 0}


def true_gene(number: int) -> dict:
    """The truth is the same fit's gain in a very large cohort."""
    usual, large = usual_and_large(number, 200, chart=0.8, gene=0.5, missing=0.2)
    result = added_value(usual, levels=CHART, train="A")
    truth = added_value(large, levels=CHART, train="A", bootstrap=0).added_value.iloc[0]
    row = result.added_value.iloc[0]
    assert row.genes == truth.genes, "the truth must be that of the same fit"
    claims = {power("Genes help, where one does"): "they help" in result.finding[0]}
    for name, words in GAINS.items():
        limits = row[f"{name}_gain_low"], row[f"{name}_gain_high"]
        claims[coverage(f"Gain in {words}")] = covers(*limits, truth[f"{name}_gain"])
    return claims


def true_gene_in_ten_cohorts(number: int) -> dict:
    """One fit gives ten intervals, with the default number of resamples. The truth comes from 15,000 patients."""
    effects = {"chart": 0.8, "gene": 0.5, "missing": 0.2}
    names = [f"B{place}" for place in range(10)]
    usual = study(number, {"A": 200, **dict.fromkeys(names, 200)}, **effects)
    large = usual.with_cohorts([usual["A"], *study(FIRST_SEED + number, dict.fromkeys(names, 1500), **effects)])
    rows = added_value(usual, levels=CHART, train="A", bootstrap=500).added_value
    truth = added_value(large, levels=CHART, train="A", bootstrap=0).added_value
    assert rows.genes.equals(truth.genes), "the truth must be that of the same fit"
    claims = {}
    for name, words in GAINS.items():
        limits = rows[f"{name}_gain_low"], rows[f"{name}_gain_high"]
        claims[coverage(f"Gain in {words}")] = covers(*limits, truth[f"{name}_gain"].mean())
    claims[size("The Brier score's interval lies above the true gain (one side)")] = (
        rows.brier_gain_low > truth.brier_gain.mean()
    )
    return claims


def cross_fitted(number: int) -> dict:
    sizes, options = DESIGNS["one test cohort"]
    patients = study(number, sizes, chart=0.8, missing=0.4)
    result = added_value(patients, levels=CHART, learners="signature", genes=10, **options)
    return {size("Genes help, where they only mirror the chart"): "they help" in result.finding[0]}


SCENARIOS = [
    Scenario("mirror, one test cohort", partial(mirrored, "one test cohort", 0.0), 200),
    Scenario("mirror, one test cohort, 40% missing", partial(mirrored, "one test cohort", 0.4), 200),
    Scenario("mirror, three cohorts, 40% missing", partial(mirrored, "three cohorts", 0.4), 100),
    Scenario("mirror, cv, 40% missing", partial(mirrored, "cv", 0.4), 60),
    Scenario("mirror, cross-fitted learner, 40% missing", cross_fitted, 200),
    Scenario("noise, three cohorts", partial(noise, "three cohorts"), 200),
    Scenario("noise, cv", partial(noise, "cv"), 100),
    Scenario("noise, few events", few_events, 300),
    Scenario("a true gene, 20% missing", true_gene, 500),
    Scenario("a true gene, ten test cohorts", true_gene_in_ten_cohorts, 120),
]
