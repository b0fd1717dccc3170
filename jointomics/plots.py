"""The report's plots, for figures of your own. Each draws on ``ax``, or on new axes, and returns them."""

from jointomics.analyses.added_value.plots import (
    added_value,
    added_value_decision_curve,
    added_value_gain,
    added_value_training,
    calibration,
)
from jointomics.analyses.classify.plots import (
    chosen_features,
    classifier_curves,
    classifier_ranking,
    feature_correlations,
)
from jointomics.analyses.meta.plots import cohort_agreement, gene_forest, heterogeneity, volcano, z_by_cohort
from jointomics.analyses.validate.cohort_plots import auc_over_time, kaplan_meier, nulls, roc
from jointomics.analyses.validate.study_plots import forest, heat_map, overlap
from jointomics.analyses.variance.plots import (
    auc_by_year,
    inclusion,
    permuted_shares,
    predicted_time,
    quartile_curves,
    traces,
    variance_shares,
)
from jointomics.report.batch_plots import batch_components, batch_variance
from jointomics.report.pca_plot import pca
from jointomics.report.survival_plot import survival_curves

__all__ = [
    "added_value",
    "added_value_decision_curve",
    "added_value_gain",
    "added_value_training",
    "auc_by_year",
    "auc_over_time",
    "batch_components",
    "batch_variance",
    "calibration",
    "chosen_features",
    "classifier_curves",
    "classifier_ranking",
    "cohort_agreement",
    "feature_correlations",
    "forest",
    "gene_forest",
    "heat_map",
    "heterogeneity",
    "inclusion",
    "kaplan_meier",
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
