import pickle

import numpy as np
import pandas as pd
import pytest
from helpers import lognormal_cohort, small_study
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

import jointomics as jo

COVARIATES = ["age", "treated"]


def table(cohort):
    return cohort.expression.join(cohort.clinical[COVARIATES])


@pytest.mark.parametrize(
    ("genes", "settings"),
    [(20, {"model": "clinical+expression+expression:treated"}), (600, {}), (20, {"spike_slab": "expression"})],
)
def test_survival_of_new_patients_is_calibrated(genes, settings):
    patients = lognormal_cohort(n=2400, genes=genes, share=0.5)
    x, true_time = table(patients), patients.clinical["true_time"][400:]
    model = jo.MultiKernelSurvival(covariates=COVARIATES, n_jobs=1, **settings)
    model.fit(x[:400], patients.outcome[:400].structured())
    survival = model.predict_survival(x[400:], [0, 2, 5, 10])
    assert (survival[0] == 1).all()
    assert (survival.diff(axis=1).iloc[:, 1:] <= 0).all().all()
    for time in (2, 5, 10):
        thirds = pd.qcut(survival[time], 3, labels=False)
        seen = (true_time > time).groupby(thirds).mean()
        np.testing.assert_allclose(survival[time].groupby(thirds).mean(), seen, atol=0.08)
    assert model.score(x[400:], patients.outcome[400:].structured()) > 0.65


def test_a_prediction_depends_on_that_patient_alone():
    patients = lognormal_cohort(n=60, genes=90)
    x = table(patients)
    model = jo.MultiKernelSurvival(covariates=COVARIATES).fit(x[:50], patients.outcome[:50].structured())
    risk = model.predict(x)
    np.testing.assert_allclose(pickle.loads(pickle.dumps(model)).predict(x.iloc[::-1, ::-1]), risk[::-1])
    np.testing.assert_allclose(model.predict(x.iloc[[55]]), risk[[55]])
    np.testing.assert_allclose(model.predict(x.iloc[[55, 3, 55]]), risk[[55, 3, 55]])
    again = clone(model).fit(x[:50][::-1], patients.outcome[:50][::-1].structured())
    np.testing.assert_array_equal(again.predict(x), risk)


def test_layers_by_column():
    patients = lognormal_cohort(n=300, genes=20, planted=5, share=0.5)
    layers = {"first": patients.genes[:10], "second": patients.genes[10:]}
    shares = jo.MultiKernelSurvival(layers=layers).fit(patients.expression, patients.clinical).variance_["share"]
    assert list(shares.index) == ["first", "second", "residual"]
    assert shares["first"] > 0.3 > 0.05 > shares["second"]


def test_as_a_learner_of_validate():
    """On three nearly independent genes, it must rank patients as their Cox signature does."""
    learners = ["signature", "multikernel"]
    result = jo.validate(small_study(n=200), methods="zscore1", genes=3, nulls=0, learner=learners, test="C", jobs=1)
    scores = result.scores.pivot(index="sample", columns="learner", values="score")
    assert scores["multikernel"].corr(scores["signature"]) > 0.95


def test_bad_input():
    patients = lognormal_cohort(n=60, genes=5)
    x, y = table(patients), patients.outcome.structured()
    with pytest.warns(ConvergenceWarning, match="not converged"):
        model = jo.MultiKernelSurvival(model="clinical+expression:treated", max_iterations=20).fit(x, y)
    with pytest.raises(jo.InputError, match="lacks the columns 'g00001'"):
        model.predict(x.drop(columns="g00001"))
    with pytest.raises(jo.InputError, match="'treated' is not 0 or 1"):
        model.predict(x.assign(treated=np.nan))
    with pytest.raises(jo.InputError, match="missing or infinite"):
        model.predict(x.assign(g00001=np.nan))
    with pytest.raises(jo.InputError, match="negative"):
        model.predict_survival(x, [-1])
    with pytest.raises(jo.InputError, match="fitted on 7"):
        jo.MultiKernelSurvival().fit(x.to_numpy(), y).predict(np.zeros((3, 8)))
