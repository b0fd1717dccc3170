"""Signatures as JSON. Whatever a release has written, every later release must read."""

import json
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

import jointomics
from jointomics.analyses.validate.signature import NEW_PATIENTS, Signature
from jointomics.arrays import Floats
from jointomics.corrections.base import FEWEST_TO_SCALE
from jointomics.corrections.scale_and_shift import FittedScalings, ScaleAndShift
from jointomics.corrections.scaled import Moments
from jointomics.engine.gene_weights import JOINT_METHODS, MetaAnalysis
from jointomics.engine.model import GeneScore, Model
from jointomics.errors import InputError, NotEstimable
from jointomics.io.atomic import PathLike, replacing_file
from jointomics.io.files import user_path
from jointomics.learners import catalogue  # noqa: F401  (it makes every built-in scorer known to from_record)
from jointomics.learners.base import LinearScore
from jointomics.records import NotStorable, from_record, to_record
from jointomics.study.matrix import Matrix
from jointomics.study.outcome import Outcome
from jointomics.study.study import DAYS_PER_UNIT

KIND = "jointomics signature"
FORMAT = 2
MOST_MEGABYTES = 200
FORMAT_1_METHODS = ("zscore1", "zscore2", "combat", "meta", "rank", "centre")
SIGNS_OF_DAMAGE = (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, AssertionError, RecursionError)


def write_signature(signature: Signature, file: PathLike) -> None:
    try:
        model = to_record(_without_small_cohorts(signature))
    except NotStorable as error:
        raise InputError(
            "This signature cannot be saved: its correction or learner comes from outside jointomics, and only a "
            "pickle could store that, which would run code on whoever opens it. Score with it in this session, or fit "
            "a built-in model."
        ) from error
    record = {
        "kind": KIND,
        "format": FORMAT,
        "jointomics": jointomics.__version__,
        "method": signature.method,
        "training": {**signature.training, "notes": signature.training.get("model_notes", [])},
        "gene_ids": signature.gene_ids,
        "p": to_record(signature.p),
        "marks": to_record(signature.marks),
        "model": model,
    }
    # One key a line: the head of the file can be read, and a forest does not take a line for each number.
    lines = [f'"{key}": {json.dumps(value, allow_nan=False, separators=(",", ":"))}' for key, value in record.items()]
    text = "{\n" + ",\n".join(lines) + "\n}\n"
    if len(text) > MOST_MEGABYTES * 10**6:
        raise InputError(f"The signature is over the limit of {MOST_MEGABYTES} MB. Fit it on fewer cohorts or genes.")
    with replacing_file(file, signature.inputs) as scratch:
        scratch.write_text(text, encoding="utf-8")


def _without_small_cohorts(signature: Signature) -> Model:
    """The means of a handful of patients would all but give their values away."""
    model = signature.model
    small = [cohort["cohort"] for cohort in signature.training["cohorts"] if cohort["n"] < FEWEST_TO_SCALE]
    fitted, calibration = model.fitted.without(small), model.calibration
    if calibration is not None:
        calibration = replace(calibration, hazards=calibration.hazards.without(small))
    levels = {name: level for name, level in model.levels.items() if name not in small}
    return replace(model, fitted=fitted, levels=levels, calibration=calibration)


def read_signature(file: PathLike) -> Signature:
    """Read what ``jointomics fit`` or ``Signature.save`` wrote, in this release or an earlier one.

    Parameters
    ----------
    file
        A JSON file. Reading it runs no code of its author's.

    Returns
    -------
    Signature
        For ``score``, or for ``validate(signature=...)``.
    """
    path = user_path(file)
    try:
        with path.open("rb") as stream:
            contents = stream.read(MOST_MEGABYTES * 10**6 + 1)
    except OSError as error:
        raise InputError(f"Cannot read the signature {path}: {error.strerror}. Check the path.") from error
    try:
        if len(contents) > MOST_MEGABYTES * 10**6:
            raise ValueError(f"it is over the limit of {MOST_MEGABYTES} MB")
        record = json.loads(contents)
        if not isinstance(record, dict) or not isinstance(record.get("format"), int):
            raise ValueError("it has no format number")
        if record["format"] <= FORMAT:
            with np.errstate(over="raise", invalid="raise", divide="raise"):
                return _checked(_signature(record))
    except SIGNS_OF_DAMAGE as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise InputError(
            f"{path} is not a whole signature file: {cause:.200}. Make one with jointomics fit."
        ) from error
    raise InputError(
        f"{path} is a signature of format {record['format']}, and jointomics {jointomics.__version__} reads "
        f"formats up to {FORMAT}. Upgrade jointomics."
    )


def _signature(record: dict[str, Any]) -> Signature:
    if record["kind"] != KIND or record["format"] < 1:
        raise ValueError("its kind or format is unknown")
    if record["format"] == 1:
        return _from_format_1(record)
    model, p, marks = (from_record(record[key]) for key in ("model", "p", "marks"))
    return Signature(model, p, dict(record["training"]), dict(marks), record["gene_ids"])


