"""The words and short tables of ``variance``."""

from typing import Any

import pandas as pd

from jointomics.analyses.variance.auc import EVERYONE
from jointomics.engine.result import Result
from jointomics.engine.split_means import widening_sentence
from jointomics.errors import count
from jointomics.learners.multikernel.posterior import NOT_CONVERGED
from jointomics.learners.multikernel.priors import PRIORS
from jointomics.learners.multikernel.sampling import Sampling
from jointomics.learners.multikernel.terms import CLINICAL, EXPRESSION, RESIDUAL
from jointomics.report.design_words import designs_in_words, fairness_caveats
from jointomics.report.formatting import interval, intervals, listing, number

TITLE = "What explains the variance of survival?"

NEGLIGIBLE_SHARE = 0.01
GENOME_WIDE = 10_000
TOP_FEATURES = 10


def finding(result: Result) -> list[str]:
    shares = result.variance
    first, models = shares.iloc[0], shares["model"].nunique()
    who = f"{count(int(first['n']), 'patient')} with {count(int(first['events']), 'event')}"
    largest_first = sorted(shares.groupby("model", sort=False), key=lambda model: -len(model[1]))
    sentences = [_model_sentence(str(model), rows) for model, rows in largest_first]
    sentences.append(f"All {models} models use the same {who}." if models > 1 else f"The model uses {who}.")
    sentences += _on_covariates(result)
    features = result.settings["features"]
    if features:
        sizes = listing(f"{size:,} of {layer}" for layer, size in features.items())
        sentences.append(f"A layer's share is that of the features measured: {sizes}.")
        if features.get(EXPRESSION, GENOME_WIDE) < GENOME_WIDE:
            sentences[-1] += " The 65% that González-Reymúndez et al. (2017) explained came from 49,473 probes."
    if "variance_gain" in result.tables:
        sentences += [_gain_sentence(row) for row in result.variance_gain.itertuples() if pd.notna(row.gain)]
    return sentences + fairness_caveats(result)


def _on_covariates(result: Result) -> list[str]:
    sentences = []
    if result.settings["left_out"]:
        left_out = count(result.settings["left_out"], "patient")
        sentences.append(f"That leaves out {left_out}; the notes say why.")
    lacking = result.settings["unrecorded"]
    if lacking:
        gaps = "; ".join(f"{cohort} does not record {listing(columns)}" for cohort, columns in lacking.items())
        used = listing(result.study.covariates) or "no covariate"
        sentences.append(f"{gaps}. So the shares are adjusted for {used}, and a layer may stand in for the rest.")
    return sentences


def _model_sentence(model: str, rows: pd.DataFrame) -> str:
    if rows["share"].isna().all():
        return f"The model {model} could not be fitted: {rows['note'].iloc[0]}."
    parts = []
    for row in rows[rows["share"].notna() & (rows["term"] != RESIDUAL)].itertuples():
        share = f"{row.share:.0%} ({row.low:.0%} to {row.high:.0%})"
        if row.term == CLINICAL:
            parts.append(f"the covariates explain {share} of the variance of log time")
        elif row.low > max(row.permuted_share, NEGLIGIBLE_SHARE):
            parts.append(f"{row.term} explains {share}, against {row.permuted_share:.0%} when permuted")
        else:
            parts.append(f"{row.term} may add nothing, at {share} against {row.permuted_share:.0%} when permuted")
    doubt = ""
    if not rows["converged"].all():
        doubt = " These chains did not converge, so do not rely on them: raise --max-iterations."
    elif _unconverged(rows["note"]).any():
        doubt = " A permuted fit did not converge."
    return f"In the model {model}, {'; '.join(parts) or 'no covariate varies, so nothing is explained'}.{doubt}"


def _gain_sentence(row: Any) -> str:
    if row.gain_low > 0:
        verdict = "predicts better than"
    elif row.gain_high < 0:
        verdict = "predicts worse than"
    else:
        verdict = "shows no clear gain over"
    gain = interval(row.gain, row.gain_low, row.gain_high, 3)
    doubt = f" Note: {row.note}." if row.note else ""
    return (
        f"On held-out patients ({row.design}), {row.model} {verdict} {row.reference}: its mean AUC of "
        f"{number(row.auc, 3)} differs by {gain}.{doubt}"
    )


def _unconverged(notes: pd.Series) -> pd.Series:
    return notes.str.contains(NOT_CONVERGED, regex=False)


