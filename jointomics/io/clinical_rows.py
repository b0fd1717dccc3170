"""Clinical variables that stand among the features of a matrix."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from jointomics.arrays import Floats
from jointomics.errors import some
from jointomics.genes.table import By
from jointomics.io.raw_matrix import RawMatrix
from jointomics.preprocess.declared import Declared
from jointomics.preprocess.feature_names import is_gene, is_numbered, is_of_a_series
from jointomics.preprocess.labels import folded
from jointomics.preprocess.leaks import refuse_as_genes

_CLINICAL_WORD = re.compile(
    r"(?:^|[_. ])(?:time|event|status|os|rfs|dfs|dmfs|pfs|dss|survival|months|days|years|death|censored"
    r"|age|grade|stage|batch)(?:$|[_. ])",
    re.IGNORECASE,
)
# Whole names, for a matrix that gives no other sign of clinical variables.
_CLINICAL_NAME = re.compile(
    r"(?!(?:efs|fu|(?-i:DSS|SEX))$)"  # these are genes, or once were
    r"_?(?:(?:os|rfs|dfs|dmfs|pfs|efs|dss|pfi|dfi|(?:overall[_. ]?)?survival|surv|vital|fu)"
    r"(?:[_. ]?(?:time|event|status|stat|days|months|years))?"
    r"|time|event|status|days|months|years|death|dead|censored|age(?:[_. ](?:at|in|years).*)?|sex|gender"
    r"|(?:tumou?r[_. ]?)?(?:grade|stage)|batch(?:[_. ]?id)?)",
    re.IGNORECASE,
)
_ENOUGH_TO_TELL_CODES = 20
_MOST_CODES = 50  # more are genes, as among RSEM's expected counts
_PHRASE = re.compile(r"[^\W\d_]{3}[_. ][^\W\d_]{3}")


def without_clinical_rows(
    matrix: RawMatrix, labels: Collection[str], confirm: Collection[str], *, from_columns: bool, beside_table: bool
) -> RawMatrix:
    """Move the ``labels`` and the rows that can only be clinical to the table of samples, and stop at a doubtful one.

    ``from_columns`` says that the features were the columns of their table, where people add variables more often.
    ``beside_table`` says that the clinical data came separately.
    """
    names, confirmed = matrix.rows, set(map(folded, confirm))

    def unconfirmed(rows: set[int]) -> set[int]:
        return {row for row in rows if folded(names[row]) not in confirmed}

    exact = set(labels).intersection([*names, *matrix.column_table.names])
    loose = {folded(label) for label in labels if label not in exact}
    declared = {row for row, name in enumerate(names) if name in exact or (loose and folded(name) in loose)}
    standard = unconfirmed({row for row, name in enumerate(names) if _CLINICAL_NAME.fullmatch(name)})
    clinical, doubtful = declared | standard, set[int]()
    mixed = bool(standard or (declared and not matrix.oriented))
    if mixed or from_columns:
        worded = unconfirmed({row for row, name in enumerate(names) if _CLINICAL_WORD.search(name)}) - clinical
        if not worded or not _are_phrases(names, clinical | worded):
            clinical |= worded
            mixed = mixed or bool(worded)
        elif mixed:
            doubtful |= worded
    if mixed:
        for row in unconfirmed(_codes(matrix.values, clinical | doubtful)):
            if beside_table or _could_be_measured(names[row], names):
                doubtful.add(row)
            else:
                clinical.add(row)
    why = "look clinical by their names or their whole numbers"
    refuse_as_genes([names[row] for row in doubtful], why, Declared())
    moved = sorted(clinical)
    if moved:
        matrix.notes.append(f"Read as clinical variables, not as genes: {some([names[row] for row in moved], 20)}.")
    return matrix.with_rows_as_labels(moved)


def _are_phrases(names: Sequence[str], apart: set[int]) -> bool:
    """Whether most other features go by several words, as gene sets do. "Cell death" may then be one of them."""
    others = [name for row, name in enumerate(names) if row not in apart]
    return 2 * sum(bool(_PHRASE.search(name)) for name in others) > len(others)


def _could_be_measured(name: str, features: Sequence[str]) -> bool:
    """MET is a gene, but met is more likely a metastasis."""
    return is_numbered(name) or is_of_a_series(name, features) or (not name.islower() and is_gene(name, By.SYMBOL))


def _codes(values: Floats, apart: set[int]) -> set[int]:
    """The rows of varying whole numbers, if they are few and most of the rows not set ``apart`` hold fractions."""
    if values.shape[1] < _ENOUGH_TO_TELL_CODES:
        return set()
    opening = values[:, :_ENOUGH_TO_TELL_CODES]
    suspects = set(np.flatnonzero(~(np.floor(opening) < opening).any(axis=1)).tolist()) - apart
    whole = {row for row in suspects if not (np.floor(values[row]) < values[row]).any()}
    varying = {row for row in whole if np.fmin.reduce(values[row]) < np.fmax.reduce(values[row])}
    return varying if len(varying) <= _MOST_CODES and 2 * len(whole) < len(values) - len(apart) else set()
