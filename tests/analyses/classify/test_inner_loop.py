"""Tuning and integration against the same steps taken with scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from helpers import small_study
from sklearn.feature_selection import SelectKBest, f_classif
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from sklearn.metrics.pairwise import cosine_similarity

import jointomics as jo
from jointomics.analyses.classify.classifiers.catalogue import CLASSIFIERS
from jointomics.analyses.classify.classifiers.method import Classification
from jointomics.analyses.classify.classifiers.ranking import rank
from jointomics.analyses.classify.classifiers.training import TrainingPatients, Tuning
from jointomics.parallel.seeds import Seed
from simulations.claims import chart_studies

NMC = CLASSIFIERS["nmc"]


@pytest.fixture(scope="module")
def views():
    study = small_study(["A"], n=160, genes=15, covariates=["age", "er", "type"])
    return study.view({"A": np.arange(120)}), study.view({"A": np.arange(120, 160)}).without_outcomes()


def nearest_mean(x, y, new):
    return cosine_similarity(new, [x[y].mean(axis=0), x[~y].mean(axis=0)]) @ [1, -1]


def filtered(x, y, new, size):
    kept = SelectKBest(f_classif, k=size).fit(x, y).get_support()
    return nearest_mean(x[:, kept], y, new[:, kept])


@pytest.mark.parametrize("criterion", ["error", "auc"])
def test_the_number_of_genes_is_the_best_of_the_inner_folds(views, criterion):
    train, test = views
    training = TrainingPatients(train, Tuning(30, criterion, inner_folds=4), Seed(0))
    raw, outcome = train.parts[0].matrix.values.T, train.outcome
    scaled = (raw - raw[:120].mean(axis=0)) / raw[:120].std(axis=0, ddof=1)
    labelled = outcome.event | (outcome.time > 30)
    x, y, weights = scaled[:120][labelled], outcome.time[labelled] <= 30, training.labels.weights
    held_out = np.empty((15, len(y)))
    for members in training.members[:-1]:
        assert abs(y[~members].sum() - y.sum() / 4) < 1
        held_out[:, ~members] = [filtered(x[members], y[members], x[~members], size) for size in range(1, 16)]
    merit = [
        roc_auc_score(y, own.round(12), sample_weight=weights)
        if criterion == "auc"
        else balanced_accuracy_score(y, own > 0, sample_weight=weights)
        for own in held_out
    ]
    size = np.argmax(np.round(merit, 12)) + 1
    model = NMC.fit(training, "expression")
    assert len(model.used["expression"]) == size
    np.testing.assert_allclose(model.held_out, held_out[size - 1], atol=1e-12)
    np.testing.assert_allclose(
        model.score(training.preparation.of(test)), filtered(x, y, scaled[120:], size), atol=1e-12
    )


def test_integrations_are_built_from_the_single_classifiers(views):
    names = ["expression", "clinical", "intermediate", "late-and", "late-or"]
    fits = Classification([(NMC, name) for name in names], Tuning(30)).fit(views[0], Seed(0))
    genes, chart, mixed, both, either = (fit.predict(views[1]) for fit in fits)
    assert (genes.high_risk != chart.high_risk).any()
    np.testing.assert_array_equal(both.high_risk, genes.high_risk & chart.high_risk)
    np.testing.assert_array_equal(either.high_risk, genes.high_risk | chart.high_risk)
    alpha = fits[2].tables()["fits"]["alpha"]
    np.testing.assert_allclose(mixed.score, alpha * genes.score + (1 - alpha) * chart.score, atol=1e-12)


@pytest.mark.parametrize("name", ["nmc", "bayes", "3nn"])
def test_genes_of_pure_noise_do_not_drown_the_chart(name):
    noisy = []
    for cohort in chart_studies.study(0, {"A": 150, "B": 400}, chart=1.0):
        noise = np.random.default_rng(len(cohort)).normal(8, 1, (len(cohort), 1000))
        noisy.append(jo.Cohort(cohort.name, pd.DataFrame(noise, cohort.samples).add_prefix("g"), cohort.clinical))
    study = jo.Study(noisy, covariates=chart_studies.COVARIATES)
    result = jo.classify(study, horizon=1, train="A", classifiers=name, integrations=["clinical", "intermediate"])
    chart, mixed = result.classifiers.error
    assert mixed < chart + 0.05


@pytest.mark.parametrize(("name", "types"), [("hybrid-c", "clinical expression"), ("hybrid-e", "expression clinical")])
def test_hybrid_trees_equal_a_plain_recursion(views, name, types):
    training, (root, other) = TrainingPatients(views[0], Tuning(30, "auc"), Seed(0)), types.split()
    poor, new = training.poor, training.preparation.of(views[1])

    def tree(members, everyone, held, data_type, depth):
        shares = [(members & side).sum() / (everyone & side).sum() for side in (poor, ~poor)]
        scores = np.full(held[root].shape[1], shares[0] / sum(shares) - 0.5)
        if depth and members.sum() >= 10 and min(shares) > 0:
            features = training.features(data_type)
            rows = rank(features, poor, members[None], 100 if data_type == "expression" else 10)[0].rows
            x = features.values[rows].T
            old, own = (nearest_mean(x[members], poor[members], v) > 0 for v in (x, held[data_type][rows].T))
            for side in {*old[members]}:
                scores[own == side] = tree(members & (old == side), everyone, held, other, depth - 1)[own == side]
        return scores

    model = CLASSIFIERS[name].fit(training, "intermediate")
    depth, everyone = model.tuned["depth"], training.members[-1]
    assert depth > 1
    expected = tree(everyone, everyone, {own: new[own].values[:] for own in (root, other)}, root, depth)
    np.testing.assert_allclose(model.score(new), expected, atol=1e-12)
    for members in training.members[:3]:
        held = {own: training.features(own).values[:][:, ~members] for own in (root, other)}
        np.testing.assert_allclose(model.held_out[~members], tree(members, members, held, root, depth), atol=1e-12)


@pytest.mark.parametrize("most", [3, 200])
def test_early_integration_ranks_the_stacked_features(views, most):
    training = TrainingPatients(views[0], Tuning(30), Seed(0))
    early = training.features("early")
    stacked = np.vstack([training.features(own).values[:] for own in ("expression", "clinical")])
    np.testing.assert_array_equal(early.values[:], stacked)
    expected = rank(early, training.poor, training.members, most)
    for joined, own in zip(training.rankings("early", most), expected, strict=True):
        np.testing.assert_array_equal(joined.rows, own.rows)
