import json
from functools import reduce
from operator import getitem

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, cli, small_cohort, small_study
from sklearn.preprocessing import FunctionTransformer
from sksurv.linear_model import CoxPHSurvivalAnalysis

import jointomics as jo
from jointomics.learners.catalogue import LEARNERS
from jointomics.study.outcome import Outcome

pytestmark = pytest.mark.filterwarnings("ignore::jointomics.errors.DataWarning")

METHODS = ["zscore1", "zscore2", "combat", "meta", "rank", "centre"]
STORED = ROOT / "tests" / "stored"


QUICK = {"nulls": 0, "bootstrap": 0, "jobs": 1}
SHARED = ["sample", "score", "group", "risk_24"]


def saved(signature, folder):
    signature.save(folder / "s.json")
    return folder / "s.json"


@pytest.mark.parametrize("method", [*METHODS, "none"])
def test_a_saved_signature_scores_as_validate_does(example, method, tmp_path):
    expected = jo.validate(example, methods=method, test="GSE4335", horizon=24, **QUICK).scores
    file = saved(jo.fit(example.with_cohorts(list(example)[:2]), method=method), tmp_path)
    new = example["GSE4335"].expression.assign(extra=1.0).iloc[::-1, ::-1]
    found = jo.score(file, new, typical=True, horizon=24)
    pd.testing.assert_frame_equal(found[SHARED], expected[SHARED], check_exact=True)


@pytest.mark.parametrize("with_covariates", [False, True])
@pytest.mark.parametrize("learner", [*LEARNERS, "best"])
def test_every_learner_is_saved_as_it_was_validated(learner, with_covariates, tmp_path):
    cohorts = [small_cohort(name, n=50, genes=8, effect=1.2) for name in "BAC"]
    gappy = [jo.Cohort(c.name, c.expression, c.clinical.assign(age=c.clinical.age.iloc[5:])) for c in cohorts]
    study = jo.Study(gappy, covariates=["age", "type"])
    options = {"genes": 4, "with_covariates": with_covariates, "seed": 3, "learner": learner}
    if learner == "best":
        options |= {"learner": ["best", "signature", "ridge"], "selector": ["none", "stepwise"]}
    scores = jo.validate(study, methods="combat", test="C", horizon=24, **options, **QUICK).scores
    expected = scores[scores.method == "combat"].tail(50).reset_index(drop=True)
    file = saved(jo.fit(study.with_cohorts([study["A"], study["B"]]), method="combat", jobs=1, **options), tmp_path)
    found = jo.score(file, study["C"].expression, clinical=study["C"].clinical, typical=True, horizon=24)
    assert found.risk_24.between(0, 1).all()
    pd.testing.assert_frame_equal(found[SHARED], expected[SHARED], check_exact=True)


@pytest.mark.parametrize("method", ["combat-seq", "limma", "quantile"])
def test_corrections_with_a_state_of_their_own_are_saved_too(method, tmp_path):
    rng = np.random.default_rng(0)
    counts = {c.name: pd.DataFrame(rng.poisson(2**c.expression), c.samples, c.genes) for c in small_study()}
    study = jo.Study(jo.Cohort(c.name, counts[c.name], c.clinical, scale="counts") for c in small_study())
    expected = jo.validate(study, methods=method, test="C", genes=4, horizon=24, **QUICK).scores
    file = saved(jo.fit(study, method=method, train=["A", "B"], genes=4), tmp_path)
    found = jo.score(file, counts["C"], scale="counts", typical=True, horizon=24)
    pd.testing.assert_frame_equal(found[SHARED], expected[SHARED], rtol=1e-10)
    whole, alone = (jo.score(file, counts["A"][:size], scale="counts", like="A") for size in (80, 1))
    assert alone.score[0] == pytest.approx(whole.score[0])


def test_fit_with_train_is_the_model_of_validate_with_train():
    a, b, c = small_study()
    narrower = [jo.Cohort(x.name, x.expression.iloc[:, :last], x.clinical) for x, last in ((b, 26), (c, 22))]
    study = jo.Study([a, *narrower])
    scores = jo.validate(study, methods="zscore1", train="A", genes=6, horizon=24, **QUICK).scores
    signature = jo.fit(study, train="A", genes=6)
    for name in "BC":
        expected = scores[scores.test == name].reset_index(drop=True)
        found = jo.score(signature, study[name], typical=True, horizon=24)
        pd.testing.assert_frame_equal(found[SHARED], expected[SHARED], check_exact=True)


