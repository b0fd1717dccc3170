"""The figures show the numbers of the tables, whole and in place."""

import inspect
import re
from pathlib import Path

import matplotlib.style
import numpy as np
import pandas as pd
import pytest
from helpers import small_cohort, small_study
from matplotlib.figure import Figure

import jointomics as jo
from jointomics.analyses.validate.signature_plots import signature_panels
from jointomics.cli.commands.fit import fit as fit_command
from jointomics.io.study_writer import write_study
from jointomics.report import figures, style
from jointomics.report.formatting import interval, p_statement
from jointomics.study.outcome import Outcome

STORED = Path(__file__).parents[1] / "stored" / "result_folder_1"
HORIZONS = [15, 30]
QUICK = {"methods": "zscore1", "genes": 3, "nulls": 20, "bootstrap": 50, "jobs": 1}


def drawn(plot, *arguments, **options):
    ax = Figure((7, 5)).add_subplot()
    assert plot(*arguments, **options, ax=ax) is ax
    return ax


def words(ax):
    return [text.get_text() for text in ax.texts]


def curves(ax):
    return {line.get_label(): line.get_xydata().T for line in ax.lines if not line.get_label().startswith("_")}


def cells(row, column):
    return interval(row[column], row[f"{column}_low"], row[f"{column}_high"])


@pytest.fixture(scope="module")
def study():
    return small_study("AB", n=100, effect=1.0).with_covariates(["age", "er"])


@pytest.fixture(scope="module")
def result(study):
    return jo.validate(study, horizon=HORIZONS, **QUICK)


@pytest.fixture(scope="module")
def many(study):
    published = {f"$paper_{number}": {f"g{number:03}": 1.0, "g000": 0.1 * number} for number in range(1, 9)}
    grid = {"selector": "none", "learner": ["signature", "cox"], "signature": published}
    return jo.compare(small_study().with_covariates(["age"]), train="A", **grid, **QUICK | {"nulls": 0})


def test_kaplan_meier_has_the_ratio_and_the_test_of_the_table(result):
    row = result.metrics.query("method == 'zscore1' and test == 'A'").iloc[0]
    ax = drawn(jo.plots.kaplan_meier, result, "A")
    assert f"HR {cells(row, 'hr')}\nLog-rank {p_statement(row.logrank_p)}" in words(ax)
    assert len({line.get_color() for line in ax.lines}) == len(ax.collections) == 2


def test_competing_events_give_cumulative_incidence():
    # Of four patients one dies of another cause, and then one of the three has the event: 3/4 x 1/3, not 1/3.
    outcome = Outcome(np.array([1.0, 2, 3, 4]), np.array([0, 1, 0, 0], bool), np.array([1, 0, 0, 0], bool))
    ax = drawn(jo.plots.survival_curves, {"all": outcome, "nobody": outcome[np.zeros(4, bool)]})
    assert curves(ax)["all"].tolist() == [[0, 2, 4], [0, 0.25, 0.25]]
    assert ax.get_ylabel() == "Cumulative incidence"
    censored = drawn(jo.plots.survival_curves, {"all": Outcome(outcome.time, outcome.event)})
    assert curves(censored)["all"][1] == pytest.approx([1, 2 / 3, 2 / 3])


@pytest.mark.parametrize("metric", ["auc", "auc_ipcw"])
def test_roc_curves_enclose_the_aucs_of_the_table(result, metric):
    found = curves(drawn(jo.plots.roc, result, "B", metric=metric))
    rows = result.metrics.query("method == 'zscore1' and test == 'B'")
    assert len(found) == len(rows) == 2
    for (label, (x, y)), (_, row) in zip(found.items(), rows.iterrows(), strict=True):
        assert label.startswith(f"{row.horizon:g} ")
        assert label.endswith(cells(row, metric))
        assert -np.trapezoid(y, x) == pytest.approx(row[metric])


