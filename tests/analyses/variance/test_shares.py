import numpy as np
import pandas as pd
import pytest

import jointomics as jo

FULL = "clinical+expression"


def shares(study, models=FULL, **options):
    return jo.variance(study, models=models, jobs=1, **options).variance.set_index("term")


def rebuilt(cohort, clinical=None, expression=None, **keywords):
    expression = cohort.expression if expression is None else expression
    return jo.Cohort(cohort.name, expression, cohort.clinical if clinical is None else clinical, **keywords)


@pytest.mark.parametrize("genes", [40, 400])
def test_intervals_cover_the_true_shares(study, genes):
    truth = np.array([0.15, 0.3, 0.55])
    tables = [shares(study(genes=genes, seed=seed), chains=2) for seed in range(20)]
    covered = np.array([(table["low"] <= truth) & (truth <= table["high"]) for table in tables])
    assert (covered.sum(axis=0) >= 16).all()  # fewer has a chance of 0.3% under a coverage of 95%
    np.testing.assert_allclose(np.mean([table["share"] for table in tables], axis=0), truth, atol=0.08)


def test_wide_noise_reaches_zero_and_gains_nothing(study):
    noise = study(n=400, genes=20_000, share=0)
    result = jo.variance(noise, design="cv", repeats=1, jobs=1)
    layer = result.variance.set_index("term").loc["expression"]
    assert layer["low"] < 0.005
    assert layer["permuted_low"] < 0.005
    assert result.variance_gain["gain_low"].iloc[1] < 0
    assert abs(result.variance_gain["gain"].iloc[1]) < 0.02
    assert "expression may add nothing" in result.finding[0]
    unsafe = shares(noise, prior="bglr").loc["expression"]
    assert min(unsafe["low"], unsafe["permuted_low"]) > 0.05


def test_each_layer_and_interaction_gets_its_own_share(study):
    model = "clinical+expression+methylation+expression:treated"
    table = shares(study(n=600, genes=30, share=0.2, interaction=0.25, layers=["methylation"]), model)
    assert list(table.index) == [*model.split("+"), "residual"]
    assert table["share"].sum() == pytest.approx(1)
    assert table.loc["expression:treated", "low"] > 0.08
    assert table.loc["methylation", "high"] < 0.04
    assert (table["permuted_share"].dropna() < 0.04).all()
    assert table["converged"].all()
    assert table["ess"].min() >= 400
    assert table["rhat"].max() <= 1.01


def test_planted_features_stand_out(study):
    result = jo.variance(study(n=300, genes=300, planted=3), models=FULL, spike_slab="expression", jobs=1)
    table = result.variance_inclusion
    assert set(table["feature"][:3]) == {"g00000", "g00001", "g00002"}
    assert table["inclusion"][:3].min() > 0.95
    assert table["inclusion"][3:].max() < 0.5
    np.testing.assert_allclose(table["effect"][:3], np.sqrt(0.1), atol=0.12)
    assert result.variance["permuted_low"].min() == 0


@pytest.mark.parametrize("method", ["combat", "zscore2", "centre"])
def test_cohort_differences_are_no_share(cohort, method):
    far_apart = [cohort("A", share=0), cohort("B", share=0, shift=3.0)]  # the gate would suspect their units
    table = shares(jo.Study.of_checked(far_apart, covariates=["age", "treated"]), method=method)
    assert table.loc["expression", "high"] < 0.1
    assert table["variance"].sum() == pytest.approx(1, abs=0.25)


def test_default_models_share_their_patients(study, cohort):
    whole = cohort(layers=["cn"])
    result = jo.variance(study(rebuilt(whole, layers={"cn": whole.layers["cn"].frame()[50:]})), jobs=1)
    assert list(result.variance["model"].unique()) == ["clinical", FULL, "clinical+cn", f"{FULL}+cn"]
    assert set(result.variance["n"]) == {150}
    assert any("50 patients without cn" in note for note in result.notes)
    assert any("same 150 patients" in sentence for sentence in result.finding)


