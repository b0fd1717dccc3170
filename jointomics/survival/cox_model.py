"""A Cox model of a few covariates, with Efron ties. It is refitted in every split, so it must be cheap.

This likelihood is in numpy, beside the compiled one of ``_cox_kernels``, because every analysis needs it and a first
run would wait seconds for that one to compile.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtrc

from jointomics.arrays import Bools, Floats, Ints
from jointomics.errors import NotEstimable
from jointomics.study.outcome import Outcome
from jointomics.survival.curves import kaplan_meier
from jointomics.survival.risk_sets import risk_sets

MAX_ITERATIONS = 50
ALIASED_BELOW = 1e-9
SEPARATED_RATIO = 10.0


@dataclass(frozen=True, eq=False)
class CoxFit:
    """A column that earlier ones explain is ``aliased``: its coefficient is 0 and its ``se`` NaN.

    A column that separates events perfectly is ``infinite``: as in R, its coefficient is merely large.
    """

    coef: Floats
    se: Floats
    loglik: float
    aliased: Bools
    infinite: Bools


class _Likelihood:
    """The partial likelihood of centred covariates. Each event has one row of the ``over_risk_sets`` sums."""

    def __init__(self, x: Floats, outcome: Outcome, strata: Ints | None, offset: Floats | None) -> None:
        sets = risk_sets(outcome, strata)
        if not len(sets.steps):
            raise NotEstimable("no events")
        self.order, self.event = sets.order, outcome.event[sets.order]
        self.x = x[sets.order] - x[sets.order].mean(axis=0)
        self.offset = np.zeros(len(sets.order)) if offset is None else offset[sets.order]
        start, first_event, stop, opens = sets.steps.T
        self.starts = start
        self.stratum_steps = np.flatnonzero(opens)[1:]
        self.step_of_patient = np.repeat(np.arange(len(stop)), stop - start)
        self.step_of_event = self.step_of_patient[self.event]
        place = np.flatnonzero(self.event) - first_event[self.step_of_event]
        # Efron: the k-th of d tied events sees the risk set without k / d of them.
        self.already_dead = place / (stop - first_event)[self.step_of_event]

    def over_risk_sets(self, values: Floats) -> Floats:
        """From patients x columns, events x columns: sums over those at risk, less Efron's share of tied events."""
        joining = np.add.reduceat(values, self.starts)
        at_risk = np.concatenate([part.cumsum(axis=0) for part in np.split(joining, self.stratum_steps)])
        tied = np.add.reduceat(values * self.event[:, None], self.starts)
        return np.asarray(at_risk[self.step_of_event] - self.already_dead[:, None] * tied[self.step_of_event])

    def exposure(self, by_event: Floats) -> Floats:
        """The transpose of ``over_risk_sets``: for each patient, a sum over the events they were at risk for."""
        by_step = np.bincount(self.step_of_event, by_event)
        later = np.concatenate([part[::-1].cumsum()[::-1] for part in np.split(by_step, self.stratum_steps)])
        spared = np.bincount(self.step_of_event, by_event * self.already_dead)
        return np.asarray(later[self.step_of_patient] - self.event * spared[self.step_of_patient])

    def moments(self, coef: Floats) -> tuple[float, Floats, Floats, Floats]:
        """The log likelihood, each patient's weight, and each event's risk-set total and mean of x."""
        predictor = self.x @ coef + self.offset
        predictor -= predictor.max()
        weight = np.exp(np.maximum(predictor, -600.0))
        sums = self.over_risk_sets(weight[:, None] * np.column_stack([np.ones(len(weight)), self.x]))
        total = sums[:, 0]
        return (float(predictor[self.event].sum() - np.log(total).sum()), weight, total, sums[:, 1:] / total[:, None])

    def derivatives(self, coef: Floats) -> tuple[float, Floats, Floats]:
        """The log likelihood, the score and the information."""
        loglik, weight, total, mean = self.moments(coef)
        expected = weight * self.exposure(1.0 / total)
        return loglik, (self.event - expected) @ self.x, (self.x.T * expected) @ self.x - mean.T @ mean


