import errno
import json
import os

import pandas as pd
import pytest
from helpers import small_study

import jointomics as jo
from jointomics.engine import result as result_module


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
    assert set(contents(tmp_path)) == {"mine.tsv", "run.json", *(f"{name}.tsv" for name in results[1].tables)}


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
