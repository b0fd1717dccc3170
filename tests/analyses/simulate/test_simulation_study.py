import shutil
import subprocess
import sys
from functools import partial

import numpy as np
import pandas as pd
import pytest
from distributed import Client
from helpers import ROOT, small_study
from sklearn.decomposition import PCA
from sksurv.linear_model import CoxPHSurvivalAnalysis

import jointomics as jo
from jointomics.analyses.simulate import analysis as runner
from jointomics.analyses.simulate.replicate import Procedure

GRID = {"genes": 20, "samples": (40, 50, 60), "correlation": [0.0, 0.5]}
QUICK = {"methods": ["combat", "meta"], "jobs": 1}


def test_a_replicate_is_validate_on_that_draw():
    designs = ["pairwise", "leave-one-out"]
    result = jo.simulation_study(GRID, replicates=3, design=designs, signature_size=4, seed=7, **QUICK)
    study = jo.simulate(genes=20, samples=(40, 50, 60), correlation=0.5, seed=7, replicate=2)
    direct = jo.validate(study, methods=QUICK["methods"], design=designs, genes=4, nulls=0, bootstrap=0)
    models = ["design", "method"]
    row = result.replicates.query("correlation == 0.5 and replicate == 2").set_index(models).sort_index()
    metrics = direct.metrics.assign(log_hr=np.log(direct.metrics["hr"]), hr_rejects=direct.metrics["hr_p"] <= 0.05)
    columns = ["auc", "auc_ipcw", "c_index", "log_hr", "hr_rejects"]
    np.testing.assert_allclose(row[columns], metrics.groupby(models)[columns].mean())
    true = direct.signatures.assign(true=direct.signatures["gene"].isin(study.truth["gene"]))
    np.testing.assert_allclose(row["true_genes_found"], 4 * true.groupby(models)["true"].mean())

    aucs = result.replicates.query("correlation == 0.5 and design == 'pairwise' and method == 'meta'")["auc"]
    found = result.summary.query(
        "correlation == 0.5 and design == 'pairwise' and method == 'meta' and measure == 'auc'"
    )
    np.testing.assert_allclose(found[["mean", "mcse", "replicates"]], [[aucs.mean(), aucs.std() / 3**0.5, 3]])
    assert found["samples"].tolist() == ["40, 50, 60"]


