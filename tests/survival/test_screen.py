import numpy as np
import pandas as pd
import pytest
from helpers import REFERENCE
from lifelines import CoxPHFitter
from scipy.optimize import brentq
from scipy.special import logsumexp, softmax

import jointomics as jo
from jointomics.study.outcome import Outcome
from jointomics.survival._exponential import exp
from jointomics.survival.cox_model import fit_cox


def draw(seed, genes=3):
    rng = np.random.default_rng(seed)
    n = rng.integers(40, 160)
    x = rng.standard_t(rng.choice([3, 30]), (n, genes))
    time = np.floor(rng.exponential(rng.choice([3, 20, 1000]) / np.exp(0.5 * np.tanh(x[:, 0]))))
    return x, time, (rng.random(n) < rng.choice([0.25, 0.6, 1.0])).astype(int), rng


def lifelines_fit(table, **keywords):
    return CoxPHFitter().fit(table, "time", "event", fit_options={"precision": 1e-11, "r_precision": 1e-15}, **keywords)


@pytest.mark.parametrize("seed", range(12))
def test_equals_lifelines(seed):
    x, time, event, rng = draw(seed)
    strata = rng.integers(3, size=len(x)) if seed % 2 else None
    found = jo.cox_screen(x, time, event, strata=strata)
    for gene in range(x.shape[1]):
        table = pd.DataFrame({"x": x[:, gene], "time": time, "event": event})
        fit = lifelines_fit(table) if strata is None else lifelines_fit(table.assign(s=strata), strata="s")
        expected = [fit.params_.x, fit.standard_errors_.x, fit.log_likelihood_ratio_test().test_statistic]
        np.testing.assert_allclose(found.loc[gene, ["coef", "se", "lr"]].astype(float), expected, atol=1e-6)


@pytest.mark.parametrize("seed", range(4))
def test_the_model_of_several_covariates_equals_lifelines(seed):
    x, time, event, rng = draw(seed)
    strata = rng.integers(2, size=len(x))
    expected = lifelines_fit(pd.DataFrame(x).add_prefix("x").assign(time=time, event=event, s=strata), strata="s")
    redundant = np.column_stack([x, x[:, 0] - x[:, 1], strata, np.full(len(x), 0.1)])
    found = fit_cox(redundant, Outcome(time, event == 1), strata=strata)
    assert found.aliased.tolist() == [False] * 3 + [True] * 3
    assert not found.infinite.any()
    np.testing.assert_allclose(found.coef[:3], expected.params_, atol=1e-6)
    np.testing.assert_allclose(found.se[:3], expected.standard_errors_, atol=1e-6)
    assert found.loglik == pytest.approx(expected.log_likelihood_)


def test_ties_strata_and_offsets_equal_r():
    answers = pd.read_csv(REFERENCE / "core_metrics.tsv", sep="\t", index_col="case")
    for case, rows in pd.read_csv(REFERENCE / "core_metrics_input.tsv", sep="\t").groupby("case"):
        data = rows[["score"]], rows.time, rows.event
        offset = rows.site * rows.score**2 / 5
        found = [
            jo.cox_screen(*data),
            jo.cox_screen(*data, strata=rows.site),
            jo.cox_screen(*data, strata=rows.site, offset=offset, ties="Breslow"),
        ]
        expected = answers.loc[case, ["coef", "coef_within", "coef_breslow"]]
        np.testing.assert_allclose([fit.coef.item() for fit in found], expected, rtol=1e-9)


def by_definition(x, time, event, offset):
    """Breslow's likelihood in logs, one risk set at a time."""
    sets = [(i, time >= time[i]) for i in np.flatnonzero(event)]

    def gain(beta):
        """Event by event, since two whole likelihoods would cancel to fewer digits than the screen has."""
        return sum(beta * x[i] - logsumexp(beta * x[risk], b=softmax(offset[risk])) for i, risk in sets)

    def score(beta):
        return sum(softmax(beta * x[risk] + offset[risk]) @ (x[i] - x[risk]) for i, risk in sets)

    beta = brentq(score, -300, 300, xtol=1e-15)
    return beta, 2 * gain(beta)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("kind", ["outlier", "nearly monotone", "wild offset"])