def test_folds_are_judged_apart_and_their_groups_get_no_test():
    result = jo.validate(jo.Study([small_cohort("A", n=150)]), folds=3, repeats=2, horizon=20, **QUICK)
    [(x, y)] = curves(drawn(jo.plots.roc, result, "A")).values()
    assert -np.trapezoid(y, x) == pytest.approx(result.metrics.auc.mean(), abs=1e-3)
    assert not any("Log-rank" in text for text in words(drawn(jo.plots.kaplan_meier, result, "A")))


def test_the_forest_plot_has_both_pooled_rows_with_their_numbers(result):
    ax = drawn(jo.plots.forest, result, metric="auc_ipcw", model="zscore1", horizon=30)
    labels = [" ".join(label.get_text().split()) for label in ax.get_yticklabels()]
    assert labels == ["A", "B", "These cohorts", "Cohorts in general"]
    wanted = "method == 'zscore1' and metric == 'auc_ipcw' and horizon == 30"
    rows = result.cohort_metrics.query(wanted)[["estimate", "low", "high"]].to_numpy().tolist()
    pooled = result.summary.query(f"{wanted} and versus.isna()").iloc[0]
    rows += [pooled[["these_estimate", "these_low", "these_high"]], pooled[["estimate", "low", "high"]]]
    assert words(ax)[1:] == [interval(*row) for row in rows]


def test_cox_calibration_and_decision_curves_are_those_of_the_tables(result):
    shown = words(drawn(jo.plots.multivariable_cox, result, "A"))
    rows = result.multivariable_cox.query("cohort == 'A'")
    assert shown[1:7] == [cells(row, name) for _, row in rows.iterrows() for name in ("hr_alone", "hr")]
    found = curves(drawn(jo.plots.calibration, result, horizon=30))
    for method in ("zscore1", "clinical"):
        pooled = result.calibration.query("method == @method and horizon == 30 and cohort.isna()")
        np.testing.assert_array_equal(found[method], pooled[["predicted", "observed"]].T)
    found = curves(drawn(jo.plots.decision_curve, result, "B", horizon=30))
    rows = result.decision_curve.query("method == 'zscore1' and horizon == 30 and cohort == 'B' and clinical.notna()")
    for label, column in {"zscore1": "net_benefit", "clinical": "clinical", "Treat all": "treat_all"}.items():
        np.testing.assert_array_equal(found[label][1][: len(rows)], rows[column])


def test_the_heat_map_ranks_models_by_the_mean_of_the_summary(many):
    ax = drawn(jo.plots.model_heat_map, many)
    names = [label.get_text() for label in ax.get_yticklabels()]
    assert names[:2] == ["zscore1, best", "clinical"]
    assert len(names) == 12
    means = np.asarray(ax.collections[0].get_array()).reshape(12, 3)[:, -1]
    assert means[2:] == pytest.approx(many.ranking.c_index.to_numpy())
    assert words(ax).count("\N{BLACK CIRCLE}") == many.ranking.like_top.sum()
    assert len(drawn(jo.plots.model_heat_map, many, places=(3, 5)).get_yticklabels()) == 2 + 3


def test_of_many_models_the_report_shows_best(many):
    assert drawn(jo.plots.kaplan_meier, many, "B").get_title().endswith("zscore1, best")
    titles = {section.title for section in many.account.sections(many)}
    assert {"All models", "Models that cannot be told from the top one", "What best chose"} <= titles
    chosen = curves(drawn(jo.plots.best_choices, many))["Chosen"]
    assert chosen[0].tolist() == many.best.query("chosen").inner_c.unique().tolist()
    # Two models were fitted, once. Published genes were not selected, and best repeats another model.
    ax = drawn(jo.plots.gene_frequency, many)
    assert "2 fits" in ax.get_xlabel()
    assert {label.get_text() for label in ax.get_yticklabels()} == set(many.signatures.query("learner == 'cox'").gene)


