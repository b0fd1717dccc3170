"""Can genes, clinical data or both tell good from poor outcome?"""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from jointomics.analyses.classify import ACCOUNT, chosen_features
from jointomics.analyses.classify.classifiers.catalogue import CLASSIFIERS, classifiers_of, variants_of
from jointomics.analyses.classify.classifiers.classifier import INTEGRATIONS
from jointomics.analyses.classify.classifiers.features import (
    CLINICAL,
    EXPRESSION,
    LEAST_SHARE_MEASURED,
    has_enough_genes,
)
from jointomics.analyses.classify.classifiers.fixed_index import FixedIndex
from jointomics.analyses.classify.classifiers.labels import UNKNOWN
from jointomics.analyses.classify.classifiers.method import Classification, Variant
from jointomics.analyses.classify.classifiers.training import CRITERIA, FEWEST_IN_CLASS, Tuning
from jointomics.analyses.classify.final_classifiers import ClassifyResult
from jointomics.analyses.classify.judge import ClassJudge, class_counts
from jointomics.analyses.classify.roster import Roster
from jointomics.analyses.classify.subgroups import EVERYONE, name_groups, of_everyone, within_group
from jointomics.analyses.classify.summary import summarise
from jointomics.arrays import Bools, Ints, category_name, holds_text
from jointomics.clinical.covariates import learn_covariates
from jointomics.described import as_list
from jointomics.engine.plan import Plan, StudySource, known_names
from jointomics.engine.protocol import Method
from jointomics.engine.splits import Split, plain_fit
from jointomics.errors import InputError, count, some, whole_number
from jointomics.genes.finder import GeneFinder
from jointomics.io.gene_sets import GeneSets, as_gene_sets
from jointomics.study.gene_rows import MOST
from jointomics.study.study import StudyData
from jointomics.study.view import View
from jointomics.survival.horizons import check_horizon

if TYPE_CHECKING:
    from distributed import Client
    from sklearn.base import ClassifierMixin

THRESHOLDS = ("training", "evaluated")
SPLITS_WORTH_PROCESSES = 60

type OneClassifier = str | ClassifierMixin


