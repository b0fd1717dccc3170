import numpy as np
import pandas as pd
import pytest
from helpers import REFERENCE
from pandas.testing import assert_frame_equal
from scipy import sparse, stats

import jointomics as jo
from jointomics.corrections._count_matching_kernels import match_counts

pytestmark = pytest.mark.filterwarnings("ignore::jointomics.DataWarning")

TABLE = pd.read_csv(REFERENCE / "corrections_counts.tsv.gz", sep="\t")
SVA = {case: rows.reset_index(drop=True).rename(index="s{:02}".format) for case, rows in TABLE.groupby("case")}
SAMPLES = SVA["input"]
COUNTS, BATCH = SAMPLES.filter(regex=r"g\d").astype(np.int64), SAMPLES.batch


def drawn(shifts, treated_shares=0.5, n=60, genes=200, seed=0):
    """Batches whose log means differ by noise of these SDs. The treated have 3 times as much of the first 20 genes."""
    rng = np.random.default_rng(seed)
    batch = np.repeat(np.arange(len(shifts)), n)
    treated = rng.random(len(batch)) < np.resize(treated_shares, len(shifts))[batch]
    log_mean = rng.uniform(3, 8, genes) + (rng.normal(size=(len(shifts), genes)) * np.c_[shifts])[batch]
    log_mean[:, :20] += np.log(3) * treated[:, None]
    size = np.linspace(20, 5, len(shifts))[batch, None]
    counts = pd.DataFrame(rng.negative_binomial(size, size / (size + np.exp(log_mean))))
    return counts, pd.Series(batch), pd.Series(treated)


def log_shares(counts):
    return np.log((counts + 0.5).div(counts.sum(axis=1), axis=0))


@pytest.mark.parametrize(
    ("case", "protect"), [("plain", None), ("group", "group"), ("group and age", ["group", "age"])]
)
def test_it_equals_sva_up_to_counts_in_the_millions(case, protect):
    found = jo.ComBatSeq().fit_transform(COUNTS, batch=BATCH, covariates=protect and SAMPLES[protect])
    expected = SVA[case][COUNTS.columns]
    assert COUNTS.max(axis=None) > 5e6
    assert (found.dtypes == np.int64).all()
    assert ((found - expected).abs() <= np.maximum(1, 1e-3 * expected)).mean(axis=None) > 0.999
    assert (found != COUNTS).mean(axis=None) > 0.7


def test_counts_are_matched_as_scipy_matches_them():
    rng = np.random.default_rng(0)
    means, ratios = 10 ** rng.uniform(0, 8, 4000), np.exp(rng.normal(0, 1, 4000))
    size, new_size = 10 ** rng.uniform(-1.5, 4, (2, 4000))
    counts = rng.negative_binomial(size, size / (size + means)).astype(float)
    below = stats.nbinom.cdf(counts - 1, size, size / (size + means))
    expected = 1 + stats.nbinom.ppf(below, new_size, new_size / (new_size + means * ratios))
    expected = np.where((counts <= 1) | (below > 1 - 1e-4), counts, expected)
    match_counts(counts[:, None], means[:, None], 1 / size, ratios, 1 / new_size)
    np.testing.assert_allclose(counts, expected, rtol=1e-4)


def test_a_gene_without_reads_in_a_batch_is_unchanged_and_named():
    model = jo.ComBatSeq()
    with pytest.warns(jo.DataWarning, match="without reads in a batch"):
        found = model.fit_transform(COUNTS, batch=BATCH)
    assert "g040" in model.constant_genes_
    assert_frame_equal(found[model.constant_genes_], COUNTS[model.constant_genes_])


def test_a_reference_stays_and_the_others_take_its_means_and_spread():
    counts, batch, treated = drawn([0, 0.7])
    found = jo.ComBatSeq(reference=0).fit_transform(counts, batch=batch, covariates=treated)
    assert_frame_equal(found[batch == 0], counts[batch == 0])
    fine = (counts.min() > 20) & (counts.columns >= 20)  # a few reads cannot be spread over finer quantiles
    by_batch = log_shares(found).loc[:, fine].groupby(batch)
    assert by_batch.mean().diff().iloc[1].std() < 0.02
    assert (by_batch.std().iloc[1] / by_batch.std().iloc[0]).median() == pytest.approx(1, abs=0.05)


def test_new_samples_and_a_new_batch_are_mapped_onto_the_fit():
    """The new batch is mostly untreated, which must not pass for a batch effect."""
    counts, batch, treated = drawn([0.5, 0.5, 0.7], [0.5, 0.5, 0.15])
    old, model = batch < 2, jo.ComBatSeq()
    fitted = model.fit_transform(counts[old], batch=batch, covariates=treated)
    found = model.transform(counts, batch=batch, covariates=treated)
    assert_frame_equal(found[old], fitted)
    assert_frame_equal(model.transform(counts.iloc[[3], ::-1], batch=batch, covariates=treated), fitted.iloc[[3], ::-1])
    untreated = np.log(found[~treated] + 0.5).groupby(old).mean().diff().iloc[1]
    assert untreated.std() < 0.12
    assert abs(untreated[:20].mean() - untreated[20:].mean()) < 0.08
    assert model.batches_ == [0, 1]


def test_sparse_input_order_and_threads_change_nothing():
    expected = jo.ComBatSeq(n_jobs=1).fit_transform(COUNTS, batch=BATCH)
    found = jo.ComBatSeq(n_jobs=2).fit_transform(sparse.csr_matrix(COUNTS.to_numpy()), batch=BATCH.to_numpy())
    np.testing.assert_array_equal(found, expected)
    turned = jo.ComBatSeq().fit_transform(COUNTS.iloc[::-1, ::-1], batch=BATCH)
    np.testing.assert_allclose(turned.iloc[::-1, ::-1], expected, rtol=1e-5)  # counts of six digits show rounding


def test_a_gene_is_estimated_from_the_batches_that_have_it():
    counts, batch, _ = drawn([0.5, 0.5, 0.5])
    counts = counts.astype(float)
    counts.loc[batch == 2, 150:] = np.nan
    found = jo.ComBatSeq().fit_transform(counts, batch=batch)
    assert_frame_equal(found.isna(), counts.isna())
    difference = np.log(found.groupby(batch).mean()).diff()
    assert difference.iloc[1, 150:].std() < 0.04
    assert difference.iloc[2, 20:150].std() < 0.04


def test_estimated_counts_are_rounded():
    with pytest.warns(jo.DataWarning, match="rounded"):
        found = jo.ComBatSeq().fit_transform(COUNTS + 0.2, batch=BATCH)
    assert_frame_equal(found, jo.ComBatSeq().fit_transform(COUNTS, batch=BATCH))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"batch": ["lone", *BATCH[1:]]}, "'lone' has one sample"),
        ({"covariates": (BATCH == "A").rename("site")}, "'site' cannot be told from the batch"),
        ({"X": np.log2(COUNTS + 1)}, "not raw counts"),
        ({"X": COUNTS - 1}, "Negative"),
        ({"X": COUNTS.mask(COUNTS == 7)}, "missing"),
        ({"X": COUNTS.mul(COUNTS.index != "s03", axis=0)}, "'s03' have no reads"),
        ({"X": COUNTS * 0}, "no reads"),
        ({"batch": None}, "needs batch="),
    ],
)
def test_it_refuses(arguments, message):
    with pytest.raises(jo.InputError, match=message):
        jo.ComBatSeq().fit_transform(**{"X": COUNTS, "batch": BATCH} | arguments)
