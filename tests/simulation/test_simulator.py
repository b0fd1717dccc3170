import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

import jointomics as jo
from jointomics.survival.cox_model import fit_cox


def censored(cohort):
    return 1 - cohort.outcome.event.mean()


def test_the_defaults_are_the_papers():
    study = jo.simulate()
    assert study.table()[["n", "genes"]].to_numpy().tolist() == [[100, 1000]] * 4
    coef = np.sort(study.truth["coef"])
    assert list(study.truth) == ["gene", "coef"]
    assert np.sign(coef).tolist() == [-1, -1, -1, 1, 1, 1]
    assert ((np.abs(coef) >= 0.4) & (np.abs(coef) <= 0.7)).all()
    assert len({cohort.note for cohort in study}) == 4


def test_cox_recovers_each_cohorts_coefficients_and_the_covariates():
    study = jo.simulate(cohorts=2, samples=8000, genes=12, correlation=0.4, heterogeneity=0.3, covariates=2, seed=3)
    truth = study.truth.set_index("gene")
    assert (truth["coef_cohort1"] - truth["coef_cohort2"]).abs().max() > 0.2
    for cohort in study:
        x = cohort.expression.join(cohort.clinical[study.covariates])
        expected = [*truth[f"coef_{cohort.name}"].reindex(cohort.genes, fill_value=0), 0.3, 0.3]
        fit = fit_cox(x.to_numpy(), cohort.outcome)
        assert np.abs((fit.coef - expected) / fit.se).max() < 3.5
        np.testing.assert_allclose(x @ expected, cohort.clinical["true_risk"], atol=1e-12)
        genes_risk = cohort.expression @ expected[:-2]
        assert genes_risk.corr(x["clinical1"]) == pytest.approx(0.5, abs=0.03)


def test_a_weibull_fit_recovers_shape_and_scale():
    study = jo.simulate(samples=20_000, genes=6, censoring=0.3, seed=1)
    for cohort, expected in zip(study, [(1, 1), (1.5, 1.5), (2, 2), (1, 2)], strict=True):
        time, event, risk = (cohort.clinical[name].to_numpy() for name in ("time", "event", "true_risk"))

        def deviance(logs, time=time, event=event, risk=risk):
            cumulative = np.exp(logs[1] + risk) * time ** np.exp(logs[0])
            return (cumulative - event * (logs[0] + np.log(cumulative))).mean()

        np.testing.assert_allclose(np.exp(optimize.minimize(deviance, [0, 0]).x), expected, rtol=0.03)


@pytest.mark.parametrize("block_size", [None, 4])
def test_genes_correlate_within_blocks_only(block_size):
    [cohort] = jo.simulate(cohorts=1, samples=20_000, genes=10, correlation=0.8, block_size=block_size)
    block = np.arange(10) // (block_size or 10)
    expected = np.where(np.eye(10), 1, 0.8 * (block[:, None] == block))
    np.testing.assert_allclose(np.cov(cohort.expression.T), expected, atol=0.04)


@pytest.mark.parametrize("share", [0, 0.05, 0.4, 0.9])
def test_censoring_is_as_asked(share):
    for cohort in jo.simulate(samples=10_000, genes=6, censoring=share):
        assert censored(cohort) == pytest.approx(share, abs=0.015 if share else 0)


def test_default_censoring_is_uniform_up_to_nine_tenths_of_the_longest_time():
    observed, expected = [], []
    for replicate in range(40):
        uncensored = jo.simulate(genes=6, censoring=0, replicate=replicate)
        observed += map(censored, jo.simulate(genes=6, replicate=replicate))
        expected += [stats.uniform.cdf(c.time, c.time.min(), 0.9 * c.time.max() - c.time.min()) for c in uncensored]
    assert np.mean(observed) == pytest.approx(np.mean(expected), abs=0.007)


def test_platforms_change_what_is_measured_and_nothing_else():
    plain, shifted = jo.simulate(genes=2000), jo.simulate(genes=2000, batch_shift=2, batch_scale=0.3, missing_genes=0.1)
    assert len(shifted.shared_genes()) == pytest.approx(2000 * 0.9**4, abs=60)
    for before, after in zip(plain, shifted, strict=True):
        pd.testing.assert_frame_equal(before.clinical, after.clinical)
        true = before.expression[after.genes]
        scale = after.expression.std() / true.std()
        assert len(after.genes) == 1800
        assert np.log(scale).std() == pytest.approx(0.3, rel=0.07)
        assert (after.expression.mean() - scale * true.mean()).std() == pytest.approx(2, rel=0.07)
        np.testing.assert_allclose(true.corrwith(after.expression), 1)


