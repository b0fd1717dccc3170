from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import REFERENCE, cli, small_cohort, small_study
from scipy import stats

import jointomics as jo
from jointomics.meta_analysis.cohort_effects import effects_per_sd
from jointomics.meta_analysis.random_effects import pool
from jointomics.survival.cox_model import fit_cox

METHODS = ["fixed", "dl", "reml"]
AS_IN_R = {"rtol": 1e-6, "atol": 1e-8}


def rebuilt(cohort, expression=None, clinical=None, **keywords):
    expression = cohort.expression if expression is None else expression
    return jo.Cohort(cohort.name, expression, cohort.clinical if clinical is None else clinical, **keywords)


@pytest.mark.parametrize("method", METHODS)
def test_pooling_equals_metafor(method):
    expected = pd.read_csv(REFERENCE / "meta_pooled.tsv", sep="\t")
    pooled = pool(expected.filter(like="effect"), expected.filter(like="variance"), method)
    for name in ("estimate", "se", "tau2", "i2", "q", "q_p"):
        np.testing.assert_allclose(getattr(pooled, name), expected[f"{method}.{name}"], **AS_IN_R)


@pytest.mark.parametrize("method", METHODS)
def test_pooling_has_no_unit_and_needs_two_cohorts_for_heterogeneity(method):
    effects = np.array([[0.1, 0.9, -0.3], [0.1, np.nan, np.nan], [np.nan] * 3])
    variances = np.full((3, 3), [0.01, 0.04, 0.02])
    pooled, tiny = pool(effects, variances, method), pool(effects * 1e-6, variances * 1e-12, method)
    np.testing.assert_allclose(tiny.estimate, pooled.estimate * 1e-6, rtol=1e-9)
    np.testing.assert_allclose([pooled.estimate[1:], pooled.se[1:]], [[0.1, np.nan]] * 2)
    assert np.isnan([pooled.tau2[1:], pooled.i2[1:], pooled.q[1:], pooled.q_p[1:]]).all()


@pytest.mark.filterwarnings("ignore::jointomics.DataWarning")
@pytest.mark.parametrize("adjust", [[], ["age", "er", "grade"]])
def test_the_example_equals_coxph_and_metafor(example, adjust):
    expected = pd.read_csv(REFERENCE / "meta_breast.tsv", sep="\t", index_col="gene")
    expected = expected[expected["adjusted"] == bool(adjust)]
    table, weighted = (
        jo.meta(example, adjust=adjust, weights=weights).set_index("gene").loc[expected.index]
        for weights in ("equal", "events")
    )
    np.testing.assert_allclose(weighted["z"], expected["z_events"], **AS_IN_R)
    columns = {"z": "z", "z_GSE1992": "z_first", "q": "fixed.q", "q_p": "fixed.q_p"}
    columns |= {f"{name}_{method}": f"{method}.{name}" for name in ("tau2", "i2") for method in ("dl", "reml")}
    columns |= {f"hr_{method}_p": f"{method}.p" for method in METHODS}
    np.testing.assert_allclose(table[list(columns)], expected[list(columns.values())], **AS_IN_R)
    for method in METHODS:
        for suffix, level in {"": 0.5, "_low": 0.025, "_high": 0.975}.items():
            bound = stats.norm.ppf(level, expected[f"{method}.estimate"], expected[f"{method}.se"])
            np.testing.assert_allclose(table[f"hr_{method}{suffix}"], np.exp(bound), **AS_IN_R)


@pytest.mark.parametrize("seed", range(6))
def test_adjusted_effects_equal_one_fit_a_gene(seed):
    """With ties, strong effects, and a category that has no event."""
    cohort = small_cohort("A", n=30 + 20 * seed, genes=8, effect=seed / 2, seed=seed)
    spared = ~cohort.outcome.event & (np.arange(len(cohort)) % 2 == 0) & (seed % 2 == 0)
    covariates = np.column_stack([stats.zscore(cohort.clinical[["age", "er"]]), spared])
    fits = [
        fit_cox(np.column_stack([covariates, stats.zscore(gene, ddof=1)]), cohort.outcome)
        for gene in cohort.matrix.values
    ]
    found = effects_per_sd(jo.Study([cohort]).view().parts[0], covariates)
    np.testing.assert_allclose(found.T, [(fit.coef[-1], fit.se[-1]) for fit in fits], **AS_IN_R)