@pytest.mark.parametrize("method", METHODS)
def test_one_patient_with_a_reference_scores_as_in_that_cohort(method):
    signature, new = jo.fit(small_study("AB"), method=method, genes=5), small_cohort("C").expression
    whole = jo.score(signature, new, typical=True, horizon=24)
    for row in (0, 7):
        alone = jo.score(signature, new.iloc[[row]], reference=new, horizon=24)
        pd.testing.assert_frame_equal(alone, whole.iloc[[row]].reset_index(drop=True), rtol=1e-12)


@pytest.mark.parametrize("method", METHODS)
def test_patients_like_a_training_cohort_keep_their_risk_whoever_is_scored_with_them(method, tmp_path):
    study = small_study(effect=1.2)
    file, new = saved(jo.fit(study, method=method, genes=3), tmp_path), study["A"].expression
    whole = jo.score(file, new, like="A", horizon=24)
    for mild in (whole.nsmallest(15, "score").sort_index(), whole.nsmallest(1, "score")):
        found = jo.score(file, new.loc[mild["sample"]], like="A", horizon=24)
        pd.testing.assert_frame_equal(found[SHARED], mild[SHARED].reset_index(drop=True), rtol=1e-12)
        assert set(found.group) == {"low"}


@pytest.mark.parametrize("method", ["zscore1", "combat", "rank", "quantile"])
def test_another_platform_is_refused_and_mild_tumours_are_not(example, method, tmp_path):
    file = saved(jo.fit(example, method=method, genes=30, jobs=1), tmp_path)
    ratios, intensities = example["GSE1992"].expression, example["GSE3143"].expression
    with pytest.raises(jo.InputError, match=r"not look measured as GSE1992 was.*--confirm platform"):
        jo.score(file, intensities, like="GSE1992", horizon=60)
    with pytest.raises(jo.InputError, match="not look measured as the reference was"):
        jo.score(file, ratios[:1], reference=intensities)
    assert len(jo.score(file, intensities, like="GSE1992", confirm="platform")) == len(intensities)
    mild = ratios[(example["GSE1992"].clinical[["er", "grade"]] == 1).all(axis=1)]
    for basis in ({"like": "GSE1992"}, {"reference": ratios}):
        assert (jo.score(file, mild, **basis).group == "low").mean() > 0.8


def test_another_base_a_laboratorys_shift_and_stray_samples_are_refused(example):
    signature = jo.fit(example, method="combat", genes=30, jobs=1)
    ratios, intensities = example["GSE4335"].expression, example["GSE3143"].expression
    shift = ratios.std() * np.random.default_rng(0).normal(0, 0.8, ratios.shape[1])
    wrong = {
        "of the spread": ratios * np.log10(2),
        "median gene is shifted": ratios + shift,
        f"in '{intensities.index[0]}', which --leave-out": pd.concat([ratios, intensities[:1]]),
    }
    for message, expression in wrong.items():
        for basis in ({"like": "GSE4335"}, {"reference": ratios}):
            with pytest.raises(jo.InputError, match=message):
                jo.score(signature, expression, scale="log", **basis)


def test_a_panel_is_scored_like_a_cohort_only_where_the_other_genes_do_not_matter(example):
    whole = example["GSE3143"].expression
    across_genes, by_gene = (jo.fit(example, method=method, genes=30, jobs=1) for method in ("zscore1", "combat"))
    with pytest.raises(jo.InputError, match="these have 30 where GSE3143 had 7,106"):
        jo.score(across_genes, whole[across_genes.genes], like="GSE3143")
    on_panel, on_all = (jo.score(by_gene, x, like="GSE3143", horizon=60) for x in (whole[by_gene.genes], whole))
    pd.testing.assert_frame_equal(on_panel, on_all)
    with pytest.raises(jo.InputError, match="not look measured"):
        jo.score(by_gene, whole[by_gene.genes] * np.log10(2), like="GSE3143")


