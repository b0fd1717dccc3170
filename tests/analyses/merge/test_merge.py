import html
import warnings

import anndata
import numpy as np
import pandas as pd
import pytest
from helpers import cli, small_study
from scipy import stats
from sklearn.decomposition import PCA
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import jointomics as jo
from jointomics.corrections.batches import Batches
from jointomics.corrections.catalogue import QUICK, WITHOUT_TEST_SIDE
from jointomics.corrections.evidence import Evidence, LogValues
from jointomics.io import matrix_writer
from jointomics.io.matrix_writer import write_matrix


def stacked(study, part="expression"):
    return pd.concat({cohort.name: getattr(cohort, part) for cohort in study}, names=["cohort", "sample"])


def batch_of(frame):
    return frame.index.get_level_values("cohort")


@pytest.mark.parametrize("options", [{}, {"reference": "B"}, {"mean_only": True}, {"parametric": False}], ids=str)
@pytest.mark.parametrize("protect", [[], ["age", "type"]])
def test_combat_is_the_estimator(options, protect):
    study = small_study("CAB")
    expression, covariates = stacked(study), stacked(study, "clinical")[protect] if protect else None
    expected = jo.ComBat(**options).fit_transform(expression, batch=batch_of(expression), covariates=covariates)
    pd.testing.assert_frame_equal(jo.merge(study, protect=protect, **options), expected.rename_axis(columns="gene"))


def test_the_other_methods_follow_their_definitions():
    study = small_study("CAB")
    x = stacked(study)
    by_sample = x.sub(x.mean(axis=1), axis=0).div(x.std(axis=1), axis=0)
    expected = {
        "zscore1": by_sample.groupby("cohort").transform(lambda gene: (gene - gene.mean()) / gene.std()),
        "zscore2": (by_sample - by_sample.mean()) / by_sample.std(),
        "rank": (x.rank(axis=1) - 0.5) / x.shape[1] - 0.5,
        "centre": x - x.groupby("cohort").transform("mean"),
    }
    for method, values in expected.items():
        np.testing.assert_allclose(jo.merge(study, method=method), values, atol=1e-12)


@pytest.mark.parametrize("method", ["combat", "zscore1"])
def test_constant_and_unshared_genes_are_named(method):
    a, b = (cohort.expression for cohort in small_study("AB"))
    with pytest.warns(jo.DataWarning):
        merged = jo.merge(
            jo.Study([jo.Cohort("A", a.assign(k=1.0, extra=a["g000"])), jo.Cohort("B", b.assign(k=2.0))]), method=method
        )
    assert merged.pop("k").tolist() == [1.0] * 80 + [2.0] * 80
    assert [note.split(": ")[-1] for note in merged.attrs["notes"][-2:]] == ["'extra'.", "'k'."]
    np.testing.assert_allclose(merged, jo.merge(small_study("AB"), method=method), atol=1e-12)


def test_bad_options_are_explained(example):
    for study, options, message in [
        (small_study("A"), {}, "split_by"),
        (small_study(), {"method": "meta"}, "Choose from"),
        (small_study(), {"method": "rank", "mean_only": True}, "mean_only"),
        (small_study(), {"reference": "Z"}, "'Z'"),
        (small_study(), {"protect": "event"}, "outcome"),
        (example, {"protect": "er"}, "4 samples .*GSE1992 PB341"),
    ]:
        with pytest.raises(jo.InputError, match=message):
            jo.merge(study, **options)


