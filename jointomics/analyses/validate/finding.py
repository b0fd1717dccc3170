"""The answer of ``validate`` in sentences. A claim about any of several models rests on an adjusted p-value."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from jointomics.analyses.validate.selection import main_design, rows_if_any, rows_of
from jointomics.engine.clinical_cox import CLINICAL
from jointomics.engine.grid import BEST
from jointomics.engine.result import Result
from jointomics.engine.splits import CV
from jointomics.errors import count, some
from jointomics.report.design_words import fairness_caveats
from jointomics.report.formatting import duration, interval, listing, number, p_statement

MOST_NAMED = 6
LEVEL = 0.05
FEW_GENES = 0.1
"""As a share of the genes of the widest split."""


def finding(result: Result) -> list[str]:
    summary = rows_if_any(result, "summary")
    known = summary[summary.these_estimate.notna()]
    single = known[known.versus.isna()]
    concordance = single[single.metric == "c_index"]
    differences = known[known.versus.notna() & (known.metric == "c_index")]

    if concordance.empty:
        cause = "see the note column of the metrics" if result.settings["bootstrap"] else "no bootstrap was run"
        sentences = [f"There is no pooled estimate: {cause}."]
    else:
        sentences = [_against_chance(result, concordance), *_estimates(result, concordance)]
        sentences += _uncounted_cohorts(result, concordance)
        sentences += _failing_cohorts(result, concordance)
    for name, cohorts in result.settings["trained_on"].items():
        sentences.append(f"{_name(name)} was not tested in {listing(cohorts)}, on which it was trained.")
    sentences += _splits_short_of_genes(result)
    sentences += _by_permutation(result)
    sentences += _against_random(result)
    sentences += _against_chart(summary, differences[differences.versus == CLINICAL], concordance)
    if result.settings["with_covariates"]:
        sentences.append(
            "Each gene model holds the covariates too, so only its difference from the clinical model speaks for genes."
        )
    sentences += _between_gene_models(differences[differences.versus != CLINICAL])
    if len(concordance):
        sentences += _absolute_risks(result, single, _leading(concordance).model)
        sentences.append(
            "Intervals are 95% and conditional on the fitted signatures: they allow for the test patients, not for "
            "how a signature would change with other training patients."
        )
    return sentences + fairness_caveats(result)


def _name(model: str) -> str:
    """A name of several parts would run into the sentence."""
    return f"'{model}'" if "," in model else model


def _named(models: pd.DataFrame, among: pd.DataFrame) -> str:
    """Names while they are few and short, and otherwise a count."""
    names = [_name(model) for model in models.model]
    if len(names) == 1 or (len(names) <= MOST_NAMED and not any("," in name for name in names)):
        return listing(names)
    if len(names) == len(among) == 2:
        return "both models"
    if len(names) == len(among):
        return f"all {len(names)} models"
    return f"{len(names)} of {len(among)} models"


def _is_best(rows: pd.DataFrame) -> pd.Series:
    return rows.reindex(columns=["learner"]).learner.isin([BEST])


def _leading(rows: pd.DataFrame) -> Any:
    """The row to report on its own, chosen without looking at results: ``best``, or else the first one asked for."""
    best = rows[_is_best(rows)]
    return (best if len(best) else rows).iloc[0]


def _these(row: Any) -> str:
    return interval(row.these_estimate, row.these_low, row.these_high)


def _clear(rows: pd.DataFrame, null: float) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows that are above the null, and those below it, after adjustment for their number."""
    clear = rows[rows.adjusted_p < LEVEL]
    return clear[clear.these_estimate > null], clear[clear.these_estimate < null]


def _against_chance(result: Result, rows: pd.DataFrame) -> str:
    cohorts = int(rows.cohorts.max())
    where = count(cohorts, "held-out cohort")
    if main_design(result) == CV:
        where = f"cross-validation within {count(cohorts, 'cohort')}"
    allowing = ", allowing for the number of models tried" if len(rows) > 1 else ""
    above, below = _clear(rows, 0.5)
    unsure = rows.drop([*above.index, *below.index])

    if above.empty:
        verdict = f"In {where}, no model was shown to rank patients better than chance{allowing}."
    elif len(rows) > 1 and (above.method == CLINICAL).all():
        verdict = f"In {where}, the clinical model ranked patients better than chance, but the genes were not shown to."
    else:
        verdict = f"In {where}, {_named(above, rows)} ranked patients better than chance{allowing}."
        if len(unsure):
            verdict += f" That was not shown for {_named(unsure, rows)}."
    if len(below):
        verdict += f" {_named(below, rows)} did worse than chance."
    return verdict


