"""Can genes, clinical data or both tell good from poor outcome?"""

import copy
from collections.abc import Collection, Mapping, Sequence
from typing import Any, Unpack

import numpy as np
import pandas as pd

from jointomics.analyses.classify import ACCOUNT, chosen_features
from jointomics.analyses.classify.classifiers.catalogue import CLASSIFIERS, adopted, variants_of
from jointomics.analyses.classify.classifiers.classifier import INTEGRATIONS
from jointomics.analyses.classify.classifiers.features import EXPRESSION
from jointomics.analyses.classify.classifiers.fixed_index import INDICES, FixedIndex
from jointomics.analyses.classify.classifiers.labels import UNKNOWN
from jointomics.analyses.classify.classifiers.method import Classification, Variant
from jointomics.analyses.classify.classifiers.training import CRITERIA, FEWEST_IN_CLASS, Tuning
from jointomics.analyses.classify.final_classifiers import ClassifyResult
from jointomics.analyses.classify.judge import ClassJudge, class_counts
from jointomics.analyses.classify.roster import Roster
from jointomics.analyses.classify.subgroups import EVERYONE, name_groups, of_everyone, within_group
from jointomics.analyses.classify.summary import summarise
from jointomics.arrays import holds_text
from jointomics.described import as_list
from jointomics.engine.plan import Options, Plan, StudySource, known_names
from jointomics.engine.protocol import Method
from jointomics.engine.splits import Split, plain_fit
from jointomics.errors import InputError, count, some, whole_number
from jointomics.io.atomic import PathLike
from jointomics.study.study import Study
from jointomics.survival.metrics import check_horizon

THRESHOLDS = ("training", "evaluated")
SPLITS_WORTH_PROCESSES = 60

GeneSets = PathLike | Mapping[str, Collection[str]]


def classify(
    study: StudySource,
    *,
    horizon: float,
    classifiers: Any = None,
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
    **options: Unpack[Options],
) -> ClassifyResult:
    """Classify good and poor outcome from genes, clinical data or both, in double-loop cross-validation.

    After van Vliet 2012 and Edén 2004. A higher score means a poor outcome is more likely.

    Parameters
    ----------
    study
        A ``Study``, the path of one, or ``"example"``.
    horizon
        Poor is an event by this time, and good is follow-up beyond it. The rest have no label.
    classifiers
        One or more of ``nmc`` (the default), ``bayes``, ``3nn``, ``svm``, ``tree1``, ``tree2``, ``hybrid-c``,
        ``hybrid-e``, ``correlation``, ``committee``, ``logistic``, ``npi``, ``nih``, ``st-gallen``, and
        instances of scikit-learn classifiers.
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
    **options
        See ``Options``. ``cv`` has 60 repeats of 5 folds, and the design ``leave-patient-out`` is allowed too.

    Returns
    -------
    ClassifyResult
        With ``classifiers``, ``classifier_splits``, ``classifier_calls``, ``classifier_comparisons``,
        ``classifier_fits``, ``classifier_features`` and, given gene sets, ``classifier_enrichment``.
        Its ``predict`` applies the final classifiers to new patients.
    """
    if horizon is None:
        raise InputError("Good and poor outcome need a horizon, in the study's unit of time.")
    check_horizon(horizon)
    asked = as_list(classifiers) or ([] if indices else ["nmc"])
    names = known_names("classifier", [own for own in asked if isinstance(own, str)], [*CLASSIFIERS, *INDICES])
    learning = [CLASSIFIERS[name] for name in names if name in CLASSIFIERS]
    learning += adopted([own for own in asked if not isinstance(own, str)])
    integrations = known_names("integration", integrations, INTEGRATIONS)
    [tune], [threshold] = known_names("tune", tune, CRITERIA), known_names("threshold", threshold, THRESHOLDS)
    inner = whole_number("inner_folds", inner_folds, 2, 1000), whole_number("features_up_to", features_up_to, 1, 10_000)

    plan = Plan(study, **options)
    if covariates:
        plan.narrow(plan.study.with_covariates(as_list(covariates)))
    roster = Roster(plan.study, horizon, plan.pooled)
    variants, notes = variants_of(learning, integrations, bool(plan.study.covariates))
    plan.notes += [*_label_notes(plan.study, roster, horizon), *notes, *_missing_notes(plan.study, variants)]
    _require_room(variants, roster)
    sets = None if gene_sets is None else _testable_sets(gene_sets, plan)
    columns = {column for cohort in plan.study for column in cohort.clinical.columns}
    formulas = {name: INDICES[name].on_columns(columns) for name in names if name in INDICES}
    formulas |= {formula: formula for formula in as_list(indices)}
    fixed: list[Method] = [_fixed_index(name, formula, plan, roster, horizon) for name, formula in formulas.items()]
    splits = _splits(plan, roster, by)
    tuning = Tuning(horizon, tune, *inner, plan.pooled)
    method = Classification(variants, tuning, many_splits=len(splits) >= SPLITS_WORTH_PROCESSES)

    found = plan.run(splits, [method, *fixed] if variants else fixed, ClassJudge(roster))
    with plan.threads():
        evaluated = threshold == "evaluated"
        tables = summarise(found["splits"], plan.study, roster, cut_on_evaluated=evaluated, paper_test=paper_test)
    if "chosen" in (fits := found.get("fits", pd.DataFrame())):
        tables |= {
            "classifier_fits": fits.drop(columns="chosen"),
            "classifier_features": chosen_features.feature_shares(fits),
        }
        if sets is not None:
            tables["classifier_enrichment"] = chosen_features.enrichment(fits, sets, len(plan.study.shared_genes()))
    result = plan.result(
        ACCOUNT,
        tables,
        horizon=horizon,
        classifiers=[*dict.fromkeys(own.name for own, _ in variants), *formulas],
        classifier_sentences=[
            *dict.fromkeys(c.sentence for c, _ in variants),
            *(INDICES[n].sentence if n in INDICES else n for n in formulas),
        ],
        indices=formulas,
        by=by,
        tune=tune,
        inner_folds=inner_folds,
        features_up_to=features_up_to,
        threshold=threshold,
        paper_test=paper_test,
        gene_sets=None if sets is None else len(sets),
    )
    return ClassifyResult(**vars(result), method=method, final_fits=[split for split in splits if not split.test])


