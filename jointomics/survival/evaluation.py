"""Measures on a test set of one or more cohorts. Patients are compared only within their cohort."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri

from jointomics.arrays import Floats, Ints
from jointomics.errors import NotEstimable
from jointomics.study.outcome import Outcome
from jointomics.survival._screen_kernel import CONSTANT
from jointomics.survival.follow_up import FollowUp, ratio
from jointomics.survival.screen import screen_genes

Z_95 = float(ndtri(0.975))
FEWEST_AT_HORIZON = 3
"""An analysis reports a measure at a horizon only with this many events by then, and patients followed beyond it.

With fewer, many resamples have none, so that the measure could have no interval.
"""


def two_sided_p(z: Floats | float) -> Floats:
    return np.asarray(2 * ndtr(-np.abs(z)))


def wald_columns(name: str, coef: Floats | float, se: Floats | float) -> dict[str, Any]:
    """From log hazard ratios: the ratio as ``name``, and its 95% limits and p as ``_low``, ``_high`` and ``_p``."""
    with np.errstate(over="ignore"):
        ratios, low, high = np.exp(coef), np.exp(coef - Z_95 * se), np.exp(coef + Z_95 * se)
    p = two_sided_p(coef / se)[()]  # a number for a number, and an array for an array
    return {name: ratios, f"{name}_low": low, f"{name}_high": high, f"{name}_p": p}


@dataclass(frozen=True)
class HazardRatio:
    """A Cox coefficient with its Wald 95% interval and p."""

    coef: float
    se: float

    @property
    def hr(self) -> float:
        return float(np.exp(self.coef))

    @property
    def low(self) -> float:
        return float(np.exp(self.coef - Z_95 * self.se))

    @property
    def high(self) -> float:
        with np.errstate(over="ignore"):
            return float(np.exp(self.coef + Z_95 * self.se))

    @property
    def p(self) -> float:
        return float(two_sided_p(self.coef / self.se))

    @property
    def cells(self) -> list[float]:
        """In the order of ``wald_columns``."""
        return [self.hr, self.low, self.high, self.p]

    def __repr__(self) -> str:
        return f"HazardRatio(hr={self.hr:.4g}, low={self.low:.4g}, high={self.high:.4g}, p={self.p:.3g})"


class Evaluation:
    """The outcomes of a test set, by stratum. As in ``FollowUp``, measures have one value a resample."""

    def __init__(
        self, outcome: Outcome, strata: Ints | None = None, counts: Ints | None = None, fewest: int = 1
    ) -> None:
        self.outcome, self.counts, self.fewest = outcome, counts, fewest
        self.strata = np.zeros(len(outcome), np.int64) if strata is None else strata
        self._labels = np.unique(self.strata).tolist()
        self.members = [np.flatnonzero(self.strata == stratum) for stratum in self._labels]
        self.follow_ups = [
            FollowUp(outcome[rows], None if counts is None else counts[:, rows], fewest) for rows in self.members
        ]
        self.left_out: dict[int, str] = {}
        """Why a stratum, by number, has had no part in a measure."""

    def auc(self, scores: Floats, horizon: float) -> Floats:
        return self._weighted_by_cases(FollowUp.auc, scores, horizon)

    def auc_ipcw(self, score: Floats, horizon: float) -> Floats:
        return self._weighted_by_cases(FollowUp.auc_ipcw, score, horizon)

    def c_index(self, score: Floats) -> Floats:
        return self._concordance(lambda cohort, rows: cohort.harrell_pairs(score[rows]))

    def c_uno(self, score: Floats, horizon: float) -> Floats:
        return self._concordance(lambda cohort, rows: cohort.uno_pairs(score[rows], horizon))

    def hazard_ratio(self, covariate: Floats) -> HazardRatio:
        """Stratified Cox regression on one covariate, for the patients as they are."""
        if not self.outcome.events:
            raise NotEstimable("no events")
        fit = screen_genes(lambda _: covariate[None], 1, self.outcome, strata=self.strata)
        if fit.status[0] == CONSTANT:
            raise NotEstimable("all patients at risk have the same score or group")
        if fit.status[0]:
            raise NotEstimable("no finite estimate, as when one group has no event while the other is at risk")
        return HazardRatio(float(fit.coef[0]), float(fit.se[0]))

    def standardised(self, score: Floats) -> Floats:
        """The score in standard deviations of its own stratum."""
        result = np.zeros(len(score))
        for rows in self.members:
            scores = score[rows]
            if scores.max() > scores.min():
                result[rows] = (scores - scores.mean()) / scores.std(ddof=1)
        return result

    def in_each_stratum(self, measure: Callable[[FollowUp, Ints], Floats]) -> list[Floats]:
        """``measure(follow_up, rows)`` of the strata that have an answer. The others are noted in ``left_out``."""
        answers, reason = [], ""
        for stratum, cohort, rows in zip(self._labels, self.follow_ups, self.members, strict=True):
            try:
                answers.append(measure(cohort, rows))
            except NotEstimable as error:
                reason = self.left_out[stratum] = str(error)
        if not answers:
            raise NotEstimable(reason)
        return answers

    def _weighted_by_cases(
        self, measure: Callable[[FollowUp, Floats, float], Floats], scores: Floats, horizon: float
    ) -> Floats:
        if len(self.follow_ups) == 1:
            return measure(self.follow_ups[0], scores, horizon)

        def with_cases(cohort: FollowUp, rows: Ints) -> Floats:
            values = measure(cohort, scores[..., rows], horizon)
            return np.array([values, cohort.cases_by(horizon) * np.isfinite(values)])

        values, cases = np.stack(self.in_each_stratum(with_cases), axis=1)
        if len(values) == 1:
            return np.asarray(values[0])
        return ratio((np.nan_to_num(values) * cases).sum(axis=0), cases.sum(axis=0))

    def _concordance(self, pairs: Callable[[FollowUp, Ints], Floats]) -> Floats:
        concordant, comparable = np.sum(list(map(pairs, self.follow_ups, self.members, strict=True)), axis=0)
        if not comparable.any():
            raise NotEstimable("no pair of patients can be ordered by their times")
        return ratio(concordant, comparable)
