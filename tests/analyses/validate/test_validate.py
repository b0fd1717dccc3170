import numpy as np
import pandas as pd
import pytest
from helpers import small_cohort, small_study
from lifelines import CoxPHFitter
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.svm import FastSurvivalSVM

import jointomics as jo
from jointomics.engine.gene_weights import JOINT_METHODS
from jointomics.engine.nulls import draw_gene_sets
from jointomics.engine.plan import Plan
from jointomics.learners.catalogue import LEARNERS
from jointomics.parallel.seeds import Seed

QUICK = {"nulls": 0, "bootstrap": 0}


def test_the_contracts_columns_come_in_order():
    result = jo.validate(small_study(), genes=5)
    contract = (
        "design method train test n events horizon auc hr hr_low hr_high hr_p c_index auc_ipcw null_mean null_sd null_p"
    )
    assert " ".join(result.metrics.columns).startswith(contract)
    assert result.metrics.columns[-1] == "note"
    assert " ".join(result.scores.columns).startswith("design method train test cohort sample score group risk_")
    assert " ".join(result.signatures.columns) == "design method train test gene weight p"
    assert result.metrics.train.unique().tolist() == ["B+C", "A+C", "A+B"]


def test_folds_are_stratified_and_test_each_patient_once_a_repeat():
    plan = Plan(small_study(), design="cv", repeats=2)
    splits = plan.splits()
    assert len(splits) == 10
    for cohort in plan.study:
        tested = [split.test[cohort.name] for split in splits]
        assert sorted(np.concatenate(tested[:5])) == list(range(len(cohort)))
        assert np.ptp([cohort.outcome[rows].events for rows in tested]) <= 1
        assert tested[0].tolist() != tested[5].tolist()
        assert not any(np.isin(split.train[cohort.name], split.test[cohort.name]).any() for split in splits)


def test_in_cv_a_test_patient_is_scaled_as_the_training_patients_were():
    cohort = small_cohort("A")
    result = jo.validate(jo.Study([cohort]), methods="zscore1", genes=5, repeats=1, **QUICK)
    scores = result.scores.query("fold == 2").set_index("sample").score
    weights = result.signatures.query("fold == 2").set_index("gene").weight
    x = cohort.expression.sub(cohort.expression.mean(axis=1), axis=0).div(cohort.expression.std(axis=1), axis=0)
    train = x.drop(scores.index)
    np.testing.assert_allclose(scores, ((x - train.mean()) / train.std()).loc[scores.index, weights.index] @ weights)


def test_genes_are_chosen_before_scaling_among_those_of_the_split():
    a, b, c = small_study()
    lacking = jo.Cohort("C", c.expression.iloc[:, 10:], c.clinical)
    trimmed = [jo.Cohort(x.name, x.expression.iloc[:, 10:], x.clinical) for x in (a, b)]
    found, expected = (
        jo.validate(jo.Study([*first, lacking]), genes=5, shared_genes="all", **QUICK) for first in ([a, b], trimmed)
    )
    pd.testing.assert_frame_equal(found.scores, expected.scores, check_exact=True)
    pairwise = jo.validate(jo.Study([a, b, lacking]), genes=5, design="pairwise", **QUICK).signatures
    assert "g000" in pairwise.query("train == 'A' and test == 'B'").gene.tolist()


def test_a_constant_gene_enters_no_signature_and_equal_genes_rank_by_name():
    study = jo.Study(
        jo.Cohort(c.name, c.expression.assign(flat=0.3, a_copy=c.expression.g000), c.clinical) for c in small_study()
    )
    result = jo.validate(study, methods=list(JOINT_METHODS.keys() - {"rank", "combat-seq"}), genes=100, **QUICK)
    assert "flat" not in set(result.signatures.gene)
    assert result.metrics.note.str.contains("1 gene without a finite estimate").all()
    ranked = result.signatures.gene.tolist()
    assert {ranked[place + 1] for place, gene in enumerate(ranked) if gene == "a_copy"} == {"g000"}


def test_a_gene_that_only_marks_the_cohort_is_not_chosen():
    study = jo.Study(jo.Cohort(c.name, c.expression.assign(marker=k), c.clinical) for k, c in enumerate(small_study()))
    assert "marker" not in set(jo.validate(study, methods=["combat", "zscore1", "meta"], **QUICK).signatures.gene)


