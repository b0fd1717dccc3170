"""Does a signature built on some cohorts hold up in another?"""

from collections.abc import Sequence
from typing import Any, Unpack

from jointomics.analyses.plan import Options, Plan, StudySource, as_list, known_names
from jointomics.analyses.result import Result
from jointomics.errors import whole_number
from jointomics.models.gene_weights import JOINT_METHODS
from jointomics.models.signature_method import SignatureMethod
from jointomics.survival.metrics import check_horizon
from jointomics.validation.intervals import Resamples
from jointomics.validation.risk_judge import RiskJudge, nulls_table, scores_table
from jointomics.validation.risk_metrics import CORE_METRICS, FURTHER_METRICS, INTERVALS

DEFAULT_METHODS = ("zscore1", "zscore2", "combat", "meta")


def validate(
    study: StudySource,
    *,
    methods: str | Sequence[str] | None = None,
    genes: int | Sequence[int] = 100,
    nulls: int = 500,
    horizon: float | None = None,
    stratify: bool = False,
    bootstrap: int = 500,
    **options: Unpack[Options],
) -> Result:
    """Build gene signatures on training patients, and judge them on patients they have never seen."""
    names = known_names("method", methods or DEFAULT_METHODS, JOINT_METHODS)
    sizes = [whole_number("genes", size, 1) for size in as_list(genes)]
    check_horizon(horizon)
    plan = Plan(study, **options)
    models: list[Any] = [SignatureMethod(name, sizes, nulls=nulls, stratify=stratify) for name in names]
    metrics = [*CORE_METRICS, *(INTERVALS if bootstrap else []), *FURTHER_METRICS]
    tables = {"scores": scores_table, "nulls": nulls_table}
    judge = RiskJudge(metrics, tables, horizon, plan.pooled, Resamples(bootstrap, plan.seed))
    return plan.result("validate", plan.run(plan.splits(), models, judge), methods=names, genes=sizes, nulls=nulls)
