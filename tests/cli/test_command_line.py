import hashlib
import json
import os
import pty
import shutil
import subprocess
import sys

import pandas as pd
import pytest
from helpers import ROOT, cli

import jointomics as jo


def python(code, **keywords):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True, **keywords)


def test_validate_example_writes_what_python_returns(example, tmp_path):
    done = cli("validate", "example", "--no-report", "--jobs", 1, cwd=tmp_path)
    assert "GSE4335" in done.stdout
    assert "Note:" not in done.stdout
    expected = jo.validate(example)
    for name in ("metrics", "scores", "signatures", "nulls", "summary"):
        written = pd.read_csv(tmp_path / "results" / f"{name}.tsv", sep="\t").select_dtypes("number")
        pd.testing.assert_frame_equal(
            written,
            expected.tables[name][written.columns].replace("", None).astype(float),
            check_dtype=False,
            rtol=1e-12,
        )
    inputs = json.loads((tmp_path / "results" / "run.json").read_text())["inputs"]
    assert hashlib.sha256((ROOT / "data/breast/GSE1992_clinical.csv").read_bytes()).hexdigest() in inputs.values()


def test_quiet_says_nothing_on_standard_error(tmp_path):
    assert cli("validate", "example", "--test", "GSE1992", "--no-report", "--quiet", cwd=tmp_path).stderr == ""


def test_a_bad_output_folder_is_refused_before_the_study_is_read(tmp_path):
    (tmp_path / "file").write_text("mine")
    assert "not a folder" in cli("validate", "missing.toml", "--out", "file/results", cwd=tmp_path, status=2).stderr
    assert "missing.toml" in cli("validate", "missing.toml", cwd=tmp_path, status=2).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["file"]


def test_version_and_completion():
    assert cli("--version").stdout == f"jointomics {jo.__version__}\n"
    words = {"COMP_WORDS": "jointomics val", "COMP_CWORD": "1", "_JOINTOMICS_COMPLETE": "complete_bash"}
    assert cli(**words).stdout.split() == ["validate"]


def test_help_and_validate_import_nothing_slow():
    loaded = python("import sys, jointomics.cli.app; print(*sys.modules)").stdout.split()
    assert not {"numpy", "pandas", "numba", "rich"} & set(loaded)
    code = "import sys, jointomics as jo; repr(jo.validate('example', test='GSE1992', nulls=1)); print(*sys.modules)"
    assert not {"sklearn", "matplotlib", "scipy.stats", "joblib", "formulaic"} & set(python(code).stdout.split())


def test_every_public_name_exists_and_is_documented():
    assert [name for name in jo.__all__ if not getattr(jo, name).__doc__] == []


SMALL_JOB = "import jointomics as jo; print(jo.rank_within_samples([[5, 1]]).values.tolist())"


def test_kernels_compile_once_and_say_so(tmp_path):
    first, second = (python(SMALL_JOB, env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}) for _ in range(2))
    assert first.stderr.count("Compiling") == 1
    assert second.stderr == ""
    assert first.stdout == second.stdout == "[[0.25, -0.25]]\n"


def test_kernels_run_without_any_writable_folder(tmp_path):
    """Files stand where numba wants folders, which stops root too."""
    shutil.copytree(ROOT / "jointomics", tmp_path / "jointomics", ignore=shutil.ignore_patterns("__pycache__"))
    for package in tmp_path.rglob("__init__.py"):
        (package.parent / "__pycache__").touch()
    nowhere = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(tmp_path / "jointomics" / "__pycache__"))
    done = python(SMALL_JOB, cwd=tmp_path, env=os.environ | nowhere)
    assert "No folder is writable" in done.stderr
    assert done.stdout == "[[0.25, -0.25]]\n"


@pytest.mark.parametrize(("pause", "shown"), [(0.0, False), (0.6, True)])
def test_a_terminal_gets_a_progress_bar_on_long_work_only(pause, shown):
    code = (
        "import time; from jointomics.parallel.executor import Executor;"
        f"print(list(Executor(1, progress=True).map(lambda s, t: time.sleep(s) or t, {pause}, range(4))))"
    )
    screen, terminal = pty.openpty()
    done = subprocess.run(
        [sys.executable, "-c", code],
        stderr=terminal,
        stdout=subprocess.PIPE,
        check=True,
        env=os.environ | {"TERM": "xterm"},
    )
    os.write(terminal, b"end")
    assert (b"Working" in os.read(screen, 100_000)) == shown
    assert done.stdout == b"[0, 1, 2, 3]\n"
    os.close(screen)
    os.close(terminal)


def test_the_helper_of_a_first_run_compiles_the_measures(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    subprocess.run([sys.executable, "-m", "jointomics.cli.compile_ahead"], env=environment, check=True)
    kept = " ".join(path.name for path in tmp_path.rglob("*.nbi"))
    assert all(kernel in kept for kernel in ("nne_areas", "concordant_pairs", "_draw"))
