"""One effect pooled over a few cohorts, with intervals that allow for how few they are."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from jointomics.arrays import Floats
from jointomics.meta_analysis.random_effects import pool
from jointomics.survival.evaluation import Z_95, two_sided_p

FEWEST_FOR_PREDICTION = 5


@dataclass(frozen=True)
class PooledEffect:
    """95% intervals; ``p`` tests an effect of 0. What does not apply is NaN."""

    estimate: float
    low: float
    high: float
    p: float
    tau2: float = np.nan
    i2: float = np.nan
    prediction_low: float = np.nan
    prediction_high: float = np.nan


def normal_effect(estimate: float, se: float) -> PooledEffect:
    p = float(two_sided_p(estimate / se))
    return PooledEffect(estimate, estimate - Z_95 * se, estimate + Z_95 * se, p)


def pool_with_hartung_knapp(effects: Floats, variances: Floats, inflation: float = 1.0) -> PooledEffect:
    """REML with the modified Hartung-Knapp interval, which is never narrower than the t interval of REML.

    The prediction interval, for the effect in a new cohort, uses t with k - 2 degrees of freedom. Where
    the estimates are dependent, so that their mean has ``inflation`` times its usual sampling variance, the
    interval is also never narrower than the normal one which allows for that.
    """
    k = len(effects)
    if k == 1:
        return normal_effect(effects[0], np.sqrt(inflation * variances[0]))
    fit = pool(effects[None], variances[None], "reml")
    estimate, tau2 = fit.estimate[0], fit.tau2[0]
    scatter = ((effects - estimate) ** 2 / (variances + tau2)).sum() / (k - 1)
    se = fit.se[0] * np.sqrt(max(1.0, scatter))
    shares = fit.se[0] ** 2 / (variances + tau2)
    dependent = normal_effect(estimate, np.sqrt(fit.se[0] ** 2 + (inflation - 1) * (shares**2 @ variances)))
    reach = max(stdtrit(k - 1, 0.975) * se, dependent.high - estimate)
    new_reach = np.nan
    if k >= FEWEST_FOR_PREDICTION:
        new_reach = stdtrit(k - 2, 0.975) * np.sqrt(se**2 + tau2)
    p = max(2 * stdtr(k - 1, -abs(estimate) / se), dependent.p)
    return PooledEffect(
        estimate, estimate - reach, estimate + reach, p, tau2, fit.i2[0], estimate - new_reach, estimate + new_reach
    )
