"""The classifiers by name."""

from jointomics.models.classifiers.bayes import Bayes
from jointomics.models.classifiers.classifier import Classifier
from jointomics.models.classifiers.committee import Committee
from jointomics.models.classifiers.correlation import Correlation
from jointomics.models.classifiers.features import CLINICAL, EXPRESSION
from jointomics.models.classifiers.hybrid import HybridTree
from jointomics.models.classifiers.logistic import Logistic
from jointomics.models.classifiers.nearest_mean import NearestMean
from jointomics.models.classifiers.neighbours import Neighbours
from jointomics.models.classifiers.svm import SupportVectors
from jointomics.models.classifiers.trees import DepthTunedTree, UnprunedTree

CLASSIFIERS: dict[str, Classifier] = {
    classifier.name: classifier
    for classifier in (
        NearestMean(),
        Bayes(),
        Neighbours(),
        SupportVectors(),
        DepthTunedTree(),
        UnprunedTree(),
        HybridTree(root=CLINICAL),
        HybridTree(root=EXPRESSION),
        Correlation(),
        Committee(),
        Logistic(),
    )
}

INTERMEDIATE_FORMS = dict.fromkeys(["tree1", "tree2"], ("hybrid-c", "hybrid-e"))
"""The classifiers that stand in for those which cannot mix two data types themselves."""
