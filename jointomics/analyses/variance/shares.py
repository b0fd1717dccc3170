"""The fit to all patients, beside the same fit with each layer's patients permuted."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from jointomics.arrays import Table
from jointomics.engine.metric import joined
from jointomics.engine.tables import stack
from jointomics.errors import NotEstimable
from jointomics.learners.multikernel.chains import Batch
from jointomics.learners.multikernel.fitted import FittedModel, training
from jointomics.learners.multikernel.omics import Omics
from jointomics.learners.multikernel.posterior import Posterior
from jointomics.learners.multikernel.sampling import Sampling, sample
from jointomics.learners.multikernel.terms import CLINICAL, VarianceModel
from jointomics.parallel.executor import Executor
from jointomics.parallel.seeds import Seed
from jointomics.study.view import View

ESTIMATES = ("variance", "share", "low", "high", "ess", "rhat")
PERMUTED = {"permuted_share": "share", "permuted_low": "low", "permuted_high": "high"}
TRACE_POINTS = 250


def share_tables(
    omics: Omics, everyone: View, models: Sequence[VarianceModel], sampling: Sampling, seed: Seed, executor: Executor
) -> dict[str, pd.DataFrame]:
    """The tables ``variance``, ``variance_traces`` and, for spike-and-slab layers, ``variance_inclusion``."""
    batches: dict[tuple[VarianceModel, str | None], Batch] = {}  # by model and permuted layer
    failures = {}
    for model in models:
        try:
            trainings = [training(omics, everyone, model, sampling, seed)]
            batches[model, None] = Batch(model, omics.bases(model), len(everyone), trainings, sampling.prior)
            for layer in model.layers:
                bases = omics.permuted(model, layer, seed.child("permuted"))
                batches[model, layer] = Batch(model, bases, len(everyone), trainings, sampling.prior)
        except NotEstimable as reason:
            failures[model] = str(reason)
    goals = [sampling.for_shares if layer is None else sampling.for_controls for _, layer in batches]
    sampled = sample(list(batches.values()), goals, sampling.most_sweeps, executor)
    posteriors = {key: fits[0] for key, fits in zip(batches, sampled, strict=True)}

    shares: list[Table] = []
    further: dict[str, list[Table]] = {"variance_traces": [], "variance_inclusion": []}
    counts = {"n": len(everyone), "events": everyone.outcome.events}
    for model in models:
        label = {"model": str(model)}
        if model in failures:
            empty = {**dict.fromkeys([*ESTIMATES, *PERMUTED], np.nan), **counts, "iterations": 0, "converged": False}
            shares.append({**label, "term": model.names, **empty, "note": failures[model]})
            continue
        posterior = posteriors[model, None]
        permuted = {layer: posteriors[model, layer] for layer in model.layers}
        shares += [{**label, **row} for row in _rows(posterior, permuted, counts)]
        further["variance_traces"] += [{**label, **trace} for trace in _traces(posterior)]
        layers = FittedModel(omics, posterior).inclusion()
        further["variance_inclusion"] += [{**label, **table, "note": posterior.warning} for table in layers]
    return {"variance": stack(shares), **{name: stack(tables) for name, tables in further.items() if tables}}


def _rows(posterior: Posterior, permuted: Mapping[str, Posterior], counts: Table) -> list[Table]:
    summary = posterior.summary()
    rows: list[Table] = []
    layers = {str(term): term.layer for term in posterior.model.terms}
    for place, name in enumerate(posterior.model.names):
        row = {column: summary[column][place] for column in ESTIMATES} | dict.fromkeys(PERMUTED, np.nan)
        notes = [posterior.warning]
        if name in layers:
            control = permuted[layers[name]]
            row |= {column: control.summary()[source][place] for column, source in PERMUTED.items()}
            if control.warning:
                notes.append(f"the permuted fit had {control.warning}")
        elif name == CLINICAL and not posterior.fixed.has_covariates:
            row = dict.fromkeys(row, np.nan)
            notes.append("no covariate varies within a cohort")
        run = {"iterations": posterior.sweeps, "converged": posterior.converged}
        rows.append({"term": name, **row, **counts, **run, "note": joined(filter(None, notes))})
    return rows


def _traces(posterior: Posterior) -> list[Table]:
    chains, kept, _ = posterior.shares.shape
    shown = np.unique(np.linspace(0, kept - 1, TRACE_POINTS).astype(np.int64))
    iteration = posterior.sweeps - kept + 1 + shown
    return [
        {"term": name, "chain": chain + 1, "iteration": iteration, "share": posterior.shares[chain, shown, place]}
        for place, name in enumerate(posterior.model.names)
        for chain in range(chains)
    ]
