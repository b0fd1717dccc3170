import numpy as np
import pandas as pd
import pytest
from helpers import small_study
from matplotlib.figure import Figure

import jointomics as jo


@pytest.fixture(scope="module")
def study():
    names = {"g000": "SEPTIN9", "g001": "<b>$x^$"}
    a, b, c = (jo.Cohort(c.name, c.expression.rename(columns=names), c.clinical) for c in small_study())
    return jo.Study([a, b, jo.Cohort("<i>C", c.expression.drop(columns="<b>$x^$"), c.clinical)])


def new_axes():
    return Figure().add_subplot()


def test_any_genes_forest_plot_is_one_call_on_the_saved_table(study, tmp_path):
    jo.meta(study).to_csv(tmp_path / "genes.csv", index=False)
    table = pd.read_csv(tmp_path / "genes.csv")
    ax = jo.plots.gene_forest(table, "SEPT9", ax=new_axes())
    row = table.set_index("gene").loc["SEPTIN9"]
    assert ax.get_title() == "SEPTIN9"
    np.testing.assert_allclose(ax.collections[1].get_offsets()[:, 0], row[["hr_A", "hr_B", "hr_<i>C"]].astype(float))
    assert ax.texts[-1].get_text().strip() == f"{row['hr_random_pi_low']:.2f} to {row['hr_random_pi_high']:.2f}"
    lacking = jo.plots.gene_forest(table, "<b>$x^$", ax=new_axes())
    lacking.figure.draw_without_rendering()
    assert lacking.texts[2].get_text().strip() == "-"
    with pytest.raises(jo.InputError, match="no row for 'TP53'"):
        jo.plots.gene_forest(table, "TP53")
    with pytest.raises(jo.InputError, match="all its columns"):
        jo.plots.volcano(table[["gene", "z"]])


def test_the_report_says_what_each_p_value_means(study, tmp_path):
    table = jo.meta(study, report=tmp_path / "meta.html")
    page = (tmp_path / "meta.html").read_text()
    assert "prognostic in these 3 cohorts" in table.attrs["finding"][0]
    assert "For cohorts in general" in page
    assert page.count("<img") == 10
    assert "<i>" not in page


def test_one_cohort_claims_nothing_about_others(tmp_path):
    table = jo.meta(small_study("A", genes=2), report=tmp_path / "meta.html")
    assert table.filter(regex="^(hr_random|loo_)").isna().all(axis=None)
    assert "One cohort cannot tell" in (tmp_path / "meta.html").read_text()


def test_the_report_takes_no_name_of_another_format(tmp_path):
    (tmp_path / "notes.docx").write_text("mine")
    with pytest.raises(jo.InputError, match=r"must end with \.html"):
        jo.meta(jo.simulate(genes=10), report=tmp_path / "notes.docx")
    assert (tmp_path / "notes.docx").read_text() == "mine"
