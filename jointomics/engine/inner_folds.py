"""Folds within the training patients, each given as the number of every patient's fold."""

import numpy as np

from jointomics.arrays import Ints
from jointomics.engine.splits import deal_folds
from jointomics.parallel.seeds import Seed
from jointomics.study.view import View, fingerprint

FOLDS = 5
FEWEST_COHORTS = 3
LARGEST_SHARE_OF_EVENTS = 0.3


def training_seed(train: View, seed: Seed) -> Seed:
    """Set by the user's seed and the training patients alone, so that ``fit`` makes the model that was validated."""
    patients = sorted((part.name, fingerprint(part.rows).hex()) for part in train.parts)
    return Seed(seed.root).child("model", patients)


def calibration_folds(train: View, seed: Seed) -> Ints:
    """Whole cohorts, as in a real test, where every fit then keeps most of the events. Otherwise patients."""
    folds = _cohort_folds(train)
    if np.bincount(folds, train.outcome.event).max() <= LARGEST_SHARE_OF_EVENTS * train.outcome.events:
        return folds
    return _patient_folds(train, seed)


def choice_folds(train: View, seed: Seed) -> Ints:
    """For choosing among models: whole cohorts wherever three or more have events."""
    if np.count_nonzero(np.bincount(train.strata, train.outcome.event)) >= FEWEST_COHORTS:
        return _cohort_folds(train)
    return _patient_folds(train, seed)


def _patient_folds(train: View, seed: Seed) -> Ints:
    """Stratified by cohort and event."""
    event, strata = train.outcome.event.astype(np.int64), train.strata
    classes = {name: event[strata == number] for number, name in enumerate(train.names)}
    fold_of = deal_folds(classes, FOLDS, seed)
    return np.concatenate([fold_of[name] for name in train.names])


def _cohort_folds(train: View) -> Ints:
    """From the most events to the fewest, each cohort joins the fold that has the fewest so far."""
    events = np.bincount(train.strata, train.outcome.event)
    fold_of_cohort, fold_events = np.zeros(len(events), np.int64), np.zeros(FOLDS)
    for cohort in np.lexsort((np.array(train.names), -events)):
        fold_of_cohort[cohort] = fold_events.argmin()
        fold_events[fold_of_cohort[cohort]] += events[cohort]
    return fold_of_cohort[train.strata]
