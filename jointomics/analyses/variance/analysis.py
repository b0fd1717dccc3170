"""How much of the variance of survival do clinical data, omics layers and treatment each explain?"""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from jointomics.analyses.variance import ACCOUNT
from jointomics.analyses.variance.auc import AucTables, default_horizons, treatment_groups
from jointomics.analyses.variance.correlation import correlation_table
from jointomics.analyses.variance.models import OwnKernels, SharedKernels
from jointomics.analyses.variance.patients import common_patients, covariates_left_out
from jointomics.analyses.variance.quartiles import quartile_tables
from jointomics.analyses.variance.scores import ScoreJudge, held_out
from jointomics.analyses.variance.shares import share_tables
from jointomics.corrections.catalogue import CORRECTIONS, NamedOrOwn, corrections_of
from jointomics.described import as_list
from jointomics.engine.intervals import Resamples
from jointomics.engine.plan import Plan, StudySource
from jointomics.engine.result import Result
from jointomics.engine.splits import CV, Split, plain_fit
from jointomics.errors import InputError, count, some
from jointomics.learners.multikernel.omics import Layers, Omics, two_groups
from jointomics.learners.multikernel.sampling import CHAINS, MOST_SWEEPS, Sampling
from jointomics.learners.multikernel.terms import EXPRESSION, VarianceModel, check_sparse, default_models, parse_model
from jointomics.study.study import DAYS_PER_UNIT
from jointomics.study.view import View
from jointomics.survival.horizons import check_horizon

if TYPE_CHECKING:
    from distributed import Client

RESAMPLES = 200


