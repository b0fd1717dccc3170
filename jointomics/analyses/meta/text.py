"""The words of ``meta``."""

from typing import Any

import pandas as pd

import jointomics
from jointomics.analyses.meta.agreement import TOP_GENES
from jointomics.engine.result import Result
from jointomics.errors import count
from jointomics.genes.set_scores import FEWEST_GENES
from jointomics.report.formatting import EMPTY, intervals, listing, number, percent

TITLE = "Meta-analysis across cohorts"
FDR = 0.05
ROWS_SHOWN = 10


def noun(result: Result) -> str:
    return "gene set" if result.settings["sets"] else "gene"


def finding(result: Result) -> list[str]:
    table, cohorts = result.genes[["gene", "cohorts", "z", "fdr", "hr_random_fdr", "loo_z", "loo_p"]], result.cohorts
    tested, found = table[table["z"].notna()], table[table["fdr"] < FDR]
    several = len(cohorts) > 1
    where = f"these {len(cohorts)} cohorts" if several else "this cohort"
    if result.settings["adjust"]:
        where += f", adjusted for {listing(result.settings['adjust'])}"
    if tested.empty:
        return [f"No {noun(result)} has a finite estimate in {where}."]
    of_all = f"of {count(len(tested), noun(result))}"
    sentences = [f"At an FDR of 5%, {_share(len(found), of_all)} shown to be prognostic in {where} (column fdr)."]
    if len(found):
        sentences += _strongest(found, len(cohorts))
    if not several:
        return [*sentences, "One cohort cannot tell what holds in cohorts in general."]
    general = int((table["hr_random_fdr"] < FDR).sum())
    sentences.append(
        f"For cohorts in general, which allows for effects that differ between cohorts, {_share(general, of_all)} "
        "shown to be prognostic on average (column hr_random_fdr)."
    )
    if len(found):
        robust = int(((found["loo_p"] < 0.05) & (found["loo_z"] * found["z"] > 0)).sum())
        sentences.append(
            f"Of the {len(found):,} found in these cohorts, {_share(robust, '')} still at p < 0.05 once the "
            "cohort with most support is left out."
        )
    return sentences + _contrary_cohorts(cohorts)


def _share(part: int, of_all: str) -> str:
    """Such as "none of 50 genes is" or "12 of 50 genes are"."""
    how_many = f"{part:,}" if part else "none"
    verb = "are" if part > 1 else "is"
    return " ".join(filter(None, [how_many, of_all, verb]))


def _strongest(found: pd.DataFrame, cohorts: int) -> list[str]:
    directions = {"a higher": found[found["z"] > 0], "a lower": found[found["z"] < 0]}
    sentences = []
    for risk, rows in directions.items():
        if len(rows):
            leaders = [_leader(row, cohorts) for row in rows.head(3).itertuples()]
            sentences.append(f"High expression goes with {risk} risk in {len(rows):,}, led by {listing(leaders)}.")
    return sentences


def _leader(row: Any, cohorts: int) -> str:
    only = f", from {count(row.cohorts, 'cohort')}" if row.cohorts < cohorts else ""
    return f"{row.gene} (z {number(row.z, 1)}{only})"


def _contrary_cohorts(cohorts: pd.DataFrame) -> list[str]:
    sentences = [
        f"{name} runs against the other cohorts: their leading genes predict its censored times, and not its events. "
        "Check that its status is not coded backwards."
        for name in cohorts.loc[cohorts["reversed"], "cohort"]
    ]
    opposed = cohorts.loc[cohorts["opposed"], "cohort"].tolist()
    advice = "values are not inverted, as ratios or PCR cycles can be, and that the status is not coded backwards."
    if opposed and len(cohorts) == 2:
        return [f"{listing(cohorts['cohort'])} run against each other. Check that the {advice}"]
    return sentences + [f"{name} runs against all the other cohorts. Check that its {advice}" for name in opposed]


def overview(result: Result) -> dict[str, pd.DataFrame]:
    top = result.genes[result.genes["z"].notna()].head(ROWS_SHOWN)
    columns = {
        noun(result): top["gene"],
        "cohorts": top["cohorts"],
        "z": top["z"].map(number),
        "FDR, these cohorts": top["fdr"].map(small_p),
    }
    if len(result.cohorts) == 1:
        columns["HR per SD"] = intervals(top, "hr_fixed")
    else:
        columns["HR per SD, in general"] = intervals(top, "hr_random")
        columns["FDR, in general"] = top["hr_random_fdr"].map(small_p)
        columns["I²"] = top["i2_reml"].map(percent)
    return {f"The strongest {noun(result)}s": pd.DataFrame(columns)}


def small_p(p: float) -> str:
    """Among thousands of tests, "<0.001" would not tell the leaders apart."""
    return EMPTY if pd.isna(p) else f"{p:.2g}"


def methods(result: Result) -> str:
    settings, row = result.settings, noun(result)
    sentences = [result.study.gene_matching.methods]
    if settings["sets"]:
        sentences.append(
            "Each gene set was scored in each patient as the mean of its genes, standardised within the cohort, "
            f"where the cohort had {FEWEST_GENES} or more of them."
        )
    beside = f", adjusted for {listing(settings['adjust'])} in the patients who had these" if settings["adjust"] else ""
    sentences.append(f"Each {row} was fitted per SD in each cohort by a Cox model with Efron's ties{beside}.")
    if any(cohort.require_outcome().competing is not None for cohort in result.study):
        sentences.append("Competing events were censored, so hazard ratios are cause-specific.")
    if settings["min_cohorts"] > 1:
        sentences.append(f"Only {row}s with an estimate in {settings['min_cohorts']} or more cohorts were kept.")
    if len(result.cohorts) > 1:
        weights = "equal weights" if settings["weights"] == "equal" else "the root of their events as weights"
        sentences += [
            f"The cohorts' Wald statistics were combined by the inverse normal method, with {weights}.",
            "For random effects, the distribution of the variance between cohorts was estimated over all "
            f"{row}s from their restricted likelihoods, and each {row}'s p-value, confidence interval and prediction "
            "interval were averaged over its posterior.",
            f"I² is from REML. Each cohort was also tested with up to {TOP_GENES} leading {row}s of the others.",
        ]
    sentences.append(
        f"False discovery rates are Benjamini and Hochberg's. The analysis used jointomics {jointomics.__version__}."
    )
    return " ".join(filter(None, sentences))
