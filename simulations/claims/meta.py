"""``meta``: false discovery rates, intervals, gene sets, and the naming of a cohort that runs against the rest."""

from functools import partial

import numpy as np
import pandas as pd

import jointomics as jo
from jointomics.meta_analysis.gene_table import gene_table
from jointomics.study.matrix import Matrix
from jointomics.study.outcome import Outcome
from simulations.claims.frame import Scenario, coverage, covers, power, rejects, size

FDR_IN_GENERAL = size("`hr_random_fdr`: false discoveries")
FDR_HERE = size("`fdr` and `hr_fixed_fdr`: false discoveries, without heterogeneity")
RANDOM_P = size("`hr_random_p`")
RANDOM_POWER = power("`hr_random_fdr` finds a true gene")
RANDOM_INTERVAL = coverage("`hr_random`")
PREDICTION = coverage("`hr_random_pi`: a new cohort's effect")
SET_P = size("`p` of a gene set")
FALSELY_AGAINST = size("A cohort runs against the others")
RIGHTLY_AGAINST = power("A cohort with its status reversed is named")

PATIENTS, MODULES = 150, 10


def from_estimates(cohorts, i2, number, *, genes=2000, true_share=0.1, spread=0.0):
    """Normal estimates around known effects. ``spread`` is the SD of log tau over the genes."""
    rng = np.random.default_rng([number, cohorts, genes])
    se = 1 / np.sqrt(rng.uniform(30, 120, cohorts)) * rng.uniform(0.9, 1.1, (genes, cohorts))
    tau = np.sqrt(i2 / (1 - i2) * np.mean(se**2)) * np.exp(rng.normal(-(spread**2), spread, genes))
    effect = (np.arange(genes) < true_share * genes) * rng.choice([-0.5, 0.5], genes)
    coef = rng.normal(rng.normal(effect[:, None], tau[:, None], (genes, cohorts)), se)
    table = gene_table(pd.RangeIndex(genes), [f"c{cohort}" for cohort in range(cohorts)], coef, se, None)
    answers = _of_random_effects(table, effect, rng.normal(effect, tau))
    if not i2:
        answers[FDR_HERE] = [_false_share(table[column], effect) for column in ("fdr", "hr_fixed_fdr")]
    return answers


def _of_random_effects(table, effect, in_new_cohort):
    log = np.log(table.filter(regex="^hr_random.*(low|high)$"))
    return {
        FDR_IN_GENERAL: _false_share(table["hr_random_fdr"], effect),
        RANDOM_P: rejects(table["hr_random_p"][effect == 0]),
        RANDOM_POWER: rejects(table["hr_random_fdr"][effect != 0]),
        RANDOM_INTERVAL: covers(log["hr_random_low"], log["hr_random_high"], effect),
        PREDICTION: covers(log["hr_random_pi_low"], log["hr_random_pi_high"], in_new_cohort),
    }


def _false_share(fdr, effect):
    found = fdr.to_numpy() < 0.05
    return np.count_nonzero(found & (effect == 0)) / max(np.count_nonzero(found), 1)


def modular_study(rng, effects, correlation, *, genes=200, reversed_status=()):
    """Genes follow their module's activity, which acts on the hazard. ``effects`` is cohorts x modules."""
    cohorts = []
    for number, effect in enumerate(effects):
        activity = rng.normal(size=(PATIENTS, len(effect)))
        noise = rng.normal(size=(PATIENTS, genes))
        values = np.sqrt(correlation) * activity[:, np.arange(genes) % len(effect)] + np.sqrt(1 - correlation) * noise
        death, censoring = rng.exponential(np.exp(-activity @ effect)), rng.uniform(0, 2, PATIENTS)
        event = (death <= censoring) != (number in reversed_status)
        ids = [f"c{number}-{patient:03}" for patient in range(PATIENTS)]
        matrix = Matrix.from_frame(pd.DataFrame(values, ids).add_prefix("g"))
        outcome = Outcome(np.minimum(death, censoring), event)
        cohorts.append(jo.Cohort.of_checked(f"c{number}", matrix, pd.DataFrame(index=matrix.samples), outcome=outcome))
    return jo.Study.of_checked(cohorts)


def _meta(study, **options):
    return jo.meta(study, keep_duplicates=True, jobs=1, **options)


def from_patients(cohorts, tau, number):
    """Correlated genes, whose modules have no effect on average but some in each cohort."""
    rng = np.random.default_rng([number, cohorts])
    table = _meta(modular_study(rng, rng.normal(0, tau, (cohorts, 2 * MODULES)), 0.5, genes=400))
    return {
        FDR_IN_GENERAL: _false_share(table["hr_random_fdr"], np.zeros(len(table))),
        RANDOM_P: rejects(table["hr_random_p"]),
        FALSELY_AGAINST: np.nan if tau else _names_a_cohort(table, ""),
    }


def gene_sets(correlation, number):
    rng = np.random.default_rng(number)
    study = modular_study(rng, np.zeros((3, MODULES)), correlation)
    sets = {f"set{module}": [f"g{gene}" for gene in range(module, 200, MODULES)] for module in range(MODULES)}
    table = _meta(study, gene_sets=sets)
    return {SET_P: rejects(table["p"]), FALSELY_AGAINST: _names_a_cohort(table, "")}


def one_reversed(cohorts, number):
    rng = np.random.default_rng([number, cohorts])
    effects = np.tile(np.resize([0.5, -0.5, 0, 0, 0], MODULES), (cohorts, 1))
    return {RIGHTLY_AGAINST: _names_a_cohort(_meta(modular_study(rng, effects, 0.5, reversed_status=[0])), "c0 ")}


def _names_a_cohort(table, start):
    return any(sentence.startswith(start) and " against " in sentence for sentence in table.attrs["finding"])


SCENARIOS = [
    *(
        Scenario(f"{cohorts} cohorts, I² {i2}", partial(from_estimates, cohorts, i2), 100)
        for cohorts in (2, 3, 5, 10)
        for i2 in (0, 0.4, 0.8)
    ),
    Scenario("3 cohorts, I² 0.5, tau varies by gene", partial(from_estimates, 3, 0.5, spread=0.7), 100),
    Scenario("3 cohorts, I² 0.5, no true gene", partial(from_estimates, 3, 0.5, genes=500, true_share=0), 400),
    Scenario("3 cohorts, I² 0.5, 10 genes", partial(from_estimates, 3, 0.5, genes=10), 400),
    Scenario("3 cohorts, I² 0.8, 50 genes", partial(from_estimates, 3, 0.8, genes=50), 400),
    *(Scenario(f"correlated genes, tau {tau}", partial(from_patients, 3, tau), 150) for tau in (0, 0.2)),
    *(Scenario(f"gene sets, correlation {r}", partial(gene_sets, r), 150) for r in (0, 0.9)),
    *(Scenario(f"{cohorts} cohorts, one reversed", partial(one_reversed, cohorts), 40) for cohorts in (3, 6)),
]