def variance(
    study: StudySource,
    *,
    models: str | Sequence[str] | None = None,
    prior: str = "shares",
    spike_slab: str | Sequence[str] | None = None,
    method: NamedOrOwn | Mapping[str, NamedOrOwn] = "combat",
    treatments: str | Sequence[str] | None = None,
    horizons: float | Sequence[float] | None = None,
    chains: int = CHAINS,
    max_iterations: int = MOST_SWEEPS,
    design: str | Sequence[str] | None = None,
    train: str | Sequence[str] | None = None,
    test: str | Sequence[str] | None = None,
    folds: int | None = None,
    repeats: int | None = None,
    pooled: bool = False,
    shared_genes: str = "most",
    endpoint: str | None = None,
    keep_duplicates: bool = False,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    client: "Client | None" = None,
    progress: bool = True,
) -> Result:
    """Split the variance of log survival time among terms, as in González-Reymúndez et al. (2017).

    Every model is fitted to the same patients: those who have all the covariates and layers.

    Parameters
    ----------
    study
        A ``Study``, or anything that ``read_study`` takes.
    models
        Such as ``"clinical+expression+expression:hormone"``. By default the covariates alone, then with
        each layer, then with all.
    prior
        ``shares``, under which a share can be zero, or ``bglr`` for BGLR's defaults, which credit noise.
    spike_slab
        Layers in which few features are thought to act. Each feature gets an inclusion probability.
    method
        How several cohorts are merged: a name, a scikit-learn transformer, or a mapping that names one. Under a
        name, a single cohort is only standardised.
    treatments
        Clinical columns with two values, by which the AUCs are also given. By default those of the
        interactions, or else every covariate with two values.
    horizons
        The times of the AUCs; by default years 1 to 7.
    chains, max_iterations
        Each chain runs until all have converged, or for so many iterations.
    design
        One or more of ``cv``, ``leave-one-out``, ``leave-two-out`` and ``pairwise``. Without it, ``train`` or
        ``test``, nothing is held out.
    folds, repeats
        Of the design ``cv``: 10 and 10 by default.
    train, test
        Fit once on the cohorts ``train``, and test each other one on its own; or hold out only the cohorts ``test``.
    pooled
        Treat a test set of several cohorts as one. Differences between cohorts then count as prognosis.
    shared_genes
        Use the genes that ``most`` of the training cohorts have, by their events, or only those that ``all`` have.
    endpoint
        One of the study file's ``endpoints``.
    keep_duplicates
        Keep every sample of a patient who was measured more than once.
    seed
        Of every random choice.
    jobs, scheduler, client
        Local workers, by default all cores; or the address of a Dask scheduler, or a Dask client.
    progress
        Show a bar on a terminal during long work.

    Returns
    -------
    Result
        With ``variance`` and ``variance_traces``; ``variance_inclusion`` for spike-and-slab layers; and with
        a design ``variance_auc``, ``variance_gain``, ``variance_correlation``, ``variance_quartiles``,
        ``variance_curves``, ``variance_scores`` and ``variance_fits``.

    Examples
    --------
    >>> import jointomics as jo
    >>> study = jo.simulate(cohorts=1, samples=150, genes=50, covariates=2, seed=1)
    >>> list(jo.variance(study, models="clinical+expression").variance["term"])
    ['clinical', 'expression', 'residual']
    """
    sampling = Sampling.of(prior, chains, max_iterations)
    corrections = corrections_of(method)
    if len(corrections) != 1:
        raise InputError(f"variance takes one method, not {len(corrections)}. Run it once for each.")
    times = as_list(horizons)
    for horizon in times:
        check_horizon(horizon)
    holds_out = bool(as_list(design) or as_list(train) or as_list(test))
    if not holds_out and (times or treatments or folds or repeats):
        raise InputError("Horizons, treatments, folds and repeats concern held-out patients. Add the design cv.")

    plan = Plan(
        study,
        all_training=True,
        design=design,
        train=train,
        test=test,
        folds=folds,
        repeats=repeats,
        pooled=pooled,
        shared_genes=shared_genes,
        endpoint=endpoint,
        keep_duplicates=keep_duplicates,
        seed=seed,
        jobs=jobs,
        scheduler=scheduler,
        client=client,
        progress=progress,
    )
    chosen, sparse = _models(plan, as_list(models)), as_list(spike_slab)
    check_sparse(sparse, chosen)
    groups_by = as_list([*(name for model in chosen for name in model.treatments), *as_list(treatments)])
    narrowing = _narrow(plan, chosen, groups_by)
    splits = plan.splits(folds=10, repeats=10) if holds_out else []

    everyone = plan.study.view(shared_genes=plan.shared_genes)
    merges = len(plan.study) > 1 or not isinstance(method, str)
    correction = corrections[0] if merges else CORRECTIONS["centre"]
    further = {layer for model in chosen for layer in model.layers} - {EXPRESSION}
    layers = Layers(correction, sparse, {layer: everyone.layer(layer).genes for layer in sorted(further)})
    with plan.threads():
        by_name = everyone.sorted_by_name()
        omics = Omics(by_name, chosen, layers)
        stream = plain_fit(plan.study).seed(plan.seed)
        tables = share_tables(omics, by_name, chosen, sampling, stream, plan.executor)
    _note_fit(plan, omics, sampling)
    if splits:
        tables |= _scores(plan, splits, chosen, omics, layers, sampling)
        times = sorted(map(float, times)) or default_horizons(plan.study.time_unit, everyone.outcome)
        tables |= _accuracy(plan, everyone, tables, times, groups_by)
    return plan.result(
        ACCOUNT,
        tables,
        [correction] if splits else [],
        models=list(map(str, chosen)),
        features={name: len(features) for name, features in omics.features.items()},
        prior=sampling.prior.name,
        spike_slab=sparse,
        method=correction.name if merges else None,
        horizons=times,
        chains=sampling.chains,
        max_iterations=sampling.most_sweeps,
        competing=bool(everyone.outcome.other_cause.any()),
        **narrowing,
    )


def _models(plan: Plan, texts: Sequence[str]) -> list[VarianceModel]:
    layers = sorted({layer for cohort in plan.study for layer in cohort.layers})
    if texts:
        return as_list([parse_model(text, [EXPRESSION, *layers]) for text in texts])
    shared = [layer for layer in layers if all(layer in cohort.layers for cohort in plan.study)]
    partial = [layer for layer in layers if layer not in shared]
    if partial:
        plan.notes.append(f"Not every cohort has {some(partial)}, so no default model uses it.")
    if not plan.study.covariates:
        plan.notes.append("The study names no covariates, so the models have no clinical term.")
    return default_models([EXPRESSION, *shared], clinical=bool(plan.study.covariates))


