"""What a cohort remembers of how it was read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from jointomics.study.outcome import Outcome

MissingCodes = Sequence[Any] | Mapping[str, Sequence[Any]]
"""The key ``missing_values``: one list for the whole cohort, or a list for each column."""


@dataclass(frozen=True)
class Reading:
    """The keys and findings that later steps need.

    Attributes
    ----------
    scale
        The scale of the values as they were given.
    missing_values
        How many of those values were missing.
    log_offset
        For the scale ``linear``, the 0 or 1 that was added before the logarithm.
    gene_ids
        The kind of gene id, where the key or a header declares it.
    source
        The study entry that ``split_by`` cut this cohort from, or "".
    split_by
        The column by which a study will cut this cohort.
    time_unit, time_columns
        The unit of the times, if it is known, and the columns that they came from.
    unit_of_study
        The unit is that of an earlier study, and not one that the user gave this cohort.
    all_samples, confirm, missing_codes
        The keys ``all_samples``, ``confirm`` and ``missing_values``.
    conflicts
        For each clinical column, the samples whose repeated rows disagree in it.
    inputs
        The checksum of each file, for a cohort that was read outside a study file.
    follow_up, follow_up_problem
        For a cohort read without outcomes: the samples that have one, and theirs; or why it could not be read. It
        only travels with a merged matrix.
    """

    scale: str = "log"
    missing_values: int = 0
    log_offset: int | None = None
    gene_ids: str | None = None
    source: str = ""
    split_by: str | None = None
    time_unit: str | None = None
    time_columns: Sequence[str] = ()
    unit_of_study: bool = False
    all_samples: bool = False
    confirm: Sequence[str] = ()
    missing_codes: MissingCodes | None = None
    conflicts: Mapping[str, Sequence[str]] = field(default_factory=dict)
    inputs: Mapping[str, str] = field(default_factory=dict)
    follow_up: tuple[pd.Index, Outcome] | None = field(default=None, compare=False, repr=False)
    follow_up_problem: str = ""
