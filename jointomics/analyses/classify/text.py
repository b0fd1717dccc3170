"""The words and short tables of ``classify``."""

from collections.abc import Iterator

import pandas as pd

import jointomics
from jointomics.analyses.classify.classifiers.catalogue import CLASSIFIERS
from jointomics.analyses.classify.classifiers.fixed_index import INDICES
from jointomics.analyses.classify.classifiers.labels import MISSED_SHARE
from jointomics.analyses.classify.comparisons import FEWEST_FOR_A_TEST
from jointomics.analyses.classify.result_rows import rows_of, settings_of, title_of
from jointomics.engine.result import Result
from jointomics.engine.split_means import widening_sentence
from jointomics.engine.splits import CV, LEAVE_PATIENT_OUT
from jointomics.report.design_words import designs_in_words, fairness_caveats
from jointomics.report.formatting import duration, interval, intervals, listing, p_value

TITLE = "Can genes and clinical data tell good from poor outcome?"

SINGLE = ("expression", "clinical")
CLASSIFIERS_NOT_DATA = (
    "This compares classifiers: whether genes add information to the clinical data is a question for added-value."
)


def horizon_of(result: Result) -> str:
    return duration(result.settings["horizon"], result.study.time_unit)


def finding(result: Result) -> list[str]:
    sentences = []
    for design, group in settings_of(result):
        title, words = title_of(result, design, group), " ".join(_verdict(result, design, group))
        sentences.append(f"For {title}: {words}" if title else words)
    return [*sentences, *_caveats(result)]


def _verdict(result: Result, design: str, group: str) -> Iterator[str]:
    rows = rows_of(result, "classifiers", design, group)
    judged = rows.dropna(subset="error")
    if judged.empty:
        yield f"No classifier could be judged: {rows.note.iloc[0]}."
        return
    best = judged.loc[judged.error.idxmin()]
    error = interval(best.error, best.error_low, best.error_high, 3)
    patients = f"Among {best.poor:,} poor and {best.good:,} good outcomes at {horizon_of(result)}"
    if judged.error_p.isna().all() and min(best.poor, best.good) < FEWEST_FOR_A_TEST:
        yield f"{patients}, the lowest error was {error}, of {best.classifier} ({best.integration})."
        yield f"With under {FEWEST_FOR_A_TEST} of one outcome, that is no evidence either way."
        return
    if len(judged) == 1:
        yield f"{patients}, the error of {best.classifier} ({best.integration}) was {error}, where chance is 0.5."
        yield "That is better than chance." if best.error_high < 0.5 else "It was not shown to be better than chance."
        return
    yield f"{patients}, {best.classifier} ({best.integration}) had the lowest error: {error}, where chance is 0.5."
    better = int(((judged.error < 0.5) & (judged.adjusted_p < 0.05)).sum())
    yield f"Allowing for their number, {better or 'none'} of the {len(judged)} models did better than chance."
    yield from _gain_from_integration(judged, rows_of(result, "classifier_comparisons", design, group))


def _gain_from_integration(judged: pd.DataFrame, comparisons: pd.DataFrame) -> Iterator[str]:
    """The best integration against the best model of each single data type.

    It names classifiers and not kinds of data: genes that only mirror the chart can improve a weak clinical classifier.
    """
    ordered = judged.sort_values("error", kind="stable")
    combined, alone = ordered[~ordered.integration.isin(SINGLE)], ordered[ordered.integration.isin(SINGLE)]
    if combined.empty or alone.empty:
        return
    best, errors = combined.iloc[0], comparisons[comparisons.metric == "error"]
    versus = errors.versus_classifier + ", " + errors.versus_integration
    rivals: dict[str, list[str]] = {}
    for rival in alone.drop_duplicates("integration").itertuples():
        both = [best.model, rival.model]
        pair = errors[errors.model.isin(both) & versus.isin(both)].iloc[0]
        lower = (pair.difference < 0) == (pair.model == best.model)
        how = "not shown to differ from"
        if pd.isna(pair.difference):
            how = "not comparable with"
        elif pair.holm_p < 0.05:
            how = "better than" if lower else "worse than"
        adjusted = "" if pd.isna(pair.holm_p) else f", adjusted p {p_value(pair.holm_p)}"
        rivals.setdefault(how, []).append(f"{rival.classifier} ({rival.integration}{adjusted})")
    clauses = []
    for how, names in rivals.items():
        link = " or " if how.startswith("not") else " and "
        clauses.append(f"{how} {link.join(names)}")
    yield f"The best integration, {best.classifier} ({best.integration}), was {', and '.join(clauses)}."
    if (alone.integration == "clinical").any():
        yield CLASSIFIERS_NOT_DATA


