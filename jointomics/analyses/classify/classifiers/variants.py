"""From the classifiers and integrations that a user names to the pairs that can be run."""

from collections.abc import Sequence
from typing import Any

from jointomics.analyses.classify.classifiers.catalogue import CLASSIFIERS, INTERMEDIATE_FORMS
from jointomics.analyses.classify.classifiers.classifier import INTERMEDIATE, Classifier
from jointomics.analyses.classify.classifiers.estimator import Estimator
from jointomics.analyses.classify.classifiers.features import EXPRESSION
from jointomics.analyses.classify.classifiers.method import Variant
from jointomics.errors import InputError, some

NO_COVARIATES = "List covariates in the study file, or name them with --covariate."


def wrapped(estimators: Sequence[Any]) -> list[Classifier]:
    """Named by their class, and numbered where that repeats."""
    names = [type(estimator).__name__ for estimator in estimators]
    return [
        Estimator(estimator, name if names.count(name) == 1 else f"{name}-{names[: place + 1].count(name)}")
        for place, (estimator, name) in enumerate(zip(estimators, names, strict=True))
    ]


def variants_of(
    classifiers: Sequence[Classifier], integrations: Sequence[str], has_covariates: bool
) -> tuple[list[Variant], list[str]]:
    """The pairs, and notes on what was passed over. A classifier with one possible integration always gets it."""
    variants: list[Variant] = []
    notes = []
    for classifier in classifiers:
        wanted = classifier.possible if len(classifier.possible) == 1 else integrations or classifier.usual
        if not has_covariates and (clinical := [own for own in wanted if own != EXPRESSION]):
            if integrations or EXPRESSION not in wanted:
                raise InputError(
                    f"{classifier.name} with the integration {some(clinical)} needs clinical data. {NO_COVARIATES}"
                )
            notes.append(f"The study has no covariates, so only expression was used. {NO_COVARIATES}")
            wanted = [EXPRESSION]
        own = [(classifier, name) for name in wanted if name in classifier.possible]
        if INTERMEDIATE in wanted and INTERMEDIATE not in classifier.possible:
            forms = INTERMEDIATE_FORMS.get(classifier.name, ())
            own += [(CLASSIFIERS[name], INTERMEDIATE) for name in forms]
            if not own:
                raise InputError(f"{classifier.name} has no intermediate integration. Choose early or a late one.")
            if integrations and not forms:
                notes.append(f"{classifier.name} has no intermediate integration.")
        variants += own
    return list(dict.fromkeys(variants)), notes