def _label_notes(study: Study, roster: Roster, horizon: float) -> list[str]:
    counts = class_counts(roster.classes)
    if min(counts["poor"], counts["good"]) <= FEWEST_IN_CLASS:
        raise InputError(
            f"The horizon {horizon:g} leaves {counts['poor']} poor and {counts['good']} good outcomes, too few to "
            f"classify. Choose one well inside the follow-up, which ends at {roster.outcome.time.max():g} "
            f"{study.time_unit or 'time units'}."
        )
    notes = []
    for name, classes in roster.by_cohort(roster.classes).items():
        own = class_counts(classes)
        left_out = f"; {own['unlabelled']:,} censored by then are left out" if own["unlabelled"] else ""
        notes.append(f"{name}: {own['poor']:,} poor and {own['good']:,} good outcomes at {horizon:g}{left_out}.")
    return notes


def _missing_notes(study: Study, variants: Sequence[Variant]) -> list[str]:
    if all(integration == EXPRESSION for _, integration in variants):
        return []
    missing = study.view().covariates.isna().sum()
    gaps = [f"{name} for {count(int(number), 'patient')}" for name, number in missing[missing > 0].items()]
    return [f"Imputed from the training patients' other covariates: {', '.join(gaps)}."] if gaps else []


def _require_room(variants: Sequence[Variant], roster: Roster) -> None:
    labelled = np.count_nonzero(roster.classes != UNKNOWN)
    for classifier, _ in variants:
        if labelled > classifier.most_patients:
            raise InputError(
                f"{classifier.name} takes up to {classifier.most_patients:,} labelled patients, and there are "
                f"{labelled:,}. Choose another classifier, such as nmc."
            )


def _testable_sets(source: GeneSets, plan: Plan) -> dict[str, frozenset[str]]:
    from jointomics.io.gene_sets import read_gmt

    study = copy.copy(plan.study)
    given = source if isinstance(source, Mapping) else read_gmt(source)
    if not isinstance(source, Mapping):
        plan.record_input(source)
    if not (sets := chosen_features.testable_sets(given, study.shared_genes())):
        raise InputError(
            f"None of the gene sets has {chosen_features.FEWEST_GENES_IN_SET} of the study's genes, which are named "
            f"like {some(study.shared_genes(), 3)}. Use sets with the same kind of id."
        )
    return sets


def _fixed_index(name: str, formula: str, plan: Plan, roster: Roster, horizon: float) -> FixedIndex:
    try:
        values = of_everyone(formula, plan.study)
    except InputError as error:
        if name == formula:
            raise
        raise InputError(f"{name} is {formula!r}. {error} Give --index a formula with your own columns.") from error
    if holds_text(values) or np.isinf(values).any() or np.isnan(values).all():
        raise InputError(f"The index {formula!r} must give finite numbers, which are above 0 for a poor prognosis.")
    if missing := int(np.isnan(values).sum()):
        plan.notes.append(f"{name} is unknown for {count(missing, 'patient')}, who got the training median.")
    if not np.nanmin(values) <= 0 < np.nanmax(values):
        plan.notes.append(f"{name} calls every patient the same, since it is cut at 0. Subtract the cut that you mean.")
    return FixedIndex(name, roster.by_cohort(values), horizon)


def _splits(plan: Plan, roster: Roster, by: str | None) -> list[Split]:
    """Those of the designs and a final fit, for each subgroup."""
    groups, names = np.zeros(len(roster), np.int64), [EVERYONE]
    if by is not None:
        groups, names = name_groups(of_everyone(by, plan.study), by)
        if missing := int(np.count_nonzero(groups < 0)):
            plan.notes.append(f"{count(missing, 'patient')} without a value of {by!r} left out.")
    classes = roster.by_cohort(groups * (UNKNOWN + 1) + roster.classes)
    whole = [*plan.splits(folds=5, repeats=60, classes=classes, by_patient=True), plain_fit(plan.study)]
    splits = [
        s for number, name in enumerate(names) for s in within_group(whole, name, roster.by_cohort(groups == number))
    ]
    if not any(split.test for split in splits):
        raise InputError(f"No test patient has a value of {by!r}. Test another cohort, or divide by another column.")
    return splits
