import errno
import json
import os
import subprocess
import sys
from dataclasses import replace

import pandas as pd
import pytest
from helpers import cli, small_study

import jointomics as jo
from jointomics.engine import result as result_module
from jointomics.io.atomic import check_folder, replacing_file
from jointomics.io.result_tables import save_table


@pytest.fixture(scope="module")
def results():
    return [
        jo.validate(small_study(), methods="meta", genes=genes, nulls=5, bootstrap=draws)
        for genes, draws in ((3, 50), (5, 0))
    ]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_tables_keep_every_digit(results, tmp_path):
    results[0].save(tmp_path / "new" / "folder", report=False)
    read = pd.read_csv(tmp_path / "new" / "folder" / "scores.tsv", sep="\t", float_precision="round_trip")
    pd.testing.assert_frame_equal(read, results[0].scores, check_exact=True)
    record = json.loads((tmp_path / "new" / "folder" / "run.json").read_text())
    assert record["settings"]["genes"] == [3]
    assert record["versions"]["jointomics"] == jo.__version__


def test_a_rerun_removes_its_outdated_files_and_nothing_else(results, tmp_path):
    (tmp_path / "mine.tsv").write_text("keep")
    results[0].save(tmp_path, report=False)
    assert "cohort_metrics.tsv" in contents(tmp_path)
    results[1].save(tmp_path, report=False)
    assert set(contents(tmp_path)) == {
        "mine.tsv",
        "run.json",
        "outcomes.tsv",
        *(f"{name}.tsv" for name in results[1].tables),
    }


@pytest.mark.parametrize(
    ("fault", "raised"),
    [(OSError(errno.ENOSPC, "No space left"), jo.InputError), (KeyboardInterrupt(), KeyboardInterrupt)],
)
def test_a_failure_at_any_step_leaves_earlier_results_whole(results, tmp_path, monkeypatch, fault, raised):
    results[0].save(tmp_path, report=False)
    before = contents(tmp_path)
    steps = [(result_module, "write_table", 3), (os, "fsync", 2), *((os, "replace", n) for n in range(1, 16))]
    for owner, name, failing_call in steps:
        real, calls = getattr(owner, name), iter(range(1, 1000))

        def failing(*arguments, real=real, calls=calls, failing_call=failing_call):
            if next(calls) == failing_call:
                raise fault
            return real(*arguments)

        with monkeypatch.context() as patch:
            patch.setattr(owner, name, failing)
            with pytest.raises(raised):
                results[1].save(tmp_path, report=False)
        assert contents(tmp_path) == before


def test_a_folder_in_the_way_is_refused_and_kept(results, tmp_path):
    (tmp_path / "scores.tsv").mkdir()
    with pytest.raises(jo.InputError, match=r"scores\.tsv.*folder"):
        results[0].save(tmp_path, report=False)
    assert [path.name for path in tmp_path.iterdir()] == ["scores.tsv"]


@pytest.fixture(scope="module")
def other_analysis():
    return jo.added_value(small_study("AB", covariates=["age"]), test="B", bootstrap=0)


def test_two_analyses_share_a_folder_and_each_rerun_replaces_only_its_own(results, other_analysis, tmp_path):
    results[0].save(tmp_path, report=False)
    first = contents(tmp_path)
    other_analysis.save(tmp_path, report=False)
    both = contents(tmp_path)
    assert first.items() <= both.items()
    record = json.loads(both["added_value_run.json"])
    assert record["analysis"] == "added-value"
    assert set(record["files"]) == both.keys() - first.keys()

    other_analysis.save(tmp_path, report=False)
    assert contents(tmp_path).keys() == both.keys()
    results[1].save(tmp_path, report=False)
    assert {name: both[name] for name in record["files"]}.items() <= contents(tmp_path).items()