@pytest.mark.parametrize("method", ["zscore1", "rank"])
def test_a_panel_is_refused_where_scaling_each_sample_would_erase_the_score(example, method):
    proliferation = example["GSE1992"].expression.corrwith(example["GSE1992"].expression["CCNB1"]).nlargest(20).index
    one_sign, mixed = (
        jo.fit(example, train="GSE1992", method=method, jobs=1, **genes)
        for genes in ({"signature": dict.fromkeys(proliferation, 1.0)}, {"genes": 100})
    )
    new = example["GSE3143"]
    with pytest.raises(jo.InputError, match="would erase this score"):
        jo.score(one_sign, new.expression[proliferation], typical=True)
    panel = jo.Study([jo.Cohort("Panel", new.expression[proliferation], new.clinical)])
    assert "would erase this score" in jo.validate(panel, signature=one_sign, **QUICK).metrics.note[0]
    assert jo.score(mixed, new.expression[mixed.genes]).score.corr(jo.score(mixed, new).score) > 0.9


def test_a_training_cohort_is_known_by_its_follow_up_under_other_names_and_processing(example, tmp_path):
    file = saved(jo.fit(example, train=["GSE1992", "GSE3143"], genes=30, jobs=1), tmp_path)
    source = example["GSE3143"]
    ids = [f"p{number}" for number in range(len(source))]
    centred = (source.expression - source.expression.mean()).set_axis(ids)
    in_years = source.clinical.assign(time=source.time / 12).set_axis(ids)
    study = jo.Study([example["GSE4335"], jo.Cohort("Other", centred, in_years, time_unit="years")], time_unit="months")
    rows = jo.validate(study, signature=file, **QUICK).metrics.set_index("test")
    assert rows.c_index.notna().to_dict() == {"GSE4335": True, "Other": False}
    assert "shares its follow-up with the training cohort GSE3143" in rows.note["Other"]


def test_part_of_a_training_cohort_is_known_after_new_processing_and_its_other_patients_are_not(example, tmp_path):
    source, rng = example["GSE3143"], np.random.default_rng(0)
    trained, others = source.samples[:110], source.samples[110:]
    training = jo.Cohort("T", source.expression.loc[trained], source.clinical.loc[trained], time_unit="months")
    file = saved(jo.fit(jo.Study([training], time_unit="months"), genes=30, jobs=1), tmp_path)
    for samples, known in ((trained[::2], True), (others, False)):
        values, ids = source.expression.loc[samples].iloc[:, 1000:], range(len(samples))
        values = (values - values.mean()) / values.std() + rng.normal(0, 0.3, values.shape)
        in_days = source.clinical.loc[samples].assign(time=(source.time[samples] * 30.4).round())
        study = jo.Study([jo.Cohort("Other", values.set_axis(ids), in_days.set_axis(ids))], time_unit="days")
        [note] = jo.validate(study, signature=file, **QUICK).metrics.note
        assert ("by their follow-up and expression" in note) == known


def test_a_training_patient_is_known_by_a_barcode_of_another_length():
    cohort, other = small_cohort("A"), small_cohort("N")
    patients = [f"TCGA-AA-{number:04}" for number in range(len(cohort))]
    samples = [f"{patient}-01A" for patient in patients]
    training = jo.Cohort("A", cohort.expression.set_axis(samples), cohort.clinical.set_axis(samples))
    again = jo.Cohort("N", other.expression.set_axis(patients), other.clinical.set_axis(patients))
    result = jo.validate(jo.Study([again]), signature=jo.fit(jo.Study([training]), genes=3), **QUICK)
    assert "shares sample ids with the training cohort A" in result.metrics.note[0]


@pytest.mark.parametrize("pattern", ["sample{}", "Patient_{:03}", "{:06}"])
def test_samples_that_are_numbered_alike_are_not_taken_for_the_training_patients(pattern):
    first, second = small_cohort("A"), small_cohort("N")
    ids = [pattern.format(number + 1) for number in range(len(first))]
    training, new = (jo.Cohort(c.name, c.expression.set_axis(ids), c.clinical.set_axis(ids)) for c in (first, second))
    result = jo.validate(jo.Study([new]), signature=jo.fit(jo.Study([training]), genes=3), **QUICK)
    assert 0 < result.metrics.c_index[0] < 1


