"""New patients' files as a colleague would hand them over."""

import numpy as np
import pandas as pd
import pytest
from helpers import small_cohort, small_study

import jointomics as jo

pytestmark = pytest.mark.filterwarnings("ignore::jointomics.errors.DataWarning")

NEW = small_cohort("New")


@pytest.fixture(scope="module")
def signature():
    return jo.fit(small_study(covariates=["age", "type"]), genes=4, with_covariates=True)


def scored(signature, clinical, patients=NEW.expression, **options):
    return jo.score(signature, patients, clinical=clinical, typical=True, horizon=24, **options)


@pytest.mark.parametrize("change", [lambda age: age / 10, lambda age: (age - age.mean()) / age.std()])
def test_a_covariate_in_a_larger_unit_or_centred_is_refused(signature, change):
    with pytest.raises(jo.InputError, match=r"'age'.*same unit"):
        scored(signature, NEW.clinical.assign(age=change(NEW.clinical.age)))


def test_names_and_categories_may_be_in_another_letter_case(signature):
    typed = NEW.clinical.assign(type=NEW.clinical.type.str.upper()).rename(columns=str.title)
    pd.testing.assert_frame_equal(scored(signature, typed), scored(signature, NEW.clinical))


def test_a_table_that_is_given_wins_over_the_cohorts_own(signature):
    older = NEW.clinical.assign(age=NEW.clinical.age + 10).rename_axis("sample")
    cohort = jo.Cohort("New", NEW.expression, NEW.clinical.rename_axis("sample"))
    pd.testing.assert_frame_equal(scored(signature, older, cohort), scored(signature, older))


def test_a_patient_needs_a_row_and_what_was_imputed_is_marked(signature):
    with pytest.raises(jo.InputError, match="no row for 'New-000'"):
        scored(signature, NEW.clinical[1:])
    gaps = NEW.clinical.assign(age=NEW.clinical.age[1:], type=["ductal", "unheard of", *NEW.clinical.type[2:]])
    assert scored(signature, gaps).imputed[:3].tolist() == ["age", "type", ""]
    assert "imputed" not in scored(signature, NEW.clinical)


def test_counts_of_a_panel_are_not_set_against_whole_libraries():
    source = small_cohort("A", genes=200)
    counts = np.round(2**source.expression)
    signature = jo.fit(jo.Study([jo.Cohort("A", counts, source.clinical, scale="counts")]), method="combat", genes=5)
    for basis in ({"like": "A"}, {"reference": counts}):
        with pytest.raises(jo.InputError, match="counts per million cannot be compared"):
            jo.score(signature, counts[signature.genes][:5], scale="counts", **basis)


def test_the_finding_on_a_saved_signature_speaks_of_the_cohorts_that_tested_it():
    study = small_study(covariates=["age"])
    result = jo.validate(study, signature=jo.fit(study, train=["A", "B"], genes=4), nulls=0)
    assert result.finding[0].startswith("In 1 held-out cohort,")
    assert any(sentence.endswith("not tested in A and B, on which it was trained.") for sentence in result.finding)
    assert "clinical" not in jo.plots.kaplan_meier(result, "C").get_title()


def test_risks_that_allow_for_other_causes_are_not_judged_without_them_in_silence():
    source = small_cohort("A", n=200)
    status = source.clinical.event.where(np.arange(200) % 5 > 0, 2)
    competing = jo.Cohort(
        "A", source.expression, source.clinical.assign(event=status), event_values=1, competing_values=2
    )
    result = jo.validate(jo.Study([NEW]), signature=jo.fit(jo.Study([competing]), genes=4), nulls=0, bootstrap=0)
    assert any("this study declares none" in note for note in result.notes)
