"""The classifiers by name, and the pairs of classifier and integration that a user's choices ask for."""

from collections.abc import Mapping, Sequence
from typing import Any

from jointomics.analyses.classify.classifiers.bayes import Bayes
from jointomics.analyses.classify.classifiers.classifier import INTERMEDIATE, Classifier
from jointomics.analyses.classify.classifiers.committee import Committee
from jointomics.analyses.classify.classifiers.correlation import Correlation
from jointomics.analyses.classify.classifiers.features import CLINICAL, EXPRESSION
from jointomics.analyses.classify.classifiers.fixed_index import INDICES, PublishedIndex
from jointomics.analyses.classify.classifiers.hybrid import HybridTree
from jointomics.analyses.classify.classifiers.logistic import Logistic
from jointomics.analyses.classify.classifiers.method import Variant
from jointomics.analyses.classify.classifiers.nearest_mean import NearestMean
from jointomics.analyses.classify.classifiers.neighbours import Neighbours
from jointomics.analyses.classify.classifiers.outside import OutsideClassifier
from jointomics.analyses.classify.classifiers.svm import SupportVectors
from jointomics.analyses.classify.classifiers.trees import DepthTunedTree, UnprunedTree
from jointomics.described import by_name, resolve
from jointomics.errors import InputError, some

CLASSIFIERS: dict[str, Classifier] = by_name(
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

NO_COVARIATES = "List covariates in the study file, or name them with --covariate."


def classifiers_of(given: Any) -> tuple[list[Classifier], list[PublishedIndex]]:
    """From a name, a scikit-learn classifier, a list of these, or a mapping that names them.

    Return those that learn, and the published indices.
    """
    catalogue: dict[str, Classifier | PublishedIndex] = {**CLASSIFIERS, **INDICES}
    chosen = resolve("classifier", given, catalogue, OutsideClassifier)
    outside = [member for member in chosen if isinstance(member, OutsideClassifier)]
    if not isinstance(given, Mapping):  # estimators of one class are numbered from 1
        classes = [type(member.estimator).__name__ for member in outside]
        for place, (member, name) in enumerate(zip(outside, classes, strict=True)):
            if classes.count(name) > 1:
                member.name = f"{name}-{classes[: place + 1].count(name)}"
    learning = [member for member in chosen if isinstance(member, Classifier)]
    return learning, [member for member in chosen if isinstance(member, PublishedIndex)]


def variants_of(
    classifiers: Sequence[Classifier], integrations: Sequence[str], has_covariates: bool
) -> tuple[list[Variant], list[str]]:
    """Return the pairs that can be run, and notes on those that were passed over."""
    variants: list[Variant] = []
    notes = []
    for classifier in classifiers:
        wanted = integrations or classifier.usual
        if len(classifier.possible) == 1:
            wanted = classifier.possible

        with_chart = [name for name in wanted if name != EXPRESSION]
        if with_chart and not has_covariates:
            if integrations or EXPRESSION not in wanted:
                raise InputError(
                    f"{classifier.name} with the integration {some(with_chart)} needs clinical data. {NO_COVARIATES}"
                )
            notes.append(f"The study has no covariates, so only expression was used. {NO_COVARIATES}")
            wanted = [EXPRESSION]

        pairs = [(classifier, name) for name in wanted if name in classifier.possible]
        if INTERMEDIATE in wanted and INTERMEDIATE not in classifier.possible:
            pairs += [(CLASSIFIERS[name], INTERMEDIATE) for name in classifier.intermediate_forms]
            if not pairs:
                raise InputError(f"{classifier.name} has no intermediate integration. Choose early or a late one.")
            if integrations and not classifier.intermediate_forms:
                notes.append(f"{classifier.name} has no intermediate integration.")
        variants += pairs
    return list(dict.fromkeys(variants)), notes
