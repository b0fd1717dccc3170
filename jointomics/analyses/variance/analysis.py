"""How much of the variance of survival do clinical data, omics layers and treatment each explain?"""

from collections.abc import Sequence
from typing import Unpack

import numpy as np
import pandas as pd

from jointomics.analyses.variance import ACCOUNT
from jointomics.analyses.variance.auc import AucTables, default_horizons, treatment_groups
from jointomics.analyses.variance.models import OwnKernels, SharedKernels
from jointomics.analyses.variance.patients import common_patients
from jointomics.analyses.variance.quartiles import quartile_tables
from jointomics.analyses.variance.scores import ScoreJudge, held_out
from jointomics.analyses.variance.shares import variance_shares
from jointomics.clinical.covariates import learn_covariates
from jointomics.corrections.catalogue import CORRECTIONS
from jointomics.described import as_list
from jointomics.engine.intervals import Resamples
from jointomics.engine.plan import Options, Plan, StudySource
from jointomics.engine.result import Result
from jointomics.engine.splits import CV, Split, plain_fit
from jointomics.errors import InputError, choose, count, some
from jointomics.learners.multikernel.omics import Layers, Omics, two_groups
from jointomics.learners.multikernel.sampling import CHAINS, MOST_SWEEPS, Sampling
from jointomics.learners.multikernel.terms import EXPRESSION, Model, check_sparse, default_models, parse_model
from jointomics.study.study import DAYS_PER_UNIT, Study
from jointomics.survival.metrics import check_horizon

RESAMPLES = 200


def variance(
    study: StudySource,
    *,
    models: str | Sequence[str] | None = None,
    prior: str = "shares",
    spike_slab: str | Sequence[str] | None = None,
    method: str = "combat",
    treatments: str | Sequence[str] | None = None,
    horizons: float | Sequence[float] | None = None,
    chains: int = CHAINS,
    max_iterations: int = MOST_SWEEPS,
    **options: Unpack[Options],
) -> Result:
    """Split the variance of log survival time among terms, as in González-Reymúndez et al. (2017).

    Parameters
    ----------
    study
        A ``Study``, or its path.
    models
        Such as ``"clinical+expression+expression:hormone"``. By default the covariates alone, then with
        each layer, then with all. Every model is fitted to the same patients.
    prior
        ``shares``, under which a share can be zero, or ``bglr`` for BGLR's defaults, which credit noise.
    spike_slab
        Layers in which few features are thought to act. Each feature gets an inclusion probability.
    method
        How several cohorts are merged. A single one is only standardised.
    treatments
        Clinical columns with two values, by which the AUCs are also given. By default those of the
        interactions, or else every covariate with two values.
    horizons
        The times of the AUCs; by default years 1 to 7.
    chains, max_iterations
        Each chain runs until all have converged, or for so many iterations.
    **options
        See ``Options``. Without a ``design`` or ``test`` nothing is held out; ``cv`` is 10 x 10 here.

    Returns
    -------
    Result
        With ``variance`` and ``variance_traces``; ``variance_inclusion`` for spike-and-slab layers; and with
        a design ``variance_auc``, ``variance_gain``, ``variance_quartiles``, ``variance_curves``,
        ``variance_scores`` and ``variance_fits``.
    """
    sampling, merge = Sampling.of(prior, chains, max_iterations), choose("method", method, CORRECTIONS)
    times = as_list(horizons)
    for horizon in times:
        check_horizon(horizon)
    plan = Plan(study, **options)
    held = bool(as_list(options.get("design")) or as_list(options.get("test")))
    if not held and (times or treatments or options.get("folds") or options.get("repeats")):
        raise InputError("Horizons, treatments, folds and repeats concern held-out patients. Add the design cv.")
    chosen, sparse = _models(plan, as_list(models)), as_list(spike_slab)
    check_sparse(sparse, chosen)
    groups_by = as_list([*(name for model in chosen for name in model.treatments), *as_list(treatments)])
    _narrow(plan, chosen, groups_by)
    splits = plan.splits(folds=10, repeats=10) if held else []

    everyone = plan.study.view()
    further = {layer for model in chosen for layer in model.layers} - {EXPRESSION}
    merge = merge if len(plan.study) > 1 else CORRECTIONS["centre"]
    layers = Layers(merge, sparse, {layer: everyone.layer(layer).genes for layer in sorted(further)})
    with plan.threads():
        omics = Omics(everyone, chosen, layers)
        seed = plain_fit(plan.study).seed(plan.seed)
        tables = variance_shares(omics, everyone, chosen, sampling, seed, plan.executor)
    _note_fit(plan, chosen, omics, sampling)
    if splits:
        tables |= _scores(plan, splits, chosen, omics, layers, sampling)
        times = sorted(map(float, times)) or default_horizons(plan.study)
        tables |= _accuracy(plan, tables, times, groups_by)
    return plan.result(
        ACCOUNT,
        tables,
        models=list(map(str, chosen)),
        features={name: len(features) for name, features in omics.features.items()},
        prior=sampling.prior.name,
        spike_slab=sparse,
        method=merge.name if len(plan.study) > 1 else None,
        horizons=times,
        chains=sampling.chains,
        max_iterations=sampling.most_sweeps,
    )


