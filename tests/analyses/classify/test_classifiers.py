"""Each classifier against scikit-learn, or against a slow and obvious version."""

import warnings
from itertools import pairwise

import numpy as np
import pytest
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from jointomics.analyses.classify.classifiers import committee
from jointomics.analyses.classify.classifiers.catalogue import CLASSIFIERS
from jointomics.analyses.classify.classifiers.features import FeatureTable
from jointomics.analyses.classify.classifiers.ranking import rank
from jointomics.analyses.classify.classifiers.training import RankedFold
from jointomics.parallel.seeds import Seed

SIZES = np.array([2, 3, 7, 12])
ALPHAS = np.array([0.0, 0.37, 1.0])


def random_fold(seed, n=60, features=12, held=25):
    rng = np.random.default_rng(seed)
    poor = np.arange(n) % 3 == 0
    train = rng.normal(size=(features, n)) + 0.6 * poor
    return RankedFold(train, poor, rng.normal(size=(features, held)), np.zeros(features, bool), Seed(0))


def nearest_mean(x, y, new):
    return cosine_similarity(new, [x[y].mean(axis=0), x[~y].mean(axis=0)]) @ [1, -1]


def bayes(x, y, new):
    return GaussianNB(priors=[0.5, 0.5]).fit(x, y).predict_log_proba(new) @ [-1, 1]


def weighted_votes(shares, y):
    votes = shares / [1 - y.mean(), y.mean()]
    return votes[:, 1] / votes.sum(axis=1) - 0.5


def neighbours(x, y, new):
    return weighted_votes(KNeighborsClassifier(3, metric="cosine").fit(x, y).predict_proba(new), y)


def svm(x, y, new):
    return SVC(kernel=cosine_similarity, class_weight="balanced", tol=1e-8).fit(x, y).decision_function(new)


def correlation(x, y, new):
    trained, held = (np.corrcoef(x[~y].mean(axis=0), own)[0, 1:] for own in (x, new))
    return (trained[y].mean() + trained[~y].mean()) / 2 - held


def logistic(x, y, new):
    model = LogisticRegression(solver="newton-cholesky", tol=1e-12).fit(x, y)
    return model.decision_function(new) - np.log(y.sum() / (~y).sum())


# The SVM stops at libsvm's default tolerance, 0.001.
@pytest.mark.parametrize(
    ("name", "reference", "tolerance"),
    [
        ("nmc", nearest_mean, 1e-12),
        ("bayes", bayes, 1e-6),
        ("3nn", neighbours, 1e-11),
        ("svm", svm, 5e-3),
        ("correlation", correlation, 1e-8),
        ("logistic", logistic, 1e-6),
    ],
)
@pytest.mark.parametrize("seed", range(3))
def test_every_size_equals_a_fit_of_its_own(name, reference, tolerance, seed):
    fold = random_fold(seed)
    expected = [reference(fold.train[:size].T, fold.poor, fold.held[:size].T) for size in SIZES]
    np.testing.assert_allclose(CLASSIFIERS[name].scores(fold, SIZES), expected, atol=tolerance, rtol=0)


def test_svm_on_more_patients_than_it_optimises_at_once():
    fold = random_fold(0, n=600)
    expected = [svm(fold.train[:size].T, fold.poor, fold.held[:size].T) for size in SIZES]
    np.testing.assert_allclose(CLASSIFIERS["svm"].scores(fold, SIZES), expected, atol=5e-3, rtol=0)


def test_bayes_counts_discrete_features():
    rng = np.random.default_rng(0)
    x, new, y = rng.integers(3, size=(50, 4)), rng.integers(3, size=(20, 4)), np.arange(50) < 15
    fold = RankedFold(x.T * 0.7, y, new.T * 0.7, np.ones(4, bool), Seed(0))
    expected = CategoricalNB(fit_prior=False).fit(x, y).predict_log_proba(new) @ [-1, 1]
    np.testing.assert_allclose(CLASSIFIERS["bayes"].whole(fold), expected, atol=1e-12)


def test_tied_neighbours_share_the_vote():
    train, poor = np.array([[1.0, 2, 3, 4, -1, -2]]), np.array([1, 0, 0, 0, 1, 1], bool)
    fold = RankedFold(train, poor, np.array([[5.0]]), np.zeros(1, bool), Seed(0))
    assert CLASSIFIERS["3nn"].whole(fold) == pytest.approx([0.25 - 0.5])


def mixed_cosines(alpha, genes, chart, side):
    kernels = [cosine_similarity(getattr(fold, side).T, fold.train.T) for fold in (genes, chart)]
    return alpha * kernels[0] + (1 - alpha) * kernels[1]


def test_intermediate_integration_mixes_distances_posteriors_and_kernels():
    genes, chart = random_fold(0), random_fold(1, features=4)
    y, mixed = (
        genes.poor,
        {name: CLASSIFIERS[name].mixed(genes, chart, ALPHAS) for name in ("nmc", "bayes", "3nn", "svm")},
    )
    for row, alpha in enumerate(ALPHAS):
        train, held = (mixed_cosines(alpha, genes, chart, side) for side in ("train", "held"))
        machine = SVC(kernel="precomputed", class_weight="balanced", tol=1e-8).fit(train, y)
        np.testing.assert_allclose(mixed["svm"][row], machine.decision_function(held), atol=5e-3)
        nearest = KNeighborsClassifier(3, metric="precomputed").fit(2 - train, y)
        np.testing.assert_allclose(mixed["3nn"][row], weighted_votes(nearest.predict_proba(2 - held), y), atol=1e-11)
        means = [nearest_mean(fold.train.T, y, fold.held.T) for fold in (genes, chart)]
        np.testing.assert_allclose(mixed["nmc"][row], np.dot([alpha, 1 - alpha], means), atol=1e-12)
        posteriors = [1 / (1 + np.exp(-bayes(fold.train.T, y, fold.held.T))) for fold in (genes, chart)]
        np.testing.assert_allclose(mixed["bayes"][row] + 0.5, np.dot([alpha, 1 - alpha], posteriors), atol=1e-6)


