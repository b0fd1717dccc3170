"""What every correction must do, ours and those from outside the package alike."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from helpers import shuffled_outcomes, small_cohort, small_study
from pandas.testing import assert_frame_equal
from scipy.special import ndtri
from sklearn.base import BaseEstimator
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline

import jointomics as jo
from jointomics.corrections.merged import Merged
from jointomics.corrections.scale_and_shift import ScaleAndShift
from jointomics.corrections.scaled import Samples, Scaling
from jointomics.engine.gene_weights import JOINT_METHODS, weigher_of
from jointomics.records import from_record, to_record


class NormalScores(BaseEstimator):
    """Each gene's quantiles within its batch, on the normal scale."""

    def fit(self, expression, y=None):
        assert y is None
        return self

    def transform(self, expression, batch):
        by_batch = expression.groupby(batch)
        return ndtri((by_batch.rank() - 0.5).div(by_batch.transform("size"), axis=0))


class SampleQuantiles(ScaleAndShift):
    """Like ``rank``, it differs from no correction only in its step on each sample."""

    name = "sample quantiles"

    def learn(self, parts):
        genes = len(parts[0].gene_rows)
        return [Scaling(np.ones(genes), np.zeros(genes), normal_within_samples) for _ in parts]


def normal_within_samples(part):
    values = pd.DataFrame(part.matrix.values[np.ix_(part.gene_rows, part.rows)])[part.has]
    scores = ndtri((values.rank() - 0.5) / len(values)).reindex(range(len(part.has)), fill_value=0.0)
    rows = np.where(part.has, np.arange(len(scores)), -1)
    return Samples.plain(np.ascontiguousarray(scores), rows, np.arange(len(part)))


METHODS = {
    **{name: name for name in JOINT_METHODS},
    "own quantile": NormalScores(),
    "own step": SampleQuantiles(),
    "own pca": PCA(8, svd_solver="randomized"),
    "own pipeline": make_pipeline(jo.ComBat(), PCA(8)),
    "shift": jo.ComBat(mean_only=True),
    "counts": jo.ComBatSeq(),
}
OPTIONS = {"genes": 5, "nulls": 0, "bootstrap": 0, "design": ["pairwise", "leave-one-out"]}


def study_with_gaps():
    """C lacks a third of the genes. The cohorts are read as counts, which every correction takes."""
    cohorts = []
    for name in "ABC":
        cohort = small_cohort(name)
        counts = (2**cohort.expression).round()
        cohorts.append(jo.Cohort(name, counts.iloc[:, : 20 if name == "C" else None], cohort.clinical, scale="counts"))
    return jo.Study(cohorts)


def scores(study, methods, **options):
    table = jo.validate(study, methods=methods, **OPTIONS | {"jobs": 1} | options).scores
    return table.set_index(["method", "design", "test", "sample"]).sort_index(kind="stable").score.to_frame()


@pytest.fixture(scope="module")
def together():
    return scores(study_with_gaps(), METHODS)


@pytest.mark.parametrize("name", METHODS)
def test_a_method_does_not_depend_on_the_others_listed(together, name):
    alone = scores(study_with_gaps(), {name: METHODS[name]})
    assert len(alone) == 9 * 80
    assert alone.score.std() > 0
    assert_frame_equal(alone, together.loc[[name]], check_exact=True)


def test_the_order_of_the_methods_and_the_workers_change_nothing(together):
    assert_frame_equal(scores(study_with_gaps(), dict(reversed(METHODS.items())), jobs=2), together, check_exact=True)


def test_no_method_sees_test_outcomes(together):
    shuffled = shuffled_outcomes(study_with_gaps(), np.random.default_rng(0), ["B"])
    assert_frame_equal(scores(shuffled, METHODS).query("test == 'B'"), together.query("test == 'B'"), check_exact=True)


@pytest.mark.parametrize("name", [name for name in JOINT_METHODS if name not in ("zscore2", "combat-joint")])
def test_a_cohort_adds_no_evidence_on_a_gene_that_it_lacks(name):
    study = study_with_gaps()
    train = study.view(shared_genes="most")
    lacking = ~train.parts[2].has
    before = weigher_of(Merged(JOINT_METHODS[name], train), train, stratify=False).every_gene().weight
    shuffled = shuffled_outcomes(study, np.random.default_rng(0), ["C"]).view(shared_genes="most")
    after = weigher_of(Merged(JOINT_METHODS[name], shuffled), shuffled, stratify=False).every_gene().weight
    assert lacking.sum() == 10
    np.testing.assert_array_equal(before[lacking], after[lacking])
    assert np.isfinite(before).all()
    assert (before[~lacking] != after[~lacking]).all()


@pytest.mark.parametrize("name", [name for name, method in JOINT_METHODS.items() if not method.uses_test_expression])
def test_a_stored_correction_gets_its_whole_state_back(name):
    study = study_with_gaps()
    train, test = study.sides(study.everyone("AC"), study.everyone("B"), "most")
    fitted = Merged(JOINT_METHODS[name], train).fitted
    restored = from_record(to_record(fitted))
    for view in (train, test):
        np.testing.assert_array_equal(restored.apply(view).matrix(), fitted.apply(view).matrix())


@pytest.mark.parametrize("name", [name for name, method in JOINT_METHODS.items() if not method.uses_test_expression])
def test_a_stored_correction_holds_no_patient_s_values(name):
    rng = np.random.default_rng(0)
    counts = {cohort: pd.DataFrame(rng.permutation(10**5)[:360].reshape(12, 30) + 1) for cohort in "AB"}
    study = jo.Study([jo.Cohort(cohort, table.add_prefix("g"), scale="counts") for cohort, table in counts.items()])
    record = json.dumps(to_record(Merged(JOINT_METHODS[name], study.view()).fitted))
    stored = np.array(re.findall(r"-?\d+\.\d{6,}", record), float)
    measured = np.concatenate([cohort.matrix.values.ravel() for cohort in study])
    assert not np.isclose(stored[:, None], measured, rtol=1e-11, atol=0).any()


@pytest.mark.parametrize("name", [name for name, method in JOINT_METHODS.items() if not method.uses_test_expression])
def test_a_patient_of_a_known_cohort_is_corrected_alone_as_among_the_others(name):
    study = study_with_gaps()
    train, test = study.sides(study.everyone("AC"), study.everyone("B"), "most")
    fitted = Merged(JOINT_METHODS[name], train).fitted
    alone = fitted.including(test).apply(test.subset(np.arange(len(test)) == 7)).matrix()
    np.testing.assert_allclose(alone[0], fitted.apply(test).matrix()[7], rtol=1e-12)


def test_a_transformer_gives_what_it_gives_by_hand():
    study = small_study("AB")
    result = jo.validate(study, methods=PCA(4), test="B", genes=4, nulls=0, bootstrap=0, jobs=1)
    pca = PCA(4).set_output(transform="pandas").fit(study["A"].expression)
    weights = jo.cox_screen(pca.transform(study["A"].expression), study["A"].time, study["A"].event).coef
    np.testing.assert_allclose(result.scores.score, pca.transform(study["B"].expression) @ weights, atol=1e-9)
    assert sorted(result.signatures.gene) == list(weights.index)


@pytest.mark.parametrize("method", [PCA, 3, object()])
def test_what_is_no_transformer_is_refused(method):
    with pytest.raises(jo.InputError, match="scikit-learn transformer"):
        jo.validate(small_study(), methods=[method])