def test_a_patient_needs_a_stated_scale_where_the_basis_was_not_logged(tmp_path):
    cohort = small_cohort("A")
    ratios = 2 ** (cohort.expression - cohort.expression.mean())
    training = jo.Cohort("A", ratios, cohort.clinical, scale="linear")
    file = saved(jo.fit(jo.Study([training]), method="combat", genes=3), tmp_path)
    for basis in ({"like": "A"}, {"reference": training}):
        with pytest.raises(jo.InputError, match="scale 'linear', so state that of the patients"):
            jo.score(file, ratios[:1], **basis)
        expected = jo.score(file, training, **basis).score[0]
        assert jo.score(file, ratios[:1], scale="linear", **basis).score[0] == pytest.approx(expected)
        assert jo.score(file, np.log2(ratios[:1]), scale="log", **basis).score[0] == pytest.approx(expected)


def test_groups_and_risks_need_one_basis():
    signature, new = jo.fit(small_study(), genes=5), small_cohort("N").expression
    plain = jo.score(signature, new)
    assert plain.columns.tolist() == ["sample", "score", "percentile"]
    np.testing.assert_allclose(plain.percentile, 100 * (plain.score.rank() - 0.5) / 80)
    with pytest.raises(jo.InputError, match=r"need a basis: --like.*--reference.*--typical"):
        jo.score(signature, new, horizon=24)
    with pytest.raises(jo.InputError, match="one basis only"):
        jo.score(signature, new, typical=True, like="A")
    with pytest.raises(jo.InputError, match="no scaling for 'Z', only for 'A', 'B', 'C'"):
        jo.score(signature, new, like="Z")


def test_a_cohort_too_small_to_scale_is_refused_with_the_remedies():
    new = small_cohort("N").expression
    with pytest.raises(jo.InputError, match=r"at least 10.*has 9.*--reference.*--like"):
        jo.score(jo.fit(small_study(), genes=5), new[:9])
    ranks = jo.fit(small_study(), method="rank", genes=5)
    assert jo.score(ranks, new[:1]).score[0] == pytest.approx(jo.score(ranks, new).score[0])


def test_a_risk_beyond_the_training_follow_up_is_empty():
    with pytest.warns(jo.DataWarning, match="risk_500 is empty: the training follow-up ends at"):
        found = jo.score(jo.fit(small_study(), genes=5), small_cohort("N"), typical=True, horizon=[12, 24, 500])
    assert (found.risk_12 < found.risk_24).all()
    assert found.risk_500.isna().all()


def test_covariates_must_be_given_and_in_their_unit():
    signature, new = jo.fit(small_study(covariates=["age"]), genes=5, with_covariates=True), small_cohort("N")
    with pytest.raises(jo.InputError, match=r"needs 'age'.*--clinical"):
        jo.score(signature, new.expression, typical=True)
    with pytest.raises(jo.InputError, match=r"'age'.*unit"):
        jo.score(signature, new.expression, clinical=new.clinical.assign(age=new.clinical.age * 365), typical=True)


def test_a_mistyped_or_recoded_covariate_is_refused(example):
    study, new = example.with_covariates(["age", "er"]), example["GSE4335"]
    signature = jo.fit(study, train="GSE1992", genes=5, with_covariates=True, jobs=1)
    chart = new.clinical
    wrong = {
        "'age' is '650' for 1 patient": chart.assign(age=[650, *chart.age[1:]]),
        "'er' is '2' for": chart.assign(er=chart.er + 1),
        "'er' is 'sensitive'": chart.assign(er=chart.er.map({0: "resistant", 1: "sensitive"})),
    }
    for message, clinical in wrong.items():
        with pytest.raises(jo.InputError, match=message):
            jo.score(signature, new.expression, clinical=clinical, typical=True)
    assert len(jo.score(signature, new.expression, clinical=chart.assign(er=chart.er + 1), confirm="er")) == len(new)


def test_a_patients_empty_cell_counts_as_a_gene_that_they_lack(example):
    signature, new = jo.fit(example, method="combat", genes=9, jobs=1), example["GSE3143"].expression[:2]
    gappy = new.copy()
    gappy.loc[new.index[0], signature.genes[:3]] = np.nan
    found, whole, without = (
        jo.score(signature, x, like="GSE3143", horizon=60) for x in (gappy, new, new.drop(columns=signature.genes[:3]))
    )
    np.testing.assert_allclose(found.risk_60, [without.risk_60[0], whole.risk_60[1]])
    gappy.loc[new.index[0], signature.genes[:5]] = np.nan
    with pytest.raises(jo.InputError, match="Over half of the signature's genes have no value"):
        jo.score(signature, gappy, like="GSE3143")