def plain_tree(x, y, weights, new, depth):
    """Gini's index, with ties going to the first feature and the lowest threshold."""

    def impurity(side):
        return weights[side & y].sum() * weights[side & ~y].sum() / weights[side].sum()

    cuts = [(f, (a + b) / 2) for f in range(x.shape[1]) for a, b in pairwise(np.unique(x[:, f]))]
    scores = np.full(len(new), weights[y].sum() / weights.sum() - 0.5)
    if depth and 0 < y.mean() < 1 and cuts:
        f, cut = min(cuts, key=lambda own: round(impurity(left := x[:, own[0]] <= own[1]) + impurity(~left), 9))
        for side in (np.less_equal, np.greater):
            old, own = side(x[:, f], cut), side(new[:, f], cut)
            scores[own] = plain_tree(x[old], y[old], weights[old], new[own], depth - 1)
    return scores


@pytest.mark.parametrize("seed", range(3))
def test_trees_on_every_size_and_depth_equal_trees_of_their_own(seed):
    own = random_fold(seed, n=40, features=7)
    fold = RankedFold(own.train.round(), own.poor, own.held, own.discrete, own.seed)
    weights = np.where(fold.poor, 1 / fold.poor.mean(), 1 / (1 - fold.poor.mean()))
    by_size = [plain_tree(fold.train[:k].T, fold.poor, weights, fold.held[:k].T, 99) for k in range(1, 8)]
    np.testing.assert_allclose(CLASSIFIERS["tree2"].scores(fold, np.arange(1, 8)), by_size, atol=1e-12)
    by_depth = [plain_tree(fold.train.T, fold.poor, weights, fold.held.T, depth) for depth in range(1, 5)]
    np.testing.assert_allclose(CLASSIFIERS["tree1"].scores(fold, np.arange(1, 5)), by_depth, atol=1e-12)


def test_shallow_trees_equal_scikit_learn():
    fold = random_fold(0, n=400, features=6)  # large nodes, since it breaks ties between splits at random
    trees = [DecisionTreeClassifier(max_depth=depth, class_weight="balanced", random_state=0) for depth in (1, 2, 3)]
    expected = [tree.fit(fold.train.T, fold.poor).predict_proba(fold.held.T)[:, 1] - 0.5 for tree in trees]
    np.testing.assert_allclose(CLASSIFIERS["tree1"].scores(fold, np.arange(1, 4)), expected, atol=1e-12)
    assert set(CLASSIFIERS["tree1"].used(fold, 1)) == {trees[0].tree_.feature[0]}


@pytest.mark.parametrize("hidden", committee.HIDDEN_NODES)
def test_a_network_trains_as_an_mlp_does(hidden):
    fold, decay = random_fold(0, features=5), 0.01
    members = np.random.default_rng(0).random((60, 2)) < 0.7
    start = committee.Networks.random(5, hidden, 2, np.random.default_rng(1))
    ours = start.trained(committee.with_ones(fold.train), fold.poor, members, np.array([0.0, decay]))[0]
    x, y = fold.train.T[members[:, 1]], fold.poor[members[:, 1]]
    peer = MLPClassifier(
        (hidden,) * bool(hidden), "tanh", solver="sgd", alpha=decay * len(y), momentum=0.1, nesterovs_momentum=False
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        peer.partial_fit(x, y, classes=[False, True])
        layers = [start.inner[..., 1].T] * bool(hidden) + [start.outer[:, 1:]]
        peer.coefs_ = [layer[:-1].astype(float) for layer in layers]
        peer.intercepts_ = [layer[-1].astype(float) for layer in layers]
        peer._optimizer.velocities = [0 * velocity for velocity in peer._optimizer.velocities]
        for epoch in range(50):
            peer._optimizer.learning_rate = 0.5 * 0.98**epoch
            peer.partial_fit(x, y)
    found = ours.forward(committee.with_ones(fold.held))[1][:, 1] + 0.5
    np.testing.assert_allclose(found, peer.predict_proba(fold.held.T)[:, 1], atol=1e-5)  # single precision


def test_features_are_ranked_by_scipys_p_values_among_each_folds_patients():
    rng = np.random.default_rng(0)
    poor, discrete = np.arange(70) < 25, np.arange(30) >= 24
    values = rng.normal(size=(30, 70)) + 0.3 * poor
    values[discrete], values[3], values[29] = values[discrete].round(), 0.0, 1.0
    members = rng.random((3, 70)) < 0.8
    features = FeatureTable(values, np.arange(30), discrete, discrete)
    varying = np.delete(np.arange(30), [3, 29])
    for own, few, every in zip(
        members, rank(features, poor, members, 5), rank(features, poor, members, 99), strict=True
    ):
        p = np.array(
            [
                stats.chi2_contingency(stats.contingency.crosstab(values[f, own], poor[own]).count, correction=False)[1]
                if discrete[f]
                else stats.ttest_ind(values[f, own & poor], values[f, own & ~poor]).pvalue
                for f in varying
            ]
        )
        np.testing.assert_array_equal(every.rows, varying[p.argsort()])
        np.testing.assert_allclose(every.p, np.sort(p), rtol=1e-9)
        np.testing.assert_array_equal(few.rows, every.rows[:5])
