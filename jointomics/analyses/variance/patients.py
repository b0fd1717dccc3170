"""The one set of patients on which all models of ``variance`` are compared."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from jointomics.arrays import Bools, Ints
from jointomics.errors import InputError, count, some
from jointomics.learners.multikernel.terms import EXPRESSION, Model
from jointomics.study.cohort import Cohort
from jointomics.study.study import Study


def common_patients(
    study: Study, models: Sequence[Model], persons: Mapping[str, Ints] | None
) -> tuple[Study, list[str]]:
    """Those who have everything that any model needs, each of the ``persons`` once, and notes on the others."""
    kept = {cohort.name: np.ones(len(cohort), bool) for cohort in study}
    notes = []

    def require(holds: Callable[[Cohort], Bools], otherwise: str) -> None:
        lost = []
        for cohort in sorted(study, key=lambda cohort: cohort.name):
            failing = kept[cohort.name] & ~holds(cohort)
            kept[cohort.name] &= ~failing
            lost += list(cohort.samples[failing])
        if not any(own.any() for own in kept.values()):
            raise InputError(
                f"No patient is left for these models, after leaving out those {otherwise}. Choose others."
            )
        if lost:
            notes.append(f"{count(len(lost), 'patient')} {otherwise} left out of every model: {some(lost, 3)}.")

    require(_informative, "censored at time 0")
    for layer in dict.fromkeys(layer for model in models for layer in model.layers if layer != EXPRESSION):
        require(_measured_in(layer), f"without {layer}")
    for treatment in dict.fromkeys(name for model in models for name in model.treatments):
        require(_recorded(treatment), f"without a value of {treatment}")
    if persons is not None:
        require(_first_of_person(persons, kept), "sampled a second time")

    if not all(own.all() for own in kept.values()):
        study = study.with_cohorts(c.subset(np.flatnonzero(kept[c.name])) for c in study if kept[c.name].any())
    if at_zero := int(np.count_nonzero(study.view().outcome.time == 0)):
        notes.append(
            f"{count(at_zero, 'event')} at time 0 fitted at half the shortest positive time, for the logarithm."
        )
    return study, notes


def _informative(cohort: Cohort) -> Bools:
    outcome = cohort.require_outcome()
    return outcome.event | (outcome.time > 0)


def _measured_in(layer: str) -> Callable[[Cohort], Bools]:
    return lambda cohort: cohort.samples.isin(cohort.layers[layer].samples if layer in cohort.layers else [])


def _recorded(column: str) -> Callable[[Cohort], Bools]:
    return lambda cohort: cohort.clinical.reindex(columns=[column])[column].notna().to_numpy()


def _first_of_person(persons: Mapping[str, Ints], kept: Mapping[str, Bools]) -> Callable[[Cohort], Bools]:
    """Two samples with one outcome and nearly one profile would pass for a strong effect of the layer."""
    seen: set[int] = set()

    def first(cohort: Cohort) -> Bools:
        new = np.zeros(len(cohort), bool)
        for row in np.flatnonzero(kept[cohort.name]):
            new[row] = persons[cohort.name][row] not in seen
            seen.add(persons[cohort.name][row])
        return new

    return first
