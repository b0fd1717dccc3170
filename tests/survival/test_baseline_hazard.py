import numpy as np
import pandas as pd
import pytest
from helpers import REFERENCE, small_cohort

import jointomics as jo
from jointomics.study.outcome import Outcome
from jointomics.survival.baseline_hazard import cumulative_hazard, round_times
from jointomics.survival.curves import cumulative_incidence


def test_equals_survfit_under_heavy_ties(offset_cohort):
    expected = pd.read_csv(REFERENCE / "baseline_hazard.tsv", sep="\t")
    outcome = Outcome(np.ceil(offset_cohort.outcome.time / 12), offset_cohort.outcome.event)
    found = cumulative_hazard(outcome, expected.coef[0] * offset_cohort.offset.to_numpy(), expected.time.to_numpy())
    np.testing.assert_allclose(found, expected.hazard, rtol=1e-10)


@pytest.mark.parametrize("unit", [1 / 12, 1, 30.4375])
def test_baselines_stand_at_round_times_in_any_unit(unit):
    time = np.random.default_rng(0).uniform(1, 130, 200) * unit
    times = round_times(Outcome(time, np.ones(200, bool)))
    assert times[0] == 0
    assert 0.99 * time.max() < times[-1] <= time.max()
    assert all(float(f"{value:.3g}") == value for value in times)
    assert round_times(Outcome(time, np.ones(200, bool)).censored_at(61 * unit))[-1] == 61 * unit


@pytest.mark.parametrize("year", [1, 12, 52, 365, 365.25])
def test_follow_up_in_whole_years_gives_the_observed_risks_in_any_unit(year):
    cohort = small_cohort("A", n=400, genes=5)
    outcome = Outcome(np.ceil(cohort.outcome.time / 24) * year, cohort.outcome.event)
    signature, horizons = jo.fit(jo.Study([cohort.with_outcome(outcome)]), genes=1), np.array([1, 3]) * year
    risks = jo.score(signature, cohort.expression, like="A", horizon=list(horizons)).filter(like="risk_")
    np.testing.assert_allclose(risks.mean(), cumulative_incidence(outcome).at(horizons), atol=0.015)
