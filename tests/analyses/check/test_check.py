import numpy as np
import pandas as pd
import pytest
from helpers import cli, shared_data, small_cohort, small_study
from scipy.stats import false_discovery_control
from sklearn.decomposition import PCA
from sklearn.neighbors import NearestNeighbors
from statsmodels.regression.linear_model import OLS

import jointomics as jo


def test_the_example(example):
    found = jo.check(example)
    assert found.cohorts[["cohort", "n", "events", "genes"]].to_numpy().tolist() == [
        ["GSE1992", 124, 35, 7106],
        ["GSE3143", 158, 50, 7106],
        ["GSE4335", 115, 38, 7106],
    ]
    assert found.duplicates[["sample", "other_sample"]].to_numpy().tolist() == [["T00-0622", "T01-0052"]]
    assert "T01-0052" in repr(found)


@pytest.mark.parametrize(
    ("events", "median"), [([0, 0, 0, 0], 2.5), ([1, 0, 0, 0], 3), ([0, 1, 1, 0], 4), ([0, 1, 1, 1], np.nan)]
)
def test_median_follow_up_is_by_reverse_kaplan_meier(events, median):
    cohort = jo.Cohort("A", small_cohort("A", n=4).expression, time=[1, 2, 3, 4], event=events)
    row = jo.check(jo.Study([cohort])).cohorts.iloc[0]
    np.testing.assert_equal(row["median_follow_up"], median)
    assert bool(row["note"]) == np.isnan(median)


@pytest.mark.filterwarnings("ignore::jointomics.DataWarning")
def test_the_share_of_variance_is_that_of_the_merged_matrices():
    study = jo.simulate(samples=[200, 300, 250], genes=900, batch_shift=2, missing_genes=0.1)
    found = jo.check(study)
    for method, share in found.cohort_variance.set_index("method")["share"].items():
        if method == "none":
            x = pd.concat({cohort.name: cohort.expression for cohort in study}, names=["cohort"], join="inner")
        else:
            x = jo.merge(study, method=method)
        assert share == pytest.approx(x.groupby("cohort").transform("mean").var().sum() / x.var().sum(), abs=1e-12)
    assert found.gene_overlap["genes"][0] == len(set(study["cohort1"].genes) & set(study["cohort2"].genes))


def test_a_method_that_cannot_run_has_a_note():
    found = jo.check(jo.Study([small_cohort("A"), small_cohort("B", n=1)]))
    shares = found.cohort_variance.set_index("method")
    assert "too few" in shares.loc["combat", "note"]
    assert shares["share"].notna().tolist() == (shares["note"] == "").tolist()
    assert "not sought by profile" in found.notes[-1]


def test_cohorts_with_other_kinds_of_id_are_an_error():
    a, b = small_study("AB")
    with pytest.raises(jo.InputError, match="no genes in common"):
        jo.check(jo.Study([a, jo.Cohort("B", b.expression.add_prefix("ENSG"))]))


def test_the_command_shows_and_writes_what_was_read(tmp_path):
    a, b = small_study("AB")
    linear = 2**a.expression
    linear.iloc[[1, 2, 3], 4] = np.nan
    linear.T.to_csv(tmp_path / "a.csv")
    b.expression.T.to_csv(tmp_path / "b.csv")
    b.clinical[2:].to_csv(tmp_path / "cohorts.tsv", sep="\t")
    (tmp_path / "study.toml").write_text(
        '[cohorts.A]\nexpression = "a.csv"\nscale = "linear"\n'
        '[cohorts.B]\nexpression = "b.csv"\nclinical = "cohorts.tsv"\n'
    )
    assert "B-000" in cli("check", tmp_path, "--out", tmp_path / "out").stdout
    written = pd.read_csv(tmp_path / "out" / "cohorts.tsv", sep="\t")
    assert written[["n", "scale", "missing_values"]].to_numpy().tolist() == [[80, "linear", 3], [78, "log", 0]]
    assert written["events"].isna().tolist() == [True, False]
    with pytest.raises(jo.InputError, match="one of the inputs"):
        jo.check(tmp_path).save(tmp_path)


def test_a_narrow_cohort_neither_stops_it_nor_narrows_it():
    a, b, c = small_study("ABC")
    narrow = {"D": c.expression.iloc[:, :3], "E": c.expression.iloc[:, 3:7]}
    found = jo.check(jo.Study([a, b, c, *(jo.Cohort(name, x + 1) for name, x in narrow.items())]), evidence=True)
    assert found.split_genes.to_numpy().tolist() == [["A", 30, 0], ["B", 30, 0], ["C", 30, 0], ["D", 3, 0], ["E", 4, 0]]
    assert found.settings["genes"] == 30
    assert found.cohort_variance["share"].notna().all()
    assert found.evidence.query("column == 'cohort'")["share"].notna().all()


