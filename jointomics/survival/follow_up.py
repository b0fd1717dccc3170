"""The follow-up of one evaluated cohort, ready to judge any score on it or on resamples of it."""

from functools import cached_property

import numpy as np

from jointomics.arrays import Bools, Floats, Ints
from jointomics.errors import NotEstimable, count
from jointomics.study.outcome import Outcome
from jointomics.survival import _metric_kernels as kernels

SIDE_BY_SIDE = 64


class FollowUp:
    """Each measure has one value for each row of ``counts``, and NaN where a resample has no answer.

    ``counts`` is resamples x patients. Without it there is one row: the cohort as it is. Scores are given in the
    order of ``outcome``, and a higher score means higher risk. A measure at a horizon needs ``fewest`` events by
    then, and as many patients followed beyond it.

    The attributes are sorted by time. Among ties, events come first, then other causes, then censoring.
    """

    def __init__(self, outcome: Outcome, counts: Ints | None = None, fewest: int = 1) -> None:
        self.order = np.lexsort((~outcome.other_cause, ~outcome.event, outcome.time))
        self.time, self.event = outcome.time[self.order], outcome.event[self.order]
        self.other_cause = outcome.other_cause[self.order]
        self.ended = self.event | self.other_cause
        self.counts = np.ones((1, len(outcome)), np.int64) if counts is None else counts.take(self.order, axis=1)
        self.fewest = fewest

    def cases(self, horizon: float) -> Bools:
        """Who had the event by the horizon. Raises ``NotEstimable`` if too few did, or too few were followed."""
        cases: Bools = self.event & (self.time <= horizon)
        events = int(np.count_nonzero(cases))
        followed = int(np.count_nonzero((self.time > horizon) | ((self.time == horizon) & ~self.ended)))
        if not events:
            raise NotEstimable(f"no event by the horizon of {horizon:g}")
        if not followed:
            raise NotEstimable(f"nobody is followed beyond the horizon of {horizon:g}")
        if events < self.fewest:
            raise NotEstimable(f"only {count(events, 'event')} by the horizon of {horizon:g}")
        if followed < self.fewest:
            raise NotEstimable(f"only {count(followed, 'patient')} followed beyond the horizon of {horizon:g}")
        return cases

    def controls(self, horizon: float) -> Bools:
        """Who is known to have been spared the event by the horizon: still followed, or lost to another cause."""
        followed = int(np.count_nonzero(self.time > horizon))
        if followed < self.fewest:
            who = f"only {count(followed, 'patient')}" if followed else "nobody is"
            raise NotEstimable(f"{who} followed beyond the horizon of {horizon:g}")
        return (self.time > horizon) | self.other_cause

    def cases_by(self, horizon: float) -> Ints:
        """The number of events up to the horizon."""
        return np.asarray(self.counts[:, self.event & (self.time <= horizon)].sum(axis=1))

    @cached_property
    def inverse_censoring(self) -> Floats:
        """Column k is 1 / G once the first k patients have left, or 0 where G is 0. G is Kaplan-Meier of censoring."""
        return self._after_each_censoring.take(self._censored_among_first, axis=1)

    @cached_property
    def _censored_among_first(self) -> Ints:
        return np.append(0, np.cumsum(~self.ended))

    @cached_property
    def _after_each_censoring(self) -> Floats:
        """The distinct columns of ``inverse_censoring``."""
        censored = np.flatnonzero(~self.ended)
        at_risk = np.cumsum(self.counts[:, ::-1], axis=1).take(len(self.time) - 1 - censored, axis=1)
        leaving = self.counts.take(censored, axis=1) / np.maximum(at_risk, 1, out=at_risk)
        share = np.ones((len(self.counts), len(censored) + 1))
        np.cumprod(np.subtract(1.0, leaving, out=leaving), axis=1, out=share[:, 1:])
        return np.divide(1.0, share, out=share, where=share > 0)

    def weights_at(self, horizon: float) -> Floats:
        """Resamples x patients: whoever's state at the horizon is known also stands for those censored before."""
        weights = self._weights_of(np.arange(len(self.time)), horizon)
        return np.multiply(weights, self.ended | (self.time > horizon), out=weights)

    def _weights_of(self, patients: Ints, horizon: float) -> Floats:
        """``weights_at`` for some patients whose state is known."""
        left = np.minimum(patients, np.searchsorted(self.time, horizon, "right"))
        weights = self._after_each_censoring.take(self._censored_among_first[left], axis=1)
        return np.multiply(weights, self.counts.take(patients, axis=1), out=weights)

    def _nne(self, scores: Floats, horizon: float) -> tuple[Floats, Floats]:
        ordered, cases = scores.take(self.order, axis=1), self.cases(horizon)
        ended = self.ended & (self.time <= horizon)
        early = int(np.flatnonzero(ended)[-1]) + 1
        lanes, whole = np.zeros(kernels.LANE_CELLS), np.empty((kernels.WHOLE_ROWS, len(ended) + 1), np.int64)
        value, spared = np.empty((2, len(ended) + 1))
        areas = np.full((len(self.counts), len(scores)), np.nan)
        kernels.nne_areas(
            ordered, ordered.argsort(axis=1), ended, cases, self.counts, early, lanes, whole, value, spared, areas
        )
        return areas, spared

    def auc(self, scores: Floats, horizon: float) -> Floats:
        """Heagerty's nearest-neighbour AUC. Several rows of scores, without resampling, give one value each."""
        return self._nne(np.atleast_2d(scores), horizon)[0].ravel()

    def roc(self, score: Floats, horizon: float) -> tuple[Floats, Floats, Floats]:
        """The ascending cuts of ``auc``, and the false- and true-positive rates of a score above each."""
        cuts, tied = np.unique(score, return_counts=True)
        spared = self._nne(score[None], horizon)[1][: len(cuts)]
        controls = np.append(np.cumsum((tied * spared)[::-1])[::-1], 0.0)
        cases = np.append(np.cumsum((tied * (1.0 - spared))[::-1])[::-1], 0.0)
        return np.append(-np.inf, cuts), controls / controls[0], cases / cases[0]

    def auc_ipcw(self, score: Floats, horizon: float) -> Floats:
        """The cumulative/dynamic AUC with censoring weights, as in R's riskRegression."""
        cases, controls = np.flatnonzero(self.cases(horizon)), np.flatnonzero(self.controls(horizon))
        score = score[self.order]
        controls = controls[score[controls].argsort()]
        case_weights, control_weights = self._weights_of(cases, horizon), self._weights_of(controls, horizon)
        up_to = np.zeros((len(self.counts), len(controls) + 1))
        np.cumsum(control_weights, axis=1, out=up_to[:, 1:])
        outscored = up_to.take(np.searchsorted(score[controls], score[cases], "left"), axis=1)
        outscored += up_to.take(np.searchsorted(score[controls], score[cases], "right"), axis=1)
        # As shares of the controls, so that a perfect score gives exactly 1.
        shares = ratio(outscored, 2 * up_to[:, -1:])
        return ratio((case_weights * shares).sum(axis=1), case_weights.sum(axis=1))

    def harrell_pairs(self, score: Floats) -> Floats:
        """(Concordant, comparable) pairs x resamples. They add up over cohorts."""
        return self._pairs(score, None)

    def uno_pairs(self, score: Floats, horizon: float) -> Floats:
        """As ``harrell_pairs``, for events before the horizon, each weighted by 1 / G squared."""
        inverse = self.inverse_censoring.take(np.searchsorted(self.time, self.time, "right"), axis=1)
        return self._pairs(score, self.counts * inverse**2 * (self.time < horizon))

    def _pairs(self, score: Floats, event_weights: Floats | None) -> Floats:
        """An event is compared with everyone who outlived it, and with those whom another cause took earlier.

        As in Fine and Gray's risk sets, the latter count by their chance of having stayed uncensored since.
        """
        rank = np.unique(score[self.order], return_inverse=True)[1]
        events = np.flatnonzero(self.event)
        times = self.time[events]
        outlived_by = len(rank) - 1 - events[np.searchsorted(times, times, "right") - 1]
        latest_first = np.arange(len(rank))[::-1]
        pairs = _count_pairs(rank, latest_first, self.counts, events[::-1], outlived_by[::-1], event_weights)
        if self.other_cause.any():
            others, inverse = np.flatnonzero(self.other_cause), self.inverse_censoring[:, :-1]
            uncensored = np.divide(1.0, inverse, out=np.zeros(inverse.shape), where=inverse > 0)
            weights = uncensored * (self.counts if event_weights is None else event_weights)
            pairs += _count_pairs(rank, others, self.counts * inverse, events, np.searchsorted(others, events), weights)
        return pairs


