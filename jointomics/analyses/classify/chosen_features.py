"""How often each feature was chosen, and which gene sets the final classifiers' genes fall in."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from jointomics.analyses.classify.classifiers.method import ChosenFeatures
from jointomics.arrays import Table
from jointomics.engine.tables import stack

FINAL = "all"
"""The design of the fit on all patients."""
FEWEST_GENES_IN_SET = 5
_MODEL = ["classifier", "integration", "group"]
_ENRICHMENT = ["gene_set", "size", "overlap", "expected", "p", "bonferroni_p", "genes"]


def feature_shares(fits: pd.DataFrame) -> pd.DataFrame:
    """The share of each design's fits that read a feature, and its place in the final classifier."""
    tables: list[Table] = []
    for model, rows in fits.dropna(subset="chosen").groupby(_MODEL, sort=False):
        final = next(iter(rows.chosen[rows.design == FINAL]), ChosenFeatures([], []))
        for design, of_design in rows[rows.design != FINAL].groupby("design", sort=False):
            labels = {**dict(zip(_MODEL, model, strict=True)), "design": design}
            genes = [chosen.genes for chosen in of_design.chosen]
            covariates = [chosen.covariates for chosen in of_design.chosen]
            tables.append({**labels, "kind": "gene", **_shares(genes, final.genes)})
            tables.append({**labels, "kind": "covariate", **_shares(covariates, final.covariates)})
    columns = [*_MODEL, "design", "feature", "kind", "share", "final_rank"]
    return stack(tables).reindex(columns=columns).astype({"final_rank": "Int64"})


def _shares(by_fit: list[Any], final: Any) -> Table:
    places = {name: place for place, name in enumerate(final, start=1)}
    times = Counter(np.concatenate(by_fit).tolist())
    names = sorted(times.keys() | places.keys(), key=lambda name: (-times[name], name))
    return {
        "feature": np.array(names, dtype=object),
        "share": np.array([times[name] for name in names]) / len(by_fit),
        "final_rank": np.array([places.get(name, np.nan) for name in names], np.float64),
    }


def testable_sets(gene_sets: Mapping[str, Collection[str]], measured: pd.Index) -> dict[str, frozenset[str]]:
    """Each set's measured genes, where there are enough of them."""
    universe = frozenset(measured)
    sets = {name: universe.intersection(map(str, genes)) for name, genes in sorted(gene_sets.items())}
    return {name: genes for name, genes in sets.items() if len(genes) >= FEWEST_GENES_IN_SET}


def enrichment(fits: pd.DataFrame, sets: Mapping[str, frozenset[str]], measured: int) -> pd.DataFrame:
    """Hypergeometric tests of each final classifier's genes. Sets without any of them count, but get no row."""
    return stack(list(_enriched(fits, sets, measured))).reindex(columns=[*_MODEL, *_ENRICHMENT])


def _enriched(fits: pd.DataFrame, sets: Mapping[str, frozenset[str]], measured: int) -> Iterator[Table]:
    from scipy.stats import hypergeom

    names = np.array(list(sets), dtype=object)
    sizes = np.array([len(members) for members in sets.values()])
    for fit in fits[fits.design == FINAL].dropna(subset="chosen").to_dict("records"):
        genes = frozenset(fit["chosen"].genes)
        shared = [sorted(genes & members) for members in sets.values()]
        overlap = np.array([len(common) for common in shared])
        p = hypergeom.sf(overlap - 1, measured, sizes, len(genes))
        shown = np.flatnonzero(overlap)[np.argsort(p[overlap > 0], kind="stable")]
        yield {
            **{column: fit[column] for column in _MODEL},
            "gene_set": names[shown],
            "size": sizes[shown],
            "overlap": overlap[shown],
            "expected": sizes[shown] * len(genes) / measured,
            "p": p[shown],
            "bonferroni_p": np.minimum(p[shown] * len(sets), 1.0),
            "genes": np.array([" ".join(shared[number]) for number in shown], dtype=object),
        }
