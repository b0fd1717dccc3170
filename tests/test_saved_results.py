import json
import shutil

import matplotlib.pyplot as plt
import pandas as pd
import pytest
from helpers import ROOT, small_cohort, small_study

import jointomics as jo
from jointomics.accounts import ACCOUNTS

STORED = ROOT / "tests" / "stored" / "result_folder_1"

ANALYSES = {
    "validate": lambda study: jo.validate(study, genes=[3, 5], nulls=20, bootstrap=50, horizon=[20, 40]),
    "added-value": lambda study: jo.added_value(study, test="007", bootstrap=50, subsamples=2),
    "classify": lambda study: jo.classify(study, test="007", horizon=30),
    "variance": lambda study: jo.variance(study, test="007"),
    "check": jo.check,
}


@pytest.fixture(scope="module")
def study():
    """With names that a careless reader would take for a number, a formula and a missing value."""
    return jo.Study([small_cohort(name) for name in ("007", "=1+1", "NA")], time_unit="months", covariates=["age"])


@pytest.mark.parametrize("analysis", ANALYSES)
def test_a_result_comes_back_as_it_was(study, analysis, tmp_path):
    result = ANALYSES[analysis](study)
    assert set(result.tables) <= set(ACCOUNTS[analysis].tables)  # or a clash would be found only after the work
    again = jo.read_result(result.save(tmp_path, report=False))
    assert (again.analysis, again.finding, again.notes) == (analysis, result.finding, result.notes)
    assert list(again.tables) == list(result.tables)
    for name, table in result.tables.items():
        found, expected = (frame.astype(object).where(frame.notna(), None) for frame in (again.tables[name], table))
        pd.testing.assert_frame_equal(found, expected.reset_index(drop=True), check_exact=True, obj=name)
    for cohort in study:
        pd.testing.assert_series_equal(again.study[cohort.name].time, cohort.time)


@pytest.mark.parametrize("analysis", ["validate", "added_value", "classify"])
def test_folders_of_format_1_open_whole(analysis):
    result = jo.read_result(STORED / analysis)
    files = sorted((STORED / analysis).glob("*.tsv"))
    assert sorted(result.tables) == sorted(path.stem for path in files)
    for path in files:
        expected = pd.read_csv(path, sep="\t")
        assert result.tables[path.stem].shape == expected.shape
        numbers = expected.dropna(axis=1, how="all").select_dtypes("number")
        pd.testing.assert_frame_equal(result.tables[path.stem][numbers.columns], numbers)
    assert result.settings.items() >= json.loads((STORED / analysis / "run.json").read_text())["settings"].items()
    assert result.study.names == ["A", "B", "C"]


def test_a_folder_of_format_1_is_plotted_with_its_study_and_replaced_by_a_rerun(tmp_path):
    result = jo.read_result(STORED / "validate", study=STORED / "study")
    assert jo.plots.kaplan_meier(result, cohort="A").lines
    assert jo.plots.forest(result).lines
    plt.close("all")
    folder = shutil.copytree(STORED / "validate", tmp_path / "results")
    jo.validate(small_study(), genes=3, nulls=0, bootstrap=0).save(folder, report=False)
    assert not (folder / "clinical_model.tsv").exists()


def test_a_folder_of_format_2_opens_whole():
    folder = STORED.with_name("result_folder_2")
    result = jo.read_result(folder)
    assert {*result.tables, "outcomes"} == {path.stem for path in folder.glob("*.tsv")}
    assert result.finding == json.loads((folder / "run.json").read_text())["finding"]
    assert jo.plots.kaplan_meier(result, cohort="A").lines
    plt.close("all")


def test_what_cannot_be_opened_is_explained(tmp_path):
    with pytest.raises(jo.InputError, match=r"no run\.json"):
        jo.read_result(tmp_path)
    folder = shutil.copytree(STORED / "validate", tmp_path / "results")
    jo.check(small_study()).save(folder, report=False)
    with pytest.raises(jo.InputError, match="'validate', 'check'"):
        jo.read_result(folder)
    (folder / "scores.tsv").unlink()
    with pytest.raises(jo.InputError, match=r"not whole.*scores\.tsv"):
        jo.read_result(folder, analysis="validate")