def fit_cox(x: Floats, outcome: Outcome, *, strata: Ints | None = None, offset: Floats | None = None) -> CoxFit:
    """Newton's method with step halving. ``x`` is patients x covariates, and may have no columns."""
    spread = np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), np.inf)
    model = _Likelihood(x / spread, outcome, strata, offset)
    loglik, score, information = model.derivatives(np.zeros(x.shape[1]))
    kept = _independent_columns(information, outcome.events)
    model.x, score, information = model.x[:, kept], score[kept], information[np.ix_(kept, kept)]
    coef: Floats = np.zeros(len(score))
    step = coef
    for _ in range(MAX_ITERATIONS if len(score) else 0):
        step = np.asarray(np.linalg.lstsq(information, score, rcond=1e-14)[0], np.float64)
        tolerance = 1e-11 * (1 + abs(loglik))
        trial = model.derivatives(coef + step)
        while trial[0] < loglik - tolerance:
            step = step / 2
            trial = model.derivatives(coef + step)
        coef, gain = coef + step, trial[0] - loglik
        loglik, score, information = trial
        if gain < tolerance:
            break
    full, se, infinite = np.zeros(len(kept)), np.full(len(kept), np.nan), np.zeros(len(kept), bool)
    full[kept] = coef
    infinite[kept] = np.abs(step) > 1e-2  # still moving, though the likelihood has stopped rising
    se[kept] = np.sqrt(np.abs(np.diag(np.linalg.pinv(information, hermitian=True))))
    return CoxFit(full / spread, se / spread, loglik, ~kept, infinite)


def fit_finite_cox(terms: Floats, outcome: Outcome, strata: Ints) -> CoxFit:
    """A term that separates the events is held at a hazard ratio of 10 over its range, without a standard error.

    Otherwise a rare category that had no event in training would give its patients a risk of 0. If that category is
    the reference, all the others run off together. So terms are held one at a time, the weakest first, and the rest
    keep their differences.
    """
    fit = fit_cox(terms, outcome, strata=strata)
    if not fit.infinite.any():
        return fit
    ranges, free = np.ptp(terms, axis=0), np.flatnonzero(~fit.aliased)
    coef, se = np.zeros(len(ranges)), np.full(len(ranges), np.nan)
    rest = fit_cox(terms[:, free], outcome, strata=strata)
    while rest.infinite.any():
        weakest = np.argmin(np.where(rest.infinite, np.abs(rest.coef) * ranges[free], np.inf))
        coef[free[weakest]] = np.sign(rest.coef[weakest]) * np.log(SEPARATED_RATIO) / ranges[free[weakest]]
        free = np.delete(free, weakest)
        rest = fit_cox(terms[:, free], outcome, strata=strata, offset=terms @ coef)
    coef[free], se[free] = rest.coef, rest.se
    return replace(fit, coef=coef, se=se)


def _independent_columns(information: Floats, events: int) -> Bools:
    """By elimination from left to right: the columns that have information beyond that of the earlier ones."""
    remaining, kept = information.copy(), np.zeros(len(information), bool)
    for column in range(len(kept)):
        pivot = remaining[column, column]
        if pivot > ALIASED_BELOW * events:
            kept[column] = True
            remaining -= np.outer(remaining[column], remaining[column]) / pivot
    return kept


def influence(covariate: Floats, coef: float, outcome: Outcome, strata: Ints | None = None) -> Floats:
    """How far each patient moves a one-covariate model's coefficient, to first order (R's ``dfbeta``)."""
    model = _Likelihood(covariate[:, None], outcome, strata, None)
    _, weight, total, means = model.moments(np.array([coef]))
    x, mean = model.x[:, 0], means[:, 0]
    residual = -weight * (x * model.exposure(1.0 / total) - model.exposure(mean / total))
    tied_mean = np.bincount(model.step_of_event, mean) / np.bincount(model.step_of_event)
    residual[model.event] += x[model.event] - tied_mean[model.step_of_event]
    moves = np.zeros(len(outcome))
    moves[model.order] = residual / model.derivatives(np.array([coef]))[2][0, 0]
    return moves


def proportional_hazards_p(covariate: Floats, coef: float, outcome: Outcome, strata: Ints | None = None) -> float:
    """The score test that a fitted effect does not drift with Kaplan-Meier time, as R's ``cox.zph``."""
    model = _Likelihood(covariate[:, None], outcome, strata, None)
    _, weight, total, means = model.moments(np.array([coef]))
    mean = means[:, 0]
    variance = model.over_risk_sets(weight[:, None] * model.x**2)[:, 0] / total - mean**2
    clock = 1.0 - kaplan_meier(outcome).before(outcome.time[model.order][model.event])
    clock -= np.average(clock, weights=variance)
    information = variance @ clock**2
    if not information > 1e-12 * variance.sum():
        raise NotEstimable("too few distinct event times")
    return float(chdtrc(1, (clock @ (model.x[model.event, 0] - mean)) ** 2 / information))