@pytest.mark.parametrize("suffix", ["tsv", "TSV.GZ", "csv", "parquet", "h5ad"])
def test_every_format_keeps_every_digit_and_tells_samples_apart(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(matrix_writer, "ROW_GROUP_VALUES", 1200)
    monkeypatch.setattr(matrix_writer, "TEXT_BLOCK_VALUES", 1200)
    rng = np.random.default_rng(0)
    index = pd.MultiIndex.from_product([["A", "B"], ["1", 'x,"y"']], names=["cohort", "sample"])
    values = rng.normal(size=(4, 700)) * 10.0 ** rng.integers(-300, 300, (4, 700))
    values[0, :3] = 0, 5, np.nan
    frame, path = pd.DataFrame(values, index).add_prefix("é\t"), tmp_path / f"m.{suffix}"
    write_matrix(frame, path)
    if suffix == "h5ad":
        data = anndata.read_h5ad(path)
        assert data.obs["cohort"].tolist() == ["A", "A", "B", "B"]
        read = data.to_df()
    elif suffix == "parquet":
        read = pd.read_parquet(path).set_index("gene").T
    else:
        read = pd.read_csv(path, sep="," if suffix == "csv" else "\t", index_col=0, float_precision="round_trip").T
    expected = frame.set_axis(["A:1", 'A:x,"y"', "B:1", 'B:x,"y"'])
    pd.testing.assert_frame_equal(read, expected, check_exact=True, check_names=False)


def test_ids_stay_text_in_a_spreadsheet(tmp_path):
    write_matrix(pd.DataFrame([[-1.5]], ["=A1"], ["@x"]), tmp_path / "m.tsv")
    assert (tmp_path / "m.tsv").read_text() == "gene\t'=A1\n'@x\t-1.5\n"


def test_the_command_corrects_one_matrix_by_its_batch_column(tmp_path):
    study = small_study()
    expression = stacked(study)
    expression.droplevel("cohort").T.to_csv(tmp_path / "x.tsv", sep="\t")
    stacked(study, "clinical")[["age"]].reset_index("cohort").to_csv(tmp_path / "c.csv")
    keys = 'expression = "x.tsv"\nclinical = "c.csv"\nsplit_by = "cohort"\n'
    (tmp_path / "study.toml").write_text(f"[cohorts.all]\n{keys}")
    options = ["--reference", "B", "--protect", "age", "--non-parametric", "--mean-only"]
    cli("merge", tmp_path, "--out", tmp_path / "out.tsv", *options)
    expected = jo.merge(study, reference="B", protect="age", parametric=False, mean_only=True).droplevel("cohort")
    written = pd.read_csv(tmp_path / "out.tsv", sep="\t", index_col=0).T
    pd.testing.assert_frame_equal(written, expected, check_names=False)

    before = (tmp_path / "x.tsv").read_bytes()
    assert "one of the inputs" in cli("merge", tmp_path, "--out", tmp_path / "x.tsv", status=2).stderr
    assert (tmp_path / "x.tsv").read_bytes() == before


def test_an_unknown_suffix_is_refused(tmp_path):
    with pytest.raises(jo.InputError, match=r"\.parquet"):
        write_matrix(pd.DataFrame([[1.0]]), tmp_path / "m.xlsx")
    assert not list(tmp_path.iterdir())


def unbalanced_study(share=0.9, genes=200):
    """A fifth of the genes are 2 higher in tumours, which are this share of cohort A and the rest of B."""
    rng, cohorts = np.random.default_rng(0), []
    for name, tumours in (("A", round(30 * share)), ("B", round(30 * (1 - share)))):
        ids, tumour = [f"{name}{n:02}" for n in range(30)], np.arange(30) < tumours
        values = rng.normal(size=(30, genes)) + rng.normal(8, 0.1, genes)
        values[:, : genes // 5] += 2 * tumour[:, None]
        clinical = pd.DataFrame({"kind": np.where(tumour, "basal", "luminal"), "age": np.arange(30) * 7 % 30}, ids)
        cohorts.append(jo.Cohort(name, pd.DataFrame(values, ids).add_prefix("g"), clinical))
    return jo.Study(cohorts)


def test_a_confounded_column_is_named_with_what_happens_to_it():
    with pytest.warns(jo.DataWarning, match="'kind' is confounded with the batch, which explains 64%") as caught:
        merged = jo.merge(unbalanced_study())
    kind = stacked(unbalanced_study(), "clinical")["kind"]
    before, after = (
        (stats.false_discovery_control(stats.f_oneway(*(rows for _, rows in x.groupby(kind))).pvalue) <= 0.05).sum()
        for x in (stacked(unbalanced_study()), merged)
    )
    assert before > after
    assert f"from {before} to {after}." in str(caught[0].message)
    assert "'basal' is 27 of 30 in batch 'A', and 3 of 30" in merged.attrs["notes"][-1]
    with pytest.warns(jo.DataWarning, match="Keep the batch in the downstream model"):
        jo.merge(unbalanced_study(), protect="kind")
    with pytest.warns(jo.DataWarning, match="The batch determines 'kind'"):
        jo.merge(unbalanced_study(1.0))
    assert not any("confounded" in note for note in jo.merge(unbalanced_study(0.5)).attrs["notes"])


@pytest.mark.filterwarnings("ignore::jointomics.DataWarning")
@pytest.mark.parametrize("method", [*WITHOUT_TEST_SIDE, {"mine": StandardScaler()}], ids=str)
def test_most_leaves_empty_cells_where_a_cohort_lacks_a_gene(method):
    study = jo.simulate(cohorts=3, samples=20, genes=40, missing_genes=0.15, platform="counts")
    merged, measured = jo.merge(study, method=method, shared_genes="most"), stacked(study)
    measured = measured.loc[:, measured.notna().mean() > 0.5].sort_index(axis=1)
    pd.testing.assert_frame_equal(merged.isna(), measured.isna(), check_names=False)
    assert merged.isna().any(axis=None)
    assert jo.merge(study, method=method).notna().all(axis=None)


@pytest.mark.filterwarnings("ignore::jointomics.DataWarning")
def test_most_counts_samples_whether_or_not_outcomes_were_read():
    a, b = small_study(("A", "B"))
    many = jo.Cohort("A", a.expression.drop(columns="g001"), a.clinical.assign(event=np.arange(len(a)) % 8 == 0))
    grave = jo.Cohort("B", b.expression[:40].drop(columns="g002"), b.clinical[:40])
    merged = jo.merge(jo.Study([many, grave]), shared_genes="most")
    assert ("g001" in merged, "g002" in merged) == (False, True)


@pytest.mark.parametrize("method", ["combat", "combat-seq", "limma", "quantile"])
def test_genes_that_the_reference_lacks_are_named(method):
    first, *others = jo.simulate(cohorts=3, samples=30, genes=60, platform="counts", batch_shift=1)
    gene = first.genes[5]
    counts = {cohort.name: cohort.counts.frame() for cohort in (first, *others)}
    counts[first.name] = counts[first.name].drop(columns=gene)
    study = jo.Study([jo.Cohort(name, table, scale="counts") for name, table in counts.items()])
    with pytest.warns(jo.DataWarning, match=f"1 gene that the reference .* lacks .* not on its scale: '{gene}'"):
        merged = jo.merge(study, method=method, reference=first.name, shared_genes="most")
    assert merged[gene].drop(first.name).notna().all()
    notes = jo.merge(study, method=method, reference=others[0].name, shared_genes="most").attrs["notes"]
    assert not any("not on its scale" in note for note in notes)


def test_combat_estimates_a_gene_from_the_batches_that_have_it():
    study = jo.simulate(cohorts=3, samples=40, genes=100, missing_genes=0.15, batch_shift=3)
    with pytest.warns(jo.DataWarning, match="that some cohort lacks"):
        merged = jo.merge(study, shared_genes="most")
    assert merged.groupby("cohort").mean().std().max() < 0.1
    np.testing.assert_allclose(merged.mean(), stacked(study)[merged.columns].mean(), atol=0.05)


@pytest.mark.parametrize("method", ["combat", "limma"])
def test_missing_values_are_not_imputed_unless_asked(method):
    x = stacked(small_study())
    x = x.mask(np.random.default_rng(0).random(x.shape) < 0.1)
    study = jo.Study([jo.Cohort(name, x.loc[name]) for name in "ABC"])
    merged = jo.merge(study, method=method)
    if method == "combat":
        expected = jo.ComBat().fit_transform(x, batch=batch_of(x))
    else:
        expected = x - x.groupby("cohort").transform("mean") + x.groupby("cohort").mean().mean()
    pd.testing.assert_frame_equal(merged, expected, check_names=False)
    assert "no imputed value was used" in merged.attrs["notes"][-1]
    assert jo.merge(study, method=method, impute=True).notna().all(axis=None)


def test_objects_are_methods():
    study = small_study()
    x = stacked(study)
    pd.testing.assert_frame_equal(jo.merge(study, method=jo.ComBat(reference="B")), jo.merge(study, reference="B"))
    expected = PCA(3).fit_transform(x)
    np.testing.assert_allclose(jo.merge(study, method={"mine": PCA(3)}), expected, atol=1e-9)
    with pytest.raises(jo.InputError, match="one method"):
        jo.merge(study, method=["combat", "limma"])
    with pytest.raises(jo.InputError, match="use one of: combat, combat-seq, limma"):
        jo.merge(study, method=PCA(3), protect="age")
    with pytest.raises(jo.InputError, match='scale = "counts"'):
        jo.merge(study, method="combat-seq")


@pytest.mark.parametrize("suffix", ["tsv", "parquet", "h5ad"])
def test_counts_stay_whole_and_the_clinical_columns_travel(tmp_path, suffix):
    study = jo.simulate(cohorts=2, samples=15, genes=30, platform="counts", covariates=1, batch_shift=0.5)
    for cohort in study:
        cohort.clinical["grade/stage"] = ["=high", None, "low"] * 5
    path = tmp_path / f"merged.{suffix}"
    for _ in range(2):  # a rerun replaces both files
        merged = jo.merge(study, method="combat-seq", protect="clinical1", out=path)
    counts, clinical = pd.concat([cohort.counts.frame() for cohort in study]), stacked(study, "clinical")
    expected = jo.ComBatSeq().fit_transform(counts, batch=batch_of(merged), covariates=clinical.clinical1.to_numpy())
    if suffix == "h5ad":
        data = anndata.read_h5ad(path)
        written, samples = data.to_df(), data.obs
    else:
        written = (pd.read_parquet(path) if suffix == "parquet" else pd.read_csv(path, sep="\t")).set_index("gene").T
        samples = pd.read_csv(tmp_path / "merged.samples.tsv", sep="\t", index_col="sample")
    pd.testing.assert_frame_equal(written, expected, check_names=False)
    assert list(samples.index) == list(written.index)
    assert list(samples["cohort"]) == list(batch_of(merged))
    np.testing.assert_allclose(samples["clinical1"], clinical["clinical1"])
    assert samples.iloc[:, -1].isna().sum() == 10


def test_a_user_s_table_of_samples_is_not_replaced(tmp_path):
    (tmp_path / "merged.samples.tsv").write_text("sample\tcohort\nmine\tA\n")
    with pytest.raises(jo.InputError, match="would overwrite"):
        jo.merge(small_study(), out=tmp_path / "merged.tsv")
    assert [path.name for path in tmp_path.iterdir()] == ["merged.samples.tsv"]


def test_infinities_are_not_written_as_missing(tmp_path):
    write_matrix(pd.DataFrame({"g": [-np.inf, np.nan, 1.5, np.inf]}, list("abcd")), tmp_path / "m.csv")
    assert (tmp_path / "m.csv").read_text() == "gene,a,b,c,d\ng,-Inf,,1.5,Inf\n"


@pytest.mark.parametrize("suffix", ["tsv", "parquet", "h5ad"])
def test_a_full_disk_is_a_message(tmp_path, suffix):
    resource = pytest.importorskip("resource")
    limits, matrix = resource.getrlimit(resource.RLIMIT_FSIZE), stacked(small_study())
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limits[1]))
    try:
        with pytest.raises(jo.InputError, match="free some space"):
            write_matrix(matrix, tmp_path / f"m.{suffix}")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not list(tmp_path.iterdir())


