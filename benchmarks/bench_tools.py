"""ComBat-seq, merging, writing matrices, and the search for duplicates."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from harness import Row, best_time, peak_megabytes, run_r

import jointomics as jo
from jointomics.io.matrix_writer import write_matrix, writer_for
from jointomics.preprocess.duplicates import identify_patients

GENES = 20_000


def run() -> Iterator[Row]:
    yield _duplicates()
    with tempfile.TemporaryDirectory() as folder:
        yield from _combat_seq(Path(folder))
        yield from _writing(Path(folder))
        yield _merge_memory(Path(folder))


def _counts(samples: int, genes: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Samples x genes in four batches, and each sample's batch and group."""
    study = jo.simulate(samples=samples // 4, genes=genes, platform="counts", batch_shift=0.5, batch_scale=0.2)
    counts = pd.concat(cohort.counts.frame() for cohort in study if cohort.counts is not None).astype(np.int64)
    clinical = {"batch": np.repeat(study.names, samples // 4), "group": np.resize(["a", "b"], samples)}
    return counts, pd.DataFrame(clinical, counts.index)


def _combat_seq_seconds(counts: pd.DataFrame, clinical: pd.DataFrame, jobs: int, repeats: int = 3) -> float:
    correct = jo.ComBatSeq(n_jobs=jobs, progress=False).fit_transform
    return best_time(lambda: correct(counts, batch=clinical.batch, covariates=clinical.group), repeats, warm_up=False)


def _combat_seq(folder: Path) -> Iterator[Row]:
    counts, clinical = _counts(200, 3400)
    counts.T.to_csv(folder / "counts.tsv", sep="\t")
    clinical.to_csv(folder / "clinical.csv")
    files = [folder / name for name in ("counts.tsv", "clinical.csv", "sva.tsv")]
    in_r = run_r("combat_seq.R", *files, "group", package="sva")["seconds"]
    small = _combat_seq_seconds(counts, clinical, 1)
    yield Row("ComBat-seq, 3,400 genes x 200 samples, one thread", "sva::ComBat_seq", small, in_r, faster=10)

    large = _counts(2000, GENES)
    one, in_proportion = _combat_seq_seconds(*large, 1, 1), small * large[0].size / counts.size
    job = f"ComBat-seq, {GENES:,} x 2,000"
    yield Row(f"{job}, one thread", "the small one, in proportion", one, in_proportion, within=1.2)
    yield Row(f"{job}, two threads", "one thread", _combat_seq_seconds(*large, 2, 1), one, faster=1.7)
    np.save(folder / "counts.npy", large[0].to_numpy())
    code = (
        f"import numpy as np, jointomics as jo\ncounts = np.load({str(folder / 'counts.npy')!r})\n"
        "jo.ComBatSeq().fit_transform(counts, batch=np.arange(2000) // 500)"
    )
    yield Row(f"Peak memory of {job}", "the matrix", peak_megabytes(code), large[0].size * 8 / 1e6, within=4, unit="MB")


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
