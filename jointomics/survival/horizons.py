"""The times by which risks are predicted and judged."""

from collections.abc import Sequence
from numbers import Real

import numpy as np

from jointomics.described import as_list
from jointomics.errors import InputError
from jointomics.study.outcome import Outcome

MOST_HORIZONS = 50


def check_horizon(horizon: float | None) -> None:
    if horizon is None:
        return
    if isinstance(horizon, bool) or not isinstance(horizon, Real) or not 0 < horizon < np.inf:
        raise InputError(f"The horizon must be a time above 0, not {horizon!r}.")


def risk_column(horizon: float) -> str:
    """The name of the column of absolute risks by this time."""
    return f"risk_{horizon:g}"


def horizons_of(horizon: float | Sequence[float] | None) -> tuple[float, ...]:
    """An option of no, one or several horizons, checked and in the order given."""
    by_column: dict[str, float] = {}
    for time in as_list(horizon):
        if time is None:
            raise InputError("A list of horizons must hold times above 0, not None.")
        check_horizon(time)
        by_column.setdefault(risk_column(float(time)), float(time))
    if len(by_column) > MOST_HORIZONS:
        raise InputError(f"{len(by_column):,} horizons are more than the limit of {MOST_HORIZONS}. Ask for fewer.")
    return tuple(by_column.values())


def horizon_or_mean(horizon: float | None, outcome: Outcome) -> float:
    check_horizon(horizon)
    return float(outcome.time.mean() if horizon is None else horizon)