def test_stratify_screens_within_cohorts():
    study = small_study()
    found = jo.validate(study, methods="zscore2", test="C", genes=3, stratify=True, **QUICK).signatures
    train = study.view(study.everyone(["A", "B"]))
    x = jo.zscore(pd.concat([study["A"].expression, study["B"].expression]))
    expected = jo.cox_screen(x, train.outcome.time, train.outcome.event, strata=train.cohorts).nlargest(3, "lr")
    np.testing.assert_allclose(found[["weight", "p"]], expected[["coef", "p"]])


def test_nulls_are_random_genes_with_their_training_weights():
    study = small_study("AB", genes=12)
    result = jo.validate(study, methods="meta", test="B", genes=1, nulls=300, bootstrap=0)
    a, b = study
    signs = np.sign(jo.cox_screen(a.expression, a.time, a.event).z)
    possible = [jo.auc(b.expression[gene] * sign, b.time, b.event) for gene, sign in signs.items()]
    assert set(result.nulls.auc.round(9)) == set(np.round(possible, 9))
    row = result.metrics.iloc[0]
    assert row.null_p == (1 + (result.nulls.auc >= row.auc).sum()) / 301
    assert (row.null_mean, row.null_sd) == pytest.approx((result.nulls.auc.mean(), result.nulls.auc.std()))


def test_ninety_nine_worse_signatures_give_one_percent():
    study = small_study(n=200, genes=5000, effect=1.5)
    assert jo.validate(study, methods="zscore1", test="A", genes=1, nulls=99).metrics.null_p.item() == 0.01


def test_gene_sets_are_uniform_and_without_repeats():
    drawn = draw_gene_sets(np.arange(0, 40, 2), 40, 5, 4000, Seed(0))
    assert all(len(set(row)) == 5 for row in drawn)
    np.testing.assert_allclose(np.bincount(drawn.ravel())[::2], 1000, atol=110)


def test_a_random_signature_holds_the_same_genes_wherever_a_split_has_them():
    everything, most = (draw_gene_sets(np.arange(first, 50), 50, 8, 200, Seed(0)) for first in (0, 5))
    for whole, narrowed in zip(everything, most, strict=True):
        assert set(whole[whole >= 5]) <= set(narrowed)


def test_a_patient_measured_twice_is_never_on_both_sides():
    a, b = small_study("AB")
    study = jo.Study(
        jo.Cohort(c.name, c.expression, c.clinical, patient=[f"p{i + first}" for i in range(80)])
        for c, first in ((a, 0), (b, 77))
    )
    assert [len(split.train["B" if "A" in split.test else "A"]) for split in Plan(study).splits()] == [77, 80]
    [split] = Plan(study, test="B").splits()
    assert (len(split.train["A"]), len(split.test["B"])) == (77, 80)
    assert len(Plan(study, keep_duplicates=True).splits()[0].train["B"]) == 80


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"methods": "magic"}, "Unknown method 'magic'.*zscore1"),
        ({"design": "leave-patient-out"}, "Unknown design"),
        ({"test": "Z"}, "no cohort 'Z'"),
        ({"test": ["A", "B", "C"]}, "none to train on"),
        ({"test": "A", "design": "cv"}, "splits patients"),
        ({"genes": 0}, "genes must be"),
        ({"horizon": -1}, "horizon"),
        ({"jobs": 0}, "jobs must be"),
        ({"design": "cv", "folds": 1}, "folds must be"),
        ({"methods": "clinical"}, "needs covariates"),
        ({"learner": "magic"}, "Unknown learner"),
        ({"learner": CoxPHSurvivalAnalysis(alpha=1, ties="nope"), "jobs": 1}, "ties"),
    ],
)
def test_bad_settings_are_named(options, message):
    with pytest.raises(jo.InputError, match=message):
        jo.validate(small_study(), **options)


def test_sizes_share_a_screen_and_are_compared():
    result = jo.validate(small_study(), methods="combat", genes=[1, 20], nulls=0)
    assert result.signatures.groupby("size").size().tolist() == [3, 60]
    assert result.summary.versus.dropna().unique().tolist() == ["combat, 20 genes"]