def _caveats(result: Result) -> Iterator[str]:
    settings = result.settings
    if result.classifiers.error.notna().sum() > len(settings_of(result)):
        yield "The lowest of several errors is somewhat flattered by being picked."
    if set(settings["design"]) - {CV}:
        yield "Outside the design cv, intervals allow for the test patients, not for other training patients."
    if LEAVE_PATIENT_OUT in settings["design"]:
        yield "Leaving one patient out pools the scores of different fits, so its AUC is biased low."
    if settings["threshold"] == "evaluated":
        yield "The odds ratios are optimistic, since their threshold was set on the evaluated patients."
    if settings["unrecorded"] and len(result.classifier_comparisons):
        yield (
            "Models were compared with one another without the test patients with a missing covariate, whose imputed "
            "values would flatter the genes."
        )
    yield from fairness_caveats(result)


def overview(result: Result) -> dict[str, pd.DataFrame]:
    tables = {}
    for design, group in settings_of(result):
        rows, title = rows_of(result, "classifiers", design, group), title_of(result, design, group)
        auc = "AUC, biased low" if design == LEAVE_PATIENT_OUT else "AUC"
        odds = "odds ratio, optimistic" if result.settings["threshold"] == "evaluated" else "odds ratio"
        cells = {
            "error": intervals(rows, "error", 3),
            auc: intervals(rows, "auc"),
            odds: intervals(rows, "odds_ratio", 1),
        }
        heading = f"Outcome at {horizon_of(result)}, with 95% intervals"
        if title:
            heading += f": {title}"
        tables[heading] = rows[["classifier", "integration", "n"]].assign(**cells)
    return tables


def _sentence(classifier: str) -> str:
    """A user's own estimator or formula is described by its name."""
    described = CLASSIFIERS.get(classifier) or INDICES.get(classifier)
    return described.sentence if described else classifier


def methods(result: Result) -> str:
    settings, rows = result.settings, result.classifiers
    sentences = [
        f"An event by {horizon_of(result)} was a poor outcome, and follow-up beyond it a good one; other patients "
        "had no label.",
        f"With jointomics {jointomics.__version__} we judged "
        f"{listing(map(_sentence, settings['classifiers']))} "
        f"({', '.join(rows.integration.unique())}) by {designs_in_words(result)}, with seed {settings['seed']}.",
    ]
    if settings["competing"]:
        sentences.append("A competing event rules the event out, and so counted as a good outcome.")
    if settings["by"] is not None:
        sentences.append(f"Each subgroup by {settings['by']} was trained and tested apart.")
    if "classifier_fits" in result.tables:
        sentences.append(
            "Genes were standardised within cohorts, and covariates completed and standardised on the training "
            f"patients. Up to {settings['features_up_to']} features, ranked by t-test or chi-squared test, and other "
            f"settings were chosen by {settings['tune'].replace('auc', 'AUC')} within the training patients "
            f"({settings['inner_folds']} inner folds; van Vliet 2012, Edén 2004)."
        )
    sentences.append(
        "The error is the mean of the false-positive and false-negative rates. It and the AUC use censoring weights, "
        f"and compare patients {'across' if settings['pooled'] else 'within'} cohorts."
    )
    if CV in settings["design"]:
        sentences.append("Intervals and paired tests over folds use the correction of Nadeau and Bengio.")
    if set(settings["design"]) - {CV}:
        sentences.append("Designs without repeated folds have intervals from each test patient's influence (DeLong).")
    if "widening" in rows:
        widened = widening_sentence(zip(rows.design, rows.widening, strict=True))
        if widened and CV in settings["design"]:
            widened += " In cv that applies to the odds ratios and hazard ratios."
        sentences.append(widened)
    sentences.append(
        "Paired p-values were adjusted by Holm's method. Odds ratios are conditional estimates with Fisher's exact "
        f"interval, at the threshold that misses {MISSED_SHARE:.0%} of the {settings['threshold']} patients' "
        "poor outcomes."
    )
    return " ".join(filter(None, sentences))