def _count_pairs(
    rank: Ints, rivals: Ints, weights: Floats | Ints, cases: Ints, met: Ints, case_weights: Floats | Ints | None
) -> Floats:
    """The kernel ``concordant_pairs``, on blocks of resamples that fit the cache. By default cases have ``weights``."""
    rivals, cases, met = rivals.copy(), cases.copy(), met.copy()  # the kernel is compiled for one layout
    pairs = np.empty((2, len(weights)))
    for start in range(0, len(weights), SIDE_BY_SIDE):
        draws = slice(start, start + SIDE_BY_SIDE)
        of_rivals = of_cases = np.array(weights[draws].T, np.float64, order="C")
        if case_weights is not None:
            of_cases = np.array(case_weights[draws].T, np.float64, order="C")
        tree, sums = np.zeros((rank.max() + 2, of_rivals.shape[1])), np.zeros((3, of_rivals.shape[1]))
        kernels.concordant_pairs(rank, rivals, of_rivals, cases, met, of_cases, tree, sums)
        pairs[:, draws] = sums[:2]
    return pairs


def ratio(numerator: Floats, denominator: Floats) -> Floats:
    """NaN where the denominator is 0."""
    return np.asarray(numerator / np.where(denominator > 0, denominator, np.nan))


def bootstrap_counts(patients: int, draws: int, generator: np.random.Generator) -> Ints:
    """How often each patient is drawn in each resample: draws x patients."""
    drawn = generator.integers(patients, size=(draws, patients)) + patients * np.arange(draws)[:, None]
    return np.bincount(drawn.ravel(), minlength=draws * patients).reshape(draws, patients)