def test_the_clinical_model_and_the_adjusted_ratio_equal_lifelines():
    study = small_study(covariates=["age", "type"])
    result = jo.validate(study, methods="zscore1", test="C", genes=2, **QUICK)
    scores = result.scores.pivot(index="sample", columns="method", values="score")
    train = pd.concat([study[name].clinical.assign(cohort=name) for name in "AB"])
    clinical = CoxPHFitter().fit(train, "time", "event", formula="age + type", strata="cohort")
    expected = clinical.predict_log_partial_hazard(study["C"].clinical)
    np.testing.assert_allclose(scores.clinical - scores.clinical.mean(), expected - expected.mean(), atol=1e-4)
    test = study["C"].clinical.assign(score=scores.zscore1 / scores.zscore1.std(), raw=scores.zscore1)
    row = result.metrics.iloc[0]
    for column, formula in {"hr_sd_adjusted": "score + age + type", "hr_sd": "score"}.items():
        fit = CoxPHFitter().fit(test, "time", "event", formula=formula).summary.loc["score"]
        assert (row[column], row[f"{column}_low"]) == pytest.approx(
            (fit["exp(coef)"], fit["exp(coef) lower 95%"]), rel=1e-4
        )
    per_sd = jo.fit(study, train=["A", "B"], genes=2).cox_table.coef[0]
    assert row.calibration_slope == pytest.approx(
        np.log(row.hr_sd) / scores.zscore1.std() * scores.zscore1.std(ddof=0) / per_sd
    )


def test_any_scikit_survival_estimator_is_a_learner():
    study = small_study("AB")
    learners = [CoxPHSurvivalAnalysis(alpha=1), FastSurvivalSVM(rank_ratio=0, fit_intercept=True, max_iter=200)]
    result = jo.validate(study, methods="zscore1", test="B", genes=3, learner=learners, jobs=1, **QUICK)
    genes = result.signatures.gene[:3]
    direct = CoxPHSurvivalAnalysis(alpha=1).fit(
        jo.zscore(study["A"].expression)[genes], study["A"].outcome.structured()
    )
    np.testing.assert_allclose(result.scores.score[:80], direct.predict(jo.zscore(study["B"].expression)[genes]))
    assert (result.metrics.c_index > 0.55).all()  # also for the SVM, which predicts time rather than risk


def test_every_named_learner_learns_and_processes_change_nothing():
    def run(jobs):
        study = small_study(effect=1.2)
        return jo.validate(
            study,
            methods="zscore1",
            genes=3,
            learner=list(LEARNERS),
            test=["A", "B"],
            design="leave-one-out",
            jobs=jobs,
            **QUICK,
        )

    result = run(1)
    assert result.metrics.learner.tolist() == list(LEARNERS) * 2
    assert (result.metrics.c_index > 0.6).all()
    pd.testing.assert_frame_equal(result.scores, run(2).scores, check_exact=True)


def test_published_weights_are_used_as_they_are(tmp_path):
    path = tmp_path / "theirs.csv"
    path.write_text("Gene;Weight\ng000;1,5\ng001;-0,5\nabsent;2\n")
    study = small_study("AB")
    result = jo.validate(study, methods="zscore1", test="B", signature=path, bootstrap=0, nulls=2000)
    np.testing.assert_allclose(result.scores.score, jo.zscore(study["B"].expression)[["g000", "g001"]] @ [1.5, -0.5])
    assert result.metrics.signature.item() == "theirs"
    assert "2 of 3 genes" in result.metrics.note.item()
    same_size = jo.validate(study, methods="zscore1", test="B", genes=2, bootstrap=0, nulls=2000)
    assert result.nulls.auc.tolist() == same_size.nulls.auc.tolist()


def test_gene_lists_get_their_weights_from_the_training_side(tmp_path):
    path = tmp_path / "sets.gmt"
    path.write_text("good\tna\tg000\tg003\nforeign\tna\tx\ty\tg001\n")
    study = small_study("AB")
    result = jo.validate(study, methods="combat", test="B", signature=path, **QUICK)
    a = study["A"]
    np.testing.assert_allclose(
        result.signatures.weight, jo.cox_screen(a.expression[["g000", "g003"]], a.time, a.event).coef
    )
    assert result.metrics.auc.isna().tolist() == [False, True]
    assert "only 1 of 3 genes" in result.metrics.note[1]


@pytest.mark.parametrize(
    ("signature", "message"),
    [
        ({"entrez": ["7157", "672"]}, "same kind of gene id"),
        (pd.DataFrame({"gene": ["g000"], "hr": [2.0]}), "columns gene and weight"),
        (pd.DataFrame({"gene": ["g000", "g000"], "weight": [1, 2]}), "repeats 'g000'"),
        (pd.DataFrame({"gene": ["g000"], "weight": ["high"]}), "not a number"),
    ],
)
def test_bad_signatures_are_named(signature, message):
    with pytest.raises(jo.InputError, match=message):
        jo.validate(small_study(), signature=signature)
