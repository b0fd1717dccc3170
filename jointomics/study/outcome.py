"""Right-censored follow-up."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from jointomics.arrays import Bools, Floats
from jointomics.errors import InputError, some
from jointomics.study.align import by_id, numbers, shared_ids


@dataclass(frozen=True, eq=False)
class Outcome:
    """Each patient's observed time, and whether it ended in the event of interest.

    ``competing`` marks follow-up that another cause ended, and is None where no such cause was declared. Those
    patients have no ``event``, so whatever ignores this field models the cause-specific hazard.
    """

    time: Floats
    event: Bools
    competing: Bools | None = None

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, rows: Any) -> Outcome:
        competing = None if self.competing is None else self.competing[rows]
        return Outcome(self.time[rows], self.event[rows], competing)

    @property
    def events(self) -> int:
        return int(np.count_nonzero(self.event))

    @property
    def other_cause(self) -> Bools:
        """``competing``, with nobody marked where none was declared."""
        return np.zeros(len(self), np.bool_) if self.competing is None else self.competing

    def censored_at(self, limit: float) -> Outcome:
        within = self.time <= limit
        competing = None if self.competing is None else self.competing & within
        return Outcome(np.minimum(self.time, limit), self.event & within, competing)

    def structured(self) -> Any:
        """The record array that scikit-survival takes as ``y``."""
        records = np.empty(len(self), [("event", np.bool_), ("time", np.float64)])
        records["event"], records["time"] = self.event, self.time
        return records

    @staticmethod
    def from_structured(y: Any, size: int, ids: pd.Index | None = None) -> Outcome:
        """From scikit-survival's records of event and time, or a DataFrame with those two columns."""
        if isinstance(y, pd.DataFrame) and {"time", "event"} <= set(y.columns):
            return check_outcome(y["time"], y["event"], ids, size)
        fields = list(getattr(getattr(y, "dtype", None), "names", None) or ())
        if len(fields) != 2 or y.dtype[0].kind != "b":
            raise InputError(
                "y must be a structured array of a boolean event and a time, as sksurv.util.Surv makes, or a "
                "DataFrame with the columns time and event."
            )
        return check_outcome(y[fields[1]], y[fields[0]], ids, size)

    def columns(self) -> dict[str, Any]:
        """As tables give it: ``time``, and ``event`` and any ``competing`` as 0 or 1."""
        columns: dict[str, Any] = {"time": self.time, "event": self.event.astype(np.int64)}
        if self.competing is not None:
            columns["competing"] = self.competing.astype(np.int64)
        return columns

    @staticmethod
    def from_columns(table: pd.DataFrame) -> Outcome:
        """From such a table, whose values have been checked."""
        competing = table["competing"].to_numpy(bool) if "competing" in table else None
        return Outcome(table["time"].to_numpy(np.float64) + 0.0, table["event"].to_numpy(bool), competing)

    @staticmethod
    def join(outcomes: Sequence[Outcome]) -> Outcome:
        time = np.concatenate([outcome.time for outcome in outcomes])
        event = np.concatenate([outcome.event for outcome in outcomes])
        if all(outcome.competing is None for outcome in outcomes):
            return Outcome(time, event)
        return Outcome(time, event, np.concatenate([outcome.other_cause for outcome in outcomes]))


def check_outcome(time: Any, event: Any, ids: pd.Index | None = None, size: int | None = None) -> Outcome:
    """The one check of times and events. Series are put in the order of ``ids``."""
    ids = shared_ids(time, event) if ids is None else ids
    size = np.size(time) if size is None else size
    times = numbers(by_id(time, ids, size, "time"), "time")
    events = numbers(by_id(event, ids, size, "event"), "event")
    if times.ndim != 1 or events.ndim != 1 or not size:
        raise InputError("time and event must each be one column, with a value for every sample.")
    faulty = ~(np.isfinite(times) & (times >= 0))
    if faulty.any():
        samples = np.flatnonzero(faulty) if ids is None else ids[faulty]
        raise InputError(
            f"The time is negative, infinite or missing for sample {some(samples)}. Correct it, or leave "
            "the sample out."
        )
    if not ((events == 0) | (events == 1)).all():
        raise InputError(
            f"event must be 1 for an event and 0 for censoring, but holds {some(f'{e:g}' for e in np.unique(events))}."
        )
    return Outcome(times + 0.0, events == 1)
