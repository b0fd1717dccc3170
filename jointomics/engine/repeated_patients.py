"""Keeps a patient who was measured twice off the training side of any split that tests them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from jointomics.arrays import Ints
from jointomics.engine.splits import Split


def without_repeated_patients(splits: Sequence[Split], persons: Mapping[str, Ints]) -> tuple[list[Split], int]:
    """Return the splits and how many of them changed. ``persons`` numbers each cohort's samples by person."""
    cleaned, changed = [], 0
    for split in splits:
        tested = np.concatenate([np.empty(0, np.int64), *(persons[name][rows] for name, rows in split.test.items())])
        train = {name: rows[~np.isin(persons[name][rows], tested)] for name, rows in split.train.items()}
        changed += any(len(rows) < len(split.train[name]) for name, rows in train.items())
        cleaned.append(replace(split, train=train))
    return cleaned, changed