@pytest.mark.parametrize("adjust", [None, ["age", "type"]])
def test_a_gene_uses_the_cohorts_that_can_estimate_it(adjust):
    a, b, c = small_study()
    order = b.clinical["time"] - b.clinical["event"] / 2
    odd = b.expression.drop(columns="g001").assign(g002=3.0, g003=order, g004=b.clinical["age"], only=1.0)
    table = jo.meta(jo.Study([a, rebuilt(b, odd, scale="log", confirm="g003"), c]), adjust=adjust).set_index("gene")
    without = jo.meta(jo.Study([a, c]), adjust=adjust).set_index("gene")
    genes = ["g001", "g002", *(["g004"] if adjust else [])]
    columns = ["cohorts", "z", "hr_reml", "q"]
    pd.testing.assert_frame_equal(table.loc[genes, columns], without.loc[genes, columns])
    assert table.loc[genes[:2], "note"].tolist() == ["not measured in B", "no finite estimate in B"]
    assert table.index[-1] == "only"
    assert table.loc["only", ["z", "fdr", "hr_fixed"]].isna().all()
    np.testing.assert_allclose(table["fdr"][:-1], stats.false_discovery_control(table["p"][:-1]))


def test_a_gene_that_orders_the_events_has_no_adjusted_estimate():
    cohort = small_cohort("A", n=20)
    clinical = cohort.clinical.assign(time=np.arange(20) + 1, event=1)
    expression = cohort.expression.assign(g001=np.arange(20) < 8, g002=-np.arange(20.0)).astype(float)
    table = jo.meta(jo.Study([rebuilt(cohort, expression, clinical, confirm="g002")]), adjust="age")
    assert table["gene"][table["z"].isna()].tolist() == ["g001", "g002"]


def test_p_values_are_uniform_without_signal():
    table = jo.meta(jo.simulate(genes=4000, true_genes=0, batch_shift=3, batch_scale=0.5, missing_genes=0.2))
    assert (table["p"] < 0.05).mean() == pytest.approx(0.05, abs=0.012)
    assert table["fdr"].min() > 0.05


def test_neither_threads_nor_the_order_of_cohorts_matter():
    study = jo.simulate(genes=3000, covariates=1)
    table = jo.meta(study, adjust="clinical1", jobs=1)
    pd.testing.assert_frame_equal(jo.meta(study, adjust="clinical1", jobs=3), table, check_exact=True)
    backwards = jo.meta(study.with_cohorts(list(study)[::-1]), adjust="clinical1")
    pd.testing.assert_frame_equal(backwards[table.columns], table, rtol=1e-8)


def test_a_patient_counts_once():
    a, b = small_study("AB")
    keyed = jo.Study([rebuilt(b, patient=[0, 1, 100, 100, *range(101, 177)]), rebuilt(a, patient=np.arange(80))])
    table = jo.meta(keyed)
    assert any(note.startswith("B: 2 samples of a patient") for note in table.attrs["notes"])
    pd.testing.assert_frame_equal(table, jo.meta(jo.Study([b.subset(np.r_[2, 4:80]), a])))
    everyone = jo.Study([b.subset(np.r_[0:3, 4:80]), a])  # a cohort holds one sample of each of its own patients
    pd.testing.assert_frame_equal(jo.meta(keyed, keep_duplicates=True), jo.meta(everyone))


