from importlib.resources import files

import numpy as np
import pandas as pd
from helpers import shared_data, small_cohort, small_study

import jointomics as jo
from jointomics.analyses.validate.published import candidate_genes, published_signatures
from jointomics.engine.plan import Plan

QUICK = {"methods": "zscore1", "nulls": 0, "jobs": 1}


def c_indices(study, **options):
    metrics = jo.validate(study, **QUICK | options).metrics.drop_duplicates("test")
    return metrics.set_index("test")["c_index"]


def write_cohort(folder, name, expression, clinical, header="gene", keys=""):
    expression.T.rename_axis(header).to_csv(folder / f"{name}.tsv", sep="\t")
    clinical.rename_axis("sample").to_csv(folder / f"{name}.csv")
    with (folder / "study.toml").open("a") as file:
        file.write(f'[cohorts.{name}]\nexpression = "{name}.tsv"\nclinical = "{name}.csv"\n{keys}\n')


def test_the_example_gives_the_same_c_indices_in_other_styles_of_id(example):
    hgnc = pd.read_csv(files("jointomics.genes") / "hgnc.tsv.gz", sep="\t", dtype=str)
    hgnc = hgnc.dropna(subset=["ensembl", "entrez"]).drop_duplicates("ensembl", keep=False).set_index("symbol")
    a, b, c = example
    styles = [
        (a, (hgnc["ensembl"] + ".7").to_dict()),
        (b, (hgnc.index + "|" + hgnc["entrez"]).to_dict()),
        (c, lambda gene: gene.lower().replace("-", ".")),
    ]
    cohorts = [jo.Cohort(old.name, old.expression.rename(columns=style), old.clinical) for old, style in styles]
    rewritten = jo.Study(cohorts, time_unit=example.time_unit, max_follow_up=example.max_follow_up)
    assert len(rewritten.shared_genes()) == len(a.genes)
    pd.testing.assert_series_equal(c_indices(rewritten), c_indices(example), rtol=1e-9)
    assert example.gene_matching.table_date is None


def test_four_styles_of_id_and_a_probe_table_in_one_study_file(tmp_path):
    ids = {
        "A": ["TP53", "SEPT9", "HLA.A", "UNK"],
        "B": ["ENSG00000141510.3", "ENSG00000184640.1", "ENSG00000206503.2", "ENSG00000132478.9"],
        "C": ["TP53|7157", "SEPT9|10801", "HLA-A|3105", "UNK|85451"],
        "D": ["7157", "10801", "3105", "85451"],
        "E": [f"ENSG0000099999{gene}.4" for gene in range(4)],
    }
    probes = {"probe": [name[:-2] for name in ids["E"]], "symbol": ["TP53", "SEPTIN9", "HLA-A", "UNK"]}
    pd.DataFrame(probes).to_csv(tmp_path / "probes.csv", index=False)
    given = small_study(ids, genes=4)
    for cohort in given:
        header, keys = {"D": ("GeneID", ""), "E": ("id", 'probes = "probes.csv"')}.get(cohort.name, ("gene", ""))
        write_cohort(
            tmp_path, cohort.name, cohort.expression.set_axis(ids[cohort.name], axis=1), cohort.clinical, header, keys
        )
    study = jo.read_study(tmp_path)
    in_memory = jo.Cohort("E", given["E"].expression.set_axis(ids["E"], axis=1), probes=pd.DataFrame(probes))
    for cohort in [*study, in_memory]:
        np.testing.assert_allclose(cohort.expression[probes["symbol"]], given[cohort.name].expression)
    assert study.gene_matching.table_date == "2026-06-25"
    assert "D: Of 4 gene ids, 4 matched another cohort's. Renamed: 4 by Entrez id." in study.all_notes()


def test_copies_on_y_are_left_out_and_the_reads_of_merged_rows_added(tmp_path):
    a, b, c = small_study(genes=4)
    ids = ["SEPT9", "SEPTIN9", "ENSG00000182378.14", "ENSG00000182378.14_PAR_Y"]
    counts = np.round(2**a.expression).astype(int).set_axis(ids, axis=1).assign(**{ids[3]: 0})
    write_cohort(tmp_path, "A", counts, a.clinical, keys='scale = "counts"')
    write_cohort(tmp_path, "B", b.expression.set_axis(["SEPT9", "PLCXD1", "x", "y"], axis=1), b.clinical)
    write_cohort(tmp_path, "C", c.expression.set_axis(["SEPTIN9", "PLCXD1", "x", "y"], axis=1), c.clinical)
    cohort = jo.read_study(tmp_path)["A"]
    assert list(cohort.genes) == ["PLCXD1", "SEPTIN9"]
    np.testing.assert_array_equal(cohort.counts.values, [counts[ids[2]], counts[ids[0]] + counts[ids[1]]])
    logs = np.log2(counts.div(counts.sum(axis=1), axis=0) * 1e6 + 1)
    np.testing.assert_allclose(cohort.matrix.values, [logs[ids[2]], logs[ids[:2]].mean(axis=1)])