def _estimates(result: Result, rows: pd.DataFrame) -> Iterator[str]:
    genomic, leading = rows[rows.method != CLINICAL], _leading(rows)
    what = "mean C-index in these cohorts" if leading.cohorts > 1 else "C-index"
    if _is_best(rows).any():
        yield (
            f"The estimate to report is that of {_name(leading.model)}, which chooses a model on training patients "
            f"alone: its {what} was {_these(leading)}, where 0.5 is chance."
        )
    elif len(genomic) > 1:
        ordered = genomic.sort_values("these_estimate", kind="stable")
        lowest, highest = ordered.iloc[0], ordered.iloc[-1]
        yield (
            f"The {what} ranged from {_these(lowest)} for {_name(lowest.model)} to {_these(highest)} for "
            f"{_name(highest.model)}, where 0.5 is chance."
        )
    else:
        yield f"The {what} was {_these(leading)} for {_name(leading.model)}, where 0.5 is chance."

    for top in rows_if_any(result, "top_model").itertuples():
        amount = f"about {number(top.flattered_by, 3)}" if top.flattered_by >= 0.0005 else "less than 0.001"
        others = f"{top.like_top} of the other {top.models - 1}"
        if top.like_top == top.models - 1:
            others = "the rest"
        alike = f"it cannot be told from {others}" if top.like_top else "it is clearly ahead of the rest"
        yield (
            f"The best of several is flattered: the C-index of {number(top.c_index)} for {_name(top.model)}, the top "
            f"of {top.models}, is likely too high by {amount}, and {alike}."
        )
    if len(genomic) > MOST_NAMED and not _is_best(rows).any():
        yield f"Where one model is described below, it is {_name(leading.model)}, the first one listed."
    if leading.cohorts > 1 and pd.notna(leading.low):
        yield (
            f"For cohorts in general, of which {leading.cohorts} were seen, the C-index of {_name(leading.model)} is "
            f"{interval(leading.estimate, leading.low, leading.high)} by Hartung-Knapp."
        )


def _uncounted_cohorts(result: Result, models: pd.DataFrame) -> Iterator[str]:
    leading = _leading(models)
    test_sets = set(rows_of(result, "metrics").test)
    tested = [name for name in result.study.names if any(f"+{name}+" in f"+{names}+" for names in test_sets)]
    rows = rows_of(result, "cohort_metrics", metric="c_index")
    counted = set(rows.cohort[(rows.model == leading.model) & rows.low.notna()])
    left_out = [name for name in tested if name not in counted]
    explained = {name for cohorts in result.settings["trained_on"].values() for name in cohorts}
    if not explained.issuperset(left_out) and leading.cohorts + len(left_out) == len(tested):
        yield f"The estimate of {_name(leading.model)} leaves out {listing(left_out)}: the summary's note says why."


def _splits_short_of_genes(result: Result) -> Iterator[str]:
    """One cohort with a small panel can starve the splits of the others, which would pass for a lack of signal."""
    if "splits" not in result.tables:
        return
    splits = result.splits[result.splits.design == main_design(result)]
    short = splits[splits.genes < FEW_GENES * splits.genes.max()]
    if len(short):
        tests = some(list(dict.fromkeys(short.test)), MOST_NAMED)
        yield (
            f"Testing {tests} left as few as {count(int(short.genes.min()), 'gene')} to choose from, "
            f"against {int(splits.genes.max()):,} elsewhere, since cohorts lack each other's genes."
        )


def _failing_cohorts(result: Result, models: pd.DataFrame) -> Iterator[str]:
    """A good mean can hide a cohort in which a model fails."""
    rows = rows_if_any(result, "cohort_metrics")
    rows = rows[(rows.metric == "c_index") & (rows.estimate < 0.5)]
    worse = rows[rows.high < 0.5]
    for cohort, failing in worse.groupby("cohort", sort=False):
        lowest = failing.loc[failing.estimate.idxmin()]
        value = interval(lowest.estimate, lowest.low, lowest.high)
        size = f"of {value}" if len(failing) == 1 else f"as low as {value}"
        yield f"In {cohort}, {_named(failing, models)} did worse than chance, with a C-index {size}."
    doubtful = rows[rows.model.isin(_clear(models, 0.5)[0].model) & ~rows.cohort.isin(worse.cohort)]
    for cohort, failing in doubtful.groupby("cohort", sort=False):
        yield f"In {cohort}, the C-index of {_named(failing, models)} was below 0.5, though within reach of chance."


def _by_permutation(result: Result) -> Iterator[str]:
    rows = rows_if_any(result, "permutation_test")
    if rows.empty:
        return
    opening = f"Against {result.settings['permutations']:,} runs of the whole pipeline on shuffled outcomes"
    smallest = p_statement(rows.adjusted_p.min())
    if len(rows) > 1:
        smallest = f"smallest {smallest}, adjusted for {len(rows)} models"
    above = rows[rows.adjusted_p <= LEVEL]
    if above.empty:
        yield f"{opening}, none stood out ({smallest})."
    else:
        yield f"{opening}, {_named(above, rows)} stood out ({smallest})."


