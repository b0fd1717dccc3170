"""The report's plots, for figures of your own. Each draws on ``ax``, or on new axes, and returns them."""

from jointomics.report.pca_plot import pca
from jointomics.report.survival_plot import survival_curves
from jointomics.report.validate.cohort_plots import auc_over_time, kaplan_meier, nulls, roc
from jointomics.report.validate.study_plots import forest, heat_map, overlap

__all__ = ["auc_over_time", "forest", "heat_map", "kaplan_meier", "nulls", "overlap", "pca", "roc", "survival_curves"]
