import numpy as np
import pandas as pd
import pytest
from helpers import REFERENCE
from sksurv.metrics import concordance_index_censored, concordance_index_ipcw, cumulative_dynamic_auc

import jointomics as jo
from jointomics.meta_analysis.hartung_knapp import pool_with_hartung_knapp
from jointomics.study.outcome import Outcome
from jointomics.survival.cox_model import influence, proportional_hazards_p
from jointomics.survival.evaluation import Evaluation
from jointomics.survival.follow_up import bootstrap_counts


def draw(seed):
    rng = np.random.default_rng(seed)
    n = rng.integers(30, 200)
    score = rng.normal(size=n).round(rng.choice([0, 1, 6]))
    time = np.floor(rng.exponential(rng.choice([6, 50]) / np.exp(0.6 * score)))
    event = rng.random(n) < rng.choice([0.25, 0.6, 0.95])
    event[time.argmin()], event[time == time.max()] = True, False
    return score * rng.choice([1, 1e12]), time, event, rng


@pytest.mark.parametrize("seed", range(25))
def test_equal_scikit_survival(seed):
    score, time, event, _ = draw(seed)
    y, horizon = Outcome(time, event).structured(), np.median(time) + 1
    assert jo.c_index(score, time, event) == pytest.approx(concordance_index_censored(event, time, score)[0], abs=1e-12)
    # scikit-survival reads G after the censoring that is tied with an event, and R before it. So untie them.
    untied = Outcome(time + 0.25 * ~event, event).structured()
    expected = cumulative_dynamic_auc(untied, untied, score, [np.floor(horizon) + 0.5])[0][0]
    expected = pytest.approx(expected, abs=1e-12)
    assert jo.auc_ipcw(score, time, event, horizon=horizon) == expected
    expected = concordance_index_ipcw(y, y, score, tau=horizon)[0]
    assert jo.c_uno(score, time, event, horizon=horizon) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("case", range(1, 13))
def test_equal_r(case):
    expected = pd.read_csv(REFERENCE / "core_metrics.tsv", sep="\t", index_col="case").loc[case]
    rows = pd.read_csv(REFERENCE / "core_metrics_input.tsv", sep="\t").query("case == @case")
    data = rows.score, rows.time, rows.event
    score, outcome = rows.score.to_numpy(), Outcome(rows.time.to_numpy(float), rows.event.to_numpy(bool))
    found = {
        "auc": jo.auc(*data),
        "c_index": jo.c_index(*data),
        "c_within": jo.c_index(*data, cohort=rows.site),
        "coef_within": jo.hazard_ratio(*data, cohort=rows.site).coef,
        "ph_p": proportional_hazards_p(score, expected.coef, outcome),
        "ph_p_within": proportional_hazards_p(score, expected.coef_within, outcome, rows.site.to_numpy()),
    }
    assert found == pytest.approx(expected[list(found)].to_dict(), abs=1e-9)
    np.testing.assert_allclose(influence(score, expected.coef, outcome), rows.dfbeta, atol=1e-9)
    curve = jo.roc_curve(*data)
    assert -np.trapezoid(curve.true_positive, curve.false_positive) == pytest.approx(expected.auc)


@pytest.mark.parametrize("seed", range(8))
def test_counts_give_what_the_resampled_patients_give(seed):
    score, time, event, rng = draw(seed)
    strata, horizon = np.arange(len(score)) % 2, np.median(time) + 1
    counts, outcome = bootstrap_counts(len(score), 70, rng), Outcome(time, event)
    resampled = Evaluation(outcome, strata, counts)
    for draw_number in (0, 69):
        rows = np.repeat(np.arange(len(score)), counts[draw_number])
        plain = Evaluation(outcome[rows], strata[rows])
        assert resampled.c_index(score)[draw_number] == pytest.approx(plain.c_index(score[rows])[0])
        for measure in (Evaluation.auc, Evaluation.auc_ipcw, Evaluation.c_uno):
            assert measure(resampled, score, horizon)[draw_number] == pytest.approx(
                measure(plain, score[rows], horizon)[0]
            )


@pytest.mark.parametrize("measure", [jo.auc, jo.auc_ipcw])
def test_cohorts_aucs_are_weighted_by_their_events_up_to_the_horizon(measure):
    score, time, event, _ = draw(3)
    cohort, horizon = np.arange(len(score)) % 3 == 0, time.mean()
    own = [measure(score[c], time[c], event[c], horizon=horizon) for c in (cohort, ~cohort)]
    weights = [(event & (time <= horizon))[c].sum() for c in (cohort, ~cohort)]
    assert measure(score, time, event, cohort=cohort) == pytest.approx(np.average(own, weights=weights))


def test_small_cases():
    assert jo.auc_ipcw([3, 2, 1], [1, 2, 3], [1, 1, 1], horizon=1.5) == 1
    assert jo.auc_ipcw([1, 2, 3, 4], [1, 2, 3, 4], [1, 1, 1, 1], horizon=2.5) == 0
    for measure in (jo.auc, jo.auc_ipcw):
        with pytest.raises(jo.NotEstimable, match="beyond the horizon"):
            measure([3, 2, 1], [1, 2, 3], [1, 1, 1], horizon=5)
        with pytest.raises(jo.NotEstimable, match="no event"):
            measure([3, 2, 1], [1, 2, 3], [1, 1, 1], horizon=0.5)
    with pytest.raises(jo.NotEstimable, match="no finite estimate"):
        jo.hazard_ratio([1, 0, 1, 0], [1, 2, 3, 4], [1, 0, 1, 0])


def test_inverse_normal():
    found = jo.inverse_normal(pd.DataFrame([[40, 40], [5, 0], [2, np.nan]], ["a", "b", "c"]))
    np.testing.assert_allclose(found.z, [56.569, 3.536, 2], atol=5e-4)
    assert found.p["b"] == pytest.approx(0.000407, abs=5e-7)
    assert found.cohorts.tolist() == [2, 2, 1]
    assert jo.inverse_normal([[1, 2]], weights=[3, 4]).z[0] == pytest.approx(11 / 5)


@pytest.mark.parametrize("case", range(1, 9))
def test_pooling_equals_metafor(case):
    rows = pd.read_csv(REFERENCE / "core_pooling.tsv", sep="\t").query("case == @case")
    found, expected = pool_with_hartung_knapp(rows.effect.to_numpy(), rows.variance.to_numpy()), rows.iloc[0]
    for name in ("estimate", "low", "high", "p", "tau2", "i2"):
        assert getattr(found, name) == pytest.approx(expected[name], abs=1e-6)
    t = {2: np.nan, 3: np.nan, 5: 3.182446, 9: 2.364624}[len(rows)]
    high = expected.estimate + t * np.sqrt(expected.se**2 + expected.tau2)
    assert found.prediction_high == pytest.approx(high, abs=1e-5, nan_ok=True)
