"""What ``merge`` says, unasked, of the clinical columns that follow the batch."""

from collections.abc import Sequence

from jointomics.corrections.evidence import LogValues, variance_shares
from jointomics.corrections.groupings import batch_grouping, clinical_groupings, confounding_tables
from jointomics.corrections.scaled import Scaled
from jointomics.errors import NotEstimable
from jointomics.report import batch_words
from jointomics.study.study import Study
from jointomics.study.view import View


class AtStake:
    """Measures the confounded columns before the correction, so that the study need not be held until after it."""

    def __init__(self, study: Study, view: View, protect: Sequence[str]) -> None:
        self._protect = protect
        columns = {column.name: column for column in clinical_groupings(study, protect)} if len(study) > 1 else {}
        self._tables = confounding_tables(batch_grouping(study), list(columns.values())) if columns else {}
        self._confounded = batch_words.confounded_columns(self._tables) if columns else []
        protected_first = sorted(self._confounded, key=lambda name: name not in protect)
        self._told = [columns[name] for name in protected_first[: batch_words.MOST_COLUMNS_TOLD]]
        self._untold = batch_words.more(protected_first)
        self._before = self._measured(LogValues.of_scaled(Scaled.uncorrected(view.parts)))

    def notes(self, method: str, corrected: LogValues) -> list[str]:
        notes = []
        for column, before, after in zip(self._told, self._before, self._measured(corrected), strict=True):
            words = [
                batch_words.confounding_sentence(self._tables, column.name),
                batch_words.change_sentence(method, before, after),
                batch_words.advice(self._tables, column.name, self._protect),
            ]
            notes.append(" ".join(filter(None, words)))
        return notes + self._untold

    def _measured(self, values: LogValues) -> list[tuple[float, int]]:
        try:
            return variance_shares(values, self._told) if self._told else []
        except NotEstimable:  # no gene varies
            return [(0.0, 0)] * len(self._told)
