"""What a mean over cohorts must not hide."""

import numpy as np
import pandas as pd
from helpers import small_cohort, small_study

import jointomics as jo
from jointomics.report.formatting import interval
from jointomics.study.outcome import Outcome

QUICK = {"methods": "centre", "genes": 3, "nulls": 0, "bootstrap": 100, "jobs": 1}


def finding(study, **options):
    return " ".join(jo.validate(study, **QUICK | options).finding)


def test_risks_that_are_wrong_in_both_directions_are_shown_by_cohort():
    cohorts = [
        cohort.with_outcome(Outcome(cohort.outcome.time * stretch, cohort.outcome.event))
        for cohort, stretch in zip(small_study(), (0.4, 1, 2.5), strict=True)
    ]
    text = finding(jo.Study(cohorts), horizon=15)
    lowest, highest = text.split("observed over expected ran from ")[1].split(" in C to ")
    assert float(lowest[:4]) < 0.7
    assert float(highest[:4]) > 1.4


def test_a_cohort_that_the_estimate_leaves_out_is_named():
    assert "leaves out Few" in finding(jo.Study([*small_study("AB"), small_cohort("Few", n=3)]))
    assert "leaves out" not in finding(small_study())


def test_a_panel_that_starves_a_split_of_genes_is_named():
    wide = [small_cohort(name, genes=60) for name in "AB"]
    text = finding(jo.Study([*wide, small_cohort("Panel", n=30, genes=4)]))
    assert "Testing 'Panel' left as few as 4 genes to choose from, against 60 elsewhere" in text


def test_the_gain_over_the_chart_is_given_and_a_long_name_is_set_off():
    result = jo.validate(small_study(covariates=["age"]), **QUICK | {"learner": "cox", "nulls": 20})
    row = result.summary.query("versus == 'clinical' and metric == 'c_index'").iloc[0]
    gain = interval(row.these_estimate, row.these_low, row.these_high, 3)
    assert f"For 'centre, cox', the gain over the clinical model's C-index was {gain}." in result.finding
    assert "null_rival_auc" in str(result)


def test_of_many_models_the_one_described_is_said_to_be_the_first():
    assert "it is 'centre, 2 genes', the first one listed" in finding(small_study(), genes=range(2, 9))


def test_a_tiny_cohort_takes_no_gene_from_a_meta_analysis():
    tiny = small_cohort("Tiny", n=4)
    tiny = tiny.with_outcome(Outcome(np.arange(1.0, 5), np.array([True, False, False, False])))
    with_tiny, without = (
        jo.fit(jo.Study([*small_study("AB"), *more]), method="meta", genes=25) for more in ([tiny], [])
    )
    pd.testing.assert_frame_equal(with_tiny.table, without.table)
    assert "Tiny has too few events to be screened on its own" in with_tiny.training["notes"]


def test_the_finding_says_that_test_expression_was_used_whatever_the_method_is_called():
    result = jo.validate(small_study(), methods={"mine": "combat-joint"}, genes=3, nulls=0)
    assert any(sentence.startswith("With mine, the test patients' expression") for sentence in result.finding)
