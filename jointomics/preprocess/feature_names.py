"""Whether the name of a matrix's row could be that of a measured feature."""

import re
from collections.abc import Sequence

import numpy as np

from jointomics.arrays import Bools
from jointomics.genes.ids import as_arrow
from jointomics.genes.table import By, hgnc
from jointomics.preprocess.labels import without_digits

_NUMBERED_ID = re.compile(r"\d{3}|^\d+$")
_SHORTEST_SERIES = 4


def is_numbered(name: str) -> bool:
    """As the id of a probe is, or one from Ensembl."""
    return bool(_NUMBERED_ID.search(name))


def are_genes(names: Sequence[str], least: By = By.FORMER) -> Bools:
    """Whether HGNC has each in any letter case, as a kind of name that is trusted no less than ``least``."""
    return np.asarray(hgnc().look_up(as_arrow(names)).by <= least)


def is_gene(name: str, least: By = By.FORMER) -> bool:
    return bool(are_genes([name], least)[0])


def is_of_a_series(name: str, features: Sequence[str]) -> bool:
    """As gene7 is among gene1, gene2 and so on."""
    series = without_digits(name)
    if "0" not in series:
        return False
    opening = series.partition("0")[0]
    return sum(other.startswith(opening) and without_digits(other) == series for other in features) >= _SHORTEST_SERIES
