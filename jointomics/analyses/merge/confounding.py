"""What ``merge`` says, unasked, of the clinical columns that follow the batch."""

from collections.abc import Sequence

from jointomics.corrections.evidence import LogValues, explained_shares
from jointomics.corrections.groupings import Grouping, batch_grouping, clinical_groupings, confounding_tables
from jointomics.corrections.scaled import Scaled
from jointomics.errors import NotEstimable
from jointomics.report import batch_words
from jointomics.study.study import StudyData
from jointomics.study.view import View


class ConfoundedColumns:
    """Measures the confounded columns before the correction, so that the study need not be held until after it."""

    def __init__(self, study: StudyData, view: View, protect: Sequence[str]) -> None:
        self._protect = protect
        batch, columns = batch_grouping(study), {column.name: column for column in clinical_groupings(study, protect)}
        self._tables = confounding_tables(batch, list(columns.values()))
        confounded = sorted(batch_words.confounded_columns(self._tables), key=lambda name: name not in protect)
        self._told = [columns[name] for name in confounded[: batch_words.MOST_COLUMNS_TOLD]]
        self._untold = batch_words.more(confounded)
        uncorrected = LogValues.of_scaled(Scaled.uncorrected(view.parts))
        measured = _measured(uncorrected, [*self._told, *(column.beyond([batch]) for column in self._told)])
        self._before, self._within = measured[: len(self._told)], measured[len(self._told) :]

    def notes(self, method: str, corrected: LogValues) -> list[str]:
        notes, after = [], _measured(corrected, self._told)
        for number, column in enumerate(self._told):
            _, genes_within_batches = self._within[number]
            words = [
                batch_words.confounding_sentence(self._tables, column.name),
                batch_words.change_sentence(method, self._before[number], after[number]),
                batch_words.advice(self._tables, column.name, self._protect, genes_within_batches),
            ]
            notes.append(" ".join(filter(None, words)))
        return notes + self._untold


def _measured(values: LogValues, columns: Sequence[Grouping]) -> list[tuple[float, int]]:
    try:
        return explained_shares(values, columns) if columns else []
    except NotEstimable:  # no gene varies
        return [(0.0, 0)] * len(columns)
