"""Does a signature built on some cohorts hold up in another?"""

from collections.abc import Mapping, Sequence
from typing import Any, Unpack

from jointomics.analyses.validate import ACCOUNT
from jointomics.analyses.validate.judging import Judging
from jointomics.analyses.validate.published import published_signatures
from jointomics.corrections.base import Correction
from jointomics.corrections.catalogue import Methods, corrections_of
from jointomics.described import as_list
from jointomics.engine.clinical_cox import CLINICAL, ClinicalCox
from jointomics.engine.gene_weights import DEFAULT_METHODS, JOINT_METHODS
from jointomics.engine.plan import Options, Plan, StudySource
from jointomics.engine.protocol import Method
from jointomics.engine.result import Result
from jointomics.engine.signature_method import Published, SignatureMethod, enough_genes
from jointomics.errors import InputError, NotEstimable, some, whole_number
from jointomics.learners.catalogue import learners_of
from jointomics.learners.weighted_sum import WeightedSum
from jointomics.study.study import Study

DEFAULT_SIZE = 100


def validate(
    study: StudySource,
    *,
    methods: Methods | None = None,
    genes: int | Sequence[int] | None = None,
    signature: Any = None,
    learner: Any = None,
    nulls: int = 500,
    horizon: float | Sequence[float] | None = None,
    metrics: Any = None,
    permutations: int = 0,
    stratify: bool = False,
    bootstrap: int = 500,
    **options: Unpack[Options],
) -> Result:
    """Build gene signatures on training patients, and judge them on patients they have never seen.

    Parameters
    ----------
    study
        A ``Study``, or anything that ``read_study`` takes.
    methods
        How cohorts are joined: ``zscore1``, ``zscore2``, ``combat`` and ``meta`` by default; also
        ``combat-joint``, ``rank`` and ``centre``. A study with covariates gets ``clinical`` as well.
    genes
        The size of the signature, 100 by default; or several sizes to compare.
    signature
        Published signatures to test instead: a file, a table with ``gene`` and ``weight``, or a mapping
        from names to gene lists (whose weights are learned on the training side) or to weights by gene.
    learner
        What learns from the selected genes: ``signature`` (their weighted sum, the default), ``ridge``,
        ``lasso``, ``boosting``, ``forest``, ``gradient-boosting``, ``multikernel``, any scikit-survival
        estimator, or a list of these.
    nulls
        The number of random signatures to compare with.
    horizon
        The time of the AUCs. By default the mean observed time: of each test set in ``metrics``, and of
        the whole study in ``summary``.
    stratify
        Screen genes within each training cohort.
    bootstrap
        Resamples of the test patients. With 0 there are no intervals for the AUCs and C, and no summary.
    **options
        ``design``, ``test``, ``seed``, ``jobs`` and the others of ``Options``.

    Returns
    -------
    Result
        With the tables ``metrics``, ``summary``, ``cohort_metrics``, ``auc_over_time``, ``scores``,
        ``signatures`` and ``nulls``. A higher score means higher risk.
    """
    corrections, clinical_asked = _corrections(methods)
    nulls = whole_number("nulls", nulls, 0, 100_000)
    judging = Judging.of(horizon=horizon, metrics=metrics, bootstrap=bootstrap, permutations=permutations)
    learners = learners_of(learner) or [WeightedSum()]
    sizes = [whole_number("genes", size, 1) for size in as_list(genes)]
    published = [] if signature is None else published_signatures(signature)
    choices: list[int | Published] = [*sizes, *published] or [DEFAULT_SIZE]

    plan = Plan(study, **options)
    _require_some_overlap(published, plan.study)
    if clinical_asked and not plan.study.covariates:
        raise InputError("The method clinical needs covariates. List them under covariates in the study.")
    models: list[Method] = [
        SignatureMethod(correction, choices, learners=learners, nulls=nulls, stratify=stratify)
        for correction in corrections
    ]
    models += [ClinicalCox()] if plan.study.covariates else []

    fixed = {signature.name for signature in published if signature.weights is not None}
    tables = judging.tables(plan, plan.splits(), models, fixed)
    return plan.result(
        ACCOUNT,
        tables,
        corrections,
        methods=[correction.name for correction in corrections],
        method_sentences={correction.name: correction.sentence for correction in corrections},
        colours={CLINICAL: ClinicalCox.colour} | {correction.name: correction.colour for correction in corrections},
        genes=[choice for choice in choices if isinstance(choice, int)],
        signatures=[own.name for own in published],
        learners={chosen.name: chosen.sentence for chosen in learners},
        nulls=nulls,
        stratify=stratify,
    )


def _corrections(methods: Methods | None) -> tuple[list[Correction], bool]:
    """The corrections, and whether the list also named the clinical model, which is none."""
    if isinstance(methods, Mapping):
        corrections, clinical_asked = corrections_of(methods, JOINT_METHODS), False
    else:
        listed = as_list(methods) or list(DEFAULT_METHODS)
        others = [method for method in listed if str(method).strip().lower() != CLINICAL]
        corrections, clinical_asked = corrections_of(others, JOINT_METHODS), len(others) < len(listed)
    if any(correction.name == CLINICAL for correction in corrections):
        raise InputError(f"The name {CLINICAL} is kept for the clinical model. Give the method another.")
    return corrections, clinical_asked


def _require_some_overlap(published: Sequence[Published], study: Study) -> None:
    """One signature that does not fit is a note. If none does, the ids are probably of another kind."""
    reason = ""
    for own in published:
        try:
            enough_genes(max(int(cohort.genes.isin(own.genes).sum()) for cohort in study), len(own.genes))
        except NotEstimable as error:
            reason = f"The signature {own.name!r} cannot be scored: {error}. It has {some(own.genes, 3)}"
        else:
            return
    if published:
        raise InputError(f"{reason}, and the study {some(next(iter(study)).genes, 3)}. Use the same kind of gene id.")
