"""Against reference/absolute_risk.R and dcurves. Cases 2 and 4 have ties, and 3 and 4 competing events."""

import numpy as np
import pandas as pd
import pytest
from helpers import REFERENCE

import jointomics as jo
from jointomics.study.outcome import Outcome
from jointomics.survival import metrics
from jointomics.survival.absolute_risk import brier, ipa, oe_ratio
from jointomics.survival.brier import integrated_brier
from jointomics.survival.curves import cumulative_incidence, logrank_p, risk_interval
from jointomics.survival.evaluation import Evaluation
from jointomics.survival.follow_up import bootstrap_counts
from jointomics.survival.risk_curves import calibration_table, net_benefit, observed_risks, treat_all

HORIZON = 8
CASES = [1, 2, 3, 4]


def reference(name, case):
    table = pd.read_csv(REFERENCE / f"absolute_risk_{name}.tsv", sep="\t")
    return table[table.case == case]


def patients(case):
    rows = reference("input", case)
    status = rows.status.to_numpy()
    return rows.risk.to_numpy(), Outcome(rows.time.to_numpy(float), status == 1, status == 2)


@pytest.mark.parametrize("case", CASES)
def test_measures_equal_r(case):
    risk, outcome = patients(case)
    data, options = (risk, outcome.time, outcome.event), {"horizon": HORIZON, "competing": outcome.competing}
    high = risk > np.median(risk)
    found = {
        "auc": jo.auc_ipcw(*data, **options),
        "brier": metrics.brier(*data, **options),
        "ipa": metrics.ipa(*data, **options),
        "c_uno": jo.c_uno(*data, **options),
        "c_index": jo.c_index(*data, competing=outcome.competing),
        "logrank_p": logrank_p(outcome, high),
        "logrank_within_p": logrank_p(outcome, high, np.arange(len(risk)) % 2),
    }
    expected = reference("measures", case).iloc[0].drop("case").dropna().to_dict()
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("case", CASES)
def test_cumulative_incidence_equals_cmprsk_with_the_errors_of_survfit(case):
    risk, outcome = patients(case)
    curve, everyone = cumulative_incidence(outcome), np.ones((1, len(risk)), bool)
    for row in reference("incidence", case).itertuples():
        step, observed = (
            np.searchsorted(curve.times, row.time, "right") - 1,
            observed_risks(outcome, everyone, row.time),
        )
        assert (curve.at(row.time), observed.values[0], observed.se[0]) == pytest.approx((row.risk, row.risk, row.se))
        assert (curve.low[step], curve.high[step]) == pytest.approx(risk_interval(row.risk, row.se))
    assert oe_ratio(Evaluation(outcome), risk, HORIZON)[0] == pytest.approx(curve.at(HORIZON) / risk.mean())


@pytest.mark.parametrize("case", [1, 2])
def test_net_benefit_equals_dcurves(case):
    (risk, outcome), expected = patients(case), reference("net_benefit", case)
    thresholds = expected.threshold.to_numpy()
    np.testing.assert_allclose(net_benefit(outcome, risk, HORIZON, thresholds).values, expected.risk, atol=1e-12)
    np.testing.assert_allclose(treat_all(outcome, HORIZON, thresholds), expected["all"], atol=1e-12)
    assert np.isnan(treat_all(outcome.censored_at(HORIZON / 2), HORIZON)).all()


def test_without_censoring_a_competing_event_is_as_good_as_no_event_ever():
    risk, outcome = patients(4)
    outcome = Outcome(outcome.time, outcome.event, ~outcome.event)
    never = Outcome(np.where(outcome.event, outcome.time, 1000.0), outcome.event)
    competing, plain = Evaluation(outcome), Evaluation(never)
    for measure in (Evaluation.auc, Evaluation.auc_ipcw, Evaluation.c_uno, brier, ipa, oe_ratio):
        assert measure(competing, risk, HORIZON) == pytest.approx(measure(plain, risk, HORIZON))
    assert competing.c_index(risk) == pytest.approx(plain.c_index(risk))
    np.testing.assert_allclose(*(net_benefit(each, risk, HORIZON).values[:25] for each in (outcome, never)))

    def spared(members, times):
        return 1 - np.outer(risk[members], times / HORIZON)

    assert integrated_brier(competing, spared, HORIZON) == pytest.approx(integrated_brier(plain, spared, HORIZON))


def test_counts_give_what_the_resampled_patients_give():
    risk, outcome = patients(4)
    strata, counts = np.arange(len(risk)) % 2, bootstrap_counts(len(risk), 3, np.random.default_rng(0))
    rows = np.repeat(np.arange(len(risk)), counts[2])
    resampled, plain = Evaluation(outcome, strata, counts), Evaluation(outcome[rows], strata[rows])
    for measure in (Evaluation.auc, Evaluation.auc_ipcw, Evaluation.c_uno, brier, ipa):
        assert measure(resampled, risk, HORIZON)[2] == pytest.approx(measure(plain, risk[rows], HORIZON)[0])


def test_calibration_groups_keep_equal_risks_together_and_say_what_is_unknown():
    time = np.concatenate([np.full(50, 2.0), np.arange(1.0, 51)])
    outcome = Outcome(time, np.arange(100) >= 50)
    table = pd.DataFrame(calibration_table(outcome, np.repeat([0.1, 0.3], 50), 10))
    assert table.n.tolist() == [50, 50]
    assert table.note.tolist() == ["nobody in the group is followed to the horizon", ""]
    np.testing.assert_allclose(table[["predicted", "observed"]], [[0.1, np.nan], [0.3, 0.2]])


def test_bad_input_is_named():
    with pytest.raises(jo.InputError, match="not a score"):
        metrics.brier([2.0, 0.1, 0.2], [1, 2, 3], [1, 0, 0], horizon=1.5)
    with pytest.raises(jo.InputError, match="competing must be"):
        jo.c_index([3, 2, 1], [1, 2, 3], [1, 0, 0], competing=[1, 0, 0])
