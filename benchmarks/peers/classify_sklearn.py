"""The classifiers of ``classify`` as a user of scikit-learn would build them."""

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, RepeatedStratifiedKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import Normalizer
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier


class HybridTree(ClassifierMixin, BaseEstimator):
    """Nearest centroids on the ``clinical`` last columns at the root, and on the genes below."""

    def __init__(self, clinical, depth=1, root=True):
        self.clinical, self.depth, self.root = clinical, depth, root

    def _columns(self, x):
        return x[:, -self.clinical :] if self.root else x[:, : -self.clinical]

    def fit(self, x, y):
        self.classes_, self.call_, self.children_ = np.unique(y), y.mean() > 0.5, {}
        if self.depth and len(y) >= 10 and len(self.classes_) > 1:
            self.split_ = _filtered(NearestCentroid(), k=self.clinical if self.root else 100).fit(self._columns(x), y)
            sides = self.split_.predict(self._columns(x))
            for side in np.unique(sides):
                child = HybridTree(self.clinical, self.depth - 1, root=False)
                self.children_[side] = child.fit(x[sides == side], y[sides == side])
        return self

    def predict(self, x):
        calls = np.full(len(x), self.call_)
        sides = self.split_.predict(self._columns(x)) if self.children_ else None
        for side, child in self.children_.items():
            if (sides == side).any():
                calls[sides == side] = child.predict(x[sides == side])
        return calls


def _filtered(*steps, k=10):
    return Pipeline([("filter", SelectKBest(k=k)), *((f"step{number}", step) for number, step in enumerate(steps))])


def search(name, sizes, clinical):
    """The inner loop of one outer fold."""
    if name == "tree1":
        model, grid = DecisionTreeClassifier(class_weight="balanced"), {"max_depth": range(1, 11)}
    elif name == "hybrid-c":
        model, grid = HybridTree(clinical), {"depth": range(1, 6)}
    else:
        steps = {
            "nmc": [Normalizer(), NearestCentroid()],
            "correlation": [Normalizer(), NearestCentroid()],  # the nearest that it has
            "bayes": [GaussianNB(priors=[0.5, 0.5])],
            "3nn": [KNeighborsClassifier(3, metric="cosine")],
            "svm": [Normalizer(), SVC(kernel="linear", class_weight="balanced")],
            "tree2": [DecisionTreeClassifier(class_weight="balanced")],
            "logistic": [LogisticRegression()],
        }
        model, grid = _filtered(*steps[name]), {"filter__k": sizes}
    return GridSearchCV(model, grid, scoring="balanced_accuracy", cv=10)


def committee(x, y, repeats):
    """The 12 designs for one left-out patient, on ``repeats`` of the 20 x 3 splits."""
    for train, held in RepeatedStratifiedKFold(n_splits=3, n_repeats=repeats, random_state=0).split(x, y):
        for hidden, decay, epochs in ((h, d, e) for h in ((), (2,), (3,)) for d in (0, 0.01) for e in (50, 100)):
            settings = {"learning_rate_init": 0.5, "momentum": 0.1, "max_iter": epochs, "n_iter_no_change": epochs}
            network = MLPClassifier(hidden, "tanh", solver="sgd", alpha=decay * len(train), random_state=0, **settings)
            network.fit(x[train], y[train]).predict_proba(x[held])