def test_extreme_values_keep_their_accuracy(seed, kind):
    x, time, event, rng = draw(seed, 1)
    x, offset = x[:, 0], np.zeros(len(x))
    if kind == "outlier":
        x[np.flatnonzero(event)[time[event == 1].argmin()] if seed % 2 else 0] = 1e5
    elif kind == "nearly monotone":
        time = rng.permutation(len(x)).astype(float)
        x = -time + rng.normal(0, 2, len(x))
    else:
        offset = rng.normal(0, 25, len(x))
    found = jo.cox_screen(x[:, None], time, event, offset=offset, ties="breslow")
    np.testing.assert_allclose([found.coef[0], found.lr[0]], by_definition(x, time, event, offset), rtol=1e-7)


@pytest.mark.parametrize(("scale", "shift"), [(1e-150, 0), (1e150, 0), (1, 1e6), (-3, 5)])
def test_units_do_not_matter(scale, shift):
    x, time, event, _ = draw(0)
    plain, moved = jo.cox_screen(x, time, event), jo.cox_screen(x * scale + shift, time, event)
    np.testing.assert_allclose(moved[["coef", "lr"]] * [scale, 1], plain[["coef", "lr"]], rtol=1e-7)


def test_the_inlined_exp_is_as_good_as_the_librarys():
    x = np.random.default_rng(0).uniform(-699, 699, 5000)
    np.testing.assert_allclose([exp(value) for value in x], np.exp(x), rtol=5e-16)


def test_worked_example_with_ties():
    assert jo.cox_screen([[1], [1], [0], [1], [0]], [1, 1, 2, 2, 3], [1, 1, 1, 1, 0]).coef[0] == pytest.approx(
        1.5302, abs=5e-5
    )


def test_genes_without_an_estimate_are_flagged_and_the_screen_goes_on():
    genes = pd.DataFrame(
        {"up": [1, 1, 0, 0], "down": [0, 1, 2, 3], "flat": 2, "gap": [1, np.nan, 0, 2], "fine": [1, 0, 2, 0]}
    )
    found = jo.cox_screen(genes, [1, 2, 3, 4], [1, 1, 1, 1])
    assert found.status.tolist() == ["monotone likelihood"] * 2 + ["constant", "missing values", "ok"]
    assert found.drop(columns="status").notna().all(axis=1).tolist() == [False] * 4 + [True]


def test_memory_order_threads_and_neighbours_change_nothing():
    x, time, event, _ = draw(1, 3000)
    x[0, 5] = 1e6
    expected = jo.cox_screen(x, time, event, jobs=1)
    pd.testing.assert_frame_equal(jo.cox_screen(np.asfortranarray(x), time, event, jobs=3), expected, check_exact=True)
    assert jo.cox_screen(x[:, 6:9], time, event).lr.tolist() == expected.lr[6:9].tolist()


def test_series_are_joined_by_id():
    x, time, event, _ = draw(2)
    frame = pd.DataFrame(x).rename(index="s{}".format)
    time, event = pd.Series(time, frame.index), pd.Series(event, frame.index)
    pd.testing.assert_frame_equal(
        jo.cox_screen(frame, time[::-1], event.sort_index()), jo.cox_screen(frame, time, event)
    )
    with pytest.raises(jo.InputError, match=r"lacks .*'s0'"):
        jo.cox_screen(frame, time.reset_index(drop=True), event)


@pytest.mark.parametrize(
    ("time", "event", "message"),
    [
        ([4, -2, 9], [1, 1, 0], "negative"),
        ([1, 2, 3], [1, 2, 1], "'2'"),
        ([1, 2, 3], [0, 0, 0], "None of"),
        ([1, 2], [1, 1], "each of 3"),
    ],
)
def test_bad_outcomes_are_refused(time, event, message):
    with pytest.raises(jo.InputError, match=message):
        jo.cox_screen(np.eye(3), time, event)
