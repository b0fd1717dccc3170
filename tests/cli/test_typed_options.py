"""Options as people type them, and what the commands make of one another's files."""

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import jointomics as jo
from jointomics.cli.app import app


@pytest.fixture
def folder(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(7, 1, (30, 6)), [f"s{i:02}" for i in range(30)], list("ABCDEF"))
    table.T.rename_axis("gene").to_csv(tmp_path / "x.csv")
    clinical = {"time": rng.exponential(9, 30), "event": 1, "age": rng.normal(60, 9, 30), "batch": np.arange(30) % 2}
    pd.DataFrame(clinical, table.index).to_csv(tmp_path / "c.csv")
    (tmp_path / "study.toml").write_text('[cohorts.C]\nexpression = "x.csv"\nclinical = "c.csv"\nsplit_by = "batch"')
    return tmp_path


def test_columns_and_cohorts_in_any_spelling(folder):
    assert jo.meta(folder, adjust="AGE").equals(jo.meta(folder, adjust="age"))
    assert jo.merge(folder, protect="Age", reference=0).equals(jo.merge(folder, protect="age", reference="0"))


def test_score_takes_a_sheet_by_number_and_a_gene_column(folder):
    pytest.importorskip("openpyxl")
    pytest.importorskip("python_calamine")
    jo.fit(folder, genes=3).save(folder / "s.json")
    genes = pd.read_csv(folder / "x.csv")
    with pd.ExcelWriter(folder / "x.xlsx") as book:
        genes.iloc[:, :3].to_excel(book, sheet_name="Pilot", index=False)
        genes.set_axis(list("pqrstu")).to_excel(book, sheet_name="All", index_label="probe")
    files = [str(folder / name) for name in ("s.json", "x.xlsx", "scores.csv")]
    run = CliRunner().invoke(app, ["score", *files[:2], "--out", files[2], "--sheet", "2", "--gene", "gene"])
    assert run.exit_code == 0, run.exception
    assert pd.read_csv(files[2])["score"].tolist() == pytest.approx(jo.score(files[0], folder / "x.csv")["score"])


def test_an_option_of_one_value_is_not_given_twice(folder):
    done = CliRunner().invoke(app, ["check", str(folder), "--jobs", "1", "--jobs", "2"])
    assert "--jobs takes one value, but is given 2 times" in str(done.exception)
