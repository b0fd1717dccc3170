"""The model in the engine."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from jointomics.arrays import Table
from jointomics.engine.protocol import Fits, Method, Prediction
from jointomics.errors import NotEstimable
from jointomics.learners.multikernel.chains import Batch, Training
from jointomics.learners.multikernel.fitted import FittedModel, fit_alone, training
from jointomics.learners.multikernel.omics import LARGE_KERNEL, Layers, Omics
from jointomics.learners.multikernel.sampling import Sampling, sample
from jointomics.learners.multikernel.terms import VarianceModel
from jointomics.parallel.executor import Executor
from jointomics.parallel.seeds import Seed
from jointomics.study.view import View


@dataclass(frozen=True, eq=False)
class _Fit:
    model: FittedModel

    def predict(self, test: View) -> Prediction:
        notes = [*filter(None, [self.model.posterior.warning]), *self.model.posterior.fixed.notes(test)]
        return Prediction(score=self.model.risk(test), notes=notes)

    def tables(self) -> Mapping[str, Table]:
        ess, rhat = self.model.posterior.diagnostics
        row = {"iterations": self.model.posterior.sweeps, "ess": ess.min(), "rhat": rhat.max()}
        return {"variance_fits": {**row, "converged": self.model.posterior.converged}}


class OwnKernels(Method):
    """For held-out cohorts: each split merges its training cohorts, and builds its kernels on them alone."""

    def __init__(self, models: Sequence[VarianceModel], layers: Layers, sampling: Sampling, patients: int) -> None:
        self.models, self.layers, self.sampling = models, layers, sampling
        self.labels = [{"model": str(model)} for model in models]
        self.uses_test_expression = layers.method.uses_test_expression
        self.holds_gil = layers.method.holds_gil or patients > LARGE_KERNEL

    def fit(self, train: View, seed: Seed) -> Fits:
        omics, goal = Omics(train, self.models, self.layers), self.sampling.for_scores()
        fits: list[_Fit | NotEstimable] = []
        for model in self.models:
            try:
                fits.append(_Fit(fit_alone(omics, train, model, self.sampling, goal, seed, Executor())))
            except NotEstimable as reason:
                fits.append(reason)
        return fits


class SharedKernels(Method):
    """For cross-validation: folds advance together on the kernels of all patients, which hold no outcome."""

    batch_size = 25

    def __init__(self, omics: Omics, model: VarianceModel, sampling: Sampling) -> None:
        self.omics, self.model, self.sampling = omics, model, sampling
        self.labels = [{"model": str(model)}]

    def fit(self, train: View, seed: Seed) -> Fits:
        return self.fit_many([train], [seed])[0]

    def fit_many(self, trains: Sequence[View], seeds: Sequence[Seed]) -> Sequence[Fits]:
        prepared = list(map(self._prepare, trains, seeds, strict=True))
        usable = next((fold for fold in prepared if isinstance(fold, Training)), None)
        if usable is None:
            return [[reason] for reason in prepared if isinstance(reason, NotEstimable)]
        # A fold that cannot be fitted keeps its row of the products, so that the others round as they would with it.
        trainings = [fold if isinstance(fold, Training) else usable for fold in prepared]
        batch = Batch(self.model, self.omics.bases(self.model), len(self.omics.view), trainings, self.sampling.prior)
        posteriors = sample([batch], [self.sampling.for_scores(chains=1)], self.sampling.most_sweeps, Executor())[0]
        return [
            [_Fit(FittedModel(self.omics, posterior, test_inside=True)) if isinstance(fold, Training) else fold]
            for fold, posterior in zip(prepared, posteriors, strict=True)
        ]

    def _prepare(self, train: View, seed: Seed) -> Training | NotEstimable:
        try:
            self.omics.bases(self.model)
            return training(self.omics, train, self.model, self.sampling, seed)
        except NotEstimable as reason:
            return reason