def classify(
    study: StudySource,
    *,
    horizon: float,
    classifiers: OneClassifier | Sequence[OneClassifier] | Mapping[str, OneClassifier] | None = None,
    integrations: str | Sequence[str] | None = None,
    indices: str | Sequence[str] | None = None,
    covariates: str | Sequence[str] | None = None,
    by: str | None = None,
    tune: str = "error",
    inner_folds: int = 10,
    features_up_to: int = 200,
    threshold: str = "training",
    paper_test: bool = False,
    gene_sets: GeneSets | None = None,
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
) -> ClassifyResult:
    """Classify good and poor outcome from genes, clinical data or both, in double-loop cross-validation.

    After van Vliet 2012 and Edén 2004. A higher score means a poor outcome is more likely.

    Parameters
    ----------
    study
        A ``Study``, the path of one, or ``"example"``.
    horizon
        Poor is an event by this time, and good is follow-up beyond it or a competing event. The rest have no label.
    classifiers
        One or more of ``nmc`` (the default), ``bayes``, ``3nn``, ``svm``, ``tree1``, ``tree2``, ``hybrid-c``,
        ``hybrid-e``, ``correlation``, ``committee``, ``logistic``, ``npi``, ``nih``, ``st-gallen``, and
        instances of scikit-learn classifiers. A mapping names the rows.
    integrations
        One or more of ``expression``, ``clinical``, ``early``, ``intermediate``, ``late-and`` and ``late-or``.
        By default all; but ``correlation`` takes expression, and ``committee`` and ``logistic`` clinical data.
    indices
        Formulas of clinical columns, each a fixed classifier that calls a patient poor where it is above 0.
    covariates
        The clinical columns to use, in place of the study's.
    by
        A formula whose values are subgroups, each trained and tested apart.
    tune
        What the inner loop optimises: ``error`` or ``auc``.
    inner_folds, features_up_to
        The inner loop's folds, and the most features that it may choose.
    threshold
        On whom the odds ratio's threshold misses 10% of poor outcomes: ``training``, or the optimistic ``evaluated``.
    paper_test
        Add van Vliet's uncorrected t-test to the comparisons. It is far too confident.
    gene_sets
        A GMT file, or genes by set name, to test the final classifiers' genes against.
    design
        One or more of ``leave-one-out`` (the default), ``leave-two-out``, ``pairwise``, ``cv`` (the default for a
        single cohort) and ``leave-patient-out``.
    folds, repeats
        Of the design ``cv``: 5 and 60 by default.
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
    ClassifyResult
        With ``classifiers``, ``classifier_splits``, ``classifier_calls``, ``classifier_comparisons``,
        ``classifier_fits``, ``classifier_features``, ``classifier_correlations`` and, given gene sets,
        ``classifier_enrichment``. Its ``predict`` applies the final classifiers to new patients.

    Examples
    --------
    >>> import jointomics as jo
    >>> result = jo.classify("example", horizon=60, test="GSE1992")
    >>> result.classifiers[["classifier", "integration", "poor", "good"]]
      classifier integration  poor  good
    0        nmc  expression    35     9
    """
    if horizon is None:
        raise InputError("Good and poor outcome need a horizon, in the study's unit of time.")
    check_horizon(horizon)
    learning, published = classifiers_of(classifiers)
    if not learning and (integrations or covariates or not (published or indices)):
        learning = [CLASSIFIERS["nmc"]]
    integrations = known_names("integration", integrations, INTEGRATIONS)
    [tune] = known_names("tune", tune, CRITERIA)
    [threshold] = known_names("threshold", threshold, THRESHOLDS)
    inner_folds = whole_number("inner_folds", inner_folds, 2, 1000)
    features_up_to = whole_number("features_up_to", features_up_to, 1, 10_000)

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
    if covariates:
        plan.narrow(plan.study.with_covariates(as_list(covariates)))
    everyone = plan.study.view(shared_genes=MOST)
    roster = Roster(plan.study, horizon, plan.pooled)
    variants, notes = variants_of(learning, integrations, bool(plan.study.covariates))
    plan.notes += [*_label_notes(plan.study, roster, horizon), *notes]
    _require_room(variants, roster)

    columns = {column for cohort in plan.study for column in cohort.clinical.columns}
    formulas = {index.name: index.on_columns(columns) for index in published}
    formulas |= {formula: formula for formula in as_list(indices)}
    fixed = [_fixed_index(name, formula, plan, roster, horizon) for name, formula in formulas.items()]
    recorded, notes = _recorded(everyone, variants, fixed)
    plan.notes += notes
    genes = plan.study.view(shared_genes=plan.shared_genes).genes
    sets = None if gene_sets is None else _testable_sets(gene_sets, plan, genes)

    splits = _splits(plan, roster, by)
    final_fits = [split for split in splits if not split.test]
    tuning = Tuning(horizon, tune, inner_folds, features_up_to, plan.pooled)
    method = Classification(variants, tuning, many_splits=len(splits) >= SPLITS_WORTH_PROCESSES)
    methods: list[Method] = [method, *fixed] if variants else [*fixed]
    judge = ClassJudge(roster, recorded, _categories(everyone, variants), reads_genes=method.needs_shared_genes)
    found = plan.run(splits, methods, judge)
    with plan.threads():
        tables = summarise(
            found, plan.study, roster, formulas, cut_on_evaluated=threshold == "evaluated", paper_test=paper_test
        )
        if "chosen" in found.get("fits", []):
            tables |= _feature_tables(found["fits"], plan, final_fits, sets, len(genes))
    result = plan.result(
        ACCOUNT,
        tables,
        horizon=horizon,
        classifiers=[*dict.fromkeys(classifier.name for classifier, _ in variants), *formulas],
        indices=formulas,
        by=by,
        tune=tune,
        inner_folds=inner_folds,
        features_up_to=features_up_to,
        threshold=threshold,
        paper_test=paper_test,
        gene_sets=None if sets is None else len(sets),
        unrecorded=int(np.count_nonzero(~recorded)),
        competing=bool(roster.outcome.other_cause.any()),
    )
    return ClassifyResult(**vars(result), method=method, final_fits=final_fits)


def _label_notes(study: StudyData, roster: Roster, horizon: float) -> list[str]:
    counts = class_counts(roster.classes)
    if min(counts["poor"], counts["good"]) <= FEWEST_IN_CLASS:
        raise InputError(
            f"The horizon {horizon:g} leaves {counts['poor']} poor and {counts['good']} good outcomes, too few to "
            f"classify. Choose one well inside the follow-up, which ends at {roster.outcome.time.max():g} "
            f"{study.time_unit or 'time units'}."
        )
    notes = []
    for name, classes in roster.by_cohort(roster.classes).items():
        counts = class_counts(classes)
        note = f"{name}: {counts['poor']:,} poor and {counts['good']:,} good outcomes at {horizon:g}"
        competing = int(study[name].require_outcome().censored_at(horizon).other_cause.sum())
        if competing:
            note += f"; {competing:,} of the good had a competing event by then"
        if counts["unlabelled"]:
            note += f"; {counts['unlabelled']:,} censored by then are left out"
        notes.append(f"{note}.")
    return notes


