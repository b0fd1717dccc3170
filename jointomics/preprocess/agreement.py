"""The checks across cohorts, in their order."""

from collections.abc import Sequence

from jointomics.preprocess.chart import Chart
from jointomics.preprocess.clinical_columns import agree_on_categories, agree_on_names
from jointomics.preprocess.covariate_checks import check_covariates
from jointomics.preprocess.problems import Problems
from jointomics.preprocess.time_units import agree_on_unit
from jointomics.study.study import require_covariate


def agree(
    charts: Sequence[Chart],
    time_unit: str | None,
    max_follow_up: float | None,
    covariates: Sequence[str],
    problems: Problems,
) -> tuple[str | None, list[str]]:
    """Bring the charts to one unit of time and one spelling. Returns that unit, and notes."""
    unit = agree_on_unit(charts, time_unit, max_follow_up, problems)
    agree_on_names(charts, covariates, problems)
    notes = agree_on_categories(charts, covariates)
    check_covariates(charts, covariates, problems)
    return unit, notes


def require_covariates(charts: Sequence[Chart], covariates: Sequence[str], problems: Problems) -> None:
    """Each must be in some chart, so this takes those of all cohorts."""
    outcome_columns = {column for chart in charts for column in chart.outcome_columns}
    for name in covariates:
        with problems.gathered():
            require_covariate(name, [chart.clinical for chart in charts], outcome_columns)
