"""What do genes add to clinical models of growing detail?"""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from jointomics.analyses.added_value import ACCOUNT
from jointomics.analyses.added_value.additions import additions_of
from jointomics.analyses.added_value.judge import AddedValueJudge, horizon_key
from jointomics.analyses.added_value.measures import MEASURES, of_user
from jointomics.analyses.added_value.models import LevelsWithGenes
from jointomics.analyses.added_value.subsamples import subsampled
from jointomics.analyses.added_value.tables import finished_tables
from jointomics.clinical.design import finite_values
from jointomics.clinical.formula import Formula
from jointomics.clinical.recorded import lacking_by_cohort
from jointomics.corrections.catalogue import Methods, corrections_of
from jointomics.engine.intervals import Resamples, number_of_resamples
from jointomics.engine.plan import Plan, StudySource
from jointomics.engine.result import Result
from jointomics.engine.splits import CV, Split
from jointomics.engine.user_metrics import Metrics, metrics_of
from jointomics.errors import InputError, whole_number
from jointomics.learners.catalogue import Learners
from jointomics.study.outcome import Outcome
from jointomics.study.study import StudyData
from jointomics.survival.baseline_hazard import end_of_follow_up
from jointomics.survival.horizons import check_horizon

if TYPE_CHECKING:
    from distributed import Client

MOST_LEVELS = 50
MOST_FITS = 1_000_000
FITS_WORTH_PROCESSES = 100
FOLLOWED_SHARE, FOLLOWED_PATIENTS = 0.1, 5


