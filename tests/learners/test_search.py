import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from jointomics.learners.offset import search
from jointomics.learners.offset.genes import Genes
from jointomics.parallel.threads import thread_budget


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("step", [0.01, 1.0])
def test_the_search_finds_what_scoring_every_gene_finds(monkeypatch, step, threads):
    monkeypatch.setattr(search, "THREAD_VALUES", 1)
    rng = np.random.default_rng(0)
    values, strata = rng.normal(5, 2, (400, 60)), np.arange(60) % 3
    values[200:300], values[300:] = values[:100], values[100:200] + rng.normal(0, 1e-8, (100, 60))
    values[7] = 3.0
    genes = Genes(values.__getitem__, len(values), strata)
    centred = values - np.column_stack([values[:, strata == own].mean(axis=1) for own in strata])
    counts = rng.poisson(1.0, (8, 60)).astype(float)
    norms = np.sqrt(counts @ centred.T**2)
    norms[:, 7] = np.inf
    residuals = counts * rng.normal(size=counts.shape)
    with thread_budget(threads):
        searching = search.Search(genes, counts, residuals)
        for _ in range(80):
            residuals = residuals + step * counts * rng.normal(size=counts.shape)
            every = (residuals[:, None] * centred).sum(axis=2) / norms
            best, scores, _ = searching.best(residuals)
            assert_array_equal(best, np.abs(every).argmax(axis=1))
            assert_allclose(scores, every[np.arange(8), best], rtol=1e-12)


def test_constant_genes_score_nothing():
    genes, counts = Genes(np.ones((5, 9)).__getitem__, 5, np.zeros(9, int)), np.ones((2, 9))
    residuals = np.random.default_rng(0).normal(size=counts.shape)
    assert_array_equal(search.Search(genes, counts, residuals).best(residuals)[1], 0)
