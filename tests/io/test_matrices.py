import numpy as np
import pandas as pd
import pytest
from helpers import REFERENCE, read_expression

import jointomics as jo

HEADER = "gene,s1,s2,s3\n"


def test_repeated_genes_are_averaged(read):
    assert read(HEADER + "TP53,1,3,0\nB,1,1,1\nTP53,3,5,0\n").expression["TP53"].tolist() == [2, 4, 0]


def test_spreadsheet_dates_are_left_out(read):
    cohort = read(HEADER + "".join(f"{gene},1,2,3\n" for gene in ("2-Sep", "1-Mar", "1-Mar", "SEPT9", "MARCH1")))
    assert list(cohort.genes) == ["MARCH1", "SEPT9"]
    assert "dates left out: '1-Mar', '1-Mar', '2-Sep'" in cohort.notes[0]


def test_scales(read):
    raw = HEADER + "A,0,3,900\nB,52000,1,100\n"
    with pytest.raises(jo.InputError, match=r"unlogged.*scale"):
        read(raw)
    with pytest.raises(jo.InputError, match="logged already"):
        read(HEADER + "A,-1.2,0.4,7.9\n", keys='scale = "linear"')
    assert read(raw, keys='scale = "log"').expression.loc["s1", "B"] == 52000
    assert read(raw, keys='scale = "linear"').expression.loc["s2"].tolist() == [2, 1]
    assert read(HEADER + "A,1,8,1024\n", keys='scale = "linear"').expression["A"].tolist() == [0, 3, 10]
    counts = read(raw + "__no_feature,9,9,9\n", keys='scale = "counts"')
    np.testing.assert_allclose(counts.expression.loc["s3"], np.log2([900_001, 100_001]))


def test_missing_values_are_imputed_and_counted(read):
    cohort = read(HEADER + "A,1,,3\nB,2,4,6\nC,NA,NA,1\nD,0,2,2\n")
    assert cohort.expression["A"].tolist() == [1, 3, 3]
    assert cohort.reading.missing_values == 3
    assert "1 gene missing in over half" in cohort.notes[0]
    assert "1 missing value imputed" in cohort.notes[1]


def test_probes_are_averaged(read, tmp_path):
    (tmp_path / "p.tsv").write_text("ID\tGene Symbol\np1\tA\np2\tA\np3\tA /// B\np4\t\n")
    cohort = read(HEADER + "p1,1,2,3\np2,3,4,5\np3,9,9,9\np4,9,9,9\n", keys='probes = "p.tsv"')
    assert cohort.expression.to_dict("list") == {"A": [2, 3, 4]}


def test_imputation_equals_r():
    given, expected = (pd.read_csv(REFERENCE / f"impute_knn{end}.tsv", sep="\t").T for end in ("_input", ""))
    np.testing.assert_allclose(jo.impute_knn(given), expected, rtol=1e-13)


@pytest.mark.parametrize("spread", [1, 1e4])
def test_the_search_is_exact_and_ignores_order(spread):
    """Genes far from the mean and close to each other are where single precision would choose wrongly."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(700, 30)) + rng.integers(3, size=(700, 1)) * spread
    x[rng.random(x.shape) < 0.1] = np.nan
    expected = x.copy()
    for gene, row in enumerate(x):
        distance = np.nanmean((x - row) ** 2, axis=1)
        distance[gene] = np.inf
        expected[gene, np.isnan(row)] = np.nanmean(x[np.argsort(distance)[:10]][:, np.isnan(row)], axis=0)
    frame = pd.DataFrame(x.T)
    filled = jo.impute_knn(frame)
    np.testing.assert_allclose(filled, expected.T, atol=1e-9, rtol=0)
    assert jo.impute_knn(frame.iloc[::-1, ::-1]).iloc[::-1, ::-1].equals(filled)


@pytest.mark.parametrize("scale", ["log", "linear", "counts"])
def test_per_sample_values_ignore_the_other_samples(tmp_path, scale):
    frame = pd.DataFrame(np.random.default_rng(0).uniform(1, 900, (40, 3)), [f"g{i // 2}" for i in range(40)], [*"abc"])
    frame.iloc[:3, 0], frame.iloc[5, 1] = np.nan, 0
    frame.to_csv(tmp_path / "all.csv")
    together = read_expression(tmp_path / "all.csv", scale=scale, per_sample=True)[0].frame()
    for sample in frame:
        for layout in (frame[[sample]], frame[[sample]].T):
            layout.to_csv(tmp_path / "one.csv")
            alone, _ = read_expression(tmp_path / "one.csv", genes=frame.index, scale=scale, per_sample=True)
            assert alone.frame().equals(together.loc[[sample]])
