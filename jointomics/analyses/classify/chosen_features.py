"""How often each feature was chosen, how the final classifiers' features correlate, and their gene sets."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from jointomics.analyses.classify.classifiers.features import CLINICAL, EXPRESSION, Preparation
from jointomics.analyses.classify.classifiers.method import ChosenFeatures
from jointomics.arrays import Floats, Table
from jointomics.engine.tables import stack
from jointomics.genes.finder import GeneFinder
from jointomics.study.view import View

FINAL = "all"
"""The design of the fit on all patients."""
FEWEST_GENES_IN_SET = 5
MOST_CORRELATED_GENES = 100
"""Of each final classifier."""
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


def correlations(features: pd.DataFrame, patients: Mapping[str, View]) -> pd.DataFrame:
    """Pearson's correlation within cohorts, for each pair of the final classifiers' features (van Vliet's figure 7).

    ``features`` is the table of ``feature_shares``, and ``patients`` are those of each group's final fit.
    """
    final = features.dropna(subset="final_rank")
    final = final[(final.kind == "covariate") | (final.final_rank <= MOST_CORRELATED_GENES)]
    tables: list[Table] = []
    for group, rows in final.groupby("group", sort=False):
        genes = np.unique(rows.feature[rows.kind == "gene"].to_numpy(object))
        covariates = np.unique(rows.feature[rows.kind == "covariate"].to_numpy(object))
        values = pd.DataFrame(_recorded_values(patients[group], genes, covariates))
        matrix = (values - values.groupby(patients[group].strata).transform("mean")).corr().to_numpy()
        names = np.append(genes, covariates)
        kinds = np.repeat(np.array(["gene", "covariate"], dtype=object), [len(genes), len(covariates)])
        first, second = np.triu_indices(len(names), 1)
        pairs = {"feature": names[first], "kind": kinds[first], "other": names[second], "other_kind": kinds[second]}
        tables.append({"group": group, **pairs, "correlation": matrix[first, second]})
    return stack(tables).reindex(columns=["group", "feature", "kind", "other", "other_kind", "correlation"])


def _recorded_values(patients: View, genes: Any, covariates: Any) -> Floats:
    """Patients x features as the classifiers read them, but missing where they were not measured."""
    prepared = Preparation(patients).of(patients)
    columns = []
    if len(genes):
        rows, expression = patients.genes.get_indexer(genes), prepared[EXPRESSION]
        measured = True if expression.gaps is None else expression.gaps.measured(rows)
        columns += list(np.where(measured, expression.values[rows], np.nan))
    if len(covariates):
        chart, missing = prepared[CLINICAL], patients.covariates.isna()
        for name, values in zip(covariates, chart.values[pd.Index(chart.names).get_indexer(covariates)], strict=True):
            # A category's indicator is named column=category.
            source = name if name in missing else next(column for column in missing if name.startswith(f"{column}="))
            columns.append(np.where(missing[source], np.nan, values))
    return np.column_stack(columns)


def testable_sets(
    gene_sets: Mapping[str, Collection[str]], finder: GeneFinder, measured: pd.Index
) -> dict[str, frozenset[str]]:
    """Each set's measured genes as the study spells them, where there are enough."""
    universe = frozenset(measured)
    respelled = finder.respell_each([list(map(str, genes)) for genes in gene_sets.values()])
    sets = dict(zip(gene_sets, map(universe.intersection, respelled), strict=True))
    return {name: sets[name] for name in sorted(sets) if len(sets[name]) >= FEWEST_GENES_IN_SET}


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
