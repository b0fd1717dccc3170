import csv
import re
import shutil

import numpy as np
import pytest
from helpers import shuffled_outcomes, small_cohort, small_study, unavailable
from matplotlib.figure import Figure

import jointomics as jo
from jointomics.study.outcome import Outcome

HOSTILE = ["<script>alert(1)</script>", "$x^$", "=1+1"]
BROWSER_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def hostile_study():
    def renamed(cohort, name):
        expression = cohort.expression.rename(columns=dict(zip(["g000", "g001", "g002"], HOSTILE[::-1], strict=True)))
        return jo.Cohort(name, expression, cohort.clinical.rename(columns={"er": "$y^$"}), note=HOSTILE[0])

    return jo.Study(
        map(renamed, small_study(n=60), HOSTILE, strict=True), covariates=["age", "$y^$"], time_unit="months"
    )


@pytest.fixture(scope="module")
def result(hostile_study):
    return jo.validate(hostile_study, methods="zscore1", design=["leave-one-out", "pairwise"], genes=5, nulls=50)


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if program is None:
        unavailable("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=BROWSER_FLAGS)


OTHER_ANALYSES = {
    "added-value": lambda study: jo.added_value(study, test=HOSTILE[1], subsamples=2, jobs=1),
    "classify": lambda study: jo.classify(study, horizon=30, jobs=1),
    "variance": lambda study: jo.variance(study, jobs=1),
}


@pytest.mark.parametrize("analysis", ["validate", *OTHER_ANALYSES])
def test_the_report_opens_offline_and_users_text_stays_text(browser, result, hostile_study, analysis, tmp_path):
    (result if analysis == "validate" else OTHER_ANALYSES[analysis](hostile_study)).save(tmp_path)
    page, trouble, requests = browser.new_page(viewport={"width": 375, "height": 700}), [], []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda message: trouble.append(message))
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "report.html").as_uri())
    assert trouble == []
    assert [url for url in requests if not url.startswith("data:")] == [page.url]
    assert page.locator("script").count() == 0
    assert all(name in page.inner_text("body") for name in HOSTILE)
    assert page.evaluate("document.images.length > 1 && [...document.images].every(i => i.naturalWidth && i.alt)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    for table in tmp_path.glob("*.tsv"):
        with table.open(newline="") as stream:
            cells = {cell for row in csv.reader(stream, delimiter="\t") for cell in row}
        assert [cell for cell in cells if re.match(r"[=+@]|-\D", cell)] == []


def test_the_report_has_its_sections_in_order(result):
    titles = re.findall("<h2>(.*?)</h2>", result.html())
    assert titles[:2] == ["Cohorts and what was dropped", "Before and after merging"]
    assert titles[2:5] == ["Genes and patients in each split", "Across test cohorts", "Effect sizes and model checks"]
    assert {"From one cohort to another", "Test cohort =1+1", "The selected genes", "Methods"} <= set(titles)
    assert "<script>" not in result._repr_html_()


def test_plots_draw_on_the_axes_given_and_show_the_results_numbers(result):
    def drawn(plot, *arguments):
        ax = Figure().add_subplot()
        assert plot(*arguments, ax=ax) is ax
        return ax

    cohort = HOSTILE[2]
    for plot in (jo.plots.auc_over_time, jo.plots.nulls):
        assert drawn(plot, result, cohort).has_data()
    assert drawn(jo.plots.overlap, result).has_data()
    assert len(drawn(jo.plots.pca, result.study).lines) == 3
    row = result.metrics.query("design == 'leave-one-out' and test == @cohort").iloc[0]
    x, y = drawn(jo.plots.roc, result, cohort).lines[1].get_data()
    assert -np.trapezoid(y, x) == pytest.approx(row.auc)
    assert drawn(jo.plots.forest, result).lines[0].get_xdata()[2] == pytest.approx(row.c_index)
    texts = drawn(jo.plots.kaplan_meier, result, cohort).texts
    at_start = [text.get_text() for text in texts if text.get_position()[0] == 0]
    assert sum(int(text) for text in at_start if text.isdigit()) == 60
    pairwise = result.metrics.query("design == 'pairwise' and method == 'zscore1'")
    assert sorted(t.get_text() for t in drawn(jo.plots.heat_map, result).texts if t.get_text() != "-") == sorted(
        f"{a:.2f}" for a in pairwise.auc
    )


def test_the_finding_claims_what_the_intervals_allow():
    strong = small_study(n=150, effect=1.5)
    assert "zscore1 ranked patients better than chance" in jo.validate(strong, methods="zscore1", genes=1).finding[0]
    noise = shuffled_outcomes(strong, np.random.default_rng(0))
    assert "no model was shown" in jo.validate(noise, methods="zscore1", genes=1).finding[0]
    reversed_risk = jo.validate(strong, methods="zscore1", signature={"wrong": {"g000": -1}})
    assert "worse than chance" in reversed_risk.finding[0]


def without_events(cohort):
    return cohort.with_outcome(Outcome(cohort.outcome.time, np.zeros(len(cohort), bool)))


@pytest.mark.parametrize(
    ("study", "options"),
    [
        (small_study("A"), {"repeats": 2}),
        (small_study(), {"design": "leave-two-out", "nulls": 0, "bootstrap": 0, "horizon": 900}),
        (jo.Study([small_cohort("A"), without_events(small_cohort("B"))]), {}),
        (jo.Study(map(without_events, small_study("AB"))), {}),
        (small_study("AB", n=3), {"genes": [1, 2]}),
    ],
    ids=["cv", "nothing optional", "one cohort without events", "no events", "three patients"],
)
def test_awkward_results_still_get_a_report(study, options):
    result = jo.validate(study, **{"methods": "zscore1", "genes": 3, "nulls": 30} | options)
    assert "nan" not in re.findall(r"[a-z]+", re.sub(r'src="[^"]*"', "", result.html()) + repr(result))
