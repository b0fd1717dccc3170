"""Gene sets in place of genes: each patient gets a score for each set."""

from dataclasses import replace

import numpy as np
import pandas as pd

from jointomics.arrays import read_only
from jointomics.errors import InputError, some, whole_number
from jointomics.genes.finder import GeneFinder
from jointomics.genes.ids import declared_kind
from jointomics.genes.set_scores import FEWEST_GENES, set_scores
from jointomics.io.gene_sets import GeneSets, as_gene_sets
from jointomics.study.cohort import CohortData
from jointomics.study.matrix import Matrix
from jointomics.study.study import StudyData
from jointomics.study.view import Part


def score_gene_sets(
    expression: pd.DataFrame | CohortData,
    gene_sets: GeneSets,
    *,
    min_genes: int = FEWEST_GENES,
    gene_ids: str | None = None,
    gene_table: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """Score each gene set in each sample of one cohort, as the mean of its standardised genes.

    Genes are standardised over these samples, so scores compare samples within the cohort only. A set's genes are
    found by any of their names.

    Parameters
    ----------
    expression
        Samples x genes on a log scale, or a ``Cohort``.
    gene_sets
        A GMT file, or the genes of each set by its name.
    min_genes
        A set with fewer genes that are measured and vary gets NaN.
    gene_ids
        ``entrez`` if the cohort's ids are Entrez ids, or ``as-is`` to find genes only as they are spelled.
    gene_table
        In place of the packaged HGNC table.

    Returns
    -------
    DataFrame
        Samples x sets, sorted by sample. ``attrs["genes_found"]`` has the number of genes behind each set.

    Examples
    --------
    >>> import jointomics as jo
    >>> sets = {"proliferation": ["MKI67", "CDK1", "CCNB1", "TOP2A", "AURKA", "BIRC5", "MYBL2"]}
    >>> jo.score_gene_sets(jo.example()["GSE3143"], sets).shape
    (158, 1)
    """
    if isinstance(expression, CohortData):
        matrix, declared = expression.matrix, expression.gene_ids
    else:
        matrix = Matrix.from_frame(expression)
        declared = declared_kind(getattr(getattr(expression, "columns", None), "name", None), matrix.genes)
    sets = as_gene_sets(gene_sets)
    rows = GeneFinder(matrix.genes, gene_ids or declared, gene_table).find_each(list(sets.values()))
    scores, found = set_scores(matrix.values, rows, whole_number("min_genes", min_genes, 1))
    table = pd.DataFrame(scores.T, matrix.samples, list(sets))
    table.attrs["genes_found"] = dict(zip(sets, found.tolist(), strict=True))
    return table


class StudySets:
    """Gene sets, sorted by name, and found among a study's genes."""

    def __init__(self, source: GeneSets, study: StudyData) -> None:
        sets = dict(sorted(as_gene_sets(source).items()))
        self._finder = GeneFinder.of_study(study)
        self._places = self._finder.find_each(list(sets.values()))
        self.names = pd.Index(list(sets))
        self.sizes = pd.DataFrame(
            {
                "set_size": [len(genes) for genes in sets.values()],
                "genes_found": [np.count_nonzero(places >= 0) for places in self._places],
            },
            self.names,
        )
        if self.sizes["genes_found"].max() < FEWEST_GENES:
            raise InputError(
                f"No gene set has {FEWEST_GENES} of the study's genes. The sets have "
                f"{some(next(iter(sets.values())), 3)}, and the study has {some(self._finder.genes, 3)}. "
                "Use sets of gene symbols, and for a study of probes set the key probes."
            )

    def scored(self, part: Part) -> Part:
        """The same patients, with a row for each set of which their cohort has enough genes."""
        row_of_gene = np.append(part.matrix.genes.get_indexer(self._finder.genes), -1)
        scores, found = set_scores(part.matrix.values, [row_of_gene[places] for places in self._places])
        enough = found >= FEWEST_GENES
        matrix = Matrix(read_only(scores[enough]), self.names[enough], part.matrix.samples)
        return replace(part, matrix=matrix, gene_rows=np.arange(len(matrix.genes)), counts=None)
