"""Samples that come from one person."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from jointomics.arrays import Ints
from jointomics.errors import count, some
from jointomics.study.study import Study


@dataclass(frozen=True, eq=False)
class Duplicates:
    """``persons`` numbers each cohort's samples by person. ``notes`` name the repeats, if there are any."""

    persons: dict[str, Ints]
    notes: list[str]


def identify_patients(study: Study) -> Duplicates:
    keys = [
        (cohort.name, sample) if cohort.patient is None or pd.isna(cohort.patient[sample]) else cohort.patient[sample]
        for cohort in study
        for sample in cohort.samples
    ]
    numbers = pd.factorize(pd.Series(keys, dtype=object))[0]
    repeated = pd.Series(keys, dtype=object)[pd.Series(numbers).duplicated()]
    notes = [f"{count(len(repeated), 'patient')} measured twice: {some(repeated)}."] if len(repeated) else []
    pieces = np.split(numbers, np.cumsum([len(cohort) for cohort in study])[:-1])
    return Duplicates(dict(zip(study.names, pieces, strict=True)), notes)