def test_a_nomogram_gives_the_risks_of_score():
    signature = jo.fit(small_study(covariates=["age", "type"]), genes=5, with_covariates=True)
    new = small_cohort("N")
    found, axes = jo.score(signature, new, typical=True, horizon=24), dict(list(signature.effects.groupby("term")))
    total = new.clinical["type"].map(axes["type"].set_index("value").log_hazard).to_numpy(float)
    for term, values in (("score", found.gene_score_sd), ("age", new.clinical.age)):
        total = total + np.polyval(np.polyfit(axes[term].value.astype(float), axes[term].log_hazard, 1), values)
    np.testing.assert_allclose(signature.risk_at(total, 24), found.risk_24)


def test_a_file_holds_no_patients_ids_or_values(tmp_path):
    rng, cohorts = np.random.default_rng(0), []
    for cohort in (small_cohort("A"), small_cohort("B"), small_cohort("Tiny", n=2)):
        times = cohort.outcome.time + rng.random(len(cohort))
        cohorts.append(cohort.with_outcome(Outcome(times, cohort.outcome.event)))
        cohorts[-1].notes.append(f"{cohort.samples[0]} was doubted.")
    study = jo.Study(cohorts, covariates=["age"])
    text = saved(jo.fit(study, method="centre", genes=5, with_covariates=True), tmp_path).read_text()
    numbers = []
    json.loads(text, parse_float=lambda digits: numbers.append(abs(float(digits))))
    private = [study["Tiny"].expression.mean()]
    for cohort in study:
        assert not any(sample in text for sample in cohort.samples)
        private += [cohort.time, cohort.clinical.age, cohort.expression.to_numpy().ravel()]
    assert not np.isin(np.concatenate(private).round(9), np.round(numbers, 9)).any()
    ends = jo.read_signature(tmp_path / "s.json").effects.query("term == 'age'").value.astype(float)
    assert not np.isin(ends.round(6), study.view().covariates.age.round(6)).any()


def test_the_formula_is_the_score_and_keeps_names_as_text():
    names = {"g000": "HLA-A", "g001": '=cmd|"x"'}
    study = jo.Study(jo.Cohort(c.name, c.expression.rename(columns=names), c.clinical) for c in small_study())
    weights = {"HLA-A": 1.5, '=cmd|"x"': -0.25, "g002": 2.0}
    formula = jo.fit(study, signature=weights).formula
    assert formula == 'score = - 0.25 * "=cmd|\\"x\\"" + 1.5 * "HLA-A" + 2 * g002'
    assert jo.fit(study, genes=3, learner="forest").formula is None


def test_an_estimator_from_outside_scores_in_memory_but_is_not_saved(tmp_path):
    signature = jo.fit(small_study(), genes=3, learner=CoxPHSurvivalAnalysis(alpha=1), jobs=1)
    assert jo.score(signature, small_cohort("N"), typical=True, horizon=24).risk_24.between(0, 1).all()
    with pytest.raises(jo.InputError, match=r"cannot be saved.*pickle"):
        signature.save(tmp_path / "s.json")
    assert not list(tmp_path.iterdir())


def test_several_models_need_best_to_choose():
    with pytest.raises(jo.InputError, match=r"2 models.*best"):
        jo.fit(small_study(), genes=[2, 5])
    signature = jo.fit(small_study(effect=1.2), genes=[1, 25], learner=["signature", "best"])
    assert signature.training["model"]["size"] == 1
    assert "best chose" in signature.training["notes"][-1]


@pytest.mark.parametrize("method", ["zscore1", "combat"])
def test_missing_genes_are_counted_and_leave_the_cut_in_place(method):
    signature, new = jo.fit(small_study(), method=method, genes=3), small_cohort("N", n=400).expression
    with pytest.warns(jo.DataWarning) as caught:
        found = jo.score(signature, new.drop(columns=signature.genes[0]), typical=True)
    assert any("2 of 3 genes" in str(warning.message) for warning in caught)
    assert 0.35 < (found.group == "high").mean() < 0.65
    with pytest.raises(jo.InputError, match=r"only 1 of 3 genes.*50%"):
        jo.score(signature, new.drop(columns=signature.genes[:2]))


def test_a_method_that_needs_the_new_cohort_cannot_be_saved():
    with pytest.raises(jo.InputError, match="cannot be saved"):
        jo.fit(small_study(), method="combat-joint")


