"""A fitted signature with everything that scoring new patients needs."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from jointomics.arrays import Floats
from jointomics.corrections.base import FEWEST_TO_SCALE
from jointomics.corrections.scaled import Moments, Scaled
from jointomics.engine.gene_weights import JOINT_METHODS
from jointomics.engine.signature_method import FittedSignature, enough_genes
from jointomics.errors import InputError, NotEstimable, count, some
from jointomics.io.atomic import PathLike
from jointomics.study.matrix import Matrix
from jointomics.study.view import Part, View


@dataclass(frozen=True, eq=False, repr=False)
class Signature:
    """Made by ``fit`` or ``read_signature``, and applied by ``score``.

    Attributes
    ----------
    method
        How expression is scaled.
    genes, weights, p
        The signature, strongest gene first.
    means
        Each gene's mean among the scaled training patients, which stands in for a gene that a cohort lacks.
    cut
        Scores from here up are high risk. None for ``meta``, which cuts at the scored cohort's median.
    scaling_genes
        All the genes of the fit, sorted. Scaling uses them all.
    target
        For ``combat``, the moments of those genes, onto which a new cohort is mapped.
    training
        The cohorts and settings of the fit, for the record.
    """

    method: str
    genes: pd.Index
    weights: Floats
    p: Floats
    means: Floats
    cut: float | None
    scaling_genes: pd.Index
    target: Moments | None
    training: dict[str, Any]

    @staticmethod
    def of(fitted: FittedSignature, method: str, train: View, training: dict[str, Any]) -> "Signature":
        merged, p = fitted.all_genes.merged, fitted.all_genes.p(fitted.genes)
        means = merged.train.block(fitted.genes).mean(axis=1)
        genes = train.genes[fitted.genes]
        target = getattr(merged.fitted, "target", None)
        return Signature(method, genes, fitted.weights, p, means, fitted.cut, train.genes, target, training)

    @property
    def table(self) -> pd.DataFrame:
        """``gene``, ``weight`` and ``p``."""
        return pd.DataFrame({"gene": self.genes, "weight": self.weights, "p": self.p})

    @property
    def per_sample(self) -> bool:
        """Whether a patient's score depends on nobody else."""
        return JOINT_METHODS[self.method].fewest_samples == 1

    def save(self, file: PathLike) -> None:
        """Write one JSON file, which every later release reads."""
        from jointomics.analyses.validate.signature_file import write_signature

        write_signature(self, file)

    def __repr__(self) -> str:
        return f"<Signature of {count(len(self.genes), 'gene')} by {self.method}: {some(self.genes)}>"

    def apply(self, patients: Matrix, reference: Matrix | None = None) -> tuple[pd.DataFrame, list[str]]:
        """The table of scores, and notes. The scaling is learned from ``reference``, or else from ``patients``."""
        cohort = patients if reference is None or self.per_sample else reference
        present = self.scaling_genes.isin(patients.genes) & self.scaling_genes.isin(cohort.genes)
        shared = self.scaling_genes[present]
        places = shared.get_indexer(self.genes)
        found = places >= 0
        try:
            notes = [
                f"{note.capitalize()}; {some(self.genes[~found])} missing."
                for note in enough_genes(int(found.sum()), len(found))
            ]
            self._require_size(cohort, is_reference=reference is not None)
            target = self.target and Moments(
                self.target.n[present], self.target.mean[present], self.target.squares[present]
            )
            scalings = JOINT_METHODS[self.method].learn_new([_whole(cohort, shared)], target)  # type: ignore[attr-defined]
        except NotEstimable as error:
            raise InputError(
                f"Cannot score: {error}. The signature has {some(self.genes, 3)}, and the expression "
                f"{some(patients.genes, 3)}."
            ) from error
        if not present.all():
            notes.append(
                f"Scaled on {len(shared):,} of the fit's {count(len(present), 'gene')}, so the cut is approximate."
            )

        def scores(matrix: Matrix) -> Floats:
            sums = Scaled([_whole(matrix, shared)], scalings).scores(places[None, found], self.weights[None, found])
            return np.asarray(sums[0] + self.weights[~found] @ self.means[~found])

        score = scores(patients)
        cut = np.median(scores(cohort)) if self.cut is None else self.cut
        if self.cut is None:
            notes.append(
                f"Groups are cut at the median of the {'scored' if reference is None else 'reference'} cohort."
            )
        group = np.where(score >= cut, "high", "low").astype(object)
        return pd.DataFrame({"sample": patients.samples, "score": score, "group": group}), notes

    def _require_size(self, cohort: Matrix, *, is_reference: bool) -> None:
        if not self.per_sample and len(cohort.samples) < FEWEST_TO_SCALE:
            raise InputError(
                f"The method {self.method} scales each gene across a cohort of at least {FEWEST_TO_SCALE} samples, and "
                f"the {'reference' if is_reference else 'expression'} has {len(cohort.samples)}. Give --reference a "
                "larger cohort measured on the same platform, or fit with --method rank, which scores one patient "
                "at a time."
            )


def _whole(matrix: Matrix, genes: pd.Index) -> Part:
    return Part("scored", matrix, np.arange(len(matrix.samples)), matrix.genes.get_indexer(genes))
