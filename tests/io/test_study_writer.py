import tomllib

import numpy as np
import pandas as pd
import pytest
from helpers import cli, small_cohort

import jointomics as jo


def assert_same_study(read, study):
    assert read.names == study.names
    for name in ("time_unit", "max_follow_up", "covariates", "levels"):
        assert getattr(read, name) == getattr(study, name)
    for got, cohort in zip(read, study, strict=True):
        pd.testing.assert_frame_equal(got.expression, cohort.expression, check_exact=True)
        np.testing.assert_array_equal(got.outcome.structured(), cohort.outcome.structured())
        np.testing.assert_array_equal(got.clinical[study.covariates], cohort.clinical[study.covariates])
        assert got.note == cohort.note


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_validating_the_written_study_equals_the_result_in_memory(tmp_path):
    options = ["--samples", 60, "--samples", 45, "--genes", 40, "--correlation", 0.3, "--batch-shift", 40, "--seed", 4]
    cli("simulate", "--out", tmp_path, *options, "--shape", 0.3, "--shape", 2, "--scale", 9, "--scale", 0.1)
    study = jo.simulate(
        samples=[60, 45], genes=40, correlation=0.3, batch_shift=40, seed=4, shape=(0.3, 2), scale=(9, 0.1)
    )
    written, in_memory = (jo.validate(s, genes=6, nulls=20, bootstrap=0) for s in (tmp_path, study))
    pd.testing.assert_frame_equal(written.metrics, in_memory.metrics, check_exact=True)
    truth = pd.read_csv(tmp_path / "truth.tsv", sep="\t", float_precision="round_trip")
    pd.testing.assert_frame_equal(truth, study.truth, check_exact=True)
    cohorts = tomllib.loads((tmp_path / "study.toml").read_text())["cohorts"]
    assert [(keys["time_unit"], keys["scale"]) for keys in cohorts.values()] == [("years", "log")] * 2


def test_the_command_has_every_option_and_default_of_the_function():
    from inspect import signature

    from jointomics.cli.commands.simulate import simulate

    command, function = signature(simulate).parameters, signature(jo.simulate).parameters
    assert command.keys() - {"out", "quiet"} == function.keys()
    assert all(command[name].default in (None, option.default) for name, option in function.items())


@pytest.mark.parametrize("seed", range(5))
def test_simulated_studies_come_back_exactly(tmp_path, seed):
    study = jo.simulate(
        samples=[12, 30], genes=25, missing_genes=0.1, covariates=2, shape=0.2, true_genes=seed, seed=seed
    )
    assert_same_study(jo.read_study(jo.write_study(study, tmp_path)), study)


def test_awkward_names_layers_and_patients_come_back(tmp_path):
    source = small_cohort("A", n=12, genes=5)
    expression = source.expression.set_axis(["=SUM(A1)", 'a "b"', "x,y", "é", "-g"], axis=1)
    clinical = source.clinical.rename(columns={"time": "os", "event": "dead", "er": "sample"})
    keywords = {"time": "os", "event": "dead", "layers": {"cn": source.expression[:7]}}
    keywords |= {"patient": np.arange(12) // 2, "all_samples": True}
    cohorts = [jo.Cohort(name, expression, clinical, **keywords, note='"x"\ny') for name in ("../a b", "../A_b", "é")]
    study = jo.Study(cohorts, max_follow_up=30, covariates=["sample", "type"], levels={"M1": "sample"})
    read = jo.read_study(jo.write_study(study, tmp_path / "out"))
    assert_same_study(read, study)
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    assert read["é"].patient.astype(int).tolist() == (np.arange(12) // 2).tolist()
    pd.testing.assert_frame_equal(read["é"].layers["cn"].frame(), source.expression[:7], check_exact=True)


def test_a_study_without_outcomes_comes_back(tmp_path):
    expression = small_cohort("A").expression
    [read] = jo.read_study(jo.write_study(jo.Study([jo.Cohort("A", expression)]), tmp_path), outcomes=None)
    assert read.outcome is None
    pd.testing.assert_frame_equal(read.expression, expression, check_exact=True)


def test_an_earlier_study_is_replaced_whole_and_other_files_stay(tmp_path):
    jo.write_study(jo.simulate(genes=6), tmp_path / "a")
    (tmp_path / "a" / "notes.txt").write_text("mine")
    for folder in "ab":
        jo.write_study(jo.simulate(genes=6, cohorts=2, seed=1), tmp_path / folder)
    assert contents(tmp_path / "a") == contents(tmp_path / "b") | {"notes.txt": b"mine"}


@pytest.mark.parametrize("name", ["study.toml", "cohort1_clinical.csv", "truth.tsv"])
def test_a_users_file_is_never_overwritten(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(jo.InputError, match=name):
        jo.write_study(jo.simulate(genes=6), tmp_path)
    assert contents(tmp_path) == {name: b"mine"}


def test_the_source_of_the_expression_is_never_overwritten(tmp_path):
    jo.write_study(jo.simulate(genes=6), tmp_path)
    before = contents(tmp_path)
    with pytest.raises(jo.InputError, match="one of the inputs"):
        jo.write_study(jo.simulate(expression=tmp_path), tmp_path)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("name", ["study.toml", "cohort1_clinical.csv", "truth.tsv"])
def test_a_file_that_was_edited_since_is_the_user_s(tmp_path, name):
    jo.write_study(jo.simulate(genes=6), tmp_path)
    (tmp_path / name).write_text((tmp_path / name).read_text() + "# mine\n")
    before = contents(tmp_path)
    with pytest.raises(jo.InputError, match=f"{name}.* changed since"):
        jo.write_study(jo.simulate(genes=6, seed=1), tmp_path)
    assert contents(tmp_path) == before


def test_an_edited_file_that_is_not_in_the_way_stays(tmp_path):
    jo.write_study(jo.simulate(genes=6), tmp_path)
    (tmp_path / "cohort4_clinical.csv").write_text("mine")
    jo.write_study(jo.simulate(genes=6, cohorts=2), tmp_path)
    assert [path.name for path in tmp_path.glob("cohort[34]*")] == ["cohort4_clinical.csv"]


def test_a_study_of_0_1_0_is_replaced_although_it_has_no_checksums(tmp_path):
    heading = "# Written by jointomics. Writing another study to this folder replaces these files:"
    (tmp_path / "study.toml").write_text(f"{heading}\n# study.toml old_expression.tsv truth.tsv\n\n[cohorts.old]\n")
    for name in ("old_expression.tsv", "truth.tsv"):
        (tmp_path / name).write_text("old")
    jo.write_study(jo.simulate(genes=6), tmp_path)
    assert b"old" not in contents(tmp_path).values()