def test_outcomes_on_real_expression(example):
    study = jo.simulate(expression=example, true_genes=1, effect=1.0, seed=2)
    for real, drawn in zip(example, study, strict=True):
        assert drawn.matrix is real.matrix
        gene = drawn.expression[study.truth["gene"][0]]
        np.testing.assert_allclose(drawn.clinical["true_risk"], stats.zscore(gene))
        assert jo.c_index(gene, drawn.time, drawn.event) > 0.62


def test_a_cohort_is_the_same_however_many_are_drawn():
    options = {"genes": 30, "correlation": 0.3, "heterogeneity": 0.1, "batch_shift": 1, "covariates": 1, "seed": 5}
    few, many = jo.simulate(samples=[50, 20], **options), jo.simulate(samples=[70, 20, 30, 40, 50], **options)
    pd.testing.assert_frame_equal(few["cohort2"].expression, many["cohort2"].expression, check_exact=True)
    pd.testing.assert_frame_equal(few["cohort2"].clinical, many["cohort2"].clinical, check_exact=True)


def test_seeds_replicates_and_cohorts_are_all_different():
    studies = [jo.simulate(genes=6, seed=seed, replicate=replicate) for seed in range(3) for replicate in range(3)]
    assert len({cohort.matrix.values[0, 0] for study in studies for cohort in study}) == 36


def test_memory_is_that_of_the_values():
    tracemalloc.start()
    jo.simulate(cohorts=1, samples=100, genes=20_000, correlation=0.5)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.5 * 8 * 100 * 20_000


@pytest.mark.parametrize(
    "options",
    [
        *({"correlation": value} for value in (1, -0.2, np.nan, "high")),
        *({"samples": value} for value in (1, 2.5, [], "many")),
        *({"effect": value} for value in ((0.7, 0.4), -1, (1, 2, 3), 1e4)),
        *({"censoring": value} for value in (1, -0.1, 0.995)),
        {"samples": [10, 20], "cohorts": 3},
        {"cohorts": 0},
        {"genes": 3},
        {"genes": 10**6, "samples": 10**6},
        {"true_genes": 2000},
        {"block_size": 0},
        {"heterogeneity": -1},
        {"shape": [1, 0]},
        {"scale": np.inf},
        {"batch_shift": -1},
        {"batch_scale": 100},
        {"missing_genes": 0.9999},
        {"missing_genes": 0.95},
        {"covariate_correlation": 2},
        {"seed": -1},
        {"correlation": 0.5, "expression": "example"},
    ],
    ids=str,
)
def test_an_impossible_setting_is_named(options):
    with pytest.raises(jo.InputError, match=rf"\b{next(iter(options))}\b"):
        jo.simulate(**options)


def test_counts_are_negative_binomial_around_the_genes():
    options = {"samples": (3000, 50), "genes": 300}
    plain, study = jo.simulate(**options), jo.simulate(**options, platform=("counts", "log"), dispersion=0.2)
    assert study["cohort2"].counts is None
    pd.testing.assert_frame_equal(study["cohort1"].clinical, plain["cohort1"].clinical)
    counts = study["cohort1"].counts.frame()
    pd.testing.assert_frame_equal(
        study["cohort1"].expression, np.log2(counts.div(counts.sum(axis=1), axis=0) * 1e6 + 1)
    )
    ratios = (counts / 2 ** plain["cohort1"].expression).loc[:, counts.mean() > 500]
    ratios /= ratios.mean()
    assert ratios.div(ratios.mean(axis=1), axis=0).var().mean() == pytest.approx(0.2, abs=0.015)


def test_a_distortion_bends_genes_but_keeps_their_order():
    plain, bent = (jo.simulate(cohorts=1, genes=50, distortion=size)["cohort1"].expression for size in (0, 1))
    pd.testing.assert_frame_equal(bent.rank(), plain.rank())
    assert bent.skew().abs().mean() > 1 > 3 * plain.skew().abs().mean()


def test_confounding_moves_each_cohort_s_risk_through_its_true_genes():
    study = jo.simulate(cohorts=200, samples=50, genes=8, confounding=2)
    coef = study.truth.set_index("gene")["coef"]
    for cohort in study:
        np.testing.assert_allclose(cohort.expression[coef.index] @ coef, cohort.clinical["true_risk"], atol=1e-9)
    assert np.std([cohort.clinical["true_risk"].mean() for cohort in study]) == pytest.approx(2, abs=0.25)
