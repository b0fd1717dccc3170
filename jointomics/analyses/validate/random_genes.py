"""random_genes.tsv: one test of each model's genes against random ones, over all its splits and horizons."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from jointomics.analyses.validate.tested_models import TestedModel
from jointomics.engine.multiplicity import holm


def random_gene_rows(models: Sequence[TestedModel]) -> list[dict[str, Any]]:
    """Of one design. A random signature keeps its genes from split to split, so its mean varies as a real one's."""
    rows = []
    for model in models:
        splits = [(split.aucs, split.events) for split in model.splits if split.aucs is not None]
        if not splits:
            continue
        aucs, events = zip(*splits, strict=True)
        means = np.average(aucs, axis=0, weights=events)
        genes, random = means[0], means[1:]
        cells = {
            "auc": genes,
            "null_mean": random.mean(),
            "null_sd": random.std(ddof=1) if len(random) > 1 else np.nan,
            "p": (1 + np.count_nonzero(random >= genes)) / len(means),
        }
        rows.append({**model.columns, "splits": len(splits), **cells})
    for row, p in zip(rows, holm(np.array([row["p"] for row in rows])), strict=True):
        row["adjusted_p"] = p
    return rows
