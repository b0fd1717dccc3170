"""permutation_test.tsv: the whole pipeline again and again, on outcomes shuffled within each cohort."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from jointomics.analyses.validate.by_cohort import Quantity, estimates_by_cohort, mean_over_cohorts
from jointomics.analyses.validate.tested_models import KEPT, TestedModel, gather_models, kept_table
from jointomics.arrays import Floats, Ints, Table
from jointomics.engine import loop
from jointomics.engine.intervals import Resamples
from jointomics.engine.measures import C_INDEX
from jointomics.engine.plan import Plan
from jointomics.engine.protocol import Method
from jointomics.engine.repeated_patients import without_repeated_patients
from jointomics.engine.risk_judge import RiskJudge
from jointomics.engine.scored import Scored
from jointomics.engine.splits import CV, Split, cross_validation
from jointomics.parallel.executor import Executor
from jointomics.parallel.seeds import Seed
from jointomics.study.study import StudyData

CHANCE = 0.5


@dataclass(frozen=True, eq=False)
class _Pipeline:
    """``cv_shape`` is the folds and repeats of the design cv. ``persons`` is None where duplicates are kept."""

    study: StudyData
    splits: Sequence[Split]
    methods: Sequence[Method]
    seed: Seed
    shared_genes: str
    cv_shape: tuple[int, int] | None
    persons: Mapping[str, Ints] | None


def permutation_rows(
    plan: Plan,
    splits: Sequence[Split],
    methods: Sequence[Method],
    tested: Mapping[str, Sequence[TestedModel]],
    permutations: int,
) -> list[Table]:
    """One-sided tests of each model's mean C-index. ``adjusted_p`` compares it with the most extreme of any model."""
    cv_shape = (plan.settings["folds"], plan.settings["repeats"]) if CV in plan.settings["design"] else None
    persons = None if plan.settings["keep_duplicates"] else plan.duplicates.persons
    plain = [method.uncalibrated() for method in methods]
    pipeline = _Pipeline(plan.study, splits, plain, plan.seed, plan.shared_genes, cv_shape, persons)
    processes = any(method.holds_gil for method in methods)
    shuffled = list(
        plan.executor.map(_shuffled_run, pipeline, range(permutations), processes=processes, description="Permuting")
    )
    rows: list[Table] = []
    for design, models in tested.items():
        observed = {model: _c_index(model, plan.study) for model in models}
        known = [model for model in models if observed[model] is not None]
        if not known:
            continue
        # A model that a shuffle leaves without a fit has found nothing.
        values = np.array([[observed[m], *(run.get((design, m.name)) for run in shuffled)] for m in known], np.float64)
        values[np.isnan(values)] = CHANCE
        for model, cells in zip(known, _tests(values), strict=True):
            rows.append({**model.columns, **cells, "permutations": permutations})
    return rows


def _tests(values: Floats) -> list[dict[str, Any]]:
    """``values`` is models x (the real outcomes, then each shuffle). All columns are treated alike, so it is exact."""
    spread = values.std(axis=1, keepdims=True)
    z = (values - values.mean(axis=1, keepdims=True)) / np.where(spread > 1e-12, spread, np.inf)
    highest = z.max(axis=0)
    return [
        {
            "c_index": runs[0],
            "null_mean": runs[1:].mean(),
            "null_sd": runs[1:].std(ddof=1),
            "p": np.mean(standardised >= standardised[0] - 1e-9),
            "adjusted_p": np.mean(highest >= standardised[0] - 1e-9),
        }
        for runs, standardised in zip(values, z, strict=True)
    ]


def _shuffled_run(pipeline: _Pipeline, number: int) -> dict[tuple[str, str], float | None]:
    cohorts = []
    for cohort in pipeline.study:
        order = pipeline.seed.child("permutation", number, cohort.name).generator().permutation(len(cohort))
        cohorts.append(cohort.with_outcome(cohort.require_outcome()[order]))
    study = pipeline.study.with_cohorts(cohorts)

    splits = [split for split in pipeline.splits if split.design != CV]
    if pipeline.cv_shape is not None:
        # Folds are balanced on the events, so they are part of the pipeline too.
        folds = cross_validation(study, *pipeline.cv_shape, pipeline.seed)
        splits += folds if pipeline.persons is None else without_repeated_patients(folds, pipeline.persons)[0]
    judge = RiskJudge((), {KEPT: _scores_only})
    tables = loop.run(study, splits, pipeline.methods, judge, Executor(jobs=1), pipeline.seed, pipeline.shared_genes)
    if KEPT not in tables:
        return {}
    return {
        (design, model.name): _c_index(model, study)
        for design, models in gather_models(tables[KEPT]).items()
        for model in models
    }


def _scores_only(scored: Scored) -> Table:
    return kept_table((), scored, against_random=False)


def _c_index(model: TestedModel, study: StudyData) -> float | None:
    """The mean over these cohorts, as in the summary."""
    outcomes = {cohort.name: cohort.require_outcome() for cohort in study}
    (estimates,) = estimates_by_cohort(model, [Quantity(C_INDEX)], outcomes, Resamples(0, Seed(0))).values()
    if not estimates.found:
        return None
    return mean_over_cohorts(list(estimates.found.values()), 1.0).value