def test_time_zero(study, cohort):
    whole = cohort()
    clinical = whole.clinical.copy()
    clinical.loc[whole.samples[:2], ["time", "event"]] = [[0, 0], [0, 1]]
    result = jo.variance(study(rebuilt(whole, clinical)), models=FULL, jobs=1)
    assert any("1 patient censored at time 0" in note for note in result.notes)
    assert any("1 event at time 0" in note for note in result.notes)
    clinical.loc[whole.samples[1], "time"] = clinical["time"][2:].min() / 2
    pd.testing.assert_frame_equal(result.variance.set_index("term"), shares(study(rebuilt(whole, clinical[1:]))))


def test_a_person_counts_once(study, cohort):
    a, b = cohort("A", n=60), cohort("B", n=60)
    twice = study(*(rebuilt(c, patient=pd.Series(np.arange(60) + first, c.samples)) for c, first in ((a, 0), (b, 40))))
    result = jo.variance(twice, models="clinical", jobs=1)
    assert set(result.variance["n"]) == {100}
    assert result.settings["duplicates_unsearched"] in result.finding  # 40 genes are too few to match profiles
    assert set(shares(twice, "clinical", keep_duplicates=True)["n"]) == {120}


def test_a_category_without_events_does_not_take_over(cohort):
    whole = cohort()
    rare = (whole.event == 0) & ((whole.event == 0).cumsum() <= 4)
    clinical = whole.clinical.assign(kind=np.where(rare, "rare", "common"), again=whole.clinical["age"], one=1)
    table = shares(jo.Study([rebuilt(whole, clinical)], covariates=["age", "kind", "again", "one"]))
    assert table["converged"].all()
    assert table.loc["clinical", "share"] < 0.3


def test_order_of_input_and_unit_of_time_change_nothing(study, cohort):
    whole, rng = cohort(), np.random.default_rng(0)
    mixed = whole.expression.iloc[rng.permutation(200), rng.permutation(40)]
    expected = shares(study(whole))
    pd.testing.assert_frame_equal(
        shares(study(rebuilt(whole, whole.clinical[::-1], mixed))), expected, check_exact=True
    )
    in_days = whole.clinical.assign(time=whole.clinical["time"] * 365)
    in_days = jo.Study([rebuilt(whole, in_days)], time_unit="days", covariates=["age", "treated"])
    np.testing.assert_allclose(shares(in_days)["share"], expected["share"], atol=0.01)


def test_what_cannot_be_estimated_is_empty(study, cohort):
    whole = cohort()
    flat = rebuilt(whole, layers={"cn": pd.DataFrame(0.1, whole.samples, ["a", "b"])})
    result = jo.variance(study(flat), models=[FULL, "clinical+cn"], design="cv", repeats=1, jobs=1)
    failed = result.variance["model"] == "clinical+cn"
    assert result.variance["share"].isna().equals(failed)
    assert result.variance["note"][failed].str.contains("no feature").all()
    assert result.variance_gain["auc"].isna().tolist() == [False, True]
    assert "could not be fitted" in result.html()

    few = rebuilt(whole, whole.clinical.assign(event=np.arange(200) < 4))
    result = jo.variance(study(few), design="cv", repeats=1, jobs=1)
    assert result.variance["note"].str.contains("4 events are too few").all()
    assert "too few" in result.html()


def test_without_covariates(cohort):
    bare = jo.Study([cohort()])
    assert list(shares(bare, None).index) == ["expression", "residual"]
    table = shares(bare)
    assert np.isnan(table.loc["clinical", "share"])
    assert "no covariate" in table.loc["clinical", "note"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"models": "clinical+rna"}, "unknown term 'rna'"),
        ({"models": "clinical+"}, "unknown term ''"),
        ({"models": "expression:treated"}, "Add the term clinical"),
        ({"models": "clinical+expression:age"}, "must have two values"),
        ({"models": "clinical+expression:event"}, "part of the outcome"),
        ({"models": "clinical+expression:dose"}, "No cohort has the covariate 'dose'"),
        ({"spike_slab": "cn"}, "not a layer of any model"),
        ({"prior": "flat"}, "Unknown prior"),
        ({"method": "meta"}, "Unknown method"),
        ({"chains": 0}, "chains must be"),
        ({"horizons": 3}, "Add the design cv"),
        ({"horizons": -1, "design": "cv"}, "above 0"),
    ],
)
def test_bad_settings(study, options, message):
    with pytest.raises(jo.InputError, match=message):
        jo.variance(study(), **options)
