"""Does a signature built on some cohorts hold up in another?"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Unpack

import pandas as pd

from jointomics.analyses.validate import ACCOUNT
from jointomics.analyses.validate.by_cohort import by_cohort_table, over_time_table, time_grid
from jointomics.analyses.validate.published import published_signatures
from jointomics.analyses.validate.summary import summarise
from jointomics.arrays import Table
from jointomics.engine.clinical_cox import CLINICAL, ClinicalCox
from jointomics.engine.gene_weights import DEFAULT_METHODS, JOINT_METHODS
from jointomics.engine.intervals import Resamples
from jointomics.engine.plan import Options, Plan, StudySource, as_list, known_names
from jointomics.engine.protocol import Method
from jointomics.engine.result import Result
from jointomics.engine.risk_judge import RiskJudge, nulls_table, scores_table
from jointomics.engine.risk_metrics import ADJUSTED_METRICS, CORE_METRICS, FURTHER_METRICS, INTERVALS
from jointomics.engine.scored import Scored
from jointomics.engine.signature_method import Published, SignatureMethod, enough_genes
from jointomics.errors import InputError, NotEstimable, some, whole_number
from jointomics.learners.catalogue import WEIGHTED_SUM, Learner
from jointomics.study.outcome import Outcome
from jointomics.study.study import Study
from jointomics.survival.metrics import check_horizon, horizon_or_mean

DEFAULT_SIZE = 100
FEWEST_RESAMPLES = 50

ALWAYS_WRITTEN = {
    "metrics": [],
    "scores": ["train", "test", "cohort", "sample", "score", "group"],
    "signatures": ["train", "test", "gene", "weight", "p"],
    "nulls": ["train", "test", "draw", "auc"],
    "summary": ["versus", "metric", "estimate", "low", "high", "p", "cohorts", "note"],
}
"""With the columns that they have even when they are empty."""


def validate(
    study: StudySource,
    *,
    methods: str | Sequence[str] | None = None,
    genes: int | Sequence[int] | None = None,
    signature: Any = None,
    learner: Any = None,
    nulls: int = 500,
    horizon: float | None = None,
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
    names = known_names("method", as_list(methods) or DEFAULT_METHODS, [*JOINT_METHODS, CLINICAL])
    nulls = whole_number("nulls", nulls, 0, 100_000)
    bootstrap = 0 if bootstrap == 0 else whole_number("bootstrap (unless 0)", bootstrap, FEWEST_RESAMPLES, 100_000)
    check_horizon(horizon)
    learners = _learners(learner)
    sizes = [whole_number("genes", size, 1) for size in as_list(genes)]
    published = [] if signature is None else published_signatures(signature)
    choices: list[int | Published] = [*sizes, *published] or [DEFAULT_SIZE]

    plan = Plan(study, **options)
    _require_some_overlap(published, plan.study)
    if CLINICAL in names and not plan.study.covariates:
        raise InputError("The method clinical needs covariates. List them under covariates in the study.")
    names = [name for name in names if name != CLINICAL]
    models: list[Method] = [
        SignatureMethod(n, choices, learners=learners, nulls=nulls, stratify=stratify) for n in names
    ]
    models += [ClinicalCox()] if plan.study.covariates else []

    everyone = Outcome.join([plan.study[name].require_outcome() for name in sorted(plan.study.names)])
    common_horizon = horizon_or_mean(horizon, everyone)
    tables = plan.run(plan.splits(), models, _judge(plan, horizon, common_horizon, everyone, bootstrap))
    if "by_cohort" in tables:
        fixed = {own.name for own in published if own.weights is not None}
        tables |= summarise(tables.pop("by_cohort"), plan.study, common_horizon, fixed)
    empty = {name: pd.DataFrame(columns=["design", "method", *columns]) for name, columns in ALWAYS_WRITTEN.items()}
    return plan.result(
        ACCOUNT,
        empty | tables,
        methods=names,
        genes=[choice for choice in choices if isinstance(choice, int)],
        signatures=[own.name for own in published],
        learners={own.name: None if own.estimator is None else repr(own.estimator) for own in learners},
        nulls=nulls,
        horizon=horizon,
        summary_horizon=common_horizon,
        stratify=stratify,
        bootstrap=bootstrap,
    )


def _judge(plan: Plan, horizon: float | None, common_horizon: float, everyone: Outcome, bootstrap: int) -> RiskJudge:
    metrics = [*CORE_METRICS, *(INTERVALS if bootstrap else []), *FURTHER_METRICS]
    metrics += ADJUSTED_METRICS if plan.study.covariates else []
    tables: dict[str, Callable[[Scored], Table]] = {
        "scores": scores_table,
        "nulls": nulls_table,
        "auc_over_time": partial(over_time_table, time_grid(everyone)),
    }
    if bootstrap:
        tables["by_cohort"] = partial(by_cohort_table, common_horizon)
    return RiskJudge(metrics, tables, horizon, plan.pooled, Resamples(bootstrap, plan.seed))


def _learners(learner: Any) -> list[Learner]:
    """Estimators of one class are numbered, so that their rows can be told apart."""
    learners: list[Learner] = []
    for own in map(Learner.of, as_list(learner) or [WEIGHTED_SUM]):
        earlier = sum(other.name.partition(" ")[0] == own.name for other in learners)
        learners.append(Learner(f"{own.name} {earlier + 1}", own.estimator) if earlier else own)
    return learners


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
