"""Score new patients with a signature."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from jointomics.analyses.validate.platform_check import CohortProfile
from jointomics.analyses.validate.signature import FOR_PANELS, NEW_PATIENTS, Signature, scales_across_genes
from jointomics.analyses.validate.signature_file import read_signature
from jointomics.arrays import Bools, Floats, twice_mid_ranks
from jointomics.corrections.base import FEWEST_TO_SCALE
from jointomics.corrections.scaled import AS_MEASURED, Scaled, with_values
from jointomics.described import as_list
from jointomics.engine.levels import levels_of, standardised
from jointomics.engine.model import LEAST_SHARE_OF_GENES, Model, enough_genes
from jointomics.engine.protocol import Prediction
from jointomics.errors import DataWarning, InputError, NotEstimable, count, some
from jointomics.io.atomic import PathLike
from jointomics.io.expression import ExpressionSource, NewPatients, read_new_patients
from jointomics.io.in_memory import TableSource
from jointomics.preprocess.labels import find_label
from jointomics.preprocess.scale import LOG
from jointomics.study.cohort import CohortData
from jointomics.study.view import View
from jointomics.survival.horizons import horizons_of, risk_column

BASES = (
    "--like COHORT if the samples were measured as that training cohort was, --reference FILE for an ordinary cohort "
    "on their platform, or --typical if they are themselves an ordinary mix of patients"
)
SHARE_OF_A_PANEL = 0.25
"""Of the genes. The protein-coding ones are a third of all, and have nearly all the reads."""
PLATFORM = "platform"
"""For ``confirm``: the samples were measured as their basis was, although they do not look it."""

type Cell = str | float | bool


def score(
    signature: Signature | PathLike,
    expression: ExpressionSource,
    *,
    like: str | None = None,
    reference: ExpressionSource | None = None,
    typical: bool = False,
    clinical: TableSource | Sequence[TableSource] | None = None,
    horizon: float | Sequence[float] | None = None,
    scale: str | None = None,
    probes: TableSource | None = None,
    gene: str | None = None,
    gene_ids: str | None = None,
    sheet: str | int | None = None,
    object: str | None = None,
    assay: str | None = None,
    sample: str | None = None,
    patient: str | None = None,
    samples_in: str | None = None,
    all_samples: bool = False,
    missing_values: Sequence[Cell] | Mapping[str, Sequence[Cell]] | None = None,
    where: Mapping[str, Cell | Sequence[Cell]] | None = None,
    leave_out: str | Sequence[str] | None = None,
    recode: Mapping[str, Mapping[Cell, Cell]] | None = None,
    divide_by: Mapping[str, float] | None = None,
    not_genes: str | Sequence[str] | None = None,
    confirm: str | Sequence[str] | None = None,
) -> pd.DataFrame:
    """Score new patients. A higher score means higher risk.

    Scaling a cohort on itself erases its level of risk. So groups and absolute risks need a stated basis: one of
    ``like``, ``reference`` and ``typical``.

    Parameters
    ----------
    signature
        A ``Signature`` or its file.
    expression
        One cohort: a DataFrame of samples x genes, a Series, an AnnData, a ``Cohort``, or a file as in a study.
    like
        The samples were measured as this training cohort was. Its scaling and baseline hazards apply, even to one
        patient.
    reference
        An ordinary cohort on the samples' platform, which gives the scaling. One patient is then enough.
    typical
        The scored cohort is itself an ordinary mix of patients, as ``validate`` assumes of a test cohort.
    clinical
        The patients' table, for a model with covariates.
    horizon
        The times of the absolute risks, in the unit of the training study.
    scale, probes, gene, gene_ids, sheet, object, assay, sample, patient, samples_in, all_samples
        As the study keys of these names.
    missing_values, where, leave_out, recode, divide_by, not_genes, confirm
        Likewise. ``confirm="platform"`` accepts samples that do not look like ``like`` or ``reference``.

    Returns
    -------
    DataFrame
        ``sample``, ``score`` and ``percentile``, sorted by sample. On a basis also ``group`` (``high`` or ``low``)
        and, for the horizon 60, ``risk_60``. What was dropped or is missing is told in a ``DataWarning``.

    Examples
    --------
    >>> import jointomics as jo
    >>> study = jo.example()
    >>> signature = jo.fit(study, train=["GSE1992", "GSE3143"])
    >>> jo.score(signature, study["GSE4335"], typical=True, horizon=60).columns.tolist()
    ['sample', 'score', 'percentile', 'group', 'risk_60']
    """
    scores = score_with_notes(**locals())
    for note in scores.notes:
        warnings.warn(note, DataWarning, stacklevel=2)
    return scores.table


@dataclass(frozen=True, eq=False)
class Scores:
    """``inputs`` are the files of patients that were read."""

    table: pd.DataFrame
    notes: list[str]
    inputs: Sequence[Path]


def score_with_notes(
    signature: Signature | PathLike,
    expression: ExpressionSource,
    *,
    like: str | None,
    reference: ExpressionSource | None,
    typical: bool,
    horizon: float | Sequence[float] | None,
    **reading: Any,
) -> Scores:
    horizons = horizons_of(horizon)
    bases = (like is not None) + (reference is not None) + bool(typical)
    if bases > 1:
        raise InputError(f"Give one basis only: {BASES}.")
    if horizons and not bases:
        raise InputError(f"Absolute risks need a basis: {BASES}.")
    if not isinstance(signature, Signature):
        signature = read_signature(signature)
    if like is not None:
        _require_known(signature, like)
    if reading.get("scale") is None and not isinstance(expression, CohortData):
        if like is not None:
            _require_logged_basis(_record_of(signature, like).get("scale", LOG), like)
        if isinstance(reference, CohortData):
            _require_logged_basis(reference.reading.scale, "The reference")
    new = read_new_patients(
        expression,
        reference=reference,
        genes=signature.scaling_genes,
        covariates=signature.covariates,
        per_sample=like is not None or signature.per_sample,
        log_offset=signature.marks[like].log_offset if like and like in signature.marks else None,
        **reading,
    )
    notes = list(new.notes)
    confirmed = [check.lower() for check in as_list(reading.get("confirm"))]
    _require_covariates(signature, new.cohort, confirmed)
    if new.reference is not None:
        _require_same_depth(len(new.reference.genes), new.cohort, "the reference")
    if like is not None:
        _require_same_depth(_genes_of(signature, like), new.cohort, like)
    if like is None and (bases or not signature.per_sample):
        _require_size(new)

    def view_of(cohort: CohortData) -> View:
        name, gene_ids = like or NEW_PATIENTS, cohort.reading.gene_ids
        return signature.view_of(cohort.matrix, cohort.clinical, counts=cohort.counts, name=name, gene_ids=gene_ids)

    model, patients, peers = signature.model, view_of(new.cohort), None
    try:
        if new.reference is not None:
            patients, peers = _on_shared_genes(patients, view_of(new.reference))
        if peers is not None:
            model = model.including(peers)
        scaled = model.fitted.apply(patients)
        notes += _gene_notes(signature, patients, scaled)
        signature.require_score_to_survive(patients, scaled)
        if PLATFORM not in confirmed:
            if like is not None:
                _require_like(signature, like, patients, scaled)
            if peers is not None:
                profile = CohortProfile.of(model.fitted.apply(peers), model.gene_score.genes)
                _require_same_platform(profile, scaled, "the reference")
        if like is not None or peers is not None:
            if like is not None and model.correction.scales_cohorts_as_one and not signature.covariates:
                model = replace(model, cut=None)  # the training median would call most of a shifted cohort high risk
            model = model.cut_for(patients.names[0])
            if new.cohort.imputed is not None:
                scaled = _gaps_at_training_means(model, patients, scaled, new.cohort.imputed, notes)
        prediction = model.predict(patients, scaled)
    except NotEstimable as error:
        raise InputError(
            f"Cannot score: {error}. The signature has {some(signature.genes, 3)}, and the expression "
            f"{some(new.cohort.genes, 3)}."
        ) from error

    among = prediction.score
    if peers is not None and not signature.covariates:
        among = model.predict(peers).score
    if len(among) < FEWEST_TO_SCALE:
        notes.append(f"Percentiles need at least {FEWEST_TO_SCALE} patients, so they are empty.")
    columns = {
        "sample": new.cohort.samples,
        "score": prediction.score,
        "percentile": _percentiles(prediction.score, among),
    }
    if bases:
        assert prediction.high_risk is not None
        columns["group"] = np.where(prediction.high_risk, "high", "low").astype(object)
        columns |= _risks(prediction, horizons, notes)
        if model.correction.leaves_cohort_differences and model.calibration is None and signature.cut is not None:
            notes.append("This signature's cut was fixed on its training platforms, and may be far off. Fit it again.")
    if model.covariates is not None:
        gene_scores = model.gene_score(scaled)
        columns["gene_score_sd"] = standardised(gene_scores, patients, levels_of(gene_scores, patients, model.levels))
        notes += [f"Covariates: {note}." for note in model.covariates.notes(patients.covariates)]
        imputed = model.covariates.imputed(patients.covariates)
        if any(imputed):  # the table is passed on without the notes
            columns["imputed"] = np.array(imputed, dtype=object)
    return Scores(pd.DataFrame(columns), notes, new.inputs)


def _require_known(signature: Signature, like: str) -> None:
    known = [name for name, level in signature.model.levels.items() if level.sd > 0]
    if like in known:
        return
    if not known:
        raise InputError("This signature holds no training cohort's scaling. Fit it again, or give --reference.")
    raise InputError(f"The signature has no scaling for {like!r}, only for {some(known, 20)}.")


def _record_of(signature: Signature, cohort: str) -> Mapping[str, Any]:
    return dict(next(record for record in signature.training["cohorts"] if record["cohort"] == cohort))


def _genes_of(signature: Signature, cohort: str) -> int:
    """How many genes a training cohort measured."""
    return int(_record_of(signature, cohort).get("genes", 0))


def _require_logged_basis(scale: str, basis: str) -> None:
    """For patients without a stated scale. A few cannot show it: ratios and small TPMs pass for logarithms."""
    if scale != LOG:
        raise InputError(
            f"{basis} was read with the scale {scale!r}, so state that of the patients: --scale {scale} if their "
            f"values are as its values were, or --scale {LOG} if they have been through the same steps already."
        )


def _require_same_depth(genes_of_basis: int, cohort: CohortData, basis: str) -> None:
    """A panel's own total is no library size: each of its genes would seem to be expressed far higher."""
    fewer, more = sorted([len(cohort.genes), genes_of_basis])
    if cohort.counts is not None and fewer < SHARE_OF_A_PANEL * more:
        raise InputError(
            f"The patients have counts of {len(cohort.genes):,} genes, and {basis} had {genes_of_basis:,}, so their "
            "counts per million cannot be compared, and the risks would be wrong. Give the counts of all genes, or "
            "log2(counts per million + 1) from the whole libraries, or --reference a cohort on the same panel."
        )


