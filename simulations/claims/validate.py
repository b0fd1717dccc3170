"""The claims of ``validate``: its tests on noise, and its intervals where the truth is known."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

import jointomics as jo
from jointomics.analyses.validate import ACCOUNT
from jointomics.analyses.validate.judging import Judging
from jointomics.analyses.validate.model_options import ModelOptions
from jointomics.engine.clinical_cox import ClinicalCox
from jointomics.engine.plan import Plan
from jointomics.survival.follow_up import ratio
from jointomics.survival.risk_curves import risk_groups
from simulations.claims import cohorts
from simulations.claims.cohorts import EFFECT, HORIZON, Population, gene_names
from simulations.claims.frame import Claim, Scenario, coverage, covers, factor, mean, power, rejects, size

Answers = dict[Claim, Any]
RANKING = ["c_index", "hr_sd", "auc_ipcw"]
BEAT_CHANCE = size("The finding says that a model beat chance (one side)")
THESE_COHORTS = size("`these_p` of C, the AUC and the hazard ratio")
ANY_MODEL = size("`adjusted_p` of C, for any of the models")
RANDOM_GENES = size("The combined test against random genes")
ADJUSTED_RATIO = size("`hr_sd_adjusted_p`, where genes mirror the stage")
BEAT_CHART = size("The finding puts genes above the chart that they mirror")
FOUND = power("The finding says that a model with C near 0.7 beat chance")


def run_uncalibrated(
    study: jo.Study,
    number: int,
    *,
    genes: Any = None,
    signature: Any = None,
    nulls: int = 0,
    bootstrap: int = 100,
    permutations: int = 0,
    **options: Any,
) -> jo.Result:
    """``validate`` without absolute risks. The scores are the same, at half the cost."""
    plain = {"candidates": None, "selector": None, "learner": None, "with_covariates": False, "stratify": False}
    wanted = ModelOptions(methods="centre", genes=genes, signature=signature, **plain)
    plan = Plan(study, **options, seed=number, jobs=1, progress=False)
    models = wanted.on(plan)[0].methods(nulls=nulls, study_genes=study.shared_genes())
    if study.covariates:
        models.append(ClinicalCox())
    judging = Judging.of(horizon=HORIZON, metrics=None, bootstrap=bootstrap, permutations=permutations)
    # Every signature in these scenarios comes with its weights.
    tables = judging.tables(plan, plan.splits(), [model.uncalibrated() for model in models], signature or ())
    return plan.result(ACCOUNT, tables, methods=["centre"], nulls=nulls, with_covariates=False, trained_on={})


def single(result: jo.Result) -> pd.DataFrame:
    return result.summary[result.summary.versus.isna()]


def says_better_than_chance(result: jo.Result) -> bool:
    return "ranked patients better than chance" in result.finding[0]


def noise(number: int, *, count: int, correlation: float = 0.0, patients: int = 70, **options: Any) -> Answers:
    """No gene matters. One model takes a few of the genes and one takes most, which shares the most between splits."""
    study = cohorts.study(count, patients, np.zeros(40), np.random.default_rng(number), correlation)
    result = run_uncalibrated(study, number, **{"genes": [5, 30], "nulls": 39, **options})
    summary, metrics = result.summary, result.metrics
    models = summary[summary.versus.isna() & summary.metric.isin(RANKING)]
    differences = summary[summary.versus.notna() & (summary.metric != "brier")]
    concordance = models[models.metric == "c_index"]
    design = summary.design.iloc[0]
    kind = design if design in ("cv", "external") else "designs that hold out cohorts"
    answers = {
        BEAT_CHANCE: says_better_than_chance(result),
        THESE_COHORTS: rejects(models.these_p),
        ANY_MODEL: (concordance.adjusted_p < 0.05).any(),
        size("`p` for cohorts in general"): rejects(models.p),
        size("`p` of a paired difference"): rejects(differences.p),
        size("A split's `hr_p`, `hr_sd_p` and `logrank_p`"): rejects(metrics[["hr_p", "hr_sd_p", "logrank_p"]]),
        size("A split's `ph_p`"): rejects(metrics.ph_p),
        factor(f"Widening needed in {kind}"): ndtri(models.these_p / 2) * np.sqrt(models.widening),
    }
    by_cohort = result.cohort_metrics[result.cohort_metrics.metric == "c_index"]
    answers[coverage("A cohort's C in `cohort_metrics`")] = covers(by_cohort.low, by_cohort.high, 0.5)
    if "random_genes" in result.tables:
        answers[RANDOM_GENES] = result.random_genes.p <= 0.05
        answers[size("A split's `null_p`")] = metrics.null_p.dropna() <= 0.05
    return answers


def many_lists(number: int, *, lists: int = 20, signal: float = 0.0) -> Answers:
    """Gene lists with given weights, which are all equally good: each has five genes of its own."""
    rng, names = np.random.default_rng(number), gene_names(5 * lists)
    study = cohorts.study(2, 60, np.full(5 * lists, signal * EFFECT / np.sqrt(5 * lists)), rng)
    signatures = {f"list {n}": dict.fromkeys(names[5 * n : 5 * n + 5], 1.0) for n in range(lists)}
    result = run_uncalibrated(study, number, signature=signatures, bootstrap=200)
    rows, top = result.summary[result.summary.metric == "c_index"], result.top_model.iloc[0]
    answers = {
        size("`adjusted_p` of a difference in C, for any pair"): (rows.adjusted_p[rows.versus.notna()] < 0.05).any(),
        coverage("`like_top` includes a truly best model"): result.ranking.like_top,
    }
    if not signal:
        answers[BEAT_CHANCE] = says_better_than_chance(result)
        answers[ANY_MODEL] = (rows.adjusted_p[rows.versus.isna()] < 0.05).any()
        answers[mean("The top C of 20 on noise, less 0.5")] = top.c_index - 0.5
        answers[mean("The same, less `flattered_by`")] = top.c_index - top.flattered_by - 0.5
    return answers


def outside_weights(number: int, *, equal: bool) -> Answers:
    """Every gene matters, either equally or some much more than others. Random lists come with their true weights."""
    rng, names = np.random.default_rng(number), np.array(gene_names(40))
    coefficients = 0.2 * (rng.choice([-1, 1], 40) if equal else rng.normal(size=40))
    study = cohorts.study(3, 80, coefficients, rng)
    drawn = [rng.choice(40, 15, replace=False) for _ in range(3)]
    signatures = {
        f"list {n}": dict(zip(names[genes], coefficients[genes], strict=True)) for n, genes in enumerate(drawn)
    }
    result = run_uncalibrated(study, number, signature=signatures, nulls=99, bootstrap=0)
    return {RANDOM_GENES: result.random_genes.p <= 0.05, size("A split's `null_p`"): result.metrics.null_p <= 0.05}


def mirrored_stage(
    number: int, *, missing: float, lacking: bool = False, patients: int = 150, **options: Any
) -> Answers:
    """The stage alone sets the hazard, and genes are noisy copies of it. One cohort may lack it altogether."""
    rng, made = np.random.default_rng(number), []
    for place in range(3 if lacking else 2):
        stage = rng.integers(1, 5, patients).astype(float)
        values = stage[:, None] + rng.normal(size=(patients, 20))
        outcome = cohorts.follow_up(0.8 * (stage - 2.5), rng)
        stage[rng.random(patients) < (1.0 if place == 2 else missing)] = np.nan
        made.append(cohorts.cohort(place, values, outcome, stage=stage, age=rng.normal(60, 10, patients)))
    result = run_uncalibrated(jo.Study.of_checked(made, covariates=["stage", "age"]), number, genes=10, **options)
    rows, table = result.metrics[result.metrics.adjusted_for == "stage, age"], result.multivariable_cox
    table = table[table.cohort != "C2"]
    truth = table.term.map({"stage": np.exp(0.8)}).fillna(1.0)
    return {
        ADJUSTED_RATIO: rejects(rows.hr_sd_adjusted_p),
        size("`hr_adjusted_p`, where genes mirror the stage"): rejects(rows.hr_adjusted_p),
        BEAT_CHART: any("the C-index was higher" in sentence for sentence in result.finding),
        coverage("The hazard ratios of `multivariable_cox`"): covers(table.hr_low, table.hr_high, truth),
    }


def known_truth(number: int, *, count: int, competing: float = 0.0, patients: int = 120, **options: Any) -> Answers:
    """Five of twenty genes matter. The truth is what each fitted model would achieve in endless new patients."""
    coefficients = pd.Series(np.repeat([EFFECT / np.sqrt(5), 0.0], [5, 15]), gene_names(20))
    study = cohorts.study(count, patients, coefficients.to_numpy(), np.random.default_rng(number), competing=competing)
    result = jo.validate(
        study,
        methods="centre",
        genes=6,
        horizon=HORIZON,
        metrics={"mine": cohorts.events_above_average},
        nulls=0,
        seed=number,
        jobs=1,
        progress=False,
        **{"bootstrap": 100, **options},
    )
    metrics, keys = result.metrics, [name for name in ("train", "test", "repeat", "fold") if name in result.metrics]
    population = Population(competing)
    signatures, scores = (dict(list(table.groupby(keys))) for table in (result.signatures, result.scores))
    truths, patients = [], []
    for _, row in metrics.iterrows():
        split = tuple(row[keys])
        weights = signatures[split].set_index("gene").weight
        correlation = weights @ coefficients[weights.index] / (np.linalg.norm(weights) * EFFECT)
        truths.append(_true_measures(population, correlation, np.linalg.norm(weights), scores[split], row))
        uncentred = study[row.test].expression.loc[scores[split]["sample"], weights.index] @ weights
        true_risk = np.interp(uncentred / np.linalg.norm(weights), population.SCORES, population.risk(correlation))
        patients.append(scores[split].assign(true_risk=true_risk))
    truth = pd.DataFrame(truths)
    truth["auc"] = truth.auc_ipcw
    # Ratios are averaged as logs.
    by_cohort = truth.groupby(metrics.test).mean()
    pooled = by_cohort.T @ metrics.groupby("test").events.sum() / metrics.events.sum()
    for values in (truth, pooled):
        values["hr_sd"], values["oe_ratio"] = np.exp(values["log_hr_sd"]), np.exp(values["log_oe_ratio"])

    answers: Answers = {FOUND: says_better_than_chance(result)}
    for row in single(result).itertuples():
        name = "value of a user's metric" if row.metric == "mine" else f"`{row.metric}`"
        answers[coverage(f"These cohorts' {name}")] = covers(row.these_low, row.these_high, pooled[row.metric])
        if row.design != "cv":
            ends = metrics[f"{row.metric}_low"], metrics[f"{row.metric}_high"]
            answers[coverage(f"A split's {name}")] = covers(*ends, truth[row.metric])
    if (metrics.design != "cv").all():
        answers[coverage("A split's `auc`")] = covers(metrics.auc_low, metrics.auc_high, truth.auc)
    answers[mean("The held-out calibration slope")] = metrics.calibration_slope
    answers[mean("Predicted less true risk")] = truth.excess_risk
    return answers | _curve_coverage(result, by_cohort.join(_true_risks_by_group(pd.concat(patients))))


def _true_measures(
    population: Population, correlation: float, spread: float, scores: pd.DataFrame, row: pd.Series
) -> dict[str, float]:
    truth = {name: population.measure(name, correlation) for name in ("c_index", "auc_ipcw", "log_hr_sd", "mine")}

    # The fitted model's risk is a smooth function of its score, which its test patients trace out.
    score, risk = scores.score.to_numpy(), scores[f"risk_{HORIZON:g}"].to_numpy()
    curve = np.polyfit(score, np.log(-np.log1p(-np.minimum(risk, 1 - 1e-12))), 2)
    predicted = -np.expm1(-np.exp(np.polyval(curve, spread * population.SCORES)))
    true = population.risk(correlation)
    truth["brier"] = np.mean(true * (1 - true) + (true - predicted) ** 2)
    truth["ipa"] = 1 - truth["brier"] / (true.mean() * (1 - true.mean()))
    truth["log_oe_ratio"], truth["excess_risk"] = np.log(true.mean() / predicted.mean()), np.mean(predicted - true)
    calibrated_per_sd = np.log(row.hr_sd) / row.calibration_slope * spread / score.std(ddof=1)
    truth["calibration_slope"] = truth["log_hr_sd"] / calibrated_per_sd
    truth["log_hr_sd"] *= score.std(ddof=1) / spread  # it is per SD of these patients' scores
    for threshold in (0.2, 0.3, 0.4, 0.5):
        truth[f"threshold {threshold}"] = np.mean((predicted >= threshold) * (true - threshold) / (1 - threshold))
    return truth


def _true_risks_by_group(patients: pd.DataFrame) -> pd.DataFrame:
    """Cohorts x the groups of the calibration curve."""
    rounds = {}
    for key, rows in patients.groupby(["cohort", "repeat" if "repeat" in patients else "train"]):
        members = risk_groups(rows[f"risk_{HORIZON:g}"].to_numpy(), 5)
        rounds[key] = ratio(members @ rows.true_risk.to_numpy(), members.sum(axis=1))
    return pd.DataFrame(rounds, [f"group {group}" for group in range(1, 6)]).T.groupby(level=0).mean()


def _curve_coverage(result: jo.Result, by_cohort: pd.DataFrame) -> Answers:
    truth = pd.concat([by_cohort, by_cohort.mean().to_frame("pooled").T]).stack()
    answers = {}
    for table, point, value in (
        (result.calibration, "group", "observed"),
        (result.decision_curve, "threshold", "net_benefit"),
    ):
        cohort = table.cohort.fillna("pooled")
        true = truth.reindex(list(zip(cohort, f"{point} " + table[point].astype(str), strict=True)))
        held = covers(table[f"{value}_low"], table[f"{value}_high"], true)
        answers[coverage(f"A cohort's curve of `{value}`")] = held[cohort != "pooled"]
        answers[coverage(f"The pooled curve of `{value}`")] = held[cohort == "pooled"]
    return answers


def unlike_cohorts(number: int, *, count: int) -> Answers:
    """One gene's log hazard ratio varies between cohorts, around 0.5 with a standard deviation of 0.25."""
    rng, made = np.random.default_rng(number), []
    for place in range(count):
        values = cohorts.expression(100, 2, rng)
        made.append(cohorts.cohort(place, values, cohorts.follow_up(rng.normal(0.5, 0.25) * values[:, 0], rng)))
    rows = single(run_uncalibrated(jo.Study.of_checked(made), number, signature={"given": {"g000": 1.0}}))
    row, new_cohorts = rows[rows.metric == "hr_sd"].iloc[0], np.exp(rng.normal(0.5, 0.25, 200))
    return {
        coverage("`hr_sd` for cohorts in general, where they differ"): covers(row.low, row.high, np.exp(0.5)),
        coverage("The prediction interval of `hr_sd`"): covers(row.prediction_low, row.prediction_high, new_cohorts),
    }


