"""One Gibbs chain for each of several fits that share their kernels, advanced together as matrix products."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np

from jointomics.arrays import Floats, Ints
from jointomics.learners.multikernel import _kernels
from jointomics.learners.multikernel.fixed import Fixed
from jointomics.learners.multikernel.omics import Basis
from jointomics.learners.multikernel.priors import Prior
from jointomics.learners.multikernel.products import BEYOND_CACHE, MOST_ROWS, combine, project
from jointomics.learners.multikernel.terms import CLINICAL, VarianceModel
from jointomics.parallel.seeds import Seed


@dataclass(frozen=True, eq=False)
class Training:
    """One fit: its patients stand at ``places`` among those of the kernels."""

    fixed: Fixed
    places: Ints
    seed: Seed


@dataclass(frozen=True, eq=False)
class State:
    """Where the chains stand. Every array, and every array of ``coefs``, has one row a fit."""

    streams: Any
    variances: Floats
    effects: Any
    fixed: Floats
    coefs: list[Any]

    def of_fits(self, fits: slice) -> State:
        coefs = [of_basis[fits] for of_basis in self.coefs]
        return State(self.streams[fits], self.variances[fits], self.effects[fits], self.fixed[fits], coefs)

    @staticmethod
    def stacked(states: Sequence[State]) -> State:
        return State(
            np.concatenate([state.streams for state in states]),
            np.concatenate([state.variances for state in states]),
            np.concatenate([state.effects for state in states]),
            np.concatenate([state.fixed for state in states]),
            [np.concatenate(of_basis) for of_basis in zip(*(state.coefs for state in states), strict=True)],
        )


@dataclass(frozen=True, eq=False)
class Run:
    """What some sweeps gave, with fits on the first axis.

    ``trace`` is fits x sweeps x the model's terms, and holds variances. ``sums`` has the summed
    coefficients of the fixed effects and then of each basis, and ``inclusion`` the summed probabilities of
    each basis. ``draws`` are whole states, evenly spaced.
    """

    trace: Floats
    sums: list[Floats]
    inclusion: list[Floats]
    draws: list[State]

    def of_fits(self, fits: slice) -> Run:
        sums = [block[fits] for block in self.sums]
        inclusion = [block[fits] for block in self.inclusion]
        return Run(self.trace[fits], sums, inclusion, [state.of_fits(fits) for state in self.draws])


class Batch:
    """A patient who is not in a fit's training set is, to that fit, one whose time is unknown.

    That leaves the posterior as it is, and lets all folds use the same eigenvectors.
    """

    def __init__(
        self, model: VarianceModel, bases: Sequence[Basis], patients: int, trainings: Sequence[Training], prior: Prior
    ) -> None:
        self.model, self.bases, self.patients = model, bases, patients
        self.trainings, self.prior = trainings, prior
        fits = len(trainings)
        columns = max(len(training.fixed.design) for training in trainings)

        # Each fit's data, spread over all patients and padded to the widest design.
        log_time = np.zeros((fits, patients))
        status = np.full((fits, patients), _kernels.ABSENT, np.int8)
        design = np.zeros((fits, columns, patients))
        precision = np.zeros((fits, columns))
        self._clinical = np.zeros((fits, columns))
        for fit, training in enumerate(trainings):
            fixed, used = training.fixed, len(training.fixed.design)
            log_time[fit, training.places] = fixed.log_time
            status[fit, training.places] = fixed.status
            design[fit, :used][:, training.places] = fixed.design
            precision[fit, :used] = fixed.precision
            self._clinical[fit, fixed.intercepts : used] = 1 / (fixed.patients - 1)
        self._pivot = np.einsum("fjn,fn->fj", design, log_time)
        spread = log_time - np.einsum("fjn,fj->fn", design, self._pivot)
        self._data: tuple[Any, ...] = (log_time, status, design, precision, self._pivot, spread)
        self._priors = np.array([prior.variances(bases, patients, training.fixed) for training in trainings])

    def start(self, chain: int) -> State:
        """Each chain deals the variance out at random, so that chains which agree have forgotten their start."""
        streams, variances = [], []
        for training in self.trainings:
            generator = training.seed.child("chain", chain).generator()
            shares = generator.dirichlet(np.ones(len(self.bases) + 1)) + 0.01
            shares[:-1] /= [len(basis.sizes) ** 0.5 if basis.sparse else 1 for basis in self.bases]
            variances.append(shares * training.fixed.spread * generator.uniform(1, 4))
            streams.append(generator.integers(2**64, dtype=np.uint64))
        fits = len(streams)
        effects = np.zeros((fits, len(self.bases), self.patients), np.float32)
        coefs = [np.zeros((fits, len(basis.sizes)), np.float32) for basis in self.bases]
        return State(np.array(streams), np.array(variances), effects, self._pivot.copy(), coefs)

    @property
    def chains_at_once(self) -> int:
        """Chains that advance together read each large kernel once. Other chains are better spread over workers."""
        if any(basis.sparse for basis in self.bases) or all(b.vectors.size <= BEYOND_CACHE for b in self.bases):
            return 1
        return MOST_ROWS

    def advance_chains(self, states: Sequence[State], sweeps: int, draws: int = 0) -> list[tuple[State, Run]]:
        """``advance`` for several chains, as if each were a further fit."""
        if len(states) == 1:
            return [self.advance(states[0], sweeps, draws)]
        repeated = Batch(self.model, self.bases, self.patients, [*self.trainings] * len(states), self.prior)
        state, run = repeated.advance(State.stacked(states), sweeps, draws)
        fits = len(self.trainings)
        by_chain = [slice(chain * fits, (chain + 1) * fits) for chain in range(len(states))]
        return [(state.of_fits(rows), run.of_fits(rows)) for rows in by_chain]

    def advance(self, state: State, sweeps: int, draws: int = 0) -> tuple[State, Run]:
        """Run on from ``state``, which is left as it is, and keep about ``draws`` of the states passed."""
        state, fits = deepcopy(state), len(self.trainings)
        common = (state.streams, state.variances, self._priors)
        residuals, stretch = np.empty((fits, self.patients)), np.empty(fits)
        variances, fixed = np.empty((sweeps, *state.variances.shape)), np.empty((sweeps, *state.fixed.shape))
        sums = [np.zeros(coefs.shape) for coefs in state.coefs]
        inclusion = [np.zeros((fits, len(basis.sizes) if basis.sparse else 0)) for basis in self.bases]
        kept = []
        for sweep in range(sweeps):
            _kernels.update_fixed(*common, residuals, state.effects, state.fixed, stretch, *self._data)
            for k, (basis, coefs) in enumerate(zip(self.bases, state.coefs, strict=True)):
                partial = _kernels.take_out(residuals, state.effects, k, basis.patients)
                if basis.sparse:
                    counts = self.prior.inclusion_counts(len(basis.sizes))
                    effect = _kernels.update_sparse(
                        *common, k, basis.vectors, basis.sizes, partial, coefs, stretch, counts, sums[k], inclusion[k]
                    )
                    variances[sweep, :, k] = np.einsum("fn,fn->f", effect, effect)
                else:
                    coefs[:] = project(partial, basis.vectors)
                    _kernels.update_kernel(*common, residuals, k, basis.sizes, coefs, sums[k])
                    effect = combine(coefs, basis.vectors)
                    variances[sweep, :, k] = state.variances[:, k]
                _kernels.put_back(residuals, state.effects, k, basis.patients, effect)
            variances[sweep, :, -1], fixed[sweep] = state.variances[:, -1], state.fixed
            if draws and (sweeps - 1 - sweep) % max(sweeps // draws, 1) == 0:
                kept.append(deepcopy(state))
        return state, Run(self._by_term(variances, fixed), [fixed.sum(axis=0), *sums], inclusion, kept)

    def clinical_variance(self, coefs: Floats, fit: int) -> float:
        """The variance within cohorts of what these fixed effects add to log time."""
        return float(coefs**2 @ self._clinical[fit])

    def _by_term(self, variances: Floats, fixed: Floats) -> Floats:
        """The variance among patients that each term stands for, as fits x sweeps x terms."""
        by_term: dict[object, Floats] = {}
        if self.model.clinical:
            by_term[CLINICAL] = (fixed**2 * self._clinical).sum(axis=2)
        for k, basis in enumerate(self.bases):
            # A sparse layer's entry is its effect's sum of squares already. A kernel's is the factor of its trace.
            squares = variances[..., k] if basis.sparse else variances[..., k] * basis.sizes.sum()
            by_term[basis.term] = by_term.get(basis.term, 0.0) + squares / (self.patients - 1)
        return np.array([*by_term.values(), variances[..., -1]]).transpose(2, 1, 0)
