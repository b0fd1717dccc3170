import json

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, cli, small_cohort, small_study

import jointomics as jo

pytestmark = pytest.mark.filterwarnings("ignore:Groups are cut")

METHODS = ["zscore1", "zscore2", "combat", "meta", "rank", "centre"]
STORED = ROOT / "tests" / "stored"


@pytest.mark.parametrize("method", METHODS)
def test_a_saved_signature_scores_as_validate_does(example, method, tmp_path):
    expected = jo.validate(example, methods=method, test="GSE4335", nulls=0, bootstrap=0).scores
    jo.fit(example.with_cohorts(list(example)[:2]), method=method).save(tmp_path / "s.json")
    found = jo.score(tmp_path / "s.json", example["GSE4335"].expression.assign(extra=1.0).iloc[::-1, ::-1])
    pd.testing.assert_frame_equal(found, expected[["sample", "score", "group"]], check_exact=True)


@pytest.mark.parametrize("method", METHODS)
def test_one_patient_with_a_reference_scores_as_in_that_cohort(method):
    signature, new = jo.fit(small_study("AB"), method=method, genes=5), small_cohort("C").expression
    whole = jo.score(signature, new)
    for row in (0, 7):
        alone = jo.score(signature, new.iloc[[row]], reference=None if method == "rank" else new)
        pd.testing.assert_frame_equal(alone, whole.iloc[[row]].reset_index(drop=True), rtol=1e-13)


def test_a_cohort_too_small_to_scale_is_refused_with_the_remedies():
    with pytest.raises(jo.InputError, match=r"at least 10.*has 9.*--reference.*--method rank"):
        jo.score(jo.fit(small_study(), genes=5), small_cohort("N").expression[:9])


@pytest.mark.parametrize("method", ["zscore1", "combat"])
def test_missing_genes_are_counted_and_leave_the_cut_in_place(method):
    signature, new = jo.fit(small_study(), method=method, genes=3), small_cohort("N", n=400).expression
    with pytest.warns(jo.DataWarning) as caught:
        found = jo.score(signature, new.drop(columns=signature.genes[0]))
    assert "2 of 3 genes" in str(caught[0].message)
    assert 0.35 < (found.group == "high").mean() < 0.65
    with pytest.raises(jo.InputError, match=r"only 1 of 3 genes.*50%"):
        jo.score(signature, new.drop(columns=signature.genes[:2]))


def test_a_method_that_needs_the_new_cohort_cannot_be_saved():
    with pytest.raises(jo.InputError, match="cannot be saved"):
        jo.fit(small_study(), method="combat-joint")


@pytest.mark.parametrize("method", ["combat", "meta", "rank", "zscore1"])
def test_format_1_loads_for_ever(method):
    """Never regenerate these files: they stand for the ones that users have stored."""
    expected = pd.read_csv(STORED / "format_1_scores.tsv", sep="\t").query("method == @method")
    found = jo.score(STORED / f"format_1_{method}.json", STORED / "format_1_patients.tsv")
    np.testing.assert_allclose(found.score, expected.score, rtol=1e-12)
    assert found.group.tolist() == expected.group.tolist()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 2}, "format 2.*Upgrade"),
        ({"format": None}, "no format number"),
        ({"weights": [1]}, "weights should be 3 finite"),
        ({"cut": None}, "cut should be"),
        ({"target": None}, "not a whole signature"),
        ({"method": "other"}, "unknown"),
        ({"genes": ["x", "y", "z"]}, "do not include"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(change, message, tmp_path):
    (tmp_path / "s.json").write_text(json.dumps(json.loads((STORED / "format_1_combat.json").read_text()) | change))
    with pytest.raises(jo.InputError, match=message):
        jo.read_signature(tmp_path / "s.json")


def test_no_truncation_of_a_file_is_accepted(tmp_path):
    text = (STORED / "format_1_combat.json").read_text()
    for length in range(0, len(text) - 2, 37):
        (tmp_path / "s.json").write_text(text[:length])
        with pytest.raises(jo.InputError, match="not a whole signature"):
            jo.read_signature(tmp_path / "s.json")


def test_fit_and_score_one_patient_from_the_command_line(example, tmp_path):
    cohort = ROOT / "data" / "breast" / "GSE4335_expression.tsv.gz"
    example["GSE4335"].expression.iloc[[3]].T.to_csv(tmp_path / "one.csv")
    cli("fit", "example", "--method", "combat", "--out", "s.json", cwd=tmp_path)
    assert "--reference" in cli("score", "s.json", "one.csv", "--out", "one.tsv", cwd=tmp_path, status=2).stderr
    assert "inputs" in cli("score", "s.json", "one.csv", "--out", "one.csv", cwd=tmp_path, status=2).stderr
    cli("score", "s.json", "one.csv", "--reference", cohort, "--out", "one.tsv", cwd=tmp_path)
    expected = jo.score(jo.fit(example, method="combat"), example["GSE4335"]).iloc[[3]].reset_index(drop=True)
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "one.tsv", sep="\t"), expected, rtol=1e-12)
