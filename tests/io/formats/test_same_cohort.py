"""One cohort, written in every format as a user might have left it, comes back the same."""

import anndata
import numpy as np
import pandas as pd
import pytest
import rdata
from scipy import sparse

import jointomics as jo


def random_cohort(rng):
    """Expression as genes x samples, and the clinical table."""
    genes = [f"GENE{number}" for number in rng.permutation(rng.integers(8, 80))]
    samples = [f"Zoë-{number}" for number in rng.permutation(rng.integers(5, 12))]
    expression = pd.DataFrame(rng.normal(8, 2, (len(genes), len(samples))).round(4), genes, samples)
    clinical = pd.DataFrame({"time": rng.uniform(1, 90, len(samples)).round(1)}, samples)
    clinical["event"] = np.arange(len(samples)) % 2
    return expression, clinical


def as_left(frame, id_name, rng):
    """With the ids in any column, and the old row numbers of a longer table that was filtered or sorted."""
    table = frame.reset_index(drop=True)
    table.insert(rng.integers(frame.shape[1] + 1), id_name, list(frame.index))
    if rng.random() < 0.7:
        table.index = np.sort(rng.choice(2 * len(table), len(table), replace=False)) + 1
    if rng.random() < 0.5:
        table = table.sort_values(frame.columns[0])
    return table


def as_anndata(expression, clinical):
    obs = clinical.set_axis(pd.Index(clinical.index, dtype=object))
    var = pd.DataFrame(index=pd.Index(expression.index, dtype=object))
    return anndata.AnnData(sparse.csr_matrix(expression.to_numpy().T), obs, var)


def write_rds(table, path):
    text = dict.fromkeys(table.select_dtypes(exclude="number"), object)
    rdata.write_rds(path, table.astype(text))


WRITERS = {
    "csv": lambda table, path: table.to_csv(path),
    "tsv.gz": lambda table, path: table.to_csv(path, sep="\t", index=False),
    "write.table": lambda table, path: table.to_csv(path, sep=" ", index_label=False, quoting=2),
    "excel.csv": lambda table, path: table.to_csv(path, sep=";", decimal=",", encoding="windows-1252"),
    "excel.txt": lambda table, path: table.to_csv(path, sep="\t", encoding="utf-16", lineterminator="\r\n"),
    "xlsx": lambda table, path: table.to_excel(path),
    "parquet": lambda table, path: table.to_parquet(path),
    "rds": write_rds,
}


def from_files(folder, expression, clinical):
    (folder / "study.toml").write_text(f'[cohorts.A]\nexpression = "{expression}"\nclinical = "{clinical}"\n')
    return jo.read_study(folder)["A"]


def assert_same(cohort, expression, clinical):
    assert (sorted(cohort.genes), sorted(cohort.samples)) == (sorted(expression.index), sorted(clinical.index))
    np.testing.assert_equal(cohort.expression.loc[clinical.index, expression.index].to_numpy(), expression.to_numpy().T)
    np.testing.assert_equal(np.asarray(cohort.time), clinical.loc[list(cohort.samples), "time"].to_numpy())
    np.testing.assert_equal(np.asarray(cohort.event), clinical.loc[list(cohort.samples), "event"].to_numpy())


@pytest.mark.parametrize("seed", range(4))
def test_tables_of_every_format(tmp_path, seed):
    rng = np.random.default_rng(seed)
    expression, clinical = random_cohort(rng)
    for suffix, write in WRITERS.items():
        if rng.random() < 0.5:
            table = as_left(expression, rng.choice(["gene", "Hugo_Symbol", "what"]), rng)
        else:
            table = as_left(expression.T, rng.choice(["sample", "who"]), rng)
        write(table, tmp_path / f"x.{suffix}")
        write(as_left(clinical, "sample", rng), tmp_path / f"c.{suffix}")
        assert_same(from_files(tmp_path, f"x.{suffix}", f"c.{suffix}"), expression, clinical)


@pytest.mark.parametrize("seed", range(3))
def test_formats_with_a_fixed_layout(tmp_path, seed):
    expression, clinical = random_cohort(np.random.default_rng(seed))
    clinical.to_csv(tmp_path / "c.csv")
    as_anndata(expression, clinical).write_h5ad(tmp_path / "x.h5ad")
    body = expression.to_csv(sep="\t", index_label="id")
    (tmp_path / "x.gct").write_text("#1.3\n{}\t{}\t0\t0\n".format(*expression.shape) + body, "utf-8")
    accessions = "\t".join(["!Sample_geo_accession", *clinical.index])
    series = f"{accessions}\n!series_matrix_table_begin\n{body}!series_matrix_table_end\n"
    (tmp_path / "series.txt").write_text(series, "utf-8")
    for sample, values in expression.items():
        values.sort_values().to_csv(tmp_path / f"{sample}.tsv", sep="\t", header=False)
    for name in ("x.h5ad", "x.gct", "series.txt", "*.tsv"):
        assert_same(from_files(tmp_path, name, "c.csv"), expression, clinical)


@pytest.mark.parametrize("seed", range(8))
def test_in_memory(seed):
    rng = np.random.default_rng(seed)
    expression, clinical = random_cohort(rng)
    assert_same(jo.Cohort("A", as_left(expression.T, "sample", rng), clinical), expression, clinical)
    assert_same(jo.Cohort("A", as_anndata(expression, clinical)), expression, clinical)
