"""Samples that come from one person, and the one rule by which a person counts once. Outcomes link nobody."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from jointomics.arrays import Ints
from jointomics.errors import InputError, count, some
from jointomics.preprocess.barcodes import parse_barcode
from jointomics.preprocess.labels import value_name
from jointomics.preprocess.profile_matches import FURTHER_COPY, Match, matching_profiles
from jointomics.preprocess.shared_patients import refuse_doubtful_identities
from jointomics.preprocess.tissue import preference
from jointomics.study.cohort import CohortData
from jointomics.study.study import StudyData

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
    """Who is who in a study.

    Attributes
    ----------
    persons
        For each cohort, a number for each sample. Equal numbers mean one person.
    notes
        They name the repeats, and end with ``unsearched``.
    pairs
        The links that were found.
    unsearched
        A sentence on the cohorts in which profiles could not be compared, or "".
    samples
        The ids that ``persons`` stand for.
    """

    persons: dict[str, Ints]
    notes: list[str]
    pairs: Sequence[Pair]
    unsearched: str
    samples: dict[str, pd.Index]

    def within(self, study: StudyData) -> Duplicates:
        """For a study that holds some of the same samples."""
        persons = {c.name: self.persons[c.name][self.samples[c.name].get_indexer(c.samples)] for c in study}
        return replace(self, persons=persons, samples={cohort.name: cohort.samples for cohort in study})


def identify_patients(study: StudyData) -> Duplicates:
    """Link samples by the ``patient`` key, a barcode or their profiles. Other equal ids are only reported."""
    cohorts = sorted(study, key=lambda cohort: cohort.name)
    matches, unsearched = matching_profiles(cohorts)
    person_of, pairs = _persons(cohorts, [*_named_alike(cohorts), *map(_pair_of, matches)])
    persons = {c.name: np.array([person_of[c.name, sample] for sample in c.samples.tolist()]) for c in study}
    notes = [*_repeat_notes(pairs), *_equal_id_notes(person_of)]
    if unsearched:
        notes.append(unsearched)
    return Duplicates(persons, notes, pairs, unsearched, {cohort.name: cohort.samples for cohort in study})


def each_person_once[AnyStudy: StudyData](
    study: AnyStudy, *, keep_duplicates: bool = False, tested: Sequence[str] = (), all_training: bool = False
) -> tuple[AnyStudy, Duplicates]:
    """The study with one sample of each person, and who is who in it.

    Samples that a patient key or a barcode links are one person. The one that stays is in a ``tested`` cohort, then
    the primary tumour, then the first by cohort and id.

    A match of profiles is only probable, so it may cost a training patient but never a test patient: the engine keeps
    such a pair off the two sides of a split. With ``all_training`` there are no two sides, and it counts once here.
    """
    duplicates = identify_patients(study)
    if not keep_duplicates:
        refuse_doubtful_identities(list(study), duplicates.persons)
    links = [pair for pair in duplicates.pairs if pair.evidence != BY_PROFILE or (all_training and _is_close(pair))]
    if keep_duplicates or not links:
        return study, duplicates

    def rank(sample: Sample) -> tuple[object, ...]:
        cohort, sample_id = sample
        not_primary, *rest = preference(sample_id)
        return cohort not in tested, not_primary, cohort, rest, sample_id

    person_of, _ = _persons(list(study), links)
    chosen: dict[int, Sample] = {}
    for sample in sorted(person_of, key=rank):
        chosen.setdefault(person_of[sample], sample)
    counted = set(chosen.values())

    cohorts, notes = [], list(duplicates.notes)
    for cohort in study:
        stays = np.array([(cohort.name, sample) in counted for sample in cohort.samples])
        if not stays.any():
            raise InputError(
                f"Every patient of {cohort.name!r} is in another cohort too. Leave one of them out, or pass "
                "--keep-duplicates. If each cohort numbers its own patients, give it own_patient_ids = true."
            )
        if not stays.all():
            repeats = cohort.samples[~stays]
            notes.append(
                f"{cohort.name}: {count(len(repeats), 'sample')} of a patient who is counted already left out: "
                f"{some(repeats)}."
            )
        cohorts.append(cohort.subset(np.flatnonzero(stays)))
    smaller = study.with_cohorts(cohorts)
    return smaller, replace(duplicates.within(smaller), notes=notes)


def _is_close(pair: Pair) -> bool:
    """Two platforms blur a tumour's profile. On one platform, a loose match may as well be a mix of two samples."""
    return pair.cohort != pair.other_cohort or pair.correlation > FURTHER_COPY