def _models(plan: Plan, texts: Sequence[str]) -> list[Model]:
    layers = sorted({layer for cohort in plan.study for layer in cohort.layers})
    if texts:
        return as_list([parse_model(text, [EXPRESSION, *layers]) for text in texts])
    shared = [layer for layer in layers if all(layer in cohort.layers for cohort in plan.study)]
    if partial := [layer for layer in layers if layer not in shared]:
        plan.notes.append(f"Not every cohort has {some(partial)}, so no default model uses it.")
    if not plan.study.covariates:
        plan.notes.append("The study names no covariates, so the models have no clinical term.")
    return default_models([EXPRESSION, *shared], clinical=bool(plan.study.covariates))


def _narrow(plan: Plan, models: Sequence[Model], treatments: Sequence[str]) -> None:
    """Go on with the patients that all models can use, and with the interactions' treatments as covariates."""
    study, persons = plan.study, None
    study.with_covariates(treatments)  # refuses a column that is unknown, or part of the outcome
    if added := as_list([name for model in models for name in model.treatments if name not in study.covariates]):
        study = study.with_covariates([*study.covariates, *added])
        plan.notes.append(f"The treatment {some(added)} was added to the covariates of every model.")
    if not plan.options.get("keep_duplicates"):
        persons = plan.duplicates.persons
        plan.notes += plan.duplicates.notes
    study, notes = common_patients(study, models, persons)
    table = study.with_covariates(treatments).view().covariates
    for name in treatments:
        two_groups(table[name])
    if study is not plan.study:
        plan.narrow(study)
    plan.notes += notes


def _note_fit(plan: Plan, models: Sequence[Model], omics: Omics, sampling: Sampling) -> None:
    if any(model.clinical for model in models):
        notes = learn_covariates(omics.view).notes(omics.view.covariates)
        plan.notes += [f"Covariates: {note}." for note in notes]
    for name, features in omics.features.items():
        if features.constant:
            plan.notes.append(f"{count(features.constant, 'feature')} of {name} left out as constant.")
    if sampling.prior.name == "bglr":
        plan.notes.append("BGLR's priors give a share even to noise: read each layer's beside its permuted share.")


def _scores(
    plan: Plan, splits: Sequence[Split], models: Sequence[Model], omics: Omics, layers: Layers, sampling: Sampling
) -> dict[str, pd.DataFrame]:
    runs = []
    if by_cohort := [split for split in splits if split.design != CV]:
        runs.append(plan.run(by_cohort, [OwnKernels(models, layers, sampling)], ScoreJudge()))
        plan.notes += [f"{layers.method.name}: {layers.method.note}."] if layers.method.note else []
    if folds := [split for split in splits if split.design == CV]:
        runs.append(plan.run(folds, [SharedKernels(omics, model, sampling) for model in models], ScoreJudge()))
        plan.notes.append("In cv the features are scaled once, over all patients and without their outcomes.")
    names = dict.fromkeys(name for run in runs for name in run)
    return {name: pd.concat([run[name] for run in runs if name in run], ignore_index=True) for name in names}


def _accuracy(
    plan: Plan, tables: dict[str, pd.DataFrame], horizons: Sequence[float], treatments: Sequence[str]
) -> dict[str, pd.DataFrame]:
    study: Study = plan.study
    everyone, pooled = study.view(), plan.pooled and len(study) > 1
    years = DAYS_PER_UNIT[study.time_unit] / DAYS_PER_UNIT["years"] if study.time_unit else np.nan
    if not study.time_unit:
        plan.notes.append("The study has no time_unit, so the horizons of the AUCs are not years.")
    counts, groups = Resamples(RESAMPLES, plan.seed).of(everyone), treatment_groups(study, treatments)
    scores = held_out(tables, everyone)
    with plan.threads():
        aucs = AucTables(everyone.outcome, everyone.strata, counts, groups, horizons, years, pooled)(scores)
    return aucs | quartile_tables(scores, everyone, pooled=pooled)
