"""Fitting one model, and predictions from its posterior."""

import numpy as np
from scipy.special import ndtr

from jointomics.arrays import Floats, Table
from jointomics.learners.multikernel.chains import Batch, Training
from jointomics.learners.multikernel.fixed import Fixed
from jointomics.learners.multikernel.omics import Omics
from jointomics.learners.multikernel.posterior import Goal, Posterior
from jointomics.learners.multikernel.sampling import Sampling, sample
from jointomics.learners.multikernel.terms import VarianceModel
from jointomics.parallel.executor import Executor
from jointomics.parallel.seeds import Seed
from jointomics.study.view import View


class FittedModel:
    """With ``test_inside``, the patients to be predicted are among those of the kernels."""

    def __init__(self, omics: Omics, posterior: Posterior, *, test_inside: bool = False) -> None:
        self.omics, self.posterior, self._test_inside = omics, posterior, test_inside

    def risk(self, test: View) -> Floats:
        """How far the expected log time falls short of that of the cohort's average patient."""
        longer = self.posterior.fixed.effects(self.posterior.mean(0)[None], test)[0]
        for block, basis in enumerate(self.posterior.bases, start=1):
            coefs = self.posterior.mean(block)
            if self._test_inside:
                effect = np.zeros(len(self.omics.view))
                effect[basis.patients] = coefs.astype(np.float32) @ basis.vectors
                longer += effect[self.omics.places(test)]
            else:
                longer += self.omics.effects(basis, coefs[None], test)[0][0]
        return np.asarray(-longer)

    def survival(self, test: View, times: Floats) -> Floats:
        """Patients x times, averaged over the kept draws, at the training patients' average intercept."""
        variances, coefs = self.posterior.draws()
        mean = self.posterior.fixed.level(coefs[0])[:, None] + self.posterior.fixed.effects(coefs[0], test)
        variance = np.repeat(variances[:, -1:], len(test), axis=1)
        for k, basis in enumerate(self.posterior.bases):
            effects, left_open = self.omics.effects(basis, coefs[k + 1], test)
            mean += effects
            variance += variances[:, [k]] * left_open
        survival, sd = np.ones((len(test), len(times))), np.sqrt(variance)
        for column in np.flatnonzero(times > 0):
            survival[:, column] = ndtr((mean - np.log(times[column])) / sd).mean(axis=0)
        return survival

    def inclusion(self) -> list[Table]:
        """For each spike-and-slab layer, its features from the most probable down."""
        tables: list[Table] = []
        for k, basis in enumerate(self.posterior.bases):
            if basis.sparse:
                by_chain = self.posterior.inclusion(k)
                columns = {
                    "feature": self.omics.features[basis.term.layer].names.to_numpy(),
                    "inclusion": by_chain.mean(axis=0),
                    "lowest_chain": by_chain.min(axis=0),
                    "highest_chain": by_chain.max(axis=0),
                    "effect": self.posterior.mean(k + 1),
                }
                order = np.lexsort([-np.abs(columns["effect"]), -columns["inclusion"]])
                tables.append({"layer": basis.term.layer, **{name: column[order] for name, column in columns.items()}})
        return tables


def training(omics: Omics, train: View, model: VarianceModel, sampling: Sampling, seed: Seed) -> Training:
    """What the sampler needs of one fit's patients."""
    fixed = Fixed(train, sampling.prior.fixed_sd, clinical=model.clinical)
    return Training(fixed, omics.places(train), seed.child(model))


def fit_alone(
    omics: Omics,
    train: View,
    model: VarianceModel,
    sampling: Sampling,
    goal: Goal,
    seed: Seed,
    executor: Executor,
    draws: int = 0,
) -> FittedModel:
    """One model on the patients of ``omics``, whose outcomes ``train`` has."""
    trainings = [training(omics, train, model, sampling, seed)]
    batch = Batch(model, omics.bases(model), len(train), trainings, sampling.prior)
    return FittedModel(omics, sample([batch], [goal], sampling.most_sweeps, executor, draws)[0][0])