def _recorded(everyone: View, variants: Sequence[Variant], indices: Sequence[FixedIndex]) -> tuple[Bools, list[str]]:
    """Who has every clinical value that a classifier reads, and notes on what the classifiers must do without."""
    recorded, notes = np.ones(len(everyone), np.bool_), []
    for index in indices:
        recorded &= ~np.isnan(index.of(everyone))
    if any(integration != EXPRESSION for _, integration in variants):
        missing = everyone.covariates.isna()
        recorded &= ~missing.loc[:, ~missing.all()].any(axis=1).to_numpy()  # a column that nobody has is never read
        gaps = [f"{name} for {count(int(number), 'patient')}" for name, number in missing.sum().items() if number]
        if gaps:
            notes.append(f"Imputed from the training patients' other covariates: {', '.join(gaps)}.")
    narrow = pd.unique(everyone.cohorts[~has_enough_genes(everyone)])
    if len(narrow) and any(integration != CLINICAL for _, integration in variants):
        notes.append(
            f"With under {LEAST_SHARE_MEASURED:.0%} of the genes, {some(narrow)} teaches no classifier of genes, "
            "and is scored by one only when held out alone."
        )
    return recorded, notes


def _categories(everyone: View, variants: Sequence[Variant]) -> list[Ints]:
    """For each nominal covariate that a classifier reads, the number of each patient's category, or -1."""
    if all(integration == EXPRESSION for _, integration in variants):
        return []
    table = everyone.covariates
    nominal = [column.name for column in learn_covariates(everyone).columns if column.nominal]
    return [pd.factorize(table[name].map(category_name, na_action="ignore"))[0] for name in nominal]


def _require_room(variants: Sequence[Variant], roster: Roster) -> None:
    labelled = np.count_nonzero(roster.classes != UNKNOWN)
    for classifier, _ in variants:
        if labelled > classifier.most_patients:
            raise InputError(
                f"{classifier.name} takes up to {classifier.most_patients:,} labelled patients, and there are "
                f"{labelled:,}. Choose another classifier, such as nmc."
            )


def _testable_sets(source: GeneSets, plan: Plan, genes: pd.Index) -> dict[str, frozenset[str]]:
    given = as_gene_sets(source)
    if not isinstance(source, Mapping):
        plan.record_input(source)
    sets = chosen_features.testable_sets(given, GeneFinder.of_study(plan.study), genes)
    if not sets:
        raise InputError(
            f"None of the gene sets has {chosen_features.FEWEST_GENES_IN_SET} of the study's genes, which are named "
            f"like {some(genes, 3)}. Use sets with the same kind of id."
        )
    return sets


def _feature_tables(
    fits: pd.DataFrame, plan: Plan, final_fits: Sequence[Split], sets: Mapping[str, frozenset[str]] | None, genes: int
) -> dict[str, pd.DataFrame]:
    shares = chosen_features.feature_shares(fits)
    patients = {
        str(split.labels["group"]): plan.study.view(split.train, shared_genes=plan.shared_genes)
        for split in final_fits
        if split.train
    }
    tables = {
        "classifier_fits": fits.drop(columns="chosen"),
        "classifier_features": shares,
        "classifier_correlations": chosen_features.correlations(shares, patients),
    }
    if sets is not None:
        tables["classifier_enrichment"] = chosen_features.enrichment(fits, sets, genes)
    return tables


def _fixed_index(name: str, formula: str, plan: Plan, roster: Roster, horizon: float) -> FixedIndex:
    try:
        values = of_everyone(formula, plan.study)
    except InputError as error:
        if name == formula:
            raise
        raise InputError(f"{name} is {formula!r}. {error} Give --index a formula with your own columns.") from error
    if holds_text(values) or np.isinf(values).any() or np.isnan(values).all():
        raise InputError(f"The index {formula!r} must give finite numbers, which are above 0 for a poor prognosis.")
    missing = int(np.isnan(values).sum())
    if missing:
        plan.notes.append(f"{name} is unknown for {count(missing, 'patient')}, who got the training median.")
    if not np.nanmin(values) <= 0 < np.nanmax(values):
        plan.notes.append(f"{name} calls every patient the same, since it is cut at 0. Subtract the cut that you mean.")
    return FixedIndex(name, roster.by_cohort(values), horizon)


def _splits(plan: Plan, roster: Roster, by: str | None) -> list[Split]:
    """Those of the designs and a final fit, for each subgroup."""
    groups, names = np.zeros(len(roster), np.int64), [EVERYONE]
    if by is not None:
        groups, names = name_groups(of_everyone(by, plan.study), by)
        missing = int(np.count_nonzero(groups < 0))
        if missing:
            plan.notes.append(f"{count(missing, 'patient')} without a value of {by!r} left out.")
    # Folds are stratified by subgroup and label at once.
    classes = roster.by_cohort(groups * (UNKNOWN + 1) + roster.classes)
    whole = [*plan.splits(folds=5, repeats=60, classes=classes, by_patient=True), plain_fit(plan.study)]
    splits = []
    for number, name in enumerate(names):
        splits += within_group(whole, name, roster.by_cohort(groups == number))
    if not any(split.test for split in splits):
        raise InputError(f"No test patient has a value of {by!r}. Test another cohort, or divide by another column.")
    return splits
