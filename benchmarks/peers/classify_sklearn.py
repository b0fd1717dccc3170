"""The classifiers of ``classify`` as a user of scikit-learn who cares about time would build them.

Each inner fold ranks the genes once. A plain loop then tries the sizes, with the library's checks turned off.
"""

import numpy as np
from sklearn import config_context
from sklearn.feature_selection import f_classif
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import RepeatedStratifiedKFold, StratifiedKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier


def _unit(x):
    return x / np.maximum(np.linalg.norm(x, axis=-1, keepdims=True), 1e-300)


def _ranking(x, y):
    return np.argsort(-np.nan_to_num(f_classif(x, y)[0]))


# These three are a line of numpy each, which is many times faster than an estimator.
def nearest_mean(x, y, new):
    return new @ (_unit(x[y].mean(axis=0)) - _unit(x[~y].mean(axis=0))) > 0


def neighbours(x, y, new):
    nearest = np.argpartition(-new @ _unit(x).T, 3, axis=1)[:, :3]
    return y[nearest].mean(axis=1) > y.mean()


def correlation(x, y, new):
    profile = x[~y].mean(axis=0)
    trained, held = (_unit(z - z.mean(axis=1, keepdims=True)) @ _unit(profile - profile.mean()) for z in (x, new))
    return held < (trained[y].mean() + trained[~y].mean()) / 2


BY_SIZE = {
    "nmc": nearest_mean,
    "3nn": neighbours,
    "correlation": correlation,
    "bayes": lambda x, y, new: GaussianNB(priors=[0.5, 0.5]).fit(x, y).predict(new),
    "svm": lambda x, y, new: SVC(kernel="linear", class_weight="balanced").fit(_unit(x), y).predict(_unit(new)),
    "tree2": lambda x, y, new: DecisionTreeClassifier(class_weight="balanced").fit(x, y).predict(new),
    "logistic": lambda x, y, new: LogisticRegression().fit(x, y).predict(new),
}


def tree_by_depth(x, y, new, depths=10):
    """One tree serves every depth: a patient's call is that of the node that their path has reached."""
    tree = DecisionTreeClassifier(class_weight="balanced", max_depth=depths).fit(x, y)
    paths, calls = tree.decision_path(new), tree.tree_.value[:, 0, 1] > 0.5
    reached = np.minimum(paths.indptr[:-1] + np.arange(1, depths + 1)[:, None], paths.indptr[1:] - 1)
    return calls[paths.indices[reached]]


def hybrid_by_depth(x, y, new, clinical, depths=5, root=True):
    """Nearest means on the ``clinical`` last columns at the root, and on the best 100 genes below."""
    calls = np.full((depths + 1, len(new)), y.mean() > 0.5)
    if depths and len(new) and len(y) >= 10 and 0 < y.mean() < 1:
        columns = np.arange(-clinical, 0) if root else _ranking(x[:, :-clinical], y)[:100]
        sides, new_sides = (nearest_mean(x[:, columns], y, z[:, columns]) for z in (x, new))
        for side in np.unique(sides):
            old, arriving = sides == side, new_sides == side
            calls[1:, arriving] = hybrid_by_depth(x[old], y[old], new[arriving], clinical, depths - 1, root=False)
    return calls


def _calls_by_setting(name, x, y, new, sizes, clinical):
    if name == "tree1":
        return tree_by_depth(x, y, new)
    if name == "hybrid-c":
        return hybrid_by_depth(x, y, new, clinical)[1:]
    best = _ranking(x, y)[: max(sizes)]
    x, new = x[:, best], new[:, best]
    return np.array([BY_SIZE[name](x[:, :size], y, new[:, :size]) for size in sizes])


def outer_fold(name, x, y, new, sizes, clinical):
    """Tune in ten inner folds, refit, and call the new patients."""
    with config_context(assume_finite=True, skip_parameter_validation=True):
        folds = list(StratifiedKFold(10).split(x, y))
        calls = np.hstack([_calls_by_setting(name, x[a], y[a], x[b], sizes, clinical) for a, b in folds])
        truth = np.concatenate([y[held] for _, held in folds])
        best = np.argmin(calls[:, ~truth].mean(axis=1) - calls[:, truth].mean(axis=1))
        if name in BY_SIZE:
            return _calls_by_setting(name, x, y, new, [sizes[best]], clinical)[0]
        return _calls_by_setting(name, x, y, new, sizes, clinical)[best]


def committee(x, y, repeats):
    """The 12 designs for one left-out patient, on ``repeats`` of the 20 x 3 splits. Training resumes at epoch 50."""
    settings = {"learning_rate_init": 0.5, "momentum": 0.1, "max_iter": 50, "n_iter_no_change": 100, "shuffle": False}
    with config_context(assume_finite=True, skip_parameter_validation=True):
        for train, held in RepeatedStratifiedKFold(n_splits=3, n_repeats=repeats, random_state=0).split(x, y):
            for hidden, decay in ((h, d) for h in ((), (2,), (3,)) for d in (0, 0.01)):
                network = MLPClassifier(
                    hidden, "tanh", solver="sgd", alpha=decay * len(train), warm_start=True, random_state=0, **settings
                )
                for _ in range(2):
                    network.fit(x[train], y[train]).predict_proba(x[held])
