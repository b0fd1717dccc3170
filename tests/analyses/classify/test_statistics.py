import numpy as np
import pandas as pd
import pytest
from helpers import REFERENCE, small_study
from scipy import stats
from statsmodels.stats.multitest import multipletests

import jointomics as jo
from jointomics.analyses.classify.classifiers.labels import (
    GOOD,
    POOR,
    UNKNOWN,
    censoring_weights,
    classes_at,
    sensitive_cut,
)
from jointomics.analyses.classify.judge import Calls, measure
from jointomics.analyses.classify.odds_ratio import odds_ratio
from jointomics.analyses.classify.roster import Roster
from jointomics.engine.multiplicity import holm
from jointomics.study.outcome import Outcome


def test_labels_and_weights_worked_by_hand():
    outcome = Outcome(np.array([1.0, 2, 3, 5, 5, 6, 7]), np.array([1, 0, 1, 1, 0, 1, 0], bool))
    assert list(classes_at(outcome, 5)) == [POOR, UNKNOWN, POOR, POOR, UNKNOWN, GOOD, GOOD]
    # G is 5/6 after time 2, and 5/6 x 2/3 after time 5, where the event leaves first.
    assert censoring_weights(outcome, 5) == pytest.approx([1, 0, 1.2, 1.2, 0, 1.8, 1.8])


def test_a_competing_event_is_a_known_good_outcome():
    outcome = Outcome(np.array([1.0, 2, 3, 4, 6]), np.array([1, 0, 0, 1, 0], bool), np.array([0, 0, 1, 0, 0], bool))
    assert list(classes_at(outcome, 5)) == [POOR, UNKNOWN, GOOD, POOR, GOOD]
    assert censoring_weights(outcome, 5) == pytest.approx([1, 0, 4 / 3, 4 / 3, 4 / 3])


def test_shared_patients_widen_the_hazard_ratio_and_the_odds_ratio():
    study = small_study(["A"], n=120, effect=1.2)
    result = jo.classify(study, horizon=30, repeats=1, inner_folds=3, classifiers="bayes")
    row, calls = result.classifiers.iloc[0], result.classifier_calls.set_index("sample")
    plain = jo.hazard_ratio((calls.call == "poor") * 1.0, study["A"].time, study["A"].event)
    assert row.hr == pytest.approx(plain.hr)
    assert np.log(row.hr_high / row.hr) == pytest.approx(np.sqrt(2.5) * np.log(plain.high / plain.hr))
    known = calls.dropna(subset="label")
    table = pd.crosstab(known.sensitive_call, known.label)
    level = 2 * stats.norm.cdf(stats.norm.ppf(0.975) * np.sqrt(2.5)) - 1
    assert row.odds_ratio_low == pytest.approx(stats.contingency.odds_ratio(table).confidence_interval(level).low)
    assert "multiplied by 2.5" in result.account.words.methods(result)


@pytest.mark.parametrize(("poor", "missed"), [(9, 0), (10, 1), (30, 3), (46, 4)])
def test_the_sensitive_cut_misses_at_most_a_tenth(poor, missed):
    scores = np.arange(2.0 * poor)
    assert (scores[1::2] < sensitive_cut(scores, scores % 2 == 1)).sum() == missed


def from_counts(counts):
    """Each four counts are a stratum's (called poor, poor), (good, poor), (poor, good) and (good, good)."""
    cells = np.repeat(np.arange(len(counts)), counts)
    return cells % 2 == 0, cells % 4 < 2, cells // 4


@pytest.mark.parametrize("counts", [(42, 4, 20, 31), (46, 0, 44, 7), (0, 5, 3, 9), (900, 3, 8, 1200), (1, 1, 1, 1)])
def test_odds_ratio_equals_scipy(counts):
    expected = stats.contingency.odds_ratio(np.reshape(counts, (2, 2)))
    assert odds_ratio(*from_counts(counts)) == pytest.approx([expected.statistic, *expected.confidence_interval()])


def test_common_odds_ratio_equals_r():
    for row in pd.read_csv(REFERENCE / "classify_odds_ratio.tsv", sep="\t").itertuples():
        found = odds_ratio(*from_counts(np.array(row.counts.split(), int)))
        assert found == pytest.approx([row.estimate, row.low, row.high], rel=1e-3)  # R's roots have 4 digits