@pytest.mark.filterwarnings("ignore::jointomics.DataWarning")
def test_the_report_gives_the_finding_of_check(tmp_path):
    study = unbalanced_study()
    jo.merge(study, method="quantile", report=tmp_path / "merged.html")
    page = html.unescape((tmp_path / "merged.html").read_text())
    evidence = jo.check(study, methods="quantile").evidence.set_index(["method", "column"])
    assert "The merged matrix is that of quantile" in page
    assert f"quantile ({evidence.loc[('quantile', 'kind'), 'genes']})" in page
    assert "Principal components, coloured by kind" in page
    with pytest.raises(jo.InputError, match=r"\.html"):
        jo.merge(study, out=tmp_path / "m.tsv", report=tmp_path / "m.tsv")


def test_advice_to_protect_is_given_only_where_it_can_be_followed():
    with pytest.warns(jo.DataWarning, match="--protect, with combat, combat-seq or limma"):
        jo.merge(unbalanced_study(), method="quantile")
    a, b = unbalanced_study()
    gapped = jo.Cohort("A", a.expression, a.clinical.assign(kind=a.clinical["kind"].mask(a.samples == "A00")))
    with pytest.warns(jo.DataWarning, match="cannot be protected while it is missing for 1 sample"):
        jo.merge(jo.Study([gapped, b]))
    with pytest.warns(jo.DataWarning, match="Uncorrected, it has"):
        jo.merge(unbalanced_study(), method="none")