def _narrow(plan: Plan, models: Sequence[VarianceModel], treatments: Sequence[str]) -> dict[str, Any]:
    """Go on with the covariates and patients that all models can use. Return settings that say what was left out."""
    study = plan.study
    study.with_covariates(treatments)  # refuses a column that is unknown, or part of the outcome
    interacting = as_list([name for model in models for name in model.treatments])
    added = [name for name in interacting if name not in study.covariates]
    if added:
        plan.notes.append(f"The treatment {some(added)} was added to the covariates of every model.")
    lacking = covariates_left_out(study, models) if any(model.clinical for model in models) else {}
    unusable = {name for columns in lacking.values() for name in columns}
    study = study.with_covariates([name for name in [*study.covariates, *added] if name not in unusable])

    study, notes = common_patients(study, models)
    for name in treatments:
        two_groups(pd.concat([cohort.clinical.reindex(columns=[name])[name] for cohort in study]))
    left_out = sum(map(len, plan.study)) - sum(map(len, study))
    plan.narrow(study)
    plan.notes += notes
    return {"unrecorded": lacking, "left_out": left_out}


def _note_fit(plan: Plan, omics: Omics, sampling: Sampling) -> None:
    for name, features in omics.features.items():
        if features.constant:
            plan.notes.append(f"{count(features.constant, 'feature')} of {name} left out as constant.")
        for cohort, share in dict(zip(omics.view.cohorts, features.lacking, strict=True)).items():
            if share:
                lacking = round(share * len(features))
                plan.notes.append(f"{cohort} lacks {lacking:,} of the {len(features):,} features of {name}.")
    if sampling.prior.name == "bglr":
        plan.notes.append("BGLR's priors give a share even to noise: read each layer's beside its permuted share.")


def _scores(
    plan: Plan,
    splits: Sequence[Split],
    models: Sequence[VarianceModel],
    omics: Omics,
    layers: Layers,
    sampling: Sampling,
) -> dict[str, pd.DataFrame]:
    runs = []
    by_cohort = [split for split in splits if split.design != CV]
    if by_cohort:
        runs.append(plan.run(by_cohort, [OwnKernels(models, layers, sampling, len(omics.view))], ScoreJudge()))
        if layers.method.note:
            plan.notes.append(f"{layers.method.name}: {layers.method.note}.")
    folds = [split for split in splits if split.design == CV]
    if folds:
        runs.append(plan.run(folds, [SharedKernels(omics, model, sampling) for model in models], ScoreJudge()))
        plan.notes.append("In cv the features are scaled once, over all patients and without their outcomes.")
    names = dict.fromkeys(name for run in runs for name in run)
    return {name: pd.concat([run[name] for run in runs if name in run], ignore_index=True) for name in names}


def _accuracy(
    plan: Plan, everyone: View, tables: dict[str, pd.DataFrame], horizons: Sequence[float], treatments: Sequence[str]
) -> dict[str, pd.DataFrame]:
    study = plan.study
    pooled = plan.pooled and len(study) > 1
    years_per_unit = np.nan
    if study.time_unit:
        years_per_unit = DAYS_PER_UNIT[study.time_unit] / DAYS_PER_UNIT["years"]
    else:
        plan.notes.append("The study has no time_unit, so the horizons of the AUCs are not years.")
    groups = treatment_groups(study, treatments)
    tested = tables["variance_scores"]["cohort"].unique()
    if plan.settings["train"] and len(tested) > 1:
        groups |= {f"cohort={name}": everyone.cohorts == name for name in tested}

    outcome, strata = everyone.outcome, everyone.strata
    counts = Resamples(RESAMPLES, plan.seed).of(everyone)
    scores = held_out(tables, everyone)
    with plan.threads():
        accuracy = AucTables(outcome, strata, counts, groups, horizons, years_per_unit, pooled)(scores)
        accuracy["variance_correlation"] = correlation_table(scores, outcome, strata, counts, pooled=pooled)
    return accuracy | quartile_tables(scores, everyone, pooled=pooled)
