"""Fitting only the genes that might reach the top must change nothing at the top."""

import numpy as np
import pandas as pd
import pytest

import jointomics as jo
from jointomics.corrections.merged import Merged
from jointomics.engine.first_pass import first_passes
from jointomics.engine.gene_weights import JOINT_METHODS, Wanted, weigher_of
from jointomics.study.matrix import Matrix
from jointomics.study.outcome import Outcome

GENES = 2_100


def awkward_study(kind, seed=0):
    """Cohorts that differ in level, hazard and follow-up, with whole-number times."""
    rng, cohorts = np.random.default_rng(seed), []
    for number in range(3):
        x = rng.normal(size=(330, GENES))
        death = rng.exponential(30 * 2**number / np.exp(0.2 * x[:, :5].sum(axis=1)))
        censoring = rng.uniform(1, 60 * (1 + number), len(x))
        if kind == "skewed":
            x = np.exp(x * rng.uniform(0.2, 1.5, GENES)) * (rng.random(x.shape) < rng.uniform(0.01, 1, GENES))
        elif kind == "outliers":
            x[rng.integers(len(x), size=GENES), np.arange(GENES)] *= rng.choice([1, 10, 100], GENES)
        ids = [f"{number}-{row:03}" for row in range(len(x))]
        frame = pd.DataFrame(x + rng.normal(8, 1, GENES), ids).add_prefix("g")
        if kind == "lacking":
            frame = frame.loc[:, rng.random(GENES) < 0.92]
        outcome = Outcome(np.ceil(np.minimum(death, censoring)), death <= censoring)
        cohorts.append(jo.Cohort.of_checked(f"C{number}", Matrix.from_frame(frame), outcome=outcome))
    return jo.Study.of_checked(cohorts)


@pytest.mark.parametrize("kind", ["plain", "skewed", "outliers", "lacking"])
def test_the_top_genes_and_weights_are_those_of_the_whole_screen(kind):
    train = awkward_study(kind).view(shared_genes="most")
    wanted = Wanted(20, np.arange(len(train.genes)), np.array([700]))
    for method in ("zscore1", "zscore2", "combat", "rank"):
        weigher = weigher_of(Merged(JOINT_METHODS[method], train), train, stratify=False)
        quick, whole = weigher.on_everyone(wanted), weigher.every_gene()
        top = np.argsort(-whole.chi_squared, kind="stable")[:20]
        assert quick.strongest(wanted.pool, 20).tolist() == top.tolist()
        np.testing.assert_allclose(quick.weight[[*top, 700]], whole.weight[[*top, 700]], rtol=1e-10)
        assert np.isnan(quick.weight).any()
        if kind == "plain":
            assert np.isnan(quick.weight).mean() > 0.5
            assert np.corrcoef(quick.null_weight, whole.weight)[0, 1] > 0.995


@pytest.mark.parametrize("stratify", [False, True])
def test_a_folds_first_pass_is_close_to_the_screen_without_that_fold(stratify):
    train = awkward_study("plain").view()
    scaled, folds = Merged(JOINT_METHODS["zscore1"], train).train, np.arange(len(train)) % 3
    for fold, first in enumerate(first_passes(scaled, train, folds, stratify=stratify)):
        kept, strata = folds != fold, train.strata * stratify
        outcome = train.outcome[kept]
        exact = jo.cox_screen(scaled.matrix()[kept], outcome.time, outcome.event, strata=strata[kept], ties="breslow")
        np.testing.assert_allclose(first.z, exact.z, atol=0.15, rtol=0.08)


@pytest.mark.parametrize("stratify", [False, True])
def test_a_gene_is_screened_on_the_cohorts_that_have_it(stratify):
    study = awkward_study("lacking")
    train = study.view(shared_genes="most")
    merged = Merged(JOINT_METHODS["zscore2"], train)
    found = weigher_of(merged, train, stratify=stratify).every_gene()
    for gene in range(25):
        patients = merged.train.has[train.strata, gene]
        outcome, values = train.outcome[patients], merged.train.block([gene]).T[patients]
        alone = jo.cox_screen(values, outcome.time, outcome.event, strata=train.strata[patients] * stratify)
        assert (found.weight[gene], found.chi_squared[gene]) == pytest.approx((alone.coef[0], alone.lr[0]), rel=1e-7)
