"""ComBat and ComBatSeq among scikit-learn's tools."""

from dataclasses import replace

import anndata
import numpy as np
import pandas as pd
import pytest
import sklearn
from helpers import small_study
from pandas.testing import assert_frame_equal
from scipy import sparse
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

import jointomics as jo
from jointomics.corrections.catalogue import corrections_of
from jointomics.corrections.scale_and_shift import ScaleAndShift

RNG = np.random.default_rng(0)
BATCH = pd.Series(np.tile(["a", "b"], 20), [f"s{n}" for n in range(40)])
X = pd.DataFrame(RNG.negative_binomial(5, 0.05, (40, 8)), BATCH.index).add_prefix("g")
BOTH = pytest.mark.parametrize("kind", [jo.ComBat, jo.ComBatSeq])


def one_batch(X):
    """scikit-learn's checks cannot pass ``batch``."""
    return np.zeros(np.shape(X if sparse.issparse(X) else np.asarray(X))[:1])


class CheckedComBat(jo.ComBat):
    def _read(self, X, batch, covariates):
        return super()._read(X, one_batch(X), covariates)


class CheckedComBatSeq(jo.ComBatSeq):
    def _read(self, X, batch, covariates):
        """The checks' small fractions are made into counts."""
        batches = jo.ComBat()._read(X, one_batch(X), covariates)
        batches = replace(
            batches, values=np.where(batches.values >= 0, np.rint(100 * batches.values) + 40, batches.values)
        )
        self._check(batches)
        return batches


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", [CheckedComBat(), CheckedComBatSeq()], ids=["ComBat", "ComBatSeq"])
def test_the_checks_of_scikit_learn(estimator):
    estimator_checks.check_estimator(estimator)
    estimator_checks.check_transformer_get_feature_names_out(type(estimator).__name__, estimator)
    estimator_checks.check_transformer_get_feature_names_out_pandas(type(estimator).__name__, estimator)


@BOTH
def test_a_pipeline_routes_the_batch(kind):
    expected = StandardScaler().fit_transform(kind().fit_transform(X, batch=BATCH))
    with sklearn.config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(kind(), StandardScaler()).set_output(transform="pandas")
        found = pipeline.fit(X, batch=BATCH).transform(X.iloc[:, ::-1], batch=BATCH)
        model = make_pipeline(kind(), LinearRegression()).fit(X, X.g0, batch=BATCH)
        assert model.score(X, X.g0, batch=BATCH) > 0.8
    assert_frame_equal(found, pd.DataFrame(expected, X.index, X.columns))
    assert list(pipeline.get_feature_names_out()) == list(X.columns)


@BOTH
def test_an_anndata_names_its_batch_and_covariates(kind):
    obs = pd.DataFrame({"run": BATCH, "age": np.arange(40.0)})
    data = anndata.AnnData(sparse.csr_matrix(X.to_numpy()), obs=obs, var=pd.DataFrame(index=X.columns))
    expected = kind().fit_transform(X, batch=BATCH, covariates=obs.age)
    assert_frame_equal(kind().fit_transform(data, batch="run", covariates=["age"]), expected, check_index_type=False)
    assert_frame_equal(
        kind().fit_transform(data, batch=BATCH[::-1], covariates="age"), expected, check_index_type=False
    )
    with pytest.raises(jo.InputError, match="no column 'lane'"):
        kind().fit(data, batch="lane")


def test_combat_with_a_reference_is_of_the_fast_kind_and_gives_the_same():
    class Slow(jo.ComBat):
        pass

    assert isinstance(corrections_of(jo.ComBat(reference="A"))[0], ScaleAndShift)
    methods = {"fast": jo.ComBat(reference="A"), "slow": Slow(reference="A")}
    result = jo.validate(small_study(), methods=methods, stratify=True, genes=5, nulls=0, bootstrap=0, jobs=1)
    fast, slow = (result.scores.query("method == @name").score for name in methods)
    assert len(fast) == 160
    np.testing.assert_allclose(fast, slow, rtol=1e-6)
    assert "not among the training cohorts" in result.metrics.query("method == 'fast' and test == 'A'").note.item()


@pytest.mark.parametrize("estimator", [jo.ComBat, jo.ComBatSeq])
def test_a_fitted_batch_is_known_as_a_number_and_as_text(estimator):
    counts, batch = np.random.default_rng(0).poisson(50, (18, 30)), np.repeat([1, 2, 3], 6)
    model = estimator().fit(counts, batch=batch)
    pd.testing.assert_frame_equal(
        model.transform(counts[:3], batch=["1"] * 3), model.transform(counts, batch=batch)[:3]
    )
