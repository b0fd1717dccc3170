"""A univariate Cox model for every gene."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import erfc

from jointomics.arrays import Bools, Floats, Ints
from jointomics.errors import InputError, choose
from jointomics.parallel.threads import in_blocks
from jointomics.study.align import as_frame, finite_column, group_codes, numbers, shared_ids
from jointomics.study.outcome import Outcome, check_outcome
from jointomics.survival._screen_kernel import CONSTANT, LANES, fit_genes
from jointomics.survival.risk_sets import risk_sets

STATUS = np.array(["ok", "constant", "monotone likelihood", "not converged", "missing values"], dtype=object)
BLOCK_VALUES = 1 << 19


@dataclass(frozen=True, eq=False)
class Screen:
    """Estimates by gene: NaN wherever ``status``, an index into ``STATUS``, is not 0."""

    coef: Floats
    se: Floats
    lr: Floats
    status: Ints

    @property
    def z(self) -> Floats:
        return self.coef / self.se


def screen_genes(
    block: Callable[[slice], Floats],
    genes: int,
    outcome: Outcome,
    *,
    patients: Ints | None = None,
    strata: Ints | None = None,
    offset: Floats | None = None,
    measured: tuple[Bools, Ints] | None = None,
    efron: bool = True,
    jobs: int | None = None,
) -> Screen:
    """Screen genes that ``block`` hands over a slice at a time, as genes x patients.

    Only ``patients`` count, if given, though every array still covers everyone.
    Where cohorts lack genes, ``measured`` holds cohorts x genes and the number of each patient's cohort.
    """
    patients = np.arange(len(outcome)) if patients is None else patients
    sets = risk_sets(outcome[patients], None if strata is None else strata[patients])
    order = patients[sets.order]
    if not len(sets.steps):
        nothing = np.full(genes, np.nan)
        return Screen(nothing, nothing, nothing, np.full(genes, CONSTANT))
    ordered_offset = np.zeros(len(order)) if offset is None else offset[order] - np.median(offset)
    has, cohort = measured or (np.ones((1, genes), np.bool_), np.zeros(len(outcome), np.int64))
    ordered_cohort = cohort[order]

    def fit(some_genes: slice) -> tuple[Floats, Ints]:
        values = np.require(block(some_genes), np.float64, ["C", "W"])
        return fit_genes(values, has[:, some_genes].copy(), order, ordered_cohort, sets.steps, ordered_offset, efron)

    fits = in_blocks(fit, genes, LANES * max(1, BLOCK_VALUES // (LANES * len(outcome))), jobs)
    coef, se, lr = np.concatenate([estimates for estimates, _ in fits], axis=1)
    return Screen(coef, se, lr, np.concatenate([status for _, status in fits]))


def cox_screen(
    expression: Any,
    time: Any,
    event: Any,
    *,
    ties: str = "efron",
    strata: Any = None,
    offset: Any = None,
    jobs: int | None = None,
) -> pd.DataFrame:
    """Fit one Cox model for each gene.

    Parameters
    ----------
    expression
        Samples x genes.
    time, event
        Follow-up, with 1 for an event. Series are joined by id; plain arrays are taken in order.
    ties
        ``efron`` or ``breslow``.
    strata
        Labels of groups that each have their own baseline hazard.
    offset
        A fixed part of each sample's linear predictor.
    jobs
        Threads; all cores by default.

    Returns
    -------
    DataFrame
        By gene: ``coef`` (above 0 where expression raises risk), ``se``, the Wald ``z``, the likelihood
        ratio ``lr``, its ``p``, and ``status``. A gene without a finite estimate keeps its row, with
        empty values and the reason as its status.
    """
    frame = as_frame(expression)
    ids, n = shared_ids(expression, time, event), len(frame)
    outcome = check_outcome(time, event, ids, n)
    if not outcome.events:
        raise InputError(f"None of the {n} samples has an event. Check that events are coded as 1.")
    values = numbers(frame, "expression").T
    screen = screen_genes(
        values.__getitem__,
        len(values),
        outcome,
        strata=None if strata is None else group_codes(strata, ids, n, "strata")[0],
        offset=None if offset is None else finite_column(offset, ids, n, "offset"),
        efron=choose("ties", ties, {"efron": True, "breslow": False}),
        jobs=jobs,
    )
    columns = {"coef": screen.coef, "se": screen.se, "z": screen.z, "lr": screen.lr, "p": erfc(np.sqrt(screen.lr / 2))}
    return pd.DataFrame({**columns, "status": STATUS[screen.status]}, index=frame.columns.rename("gene"))
