"""Fit a signature on all cohorts, and score new patients with it."""

import os
import warnings
from typing import Any, TypeAlias

import pandas as pd

from jointomics.analyses.validate.signature import Signature
from jointomics.analyses.validate.signature_file import read_signature
from jointomics.engine.gene_weights import JOINT_METHODS
from jointomics.engine.plan import Plan, StudySource, known_names
from jointomics.engine.signature_method import FittedSignature, SignatureMethod
from jointomics.errors import DataWarning, InputError, NotEstimable, whole_number
from jointomics.io.atomic import PathLike
from jointomics.study.cohort import Cohort
from jointomics.study.matrix import Matrix

Expression: TypeAlias = pd.DataFrame | Cohort | PathLike


def fit(
    study: StudySource,
    *,
    method: str = "zscore1",
    genes: int = 100,
    stratify: bool = False,
    endpoint: str | None = None,
    jobs: int | None = None,
) -> Signature:
    """Build a signature on every patient of the study, as ``validate`` builds one on a training side.

    ``method`` is ``zscore1``, ``zscore2``, ``combat``, ``meta``, ``centre`` or ``rank``. Only ``rank`` can
    later score a single patient without a reference cohort. ``signature.training["notes"]`` says what
    was dropped or changed.
    """
    (method,) = known_names("method", [method], JOINT_METHODS)
    if JOINT_METHODS[method].uses_test_expression:
        raise InputError(f"The method {method} needs the new cohort while it fits, so it cannot be saved. Use combat.")
    model = SignatureMethod(JOINT_METHODS[method], [whole_number("genes", genes, 1)], stratify=stratify)
    plan = Plan(study, endpoint=endpoint, jobs=jobs)
    train = plan.study.view()
    with plan.threads():
        ((fitted,),) = model.fit_many([train], [plan.seed])
        if isinstance(fitted, NotEstimable):
            raise InputError(f"No signature can be fitted: {fitted}.")
        assert isinstance(fitted, FittedSignature)
        training = {
            "cohorts": plan.study.table().to_dict("records"),
            "endpoint": endpoint,
            "time_unit": plan.study.time_unit,
            "max_follow_up": plan.study.max_follow_up and float(plan.study.max_follow_up),
            "stratify": bool(stratify),
            "notes": [*plan.notes, *fitted.notes],
        }
        return Signature.of(fitted, method, train, training)


def score(
    signature: Signature | PathLike, expression: Expression, *, reference: Expression | None = None, **reading: Any
) -> pd.DataFrame:
    """Score new patients. A higher score means higher risk.

    Parameters
    ----------
    signature
        A ``Signature`` or its file.
    expression
        One cohort: a DataFrame of samples x genes, a ``Cohort``, or a file in any format that a study takes.
    reference
        A cohort from the same platform, from which the scaling is learned. With it, ``expression`` may be
        a single patient. A ``rank`` signature needs none.
    **reading
        The study keys ``scale``, ``probes``, ``gene``, ``sheet`` and ``object``, for files.

    Returns
    -------
    DataFrame
        ``sample``, ``score`` and ``group`` (``high`` or ``low``), sorted by sample. Missing genes are
        reported in a ``DataWarning``, and fewer than half of the signature's are an error.
    """
    table, notes = score_with_notes(signature, expression, reference=reference, **reading)
    for note in notes:
        warnings.warn(note, DataWarning, stacklevel=2)
    return table


def score_with_notes(
    signature: Signature | PathLike, expression: Expression, *, reference: Expression | None = None, **reading: Any
) -> tuple[pd.DataFrame, list[str]]:
    model = signature if isinstance(signature, Signature) else read_signature(signature)
    notes: list[str] = []

    def matrix(source: Expression, *, per_sample: bool) -> Matrix:
        if isinstance(source, Cohort):
            return source.matrix
        if not isinstance(source, str | os.PathLike):
            return Matrix.from_frame(source.to_frame().T if isinstance(source, pd.Series) else source)
        from jointomics.io.expression import read_expression

        read, changes = read_expression(source, genes=model.scaling_genes, per_sample=per_sample, **reading)
        notes.extend(f"{os.fspath(source)}: {change}" for change in changes)
        return read

    patients = matrix(expression, per_sample=model.per_sample or reference is not None)
    table, scoring_notes = model.apply(patients, None if reference is None else matrix(reference, per_sample=False))
    return table, [*notes, *scoring_notes]
