"""A grid of settings times replicates times methods, with Monte Carlo standard errors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from jointomics.analyses.simulate.replicate import MEASURES, MODEL_COLUMNS, Procedure
from jointomics.arrays import Floats
from jointomics.corrections.catalogue import Methods, corrections_of
from jointomics.engine.gene_weights import DEFAULT_METHODS, JOINT_METHODS
from jointomics.engine.plan import as_study, known_names
from jointomics.engine.risk_metrics import CORE_METRICS
from jointomics.engine.splits import COHORT_DESIGNS
from jointomics.engine.user_metrics import Metrics, metrics_of
from jointomics.errors import InputError, choose, whole_number
from jointomics.io.atomic import PathLike
from jointomics.learners.catalogue import WEIGHTED_SUM, Learners, learners_of
from jointomics.parallel.executor import Executor
from jointomics.parallel.seeds import LARGEST_SEED
from jointomics.simulation.checkpoint import Key, open_checkpoint
from jointomics.simulation.grid import DEFAULTS, Grid, expand, identity, label
from jointomics.study.gene_rows import GENE_RULES, MOST

REPLICATES_A_TASK = 10
TASKS_WORTH_PROCESSES = 10
MOST_DRAWS = 1_000_000
TAKEN_COLUMNS = (
    *DEFAULTS,
    *MODEL_COLUMNS,
    "replicate",
    "note",
    *(name for metric in CORE_METRICS for name in metric.columns),
)


@dataclass(frozen=True, eq=False)
class SimulationResult:
    """Both tables begin with the grid's options, ``design``, ``method``, and ``learner`` if one was chosen.

    ``summary`` has a row for each ``measure``, with its ``mean``, the Monte Carlo standard error ``mcse``, and
    the number of ``replicates`` that gave a value. ``replicates`` has a row for each ``replicate``, and a
    column for each measure.
    """

    summary: pd.DataFrame
    replicates: pd.DataFrame


def simulation_study(
    grid: Grid,
    *,
    replicates: int = 100,
    methods: Methods = DEFAULT_METHODS,
    learner: Learners = WEIGHTED_SUM,
    metrics: Metrics | None = None,
    design: str | Sequence[str] = "leave-one-out",
    signature_size: int = 6,
    nulls: int = 0,
    shared_genes: str | None = None,
    seed: int = 0,
    checkpoint: PathLike | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    client: Any = None,
    progress: bool = True,
) -> SimulationResult:
    """Validate gene signatures on many simulated studies.

    Parameters
    ----------
    grid
        Options of ``simulate``. A list holds alternatives, and every combination is run; anything else, a tuple
        too, is one value. A list of such dicts runs them all.
    replicates
        For each setting. Replicate r is ``simulate(**setting, seed=seed, replicate=r)``, from 0.
    methods, learner, metrics
        As in ``validate``: names, objects of your own, or mappings that name them.
    design, signature_size, nulls
        As in ``validate``, with a design that holds out cohorts.
    shared_genes
        As in ``validate``. By default the rule of the checkpoint, or else ``most``.
    seed
        Of every draw.
    checkpoint
        A file that keeps the finished replicates. The same call resumes from it, also with more replicates.
    jobs, scheduler, client, progress
        As in ``validate``. Results do not depend on them.

    Returns
    -------
    SimulationResult
        With the DataFrames ``summary`` and ``replicates``.

    Examples
    --------
    >>> import jointomics as jo
    >>> result = jo.simulation_study({"genes": 20, "batch_shift": [0, 2]}, methods="combat", replicates=2)
    >>> result.replicates.shape[0], list(result.summary.columns)
    (4, ['genes', 'batch_shift', 'design', 'method', 'measure', 'mean', 'mcse', 'replicates'])
    """
    procedure = Procedure(
        known_names("design", design, COHORT_DESIGNS),
        corrections_of(methods, JOINT_METHODS),
        learners_of(learner),
        metrics_of(metrics, taken=[*MEASURES, *TAKEN_COLUMNS]),
        whole_number("signature_size", signature_size, 1),
        whole_number("nulls", nulls, 0, 100_000),
        whole_number("seed", seed, 0, LARGEST_SEED),
        choose("shared_genes", shared_genes or MOST, GENE_RULES),
    )
    if not (procedure.designs and procedure.methods and procedure.learners):
        raise InputError("A simulation study needs at least one method, one learner and one design.")
    executor, settings = Executor(jobs, scheduler, client, progress), _with_studies_read(expand(grid))
    replicates = whole_number("replicates", replicates, 1, MOST_DRAWS // len(settings))
    for setting in settings:
        procedure.draw(setting, 0)  # an impossible setting fails now, not hours later
    record = procedure.record() | {"grid": list(map(identity, settings))}
    wanted = list(product(range(len(settings)), range(replicates)))
    with open_checkpoint(checkpoint, record, unstated=[] if shared_genes else ["shared_genes"]) as store:
        procedure = replace(procedure, shared_genes=store.settings["shared_genes"])
        done = store.finished()
        pending = [key for key in wanted if key not in done]
        tasks = [pending[start : start + REPLICATES_A_TASK] for start in range(0, len(pending), REPLICATES_A_TASK)]
        processes = len(tasks) >= TASKS_WORTH_PROCESSES
        for answers in executor.map(_run, (procedure, settings), tasks, processes=processes, description="Simulating"):
            store.add(answers)
            done |= answers
    values = np.array([done[key] for key in wanted]).reshape(len(settings), replicates, -1, len(procedure.measures))
    # From settings x replicates x models x measures, to one row for each setting and model.
    by_model = values.swapaxes(1, 2).reshape(-1, replicates, len(procedure.measures))
    return _tabulate(settings, procedure, by_model)


def _with_studies_read(settings: list[dict[str, Any]]) -> list[dict[str, Any]]:
    sources = dict.fromkeys(setting.get("expression") for setting in settings)
    studies = {source: as_study(source, outcomes=False) for source in sources if source is not None}
    if not studies:
        return settings
    return [setting | {"expression": studies.get(setting["expression"])} for setting in settings]


def _run(shared: tuple[Procedure, Sequence[Mapping[str, Any]]], keys: Sequence[Key]) -> dict[Key, Floats]:
    procedure, settings = shared
    return {(setting, replicate): procedure.measure(settings[setting], replicate) for setting, replicate in keys}


def _tabulate(settings: Sequence[Mapping[str, Any]], procedure: Procedure, values: Floats) -> SimulationResult:
    """``values`` is (settings x models) x replicates x measures."""
    models = pd.DataFrame(
        {**{name: label(value) for name, value in setting.items()}, **model}
        for setting, model in product(settings, procedure.models())
    )
    model, replicate = np.divmod(np.arange(values.shape[0] * values.shape[1]), values.shape[1])
    measured = pd.DataFrame(values.reshape(len(model), -1), columns=procedure.measures)
    if not procedure.nulls:
        del measured["null_rejects"]
    groups = measured.rename_axis(columns="measure").groupby(model)
    statistics = {"mean": groups.mean(), "mcse": groups.sem(), "replicates": groups.count()}
    summary = pd.DataFrame({name: table.stack(future_stack=True) for name, table in statistics.items()})
    return SimulationResult(
        models.join(summary.reset_index("measure")).reset_index(drop=True),
        models.iloc[model].reset_index(drop=True).assign(replicate=replicate).join(measured),
    )
