"""Features in the order of their p-values: Student's t-test if continuous, Pearson's chi-squared if discrete."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, stdtr, stdtrit

from jointomics.analyses.classify.classifiers.features import FeatureTable, Gaps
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
    def of(rows: Ints, p: Floats, statistic: Floats, most: int) -> Ranking:
        order = np.lexsort((rows, -statistic, p))[:most]
        return Ranking(rows[order], p[order], statistic[order])

    def joined(self, other: Ranking, first_row: int, most: int) -> Ranking:
        """The best of both, where the other's features follow these from ``first_row``."""
        rows = np.append(self.rows, other.rows + first_row)
        return Ranking.of(rows, np.append(self.p, other.p), np.append(self.statistic, other.statistic), most)


def rank(features: FeatureTable, poor: Bools, members: Bools, most: int) -> list[Ranking]:
    """The best ``most`` features for each row of ``members``, which marks some patients. Ties keep their order."""
    discrete = np.flatnonzero(features.discrete)
    in_set, poor_in_set = members.astype(np.float64), (members & poor).astype(np.float64)
    gaps = features.gaps or Gaps(np.ones((1, len(features.names)), np.bool_), np.array([0, len(poor)]))

    def of_block(rows: slice) -> Floats:
        return _squared_t(features.values[rows], in_set, poor_in_set, gaps.has[:, rows].copy(), gaps.edges)

    blocks = in_blocks(of_block, len(features.names), 1 + BLOCK_VALUES // len(poor))
    squared_t, freedom = np.concatenate([np.empty((2, len(members), 0)), *blocks], axis=2)
    squared_t[:, discrete] = CONSTANT

    chi_squared, chi_p = np.empty((2, len(members), len(discrete)))
    for column, values in enumerate(features.values[discrete]):
        chi_squared[:, column], chi_p[:, column] = _chi_squared(values, poor, members)

    rankings = []
    for number, statistic in enumerate(squared_t):
        best = _contenders(statistic, freedom[number], most)
        t_p = 2 * stdtr(freedom[number, best], -np.sqrt(statistic[best]))
        varying = chi_squared[number] != CONSTANT
        rows = np.append(best, discrete[varying])
        p = np.append(t_p, chi_p[number, varying])
        rankings.append(Ranking.of(rows, p, np.append(statistic[best], chi_squared[number, varying]), most))
    return rankings


def _contenders(squared_t: Floats, freedom: Floats, most: int) -> Ints:
    """The features that may be among the ``most`` with the least p. It is slow to compute for all."""
    least = np.partition(squared_t, -most)[-most] if most < len(squared_t) else 0.0
    if least > 0:
        fewest = freedom[squared_t >= least].min()
        if fewest < freedom.max():  # a gene that more patients have reaches the same p with a smaller t
            least = min(least, stdtrit(freedom.max(), stdtr(fewest, -np.sqrt(least))) ** 2)
    return np.flatnonzero(squared_t >= max(least, 0.0))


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
def _squared_t(values: Floats, members: Floats, poor: Floats, has: Bools, edges: Ints) -> Floats:
    """The squared t and its degrees of freedom, 2 x sets x features. Values are standardised.

    The 0/1 rows of ``members`` and ``poor`` mark each set's patients and its poor ones. A feature is tested among
    the cohorts that have it: see ``Gaps``.
    """
    answer = np.empty((2, len(members), len(values)))
    sizes, poor_sizes = np.empty((len(members), len(has))), np.empty((len(members), len(has)))
    for number in range(len(members)):
        for cohort in range(len(has)):
            sizes[number, cohort] = members[number, edges[cohort] : edges[cohort + 1]].sum()
            poor_sizes[number, cohort] = poor[number, edges[cohort] : edges[cohort + 1]].sum()
    for feature in range(len(values)):
        for number in range(len(members)):
            total = squares = poor_total = n = m = 0.0
            for cohort in range(len(has)):
                if not has[cohort, feature]:
                    continue
                first, stop = edges[cohort], edges[cohort + 1]
                x, inside, is_poor = values[feature, first:stop], members[number, first:stop], poor[number, first:stop]
                for patient in range(len(x)):
                    total += x[patient] * inside[patient]
                    squares += x[patient] * x[patient] * inside[patient]
                    poor_total += x[patient] * is_poor[patient]
                n += sizes[number, cohort]
                m += poor_sizes[number, cohort]
            spread = squares - total * total / n
            between = (poor_total - total * m / n) ** 2 * n / (m * (n - m))
            within = max(spread - between, 1e-14 * spread)
            testable = 0 < m < n and n > 2 and spread > 1e-11 * squares
            answer[0, number, feature] = between * (n - 2) / within if testable else CONSTANT
            answer[1, number, feature] = n - 2
    return answer
