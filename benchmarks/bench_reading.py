"""Loading a text matrix beside pandas, and imputation beside R's impute.knn."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Row, best_time, peak_megabytes, run_r

import jointomics as jo
from jointomics.io.formats.detect import read_raw_matrix
from jointomics.io.matrix_writer import writer_for

GENES = 20_000


def expression(samples: int) -> pd.DataFrame:
    """Samples x genes, with correlated genes at different levels."""
    rng = np.random.default_rng(0)
    values = rng.normal(size=(samples, 10)) @ rng.normal(0, 0.2, (10, GENES)) + rng.normal(8, 2, GENES)
    values += rng.normal(0, 0.6, values.shape)
    return pd.DataFrame(values.round(4), [f"s{i}" for i in range(samples)], [f"g{j}" for j in range(GENES)])


def loading(folder: Path) -> Iterator[Row]:
    file, frame = folder / "A_expression.tsv", expression(1000)
    writer_for(file.name)(frame, file)
    job = "Load a 20,000 x 1,000 text matrix as a study"
    theirs = best_time(lambda: pd.read_csv(file, sep="\t", index_col=0), 2)
    parsing = best_time(lambda: read_raw_matrix(file), 2)
    yield Row("Parse a 20,000 x 1,000 text matrix", "pandas.read_csv", parsing, theirs, faster=2)
    ours = best_time(lambda: jo.read_study(folder, outcomes=False), 2)
    yield Row(job, "pandas.read_csv alone", ours, theirs, faster=1)
    setup = "import jointomics as jo; jo.read_study"
    peak = peak_megabytes(f"{setup}({str(folder)!r}, outcomes=False)") - peak_megabytes(setup)
    yield Row(f"{job}: memory above the imports", "its float64 size", peak, frame.size * 8 / 1e6, within=3, unit="MB")


def imputation(folder: Path, samples: int, share: float) -> Row:
    frame = expression(samples)
    frame = frame.mask(np.random.default_rng(1).random(frame.shape) < share)
    np.ascontiguousarray(frame).tofile(folder / "values")
    jo.impute_knn(frame.iloc[:, :100])
    ours = best_time(lambda: jo.impute_knn(frame), 1, warm_up=False)
    theirs = run_r("impute_knn.R", folder / "values", GENES, samples, package="impute")["seconds"]
    job = f"Impute {share:.0%} of 20,000 x {samples}, with an exact search"
    return Row(job, "impute.knn, which searches within clusters", ours, theirs, faster=1)


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        yield from loading(Path(folder))
        yield imputation(Path(folder), 100, 0.01)
        yield imputation(Path(folder), 300, 0.05)