def test_an_interrupted_run_resumes_where_it_stopped(tmp_path, monkeypatch):
    whole = jo.simulation_study(GRID, replicates=8, **QUICK)
    measure, calls = Procedure.measure, []

    def interrupted_once(self, setting, replicate):
        calls.append(replicate)
        if len(calls) == 13:
            raise KeyboardInterrupt
        return measure(self, setting, replicate)

    monkeypatch.setattr(Procedure, "measure", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        jo.simulation_study(GRID, replicates=7, checkpoint=tmp_path / "run", **QUICK)
    resumed = jo.simulation_study(GRID, replicates=8, checkpoint=tmp_path / "run", **QUICK)
    assert len(calls) == 13 + 6
    pd.testing.assert_frame_equal(resumed.summary, whole.summary, check_exact=True)


@pytest.mark.parametrize(
    "change", [{"seed": 1}, {"methods": ["meta", "combat"]}, {"signature_size": 3}, {"grid": GRID | {"genes": 21}}]
)
def test_it_refuses_to_resume_from_other_settings(tmp_path, change):
    options = {"grid": GRID, "replicates": 1, "checkpoint": tmp_path / "run", **QUICK}
    jo.simulation_study(**options)
    with pytest.raises(jo.InputError, match=f"differs in '{next(iter(change))}'"):
        jo.simulation_study(**options | change)


def test_a_checkpoint_of_the_first_release_resumes_under_its_own_rule_for_genes(tmp_path, monkeypatch):
    """Version 0.1.0 wrote the two stored files, from this call with three replicates."""
    grid = {"genes": 30, "samples": (40, 50, 60), "batch_shift": 1.0, "missing_genes": [0.0, 0.2]}
    options = {"methods": ["zscore1", "combat", "meta"], "nulls": 9, "jobs": 1}
    stored = ROOT / "tests" / "stored"
    released = pd.read_csv(stored / "checkpoint_0.1.0_replicates.tsv", sep="\t")
    checkpoint = shutil.copy(stored / "checkpoint_0.1.0.sqlite", tmp_path)
    afresh = jo.simulation_study(grid, replicates=4, shared_genes="all", **options).replicates
    pd.testing.assert_frame_equal(afresh.query("replicate < 3").reset_index(drop=True), released, check_dtype=False)

    measure, calls = Procedure.measure, []
    monkeypatch.setattr(Procedure, "measure", lambda *arguments: calls.append(arguments[2]) or measure(*arguments))
    resumed = jo.simulation_study(grid, replicates=4, checkpoint=checkpoint, **options).replicates
    assert calls == [3, 3]
    pd.testing.assert_frame_equal(resumed, afresh)
    with pytest.raises(jo.InputError, match="differs in 'shared_genes'"):
        jo.simulation_study(grid, shared_genes="most", checkpoint=checkpoint, **options)


def test_a_checkpoint_of_the_second_release_resumes(tmp_path, monkeypatch):
    grid = {"genes": 30, "samples": (40, 50, 60), "platform": ["log", "counts"]}
    stored = ROOT / "tests" / "stored"
    checkpoint = shutil.copy(stored / "checkpoint_0.2.0.sqlite", tmp_path)
    monkeypatch.delattr(Procedure, "measure")  # every replicate must come from the file
    resumed = jo.simulation_study(grid, methods=["zscore1", "quantile"], replicates=2, jobs=1, checkpoint=checkpoint)
    released = pd.read_csv(stored / "checkpoint_0.2.0_replicates.tsv", sep="\t")
    pd.testing.assert_frame_equal(resumed.replicates[["method", "c_index"]], released[["method", "c_index"]])


def own_parts(components=5):
    def spread(score, time, event):
        return float(np.corrcoef(score, time)[0, 1])

    return {
        "methods": {"pca": PCA(components), "shift": jo.ComBat(mean_only=True), "raw": "none"},
        "learner": {"mine": CoxPHSurvivalAnalysis(alpha=1), "plain": "signature"},
        "metrics": {"correlation_with_time": spread},
    }


def test_own_methods_learners_and_metrics_are_those_of_validate(tmp_path):
    setting, checkpoint = {"genes": 20, "samples": (40, 50), "missing_genes": 0.1}, tmp_path / "run"
    result = jo.simulation_study(setting, replicates=1, signature_size=3, checkpoint=checkpoint, jobs=1, **own_parts())
    study, models = jo.simulate(**setting), ["method", "learner"]
    direct = jo.validate(study, genes=3, nulls=0, bootstrap=0, jobs=1, **own_parts())
    found, time = result.replicates.set_index(models).sort_index(), pd.concat(cohort.time for cohort in study)
    np.testing.assert_allclose(found["c_index"], direct.metrics.groupby(models)["c_index"].mean())
    by_split = direct.scores.set_index("sample").groupby([*models, "test"])["score"].corr(time)
    np.testing.assert_allclose(found["correlation_with_time"], by_split.groupby(models).mean())
    again = jo.simulation_study(setting, replicates=1, signature_size=3, checkpoint=checkpoint, **own_parts())
    pd.testing.assert_frame_equal(again.summary, result.summary)
    with pytest.raises(jo.InputError, match="differs in 'methods'"):
        jo.simulation_study(setting, replicates=1, signature_size=3, checkpoint=checkpoint, **own_parts(4))


def test_other_expression_under_the_same_names_is_another_setting(tmp_path):
    options = {"replicates": 1, "checkpoint": tmp_path / "run", **QUICK}
    for _ in range(2):
        assert set(jo.simulation_study({"expression": small_study()}, **options).summary["expression"]) == {"A+B+C"}
    with pytest.raises(jo.InputError, match="differs in 'grid'"):
        jo.simulation_study({"expression": small_study(seed=1)}, **options)


def test_another_kind_of_file_is_no_checkpoint(tmp_path):
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(jo.InputError, match="as a checkpoint"):
        jo.simulation_study(GRID, checkpoint=tmp_path / "notes")
    assert (tmp_path / "notes").read_text() == "mine"


def test_processes_and_dask_give_the_same_numbers(monkeypatch):
    monkeypatch.setattr(runner, "TASKS_WORTH_PROCESSES", 1)
    monkeypatch.setattr(runner, "REPLICATES_A_TASK", 1)
    run = partial(jo.simulation_study, GRID, replicates=1, nulls=9, **own_parts())
    one = run(jobs=1)
    pd.testing.assert_frame_equal(run(jobs=2).replicates, one.replicates, check_exact=True)
    with Client(processes=False, n_workers=1, dashboard_address=None) as client:
        pd.testing.assert_frame_equal(run(client=client).replicates, one.replicates, check_exact=True)


def test_what_cannot_be_estimated_is_counted():
    summary = jo.simulation_study({"genes": 1, "true_genes": 1}, replicates=2, methods="zscore1").summary
    by_measure = summary.set_index("measure")
    assert by_measure.loc["incomplete", "mean"] == 1
    assert by_measure.loc["auc", "replicates"] == 0


def test_no_signal_gives_chance_results_under_batch_effects():
    grid = {"genes": 40, "cohorts": 3, "true_genes": 0, "batch_shift": 2.0, "batch_scale": 0.3}
    summary = jo.simulation_study(grid, replicates=80, nulls=19, **QUICK).summary.set_index("measure")
    for measure, expected in {"auc": 0.5, "log_hr": 0, "hr_rejects": 0.05, "null_rejects": 0.05}.items():
        assert ((summary.loc[measure, "mean"] - expected).abs() < 3 * summary.loc[measure, "mcse"]).all()


@pytest.mark.parametrize(
    ("grid", "named"),
    [
        ({"seed": [1, 2]}, "seed"),
        ({"correlation": [0, 2]}, "correlation"),
        ({"genes": []}, "0 settings"),
        ([1], "grid"),
    ],
)
def test_a_bad_grid_is_refused_before_any_work(tmp_path, grid, named):
    with pytest.raises(jo.InputError, match=named):
        jo.simulation_study(grid, checkpoint=tmp_path / "run")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["paper_grid", "batch_and_heterogeneity", "calibration", "platforms"])
def test_each_script_writes_the_rows_of_its_committed_table(tmp_path, name):
    script = ROOT / "simulations" / f"{name}.py"
    subprocess.run([sys.executable, script, "--replicates", "1", "--out", tmp_path], check=True)
    new, committed = (pd.read_csv(folder / f"{name}.tsv", sep="\t") for folder in (tmp_path, script.parent / "results"))
    pd.testing.assert_frame_equal(new.loc[:, :"measure"], committed.loc[:, :"measure"])
    assert (tmp_path / f"{name}.png").read_bytes().startswith(b"\x89PNG")
