"""What do genes add to clinical models of growing detail?"""

from collections.abc import Mapping, Sequence
from typing import Unpack

import numpy as np
import pandas as pd

from jointomics.analyses.added_value import ACCOUNT
from jointomics.analyses.added_value.judge import AddedValueJudge
from jointomics.analyses.added_value.models import OffsetMethod
from jointomics.analyses.added_value.subsamples import subsampled
from jointomics.analyses.added_value.tables import finished_tables
from jointomics.clinical.design import finite_values
from jointomics.clinical.formula import Formula
from jointomics.corrections.catalogue import Methods, corrections_of
from jointomics.engine.intervals import Resamples
from jointomics.engine.plan import Options, Plan, StudySource, known_names
from jointomics.engine.result import Result
from jointomics.engine.splits import CV, Split
from jointomics.errors import InputError, whole_number
from jointomics.learners.offset.boosting import Boosting
from jointomics.learners.offset.lasso import Lasso
from jointomics.survival.metrics import check_horizon

MOST_LEVELS = 50
MOST_FITS = 1_000_000
FITS_WORTH_PROCESSES = 100
FOLLOWED_SHARE, FOLLOWED_PATIENTS = 0.1, 5


def added_value(
    study: StudySource,
    *,
    levels: Mapping[str, str] | None = None,
    learners: str | Sequence[str] | None = None,
    methods: Methods | None = None,
    l1_ratio: float = 1.0,
    horizon: float | None = None,
    subsamples: int = 0,
    bootstrap: int = 500,
    **options: Unpack[Options],
) -> Result:
    """Fit each clinical model, add genes to it as a fixed offset, and compare the two on unseen patients.

    Parameters
    ----------
    study
        A ``Study``, or anything that ``read_study`` takes.
    levels
        Formulas by name. By default the study's ``levels``, or else no covariate against all ``covariates``.
    learners
        ``boosting`` (the default), ``lasso``, or both.
    methods
        How cohorts are merged: one or more of ``zscore1`` (the default), ``zscore2``, ``combat``,
        ``combat-joint``, ``rank`` and ``centre``.
    l1_ratio
        Below 1, the lasso becomes an elastic net, and is the default learner.
    horizon
        Both measures run up to this time. By default the last at which a tenth of every test cohort, and about
        five patients of each test set, are still followed.
    subsamples
        Refits on 80% of the training patients, which show how far the results depend on them.
    bootstrap
        Resamples of the test patients, for the intervals of the gains. 0 gives none.
    **options
        See ``Options``.

    Returns
    -------
    Result
        ``added_value`` has a row for each split, level and learner. Gains are positive where genes help.
    """
    known: dict[str, Lasso | Boosting] = {"lasso": Lasso(l1_ratio), "boosting": Boosting()}
    chosen = {
        name: known[name]
        for name in known_names("learner", learners or ("boosting" if l1_ratio == 1 else "lasso"), known)
    }
    if l1_ratio != 1 and "lasso" not in chosen:
        raise InputError("l1_ratio is a setting of the lasso. Add that learner, or leave the setting out.")
    merges = corrections_of("zscore1" if methods is None else methods)
    subsamples, draws = (
        whole_number("subsamples", subsamples, 0, 10_000),
        whole_number("bootstrap", bootstrap, 0, 10_000),
    )
    check_horizon(horizon)
    plan = Plan(study, **options)
    formulas = _open_levels(plan, levels)
    whole = plan.splits()
    fits = len(whole) * (1 + subsamples) * len(formulas) * len(chosen) * len(merges)
    if fits > MOST_FITS:
        raise InputError(f"That is {fits:,} fits, and the limit is {MOST_FITS:,}. Ask for fewer subsamples or repeats.")
    splits = [own for split in whole for own in (split, *subsampled(split, plan.study, subsamples, plan.seed))]
    models = [OffsetMethod(merge, formulas, chosen, long=fits >= FITS_WORTH_PROCESSES) for merge in merges]
    horizons = {(split.design, *split.test): horizon or _usual_horizon(plan, split) for split in whole}
    found = plan.run(splits, models, AddedValueJudge(horizons, plan.pooled, Resamples(draws, plan.seed)))
    return plan.result(
        ACCOUNT,
        finished_tables(found, plan.study),
        merges,
        levels={name: formula.text for name, formula in formulas.items()},
        unrecorded=_unrecorded(plan, formulas),
        learners=list(chosen),
        methods=[merge.name for merge in merges],
        l1_ratio=l1_ratio,
        horizon=horizon,
        subsamples=subsamples,
        bootstrap=draws,
    )


def _unrecorded(plan: Plan, formulas: Mapping[str, Formula]) -> dict[str, list[str]]:
    """By cohort, the columns that a level needs and none of its patients has."""
    needed = list(dict.fromkeys(name for formula in formulas.values() for name in formula.columns))
    recorded = {cohort.name: cohort.clinical.reindex(columns=needed).count() for cohort in plan.study}
    return {name: list(counts.index[counts == 0]) for name, counts in recorded.items() if not counts.all()}


def _usual_horizon(plan: Plan, split: Split) -> float:
    """As late as every test cohort is still well followed. All folds share one time."""
    names, folds = (plan.study.names, plan.settings["folds"]) if split.design == CV else (list(split.test), 1)
    ends = []
    for name in names:
        time = plan.study[name].require_outcome().time
        share = np.clip(FOLLOWED_PATIENTS * folds / len(time), FOLLOWED_SHARE, 0.5)
        ends.append(float(np.quantile(time, 1 - share, method="lower")))
        if not ends[-1]:
            raise InputError(f"Most times in cohort {name!r} are 0. Check its time column, or give a horizon.")
    return min(ends)


def _open_levels(plan: Plan, levels: Mapping[str, str] | None) -> dict[str, Formula]:
    """Check the formulas against the study, and open the columns that they name to the models."""
    study, levels = plan.study, levels or plan.study.levels
    if not isinstance(levels, Mapping) or len(levels) > MOST_LEVELS:
        raise InputError(f"levels must give up to {MOST_LEVELS} formulas by name, such as {{'M1': 'age + C(grade)'}}.")
    if not levels and not study.covariates:
        plan.notes.append(
            "The study names no covariates and no levels, so genes are compared with no model at all. "
            "Give clinical models with --level NAME=FORMULA."
        )
        return {"none": Formula.of_columns([])}
    if not levels:
        return {"none": Formula.of_columns([]), "all": Formula.of_columns(study.covariates)}
    formulas = {}
    for name, text in levels.items():
        try:
            formula = formulas[str(name)] = Formula.parse(text)
            study = study.with_covariates([*study.covariates, *formula.columns])
            columns = [cohort.clinical.reindex(columns=formula.columns).to_numpy(object) for cohort in study]
            for factor in formula.factors.values():
                finite_values(factor, pd.DataFrame(np.vstack(columns), columns=formula.columns))
        except InputError as error:
            raise InputError(f"Level {name!r}: {error}") from error
    # Sorted, since chained imputation depends on the order of the columns, and that of the levels must not matter.
    further = sorted(set(study.covariates) - set(plan.study.covariates))
    plan.narrow(study.with_covariates([*plan.study.covariates, *further]))
    return formulas