def _require_like(signature: Signature, like: str, patients: View, scaled: Scaled) -> None:
    found, wanted = int(patients.parts[0].has.sum()), min(_genes_of(signature, like), len(signature.scaling_genes))
    if scaled.scalings[0].per_sample != AS_MEASURED and found < LEAST_SHARE_OF_GENES * wanted:
        raise InputError(
            f"{signature.method} scales each sample over all its genes, and these have {found:,} where {like} had "
            f"{wanted:,}, so its scaling would give wrong risks. {FOR_PANELS}; or give --reference an ordinary cohort "
            "on the same platform."
        )
    profile = signature.marks[like].profile if like in signature.marks else None
    if profile is not None:
        _require_same_platform(profile, scaled, like)


def _require_same_platform(profile: CohortProfile, scaled: Scaled, basis: str) -> None:
    mismatch = profile.mismatch(scaled)
    if mismatch:
        raise InputError(
            f"The samples do not look measured as {basis} was: {mismatch}. Their groups and risks would be wrong. "
            "Check the base of their logarithm, --scale, and that no genes were filtered out. Or give --reference an "
            f"ordinary cohort from their own platform and laboratory. If they were measured alike, pass --confirm "
            f"{PLATFORM}."
        )


def _require_size(new: NewPatients) -> None:
    cohort = new.cohort if new.reference is None else new.reference
    if len(cohort) < FEWEST_TO_SCALE:
        raise InputError(
            f"Scaling needs a cohort of at least {FEWEST_TO_SCALE} samples, and the "
            f"{'expression' if new.reference is None else 'reference'} has {len(cohort)}. Give --reference a larger "
            "cohort on the same platform, or --like a training cohort that was measured in the same way."
        )


