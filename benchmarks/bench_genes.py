"""Matching gene ids, beside reading one of the matrices that hold them."""

import tempfile
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Row, best_time

import jointomics as jo
from jointomics.genes.renaming import new_names
from jointomics.genes.table import hgnc
from jointomics.io.expression import read_new_patients

IDS, COHORTS, SAMPLES = 60_000, 20, 500


def run() -> Iterator[Row]:
    ids, kinds = cohort_ids()

    def match() -> None:
        hgnc.cache_clear()
        new_names(ids, kinds, None)

    values = np.random.default_rng(0).normal(8, 2, (SAMPLES, IDS)).round(4)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "matrix.tsv.gz"
        jo.write_matrix(pd.DataFrame(values, [f"s{sample}" for sample in range(SAMPLES)], ids["c0"]), path)
        reading = best_time(lambda: read_new_patients(path), 2)
    yield Row(
        f"Matching {IDS:,} ids in each of {COHORTS} cohorts, with loading HGNC",
        f"reading one of their matrices, of {SAMPLES} samples",
        best_time(match, 2),
        reading,
        within=1,
    )


def cohort_ids() -> tuple[dict[str, pd.Index], dict[str, str | None]]:
    """Five styles of id. Each cohort has its own Ensembl versions, and its own choice of ids that HGNC lacks."""
    rng = np.random.default_rng(0)
    table = pd.read_csv(files("jointomics.genes") / "hgnc.tsv.gz", sep="\t", dtype=str)
    table = table.dropna(subset=["ensembl", "entrez"]).drop_duplicates("ensembl")
    former = table["previous"].str.split("|").str[0].fillna(table["symbol"])
    ids, kinds = {}, {}
    for number in range(COHORTS):
        novel = pd.Series(rng.choice(25_000, 22_000, replace=False) + 900_000).astype(str)
        versions = rng.integers(1, 4, len(table)).astype(str)
        styles = [
            (table["ensembl"] + "." + versions, "ENSG00000" + novel + ".1"),
            (table["symbol"], "AC" + novel + ".1"),
            (former.str.replace("-", "."), "RP11." + novel),
            (table["entrez"], "200" + novel),
            (table["symbol"] + "|" + table["entrez"], "?|200" + novel),
        ]
        ids[f"c{number}"] = pd.Index(pd.concat(styles[number % 5]).unique()[:IDS]).sort_values()
        kinds[f"c{number}"] = "entrez" if number % 5 == 3 else None
    return ids, kinds
