"""The multi-kernel model as a scikit-survival style estimator."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from jointomics.arrays import Floats, Ints
from jointomics.corrections.centre import Centre
from jointomics.errors import InputError, some
from jointomics.learners.estimator_base import SurvivalBase, frame_of, seed_of, times_of, training_outcome
from jointomics.learners.multikernel.fitted import fit_alone
from jointomics.learners.multikernel.omics import Layers, Omics, group_labels, two_groups
from jointomics.learners.multikernel.sampling import CHAINS, MOST_SWEEPS, Sampling
from jointomics.learners.multikernel.terms import EXPRESSION, check_sparse, default_models, parse_model
from jointomics.parallel.executor import Executor
from jointomics.parallel.seeds import Seed
from jointomics.parallel.threads import thread_budget, workers
from jointomics.study.matrix import Matrix
from jointomics.study.outcome import Outcome
from jointomics.study.view import Part, View

DRAWS_PER_ROUND = 50


class MultiKernelSurvival(SurvivalBase):
    """Censored log time as fixed effects plus one random effect a layer (González-Reymúndez et al. 2017).

    Parameters
    ----------
    model
        Such as ``"clinical+expression+expression:hormone"``. By default the covariates and every layer.
    covariates
        The columns of ``X`` that are fixed effects. A treatment of the model is one too.
    layers
        Columns of ``X`` by layer name. All other columns are the layer ``expression``.
    prior
        ``shares``, under which a share can be zero, or ``bglr``.
    spike_slab
        Layers in which few features are thought to act.
    chains, max_iterations
        Each chain runs until all have converged, or for so many iterations.
    random_state
        A whole number or a numpy generator. None is 0, so a fit is always repeatable.
    n_jobs
        Threads; all cores by default. Results do not depend on it.

    Attributes
    ----------
    variance_
        One row a term: ``variance``, ``share``, ``low``, ``high``, ``ess`` and ``rhat``.
    inclusion_
        One row a feature of the ``spike_slab`` layers.
    converged_, n_iter_
        If the chains did not converge, ``fit`` warns too.
    """

    def __init__(
        self,
        *,
        model: str | None = None,
        covariates: Sequence[Any] = (),
        layers: Mapping[str, Sequence[Any]] | None = None,
        prior: str = "shares",
        spike_slab: str | Sequence[str] = (),
        chains: int = CHAINS,
        max_iterations: int = MOST_SWEEPS,
        random_state: int | np.random.RandomState | np.random.Generator | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.model = model
        self.covariates = covariates
        self.layers = layers
        self.prior = prior
        self.spike_slab = spike_slab
        self.chains = chains
        self.max_iterations = max_iterations
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        """``X`` is samples x columns, and ``y`` a structured array of event and time, in the same order.

        Patients censored at time 0 are left out, and an event at time 0 is put at half the shortest positive time.
        """
        sampling = Sampling.of(self.prior, self.chains, self.max_iterations)
        seed = Seed(seed_of(self.random_state))
        frame = frame_of(X)
        self._choose_columns(frame)
        self._remember_columns(X, frame.shape[1])
        sparse = _several(self.spike_slab)
        check_sparse(sparse, [self._model])
        outcome = training_outcome(y, X, len(frame))
        informative = outcome.event | (outcome.time > 0)
        with thread_budget(workers(self.n_jobs)):
            train = self._view(frame if informative.all() else frame[informative], outcome[informative])[0]
            omics = Omics(train, [self._model], Layers(Centre(), sparse))
            self._fitted = fit_alone(
                omics, train, self._model, sampling, sampling.for_shares, seed, Executor(), DRAWS_PER_ROUND
            )
        posterior = self._fitted.posterior
        self.variance_ = pd.DataFrame(posterior.summary(), pd.Index(self._model.names, name="term"))
        by_layer = [pd.DataFrame(table) for table in self._fitted.inclusion()]
        self.inclusion_ = pd.concat(by_layer, ignore_index=True) if by_layer else pd.DataFrame()
        self.converged_, self.n_iter_ = posterior.converged, posterior.sweeps
        if not self.converged_:
            warnings.warn(f"The chains had {posterior.warning}. Raise max_iterations.", ConvergenceWarning, 2)
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "converged_")

    def predict(self, X: Any) -> Floats:
        """The risk score, higher for higher risk: the average training patient's expected log time minus this one's."""
        check_is_fitted(self)
        with thread_budget(workers(self.n_jobs)):
            view, places = self._view(frame_of(X))
            return self._fitted.risk(view)[places]

    def predict_survival(self, X: Any, times: Any) -> pd.DataFrame:
        """The posterior probability of no event by each time: samples x times."""
        check_is_fitted(self)
        frame, at = frame_of(X), times_of(times)
        with thread_budget(workers(self.n_jobs)):
            view, places = self._view(frame)
            return pd.DataFrame(self._fitted.survival(view, at)[places], frame.index, pd.Index(at, name="time"))

    def score(self, X: Any, y: Any) -> float:
        """Harrell's concordance."""
        return self._concordance(self.predict(X), X, y)

    def _choose_columns(self, frame: pd.DataFrame) -> None:
        layers = {name: _several(columns) for name, columns in (self.layers or {}).items()}
        covariates = _several(self.covariates)
        if self.model is not None:
            self._model = parse_model(self.model, list(dict.fromkeys([EXPRESSION, *layers])))
            covariates = list(dict.fromkeys([*covariates, *self._model.treatments]))
        named = [*covariates, *(column for columns in layers.values() for column in columns)]
        _require(frame, named)
        others = frame.columns[~frame.columns.isin(named)]
        if len(others):
            layers.setdefault(EXPRESSION, list(others))
        if self.model is None:
            self._model = default_models(list(layers), clinical=bool(covariates))[-1]
        empty = [name for name in self._model.layers if not layers.get(name)]
        if empty:
            raise InputError(f"X has no columns for the layer {some(empty)}. Leave it out of the model.")
        self._covariates, self._layers = covariates, {name: layers[name] for name in self._model.layers}
        self._groups = {name: two_groups(frame[name]) for name in self._model.treatments}
        self._by_position = frame.columns.equals(pd.RangeIndex(frame.shape[1]))

    def _view(self, frame: pd.DataFrame, outcome: Outcome | None = None) -> tuple[View, Ints]:
        """The patients sorted by id as everywhere else, and the place of each row of ``frame`` among them."""
        if self._by_position:
            self._require_same_width(frame)
        _require(frame, [*self._covariates, *(column for columns in self._layers.values() for column in columns)])
        for name, groups in self._groups.items():
            other = ~pd.Series(group_labels(frame[name])).isin(groups)
            if other.any():
                raise InputError(
                    f"The treatment {name!r} is not {' or '.join(groups)} for sample {some(frame.index[other])}. "
                    "Fill it in, or leave the sample out."
                )
        ids = frame.index.map(str)
        if not ids.is_unique:
            ids = pd.RangeIndex(len(frame)).map(str)
        order, frame = ids.argsort(), frame.set_axis(ids)
        layers = {name: Matrix.from_frame(frame[columns], f"layer {name!r}") for name, columns in self._layers.items()}
        main = layers.pop(EXPRESSION, None) or Matrix(np.empty((0, len(ids))), pd.Index([]), ids[order])
        clinical = frame[self._covariates].iloc[order].rename(columns=str)
        rows, genes = np.arange(len(ids)), np.arange(len(main.genes))
        part = Part("X", main, rows, genes, None if outcome is None else outcome[order], clinical, layers)
        return View((part,), main.genes), order.argsort()


def _several(names: Any) -> list[Any]:
    return [names] if isinstance(names, str) else list(names)


def _require(frame: pd.DataFrame, columns: Sequence[Any]) -> None:
    absent = [column for column in columns if column not in frame.columns]
    if absent:
        raise InputError(f"X lacks the columns {some(absent)}. Its columns are {some(frame.columns)}.")
