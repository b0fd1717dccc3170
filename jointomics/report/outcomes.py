"""The follow-up of the patients in a result's table."""

import numpy as np
import pandas as pd

from jointomics.engine.result import Result
from jointomics.errors import InputError
from jointomics.study.outcome import Outcome


def outcome_of(result: Result, patients: pd.DataFrame) -> Outcome:
    """For each row of a table with ``cohort`` and ``sample``, in its order. There must be at least one."""
    names, samples = patients["cohort"].to_numpy(), patients["sample"].to_numpy()
    outcomes, rows = [], []
    for name in pd.unique(names):
        cohort, members = result.study[name], np.flatnonzero(names == name)
        places = cohort.samples.get_indexer(samples[members])
        if cohort.outcome is None or (places < 0).any():
            raise InputError(
                f"This plot needs the follow-up of {name}'s patients, which this result lacks. Open it with the study "
                "that was analysed: jo.read_result(folder, study=...)."
            )
        outcomes.append(cohort.outcome[places])
        rows.append(members)
    return Outcome.join(outcomes)[np.argsort(np.concatenate(rows))]