def added_value(
    study: StudySource,
    *,
    levels: Mapping[str, str] | None = None,
    learners: Learners | None = None,
    methods: Methods | None = None,
    metrics: Metrics | None = None,
    genes: int = 100,
    l1_ratio: float = 1.0,
    horizon: float | None = None,
    subsamples: int = 0,
    bootstrap: int = 500,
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
    """Fit each clinical model, add genes to it, and compare the two on unseen patients (Volkmann et al. 2019).

    A level is fitted and judged on the patients who have all of its columns. Nothing is imputed.

    Parameters
    ----------
    study
        A ``Study``, or anything that ``read_study`` takes.
    levels
        Formulas by name. By default the study's ``levels``, or else no covariate against all ``covariates``.
    learners
        A name, a scikit-survival style estimator, a list of these, or a mapping that names them. ``boosting`` (the
        default), ``lasso`` and any estimator whose ``fit`` takes ``offset`` get all genes, and the clinical model as
        a fixed offset. Any other learner is weighed against the clinical model on cross-fitted scores.
    methods
        How cohorts are merged, ``zscore1`` by default: a name, a scikit-learn transformer, a list or a mapping.
    metrics
        Further measures, as functions of (score, time, event) for which higher is better. A mapping names them.
    genes
        How many genes are screened for a learner that takes no offset.
    l1_ratio
        Below 1, the lasso becomes an elastic net, and is the default learner.
    horizon
        The measures run up to this time. By default the last at which a tenth of every test cohort, and about
        five patients of each test set, are still followed.
    subsamples
        Refits on 80% of the training patients, which show how far the results depend on them.
    bootstrap
        Resamples of the test patients, for the intervals of the gains. 0 gives none.
    design
        One or more of ``leave-one-out`` (the default), ``leave-two-out``, ``pairwise`` and ``cv`` (the default for
        a single cohort).
    folds, repeats
        Of the design ``cv``: 5 and 10 by default.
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
        ``added_value`` has a row for each split, level and learner, and ``added_value_summary`` their means.
        Gains are positive where genes help.

    Examples
    --------
    >>> import jointomics as jo
    >>> result = jo.added_value("example", test="GSE4335", levels={"M0": "1", "M1": "er"})
    >>> result.added_value[["level", "n", "unrecorded"]]
      level    n  unrecorded
    0    M0  115           0
    1    M1  113           2
    """
    additions = additions_of(learners, l1_ratio, whole_number("genes", genes, 1))
    corrections = corrections_of(methods) or corrections_of("zscore1")
    user_metrics = metrics_of(metrics, taken=[paired.name for paired in MEASURES])
    measures = [*MEASURES, *map(of_user, user_metrics)]
    subsamples = whole_number("subsamples", subsamples, 0, 10_000)
    bootstrap = number_of_resamples(bootstrap, most=10_000)
    check_horizon(horizon)

    plan = Plan(
        study,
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
    formulas = _open_levels(plan, levels)
    whole = plan.splits()
    fits = len(whole) * (1 + subsamples) * len(formulas) * len(additions) * len(corrections)
    if fits > MOST_FITS:
        raise InputError(f"That is {fits:,} fits, and the limit is {MOST_FITS:,}. Ask for fewer subsamples or repeats.")
    splits, horizons = [], {}
    for split in whole:
        splits += [split, *subsampled(split, plan.study, subsamples, plan.seed)]
        for tested in split.tests:
            horizons[horizon_key(tested)] = horizon or _usual_horizon(plan, tested)

    long = fits >= FITS_WORTH_PROCESSES
    models = [LevelsWithGenes(correction, formulas, additions, long=long) for correction in corrections]
    judge = AddedValueJudge(measures, horizons, plan.pooled, Resamples(bootstrap, plan.seed))
    found = plan.run(splits, models, judge)
    with plan.threads():
        tables = finished_tables(found, measures, plan.study)
    needed = dict.fromkeys(column for formula in formulas.values() for column in formula.columns)
    return plan.result(
        ACCOUNT,
        tables,
        corrections,
        levels={name: formula.text for name, formula in formulas.items()},
        unrecorded=lacking_by_cohort(plan.study, list(needed)),
        learners=[addition.name for addition in additions],
        learner_sentences=[addition.sentence for addition in additions],
        methods=[correction.name for correction in corrections],
        method_sentences=[correction.sentence for correction in corrections],
        metrics=[metric.name for metric in user_metrics],
        competing=any(cohort.require_outcome().other_cause.any() for cohort in plan.study),
        genes=genes,
        l1_ratio=l1_ratio,
        horizon=horizon,
        subsamples=subsamples,
        bootstrap=bootstrap,
    )


def _usual_horizon(plan: Plan, split: Split) -> float:
    """As late as every test cohort is still well followed. All folds share one time."""
    names, folds = list(split.test), 1
    if split.design == CV:
        names, folds = plan.study.names, plan.settings["folds"]
    ends = []
    for name in names:
        time = plan.study[name].require_outcome().time
        share = np.clip(FOLLOWED_PATIENTS * folds / len(time), FOLLOWED_SHARE, 0.5)
        ends.append(float(np.quantile(time, 1 - share, method="lower")))
        if not ends[-1]:
            raise InputError(f"Most times in cohort {name!r} are 0. Check its time column, or give a horizon.")
    if split.design != CV:
        # No risk is predicted beyond the training follow-up.
        training = Outcome.join([plan.study[name].require_outcome() for name in split.train])
        ends.append(end_of_follow_up(training) or np.inf)
    return min(ends)


def _open_levels(plan: Plan, levels: Mapping[str, str] | None) -> dict[str, Formula]:
    """Check the formulas against the study, and open the columns that they name to the models."""
    study, levels = plan.study, levels or plan.study.levels
    if not isinstance(levels, Mapping) or len(levels) > MOST_LEVELS:
        raise InputError(f"levels must give up to {MOST_LEVELS} formulas by name, such as {{'M1': 'age + C(grade)'}}.")
    if not levels:
        if not study.covariates:
            plan.notes.append(
                "The study names no covariates and no levels, so genes are compared with no model at all. "
                "Give clinical models with --level NAME=FORMULA."
            )
        return _usual_levels(study)
    formulas = {}
    for name, text in levels.items():
        try:
            formula = Formula.parse(text)
            study = study.with_covariates([*study.covariates, *formula.columns])
            by_cohort = [cohort.clinical.reindex(columns=formula.columns).to_numpy(object) for cohort in study]
            everyone = pd.DataFrame(np.vstack(by_cohort), columns=formula.columns)
            for factor in formula.factors.values():
                finite_values(factor, everyone)
                factor.require_words(everyone)
        except InputError as error:
            raise InputError(f"Level {name!r}: {error}") from error
        formulas[str(name)] = formula
    plan.narrow(study)
    return formulas


def _usual_levels(study: StudyData) -> dict[str, Formula]:
    """No covariate and all of them. Where a cohort lacks some, those that every cohort records come between."""
    lacking = {column for columns in lacking_by_cohort(study, study.covariates).values() for column in columns}
    shared = [column for column in study.covariates if column not in lacking]
    formulas = {"none": Formula.of_columns([])}
    if lacking and shared:
        formulas["shared"] = Formula.of_columns(shared)
    if study.covariates:
        formulas["all"] = Formula.of_columns(study.covariates)
    return formulas