@pytest.mark.filterwarnings("ignore::jointomics.DataWarning")
def test_the_finding_says_when_unchanged_genes_hold_the_batch_effect(tmp_path):
    a, b = (cohort.expression for cohort in small_study("AB"))
    study = jo.Study([jo.Cohort("A", a.assign(k=0.0)), jo.Cohort("B", b.assign(k=b["g000"]))])
    jo.merge(study, report=tmp_path / "merged.html")
    for words in (" ".join(jo.check(study, methods="combat").finding), (tmp_path / "merged.html").read_text()):
        assert "combat cannot correct keep their whole batch effect. 1 gene constant within a batch" in words


@pytest.mark.filterwarnings("ignore::jointomics.DataWarning")
@pytest.mark.parametrize("correction", QUICK, ids=lambda correction: correction.name)
def test_a_quick_method_is_judged_as_merge_writes_it_without_a_copy_of_the_study(correction, monkeypatch):
    a, b, c = (cohort.expression for cohort in small_study())
    study = jo.Study([jo.Cohort("A", a.assign(g001=3.0)), jo.Cohort("B", b), jo.Cohort("C", c.drop(columns="g002"))])
    merged = jo.merge(study, method=correction.name, shared_genes="most")
    unchanged = [note for note in merged.attrs["notes"] if "left unchanged" in note]
    evidence = Evidence(study, study.view(shared_genes="most"))
    monkeypatch.delattr(Batches, "of_view")
    expected = evidence.tables([correction], {correction.name: LogValues.of_merged(merged, correction, unchanged)})
    found = evidence.tables([correction], {})
    for name in ("evidence", "components"):
        pd.testing.assert_frame_equal(found[name], expected[name], rtol=1e-8, atol=1e-10)


def test_a_transformer_s_warning_is_no_note_on_the_data():
    def outdated(values):
        warnings.warn("outdated", FutureWarning, stacklevel=1)
        return values

    with pytest.warns(FutureWarning, match="outdated"):
        merged = jo.merge(small_study(), method=FunctionTransformer(outdated))
    assert "outdated" not in merged.attrs["notes"]
