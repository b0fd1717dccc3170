import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
from helpers import REFERENCE
from pandas.testing import assert_frame_equal
from sklearn.base import clone

import jointomics as jo

TABLE = pd.read_csv(REFERENCE / "core_combat_input.tsv", sep="\t").rename(index="s{}".format)
X, BATCH, COVARIATES = TABLE.filter(regex=r"g\d"), TABLE.batch, TABLE[["group", "age"]]
SVA = pd.read_csv(REFERENCE / "core_combat.tsv", sep="\t").groupby(["parametric", "mean_only", "reference", "protect"])


@pytest.mark.parametrize("options", list(itertools.product([True, False], [False, True], ["none", "B"], [False, True])))
def test_combat_equals_sva(options):
    parametric, mean_only, reference, protect = options
    model = jo.ComBat(parametric=parametric, mean_only=mean_only, reference=None if reference == "none" else reference)
    found = model.fit_transform(X, batch=BATCH[::-1], covariates=COVARIATES[::-1] if protect else None)
    np.testing.assert_allclose(found, SVA.get_group(options)[X.columns], rtol=1e-9)


def test_a_protected_effect_survives():
    means = jo.ComBat().fit_transform(X, batch=BATCH, covariates=TABLE.group).groupby(TABLE.group).mean()
    assert (means.loc["pos"] - means.loc["neg"]).mean() == pytest.approx(3, abs=0.25)


@pytest.mark.parametrize(
    "correct", [lambda x: jo.ComBat().fit_transform(x, batch=BATCH), lambda x: jo.zscore(x, BATCH), jo.zscore]
)
def test_a_constant_gene_is_unchanged_named_and_without_influence(correct):
    with pytest.warns(jo.DataWarning, match="'flat'"):
        found = correct(X.assign(flat=0.1))
    assert (found.flat == 0.1).all()
    assert_frame_equal(found.drop(columns="flat"), correct(X), rtol=1e-12)


def test_the_order_of_rows_and_genes_does_not_matter():
    found = jo.ComBat().fit_transform(X.iloc[::-1, ::-1], batch=BATCH)
    assert_frame_equal(found.loc[X.index, X.columns], jo.ComBat().fit_transform(X, batch=BATCH), rtol=1e-12)


@pytest.mark.parametrize("covariates", [None, COVARIATES])
def test_one_sample_gets_the_values_it_had_in_the_full_transform(covariates):
    model = jo.ComBat()
    full = model.fit_transform(X, batch=BATCH, covariates=covariates)
    one = X.loc[["s10"]].iloc[:, ::-1]
    found = pickle.loads(pickle.dumps(model)).transform(one, batch=["B"], covariates=covariates)
    assert_frame_equal(found, full.loc[["s10"], one.columns], rtol=1e-13)


def test_an_unseen_batch_is_mapped_onto_the_fitted_data():
    old = BATCH != "C"
    model = jo.ComBat()
    fitted = model.fit_transform(X[old], batch=BATCH)
    found = model.transform(X, batch=BATCH)
    assert_frame_equal(found[old], fitted, check_exact=True)
    expected = jo.ComBat(reference=True).fit_transform(pd.concat([fitted, X[~old]]), batch=old)
    assert_frame_equal(found, expected, rtol=1e-12)


def test_a_reference_labelled_zero_is_a_reference():
    numbered = clone(jo.ComBat(reference=0)).fit_transform(X, batch=BATCH.map({"A": 0, "B": 1, "C": 2}))
    assert_frame_equal(numbered, jo.ComBat(reference="A").fit_transform(X, batch=BATCH))
    assert_frame_equal(numbered[BATCH == "A"], X[BATCH == "A"], check_exact=True)


def test_priors_stay_finite_on_standardised_and_on_large_batches():
    assert np.isfinite(jo.ComBat().fit_transform(jo.zscore(X, BATCH), batch=BATCH)).all(axis=None)
    large = np.random.default_rng(0).normal(size=(4000, 10))
    assert np.isfinite(jo.ComBat(parametric=False).fit_transform(large, batch=np.arange(4000) % 2)).all(axis=None)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"batch": ["lone", *BATCH[1:]]}, "'lone' has one sample"),
        (
            {"covariates": (BATCH == "A").map({True: "pos", False: "neg"}).rename("er")},
            "'er' cannot be told from the batch",
        ),
        ({"X": X[["g01"]]}, "priors need several"),
        ({"X": X.mask(X > 12, -np.inf)}, "infinite values"),
        ({"batch": BATCH.where(BATCH != "A")}, "batch is missing"),
    ],
)
def test_combat_refuses(arguments, message):
    with pytest.raises(jo.InputError, match=message):
        jo.ComBat().fit_transform(**{"X": X, "batch": BATCH} | arguments)


def test_z_scores_and_ranks_follow_their_definitions():
    def standardise(table):
        return (table - table.mean()) / table.std()

    assert_frame_equal(jo.zscore(X), standardise(standardise(X.T).T))
    assert_frame_equal(jo.zscore(X, BATCH), pd.concat(standardise(standardise(x.T).T) for _, x in X.groupby(BATCH)))
    tied = X.round()
    assert_frame_equal(jo.rank_within_samples(tied), (tied.rank(axis=1) - 0.5) / 15 - 0.5)


def test_raw_counts_are_not_corrected_in_silence():
    counts = np.random.default_rng(0).poisson(200, (20, 30))
    with pytest.warns(jo.DataWarning, match="raw counts"):
        jo.ComBat().fit(counts, batch=[1, 2] * 10)