def _from_format_1(record: dict[str, Any]) -> Signature:
    """It had one weighted sum and a cut, without any cohort's scaling or any hazards."""
    if record["method"] not in FORMAT_1_METHODS:
        raise ValueError("its method is unknown")
    correction = JOINT_METHODS[record["method"]]
    assert isinstance(correction, ScaleAndShift)
    genes, scaling_genes = _names(record["genes"], "genes"), _names(record["scaling_genes"], "scaling_genes")
    if not genes.isin(scaling_genes).all():
        raise ValueError("its scaling_genes do not include its genes")
    target = None
    if record["method"] == "combat":
        mean, squares = (_numbers(record["target"], name, len(scaling_genes)) for name in ("mean", "squares"))
        target = Moments(np.full(len(mean), int(_numbers(record["target"], "n")), np.int64), mean, squares)
        if (target.n < 2).any() or (squares < 0).any():
            raise ValueError("its target is impossible")
    weights, p, means = (_numbers(record, name, len(genes)) for name in ("weights", "p", "means"))
    cut = None if isinstance(correction, MetaAnalysis) else float(_numbers(record, "cut"))
    gene_score = GeneScore(scaling_genes.get_indexer(genes), means, LinearScore(weights))
    model = Model(correction, FittedScalings(correction, target, {}, {}), scaling_genes, gene_score, {}, cut, None)
    return Signature(model, p, dict(record["training"]), {})


def _names(values: Any, key: str) -> pd.Index:
    names = pd.Index(values)
    if names.inferred_type != "string" or names.has_duplicates or names.hasnans:
        raise ValueError(f"its {key} are not distinct names")
    return names


def _numbers(record: dict[str, Any], key: str, *shape: int) -> Floats:
    values = np.array(record[key], np.float64)
    if values.shape != shape or not np.isfinite(values).all():
        wanted = f"{shape[0]} finite numbers" if shape else "a finite number"
        raise ValueError(f"its {key} should be {wanted}")
    return values


def _checked(signature: Signature) -> Signature:
    """Each part has checked itself. Here they must fit together, and score made-up patients on every basis."""
    model, training = signature.model, signature.training
    genes = model.gene_score.genes
    _names(model.scaling_genes, "scaling_genes")
    if not len(genes) or genes.min() < 0 or len(np.unique(genes)) < len(genes):
        raise ValueError("its genes are not distinct")
    if not signature.p.shape == signature.weights.shape == genes.shape or not np.isfinite(signature.means).all():
        raise ValueError("it needs a weight, a p and a mean for each gene")
    if not all(isinstance(cohort["cohort"], str) and cohort["n"] > 0 for cohort in training["cohorts"]):
        raise ValueError("its training cohorts are damaged")
    if not all(isinstance(cohort.get("genes", 0), int) for cohort in training["cohorts"]):
        raise ValueError("a training cohort's number of genes is damaged")
    if training["time_unit"] not in (None, *DAYS_PER_UNIT):
        raise ValueError("its time unit is unknown")
    if any(marks.log_offset not in (None, 0, 1) for marks in signature.marks.values()):
        raise ValueError("a cohort's log_offset is impossible")
    _try_out(signature)
    return signature


def _try_out(signature: Signature) -> None:
    model = signature.model
    samples = pd.Index([f"patient {number}" for number in range(FEWEST_TO_SCALE)])
    values = np.random.default_rng(0).normal(8, 1, (len(signature.scaling_genes), len(samples)))
    values.flags.writeable = False
    matrix = Matrix(values, signature.scaling_genes, samples)
    counts = Matrix(np.round(2**values), signature.scaling_genes, samples)
    patients = signature.view_of(matrix, pd.DataFrame(index=samples), counts=counts)
    signature.trained_on(NEW_PATIENTS, patients.parts[0], Outcome(np.ones(len(samples)), np.ones(len(samples), bool)))
    _ = signature.formula
    if model.calibration is not None:
        _ = signature.effects
    for name in [NEW_PATIENTS, *model.levels]:
        named = replace(patients, parts=(replace(patients.parts[0], name=name),))
        scaled = model.fitted.apply(named)
        if scaled.genes != len(signature.scaling_genes):
            raise ValueError("a scaling does not match the genes")
        try:
            prediction = model.from_scores(model.gene_score(scaled), named)
        except NotEstimable as reason:
            raise ValueError("its numbers give no finite score") from reason
        risks = prediction.score
        if model.calibration is not None and prediction.incidence is not None:
            risks = prediction.incidence(np.array([model.calibration.hazards.follow_up([name])]))[:, 0]
        if prediction.score.shape != (len(samples),) or not np.isfinite(risks).all():
            raise ValueError("its numbers give no finite risk")
