"""Which models are compared, and on which patients."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from jointomics.analyses.validate.tested_models import MODEL_COLUMNS, Place, TestedModel

MOST_MODELS_PAIRED = 24


@dataclass(frozen=True, eq=False)
class ModelPair:
    """Two models on the same patients. ``whole`` is the first as it was tested, before it was cut down to those."""

    first: TestedModel
    second: TestedModel
    whole: TestedModel


def model_pairs(models: Sequence[TestedModel]) -> list[ModelPair]:
    """Gene models with one another, and each with the clinical model on the patients whose chart was recorded."""
    # Many pairs cut a model down in the same way. Sharing the object lets it be measured once.
    cut_down: dict[tuple[TestedModel, frozenset[Place], bool], TestedModel] = {}
    recorded = {model: model.recorded_patients() for model in models if model.is_clinical}
    pairs = []
    for first, second in _compared(models):
        if second.is_clinical:
            candidates = recorded[second]
        else:
            candidates = {place: np.ones(len(tested.rows), np.bool_) for place, tested in second.places.items()}
        patients = {place: kept for place, kept in candidates.items() if place in first.places}
        both = []
        for model in (first, second):
            key = (model, frozenset(patients), second.is_clinical)
            if key not in cut_down:
                cut_down[key] = model.on(patients)
            both.append(cut_down[key])
        pairs.append(ModelPair(both[0], both[1], first))
    return pairs


def _compared(models: Sequence[TestedModel]) -> Iterator[tuple[TestedModel, TestedModel]]:
    genomic = [model for model in models if not model.is_clinical]
    if len(genomic) <= MOST_MODELS_PAIRED:
        for first, second in combinations(genomic, 2):
            differences = sum(first.labels.get(name) != second.labels.get(name) for name in MODEL_COLUMNS)
            if differences == 1 or first.is_best or second.is_best:
                yield first, second
    else:
        # The reference is fixed before any test outcome is seen.
        reference = next((model for model in genomic if model.is_best), genomic[0])
        yield from ((model, reference) for model in genomic if model is not reference)
    for clinical in models:
        if clinical.is_clinical:
            yield from ((model, clinical) for model in genomic)