@pytest.mark.parametrize("name", ["summary.tsv", "report.html", "run.json", "Summary.TSV"])
def test_a_users_file_is_never_replaced(results, tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(jo.InputError, match=name):
        results[0].save(tmp_path)
    assert contents(tmp_path) == {name: b"mine"}


def test_a_result_that_the_user_edited_is_theirs(results, tmp_path):
    results[0].save(tmp_path, report=False)
    (tmp_path / "metrics.tsv").write_text("with my remarks")
    with pytest.raises(jo.InputError, match=r"metrics\.tsv.*changed since"):
        results[1].save(tmp_path, report=False)


def test_the_command_refuses_before_it_reads_the_study(tmp_path):
    (tmp_path / "report.html").write_text("mine")
    assert "report.html" in cli("validate", "no-such-study", "--out", ".", cwd=tmp_path, status=2).stderr


def test_an_earlier_result_that_is_now_an_input_stays(results, tmp_path):
    results[0].save(tmp_path, report=False)
    reading_it = replace(results[1], inputs={str(tmp_path / "signatures.tsv"): ""})
    with pytest.raises(jo.InputError, match="one of the inputs"):
        reading_it.save(tmp_path, report=False)


def test_a_single_file_does_not_replace_an_analysiss_result(results, tmp_path):
    results[0].save(tmp_path, report=False)
    with pytest.raises(jo.InputError, match="results of validate"):
        save_table(results[0].metrics, tmp_path / "scores.tsv")


@pytest.mark.parametrize("name", ["t.tsv", "t.CSV", "t.csv.gz", "t", "t.parquet"])
def test_a_table_has_the_format_of_its_name(tmp_path, name):
    table = pd.DataFrame({"gene": ["A", "B"], "z": [0.1, -2.0]})
    save_table(table, tmp_path / name)
    if name.endswith("parquet"):
        read = pd.read_parquet(tmp_path / name)
    else:
        read = pd.read_csv(tmp_path / name, sep="," if "csv" in name.lower() else "\t")
    pd.testing.assert_frame_equal(read, table)


@pytest.mark.parametrize("name", ["t.xlsx", "t.zst", "t.json", "t.parquet.gz"])
def test_a_format_that_cannot_be_written_is_refused(tmp_path, name):
    with pytest.raises(jo.InputError, match=r"\.tsv or \.csv"):
        save_table(pd.DataFrame({"a": [1]}), tmp_path / name)
    assert not contents(tmp_path)


KILLED_WRITER = """
import os, sys
from jointomics.io.atomic import replacing_files

real, calls = os.replace, iter(range(99))
os.replace = lambda *paths: os._exit(9) if next(calls) == int(sys.argv[2]) else real(*paths)
with replacing_files(sys.argv[1]) as scratch:
    for name in "ab":
        (scratch / name).write_text("new")
"""


@pytest.mark.parametrize(("renames", "survivor"), [(0, b"old"), (1, b"old"), (2, b"new"), (3, b"new")])
def test_after_a_kill_the_next_run_finds_one_whole_set_and_no_hidden_folder(tmp_path, renames, survivor):
    for name in "ab":
        (tmp_path / name).write_text("old")
    assert subprocess.run([sys.executable, "-c", KILLED_WRITER, tmp_path, str(renames)], check=False).returncode == 9
    assert list(tmp_path.glob(".jointomics-*"))
    check_folder(tmp_path)
    assert contents(tmp_path) == {"a": survivor, "b": survivor}


def test_a_living_writer_is_left_alone(tmp_path):
    with replacing_file(tmp_path / "slow") as scratch:
        scratch.write_text("slow")
        save_table(pd.DataFrame({"a": [1]}), tmp_path / "quick.tsv")
    assert contents(tmp_path).keys() == {"slow", "quick.tsv"}


def test_a_private_file_stays_private_and_a_read_only_one_stays(tmp_path):
    path = tmp_path / "genes.tsv"
    path.write_text("old")
    path.chmod(0o600)
    mode = path.stat().st_mode
    save_table(pd.DataFrame({"a": [1]}), path)
    assert path.stat().st_mode == mode
    path.chmod(0o444)
    with pytest.raises(jo.InputError, match="read-only"):
        save_table(pd.DataFrame({"a": [2]}), path)
    assert path.read_text() == "a\n1\n"