@pytest.mark.parametrize("method", ["combat", "meta", "rank", "zscore1"])
def test_format_1_loads_for_ever(method):
    """Never regenerate these files: they stand for the ones that users have stored."""
    expected = pd.read_csv(STORED / "format_1_scores.tsv", sep="\t").query("method == @method")
    found = jo.score(STORED / f"format_1_{method}.json", STORED / "format_1_patients.tsv", typical=True)
    np.testing.assert_allclose(found.score, expected.score, rtol=1e-12)
    assert found.group.tolist() == expected.group.tolist()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 3}, "format 3.*Upgrade"),
        ({"format": None}, "no format number"),
        ({"weights": [1]}, "weights should be 3 finite"),
        ({"cut": None}, "cut should be"),
        ({"target": None}, "not a whole signature"),
        ({"method": "other"}, "unknown"),
        ({"genes": ["x", "y", "z"]}, "do not include"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(change, message, tmp_path):
    (tmp_path / "s.json").write_text(json.dumps(json.loads((STORED / "format_1_combat.json").read_text()) | change))
    with pytest.raises(jo.InputError, match=message):
        jo.read_signature(tmp_path / "s.json")


def test_no_truncation_of_a_file_is_accepted(tmp_path):
    text = (STORED / "format_1_combat.json").read_text()
    for length in range(0, len(text) - 2, 37):
        (tmp_path / "s.json").write_text(text[:length])
        with pytest.raises(jo.InputError, match="not a whole signature"):
            jo.read_signature(tmp_path / "s.json")


@pytest.mark.parametrize("name", ["lasso", "trees", "rank"])
def test_format_2_loads_for_ever(name):
    """Never regenerate these files either."""
    expected = pd.read_csv(STORED / "format_2_scores.tsv", sep="\t").query("model == @name")
    for basis, options in {"typical": {"typical": True}, "like": {"like": "A"}}.items():
        found = jo.score(
            STORED / f"format_2_{name}.json",
            STORED / "format_1_patients.tsv",
            clinical=STORED / "format_2_clinical.tsv",
            horizon=24,
            **options,
        )
        rows = expected[expected.basis == basis]
        np.testing.assert_allclose(found[["score", "risk_24"]], rows[["score", "risk_24"]], rtol=1e-10)
        assert found.group.tolist() == rows.group.tolist()


ABSURD = [None, -1, 0, 10**9, 10**30, 1e308, -1e308, 0.5, "x", "", [], {}, [[]], True, {"is": "model"}, float("nan")]


def damaged(record, rng):
    """One value, at any depth, replaced or removed."""
    holder = record
    while True:
        key = list(holder)[rng.integers(len(holder))] if isinstance(holder, dict) else int(rng.integers(len(holder)))
        if holder is record and "model" in record and rng.random() < 0.8:
            key = "model"
        if not (isinstance(holder[key], dict | list) and holder[key] and rng.random() < 0.9):
            break
        holder = holder[key]
    if rng.random() < 0.2:
        del holder[key]
    else:
        holder[key] = ABSURD[rng.integers(len(ABSURD))]
    return record


def try_damaged(name, seed, folder):
    record = damaged(json.loads((STORED / f"{name}.json").read_text()), np.random.default_rng(seed))
    (folder / "s.json").write_text(json.dumps(record))
    try:
        signature = jo.read_signature(folder / "s.json")
        new = small_cohort("N", n=20, genes=8)
        for basis in ({"typical": True}, {"like": "A"}):
            found = jo.score(signature, new, horizon=24, **basis)
            assert np.isfinite(found.score).all()
            assert not (found.risk_24 < 0).any()
            assert not (found.risk_24 > 1 + 1e-12).any()
    except jo.InputError:
        return False
    return True


@pytest.mark.parametrize("name", ["format_1_combat", "format_2_lasso", "format_2_trees"])
def test_a_damaged_file_is_refused_or_still_gives_risks(name, tmp_path):
    assert sum(try_damaged(name, seed, tmp_path) for seed in range(25)) < 15


@pytest.mark.parametrize("path", [("fitted", "target"), ("levels", "values", "A"), ("calibration", "hazards")])
def test_a_file_with_a_part_taken_out_is_refused(path, tmp_path):
    record = json.loads((STORED / "format_2_lasso.json").read_text())
    reduce(getitem, path[:-1], record["model"])[path[-1]] = None
    (tmp_path / "s.json").write_text(json.dumps(record))
    with pytest.raises(jo.InputError, match="not a whole signature"):
        jo.read_signature(tmp_path / "s.json")


def test_fit_and_score_one_patient_from_the_command_line(example, tmp_path):
    cohort = ROOT / "data" / "breast" / "GSE4335_expression.tsv.gz"
    example["GSE4335"].expression.iloc[[3]].T.to_csv(tmp_path / "one.csv")
    cli("fit", "example", "--method", "combat", "--out", "s.json", cwd=tmp_path)
    assert "--reference" in cli("score", "s.json", "one.csv", "--out", "one.tsv", cwd=tmp_path, status=2).stderr
    assert "input" in cli("score", "s.json", "one.csv", "--out", "one.csv", cwd=tmp_path, status=2).stderr
    cli("score", "s.json", "one.csv", "--reference", cohort, "--horizon", 60, "--out", "one.tsv", cwd=tmp_path)
    whole = jo.score(jo.fit(example, method="combat"), example["GSE4335"], typical=True, horizon=60)
    found = pd.read_csv(tmp_path / "one.tsv", sep="\t")
    pd.testing.assert_frame_equal(found, whole.iloc[[3]].reset_index(drop=True), rtol=1e-12)


def test_half_of_a_training_cohort_is_high_risk_like_itself_although_pooled_z_scores_keep_its_level(example):
    signature = jo.fit(example, method="zscore2")
    for cohort in example:
        assert (jo.score(signature, cohort, like=cohort.name).group == "high").mean() == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize("method", ["zscore2", "combat", "combat-seq", "limma", "quantile", "meta", "none"])
def test_every_correction_of_format_2_loads_for_ever(method):
    folder = STORED / "format_2_corrections"
    expected = pd.read_csv(folder / "scores.tsv", sep="\t").query("method == @method")
    found = jo.score(folder / f"{method}.json", folder / "counts.tsv", scale="counts", typical=True, horizon=0.5)
    np.testing.assert_allclose(found[["score", "risk_0.5"]], expected[["score", "risk_0.5"]], rtol=1e-9)
    assert found.group.tolist() == expected.group.tolist()


def test_a_transformer_from_outside_is_not_trusted_with_one_patient():
    centre = FunctionTransformer(lambda expression: expression - expression.mean())
    signature = jo.fit(small_study(), method=centre, genes=4)
    with pytest.raises(jo.InputError, match="at least 10 samples"):
        jo.score(signature, small_cohort("D").expression[:1])


def test_validating_a_saved_signature_checks_units_as_scoring_does():
    signature = jo.fit(small_study(covariates=["age"], time_unit="months"), genes=4, with_covariates=True)
    new = small_cohort("D")

    def validated(age, **keys):
        cohort = jo.Cohort("D", new.expression, new.clinical.assign(age=age), **keys)
        return jo.validate(jo.Study([cohort], covariates=["age"]), signature=signature, **QUICK)

    with pytest.raises(jo.InputError, match=r"cohort 'D'.*'age'.*confirm"):
        validated(new.clinical.age * 365)
    assert validated(new.clinical.age * 365, confirm="age").metrics.c_index.notna().all()
    assert any("no time_unit, are in months" in note for note in validated(new.clinical.age).notes)


def test_saving_never_replaces_a_file_that_the_fit_read(tmp_path):
    candidates = tmp_path / "genes.txt"
    candidates.write_text("\n".join(small_study()["A"].genes))
    with pytest.raises(jo.InputError, match="one of the inputs"):
        jo.fit(small_study(), genes=3, candidates=candidates).save(candidates)


def test_the_marks_of_format_2_load_for_ever():
    signature, cohort = jo.read_signature(STORED / "format_2_marks.json"), small_cohort("A", genes=52, n=60)
    assert signature.marks["A"].contrast is not None
    found = jo.score(signature, cohort.expression[:2], like="A", horizon=24)
    np.testing.assert_allclose(found.risk_24, [0.46164067601439307, 0.3884902775369695], rtol=1e-10)
    with pytest.raises(jo.InputError, match="shifted by"):
        jo.score(signature, cohort.expression + np.resize([0.9, -0.9], 52), like="A")
