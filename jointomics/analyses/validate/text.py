"""The words and short tables of ``validate``."""

from collections.abc import Iterator

import pandas as pd

import jointomics
from jointomics.analyses.validate.selection import main_design, rows_of
from jointomics.engine.clinical_cox import CLINICAL
from jointomics.engine.result import Result
from jointomics.engine.splits import CV
from jointomics.errors import count
from jointomics.report.formatting import duration, interval, intervals, listing, number

TITLE = "Do the gene signatures hold up in unseen patients?"

MOST_ROWS = 60
MOST_SPLIT_ROWS = 36
MOST_NAMED = 6
DESIGNS = {
    "leave-one-out": "holding out one cohort at a time",
    "leave-two-out": "holding out two cohorts at a time",
    "hold-out": "holding out the test cohorts",
    "pairwise": "training on one cohort and testing on another",
}


def _pooled(findings: Result, design: str | None = None) -> pd.DataFrame:
    rows = rows_of(findings, "summary", design)
    return rows[rows.versus.isna() & rows.estimate.notna()]


def _named(models: pd.DataFrame, among: pd.DataFrame) -> str:
    """Names while they are few and short, and otherwise a count."""
    names = models.model.tolist()
    if len(names) == 1 or (len(names) <= MOST_NAMED and not any("," in name for name in names)):
        return listing(names)
    return f"all {len(names)} models" if len(names) == len(among) else f"{len(names)} of {len(among)} models"


def finding(findings: Result) -> list[str]:
    pooled = _pooled(findings).query("metric == 'c_index'")
    sentences = [*_against_chance(findings, pooled), *_against_random(findings), *_against_others(findings)]
    if len(pooled):
        sentences.append(
            "Intervals are 95% and conditional on the fitted signatures: they allow for the test patients, not for "
            "how a signature would change with other training patients."
        )
    if findings.settings["pooled"] or "combat-joint" in findings.settings["methods"]:
        sentences.append(
            "Rows marked pooled or combat-joint bend the rules of a fair test, and may look better than they are."
        )
    return sentences


def _against_chance(findings: Result, pooled: pd.DataFrame) -> list[str]:
    genomic = pooled[pooled.method != CLINICAL]
    if genomic.empty:
        if pooled.empty:
            cause = "see the note column of the metrics" if findings.settings["bootstrap"] else "no bootstrap was run"
            return [f"There is no pooled estimate: {cause}."]
        genomic = pooled
    cohorts = int(genomic.cohorts.max())
    where = (
        f"cross-validation within {count(cohorts, 'cohort')}"
        if main_design(findings) == CV
        else count(cohorts, "held-out cohort")
    )
    above, below = genomic[genomic.low > 0.5], genomic[genomic.high < 0.5]
    unsure = genomic.drop([*above.index, *below.index])
    if above.empty:
        verdict = f"In {where}, no model was shown to rank patients better than chance."
    else:
        verdict = f"In {where}, {_named(above, genomic)} ranked patients better than chance."
        verdict += f" For {_named(unsure, genomic)} the interval includes chance." if len(unsure) else ""
    verdict += f" {_named(below, genomic)} did worse than chance." if len(below) else ""
    ends = genomic.sort_values("estimate").iloc[[0, -1]].drop_duplicates("model")
    values = [f"{interval(row.estimate, row.low, row.high)} for {row.model}" for row in ends.itertuples()]
    span = f"was {values[0]}" if len(values) == 1 else f"ranged from {values[0]} to {values[1]}"
    return [verdict, f"The {'pooled ' * (cohorts > 1)}C-index {span}, where 0.5 is chance."]


def _against_random(findings: Result) -> list[str]:
    tests = rows_of(findings, "metrics").dropna(subset="null_p")
    if tests.empty:
        return []
    aucs = f"Mean AUC was {number(tests.auc.mean())}, against {number(tests.null_mean.mean())} for random genes"
    if findings.settings["nulls"] < 20:
        return [f"{aucs}; too few were drawn to test the difference."]
    wins = int((tests.null_p < 0.05).sum())
    return [f"{aucs}. The chosen genes beat them (p < 0.05) in {wins or 'none'} of {count(len(tests), 'test')}."]


def _against_others(findings: Result) -> list[str]:
    rows = rows_of(findings, "summary")
    rows = rows[rows.versus.notna() & (rows.metric == "c_index") & rows.estimate.notna()]
    clinical, others = rows[rows.versus == CLINICAL], rows[rows.versus != CLINICAL]
    sentences = []
    if len(clinical):
        groups = {
            "higher for": clinical[clinical.low > 0],
            "lower for": clinical[clinical.high < 0],
            "not shown to differ for": clinical[(clinical.low <= 0) & (clinical.high >= 0)],
        }
        verdicts = "; ".join(f"{words} {_named(own, clinical)}" for words, own in groups.items() if len(own))
        sentences.append(f"Compared with the clinical model, the C-index was {verdicts}.")
    clear = others[(others.low > 0) | (others.high < 0)]
    if len(clear):
        top = clear.loc[clear.estimate.abs().idxmax()]
        better, worse = (top.model, top.versus) if top.estimate > 0 else (top.versus, top.model)
        near, far = sorted([abs(top.low), abs(top.high)])
        gap = interval(abs(top.estimate), near, far, 3)
        sentences.append(
            f"{len(clear)} of {count(len(others), 'paired comparison')} of the C-index excluded zero, without "
            f"adjustment for their number. The largest put {better} ahead of {worse} by {gap}."
        )
    elif len(others):
        sentences.append("No paired comparison showed one gene model's C-index to differ from another's.")
    return sentences


