"""A fitted model with everything that handing it over needs."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from jointomics.analyses.validate.training_cohorts import TrainingCohort
from jointomics.arrays import Floats
from jointomics.corrections.scaled import AS_MEASURED, Moments, Scaled
from jointomics.engine.model import LEAST_SHARE_OF_GENES, Calibration, Model
from jointomics.errors import InputError, NotEstimable, count, some
from jointomics.genes.finder import GeneFinder
from jointomics.io.atomic import PathLike
from jointomics.learners.base import LinearScore
from jointomics.study.matrix import Matrix
from jointomics.study.outcome import Outcome
from jointomics.study.view import Part, View
from jointomics.survival.evaluation import Z_95, two_sided_p

NEW_PATIENTS = "new patients"
"""The name of a cohort that the model does not know."""
FOR_PANELS = "Give all the genes; or fit with --method combat, and give the panel on a log scale, not as counts"
USUAL_SCORES = (-2.5, 2.5)
MOST_WEIGHT_LOST = 0.5
"""Of the sum of squared weights, where samples are centred on a panel."""


@dataclass(frozen=True, eq=False, repr=False)
class Signature:
    """Made by ``fit`` or ``read_signature``, and applied by ``score``.

    Attributes
    ----------
    model
        The same object that ``validate`` judges.
    p
        Each gene's p in the screen.
    training
        The cohorts and settings of the fit, for the record. ``training["model"]`` names the model, also where
        ``best`` chose it. ``training["notes"]`` says what was dropped or changed. A file keeps only
        ``training["model_notes"]``, since the others may name samples.
    marks
        By training cohort, what it can be recognised by.
    gene_ids
        The study key of that name.
    inputs
        The files that ``fit`` read, which ``save`` never replaces. A file does not keep them.
    """

    model: Model
    p: Floats
    training: dict[str, Any]
    marks: Mapping[str, TrainingCohort]
    gene_ids: str | None = None
    inputs: tuple[str, ...] = ()

    @property
    def method(self) -> str:
        """How expression is corrected."""
        return self.model.correction.name

    @property
    def genes(self) -> pd.Index:
        """The genes that the learner was given, strongest first."""
        return self.model.gene_names

    @property
    def weights(self) -> Floats:
        """NaN unless the score is a weighted sum."""
        weights = self.model.gene_score.scorer.weights
        return np.full(len(self.p), np.nan) if weights is None else weights

    @property
    def means(self) -> Floats:
        """Each gene's mean among the corrected training patients, which stands in where a cohort lacks it."""
        return self.model.gene_score.means

    @property
    def cut(self) -> float | None:
        """Scores from here up are high risk. None where the median of the cohort in the basis is used."""
        return self.model.cut

    @property
    def scaling_genes(self) -> pd.Index:
        """All the genes of the fit, sorted. Scaling uses them all."""
        return self.model.scaling_genes

    @property
    def target(self) -> Moments | None:
        """For ``combat``, the moments of the scaling genes, onto which a new cohort is mapped."""
        return getattr(self.model.fitted, "target", None)

    @property
    def covariates(self) -> list[str]:
        """The clinical columns that ``score`` needs."""
        return [] if self.model.covariates is None else self.model.covariates.names

    @property
    def per_sample(self) -> bool:
        """Whether a patient's score depends on nobody else."""
        return self.model.correction.per_sample and not self.covariates

    @property
    def table(self) -> pd.DataFrame:
        """``gene``, ``weight`` and ``p``."""
        return pd.DataFrame({"gene": self.genes, "weight": self.weights, "p": self.p})

    @property
    def formula(self) -> str | None:
        """The genes' score in terms of corrected expression, or None if it is not linear. Odd names are quoted."""
        scorer = self.model.gene_score.scorer
        if scorer.weights is None:
            return None
        terms = [
            f"{weight:+.6g} * {_quoted(gene)}"
            for gene, weight in zip(self.genes, scorer.weights, strict=True)
            if weight
        ]
        if isinstance(scorer, LinearScore) and scorer.intercept:
            terms.append(f"{scorer.intercept:+.6g}")
        total = " ".join(f"{term[0]} {term[1:]}" for term in terms).removeprefix("+ ") or "0"
        return f"{'gene_score' if self.covariates else 'score'} = {total}"

    @property
    def cox_table(self) -> pd.DataFrame:
        """The model behind the risks: ``term``, ``coef``, ``se``, ``hr``, ``hr_low``, ``hr_high`` and ``p``.

        ``score`` is per SD of the cross-fitted score. Other terms are per unit, or a category against the commonest.
        """
        table = pd.DataFrame(self._calibration.table())
        coef, se = table["coef"].where(table["se"].notna()).to_numpy(), table["se"].to_numpy()
        with np.errstate(over="ignore"):
            hr, low, high = np.exp([coef, coef - Z_95 * se, coef + Z_95 * se])
        return table.assign(hr=hr, hr_low=low, hr_high=high, p=two_sided_p(coef / se))

    @property
    def effects(self) -> pd.DataFrame:
        """The axes of a nomogram: what each ``value`` of each ``term`` adds to the ``log_hazard``.

        A ``continuous`` term has the two ends of its usual range, and is linear between them. The score is in SDs.
        """
        coef, coding = self._calibration.hazards.coef, self.model.covariates
        rows: list[tuple[str, Any, bool, float]] = [("score", value, True, coef[0] * value) for value in USUAL_SCORES]
        for column in coding.columns if coding else []:
            assert coding is not None
            values = coding.usual_values(column.name)
            encoded = coding.encode(pd.DataFrame({column.name: values}).reindex(columns=coding.names))
            added = encoded.to_numpy() @ np.where(encoded.columns.isin(column.terms), coef[1:], 0.0)
            rows += [
                (column.name, value, column.levels is None, part) for value, part in zip(values, added, strict=True)
            ]
        return pd.DataFrame(rows, columns=["term", "value", "continuous", "log_hazard"], dtype=object).astype(
            {"continuous": bool, "log_hazard": float}
        )

    def risk_at(self, log_hazard: ArrayLike, horizon: float) -> Floats:
        """The bottom axis of a nomogram: the risk by ``horizon`` for sums of ``effects``, in a new cohort.

        Any competing cause is held at its hazard in an average patient, whereas ``score`` gives each their own.
        """
        sums = np.atleast_1d(np.asarray(log_hazard, np.float64))
        try:
            return self._calibration.hazards.pooled.incidence(sums, np.zeros(len(sums)), np.array([horizon]))[:, 0]
        except NotEstimable as reason:
            raise InputError(f"There is no risk at {horizon:g}: {reason}.") from reason

    @property
    def _calibration(self) -> Calibration:
        if self.model.calibration is None:
            raise InputError("This signature has no baseline hazards. Fit it again, on enough events.")
        return self.model.calibration

    def save(self, file: PathLike) -> None:
        """Write one JSON file, which every later release reads. It holds no patient's values or ids."""
        from jointomics.analyses.validate.signature_file import write_signature

        write_signature(self, file)

    def __repr__(self) -> str:
        used = self.genes[self.weights != 0]
        return f"<Signature of {count(len(used), 'gene')} by {self.method}: {some(used)}>"

    def view_of(
        self,
        matrix: Matrix,
        clinical: pd.DataFrame | None = None,
        *,
        counts: Matrix | None = None,
        name: str = NEW_PATIENTS,
        gene_ids: str | None = None,
    ) -> View:
        """All patients of a matrix on the genes of the fit, by whatever ids the matrix knows them."""
        rows = GeneFinder(matrix.genes, gene_ids).find(self.scaling_genes.tolist(), self.gene_ids)
        covariates = None if clinical is None else clinical.reindex(columns=self.covariates)
        part = Part(name, matrix, np.arange(len(matrix.samples)), rows, None, covariates, counts=counts)
        return View((part,), self.scaling_genes)

    def require_score_to_survive(self, patients: View, scaled: Scaled) -> None:
        """Centring each sample on a panel takes their mean off the weights. Little is left of weights of one sign."""
        has = scaled.has[0]
        if not scales_across_genes(patients, scaled) or has.mean() >= LEAST_SHARE_OF_GENES:
            return
        weights = self.weights[has[self.model.gene_score.genes]]
        if weights.sum() ** 2 > MOST_WEIGHT_LOST * has.sum() * (weights**2).sum():
            raise NotEstimable(
                f"each sample is scaled over its genes, and on a panel of {has.sum():,} that would erase this score, "
                f"whose weights mostly have one sign. {FOR_PANELS}"
            )

    def trained_on(self, name: str, patients: Part, outcome: Outcome) -> str | None:
        """Why this cohort is taken for one of the training cohorts, if it is. Times are in the unit of the fit."""
        for cohort, marks in self.marks.items():
            evidence = marks.evidence(patients, outcome)
            if evidence:
                return f"it shares {evidence} with the training cohort {cohort}"
        if name in [cohort["cohort"] for cohort in self.training["cohorts"]]:
            return "a training cohort had this name"
        return None


def scales_across_genes(patients: View, scaled: Scaled) -> bool:
    """Whether a gene's corrected value depends on the sample's other genes, as counts per million do too."""
    return scaled.scalings[0].per_sample != AS_MEASURED or patients.parts[0].counts is not None


def _quoted(name: str) -> str:
    """HLA-A must not read as a difference, nor any name as a command."""
    return name if re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII) else json.dumps(name)
