"""Samples that come from one person. Outcomes play no part in this."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from jointomics.arrays import Ints
from jointomics.errors import count, some
from jointomics.preprocess.labels import value_name
from jointomics.preprocess.profile_matches import matching_profiles
from jointomics.preprocess.tcga import parse_barcode
from jointomics.study.cohort import Cohort
from jointomics.study.study import Study

BY_KEY, BY_BARCODE, BY_PROFILE = "patient key", "TCGA barcode", "profile"

Sample = tuple[str, str]
"""The name of a cohort, and a sample id."""


class Pair(NamedTuple):
    """Two samples of one person. Only a match of profiles has a ``correlation``."""

    cohort: str
    sample: str
    other_cohort: str
    other_sample: str
    evidence: str
    correlation: float = np.nan


@dataclass(frozen=True, eq=False)
class Duplicates:
    """``persons`` numbers each cohort's samples by person. ``notes`` name the repeats, if there are any."""

    persons: dict[str, Ints]
    notes: list[str]
    pairs: Sequence[Pair] = ()


def identify_patients(study: Study) -> Duplicates:
    """Link samples by the ``patient`` key, a TCGA barcode or their profiles. Other equal ids are only reported."""
    cohorts = sorted(study, key=lambda cohort: cohort.name)
    samples = [(cohort.name, sample) for cohort in cohorts for sample in cohort.samples]
    people = _People(samples)
    pairs = [pair for pair in (*_named_alike(cohorts), *_measured_alike(cohorts)) if people.join(pair)]
    persons = {c.name: np.array([people.number((c.name, sample)) for sample in c.samples]) for c in study}
    return Duplicates(persons, [*_repeat_notes(pairs), *_equal_id_notes(samples, people)], pairs)


class _People:
    """Disjoint sets of samples."""

    def __init__(self, samples: Sequence[Sample]) -> None:
        self._places = {sample: place for place, sample in enumerate(samples)}
        self._parents = list(range(len(samples)))

    def number(self, sample: Sample) -> int:
        place, parents = self._places[sample], self._parents
        while parents[place] != place:
            parents[place] = parents[parents[place]]
            place = parents[place]
        return place

    def join(self, pair: Pair) -> bool:
        """Whether this is news."""
        first, second = sorted(map(self.number, [(pair.cohort, pair.sample), (pair.other_cohort, pair.other_sample)]))
        self._parents[second] = first
        return first != second


def _named_alike(cohorts: Sequence[Cohort]) -> Iterator[Pair]:
    first_seen: dict[str, Sample] = {}
    for cohort in cohorts:
        for sample, name, evidence in _names(cohort):
            first = first_seen.setdefault(name, (cohort.name, sample))
            if first != (cohort.name, sample):
                yield Pair(*first, cohort.name, sample, evidence)


def _names(cohort: Cohort) -> Iterator[tuple[str, str, str]]:
    """Each sample with each name of its person, and where that name comes from."""
    if cohort.patient is not None:
        for sample, key in cohort.patient.dropna().items():
            if name := value_name(key).strip():
                yield sample, _barcode(name) or name, BY_KEY
    for sample in cohort.samples:
        if barcode := _barcode(sample):
            yield sample, barcode, BY_BARCODE


def _barcode(text: str) -> str | None:
    barcode = parse_barcode(text)
    return None if barcode is None else barcode.patient


def _measured_alike(cohorts: Sequence[Cohort]) -> Iterator[Pair]:
    for cohort, row, other, other_row, correlation in matching_profiles(cohorts):
        yield Pair(cohort.name, cohort.samples[row], other.name, other.samples[other_row], BY_PROFILE, correlation)


def _repeat_notes(pairs: Sequence[Pair]) -> Iterator[str]:
    for evidence in (BY_KEY, BY_BARCODE, BY_PROFILE):
        found = [f"{p.cohort} {p.sample} = {p.other_cohort} {p.other_sample}" for p in pairs if p.evidence == evidence]
        if found:
            what = "probably of one tumour" if evidence == BY_PROFILE else "of one patient"
            yield f"{count(len(found), 'pair')} of duplicate samples, {what}, by {evidence}: {some(found)}."


def _equal_id_notes(samples: Sequence[Sample], people: _People) -> Iterator[str]:
    owners: dict[str, dict[int, str]] = defaultdict(dict)
    for cohort, sample in samples:
        owners[sample][people.number((cohort, sample))] = cohort
    if shared := {sample: cohorts for sample, cohorts in owners.items() if len(cohorts) > 1}:
        cohorts = sorted({cohort for own in shared.values() for cohort in own.values()})
        yield (
            f"The cohorts {some(cohorts)} share {count(len(shared), 'sample id')} ({some(shared, 3)}), taken to be "
            "different patients. If they are the same, name that column with the patient key."
        )
