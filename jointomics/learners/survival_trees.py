"""The random survival forest (Ishwaran et al. 2008), for the learner, the selector and ``SurvivalForest``."""

import math
from dataclasses import dataclass

import numpy as np

from jointomics.arrays import Bools, Floats, Ints
from jointomics.learners import _tree_kernels
from jointomics.learners._forest_kernel import grow_trees
from jointomics.learners.trees import Bins, TreeScore
from jointomics.learners.tuning import PairsWithinCohorts
from jointomics.parallel.seeds import Seed
from jointomics.parallel.threads import in_blocks
from jointomics.study.outcome import Outcome
from jointomics.survival.curves import at_risk

BINS = 256
BAG_SHARE = 0.632
"""Drawn without replacement: as many distinct patients as a bootstrap sample has."""
TREES_PER_TASK = 50


class ForestGrower:
    """Training patients made ready for any number of forests. They are held by cohort and falling time."""

    def __init__(self, x: Floats, outcome: Outcome, strata: Ints) -> None:
        order = np.lexsort((-outcome.time, strata))
        self.x, self.outcome, self.strata = np.ascontiguousarray(x[order], np.float64), outcome[order], strata[order]
        self.pairs = PairsWithinCohorts(self.outcome, self.strata)
        self._bins = Bins(self.x, BINS)
        differs = (np.diff(self.outcome.time) != 0) | (np.diff(self.strata) != 0)
        self._tie = np.append(0, np.cumsum(differs))
        self._later = _later_event_times(self.outcome, self.strata)
        self._by_clock = np.argsort(self._later, kind="stable")

    def grow(self, trees: int, least_leaf: int, seed: Seed, genes_tried: int | None = None) -> GrownForest:
        """Each node tries ``genes_tried`` genes: by default the root of their number."""
        patients, genes = self.x.shape
        tried = genes_tried or math.ceil(math.sqrt(genes))
        bag = np.arange(patients) < round(BAG_SHARE * patients)
        in_bag = np.empty((trees, patients), np.bool_)

        def grow_some(block: slice) -> tuple[Ints, Floats, Ints]:
            generator = seed.child("trees", block.start).generator()
            in_bag[block] = bag[generator.random((block.stop - block.start, patients)).argsort(axis=1)]
            return grow_trees(
                self._bins.codes, self.outcome.event, self._tie, self.strata, self._by_clock, self._later,
                in_bag[block], tried, least_leaf, generator,
            )  # fmt: skip

        blocks = in_blocks(grow_some, trees, TREES_PER_TASK)
        nodes_before = 0
        for nodes, _, roots in blocks:
            nodes[nodes[:, 0] != _tree_kernels.LEAF, 2] += nodes_before
            roots += nodes_before
            nodes_before += len(nodes)
        nodes, mortality, roots = (np.concatenate(arrays) for arrays in zip(*blocks, strict=True))
        return GrownForest(self, self._bins.trees(nodes, mortality / trees, roots), in_bag)


def _later_event_times(outcome: Outcome, strata: Ints) -> Floats:
    """For each patient, the share of all event times that come at or after the last that they were at risk for.

    Time is read as the cumulative hazard of the patient's own cohort. So a leaf does not look deadly merely because
    its patients come from a cohort with a poor prognosis.
    """
    clock = np.empty(len(outcome))
    for stratum in np.unique(strata):
        cohort = outcome[strata == stratum]
        times, deaths = np.unique(cohort.time[cohort.event], return_counts=True)
        hazard = np.append(0.0, np.cumsum(deaths / at_risk(cohort, times)))
        clock[strata == stratum] = hazard[np.searchsorted(times, cohort.time, "right")]
    event_times = np.unique(clock[outcome.event])
    return np.asarray(1 - (np.searchsorted(event_times, clock, "right") - 1) / len(event_times))


@dataclass(frozen=True, eq=False)
class GrownForest:
    """A forest with its training patients. ``in_bag`` is trees x patients. Only the ``score`` is fit to be saved."""

    grower: ForestGrower
    score: TreeScore
    in_bag: Bools

    def _trees_without(self) -> Ints:
        return np.asarray(np.maximum((~self.in_bag).sum(axis=0), 1))

    def out_of_bag_risk(self) -> Floats:
        """Each training patient's mean over the trees that did not see them, or everyone's mean if all did."""
        total = np.zeros(len(self.grower.x))
        for tree, in_bag in enumerate(self.in_bag):
            unseen = np.flatnonzero(~in_bag)
            total[unseen] += self.score.value[self.score.leaves(self.grower.x, tree, unseen)]
        risk = total / self._trees_without()
        always_seen = self.in_bag.all(axis=0)
        if not always_seen.all():
            risk[always_seen] = risk[~always_seen].mean()
        return risk

    def out_of_bag_concordance(self) -> float:
        return self.grower.pairs.concordance(self.out_of_bag_risk())

    def importances(self, seed: Seed) -> Floats:
        """By how much the out-of-bag C falls when a gene's values are drawn from others of the same cohort."""
        strata, score, pairs = self.grower.strata, self.score, self.grower.pairs
        first, stop = np.searchsorted(strata, strata, "left"), np.searchsorted(strata, strata, "right")
        donors = first + (seed.child("donors").generator().random(self.in_bag.shape) * (stop - first)).astype(np.int64)
        changes = _tree_kernels.shuffled_changes(
            self.grower.x, self.in_bag, donors, score.roots, score.gene, score.threshold, score.left, score.value
        )
        changes /= self._trees_without()
        risk = self.out_of_bag_risk()
        intact = pairs.concordance(risk)
        return np.array([intact - pairs.concordance(risk + change) for change in changes])

    def survival(self, x: Floats, times: Floats) -> Floats:
        """Patients x times: the mean over trees of the Kaplan-Meier curve of the patient's leaf."""
        outcome = self.grower.outcome
        distinct_times, time_of = np.unique(outcome.time, return_inverse=True)
        columns = np.searchsorted(distinct_times, times, "right")
        ends = np.append(self.score.roots[1:], len(self.score.gene))
        total = np.zeros((len(x), len(times)))
        for tree, (root, end, in_bag) in enumerate(zip(self.score.roots, ends, self.in_bag, strict=True)):
            shape = (end - root, len(distinct_times))
            cell = (self.score.leaves(self.grower.x, tree) - root) * shape[1] + time_of
            leaving = np.bincount(cell, in_bag, shape[0] * shape[1]).reshape(shape)
            deaths = np.bincount(cell, in_bag & outcome.event, shape[0] * shape[1]).reshape(shape)
            followed = leaving[:, ::-1].cumsum(axis=1)[:, ::-1]
            curves = np.ones((shape[0], shape[1] + 1))
            np.cumprod(1 - deaths / np.maximum(followed, 1), axis=1, out=curves[:, 1:])
            total += curves[:, columns][self.score.leaves(x, tree) - root]
        return total / len(self.in_bag)
