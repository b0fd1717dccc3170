"""Clinical tables of several cohorts, brought to the same column names and categories."""

from collections import Counter
from collections.abc import Sequence

from jointomics.arrays import holds_text
from jointomics.errors import some
from jointomics.preprocess.chart import Chart
from jointomics.preprocess.labels import category_meanings, common_spellings, find_label, folded, unify_categories
from jointomics.preprocess.problems import Problems
from jointomics.study.study import StudyData


def agree_on_names(charts: Sequence[Chart], covariates: Sequence[str], problems: Problems) -> None:
    """Give each column one spelling in all charts: that of ``covariates``, or else the commonest."""
    spellings = common_spellings(name for chart in charts for name in chart.clinical if isinstance(name, str))
    wanted = {folded(name): name for name in covariates}
    for chart in charts:
        names = [name for name in chart.clinical if isinstance(name, str)]
        alike = Counter(map(folded, names))
        renamed = {name: wanted.get(folded(name), spellings[name]) for name in names if alike[folded(name)] == 1}
        for name in covariates:
            with problems.gathered(f"Cohort {chart.name!r}"):
                find_label(name, names)  # refuses a name that fits several columns
        chart.clinical = chart.clinical.loc[:, ~chart.clinical.columns.duplicated(keep=False)].rename(columns=renamed)
        outcome = set(map(folded, chart.outcome_columns))
        chart.outcome_columns |= {name for name in [*chart.clinical, *covariates] if folded(name) in outcome}


def agree_on_categories(charts: Sequence[Chart], covariates: Sequence[str]) -> list[str]:
    """Give each category one spelling in all charts, and return notes on the covariates that changed."""
    for chart in charts:
        chart.clinical = chart.clinical.copy(deep=False)
    changed = [name for name in unify_categories([chart.clinical for chart in charts]) if name in covariates]
    notes = []
    if changed:
        notes.append(f"Categories that differ only in letter case or spaces were unified in {some(changed)}.")
    return notes + agree_on_words(charts, covariates)


def agree_on_words(charts: Sequence[Chart], covariates: Sequence[str]) -> list[str]:
    """Match standard abbreviations such as M and male, and spellings such as non-smoker and non_smoker."""
    notes = []
    for name in covariates:
        having = [chart for chart in charts if name in chart.clinical and holds_text(chart.clinical[name])]
        labels = Counter(label for chart in having for label in chart.clinical[name].dropna())
        meanings = category_meanings(list(labels))
        # The longest spelling says most; among equals, the commonest stays.
        chosen = {meanings[label]: label for label in sorted(labels, key=lambda x: (len(str(x)), labels[x], str(x)))}
        changes = {label: chosen[meanings[label]] for label in labels if chosen[meanings[label]] != label}
        if changes:
            for chart in having:
                chart.clinical = chart.clinical.assign(**{name: chart.clinical[name].astype(object).replace(changes)})
            matched = ", ".join(f"{label!r} as {changes[label]!r}" for label in sorted(changes))
            notes.append(f"Spellings matched in {name!r}: {matched}.")
    return notes


def with_columns[AnyStudy: StudyData](study: AnyStudy, names: Sequence[str]) -> AnyStudy:
    """The study with these clinical columns as its covariates, named in any letter case."""
    columns = {column for cohort in study for column in cohort.clinical if isinstance(column, str)}
    return study.with_covariates([find_label(name, columns) or name for name in names])
