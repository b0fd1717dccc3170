"""Features in the order of their p-values: Student's t-test if continuous, Pearson's chi-squared if discrete."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, stdtr

from jointomics.analyses.classify.classifiers.features import FeatureTable
from jointomics.arrays import Bools, Floats, Ints
from jointomics.parallel.compiled import reduction_kernel
from jointomics.parallel.threads import in_blocks

CONSTANT = -1.0
BLOCK_VALUES = 1 << 19


@dataclass(frozen=True, eq=False)
class Ranking:
    """Rows of the features, best first. Constant features are not among them."""

    rows: Ints
    p: Floats
    statistic: Floats

    @staticmethod
    def of(rows: Ints, p: Floats, statistic: Floats, most: int) -> "Ranking":
        order = np.lexsort((rows, -statistic, p))[:most]
        return Ranking(rows[order], p[order], statistic[order])

    def joined(self, other: "Ranking", first_row: int, most: int) -> "Ranking":
        """The best of both, where the other's features follow these from ``first_row``."""
        rows = np.append(self.rows, other.rows + first_row)
        return Ranking.of(rows, np.append(self.p, other.p), np.append(self.statistic, other.statistic), most)


def rank(features: FeatureTable, poor: Bools, members: Bools, most: int) -> list[Ranking]:
    """The best ``most`` features for each row of ``members``, which marks some patients. Ties keep their order."""
    discrete = np.flatnonzero(features.discrete)
    in_set, poor_in_set = members.astype(np.float64), (members & poor).astype(np.float64)
    step = 1 + BLOCK_VALUES // len(poor)
    blocks = in_blocks(lambda rows: _squared_t(features.values[rows], in_set, poor_in_set), len(features.names), step)
    squared_t = np.hstack([np.empty((len(members), 0)), *blocks])
    squared_t[:, discrete] = CONSTANT

    chi_squared, chi_p = np.empty((2, len(members), len(discrete)))
    for column, values in enumerate(features.values[discrete]):
        chi_squared[:, column], chi_p[:, column] = _chi_squared(values, poor, members)

    rankings = []
    for number, statistic in enumerate(squared_t):
        # p-values are slow to compute, and only the largest statistics need one.
        least = np.partition(statistic, -most)[-most] if most < len(statistic) else 0.0
        best = np.flatnonzero(statistic >= max(least, 0.0))
        t_p = 2 * stdtr(members[number].sum() - 2.0, -np.sqrt(statistic[best]))
        varying = chi_squared[number] != CONSTANT
        rows = np.append(best, discrete[varying])
        p = np.append(t_p, chi_p[number, varying])
        rankings.append(Ranking.of(rows, p, np.append(statistic[best], chi_squared[number, varying]), most))
    return rankings


def _chi_squared(values: Floats, poor: Bools, members: Bools) -> Floats:
    """The statistic and its p, 2 x sets of members."""
    has_level = (values[:, None] == np.unique(values)).astype(np.float64)
    totals, observed = members @ has_level, (members & poor) @ has_level
    share = observed.sum(axis=1, keepdims=True) / totals.sum(axis=1, keepdims=True)
    variance = totals * share * (1 - share)
    statistic = ((observed - totals * share) ** 2 / np.where(variance > 0, variance, 1.0)).sum(axis=1)
    freedom = np.count_nonzero(totals, axis=1) - 1
    return np.array([np.where(freedom > 0, statistic, CONSTANT), chdtrc(np.maximum(freedom, 1), statistic)])


@reduction_kernel
def _squared_t(values: Floats, members: Floats, poor: Floats) -> Floats:
    """Sets x features, from 0/1 rows that mark each set's patients and its poor ones. Values are standardised."""
    sizes, poor_sizes = members.sum(axis=1), poor.sum(axis=1)
    squared = np.empty((len(members), len(values)))
    for feature in range(len(values)):
        for number in range(len(members)):
            total = squares = poor_total = 0.0
            for patient in range(values.shape[1]):
                value = values[feature, patient]
                total += value * members[number, patient]
                squares += value * value * members[number, patient]
                poor_total += value * poor[number, patient]
            n, m = sizes[number], poor_sizes[number]
            spread = squares - total * total / n
            between = (poor_total - total * m / n) ** 2 * n / (m * (n - m))
            within = max(spread - between, 1e-14 * spread)
            squared[number, feature] = between * (n - 2) / within if spread > 1e-11 * squares else CONSTANT
    return squared
