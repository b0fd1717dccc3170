"""The methods paragraph of ``validate``, written from the parts' own sentences and the values that were used."""

from collections.abc import Iterator

import jointomics
from jointomics.engine.clinical_cox import CLINICAL
from jointomics.engine.inner_folds import FOLDS
from jointomics.engine.result import Result
from jointomics.engine.split_means import widening_sentence
from jointomics.errors import count
from jointomics.report.design_words import designs_in_words
from jointomics.report.formatting import duration, listing
from jointomics.study.gene_rows import ALL


def methods(result: Result) -> str:
    sentences = [*_data(result), *_gene_models(result), *_risks(result), *_measures(result), *_inference(result)]
    return " ".join(filter(None, sentences))


def _data(result: Result) -> Iterator[str]:
    study, counts = result.study, result.study.table()
    yield (
        f"We analysed {count(int(counts.n.sum()), 'patient')} with {count(int(counts.events.sum()), 'event')} in "
        f"{count(len(study), 'cohort')} ({listing(study.names)}) with jointomics {jointomics.__version__}."
    )
    if study.max_follow_up:
        yield f"Follow-up was censored at {duration(study.max_follow_up, study.time_unit)}."
    yield f"Models were validated by {designs_in_words(result)}."


def _gene_models(result: Result) -> Iterator[str]:
    settings = result.settings
    if not settings["methods"]:
        return
    shared = "the genes of a test cohort that training cohorts with at least half of the events also had"
    if settings["shared_genes"] == ALL:
        shared = "the genes that they all share"
    ways = "; ".join(f"{sentence} ({name})" for name, sentence in settings["method_sentences"].items())
    if len(result.study) > 1:
        yield f"Cohorts were joined, on {shared}, by {ways}."
    else:
        yield f"Expression was scaled by {ways}."

    sources = []
    if settings["signatures"]:
        sources.append(f"the genes of {count(len(settings['signatures']), 'published signature')}")
    if settings["genes"]:
        among = f", of {count(settings['candidates'], 'candidate')}," if settings["candidates"] else ""
        stratified = ", stratified by cohort" if settings["stratify"] else ""
        sources.append(
            f"the {listing(settings['genes'])} genes{among} with the strongest univariate Cox association in the "
            f"training patients (Efron ties{stratified})"
        )
    yield f"Risk scores were built by {listing(settings['learners'].values())} from {listing(sources)}."
    selectors = [sentence for sentence in settings["selectors"].values() if sentence]
    if selectors:
        yield f"Before that, models with a selector narrowed these genes by {listing(selectors)}."
    if settings["best"]:
        yield "The model best chose among the others by their cross-fitted C-index in the training patients alone."
    if settings["with_covariates"]:
        yield "Each cross-fitted score was joined with the covariates in one Cox model."


def _risks(result: Result) -> Iterator[str]:
    if (result.metrics.method == CLINICAL).any():
        yield (
            f"The clinical model was a Cox regression on {listing(result.study.covariates)}, stratified by cohort, "
            "with missing values imputed by chained equations learned on the training patients."
        )
    if result.study.covariates:
        yield "Genes were set against the covariates only in test patients for whom these were recorded."
    if result.metrics.brier.notna().any():
        yield (
            f"Absolute risks came from a Cox model of scores that were cross-fitted in {FOLDS} folds of the training "
            "patients, with Breslow's baseline hazard."
        )
    if result.settings["competing_events"]:
        yield (
            f"Another cause ended follow-up in {count(result.settings['competing_events'], 'patient')}. Hazards were "
            "cause-specific, observed risks were Aalen-Johansen estimates, and concordance, AUCs and the measures of "
            "absolute risk allowed for the competing events."
        )


def _measures(result: Result) -> Iterator[str]:
    settings = result.settings
    yield "Test cohorts were pooled." if settings["pooled"] else "Patients were compared only within their cohort."
    yield (
        "We measured Harrell's C, time-dependent AUCs (Heagerty's nearest-neighbour estimator, and inverse "
        "probability of censoring weights), hazard ratios per standard deviation, and hazard ratios and log-rank "
        "tests between groups cut at a median that used no test outcome."
    )
    if result.metrics.brier.notna().any():
        times = listing(duration(horizon, result.study.time_unit) for horizon in settings["horizons"])
        yield (
            f"Risks by {times} were judged by calibration curves and slopes, observed over expected events, the Brier "
            "score, the index of prediction accuracy (IPA) and decision curves."
        )
    if settings["metrics"]:
        yield f"We also measured {listing(settings['metrics'])} within each test cohort."
    if "random_genes" in result.tables:
        yield (
            f"Each model's genes were compared with {settings['nulls']:,} random sets of equal size, both weighted by "
            "the training screen, in one test of the mean AUC over all splits, with Holm's adjustment over models."
        )


def _inference(result: Result) -> Iterator[str]:
    settings, summary = result.settings, result.summary
    if len(summary):
        yield (
            f"Standard errors came from {settings['bootstrap']:,} bootstrap resamples of the test patients, and are "
            "conditional on the fitted signatures. Models were tested against chance, and against one another in "
            "pairs, by their mean over the test cohorts weighted by events, with p-values adjusted over models by "
            "Westfall and Young's step-down method on the shared resamples."
        )
        if summary.cohorts.max() > 1:
            yield (
                "For cohorts in general, estimates were pooled by restricted maximum likelihood with modified "
                "Hartung-Knapp intervals."
            )
        yield widening_sentence(summary.groupby("design", sort=False).widening.max().items())
    if settings["permutations"]:
        yield (
            f"The mean C-index was also tested by repeating the whole pipeline on {settings['permutations']:,} "
            "permutations of the outcomes within cohorts."
        )
