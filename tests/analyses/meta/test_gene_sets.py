import numpy as np
import pandas as pd
import pytest
from helpers import shared_data, small_study

import jointomics as jo

SETS = {"first": [f"g{gene:03}" for gene in range(6)], "last": [f"G{gene:03}" for gene in range(22, 40)]}


def test_a_score_is_the_mean_of_the_standardised_genes_that_vary():
    [cohort] = small_study("A")
    expression = cohort.expression.assign(g005=1.1).rename(columns={"g000": "SEPTIN9"})
    sets = {"old name": ["SEPT9", *SETS["first"]], "too few": SETS["first"], "empty": []}
    scores = jo.score_gene_sets(expression.iloc[::-1], sets)
    five = expression.iloc[:, :5]
    np.testing.assert_allclose(scores["old name"], ((five - five.mean()) / five.std()).mean(axis=1), atol=1e-12)
    assert scores[["too few", "empty"]].isna().all(axis=None)
    assert scores.attrs["genes_found"] == {"old name": 5, "too few": 4, "empty": 0}


@pytest.mark.parametrize("adjust", [None, "age"])
def test_sets_are_meta_analysed_as_genes_are(adjust):
    study = small_study()
    scored = jo.Study([jo.Cohort(cohort.name, jo.score_gene_sets(cohort, SETS), cohort.clinical) for cohort in study])
    table, expected = jo.meta(study, gene_sets=SETS, adjust=adjust), jo.meta(scored, adjust=adjust)
    pd.testing.assert_frame_equal(table[expected.columns], expected)
    assert table.set_index("gene").loc["last", ["set_size", "genes_found"]].tolist() == [18, 8]


def test_a_cohort_with_too_few_genes_has_no_say_and_the_file_is_an_input(tmp_path):
    a, b = small_study("AB")
    study = jo.Study([a, jo.Cohort("B", b.expression.iloc[:, :26], b.clinical)])
    gmt = tmp_path / "sets.gmt"
    gmt.write_text("".join("\t".join([name, "", *genes]) + "\n" for name, genes in SETS.items()))
    table = jo.meta(study, gene_sets=gmt).set_index("gene")
    assert table["cohorts"].to_dict() == {"first": 2, "last": 1}
    assert table.loc["last", "note"].startswith("fewer than 5 genes in B")
    with pytest.raises(jo.InputError, match="one of the inputs"):
        jo.meta(study, gene_sets=gmt, report=gmt)
    for sets, message in [({"x": ["TP53"]}, "No gene set has 5"), ({"x": "g001"}, "list of genes"), ([], "GMT")]:
        with pytest.raises(jo.InputError, match=message):
            jo.meta(study, gene_sets=sets)


def test_oestrogen_and_proliferation_lead_in_breast_cancer(breast_wide):
    table = jo.meta(breast_wide, gene_sets=shared_data("genes/hallmark.gmt.gz"))
    assert "ESTROGEN_RESPONSE" in table["gene"][0]
    assert table["z"][0] == pytest.approx(-7, abs=0.7)
    harmful = table[table["z"] > 0].head(2)
    assert set(harmful["gene"]) == {"HALLMARK_E2F_TARGETS", "HALLMARK_G2M_CHECKPOINT"}
    np.testing.assert_allclose(harmful["z"], 6, atol=0.7)