def test_the_evidence_follows_its_definitions():
    study = small_study("AB", genes=12)
    study["B"].clinical.loc["B-003":"B-020", "age"] = np.nan
    found = jo.check(study, methods={"levelled": "limma"})
    x = jo.merge(study, method="limma")
    clinical = pd.concat({cohort.name: cohort.clinical for cohort in study}).set_axis(x.index)
    rows = found.evidence.query("method == 'levelled'").set_index("column")
    assert list(rows.index) == ["cohort", "age", "er", "type"]
    assert rows.loc["type", "share"] == pytest.approx(
        x.groupby(clinical.type).transform("mean").var().sum() / x.var().sum()
    )
    known = x[clinical.age.notna()]
    explained = known.corrwith(clinical.age) ** 2 * known.var()
    assert rows.loc["age", "share"] == pytest.approx(explained.sum() / known.var().sum())
    assert rows.loc["type", "chance"] == 2 / 159

    nearest = NearestNeighbors(n_neighbors=10).fit(x).kneighbors(return_distance=False)
    in_b = np.arange(160) >= 80
    assert rows.loc["cohort", "mixing"] == pytest.approx((in_b[nearest] != in_b[:, None]).mean() / (80 / 159))
    plane = found.components.query("method == 'levelled'")[["pc1", "pc2"]]
    np.testing.assert_allclose(plane.abs(), np.abs(PCA(2).fit_transform(x)), atol=1e-9)
    counts = found.batch_table.query("column == 'type'").pivot(index="cohort", columns="group", values="n")
    np.testing.assert_array_equal(counts, pd.crosstab(x.index.get_level_values("cohort"), clinical.type.to_numpy()))


def test_a_batch_effect_does_not_pass_for_a_column_within_batches():
    study = jo.simulate(cohorts=2, samples=40, genes=300, batch_shift=2, true_genes=0)
    rng = np.random.default_rng(0)
    for cohort, share in zip(study, (0.85, 0.15), strict=True):
        cohort.clinical["unrelated"] = np.where(rng.random(40) < 0.1, np.nan, rng.random(40) < share)
        cohort.clinical["related"] = cohort.expression.iloc[:, :4].sum(axis=1)
    found = jo.check(study, methods="combat")
    before = found.evidence.query("method == 'none'").set_index("column")
    assert before.loc["unrelated", "genes"] > 100
    assert before.loc["unrelated", "genes_within"] == 0
    assert "Within batches no gene is associated with it" in " ".join(found.finding)

    x, related = (pd.concat(parts) for parts in zip(*((c.expression, c.clinical.related) for c in study), strict=True))
    design = np.column_stack([related, np.repeat(np.eye(2), 40, axis=0)])
    p = [OLS(x[gene], design).fit().pvalues.iloc[0] for gene in x]
    assert before.loc["related", "genes_within"] == (false_discovery_control(p) <= 0.05).sum() > 0


def test_it_says_how_ids_matched(tmp_path):
    a, b = (cohort.expression.iloc[:, :3] for cohort in small_study("AB"))
    ids = {"A": ["TP53", "SEPTIN9", "ESR1"], "B": ["ENSG00000141510.18", "SEPT9", "ESR1"]}
    found = jo.check(
        jo.Study([jo.Cohort("A", a.set_axis(ids["A"], axis=1)), jo.Cohort("B", b.set_axis(ids["B"], axis=1))])
    )
    assert "B: Of 3 gene ids, 3 matched" in repr(found)
    written = pd.read_csv(found.save(tmp_path, report=False) / "gene_ids.tsv", sep="\t")
    assert dict(zip(written["id"], written["gene"], strict=True)) == {"ENSG00000141510.18": "TP53", "SEPT9": "SEPTIN9"}


def test_the_finding_says_which_methods_removed_the_batch(tmp_path):
    study = jo.simulate(cohorts=3, samples=30, genes=100, batch_shift=1, platform="counts", covariates=1)
    assert "evidence" not in jo.check(study).tables
    found = jo.check(study, evidence=True)
    removed, left = found.finding[1].split("removed it")
    assert all(name in removed for name in ("combat,", "combat-seq", "limma", "quantile"))
    assert "zscore2" in left
    reopened = jo.read_result(found.save(tmp_path, report=False))
    assert reopened.finding == found.finding
    assert len(jo.plots.batch_components(reopened, column="clinical1").lines) == 3


def test_on_bladder_combat_costs_a_quarter_of_the_cancer_probes():
    found = jo.check(shared_data("batches/bladder.toml"), methods="combat", jobs=1)
    assert found.evidence.query("column == 'condition'")["genes"].tolist() == [15_193, 11_060]
    assert found.confounding.query("confounded")["column"].tolist() == ["outcome", "condition"]
