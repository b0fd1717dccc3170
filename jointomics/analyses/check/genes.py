"""How many genes the cohorts share, in pairs and in each split."""

import numpy as np
import pandas as pd

from jointomics.errors import InputError
from jointomics.study.gene_rows import MOST
from jointomics.study.study import StudyData


def gene_tables(study: StudyData) -> dict[str, pd.DataFrame]:
    """``gene_overlap`` and ``split_genes``. Stops only if no two cohorts have any gene in common."""
    codes, genes = pd.factorize(np.concatenate([cohort.genes.to_numpy(object) for cohort in study]))
    has = np.zeros((len(study), len(genes)), np.float32)  # floats, which are quick to multiply
    has[np.repeat(np.arange(len(study)), [len(cohort.genes) for cohort in study]), codes] = 1
    first, second = np.triu_indices(len(study), 1)
    names, shared = np.array(study.names, object), (has @ has.T)[first, second].astype(np.int64)
    if len(study) > 1 and not shared.any():
        study.shared_genes()  # raises an error that says what each cohort's ids look like
    overlap = pd.DataFrame({"cohort": names[first], "other_cohort": names[second], "genes": shared})
    in_all = int(has.all(axis=0).sum())
    splits = []
    if len(study) > 1:
        splits = [(name, _genes_when_tested(study, name), in_all) for name in study.names]
    return {"gene_overlap": overlap, "split_genes": pd.DataFrame(splits, columns=["test", "most", "all"])}


def _genes_when_tested(study: StudyData, name: str) -> int:
    train = study.everyone(other for other in study.names if other != name)
    try:
        return len(study.sides(train, study.everyone([name]), MOST)[0].genes)
    except InputError:  # they have none in common
        return 0