def overview(findings: Result) -> dict[str, pd.DataFrame]:
    tables = {}
    for design in findings.settings["design"]:
        rows = rows_of(findings, "metrics", design)
        if design == CV or len(rows) > max(MOST_SPLIT_ROWS, rows.model.nunique()):
            tables[f"Means over splits ({design}); metrics.tsv has each"] = _means(rows)
        else:
            tables[f"By test set ({design})"] = _by_split(findings, rows, design)
        if len(pooled := _pooled(findings, design)):
            tables[f"Pooled over test cohorts ({design}), with 95% intervals"] = _pooled_table(findings, pooled)
    cut = f": the first {MOST_ROWS} rows"
    return {title + cut * (len(table) > MOST_ROWS): table.head(MOST_ROWS) for title, table in tables.items()}


def _means(rows: pd.DataFrame) -> pd.DataFrame:
    groups = rows.groupby("model", sort=False)
    means = groups[["auc", "auc_ipcw", "c_index", "null_mean"]].mean().dropna(axis=1, how="all")
    return means.assign(splits=groups.c_index.count()).reset_index()


def _by_split(findings: Result, rows: pd.DataFrame, design: str) -> pd.DataFrame:
    table = rows[["model", *(["train"] if design == "pairwise" else []), "test", "n", "events", "auc", "c_index"]]
    table = table.assign(**{"hr (95% interval)": intervals(rows, "hr")})
    if findings.settings["nulls"]:
        table = table.assign(null_mean=rows.null_mean, null_p=rows.null_p)
    remarks = rows.note.map(lambda note: "; ".join(n for n in note.split("; ") if n.startswith("pooled")))
    remarks = remarks.str[:6].where(rows[["auc", "c_index", "hr"]].notna().all(axis=1), rows.note.str[:70])
    return table.assign(note=remarks) if remarks.any() else table


def _pooled_table(findings: Result, pooled: pd.DataFrame) -> pd.DataFrame:
    horizon = duration(findings.settings["summary_horizon"], findings.study.time_unit)
    titles = {"c_index": "c_index", "hr_sd": "hr per SD", "auc_ipcw": f"auc_ipcw at {horizon}"}
    cells = pooled.assign(cell=[interval(row.estimate, row.low, row.high) for row in pooled.itertuples()])
    table = cells.pivot(index="model", columns="metric", values="cell").reindex(
        pooled.model.unique(), columns=list(titles)
    )
    at_risk = pooled[pooled.metric == "auc_ipcw"].set_index("model").at_risk.astype("Int64")
    return table.rename(columns=titles).assign(**{"at risk then": at_risk}).rename_axis("model").reset_index()


def methods(findings: Result) -> str:
    return " ".join([*_data_sentences(findings), *_model_sentences(findings), *_measure_sentences(findings)])


def _data_sentences(findings: Result) -> Iterator[str]:
    settings, study, counts = findings.settings, findings.study, findings.study.table()
    yield (
        f"We analysed {count(int(counts.n.sum()), 'patient')} with {count(int(counts.events.sum()), 'event')} in "
        f"{count(len(study), 'cohort')} ({listing(study.names)}) with jointomics {jointomics.__version__}."
    )
    if study.max_follow_up:
        yield f"Follow-up was censored at {duration(study.max_follow_up, study.time_unit)}."
    folds = f"{settings.get('repeats')} x {settings.get('folds')}-fold cross-validation stratified by cohort and event"
    yield f"Models were validated by {listing(DESIGNS.get(design, folds) for design in settings['design'])}."


def _model_sentences(findings: Result) -> Iterator[str]:
    settings = findings.settings
    if settings["methods"]:
        ways = "; ".join(f"{sentence} ({name})" for name, sentence in settings["method_sentences"].items())
        yield f"Cohorts were joined, on the genes that they share, by {ways}."
        chosen = [f"the genes of {count(len(settings['signatures']), 'published signature')}"] * bool(
            settings["signatures"]
        )
        if settings["genes"]:
            chosen.append(
                f"the {listing(settings['genes'])} genes with the strongest univariate Cox association in the training "
                f"patients (Efron ties{', stratified by cohort' * settings['stratify']})"
            )
        learners = list(settings["learners"].values())
        yield f"Risk scores were built by {listing(learners)} from {listing(chosen)}."
    if findings.study.covariates:
        yield (
            f"The clinical model was a Cox regression on {listing(findings.study.covariates)}, stratified by cohort, "
            "with missing values imputed by chained equations learned on the training patients."
        )


def _measure_sentences(findings: Result) -> Iterator[str]:
    settings = findings.settings
    yield "Test cohorts were pooled." if settings["pooled"] else "Patients were compared only within their cohort."
    yield (
        "We measured Harrell's C, time-dependent AUCs (Heagerty's nearest-neighbour estimator, and inverse "
        "probability of censoring weights), and hazard ratios per standard deviation and between groups cut at the "
        "training median."
    )
    if settings["nulls"]:
        yield f"Each AUC was compared with those of {settings['nulls']:,} random signatures of equal size."
    if settings["bootstrap"]:
        yield (
            f"Standard errors of C and the AUCs came from {settings['bootstrap']:,} bootstrap resamples of the test "
            "patients, and are conditional on the fitted signatures. Estimates were pooled over test cohorts by "
            "restricted maximum likelihood with modified Hartung-Knapp intervals, and models were compared by paired "
            "differences. Intervals of means over splits were widened for the patients that the splits share."
        )
