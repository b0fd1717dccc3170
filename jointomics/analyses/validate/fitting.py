"""Fit one model on all training patients, to hand over."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from jointomics.analyses.validate.model_options import Candidates, ModelOptions, Signatures
from jointomics.analyses.validate.platform_check import CohortProfile
from jointomics.analyses.validate.signature import Signature
from jointomics.analyses.validate.training_cohorts import TrainingCohort
from jointomics.arrays import Floats
from jointomics.corrections.base import FEWEST_TO_SCALE
from jointomics.corrections.catalogue import Methods
from jointomics.engine.given_weights import FittedGiven
from jointomics.engine.grid import ModelGrid
from jointomics.engine.model import Model
from jointomics.engine.plan import Plan, StudySource
from jointomics.engine.protocol import Labels, best_of
from jointomics.engine.signature_method import FittedSignature, SignatureMethod
from jointomics.errors import InputError, NotEstimable
from jointomics.learners.catalogue import Learners, Selectors
from jointomics.parallel.seeds import Seed
from jointomics.study.gene_rows import MOST
from jointomics.study.view import View


def fit(
    study: StudySource,
    *,
    method: Methods = "zscore1",
    genes: int | Sequence[int] | None = None,
    signature: Signatures | None = None,
    candidates: Candidates | None = None,
    selector: Selectors | None = None,
    learner: Learners | None = None,
    with_covariates: bool = False,
    stratify: bool = False,
    train: str | Sequence[str] | None = None,
    shared_genes: str = MOST,
    endpoint: str | None = None,
    keep_duplicates: bool = False,
    seed: int = 0,
    jobs: int | None = None,
    progress: bool = True,
) -> Signature:
    """Build one model on every patient of the study, exactly as ``validate`` builds one on a training side.

    Parameters
    ----------
    study
        A ``Study``, or anything that ``read_study`` takes.
    method, genes, signature, candidates, selector, learner, with_covariates, stratify
        As in ``validate``. They must come to one model, unless the learner ``best`` is there to choose.
    train
        Fit on these cohorts only. This is the very model that ``validate`` tests with the same option.
    shared_genes, endpoint, keep_duplicates, seed, jobs, progress
        As in ``Options``.

    Returns
    -------
    Signature
        To ``save``, or to pass to ``score``. ``signature.training["notes"]`` says what was dropped or changed.

    Examples
    --------
    >>> import jointomics as jo
    >>> signature = jo.fit("example", genes=5)
    >>> signature.table.columns.tolist()
    ['gene', 'weight', 'p']
    """
    wanted = ModelOptions(
        methods=method,
        genes=genes,
        signature=signature,
        candidates=candidates,
        selector=selector,
        learner=learner,
        with_covariates=with_covariates,
        stratify=stratify,
    )
    if wanted.clinical or not wanted.corrections:
        raise InputError("fit needs a method for the genes. To add the clinical chart, pass --with-covariates.")
    for correction in wanted.corrections:
        if correction.uses_test_expression:
            raise InputError(
                f"The method {correction.name} needs the new cohort while it fits, so it cannot be saved. Use combat."
            )
    plan = Plan(
        study,
        train=train,
        shared_genes=shared_genes,
        endpoint=endpoint,
        keep_duplicates=keep_duplicates,
        seed=seed,
        jobs=jobs,
        progress=progress,
    )
    grid, saved = wanted.on(plan)
    if saved:
        raise InputError(f"{saved[0].name!r} is fitted already. To fit its genes anew, give its table of genes.")
    patients = _training_side(plan)
    chosen, rivals = _fit_all(grid, plan, patients)
    study = plan.study
    training = {
        "cohorts": [
            {
                "cohort": part.name,
                "n": len(part),
                "events": patients.of_cohorts([part.name]).outcome.events,
                "genes": len(part.matrix.genes),
                "scale": study[part.name].reading.scale,
            }
            for part in patients.parts
        ],
        "endpoint": endpoint,
        "time_unit": study.time_unit,
        "max_follow_up": None if study.max_follow_up is None else float(study.max_follow_up),
        "stratify": grid.stratify,
        "with_covariates": grid.with_covariates,
        "seed": plan.seed.root,
        "model": dict(chosen.labels),
        "rivals": rivals,
        "model_notes": chosen.notes,
        "notes": [*plan.notes, *chosen.notes],
    }
    profiles = _profiles(chosen.model, patients)
    marks = {
        part.name: TrainingCohort.of(part, study[part.name].reading.log_offset, profiles.get(part.name))
        for part in patients.parts
    }
    return Signature(chosen.model, chosen.p, training, marks, study.gene_matching.gene_ids, tuple(plan.inputs))


def _profiles(model: Model, patients: View) -> dict[str, CohortProfile]:
    """Not of a handful of patients, whose means would all but give their values away."""
    scaled = model.fitted.apply(patients)
    profiles = {}
    for number, part in enumerate(patients.parts):
        if len(part) >= FEWEST_TO_SCALE:
            alone = scaled.of_parts(np.arange(len(patients.parts)) == number)
            profiles[part.name] = CohortProfile.of(alone, model.gene_score.genes)
    return profiles


def _training_side(plan: Plan) -> View:
    """Any cohorts that ``train`` leaves out decide the genes and lose their repeated patients, as test cohorts do."""
    if len(plan.cohorts("train")) in (0, len(plan.study)):
        return plan.study.view(shared_genes=plan.shared_genes)
    [split] = plan.splits()
    patients = plan.study.sides(split.train, split.test, plan.shared_genes)[0]
    if not patients.parts:
        raise InputError("No signature can be fitted: every training patient is also in another cohort.")
    return patients


@dataclass(frozen=True, eq=False)
class _Candidate:
    labels: Labels
    model: Model
    p: Floats
    notes: list[str]
    inner_c: float


def _fit_all(grid: ModelGrid, plan: Plan, patients: View) -> tuple[_Candidate, list[dict[str, object]]]:
    """The only or best model, and the labels and inner C of all that competed."""
    methods = [method for method in grid.methods() if isinstance(method, SignatureMethod)]
    models = sum(len(method.labels) for method in methods)
    if models > 1 and not grid.best:
        raise InputError(f"These options make {models} models, and fit saves one. Keep one, or add --learner best.")
    processes = any(method.holds_gil for method in methods)
    chosen, rivals, reason = None, [], "no model could be cross-fitted"
    for answers in plan.executor.map(_fit_one, (patients, plan.seed), methods, processes=processes):
        for answer in answers:
            if isinstance(answer, NotEstimable):
                reason = str(answer)
            elif not grid.best:
                chosen = answer
            elif not np.isnan(answer.inner_c):
                rivals.append({**answer.labels, "inner_c": answer.inner_c})
                if chosen is None or best_of([chosen.inner_c, answer.inner_c]) == 1:
                    chosen = answer
    if chosen is None:
        raise InputError(f"No signature can be fitted: {reason}.")
    if grid.best:
        name = ", ".join(f"{column} {value}" for column, value in chosen.labels.items())
        choice = (
            f"Of {len(rivals)} models, best chose: {name}. Its inner C of {chosen.inner_c:.3f} is flattered by that."
        )
        chosen = replace(chosen, notes=[*chosen.notes, choice])
    return chosen, rivals


def _fit_one(shared: tuple[View, Seed], method: SignatureMethod) -> list[_Candidate | NotEstimable]:
    patients, seed = shared
    answers: list[_Candidate | NotEstimable] = []
    for labels, fitted in zip(method.full_labels, method.fit_many([patients], [seed])[0], strict=True):
        trained = fitted.trained if isinstance(fitted, FittedGiven) else fitted
        if isinstance(trained, NotEstimable):
            answers.append(trained)
        else:
            assert isinstance(trained, FittedSignature)
            inner_c = np.nan if trained.inner_c is None else trained.inner_c
            answers.append(_Candidate(labels, trained.model, trained.p, trained.notes, inner_c))
    return answers
