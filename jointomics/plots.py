"""The report's plots, for figures of your own. Each draws on ``ax``, or on new axes, and returns them."""

from collections.abc import Mapping

from matplotlib.axes import Axes

from jointomics.analyses.added_value import plots as _of_added_value
from jointomics.analyses.added_value.plots import (
    added_value,
    added_value_gain,
    added_value_training,
)
from jointomics.analyses.classify.plots import (
    chosen_features,
    classifier_curves,
    classifier_ranking,
    feature_correlations,
)
from jointomics.analyses.meta.plots import cohort_agreement, gene_forest, heterogeneity, volcano, z_by_cohort
from jointomics.analyses.validate import risk_plots as _of_validate
from jointomics.analyses.validate.cohort_plots import auc_over_time, kaplan_meier, nulls, roc
from jointomics.analyses.validate.comparison_plots import best_choices, model_heat_map
from jointomics.analyses.validate.gene_plots import gene_frequency, overlap
from jointomics.analyses.validate.signature_plots import cox_model, gene_weights, nomogram
from jointomics.analyses.validate.study_plots import forest, heat_map, multivariable_cox
from jointomics.analyses.variance.plots import (
    auc_by_year,
    inclusion,
    permuted_shares,
    predicted_time,
    quartile_curves,
    traces,
    variance_shares,
)
from jointomics.engine.result import Result
from jointomics.errors import InputError
from jointomics.report.batch_plots import batch_components, batch_variance
from jointomics.report.pca_plot import pca
from jointomics.report.plot_guard import plot_of
from jointomics.report.survival_plot import survival_curves

__all__ = [
    "added_value",
    "added_value_gain",
    "added_value_training",
    "auc_by_year",
    "auc_over_time",
    "batch_components",
    "batch_variance",
    "best_choices",
    "calibration",
    "chosen_features",
    "classifier_curves",
    "classifier_ranking",
    "cohort_agreement",
    "cox_model",
    "decision_curve",
    "feature_correlations",
    "forest",
    "gene_forest",
    "gene_frequency",
    "gene_weights",
    "heat_map",
    "heterogeneity",
    "inclusion",
    "kaplan_meier",
    "model_heat_map",
    "multivariable_cox",
    "nomogram",
    "nulls",
    "overlap",
    "pca",
    "permuted_shares",
    "predicted_time",
    "quartile_curves",
    "roc",
    "survival_curves",
    "traces",
    "variance_shares",
    "volcano",
    "z_by_cohort",
]


@plot_of("validate", "compare", "added-value")
def calibration(
    result: Result,
    cohort: str | None = None,
    *,
    model: str | None = None,
    horizon: float | None = None,
    level: str | None = None,
    train: str | None = None,
    test: str | None = None,
    design: str | None = None,
    method: str | None = None,
    learner: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot observed against predicted risk, by groups of predicted risk, with 95% intervals.

    At one horizon the clinical model is shown too.

    Parameters
    ----------
    result
        From ``validate``, ``compare`` or ``added_value``.
    cohort
        A test cohort. By default they are pooled, or for ``added_value`` the first is shown.
    model, horizon
        For ``validate`` and ``compare``. By default ``best`` or else the first model, at the first three horizons.
    level, train, test, method, learner
        For ``added_value``: the level, split and run to show; by default the first.
    design
        By default the one that the report shows.
    ax
        The axes to draw on; new ones by default.

    Returns
    -------
    Axes
    """
    of_added_value = {"level": level, "train": train, "test": test, "method": method, "learner": learner}
    if result.analysis == "added-value":
        _refuse(result, {"model": model, "horizon": horizon})
        return _of_added_value.calibration(result, cohort=cohort, design=design, ax=ax, **of_added_value)
    _refuse(result, of_added_value)
    return _of_validate.calibration(result, cohort, model=model, horizon=horizon, design=design, ax=ax)


@plot_of("validate", "compare", "added-value")
def decision_curve(
    result: Result,
    cohort: str | None = None,
    *,
    model: str | None = None,
    horizon: float | None = None,
    level: str | None = None,
    train: str | None = None,
    test: str | None = None,
    design: str | None = None,
    method: str | None = None,
    learner: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot the net benefit of treating by a model's risks, beside the clinical model, treating all and treating none.

    Both models are judged on the same patients: where charts have gaps, on those with a full one.

    Parameters
    ----------
    result
        From ``validate``, ``compare`` or ``added_value``.
    cohort
        A test cohort. By default they are pooled, or for ``added_value`` the first is shown.
    model, horizon
        For ``validate`` and ``compare``. By default ``best`` or else the first model, at the first horizon.
    level, train, test, method, learner
        For ``added_value``: the level, split and run to show; by default the first.
    design
        By default the one that the report shows.
    ax
        The axes to draw on; new ones by default.

    Returns
    -------
    Axes
    """
    of_added_value = {"level": level, "train": train, "test": test, "method": method, "learner": learner}
    if result.analysis == "added-value":
        _refuse(result, {"model": model, "horizon": horizon})
        return _of_added_value.decision_curve(result, cohort=cohort, design=design, ax=ax, **of_added_value)
    _refuse(result, of_added_value)
    return _of_validate.decision_curve(result, cohort, model=model, horizon=horizon, design=design, ax=ax)


def _refuse(result: Result, options: Mapping[str, object]) -> None:
    """Options that belong to another analysis's results would otherwise be ignored in silence."""
    for name, value in options.items():
        if value is not None:
            raise InputError(f"{name}= does not apply to a result of {result.analysis}. See the help of this plot.")
