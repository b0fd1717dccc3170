"""Stops where the follow-up belies what the ids of two cohorts say: that they share patients, or that they do not."""

import re
from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from jointomics.arrays import Ints
from jointomics.errors import InputError, count, some
from jointomics.preprocess.barcodes import parse_barcode
from jointomics.preprocess.declared import Declared
from jointomics.preprocess.labels import value_name
from jointomics.study.cohort import CohortData

_FEWEST_SHARED = 5
_LOWEST_AGREEMENT = 0.5  # a later download has longer times, but in much the same order
_FIRST_OF_A_SERIES = re.compile(r"\D*0*[1-3]")


def refuse_doubtful_identities(cohorts: Sequence[CohortData], persons: Mapping[str, Ints]) -> None:
    """``persons`` numbers each cohort's samples by who they are taken for."""
    followed = sorted((cohort for cohort in cohorts if cohort.outcome is not None), key=lambda cohort: cohort.name)
    time_by_key = {
        cohort.name: cohort.time.groupby(cohort.patient.map(value_name, na_action="ignore")).max()
        for cohort in followed
        if cohort.patient is not None
    }
    for first, second in combinations(followed, 2):
        declared = Declared([*first.reading.confirm, *second.reading.confirm])
        if not declared.confirms("patient"):
            _refuse_restarted_keys(first, second, time_by_key)
            _refuse_unlinked_ids(first, second, persons)


def _refuse_restarted_keys(first: CohortData, second: CohortData, time_by_key: Mapping[str, pd.Series]) -> None:
    """Two hospitals each have a patient 1, and one of the two would be left out."""
    if first.patient is None or second.patient is None:
        return
    ours, theirs = time_by_key[first.name], time_by_key[second.name]
    shared = ours.index.intersection(theirs.index)
    if len(shared) < _FEWEST_SHARED or not any(map(_FIRST_OF_A_SERIES.fullmatch, shared)):
        return
    ranks = pd.DataFrame({"ours": ours[shared], "theirs": theirs[shared]}).corr("spearman")
    if ranks.iloc[0, 1] < _LOWEST_AGREEMENT:
        raise InputError(
            f"By the key patient, {first.name!r} and {second.name!r} share {count(len(shared), 'patient')} "
            f"({some(shared, 3)}), but their follow-up times are unrelated. If each cohort numbers its own patients, "
            'give it own_patient_ids = true. If they are the same people, set confirm = ["patient"].'
        )


def _refuse_unlinked_ids(first: CohortData, second: CohortData, persons: Mapping[str, Ints]) -> None:
    """The same patients on two platforms, whose profiles are too unlike or too short to show it."""
    shared = first.samples.intersection(second.samples)
    if len(shared) < _FEWEST_SHARED or parse_barcode(shared[0]):
        return
    ours, theirs = first.samples.get_indexer(shared), second.samples.get_indexer(shared)
    times = first.require_outcome().time[ours]
    alike = np.isclose(times, second.require_outcome().time[theirs], rtol=0.02)
    unlinked = alike & (persons[first.name][ours] != persons[second.name][theirs])
    if alike.mean() > 0.5 and len(np.unique(times[alike])) >= _FEWEST_SHARED and unlinked.any():
        raise InputError(
            f"{first.name!r} and {second.name!r} have {count(int(unlinked.sum()), 'sample')} with the same id and the "
            f"same follow-up ({some(shared[unlinked], 3)}), so patients may count twice. Name the column of ids with "
            'the key patient in both cohorts. If they are different people, set confirm = ["patient"].'
        )
