"""A grid of settings times replicates times methods, with Monte Carlo standard errors."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

import jointomics
from jointomics.analyses.simulate.replicate import MEASURES, Procedure
from jointomics.arrays import Floats
from jointomics.engine.gene_weights import DEFAULT_METHODS, JOINT_METHODS
from jointomics.engine.plan import as_study, known_names
from jointomics.engine.splits import COHORT_DESIGNS
from jointomics.errors import InputError, whole_number
from jointomics.io.atomic import PathLike
from jointomics.parallel.executor import Executor
from jointomics.simulation.checkpoint import Key, open_checkpoint
from jointomics.simulation.grid import Grid, expand, identity, label

REPLICATES_A_TASK = 10
TASKS_WORTH_PROCESSES = 10
MOST_DRAWS = 1_000_000


@dataclass(frozen=True, eq=False)
class SimulationResult:
    """Both tables begin with the grid's options, ``design`` and ``method``.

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
    methods: str | Sequence[str] = DEFAULT_METHODS,
    design: str | Sequence[str] = "leave-one-out",
    signature_size: int = 6,
    nulls: int = 0,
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
    methods, design, signature_size, nulls
        As in ``validate``, with a design that holds out cohorts.
    checkpoint
        A file that keeps the finished replicates. The same call resumes from it, also with more replicates.
    jobs, scheduler, client, progress
        As in ``validate``. Results do not depend on them.
    """
    procedure = Procedure(
        known_names("design", design, COHORT_DESIGNS),
        known_names("method", methods, JOINT_METHODS),
        whole_number("signature_size", signature_size, 1),
        whole_number("nulls", nulls, 0, 100_000),
        whole_number("seed", seed, 0, 2**63 - 1),
    )
    if not (procedure.designs and procedure.methods):
        raise InputError("A simulation study needs at least one method and one design.")
    executor, settings = Executor(jobs, scheduler, client, progress), _with_studies_read(expand(grid))
    replicates = whole_number("replicates", replicates, 1, MOST_DRAWS // len(settings))
    for setting in settings:
        procedure.draw(setting, 0)  # an impossible setting fails now, not hours later
    record = asdict(procedure) | {"grid": list(map(identity, settings)), "version": jointomics.__version__}
    wanted = list(product(range(len(settings)), range(replicates)))
    with open_checkpoint(checkpoint, record) as store:
        done = store.finished()
        pending = [key for key in wanted if key not in done]
        tasks = [pending[start : start + REPLICATES_A_TASK] for start in range(0, len(pending), REPLICATES_A_TASK)]
        processes = len(tasks) >= TASKS_WORTH_PROCESSES
        for answers in executor.map(_run, (procedure, settings), tasks, processes=processes, description="Simulating"):
            store.add(answers)
            done |= answers
    values = np.array([done[key] for key in wanted]).reshape(len(settings), replicates, -1, len(MEASURES))
    return _tabulate(settings, procedure, values.swapaxes(1, 2).reshape(-1, replicates, len(MEASURES)))


def _with_studies_read(settings: list[dict[str, Any]]) -> list[dict[str, Any]]:
    sources = dict.fromkeys(setting.get("expression") for setting in settings)
    studies = {source: as_study(source, outcomes=False) for source in sources if source is not None}
    return [own | {"expression": studies.get(own["expression"])} if "expression" in own else own for own in settings]


def _run(shared: tuple[Procedure, Sequence[Mapping[str, Any]]], keys: Sequence[Key]) -> dict[Key, Floats]:
    procedure, settings = shared
    return {(setting, replicate): procedure.measure(settings[setting], replicate) for setting, replicate in keys}


def _tabulate(settings: Sequence[Mapping[str, Any]], procedure: Procedure, values: Floats) -> SimulationResult:
    """``values`` is (settings x designs x methods) x replicates x measures."""
    models = pd.DataFrame(
        {**{name: label(value) for name, value in setting.items()}, "design": design, "method": method}
        for setting, design, method in product(settings, procedure.designs, procedure.methods)
    )
    model, replicate = np.divmod(np.arange(values.shape[0] * values.shape[1]), values.shape[1])
    measured = pd.DataFrame(values.reshape(len(model), -1), columns=MEASURES)
    if not procedure.nulls:
        del measured["null_rejects"]
    groups = measured.rename_axis(columns="measure").groupby(model)
    statistics = {"mean": groups.mean(), "mcse": groups.sem(), "replicates": groups.count()}
    summary = pd.DataFrame({name: table.stack(future_stack=True) for name, table in statistics.items()})
    return SimulationResult(
        models.join(summary.reset_index("measure")).reset_index(drop=True),
        models.iloc[model].reset_index(drop=True).assign(replicate=replicate).join(measured),
    )