def _against_random(result: Result) -> Iterator[str]:
    rows = rows_if_any(result, "random_genes")
    if rows.empty:
        return
    if _is_best(rows).any():
        rows = rows[_is_best(rows)].head(1).assign(adjusted_p=lambda best: best.p)
    whose = f"the genes of {_name(rows.model.iloc[0])}" if len(rows) == 1 else "the chosen genes"
    aucs = (
        f"Weighted alike, {whose} had a mean AUC of {number(rows.auc.mean())}, against "
        f"{number(rows.null_mean.mean())} for random genes"
    )
    wins = rows[rows.adjusted_p < LEVEL]
    if len(rows) / (result.settings["nulls"] + 1) >= LEVEL:
        needed = f"{count(len(rows), 'model')} would need --nulls {20 * len(rows)}"
        yield f"{aucs}; too few were drawn to test the difference, since {needed}."
    elif len(rows) == 1:
        verdict = "They beat them" if len(wins) else "They were not shown to beat them"
        yield f"{aucs}. {verdict} ({p_statement(rows.p.iloc[0])})."
    else:
        verdict = f"{_named(wins, rows)} beat them" if len(wins) else f"none of the {len(rows)} was shown to beat them"
        yield f"{aucs}. In one test for each model, {verdict} (smallest adjusted {p_statement(rows.adjusted_p.min())})."


def _against_chart(summary: pd.DataFrame, rows: pd.DataFrame, concordance: pd.DataFrame) -> Iterator[str]:
    if rows.empty:
        if (summary.versus == CLINICAL).any():
            yield "No comparison with the clinical model was possible on test patients whose covariates were recorded."
        return
    higher, lower = _clear(rows, 0.0)
    groups = {
        "higher for": higher,
        "lower for": lower,
        "not shown to differ for": rows.drop([*higher.index, *lower.index]),
    }
    verdicts = "; ".join(f"{words} {_named(models, rows)}" for words, models in groups.items() if len(models))
    compared, tested = int(rows.n.max()), int(concordance.n.max())
    where = ""
    if compared < tested:
        where = f" in the {compared:,} of {tested:,} test patients whose covariates were recorded"
    if len(rows) > 1 and higher.empty and lower.empty:
        verdicts = f"not shown to differ for any of the {len(rows)} gene models"
    yield f"Compared with the clinical model{where}, the C-index was {verdicts}."
    leading = _leading(rows)
    if pd.notna(leading.these_low):
        gain = interval(leading.these_estimate, leading.these_low, leading.these_high, 3)
        yield f"For {_name(leading.model)}, the gain over the clinical model's C-index was {gain}."


def _between_gene_models(rows: pd.DataFrame) -> Iterator[str]:
    clear = rows[rows.adjusted_p < LEVEL]
    if len(clear):
        top = clear.loc[clear.estimate.abs().idxmax()]
        better, worse = (top.model, top.versus) if top.estimate > 0 else (top.versus, top.model)
        near, far = sorted([abs(top.low), abs(top.high)])
        yield (
            f"{len(clear)} of {count(len(rows), 'paired comparison')} showed a difference in the C-index, allowing for "
            f"their number. The largest put {_name(better)} ahead of {_name(worse)} by "
            f"{interval(abs(top.estimate), near, far, 3)}."
        )
    elif len(rows):
        yield "No paired comparison showed one gene model's C-index to differ from another's."


def _absolute_risks(result: Result, rows: pd.DataFrame, model: str) -> Iterator[str]:
    horizon = result.settings["summary_horizon"]
    rows = rows[(rows.model == model) & (rows.horizon.isna() | ((rows.horizon / horizon - 1).abs() < 1e-9))]
    words = {
        "calibration_slope": "a calibration slope of {}",
        "oe_ratio": "{} observed events for each one expected",
        "ipa": "an IPA of {}",
    }
    found = {row.metric: _these(row) for row in rows.itertuples()}
    if "oe_ratio" in found:
        values = listing(phrase.format(found[metric]) for metric, phrase in words.items() if metric in found)
        yield f"The risks that {_name(model)} predicts by {duration(horizon, result.study.time_unit)} had {values}."
        yield from _risks_by_cohort(result, model)


def _risks_by_cohort(result: Result, model: str) -> Iterator[str]:
    """Risks that are too high in one cohort and too low in another average out, and are right for nobody."""
    rows = rows_of(result, "cohort_metrics", first_horizon=True, metric="oe_ratio")
    rows = rows[(rows.model == model) & rows.low.notna()].sort_values("estimate", kind="stable")
    if len(rows) > 1:
        lowest, highest = (
            f"{interval(row.estimate, row.low, row.high)} in {row.cohort}" for row in (rows.iloc[0], rows.iloc[-1])
        )
        yield f"Cohort by cohort, observed over expected ran from {lowest} to {highest}."