def permuted(number: int) -> Answers:
    study = cohorts.study(2, 40, np.zeros(20), np.random.default_rng(number))
    table = run_uncalibrated(study, number, genes=[3, 15], bootstrap=0, permutations=20).permutation_test
    return {size("The permutation test, for any of the models"): (table.adjusted_p <= 0.05).any()}


SCENARIOS = [
    Scenario("signal, 2 cohorts", partial(known_truth, count=2), 300),
    Scenario("signal, 3 cohorts, competing events", partial(known_truth, count=3, competing=0.5), 200),
    Scenario("signal, cv", partial(known_truth, count=1, patients=200, repeats=2), 150),
    Scenario("20 lists of noise", many_lists, 150),
    Scenario("10 equally good lists", partial(many_lists, lists=10, signal=1.0), 150),
    Scenario("random lists with true weights, genes alike", partial(outside_weights, equal=True), 200),
    Scenario("random lists with true weights, genes unlike", partial(outside_weights, equal=False), 200),
    Scenario("6 unlike cohorts", partial(unlike_cohorts, count=6), 200),
    Scenario("3 unlike cohorts", partial(unlike_cohorts, count=3), 200),
    Scenario("genes mirror the stage, 40% missing", partial(mirrored_stage, missing=0.4), 200),
    Scenario("genes mirror the stage, 10% missing", partial(mirrored_stage, missing=0.1), 150),
    Scenario("genes mirror the stage, a cohort lacks it", partial(mirrored_stage, missing=0.2, lacking=True), 150),
    Scenario("permutations", permuted, 100),
    Scenario("noise, 2 cohorts", partial(noise, count=2), 400),
    Scenario("noise, cv, 10 repeats", partial(noise, count=1, patients=120, genes=30, nulls=0), 150),
    Scenario("noise, 8 cohorts", partial(noise, count=8, patients=50), 200),
    Scenario("noise, 4 cohorts, pairwise", partial(noise, count=4, design="pairwise"), 150),
    Scenario("noise, 3 cohorts, external", partial(noise, count=3, train="C0"), 200),
    Scenario("noise, 3 cohorts, correlated genes", partial(noise, count=3, correlation=0.8), 200),
    Scenario("noise, cv, correlated genes", partial(noise, count=1, patients=120, repeats=3, correlation=0.8), 150),
    Scenario("noise, 4 cohorts, leave-two-out", partial(noise, count=4, design="leave-two-out"), 150),
]
