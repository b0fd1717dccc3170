"""How often each feature was chosen, and which gene sets the final classifiers' genes fall in."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping

import numpy as np
import pandas as pd

from jointomics.analyses.classify.classifiers.method import Chosen
from jointomics.arrays import Table
from jointomics.engine.tables import stack

FINAL = "all"
"""The design of the fit on all patients."""
FEWEST_GENES_IN_SET = 5
_MODEL = ["classifier", "integration", "group"]
_ENRICHMENT = ["gene_set", "size", "overlap", "expected", "p", "bonferroni_p", "genes"]


def chosen_features(fits: pd.DataFrame) -> pd.DataFrame:
    """The share of each design's fits that read a feature, and its place in the final classifier."""
    tables: list[Table] = []
    for model, rows in fits.dropna(subset="chosen").groupby(_MODEL, sort=False):
        final = next(iter(rows.chosen[rows.design == FINAL]), Chosen([], []))
        for design, own in rows[rows.design != FINAL].groupby("design", sort=False):
            for kind, field in (("gene", "genes"), ("covariate", "covariates")):
                places = {name: place for place, name in enumerate(getattr(final, field), start=1)}
                times = Counter(np.concatenate([getattr(chosen, field) for chosen in own.chosen]).tolist())
                names = sorted(times.keys() | places.keys(), key=lambda name: (-times[name], name))
                tables.append(
                    {
                        **dict(zip(_MODEL, model, strict=True)),
                        "design": design,
                        "feature": np.array(names, dtype=object),
                        "kind": kind,
                        "share": np.array([times[name] for name in names]) / len(own),
                        "final_rank": np.array([places.get(name, np.nan) for name in names], np.float64),
                    }
                )
    columns = [*_MODEL, "design", "feature", "kind", "share", "final_rank"]
    return stack(tables).reindex(columns=columns).astype({"final_rank": "Int64"})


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

    names, sizes = np.array(list(sets), dtype=object), np.array([len(genes) for genes in sets.values()])
    for *model, chosen in fits[fits.design == FINAL].dropna(subset="chosen")[[*_MODEL, "chosen"]].to_numpy():
        genes = frozenset(chosen.genes)
        shared = [sorted(genes & members) for members in sets.values()]
        overlap = np.array([len(own) for own in shared])
        p = hypergeom.sf(overlap - 1, measured, sizes, len(genes))
        listed = np.array([" ".join(own) for own in shared], dtype=object)
        columns = (names, sizes, overlap, sizes * len(genes) / measured, p, np.minimum(p * len(sets), 1.0), listed)
        order = np.flatnonzero(overlap)[np.argsort(p[overlap > 0], kind="stable")]
        yield dict(zip([*_MODEL, *_ENRICHMENT], [*model, *(column[order] for column in columns)], strict=True))