def test_holm_equals_statsmodels():
    p = np.random.default_rng(0).random(12) ** 3
    np.testing.assert_allclose(holm(np.append(np.nan, p)), [np.nan, *multipletests(p, method="holm")[1]])


def calls_of(parts, either=True):
    parts = np.atleast_2d(parts)
    return Calls(np.arange(parts.shape[1]), parts[0].copy(), parts[0] > 0, parts[0] > 0, parts, either)


def test_auc_is_the_censoring_weighted_one_within_each_cohort():
    study = small_study(["A", "B"])
    scores = [(cohort.expression.g000 - cohort.expression.g000.mean()).round(1) for cohort in study]
    each = [jo.auc_ipcw(s, c.time, c.event, horizon=40) for s, c in zip(scores, study, strict=True)]
    poor = [(c.event[c.time <= 40]).sum() for c in study]
    found = measure(calls_of(np.concatenate([scores[0], scores[1] + 100])), Roster(study, 40, False), influence=False)
    assert found["auc"] == pytest.approx(np.average(each, weights=poor), abs=1e-12)


def uncensored(n=80):
    study = small_study(["A"], n=n)
    study = study.with_cohorts([study["A"].with_outcome(Outcome(study["A"].outcome.time, np.ones(n, bool)))])
    return Roster(study, 20, False), study["A"].outcome.time <= 20


@pytest.mark.parametrize("either", [True, False])
def test_late_roc_has_both_classifiers_call_the_same_number_poor(either):
    roster, poor = uncensored()
    parts = np.random.default_rng(0).normal(size=(2, 80)) * [[1], [50]] + poor
    places = (-parts).argsort().argsort()
    calls = np.array([(np.any if either else np.all)(places < number, axis=0) for number in range(81)])
    area = np.trapezoid(calls[:, poor].mean(axis=1), calls[:, ~poor].mean(axis=1))
    assert measure(calls_of(parts, either), roster, influence=False)["auc"] == pytest.approx(area)


def test_standard_errors_are_delongs_and_the_binomial():
    roster, poor = uncensored()
    score = np.random.default_rng(0).normal(size=80) + poor
    on = measure(calls_of(score), roster, influence=True)["influence"].on
    wins = score[poor, None] > score[~poor]
    assert on["auc"] @ on["auc"] == pytest.approx(stats.sem(wins.mean(axis=0)) ** 2 + stats.sem(wins.mean(axis=1)) ** 2)
    assert on["error"] @ on["error"] == pytest.approx(sum(stats.sem(score[s] > 0) ** 2 for s in (poor, ~poor)) / 4)


def test_paired_tests_over_folds():
    study = small_study(["A"], covariates=["age"])
    result = jo.classify(study, horizon=30, integrations=["expression", "clinical"], repeats=3, paper_test=True)
    first, second = (own.error.to_numpy() for _, own in result.classifier_splits.groupby("integration", sort=False))
    row = result.classifier_comparisons.query("metric == 'error'").iloc[0]
    t = (first - second).mean() / np.sqrt((1 / 15 + 1 / 4) * (first - second).var(ddof=1))
    assert row.difference == pytest.approx((first - second).mean())
    assert row.p == pytest.approx(2 * stats.t.sf(abs(t), 14))
    assert row.uncorrected_p == pytest.approx(stats.ttest_rel(first, second).pvalue / 2)
    assert result.classifiers.error[0] == pytest.approx(first.mean())


def test_enrichment_equals_fishers_test():
    study = small_study(["A"], genes=60)
    genes = list(study.shared_genes())
    sets = {"first": [*genes[:8], "unmeasured"], "half": genes[::2], "rest": genes[8:], "too small": genes[:4]}
    result = jo.classify(study, horizon=30, repeats=1, gene_sets=sets)
    chosen = set(result.classifier_features.dropna(subset="final_rank").feature)
    rows = result.classifier_enrichment
    assert set(rows.gene_set) == {name for name in ("first", "half", "rest") if chosen & set(sets[name])} != set()
    for row in rows.itertuples():
        table = pd.crosstab(np.isin(genes, list(chosen)), np.isin(genes, sets[row.gene_set]))
        p = stats.fisher_exact(table, alternative="greater").pvalue
        assert (row.p, row.bonferroni_p) == pytest.approx((p, min(1, 3 * p)))
