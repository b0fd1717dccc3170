"""The follow-up of one evaluated cohort, ready to judge any score on it or on resamples of it."""

from functools import cached_property

import numpy as np

from jointomics.arrays import Bools, Floats, Ints
from jointomics.errors import NotEstimable
from jointomics.study.outcome import Outcome
from jointomics.survival import _metric_kernels as kernels

SIDE_BY_SIDE = 64


class FollowUp:
    """Each measure has one value for each row of ``counts``, and NaN where a resample has no answer.

    ``counts`` is resamples x patients. Without it there is one row: the cohort as it is. Scores are
    given in the order of ``outcome``, and a higher score means higher risk.
    """

    def __init__(self, outcome: Outcome, counts: Ints | None = None) -> None:
        self.order = np.lexsort((~outcome.event, outcome.time))
        self.time, self.event = outcome.time[self.order], outcome.event[self.order]
        self.counts = np.ones((1, len(outcome)), np.int64) if counts is None else counts.take(self.order, axis=1)

    def _cases(self, horizon: float) -> Bools:
        cases: Bools = self.event & (self.time <= horizon)
        if not cases.any():
            raise NotEstimable(f"no event by the horizon of {horizon:g}")
        if not (self.time[~cases] >= horizon).any():
            raise NotEstimable(f"nobody is followed beyond the horizon of {horizon:g}")
        return cases

    def cases_by(self, horizon: float) -> Ints:
        """The number of events up to the horizon."""
        return np.asarray(self.counts[:, self.event & (self.time <= horizon)].sum(axis=1))

    @cached_property
    def inverse_censoring(self) -> Floats:
        share = kernels.uncensored_share(self.time, self.event, self.counts)
        return np.divide(1.0, share, out=share, where=share > 0)

    def _nne(self, scores: Floats, horizon: float) -> tuple[Floats, Floats]:
        ordered = scores.take(self.order, axis=1)
        survival = np.empty(self.counts.sum(axis=1).max())
        areas = kernels.nne_areas(ordered, ordered.argsort(axis=1), self._cases(horizon), self.counts, survival)
        return areas, survival

    def auc(self, scores: Floats, horizon: float) -> Floats:
        """Heagerty's nearest-neighbour AUC. Several rows of scores, without resampling, give one value each."""
        return self._nne(np.atleast_2d(scores), horizon)[0].ravel()

    def roc(self, score: Floats, horizon: float) -> tuple[Floats, Floats, Floats]:
        """The ascending cuts of ``auc``, and the false- and true-positive rates of a score above each."""
        survival = self._nne(score[None], horizon)[1]
        cuts, first = np.unique(np.sort(score), return_index=True)
        alive, dead = (np.append(np.cumsum(s[::-1])[::-1][first], 0.0) for s in (survival, 1.0 - survival))
        return np.append(-np.inf, cuts), alive / alive[0], dead / dead[0]

    def auc_ipcw(self, score: Floats, horizon: float) -> Floats:
        """The cumulative/dynamic AUC, with cases weighted by 1 / G at their own time."""
        cases, controls = np.flatnonzero(self._cases(horizon)), np.flatnonzero(self.time > horizon)
        if not len(controls):
            raise NotEstimable(f"nobody is followed beyond the horizon of {horizon:g}")
        score = score[self.order]
        controls = controls[score[controls].argsort()]
        up_to = np.zeros((len(self.counts), len(controls) + 1))
        np.cumsum(self.counts[:, controls], axis=1, out=up_to[:, 1:])
        below, not_above = (np.searchsorted(score[controls], score[cases], side) for side in ("left", "right"))
        weights = self.inverse_censoring[:, cases] * self.counts[:, cases]
        won = (weights * (up_to[:, below] + up_to[:, not_above])).sum(axis=1) / 2
        return ratio(won, weights.sum(axis=1) * up_to[:, -1])

    def harrell_pairs(self, score: Floats) -> Floats:
        """(Concordant, comparable) pairs x resamples. They add up over cohorts."""
        return self._pairs(score, np.ones(self.counts.shape))

    def uno_pairs(self, score: Floats, horizon: float) -> Floats:
        """As ``harrell_pairs``, for events before the horizon, each weighted by 1 / G squared."""
        return self._pairs(score, self.inverse_censoring**2 * (self.time < horizon))

    def _pairs(self, score: Floats, weights: Floats) -> Floats:
        rank = np.unique(score[self.order], return_inverse=True)[1]
        blocks = [slice(start, start + SIDE_BY_SIDE) for start in range(0, len(weights), SIDE_BY_SIDE)]
        return np.hstack(
            [kernels.concordant_pairs(rank, self.time, self.event, self.counts[b], weights[b]) for b in blocks]
        )


def ratio(numerator: Floats, denominator: Floats) -> Floats:
    """NaN where the denominator is 0."""
    return np.asarray(numerator / np.where(denominator > 0, denominator, np.nan))


def bootstrap_counts(patients: int, draws: int, generator: np.random.Generator) -> Ints:
    """How often each patient is drawn in each resample: draws x patients."""
    drawn = generator.integers(patients, size=(draws, patients)) + patients * np.arange(draws)[:, None]
    return np.bincount(drawn.ravel(), minlength=draws * patients).reshape(draws, patients)
