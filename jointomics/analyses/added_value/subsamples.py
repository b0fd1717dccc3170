"""Splits that refit on a part of the training patients, and test on the same patients as before."""

from dataclasses import replace

import numpy as np

from jointomics.arrays import Bools, Ints
from jointomics.engine.splits import Split
from jointomics.parallel.seeds import Seed
from jointomics.study.study import StudyData

SUBSAMPLE = "subsample"
SHARE = 0.8


def subsampled(split: Split, study: StudyData, draws: int, seed: Seed) -> list[Split]:
    """Each keeps the same share of every cohort's events and of its censored patients, without replacement."""
    events = {name: study[name].require_outcome().event[rows] for name, rows in split.train.items()}
    splits = []
    for draw in range(1, draws + 1):
        stream = split.seed(seed).child(SUBSAMPLE, draw)
        train = {name: rows[_kept(events[name], stream.child(name).generator())] for name, rows in split.train.items()}
        splits.append(replace(split, train=train, labels={**split.labels, SUBSAMPLE: draw}))
    return splits


def _kept(event: Bools, generator: np.random.Generator) -> Ints:
    classes = np.flatnonzero(event), np.flatnonzero(~event)
    return np.sort(np.concatenate([generator.permutation(rows)[: round(SHARE * len(rows))] for rows in classes]))