def test_cohorts_that_cannot_be_fitted_are_named():
    a, b, c = small_study()
    study = jo.Study([a, rebuilt(b, None, b.clinical.assign(event=0)), rebuilt(c, None, c.clinical.drop(columns="er"))])
    with pytest.warns(jo.DataWarning):
        table = jo.meta(study, adjust="er")
    assert table.attrs["notes"][-2:] == ["B left out: it has no event.", "C left out: it does not record 'er'."]
    assert set(table["note"]) == {"heterogeneity needs two cohorts"}


def test_cohort_estimates_prediction_intervals_and_leave_one_out_equal_r(example):
    expected = pd.read_csv(REFERENCE / "meta_cohorts.tsv", sep="\t", index_col="gene")
    genes = list(expected.index[:30])
    sets = jo.meta(example, gene_sets={"first": genes[:10], "second": genes[5:]})
    table = pd.concat([jo.meta(example), sets]).set_index("gene").loc[expected.index, expected.columns]
    pd.testing.assert_frame_equal(table, expected, check_dtype=False, **AS_IN_R)


def test_min_cohorts_sets_the_genes_over_which_fdrs_run():
    a, b, c = small_study()
    study = jo.Study([a, b, rebuilt(c, c.expression.iloc[:, :20])])
    with pytest.warns(jo.DataWarning, match="10 genes with an estimate in fewer than 3"):
        table = jo.meta(study, min_cohorts=3)
    assert sorted(table["gene"]) == list(c.genes[:20])
    for p, fdr in [("p", "fdr"), ("hr_fixed_p", "hr_fixed_fdr"), ("hr_random_p", "hr_random_fdr")]:
        np.testing.assert_allclose(table[fdr], stats.false_discovery_control(table[p]))
    with pytest.raises(jo.InputError, match="only 3 cohorts"):
        jo.meta(study, min_cohorts=4)


def test_a_cohort_that_runs_against_the_others_is_named(example):
    assert not any("against" in sentence for sentence in jo.meta(example).attrs["finding"])
    first, *others = example
    reversed_status = first.with_outcome(replace(first.outcome, event=~first.outcome.event))
    for faulty, cause in [(reversed_status, "censored times"), (rebuilt(first, -first.expression), "inverted")]:
        finding = jo.meta(jo.Study([faulty, *others])).attrs["finding"]
        [sentence] = [sentence for sentence in finding if "against" in sentence]
        assert sentence.startswith("GSE1992 runs against")
        assert cause in sentence


def test_bad_input_is_explained():
    a, b = small_study("AB")
    for options, message in [({"adjust": "time"}, "outcome"), ({"adjust": "x"}, "'x'"), ({"weights": "n"}, "events")]:
        with pytest.raises(jo.InputError, match=message):
            jo.meta(jo.Study([a, b]), **options)
    with pytest.raises(jo.InputError, match="would share the column hr_random"):
        jo.meta(jo.Study([a, b.subset(np.arange(80), "random")]))
    with pytest.raises(jo.InputError, match="no genes in common"):
        jo.meta(jo.Study([a, rebuilt(b, b.expression.add_prefix("ENSG"))]))


def test_the_command_writes_the_table_and_spares_its_inputs(tmp_path):
    study = small_study()
    jo.write_study(study, tmp_path)
    options = ["--adjust", "age", "--weights", "events", "--min-cohorts", 2]
    shown = cli("meta", tmp_path, "--out", tmp_path / "genes.tsv", *options).stdout
    written = pd.read_csv(tmp_path / "genes.tsv", sep="\t").drop(columns="note")
    pd.testing.assert_frame_equal(written, jo.meta(study, adjust="age", weights="events").drop(columns="note"))
    assert shown.splitlines()[2].startswith("g000")
    clinical = next(tmp_path.glob("A*clinical*"))
    before = clinical.read_bytes()
    assert "one of the inputs" in cli("meta", tmp_path, "--out", clinical, status=2).stderr
    assert clinical.read_bytes() == before


def test_a_gene_set_with_weights_is_refused():
    with pytest.raises(jo.InputError, match="has weights"):
        jo.meta(jo.simulate(genes=10), gene_sets={"signed": {"gene1": 1, "gene2": -1}})