def marked(rows: pd.DataFrame) -> str:
    """What to add to the name of these rows' model."""
    return f" ({NOT_CONVERGED})" if _unconverged(rows["note"]).any() else ""


def with_notes(table: pd.DataFrame, notes: Any) -> pd.DataFrame:
    return table.assign(note=list(notes)) if any(notes) else table


def overview(result: Result) -> dict[str, pd.DataFrame]:
    shares = result.variance
    table = shares[["model", "term", "variance"]].assign(
        **{
            "share (95% interval)": list(map(interval, shares["share"], shares["low"], shares["high"], strict=True)),
            "permuted": list(map(number, shares["permuted_share"])),
        }
    )
    table["model"] = table["model"].mask(table["model"].duplicated(), "")
    tables = {"Shares of the variance of log time": with_notes(table, shares["note"])}
    if "variance_gain" in result.tables:
        gain = result.variance_gain
        means = gain[["design", "model"]].assign(AUC=intervals(gain, "auc", 3), gain=intervals(gain, "gain", 3))
        tables["Held-out AUC, averaged over the horizons"] = with_notes(means, gain["note"])
    if "variance_inclusion" in result.tables:
        top = result.variance_inclusion.groupby(["model", "layer"], sort=False).head(TOP_FEATURES)
        columns = ["model", "layer", "feature", "inclusion", "effect"]
        tables["The most probable features"] = with_notes(top[columns], top["note"])
    return tables


def auc_by_horizon(result: Result, design: str) -> pd.DataFrame:
    """One row a horizon, and one column a model."""
    aucs = result.variance_auc
    rows = aucs[(aucs["design"] == design) & (aucs["group"] == EVERYONE)]
    columns: dict[str, list[Any]] = {}
    for model, of_model in rows.groupby("model", sort=False):
        name = "year" if result.study.time_unit else "horizon"
        columns[name] = [f"{time:.3g}" if time < 100 else f"{time:.0f}" for time in of_model[name]]
        columns["events"] = list(of_model["events"])
        columns[f"{model}{marked(of_model)}"] = intervals(of_model, "auc")
    return pd.DataFrame(columns)


def convergence(result: Result) -> pd.DataFrame:
    by_model = result.variance.groupby("model", sort=False)
    return pd.DataFrame(
        {
            "iterations a chain": by_model["iterations"].first(),
            "least ESS": [number(value, 0) for value in by_model["ess"].min()],
            "largest R-hat": by_model["rhat"].max(),
            "converged": by_model["converged"].all().map({True: "yes", False: "no"}),
        }
    ).reset_index()


def methods(result: Result) -> str:
    settings = result.settings
    goal = Sampling.of(settings["prior"], settings["chains"], settings["max_iterations"]).for_shares
    sentences = [
        "Right-censored log survival time was modelled as fixed effects of the covariates, a Gaussian random effect "
        "for each omics layer with the kernel ZZ'/p of its standardised features, and normal error "
        "(González-Reymúndez et al. 2017)."
    ]
    if any(":" in model for model in settings["models"]):
        sentences.append("An interaction added that kernel within the treated and within the untreated patients.")
    if settings["method"]:
        sentences.append(f"Cohorts were merged by {settings['method']}, and each had its own intercept.")
    if settings["competing"]:
        sentences.append(
            "A competing event censored the time, so the shares concern the cause of interest; the AUCs and curves "
            "allowed for competing events."
        )
    if settings["spike_slab"]:
        sentences.append(f"The features of {listing(settings['spike_slab'])} had a spike-and-slab prior instead.")
    sentences += [
        f"{PRIORS[settings['prior']].sentence}.",
        f"Gibbs sampling ran in {count(settings['chains'], 'chain')} until every term had an effective sample size "
        f"of {goal.ess:g} and an R-hat of at most {goal.rhat:g}, or for {settings['max_iterations']:,} iterations.",
        "Shares are posterior means with central 95% intervals, and each layer was refitted with its patients "
        "permuted within cohorts.",
    ]
    if "variance_auc" in result.tables:
        among = "across cohorts" if settings["pooled"] else "within cohorts"
        sentences.append(
            f"Predictions, made by {designs_in_words(result)}, were judged by Heagerty's nearest-neighbour AUC "
            f"{among}, with intervals from resamples of the patients."
        )
        gains = result.variance_gain
        if len(gains):
            sentences.append(widening_sentence(zip(gains["design"], gains["widening"], strict=True)))
    return " ".join(filter(None, sentences))
