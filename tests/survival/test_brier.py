import numpy as np
import pytest
from sksurv.linear_model.coxph import BreslowEstimator

import jointomics as jo
from jointomics.study.outcome import Outcome
from jointomics.survival import brier
from jointomics.survival.brier import integrated_brier
from jointomics.survival.evaluation import Evaluation
from jointomics.survival.follow_up import bootstrap_counts


def curves(offset_cohort, rows, coef=0.75):
    risk = coef * offset_cohort.offset.to_numpy()
    known = offset_cohort.outcome[:50]
    breslow = BreslowEstimator().fit(risk[:50], known.event, known.time).cum_baseline_hazard_

    def survival(members, times):
        hazard = np.append(0, breslow.y)[np.searchsorted(breslow.x, times, "right")]
        return np.exp(-np.outer(np.exp(risk[rows][members]), hazard))

    return survival


@pytest.mark.parametrize("block", [1, brier.BLOCK_VALUES])
def test_equals_pec(offset_cohort, from_r, monkeypatch, block):
    monkeypatch.setattr(brier, "BLOCK_VALUES", block)
    for horizon, coef, expected in from_r("pec").to_numpy():
        found = integrated_brier(
            Evaluation(offset_cohort.outcome[50:]), curves(offset_cohort, slice(50, None), coef), horizon
        )
        assert found[0] == pytest.approx(expected, abs=1e-12)


def test_a_resample_equals_its_patients_written_out(offset_cohort):
    def falling(rows):
        spared = 1 / (1 + np.exp(offset_cohort.offset.to_numpy()[rows, None]))
        return lambda members, times: np.where(times < 0, 1, spared[members])

    counts = bootstrap_counts(90, 4, np.random.default_rng(0))
    together = integrated_brier(Evaluation(offset_cohort.outcome, counts=counts), falling(slice(None)), 15)
    for drawn, found in zip(counts, together, strict=True):
        rows = np.repeat(np.arange(90), drawn)
        assert found == pytest.approx(integrated_brier(Evaluation(offset_cohort.outcome[rows]), falling(rows), 15)[0])


def test_each_cohort_has_its_own_weights(offset_cohort):
    first, second = (
        integrated_brier(Evaluation(offset_cohort.outcome[rows]), curves(offset_cohort, rows), 15)[0]
        for rows in (slice(50), slice(50, None))
    )
    both = integrated_brier(
        Evaluation(offset_cohort.outcome, np.repeat([0, 1], [50, 40])), curves(offset_cohort, slice(None)), 15
    )
    assert both[0] == pytest.approx((50 * first + 40 * second) / 90)


def test_a_coin_scores_a_quarter_until_follow_up_ends():
    test = Evaluation(Outcome(np.array([0.0, 2, 2, 1, 4]), np.array([True, True, False, False, False])))

    def coin(members, times):
        return np.full((5, len(times)), 0.5)

    assert integrated_brier(test, coin, 4)[0] == pytest.approx(0.25)
    with pytest.raises(jo.NotEstimable, match="before the horizon"):
        integrated_brier(test, coin, 4.1)