def _require_covariates(signature: Signature, cohort: CohortData, confirmed: Sequence[str]) -> None:
    """In any letter case. A gap is imputed. A whole column is not, since it is more likely misnamed than unknown."""
    spelled = {find_label(name, cohort.clinical.columns): name for name in signature.covariates}
    cohort.clinical = cohort.clinical.rename(columns=spelled)
    absent = [name for name in signature.covariates if name not in cohort.clinical.columns]
    if absent:
        present = some(cohort.clinical.columns, 12) or "no columns"
        raise InputError(
            f"The model needs {some(absent, 20)}, and the patients' table has {present}. "
            "Give --clinical a table with these columns. Leave a cell empty to have it imputed."
        )
    if signature.model.covariates is not None:
        signature.model.covariates.require_same_coding(cohort.clinical, confirmed)


def _on_shared_genes(patients: View, reference: View) -> tuple[View, View]:
    """Both are scaled on the genes that both have."""
    shared = patients.parts[0].has & reference.parts[0].has
    first, second = (replace(view, parts=(view.parts[0].limited_to(shared),)) for view in (patients, reference))
    return first, second


def _gene_notes(signature: Signature, patients: View, scaled: Scaled) -> list[str]:
    has = patients.parts[0].has
    absent = signature.scaling_genes[~has]
    used = signature.genes[signature.weights != 0]
    missing = used[used.isin(absent)]
    notes = [
        f"{note.capitalize()}; {some(missing)} missing." for note in enough_genes(len(used) - len(missing), len(used))
    ]
    # A training cohort was scaled on the genes that it had.
    never_had = getattr(signature.model.fitted, "lacking", {}).get(patients.names[0], [])
    if len(np.setdiff1d(np.flatnonzero(~has), never_had)):
        amount = "may differ a little"
        if scales_across_genes(patients, scaled) and has.mean() < LEAST_SHARE_OF_GENES:
            amount = "differ from those that all genes would give"
        notes.append(f"Scaled on {int(has.sum()):,} of the fit's {count(len(has), 'gene')}, so scores {amount}.")
    return notes


