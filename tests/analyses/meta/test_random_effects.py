import numpy as np
import pytest
from scipy import stats

from jointomics.meta_analysis.learned_heterogeneity import NormalMixture, pool_over_tau2
from simulations.claims import meta as claims
from simulations.claims.frame import measure


def measured(name, replicates):
    [scenario] = [scenario for scenario in claims.SCENARIOS if scenario.name == name]
    return measure(scenario, replicates).set_index("claim")["measured"]


@pytest.mark.parametrize(
    "scenario", ["3 cohorts, I² 0.4", "3 cohorts, I² 0.8", "3 cohorts, I² 0.5, tau varies by gene"]
)
def test_random_effects_hold_their_error_rates(scenario):
    rates = measured(scenario, 8)
    assert rates[claims.FDR_IN_GENERAL.text] < 0.07
    assert rates[claims.RANDOM_POWER.text] > 0.3
    assert rates[claims.RANDOM_P.text] == pytest.approx(0.05, abs=0.01)
    assert rates[claims.PREDICTION.text] == pytest.approx(0.95, abs=0.01)


def test_a_few_genes_do_not_rule_out_heterogeneity():
    """Three genes on which two cohorts happen to agree."""
    pooled = pool_over_tau2(np.full((3, 2), 0.3), np.full((3, 2), 0.01))
    assert (pooled.p > 100 * 2 * stats.norm.sf(0.3 / np.sqrt(0.005))).all()


def test_correlated_genes_do_not_inflate_a_set():
    assert measured("gene sets, correlation 0.9", 30)[claims.SET_P.text] == pytest.approx(0.05, abs=0.03)


def test_with_one_tau2_for_all_genes_the_result_is_that_of_knowing_it():
    rng = np.random.default_rng(0)
    variances = np.tile([0.01, 0.02, 0.04, 0.03], (8000, 1))
    effects = rng.normal(0.2, np.sqrt(variances + 0.03))
    weights = 1 / (variances[0] + 0.03)
    pooled = pool_over_tau2(effects, variances)
    assert np.std(pooled.estimate - effects @ weights / weights.sum()) < 0.05 / np.sqrt(weights.sum())
    assert np.median(pooled.high - pooled.low) == pytest.approx(2 * 1.96 / np.sqrt(weights.sum()), rel=0.03)
    np.testing.assert_array_equal(pooled.p < 0.05, (pooled.low > 0) | (pooled.high < 0))


@pytest.mark.parametrize("level", [0.025, 0.975])
def test_quantiles_of_awkward_mixtures(level):
    rng = np.random.default_rng(1)
    weights = rng.dirichlet(np.full(6, 0.2), 2000).T
    means, sds = rng.normal(size=(6, 2000)), np.exp(rng.normal(0, 2, (6, 2000)))
    found = NormalMixture(weights, means, sds).quantile(level)
    np.testing.assert_allclose((weights * stats.norm.cdf(found, means, sds)).sum(axis=0), level, atol=1e-7)
