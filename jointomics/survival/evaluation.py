"""Measures on a test set of one or more cohorts. Patients are compared only within their cohort."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from jointomics.arrays import Floats, Ints
from jointomics.errors import NotEstimable
from jointomics.study.outcome import Outcome
from jointomics.survival._screen_kernel import CONSTANT
from jointomics.survival.follow_up import FollowUp, ratio
from jointomics.survival.screen import screen_genes

Z_95 = float(ndtri(0.975))


def two_sided_p(z: Floats | float) -> Floats:
    return np.asarray(2 * ndtr(-np.abs(z)))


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
        return float(np.exp(self.coef + Z_95 * self.se))

    @property
    def p(self) -> float:
        return float(two_sided_p(self.coef / self.se))

    def __repr__(self) -> str:
        return f"HazardRatio(hr={self.hr:.4g}, low={self.low:.4g}, high={self.high:.4g}, p={self.p:.3g})"


class Evaluation:
    """The outcomes of a test set, by stratum. As in ``FollowUp``, measures have one value a resample."""

    def __init__(self, outcome: Outcome, strata: Ints | None = None, counts: Ints | None = None) -> None:
        self.outcome = outcome
        self.strata = np.zeros(len(outcome), np.int64) if strata is None else strata
        self.members = [np.flatnonzero(self.strata == stratum) for stratum in np.unique(self.strata)]
        self.follow_ups = [
            FollowUp(outcome[rows], None if counts is None else counts[:, rows]) for rows in self.members
        ]
        self.left_out: dict[int, str] = {}
        """Why a stratum, by number, has had no part in an AUC."""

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
            own = score[rows]
            if own.max() > own.min():
                result[rows] = (own - own.mean()) / own.std(ddof=1)
        return result

    def _weighted_by_cases(
        self, measure: Callable[[FollowUp, Floats, float], Floats], scores: Floats, horizon: float
    ) -> Floats:
        values, weights, reason = [], [], ""
        for number, (cohort, rows) in enumerate(zip(self.follow_ups, self.members, strict=True)):
            try:
                values.append(measure(cohort, scores[..., rows], horizon))
            except NotEstimable as error:
                reason = self.left_out[number] = str(error)
            else:
                weights.append(cohort.cases_by(horizon) * np.isfinite(values[-1]))
        if not values:
            raise NotEstimable(reason)
        if len(values) == 1:
            return values[0]
        return ratio((np.nan_to_num(values) * weights).sum(axis=0), np.sum(weights, axis=0))

    def _concordance(self, pairs: Callable[[FollowUp, Ints], Floats]) -> Floats:
        concordant, comparable = np.sum(list(map(pairs, self.follow_ups, self.members)), axis=0)
        if not comparable.any():
            raise NotEstimable("no pair of patients can be ordered by their times")
        return ratio(concordant, comparable)
