"""What one fit knows about its training patients: their log times, and the design of the fixed effects."""

import numpy as np

from jointomics.arrays import Floats
from jointomics.clinical.covariates import learn_covariates
from jointomics.errors import NotEstimable, count
from jointomics.learners.multikernel._kernels import ABSENT, CENSORED, EVENT
from jointomics.study.view import View

SPARE_EVENTS = 4
"""The residual variance needs this many events beyond the number of fixed effects."""
ALIASED = 1e-7


class Fixed:
    """An intercept for each cohort, then the covariates, centred within cohorts.

    ``design`` is columns x patients and orthonormal, turned so that the priors of its coefficients are
    independent, with ``precision``. ``log_time`` is centred on ``origin``, and ``spread`` is its variance among
    the events. An event at time 0 is put at half the shortest positive time,
    and a patient censored at time 0 is as good as absent.
    """

    def __init__(self, train: View, prior_sd: tuple[float, float], *, clinical: bool) -> None:
        outcome = train.outcome
        known = outcome.event | (outcome.time > 0)
        if len(np.unique(outcome.time[outcome.event])) < 2:
            raise NotEstimable("the training patients need events at two times or more")
        log_time = np.log(np.maximum(outcome.time, outcome.time[outcome.time > 0].min() / 2))
        self.origin = float(log_time[known].mean())
        self.spread = float(log_time[outcome.event].var(ddof=1))
        self.log_time = (log_time - self.origin) * known
        self.status = np.where(known, CENSORED, ABSENT)
        self.status[outcome.event] = EVENT
        self.patients, self.events, self.intercepts = int(known.sum()), outcome.events, len(train.parts)

        members = (train.strata == np.arange(self.intercepts)[:, None]) & known
        self._sizes = np.maximum(members.sum(axis=1), 1)
        self._covariates = learn_covariates(train) if clinical else None
        x = self._encoded(train)
        self._means = dict(zip(train.names, members @ x / self._sizes[:, None], strict=True))

        # The prior is on the step between a covariate's two values, or else on one standard deviation.
        scale = np.array([1 / np.ptp(column) if len(np.unique(column)) == 2 else 1.0 for column in x.T])
        columns, lengths, turn = np.linalg.svd(self._centred(train, x) * known[:, None] * scale, full_matrices=False)
        kept = lengths > ALIASED * np.sqrt(len(x))
        self._turn = (turn[kept] * scale / lengths[kept, None]).T
        self.design = np.vstack([members / np.sqrt(self._sizes)[:, None], columns.T[kept]])
        intercept_sd, slope_sd = prior_sd
        self.precision = np.append(intercept_sd**-2 / self._sizes, (slope_sd * lengths[kept]) ** -2)
        if outcome.events < len(self.design) + SPARE_EVENTS:
            raise NotEstimable(
                f"{count(outcome.events, 'event')} are too few for {count(len(self.design), 'fixed effect')} and a "
                f"variance, which need {len(self.design) + SPARE_EVENTS}"
            )

    @property
    def has_covariates(self) -> bool:
        return len(self.design) > self.intercepts

    def _encoded(self, view: View) -> Floats:
        if self._covariates is None:
            return np.empty((len(view), 0))
        return np.asarray(self._covariates.encode(view.covariates).to_numpy(np.float64))

    def _centred(self, view: View, x: Floats) -> Floats:
        means = np.array([self._means.get(name, np.zeros(x.shape[1])) for name in view.names])
        return np.asarray(x - means[view.strata])

    def effects(self, coefs: Floats, view: View) -> Floats:
        """What the covariates add to log time: rows of ``coefs`` x patients."""
        slopes = coefs[:, self.intercepts : len(self.design)] @ self._turn.T
        # Not a matrix product, whose rounding would split patients with equal covariates.
        return np.asarray(np.einsum("dj,ij->di", slopes, self._centred(view, self._encoded(view))))

    def level(self, coefs: Floats) -> Floats:
        """The log time of an average training patient, for each row of ``coefs``."""
        return np.asarray(self.origin + coefs[:, : self.intercepts] @ np.sqrt(self._sizes) / self._sizes.sum())

    def notes(self, view: View) -> list[str]:
        return [] if self._covariates is None else self._covariates.notes(view.covariates)