def test_points_and_risks_read_off_the_nomogram_are_those_of_score():
    cohorts = []
    for cohort in small_study(n=120, effect=1.0):
        stage = np.where(cohort.time < 20, "late", np.where(np.arange(120) % 2, "early", "$mid"))
        stage[::3] = np.roll(stage, 1)[::3]
        cohorts.append(jo.Cohort(cohort.name, cohort.expression, cohort.clinical.assign(stage=stage)))
    study = jo.Study(cohorts, covariates=["age", "stage"], time_unit="months")
    signature, new = jo.fit(study, train=["A", "B"], genes=3, with_covariates=True), study["C"]
    scored = jo.score(signature, new.expression, clinical=new.clinical, typical=True, horizon=HORIZONS)
    terms = [label.get_text() for label in drawn(jo.plots.cox_model, signature).get_yticklabels()]
    assert [" vs " in term for term in terms] == [False, False, True, True]
    marks = {}
    for text in drawn(jo.plots.nomogram, signature, HORIZONS).texts:
        marks.setdefault(text.get_gid(), {})[text.get_text().replace("\\", "")] = text.get_position()[0]

    def straight(ruler):
        return np.polynomial.Polynomial.fit(list(map(float, marks[ruler])), list(marks[ruler].values()), 1)

    places = straight("Gene score (SD)")(scored.gene_score_sd.to_numpy()) + straight("age")(new.clinical.age.to_numpy())
    points = 100 * (places + new.clinical.stage.map(marks["stage"]).to_numpy(float)) / marks["Points"]["100"]
    for horizon in HORIZONS:
        ticks = pd.Series({float(label[:-1]) / 100: at for label, at in marks[f"Risk by {horizon} months"].items()})
        ticks, risks = ticks.sort_index(), scored[f"risk_{horizon}"].to_numpy()
        inside = (ticks.index[0] < risks) & (risks < ticks.index[-1])
        # Between its ticks a risk axis is straight on the log-log scale.
        read = np.interp(straight("Total points")(points), ticks, np.log(-np.log(1 - ticks.index)))
        assert inside.sum() > 100
        assert -np.expm1(-np.exp(read[inside])) == pytest.approx(risks[inside], abs=1e-4)


def test_no_label_is_cut_off(result, many, study):
    sections = [section for found in (result, many) for section in found.account.sections(found)]
    panels = [panel for section in sections for panel in section.panels if not re.search(" in B", panel.description)]
    panels += signature_panels(jo.fit(study, genes=3, with_covariates=True), None)
    with matplotlib.style.context(["default", style.PAGE_STYLE]):
        for panel in panels:
            used = figures.laid_out(panel).get_tightbbox()
            assert min(used.x0, used.y0, panel.width - used.x1, panel.height - used.y1) > -0.01, panel.description


def test_a_reopened_result_gives_the_same_figures(result, many, tmp_path):
    plots = [(jo.plots.kaplan_meier, "B"), (jo.plots.roc, "B"), (jo.plots.multivariable_cox, "B"), (jo.plots.forest,)]
    plots += [(jo.plots.calibration,), (jo.plots.decision_curve,), (jo.plots.model_heat_map,)]
    for first, more in ((result, [(jo.plots.nulls, "B")]), (many, [(jo.plots.best_choices,)])):
        again = jo.read_result(first.save(tmp_path / first.analysis, report=False))
        for plot, *arguments in [*plots, *more, (jo.plots.gene_frequency,)]:
            before, after = drawn(plot, first, *arguments), drawn(plot, again, *arguments)
            assert (words(after), list(curves(after))) == (words(before), list(curves(before)))
            assert after.has_data()


