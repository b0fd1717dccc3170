import numpy as np
import pandas as pd
import pytest
from helpers import REFERENCE, shared_data
from scipy import stats

import jointomics as jo
from jointomics.learners.multikernel import _kernels
from jointomics.learners.multikernel.diagnostics import diagnose


def reference(name):
    return pd.read_csv(REFERENCE / f"variance_{name}.tsv", sep="\t")


def fit_reference(**settings):
    patients = reference("patients")
    model = jo.MultiKernelSurvival(covariates=["age", "treated"], prior="bglr", chains=24, n_jobs=1, **settings)
    return model.fit(patients.drop(columns=["time", "event", "fitted"]), patients[["time", "event"]]), patients


def test_kernels_and_interaction_equal_bglr():
    model, patients = fit_reference(model="clinical+expression+expression:treated")
    # Both sides carry Monte Carlo errors of about 1%.
    expected = reference("bglr").set_index("term")["variance"]
    np.testing.assert_allclose(model.variance_["variance"], expected, rtol=0.04)
    difference = -model.predict(patients) - patients["fitted"]
    assert np.abs(difference - difference.mean()).max() < 0.03


def test_spike_and_slab_equals_bglr():
    found = fit_reference(spike_slab="expression")[0].inclusion_.sort_values("feature")
    expected = reference("bayesc")
    np.testing.assert_allclose(found["inclusion"], expected["inclusion"], atol=0.02)
    np.testing.assert_allclose(found["effect"], expected["effect"], atol=0.005)


def test_metabric_equals_bglr():
    result = jo.variance(shared_data("metabric"), models="clinical+expression", prior="bglr")
    table = result.variance
    assert table[["n", "events"]].iloc[0].tolist() == [1902, 622]
    np.testing.assert_allclose(table["variance"], [0.31, 0.205, 1.72], atol=0.012)
    np.testing.assert_allclose(table["share"], [0.14, 0.09, 0.77], atol=0.01)
    assert "300 of expression" in " ".join(result.finding)
    assert "49,473" in " ".join(result.finding)


def test_default_prior_equals_quadrature():
    """Without censoring and covariates, the share's posterior is an integral over one dimension."""
    rng = np.random.default_rng(1)
    n, p = 60, 90
    x = rng.normal(size=(n, p)) + rng.normal(size=(n, 3)) @ rng.normal(size=(3, p))
    z = (x - x.mean(axis=0)) / x.std(axis=0, ddof=1)
    y = 0.6 * z @ rng.normal(size=p) / np.sqrt(p) + rng.normal(size=n)
    values, vectors = np.linalg.eigh(z @ z.T / p)
    values, projected = values[1:], (vectors.T @ y)[1:]
    share = np.linspace(0.0005, 0.9995, 1000) ** 2  # even in the root, which absorbs the prior's share^-1/2
    spectrum = share[:, None] * values + 1 - share[:, None]
    log_likelihood = -np.log(spectrum).sum(axis=1) / 2 - (n - 1) / 2 * np.log((projected**2 / spectrum).sum(axis=1))
    weight = np.exp(log_likelihood - log_likelihood.max())
    weight /= weight.sum()

    outcome = pd.DataFrame({"time": np.exp(y), "event": 1})
    found = jo.MultiKernelSurvival(chains=24, n_jobs=1).fit(x, outcome).variance_.loc["expression"]
    assert found["share"] == pytest.approx(weight @ share, abs=0.01)
    assert found["high"] == pytest.approx(share[np.searchsorted(weight.cumsum(), 0.975)], abs=0.025)


@pytest.mark.parametrize("bound", [-np.inf, -1.0, 0.0, 0.4, 0.6, 3.0, 30.0])
def test_truncated_normals(bound):
    drawn = _kernels.normals_above(np.array([7], np.uint64), 0, np.full(20_000, bound))
    assert stats.kstest(drawn, stats.truncnorm(bound, np.inf).cdf).pvalue > 0.001


@pytest.mark.parametrize("correlation", [0.0, 0.5, 0.9])
def test_effective_size_of_an_autoregression(correlation):
    draws = np.random.default_rng(2).normal(size=(4, 10_000))
    for step in range(1, draws.shape[1]):
        draws[:, step] += correlation * draws[:, step - 1]
    ess, rhat = diagnose(np.exp(draws))
    assert ess == pytest.approx(draws.size * (1 - correlation) / (1 + correlation), rel=0.12)
    assert rhat < 1.01


def test_rhat_sees_disagreement_and_drift():
    draws = np.random.default_rng(3).normal(size=(4, 500))
    assert diagnose(draws + np.array([[0], [0], [0], [1]]))[1] > 1.05
    assert diagnose(draws + np.linspace(0, 2, 500))[1] > 1.05
