"""``meta`` beside R, and gene sets beside genes."""

from collections.abc import Iterator

import numpy as np
from harness import Row, best_time, run_r

import jointomics as jo
from jointomics.meta_analysis.random_effects import pool

GENES, GENES_IN_R, SETS = 20_000, 200, 2_500


def run() -> Iterator[Row]:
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
    genes = study.shared_genes().to_numpy()
    sizes = np.clip(rng.lognormal(3, 1.2, SETS), 3, 2_500).astype(int)  # about as in Reactome
    sets = {f"set{number}": rng.choice(genes, size, replace=False).tolist() for number, size in enumerate(sizes)}
    yield Row(
        f"`meta` of {SETS:,} gene sets, in the same cohorts",
        f"`meta` of their {GENES:,} genes",
        best_time(lambda: jo.meta(study, gene_sets=sets), 2),
        best_time(lambda: jo.meta(study), 2),
        within=1,
    )
