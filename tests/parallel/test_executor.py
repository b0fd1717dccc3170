import json
import logging
import os
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pytest
from distributed import Client, LocalCluster
from helpers import cli, small_study
from pandas.testing import assert_frame_equal
from threadpoolctl import threadpool_info, threadpool_limits

import jointomics as jo
from jointomics.parallel.executor import Executor
from jointomics.parallel.threads import in_blocks, thread_budget, workers


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with (
        LocalCluster(**options, worker_dashboard_address="127.0.0.1:0") as cluster,
        Client(cluster, set_as_default=False) as connected,
    ):
        yield connected


@pytest.mark.parametrize("where", ["threads", "processes", "cluster"])
def test_a_task_uses_one_thread_even_where_it_could_spread(where, request):
    def task(shared, number):
        from threadpoolctl import threadpool_info

        used = set(in_blocks(lambda block: threading.get_ident(), 50, 1))
        return shared[number], len(used), {p["num_threads"] for p in threadpool_info() if p["user_api"] == "blas"}

    executor = Executor(2, client=request.getfixturevalue("client") if where == "cluster" else None)
    with threadpool_limits(2, "blas"):
        answers = list(executor.map(task, np.arange(4) * 10, range(4), processes=where == "processes"))
        assert blas_threads() == {2}
    assert answers == [(10 * number, 1, {1}) for number in range(4)]


def test_the_shared_data_reach_each_worker_once(client):
    def task(shared, number):
        return os.getpid(), shared.setdefault("copy", number)

    answers = set(Executor(client=client).map(task, {}, range(40)))
    assert len(answers) == len({process for process, _ in answers})


ANALYSES = {
    "validate": lambda **where: jo.validate(small_study(covariates=["age"]), genes=5, nulls=20, **where),
    "added-value": lambda **where: jo.added_value(small_study(covariates=["age"]), test="A", subsamples=3, **where),
    "classify": lambda **where: jo.classify(small_study(covariates=["age", "er"]), horizon=30, **where),
    "variance": lambda **where: jo.variance(small_study("A", covariates=["age"]), **where),
}


def assert_same(found, expected):
    assert list(found.tables) == list(expected.tables)
    for name, table in expected.tables.items():
        assert_frame_equal(found.tables[name], table, check_exact=True, obj=name)


@pytest.mark.parametrize("analysis", ANALYSES.values(), ids=list(ANALYSES))
def test_a_cluster_gives_the_local_results(client, analysis):
    assert_same(analysis(client=client), analysis(jobs=1))


def test_the_command_line_takes_a_schedulers_address(client, tmp_path):
    for out, where in {"local": [], "cluster": ["--scheduler", client.scheduler.address]}.items():
        cli("validate", "example", "--test", "GSE1992", "--no-report", "--out", tmp_path / out, *where)
    assert (tmp_path / "cluster" / "metrics.tsv").read_text() == (tmp_path / "local" / "metrics.tsv").read_text()


def test_results_survive_a_worker_that_dies_midway(client, tmp_path):
    from sksurv.linear_model import CoxPHSurvivalAnalysis

    here = os.getpid()

    class Fatal(CoxPHSurvivalAnalysis):
        def fit(self, x, y):
            for attempt in range(3):
                if os.getpid() != here and not (tmp_path / str(attempt)).exists():
                    (tmp_path / str(attempt)).touch()
                    if attempt == 2:
                        os.kill(os.getpid(), signal.SIGKILL)
                    break
            return super().fit(x, y)

    options = {"genes": 3, "learner": Fatal(), "nulls": 10, "design": "pairwise"}
    assert_same(jo.validate(small_study(), client=client, **options), jo.validate(small_study(), jobs=1, **options))
    assert (tmp_path / "2").exists()


def test_a_bad_address_is_named():
    with pytest.raises(jo.InputError, match="No Dask scheduler answers at 'nonsense://"):
        jo.validate(small_study(), scheduler="nonsense://127.0.0.1:1")


def test_a_bad_address_leaves_no_client_running():
    """The garbage collector would close it at any moment, and could then block the next connection."""
    before = set(threading.enumerate())
    with pytest.raises(jo.InputError) as refusal:  # which holds on to the client, so that only we can close it
        list(Executor(scheduler="nonsense://127.0.0.1:1").map(max, 0, range(3)))
    assert "No Dask scheduler" in str(refusal.value)
    assert not [thread for thread in set(threading.enumerate()) - before if thread.name == "IO loop"]


def test_a_scheduler_that_dies_is_a_message(tmp_path, monkeypatch):
    monkeypatch.setattr("jointomics.parallel.cluster.CONNECT_SECONDS", 2)
    contact = tmp_path / "scheduler.json"
    command = ["scheduler", "--host", "127.0.0.1", "--port", "0", "--scheduler-file", contact]
    command += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with subprocess.Popen([sys.executable, "-m", "dask", *command], stderr=subprocess.DEVNULL) as scheduler:
        try:
            while scheduler.poll() is None and not (contact.exists() and contact.read_text().endswith("}")):
                time.sleep(0.05)
            address = json.loads(contact.read_text())["address"]
            # Killed once the tasks are on their way: with no worker, they would wait for ever.
            monkeypatch.setattr(
                logging.getLogger("jointomics"), "warning", lambda _: threading.Timer(0.3, scheduler.kill).start()
            )
            with pytest.raises(jo.InputError, match="lost its scheduler"):
                list(Executor(scheduler=address).map(max, 0, range(3)))
        finally:
            scheduler.kill()


def test_a_worker_process_that_dies_is_a_message():
    with pytest.raises(jo.InputError, match="worker process was lost"):
        list(Executor(2).map(lambda shared, task: os._exit(1), None, range(2), processes=True))


def test_negative_jobs_count_back_from_all_cores():
    with thread_budget(6):
        assert [workers(jobs) for jobs in (None, -1, -2, -99, 3)] == [6, 6, 5, 1, 3]