def _gaps_at_training_means(model: Model, patients: View, scaled: Scaled, gaps: Bools, notes: list[str]) -> Scaled:
    """An empty cell counts as a gene that the patient lacks. Reading put their median there, which may be far off.

    ``gaps`` has the rows and columns of the patients' matrix.
    """
    if not model.fitted.features(patients.genes).equals(patients.genes):
        return scaled  # the model's features are not genes
    [part], has, gene_score = patients.parts, scaled.has[0], model.gene_score
    lacking = gaps[part.gene_rows] | ~has[:, None]
    if not lacking[gene_score.used[has[gene_score.used]]].any():
        return scaled
    too_few = lacking[gene_score.used].mean(axis=0) > 1 - LEAST_SHARE_OF_GENES
    if too_few.any():
        raise InputError(
            f"Over half of the signature's genes have no value in {some(part.samples[too_few])}. "
            "Pass --leave-out to score the others."
        )
    values = scaled.block()
    values[gene_score.genes] = np.where(lacking[gene_score.genes], gene_score.means[:, None], values[gene_score.genes])
    notes.append("Empty cells of the signature's genes count as their training means.")
    return Scaled.uncorrected([with_values(part, values, patients.genes, has)])


def _percentiles(scores: Floats, among: Floats) -> Floats:
    """The share of ``among`` below each score, with half of those that equal it."""
    if len(among) < FEWEST_TO_SCALE:
        return np.full(len(scores), np.nan)
    # Rounded, so that a patient who is also in the reference ties with themselves.
    scale = np.abs(among).max() or 1.0
    return np.asarray(50 * twice_mid_ranks((scores / scale).round(12), (among / scale).round(12)) / len(among))


def _risks(prediction: Prediction, horizons: Sequence[float], notes: list[str]) -> dict[str, Floats]:
    """A column for each horizon. Where it is empty, the reason goes to ``notes``."""
    columns = {}
    for horizon in horizons:
        try:
            if prediction.incidence is None:
                raise NotEstimable("the signature has no baseline hazards, so fit it again")
            columns[risk_column(horizon)] = prediction.incidence(np.array([horizon]))[:, 0]
        except NotEstimable as reason:
            columns[risk_column(horizon)] = np.full(len(prediction.score), np.nan)
            notes.append(f"{risk_column(horizon)} is empty: {reason}.")
    return columns
