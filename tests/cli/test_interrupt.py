import subprocess
import sys

import pytest
from helpers import small_study

import jointomics as jo

# Runs the program, and presses Ctrl-C while the analysis has tasks in progress on its threads.
PROGRAM = """
import ctypes, signal, threading
from jointomics.cli.app import program
from jointomics.parallel.executor import Executor

def ctrl_c(*_):
    signal.raise_signal(signal.SIGINT)

def plainly():
    ctrl_c()

def inside_a_lock():
    event = threading.Event()
    event._cond._acquire_restore = ctrl_c  # the wait then fails with "release unlocked lock"
    event.wait(0)

def inside_a_finaliser():
    type("Garbage", (), dict(__del__=ctrl_c))()

def inside_a_callback_from_c():
    ctypes.CFUNCTYPE(None)(ctrl_c)()

def pressing_midway(*arguments, tasks=Executor.map, **options):
    answers = tasks(*arguments, **options)
    yield next(answers)
    {press}()
    yield from answers

Executor.map = pressing_midway
signal.signal(signal.SIGINT, signal.{handler})
program()
"""


def run(press, repeats, out, handler="default_int_handler"):
    arguments = ["validate", "example", "--design", "cv", "--repeats", str(repeats), "--jobs", "2", "--no-report"]
    code = PROGRAM.format(press=press, handler=handler)
    return subprocess.run(
        [sys.executable, "-c", code, *arguments, "--out", out], capture_output=True, text=True, check=False
    )


@pytest.mark.parametrize("press", ["plainly", "inside_a_lock", "inside_a_finaliser", "inside_a_callback_from_c"])
def test_an_interrupted_run_says_so_and_leaves_earlier_results(tmp_path, press):
    jo.validate(small_study(), genes=3, nulls=0, bootstrap=0).save(tmp_path, report=False)
    earlier = {path.name: path.read_text() for path in tmp_path.iterdir()}
    done = run(press, 100, tmp_path)
    assert done.returncode == 130, done.stderr
    assert "Interrupted" in done.stderr
    assert "Traceback" not in done.stderr
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == earlier


def test_a_job_in_the_background_of_a_script_goes_on(tmp_path):
    """The shell starts such a job with the signal ignored."""
    done = run("plainly", 1, tmp_path, handler="SIG_IGN")
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "metrics.tsv").exists()
