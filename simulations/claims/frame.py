"""Scenarios with a known truth, the claims that they put to the test, and the table of what was measured."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from jointomics.parallel.executor import Executor
from jointomics.survival.evaluation import Z_95

MOST_ERRORS = 0.07
"""What a nominal 5% may reach."""
COLUMNS = ["scenario", "claim", "kind", "measured", "mcse", "replicates", "holds"]
FORMATS = {"size": "{:.1%}", "coverage": "{:.1%}", "power": "{:.1%}", "mean": "{:.3f}", "factor": "{:.1f}"}


@dataclass(frozen=True)
class Claim:
    """Make one with ``size``, ``power``, ``coverage``, ``mean`` or ``factor``."""

    text: str
    kind: str


def size(text: str) -> Claim:
    """A false claim at a nominal 5%. A replicate says whether it was made."""
    return Claim(text, "size")


def power(text: str) -> Claim:
    """A true claim. A replicate says whether it was made."""
    return Claim(text, "power")


def coverage(text: str) -> Claim:
    """A 95% interval. A replicate says whether it held the truth."""
    return Claim(text, "coverage")


def mean(text: str) -> Claim:
    """Any number whose mean is of interest, such as a bias."""
    return Claim(text, "mean")


def factor(text: str) -> Claim:
    """A replicate gives an unwidened z under the null. The answer is the factor on its variance that gives 5%."""
    return Claim(text, "factor")


@dataclass(frozen=True)
class Scenario:
    """``replicate(number)`` simulates and analyses one study, seeded by the number, on one thread.

    For each claim it returns a value, or several, as for several cohorts. NaN, or a missing claim, is not counted.
    """

    name: str
    replicate: Callable[[int], Mapping[Claim, Any]]
    replicates: int = 400


def covers(low: Any, high: Any, truth: Any) -> Any:
    """1 where the interval holds the truth, 0 where it does not, and NaN where there is none."""
    low, high, truth = (np.asarray(values, np.float64) for values in (low, high, truth))
    return np.where(np.isnan(low + high + truth), np.nan, (low <= truth) & (truth <= high))


def rejects(p: Any) -> Any:
    """1 where p is below 0.05, 0 where it is not, and NaN where there is none."""
    p = np.asarray(p, np.float64)
    return np.where(np.isnan(p), np.nan, p < 0.05)


def measure(scenario: Scenario, replicates: int | None = None, executor: Executor | None = None) -> pd.DataFrame:
    """One row for each claim of the scenario."""
    numbers = range(replicates or scenario.replicates)
    executor = executor or Executor(jobs=1)
    found: dict[Claim, list[np.ndarray]] = defaultdict(list)
    for answers in executor.map(_replicate, scenario, numbers, processes=True, description=scenario.name):
        for claim, answer in answers.items():
            values = np.asarray(answer, np.float64).ravel()
            if np.isfinite(values).any():
                found[claim].append(values[np.isfinite(values)])
    rows = [(scenario.name, claim.text, claim.kind, *_summary(claim, values)) for claim, values in found.items()]
    return pd.DataFrame(rows, columns=COLUMNS)


def _replicate(scenario: Scenario, number: int) -> Mapping[Claim, Any]:
    return scenario.replicate(number)


def _summary(claim: Claim, replicates: list[np.ndarray]) -> tuple[float, float, int, bool]:
    """The measured value, its Monte Carlo error, the replicates, and whether the claim holds within that error."""
    if claim.kind == "factor":
        squares = np.concatenate(replicates) ** 2 / Z_95**2
        reach = np.sqrt(0.05 * 0.95 / len(replicates))
        low, measured, high = np.quantile(squares, np.clip([0.95 - reach, 0.95, 0.95 + reach], 0, 1))
        return measured, (high - low) / 2, len(replicates), True
    # The values of one replicate are not independent, so the error comes from the replicates' totals.
    totals = np.array([values.sum() for values in replicates])
    counts = np.array([len(values) for values in replicates])
    measured = totals.sum() / counts.sum()
    mcse = np.linalg.norm(totals - measured * counts) / counts.sum()
    errors = {"size": measured, "coverage": 1 - measured}.get(claim.kind, 0.0)
    return measured, mcse, len(replicates), bool(errors - Z_95 * mcse <= MOST_ERRORS)


def markdown(results: Iterable[tuple[str, pd.DataFrame]]) -> str:
    """The methods page's tables: the worst rates of each analysis, then its claims over their scenarios."""
    overview = ["| Analysis | Scenarios | Largest size | Lowest coverage |", "| --- " * 4 + "|"]
    details = []
    for analysis, table in results:
        name = f"`{analysis.replace('_', '-')}`"
        sizes, coverages = table[table.kind == "size"], table[table.kind == "coverage"]
        if len(sizes) and len(coverages):
            worst = sizes.loc[sizes.measured.idxmax()], coverages.loc[coverages.measured.idxmin()]
            rates = [f"{row.measured:.1%} of {row.replicates:,} studies" for row in worst]
            overview.append(_line([name, table.scenario.nunique(), *rates]))
        details += ["", f"### Claims of {name}", "", "| Claim | Kind | Measured | Scenarios | Studies in each |"]
        details += ["| --- " * 5 + "|", *_claim_lines(table)]
    return "\n".join([*overview, *details])


def _claim_lines(table: pd.DataFrame) -> Iterator[str]:
    """Kind by kind. Intervals whose claims differ only in the column that they end with share a line."""
    for kind, form in FORMATS.items():
        of_kind = table[table.kind == kind]
        stems = of_kind.claim
        if kind == "coverage":
            stems = stems.str.replace(r"(?<= )`\w+`$", "", regex=True)
        for stem, rows in of_kind.groupby(stems, sort=False):
            text = stem + ", ".join(claim.removeprefix(stem) for claim in rows.claim.unique())
            measured, studies = _span(rows.measured, form), _span(rows.replicates, "{:,}")
            yield _line([text, kind, measured, rows.scenario.nunique(), studies])


def _line(cells: list[Any]) -> str:
    return "| " + " | ".join(map(str, cells)) + " |"


def _span(values: pd.Series, form: str) -> str:
    return " to ".join(dict.fromkeys([form.format(values.min()), form.format(values.max())]))
