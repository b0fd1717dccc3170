"""Quick seeded runs of simulations/claims. Each fails when the guard that it names is taken out."""

from functools import partial

import numpy as np
import pytest
from scipy.special import ndtr

from jointomics.engine.multiplicity import adjusted_p, flattery_of_top, p_of_being_top
from simulations.claims import validate as claims
from simulations.claims.frame import Scenario, coverage, measure, size


def measured(replicate, replicates, **options):
    table = measure(Scenario("quick", partial(replicate, **options), replicates))
    return table.set_index("claim").measured


def test_means_over_cohorts_are_widened_for_shared_patients():
    """With every gene in the model, the two directions of two cohorts are nearly one test."""
    found = measured(claims.noise, 80, count=2, patients=50, genes=40, nulls=0, bootstrap=50)
    assert found[claims.THESE_COHORTS.text] < 0.09


def test_means_over_folds_are_widened_for_shared_patients():
    found = measured(claims.noise, 25, count=1, patients=80, genes=40, repeats=2, nulls=0, bootstrap=50)
    assert found[claims.THESE_COHORTS.text] < 0.09


def test_the_finding_allows_for_the_number_of_models():
    assert measured(claims.many_lists, 6, lists=25)[claims.BEAT_CHANCE.text] <= 1 / 6


def test_genes_that_mirror_an_often_missing_stage_add_nothing_to_it():
    found = measured(claims.mirrored_stage, 8, missing=0.6, patients=300, bootstrap=50)
    assert found[claims.ADJUSTED_RATIO.text] < 0.2
    assert found[claims.BEAT_CHART.text] == 0


def test_random_lists_with_good_weights_do_not_beat_random_genes():
    assert measured(claims.outside_weights, 12, equal=True)[claims.RANDOM_GENES.text] < 0.15


def test_two_cohorts_are_enough_to_beat_chance_and_the_smoothed_auc_covers():
    found = measured(claims.known_truth, 10, count=2, patients=800, bootstrap=50)
    assert found[claims.FOUND.text] == 1
    assert found["A split's `auc`"] >= 0.85


def test_the_frame_judges_a_claim_by_its_monte_carlo_error():
    def replicate(number):
        return {size("fair"): number % 20 == 0, size("not"): [number % 5 == 0, np.nan], coverage("wide"): 1}

    table = measure(Scenario("made up", replicate, 200))
    assert table.measured.tolist() == [0.05, 0.2, 1]
    assert table.holds.tolist() == [True, False, True]


def test_adjustment_counts_independent_models_and_not_copies():
    deviations, z = np.random.default_rng(0).normal(size=(10, 20_000)), np.linspace(2.5, 0, 10)
    plain = 2 * ndtr(-2.5)
    assert adjusted_p(z, deviations)[0] == pytest.approx(1 - (1 - plain) ** 10, abs=0.006)
    assert adjusted_p(z, deviations[[0] * 10])[0] == pytest.approx(plain, abs=0.003)


def test_the_top_of_equal_models_is_flattered_by_the_expected_maximum_and_a_clear_winner_is_not():
    deviations = np.random.default_rng(0).normal(size=(10, 20_000))
    assert flattery_of_top(np.zeros(10), deviations) == pytest.approx(1.539, abs=0.02)
    clear = np.append(10.0, np.zeros(9))
    assert flattery_of_top(clear, deviations) < 0.02
    assert (p_of_being_top(clear, deviations) >= 0.05).tolist() == [True] + [False] * 9
