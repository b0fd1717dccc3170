"""Who is trained on and who is tested."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations, permutations

import numpy as np

from jointomics.arrays import Ints
from jointomics.errors import InputError, count, some
from jointomics.parallel.seeds import Seed
from jointomics.study.study import Selection, StudyData

CV = "cv"
EXTERNAL = "external"
LEAVE_PATIENT_OUT = "leave-patient-out"


@dataclass(frozen=True, eq=False)
class Split:
    """Without test patients it is a plain fit. ``labels`` are further columns, such as ``repeat`` and ``fold``."""

    design: str
    train: Selection
    test: Selection = field(default_factory=dict)
    labels: Mapping[str, object] = field(default_factory=dict)

    @property
    def columns(self) -> dict[str, object]:
        return {"train": "+".join(self.train), "test": "+".join(self.test), **self.labels}

    @property
    def tests(self) -> list[Split]:
        """What is judged, one row each. An external split has one fit, which each cohort tests on its own."""
        if self.design != EXTERNAL:
            return [self]
        return [replace(self, test={name: rows}) for name, rows in self.test.items()]

    def seed(self, root: Seed) -> Seed:
        """The same whichever other splits, designs or methods are run."""
        return root.child(sorted(self.train), sorted(self.test), sorted(self.labels.items()))


def plain_fit(study: StudyData) -> Split:
    return Split("all", study.everyone())


def hold_out(study: StudyData, design: str, test: Sequence[str]) -> Split:
    train = [name for name in study.names if name not in test]
    if not train:
        raise InputError(
            f"Holding out {count(len(test), 'cohort')} of {len(study)} leaves none to train on. Hold out fewer, "
            "or split patients with the design cv."
        )
    return Split(design, study.everyone(train), study.everyone(name for name in study.names if name in test))


def external(study: StudyData, train: Sequence[str], test: Sequence[str]) -> Split:
    """Without ``test``, every other cohort is tested."""
    both = [name for name in train if name in test]
    if both:
        raise InputError(f"The cohort {some(both)} is named for training and for testing. Keep it on one side.")
    tested = [name for name in study.names if name not in train and (name in test or not test)]
    if not tested:
        raise InputError("Training on every cohort leaves none to test. Train on fewer, or use the design cv.")
    return Split(EXTERNAL, study.everyone(name for name in study.names if name in train), study.everyone(tested))


def _leave_out(design: str, size: int) -> Callable[[StudyData], list[Split]]:
    def splits(study: StudyData) -> list[Split]:
        return [hold_out(study, design, test) for test in combinations(study.names, min(size, len(study)))]

    return splits


def _pairwise(study: StudyData) -> list[Split]:
    if len(study) < 2:
        raise InputError("The design pairwise needs two cohorts or more. Split patients with the design cv.")
    pairs = permutations(study.names, 2)
    return [Split("pairwise", study.everyone([train]), study.everyone([test])) for test, train in pairs]


COHORT_DESIGNS: dict[str, Callable[[StudyData], list[Split]]] = {
    "leave-one-out": _leave_out("leave-one-out", 1),
    "leave-two-out": _leave_out("leave-two-out", 2),
    "pairwise": _pairwise,
}


def cross_validation(
    study: StudyData, folds: int, repeats: int, seed: Seed, classes: Mapping[str, Ints] | None = None
) -> list[Split]:
    """Folds stratified by cohort and by ``classes``, which default to the events."""
    if folds > sum(map(len, study)):
        raise InputError(f"{folds} folds are more than the study's {count(sum(map(len, study)), 'patient')}.")
    classes = classes or {cohort.name: cohort.require_outcome().event.astype(np.int64) for cohort in study}
    splits = []
    for repeat in range(1, repeats + 1):
        fold_of = deal_folds(classes, folds, seed, repeat)
        for fold in range(folds):
            train = _patients((name, fold_of[name] != fold) for name in study.names)
            test = _patients((name, fold_of[name] == fold) for name in study.names)
            splits.append(Split(CV, train, test, {"repeat": repeat, "fold": fold + 1}))
    return splits


def deal_folds(classes: Mapping[str, Ints], folds: int, seed: Seed, repeat: int = 1) -> dict[str, Ints]:
    """Each patient's fold, by cohort. Patients are shuffled, sorted by class, and dealt out like cards."""
    fold_of, dealt = {}, 0
    for name in sorted(classes):
        shuffled = seed.child("folds", name, repeat).generator().permutation(len(classes[name]))
        by_class = shuffled[np.argsort(classes[name][shuffled], kind="stable")]
        fold_of[name] = (dealt + by_class.argsort()) % folds
        dealt += len(by_class)
    return fold_of


def leave_patient_out(study: StudyData) -> list[Split]:
    held_out = [(cohort.name, row) for cohort in study for row in range(len(cohort))]
    splits = []
    for fold, (name, row) in enumerate(held_out, start=1):
        train = _patients((c.name, np.arange(len(c)) != (row if c.name == name else -1)) for c in study)
        splits.append(Split(LEAVE_PATIENT_OUT, train, {name: np.array([row])}, {"fold": fold}))
    return splits


def _patients(masks: Iterator[tuple[str, np.ndarray]]) -> Selection:
    return {name: np.flatnonzero(mask) for name, mask in masks if mask.any()}
