"""Meta-analysis, merging, writing matrices, and the search for duplicates."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from harness import Row, best_time, peak_megabytes, run_r

import jointomics as jo
from jointomics.io.matrix_writer import write_matrix, writer_for
from jointomics.meta_analysis.random_effects import pool
from jointomics.preprocess.duplicates import identify_patients

GENES = 20_000
GENES_IN_R = 500


def run() -> Iterator[Row]:
    yield from _meta_analysis()
    yield _duplicates()
    with tempfile.TemporaryDirectory() as folder:
        yield from _writing(Path(folder))
        yield _merge_memory(Path(folder))


def _meta_analysis() -> Iterator[Row]:
    rng, in_r = np.random.default_rng(0), run_r("meta_analysis.R", GENES_IN_R, package="metafor")
    variances = rng.uniform(0.01, 0.04, (GENES, 5))
    effects = rng.normal(0, np.sqrt(variances + 0.01))
    yield Row(
        f"Random effects by REML, {GENES:,} genes in 5 cohorts",
        f"metafor in a loop (from {GENES_IN_R} genes)",
        best_time(lambda: pool(effects, variances, "reml")),
        in_r["reml"] * GENES,
        faster=100,
    )
    study = jo.simulate(samples=300, genes=GENES, covariates=3, censoring=0.4)
    yield Row(
        f"`meta` adjusted for 3 covariates, {GENES:,} genes in 4 cohorts of 300",
        f"coxph.fit alone (from {GENES_IN_R} genes)",
        best_time(lambda: jo.meta(study, adjust=study.covariates), 1),
        in_r["adjusted"] * GENES * len(study),
    )


def _duplicates() -> Row:
    study = jo.simulate(cohorts=20, samples=500, genes=2000)
    expression = np.vstack([cohort.expression for cohort in study])
    return Row(
        "Find duplicates among 10,000 patients in 20 cohorts, 2,000 genes",
        "numpy.corrcoef alone",
        best_time(lambda: identify_patients(study), 2, warm_up=False),
        best_time(lambda: np.corrcoef(expression), 2, warm_up=False),
        within=1,
    )


def _writing(folder: Path) -> Iterator[Row]:
    merged = jo.merge(jo.simulate(samples=1250, genes=4000))
    samples = list(merged.index.get_level_values("sample"))

    def in_polars() -> pl.DataFrame:
        return pl.DataFrame(merged.to_numpy().T, samples, orient="row")

    peers = {
        ".tsv": lambda path: in_polars().write_csv(path, separator="\t"),
        ".parquet": lambda path: in_polars().write_parquet(path, compression="uncompressed", statistics=False),
    }
    for suffix, peer in peers.items():
        path = folder / f"merged{suffix}"
        ours = best_time(lambda path=path: writer_for(path)(merged, path), 3)
        theirs = best_time(lambda path=path, peer=peer: peer(path), 3)
        yield Row(f"Write 4,000 genes x 5,000 samples as {suffix}", "polars", ours, theirs, within=1)


def _merge_memory(folder: Path) -> Row:
    study = jo.simulate(cohorts=5, samples=1000, genes=GENES, batch_shift=1, covariates=1)
    keys = []
    for cohort in study:
        write_matrix(cohort.expression, folder / f"{cohort.name}.parquet")
        cohort.clinical[study.covariates].to_csv(folder / f"{cohort.name}.csv", index_label="sample")
        keys += [f"[cohorts.{cohort.name}]", f'expression = "{cohort.name}.parquet"', f'clinical = "{cohort.name}.csv"']
    (folder / "study.toml").write_text("\n".join(keys))
    del study, cohort
    arguments = ["merge", str(folder), "--protect", "clinical1", "--out", str(folder / "merged.parquet"), "--quiet"]
    return Row(
        f"Peak memory of `merge` with a protected covariate, {GENES:,} x 5,000",
        "the matrix",
        peak_megabytes(f"from jointomics.cli.app import app\napp({arguments}, standalone_mode=False)"),
        GENES * 5000 * 8 / 1e6,
        within=4,
        unit="MB",
    )
