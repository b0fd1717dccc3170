"""The random effects' coordinates: kernels in their eigenvectors. No outcome is involved."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from jointomics.arrays import Floats, Ints, category_name
from jointomics.corrections.base import Correction
from jointomics.errors import InputError, NotEstimable, count, some
from jointomics.learners.multikernel.features import Features
from jointomics.learners.multikernel.terms import Term, VarianceModel
from jointomics.parallel.seeds import Seed
from jointomics.parallel.threads import thread_budget, workers
from jointomics.study.view import View

LARGEST_KERNEL = 15_000
LARGE_KERNEL = 3000
"""Above this, a kernel is decomposed in single precision and on all the threads allowed."""
SMALLEST_EIGENVALUE = 1e-6
"""As a share of the largest. Below it lies the rounding of single precision."""


@dataclass(frozen=True, eq=False)
class Basis:
    """One random effect: a weighted sum of the rows of ``vectors``, whose columns belong to ``patients``.

    For a kernel the rows are eigenvectors and ``sizes`` its eigenvalues. For a ``sparse`` (spike-and-slab)
    layer they are features and their sums of squares. ``group`` is the treatment value of an interaction.
    """

    term: Term
    vectors: Any
    sizes: Floats
    patients: Ints
    sparse: bool = False
    group: str | None = None


def group_labels(column: pd.Series) -> Any:
    """A treatment column as text, in which 1, 1.0 and "1" agree. Missing values stay missing."""
    numbers = pd.to_numeric(column, errors="coerce").astype(np.float64)
    texts = numbers.map(category_name).where(numbers.notna(), column.astype(str))
    return texts.where(column.notna()).to_numpy(object)


def two_groups(column: pd.Series) -> list[str]:
    """The two values of a treatment. Any other number of them is refused."""
    values = sorted(pd.Series(group_labels(column)).dropna().unique())
    if len(values) != 2:
        raise InputError(
            f"The treatment {column.name!r} must have two values, for treated and untreated, but has "
            f"{some(values) or 'none'}. Recode it, or choose another column."
        )
    return values


@dataclass(frozen=True, eq=False)
class Layers:
    """How layers enter a model: merged by ``method``, some ``sparse``, and some held to named ``features``."""

    method: Correction
    sparse: Collection[str] = ()
    features: Mapping[str, pd.Index] = field(default_factory=dict)


class Omics:
    """The bases of all terms of some models, on the patients of ``view``."""

    def __init__(self, view: View, models: Iterable[VarianceModel], layers: Layers) -> None:
        self.view = view.without_outcomes()
        self.features: dict[str, Features] = {}
        self._bases: dict[Term, list[Basis]] = {}
        self._failures: dict[str, str] = {}
        terms = list(dict.fromkeys(term for model in models for term in model.terms))
        blind = replace(self.view, unlabelled=view.unlabelled)
        for name in dict.fromkeys(term.layer for term in terms):
            try:
                self.features[name] = Features(blind, name, layers.method, layers.features.get(name))
                self._add_layer([t for t in terms if t.layer == name], self.features[name], name in layers.sparse)
            except NotEstimable as reason:
                self._failures[name] = str(reason)

    def _add_layer(self, terms: list[Term], features: Features, sparse: bool) -> None:
        everyone = np.arange(len(self.view))
        # The features' own matrix is the smaller one, but it has no place for what cohorts lack.
        by_features = len(features) < len(everyone) and not features.lacking.any()
        if (len(features) if by_features else len(everyone)) > LARGEST_KERNEL:
            remedy = f"Reduce one of them to {LARGEST_KERNEL:,} or fewer."
            if features.lacking.any():
                remedy = f"Reduce the patients to {LARGEST_KERNEL:,}, or use fewer genes with --shared-genes all."
            raise InputError(
                f"The layer {terms[0].layer!r} has {count(len(everyone), 'patient')} and "
                f"{count(len(features), 'feature')}. {remedy}"
            )
        source = None
        for term in terms:
            if sparse and term.treatment is None:
                matrix = features.matrix()
                squares = np.einsum("ij,ij->i", matrix, matrix, dtype=np.float64)
                self._bases[term] = [Basis(term, matrix, squares, everyone, sparse=True)]
                continue
            if source is None:
                source = features.matrix() if by_features else features.kernel()
            self._bases[term] = []
            for group, patients in self._groups(term).items():
                if by_features:
                    vectors, sizes = _from_features(source[:, patients].astype(np.float64))
                else:
                    vectors, sizes = _from_kernel(source if group is None else source[np.ix_(patients, patients)])
                if not len(sizes):
                    raise NotEstimable(f"{term.layer} does not vary among the patients with {term.treatment} {group}")
                vectors = np.ascontiguousarray(vectors, np.float32)
                self._bases[term].append(Basis(term, vectors, sizes, patients, group=group))

    def _groups(self, term: Term) -> dict[str | None, Ints]:
        if term.treatment is None:
            return {None: np.arange(len(self.view))}
        labels = group_labels(self.view.covariates[term.treatment])
        return {group: np.flatnonzero(labels == group) for group in sorted(set(labels))}

    def bases(self, model: VarianceModel) -> list[Basis]:
        for layer in model.layers:
            if layer in self._failures:
                raise NotEstimable(self._failures[layer])
        return [basis for term in model.terms for basis in self._bases[term]]

    def permuted(self, model: VarianceModel, layer: str, seed: Seed) -> list[Basis]:
        """The model's bases with one layer's patients shuffled, within cohorts and the model's treatment groups."""
        groups = [pd.factorize(group_labels(self.view.covariates[name]))[0] for name in model.treatments]
        cells = [*groups, self.view.strata]
        # Two orders by cell, the second random within each, pair every patient with another of the same cell.
        partner = np.empty(len(self.view), np.int64)
        partner[np.lexsort(cells)] = np.lexsort([seed.generator().random(len(partner)), *cells])
        bases = []
        for basis in self.bases(model):
            bases.append(replace(basis, patients=partner[basis.patients]) if basis.term.layer == layer else basis)
        return bases

    def places(self, view: View) -> Ints:
        """Where these patients stand in ``self.view``, which must hold them."""
        starts = dict(zip(self.view.names, np.cumsum([0, *map(len, self.view.parts)]), strict=False))
        rows = {part.name: part.rows for part in self.view.parts}
        return np.concatenate([starts[part.name] + np.searchsorted(rows[part.name], part.rows) for part in view.parts])

    def effects(self, basis: Basis, coefs: Any, new: View) -> tuple[Floats, Floats]:
        """For new patients: the effect under each row of ``coefs``, and how much of the kernel that leaves open."""
        features = self.features[basis.term.layer]
        if basis.sparse:
            effects = np.zeros((len(coefs), len(new)))
            for block in features.blocks(new):
                effects += coefs[:, : len(block)] @ block
                coefs = coefs[:, len(block) :]
            return effects, np.zeros(len(new))

        # The kernel between old and new patients, on the eigenvectors. With few features, projecting first is cheaper.
        project_first = len(features) < len(self.view)
        products = np.zeros((len(basis.vectors) if project_first else len(basis.patients), len(new)))
        squares = np.zeros(len(new))
        for old_block, new_block in zip(features.blocks(), features.blocks(new), strict=True):
            old = old_block[:, basis.patients].T.astype(np.float64)
            if project_first:
                old = basis.vectors @ old
            products += old @ new_block
            squares += np.einsum("ij,ij->j", new_block, new_block, dtype=np.float64)
        if not project_first:
            products = basis.vectors @ products
        coordinates = products / (len(features) * basis.sizes[:, None])

        effects = coefs @ coordinates
        left_open = np.maximum(squares / len(features) - basis.sizes @ coordinates**2, 0)
        if basis.term.treatment is None:
            return effects, left_open
        in_group = group_labels(new.covariates[basis.term.treatment]) == basis.group
        return effects * in_group, left_open * in_group


def _from_kernel(kernel: Any) -> tuple[Any, Floats]:
    """The eigenvectors as rows, and their eigenvalues, without those that are only rounding."""
    if len(kernel) > LARGE_KERNEL:
        from scipy.linalg import eigh

        # The one step whose rounding depends on the number of threads: LAPACK divides the work itself.
        threads = workers(None)
        with threadpool_limits(threads, "blas") if threads > 1 else thread_budget(1):
            values, vectors = eigh(kernel.astype(np.float32, copy=False).T, driver="evd", check_finite=False)
    else:
        values, vectors = np.linalg.eigh(kernel.astype(np.float64, copy=False))
    first = np.searchsorted(values, max(SMALLEST_EIGENVALUE * values[-1], 1e-10), "right")
    return vectors[:, first:].T, values[first:].astype(np.float64)


def _from_features(features: Floats) -> tuple[Floats, Floats]:
    """The same eigenvectors from the smaller matrix, features x features."""
    loadings, values = _from_kernel(features @ features.T / len(features))
    return (loadings / np.sqrt(values * len(features))[:, None]) @ features, values
