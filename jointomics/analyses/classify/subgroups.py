"""Subgroups of patients, each trained and tested apart."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from jointomics.arrays import Bools, Ints, category_name
from jointomics.clinical.formula import columns_of, evaluate_expression
from jointomics.engine.splits import Split
from jointomics.errors import InputError, some
from jointomics.study.gene_rows import MOST
from jointomics.study.study import Selection, StudyData

EVERYONE = "all"
MOST_GROUPS = 20


def of_everyone(formula: str, study: StudyData) -> Any:
    """A formula's value for every patient. It may not read the outcome."""
    everyone = study.with_covariates(columns_of(formula)).view(shared_genes=MOST)
    return evaluate_expression(formula, everyone.covariates).to_numpy()


def name_groups(values: Any, formula: str) -> tuple[Ints, list[str]]:
    """Each patient's group number, -1 where the value is missing, and the groups' names."""
    numbers, levels = pd.factorize(values, sort=True)
    names = [category_name(level) for level in levels]
    if not 0 < len(names) <= MOST_GROUPS:
        raise InputError(
            f"The subgroups by {formula!r} must number 1 to {MOST_GROUPS}, and there are {len(names):,}: "
            f"{some(names) or 'every value is missing'}. Use a column with few values, or a test such as age > 50."
        )
    return np.asarray(numbers, np.int64), names


def within_group(splits: Sequence[Split], name: str, members: Mapping[str, Bools]) -> list[Split]:
    """The splits with only these patients on either side. Those that would test nobody are dropped."""

    def narrowed(side: Selection) -> Selection:
        return {cohort: rows[members[cohort][rows]] for cohort, rows in side.items() if members[cohort][rows].any()}

    kept = []
    for split in splits:
        test = narrowed(split.test)
        if test or not split.test:
            kept.append(replace(split, train=narrowed(split.train), test=test, labels={"group": name, **split.labels}))
    return kept
