"""The classifiers by name."""

from jointomics.analyses.classify.classifiers.bayes import Bayes
from jointomics.analyses.classify.classifiers.classifier import Classifier
from jointomics.analyses.classify.classifiers.committee import Committee
from jointomics.analyses.classify.classifiers.correlation import Correlation
from jointomics.analyses.classify.classifiers.features import CLINICAL, EXPRESSION
from jointomics.analyses.classify.classifiers.hybrid import HybridTree
from jointomics.analyses.classify.classifiers.logistic import Logistic
from jointomics.analyses.classify.classifiers.nearest_mean import NearestMean
from jointomics.analyses.classify.classifiers.neighbours import Neighbours
from jointomics.analyses.classify.classifiers.svm import SupportVectors
from jointomics.analyses.classify.classifiers.trees import DepthTunedTree, UnprunedTree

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