def test_signatures_and_candidates_find_renamed_genes(tmp_path):
    names = {"g000": "SEPTIN9", "g001": "TP53"}
    study = jo.Study([jo.Cohort(c.name, c.expression.rename(columns=names), c.clinical) for c in small_study()])
    (tmp_path / "old.csv").write_text("gene,weight\nSEPT9,1\nENSG00000141510,-0.2\n")
    (tmp_path / "numbers.csv").write_text("Entrez ID,weight\n10801,1\n7157,-0.2\n")
    paths = [tmp_path / "old.csv", tmp_path / "numbers.csv"]
    result = jo.validate(study, signature=[*paths, {"SEPTIN9": 1, "TP53": -0.2}], **QUICK)
    assert result.metrics.groupby("test")["c_index"].agg(["count", "nunique"]).eq([3, 1]).all(axis=None)
    assert set(map(str, paths)) <= result.inputs.keys()

    (tmp_path / "list.txt").write_text("SEPT9\np53\nABSENT\n")
    for source in (tmp_path / "list.txt", paths[1], ["TP53", "SEPT9"]):
        assert candidate_genes(source, Plan(study)) == ["SEPTIN9", "TP53"]


def test_a_saved_signature_finds_its_genes_after_they_are_renamed(tmp_path):
    old = {"g000": "SEPT9", "g001": "TP53", "g002": "HLA.A"}
    *training, new = (jo.Cohort(c.name, c.expression.rename(columns=old), c.clinical) for c in small_study(genes=3))
    jo.fit(jo.Study(training), genes=3, jobs=1).save(tmp_path / "signature.json")
    expected = jo.score(tmp_path / "signature.json", new.expression)
    styles = {
        "gene": {"SEPT9": "SEPTIN9", "TP53": "ENSG00000141510.18", "HLA.A": "HLA-A"},
        "GeneID": {"SEPT9": "10801", "TP53": "7157", "HLA.A": "3105"},
    }
    for header, names in styles.items():
        new.expression.rename(columns=names).T.rename_axis(header).to_csv(tmp_path / "new.csv")
        pd.testing.assert_frame_equal(jo.score(tmp_path / "signature.json", tmp_path / "new.csv"), expected)


def test_glioma_runs_as_it_stands_with_published_signatures():
    study = jo.read_study(shared_data("glioma"))
    assert {"HLA-A", "SEPTIN9"} <= set(study.shared_genes())
    assert not any(cohort.genes.isin(["HLA.A", "SEPT9"]).any() for cohort in study)
    signatures = [shared_data("glioma/published_signatures.csv"), shared_data("genes/venet_signatures.gmt")]
    published, genes = published_signatures(signatures, Plan(study)), set(study["TCGA"].genes)
    assert len(published) == 95 + 56
    assert np.median([np.mean([gene in genes for gene in signature.genes]) for signature in published]) > 0.95
    assert c_indices(study, test="TCGA").item() > 0.6


def test_a_cohort_of_twelve_genes_costs_the_others_little(example):
    cohort = small_cohort("narrow", genes=12)
    genes = np.random.default_rng(0).choice(example.shared_genes(), 12, replace=False)
    added = jo.Cohort("narrow", cohort.expression.set_axis(genes, axis=1), time=cohort.time, event=cohort.event)
    wider = jo.Study([*example, added], time_unit=example.time_unit, max_follow_up=example.max_follow_up)
    before = c_indices(example)
    assert (before - c_indices(wider)[before.index]).max() < 0.015


def test_eight_breast_cohorts_are_validated_on_the_genes_that_most_have(breast_wide):
    c_index = c_indices(breast_wide)
    events = breast_wide.table().set_index("cohort")["events"][c_index.index].astype(float)
    assert np.average(c_index, weights=events) >= 0.668