def _persons(cohorts: Sequence[CohortData], pairs: Sequence[Pair]) -> tuple[dict[Sample, int], list[Pair]]:
    """Number each sample by person. Also returns the pairs that did not follow from earlier ones."""
    samples = [(cohort.name, sample) for cohort in cohorts for sample in cohort.samples.tolist()]
    person_of = {sample: number for number, sample in enumerate(samples)}
    if not pairs:
        return person_of, []
    from scipy.sparse import csgraph, dok_matrix

    # Each link weighs its place in the list, so a minimum spanning tree keeps the earliest links.
    links = dok_matrix((len(samples), len(samples)))
    for place, pair in reversed(list(enumerate(pairs, start=1))):
        links[person_of[pair.cohort, pair.sample], person_of[pair.other_cohort, pair.other_sample]] = place
    _, persons = csgraph.connected_components(links, directed=False)
    places = sorted(csgraph.minimum_spanning_tree(links).data)
    return dict(zip(samples, persons.tolist(), strict=True)), [pairs[int(place) - 1] for place in places]


def _named_alike(cohorts: Sequence[CohortData]) -> Iterator[Pair]:
    first_seen: dict[str, Sample] = {}
    for cohort in cohorts:
        for sample, name, evidence in _names(cohort):
            first = first_seen.setdefault(name, (cohort.name, sample))
            if first != (cohort.name, sample):
                yield Pair(*first, cohort.name, sample, evidence)


def _names(cohort: CohortData) -> Iterator[tuple[str, str, str]]:
    """Each sample with each name of its person, and where that name comes from."""
    if cohort.patient is not None:
        for sample, key in cohort.patient.dropna().items():
            name = value_name(key).strip()
            if name:
                barcode = parse_barcode(name)
                yield sample, barcode.patient if barcode else name, BY_KEY
    for sample in cohort.samples.tolist():
        barcode = parse_barcode(sample)
        if barcode:
            yield sample, barcode.patient, BY_BARCODE


def _pair_of(match: Match) -> Pair:
    cohort, row, other, other_row, correlation = match
    return Pair(cohort.name, cohort.samples[row], other.name, other.samples[other_row], BY_PROFILE, correlation)


def _repeat_notes(pairs: Sequence[Pair]) -> Iterator[str]:
    for evidence in (BY_KEY, BY_BARCODE, BY_PROFILE):
        found = [f"{p.cohort} {p.sample} = {p.other_cohort} {p.other_sample}" for p in pairs if p.evidence == evidence]
        if found:
            what = "probably of one tumour" if evidence == BY_PROFILE else "of one patient"
            yield f"{count(len(found), 'pair')} of duplicate samples, {what}, by {evidence}: {some(found)}."


def _equal_id_notes(person_of: dict[Sample, int]) -> Iterator[str]:
    owners: dict[str, dict[int, str]] = defaultdict(dict)
    for (cohort, sample), person in person_of.items():
        owners[sample][person] = cohort
    shared = {sample: cohorts for sample, cohorts in owners.items() if len(cohorts) > 1}
    if shared:
        names = sorted({name for cohorts in shared.values() for name in cohorts.values()})
        yield (
            f"The cohorts {some(names)} share {count(len(shared), 'sample id')} ({some(shared, 3)}), taken to be "
            "different patients. If they are the same, name that column with the patient key."
        )