def test_a_folder_of_0_1_0_is_plotted_as_far_as_its_tables_allow():
    old = jo.read_result(STORED / "validate")
    for plot in (jo.plots.forest, jo.plots.overlap, jo.plots.gene_frequency, jo.plots.model_heat_map):
        assert drawn(plot, old).has_data()
    assert drawn(jo.plots.nulls, old, "A").has_data()
    with pytest.raises(jo.InputError, match=r"read_result\(folder, study="):
        drawn(jo.plots.roc, old, "A")
    with pytest.raises(jo.InputError, match="no table calibration"):
        drawn(jo.plots.calibration, old)
    whole = jo.read_result(STORED / "validate", study=STORED / "study")
    assert "zscore1: 0.73 (0.48 to 0.88)" in curves(drawn(jo.plots.roc, whole, "A"))
    added = jo.read_result(STORED / "added_value")
    assert drawn(jo.plots.calibration, added).has_data()
    with pytest.raises(jo.InputError, match="no table added_value_decision_curve"):
        drawn(jo.plots.decision_curve, added)


def test_a_single_cohort_with_given_weights_gets_a_report():
    result = jo.validate(small_study("A"), methods="zscore1", signature={"theirs": {"g000": 1.0}}, bootstrap=50)
    page = result.html()
    assert "nothing was trained" in page
    assert 'alt="Survival in A"' in page
    assert "Calibration" not in page


def test_wrong_choices_are_explained(result):
    with pytest.raises(jo.InputError, match="no horizon 20, only 15, 30"):
        drawn(jo.plots.roc, result, "A", horizon=20)
    with pytest.raises(jo.InputError, match="no model 'combat'"):
        drawn(jo.plots.forest, result, model="combat")
    with pytest.raises(jo.InputError, match="level= does not apply"):
        drawn(jo.plots.calibration, result, level="M1")
    with pytest.raises(jo.InputError, match=r"jo\.fit returns, but was given a result of validate"):
        drawn(jo.plots.nomogram, result)


def test_fit_saves_its_figures_beside_the_signature(study, tmp_path):
    source, out = write_study(study, tmp_path / "study"), tmp_path / "out" / "model.json"
    with pytest.raises(jo.InputError, match="no risk at 9000"):
        fit_command(source, out, genes=[3], figures=["pdf"], horizon=[9000])
    assert not out.exists()
    fit_command(source, out, genes=[3], with_covariates=True, figures=["pdf"], horizon=[20])
    names = {path.name for path in out.parent.iterdir()}
    assert names == {"model.json", "model_weights.pdf", "model_cox.pdf", "model_nomogram.pdf"}
    assert (out.parent / "model_nomogram.pdf").read_bytes().startswith(b"%PDF")

    (out.parent / "model_cox.pdf").write_text("edited")
    with pytest.raises(jo.InputError, match=r"model_cox\.pdf.*would be overwritten"):
        fit_command(tmp_path / "refused before it is read", out, figures=["pdf"])
    fit_command(source, out, genes=[2])
    assert {path.name for path in out.parent.iterdir()} == {"model.json", "model_cox.pdf"}


def test_a_figure_is_the_same_whatever_else_is_saved(result):
    panel = figures.named_panels(result.account.sections(result))["survival-in-a"]
    together = figures.drawn(panel, ["svg", "pdf", "png"])
    assert together == {name: figures.drawn(panel, [name])[name] for name in together}


@pytest.mark.parametrize("name", [name for name in jo.plots.__all__ if name != "survival_curves"])
def test_a_plot_of_another_analysis_names_the_right_command(name):
    plot = getattr(jo.plots, name)
    required = [value for value in inspect.signature(plot).parameters.values() if value.default is value.empty]
    analysis = "validate" if "classify" in plot.__module__ else "classify"
    with pytest.raises(jo.InputError, match=rf"plots\.{name} draws what jo\.\w+ .*given a result of {analysis}"):
        drawn(plot, jo.read_result(STORED / analysis), *["A"] * (len(required) - 1))


def test_processes_draw_the_same_bytes(result):
    panels = list(figures.named_panels(result.account.sections(result)).values())[-10:]
    assert figures.all_drawn(panels, ["svg"], jobs=2) == figures.all_drawn(panels, ["svg"], jobs=1)
