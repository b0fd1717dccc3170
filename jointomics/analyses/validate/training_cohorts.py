"""How a signature recognises the cohorts that it was trained on, without holding an id or a value.

Each sample sets one of four times as many bits as there are samples. A stranger's sample finds its bit set one time
in five, which says little about any one person. A cohort that shares a good part of the samples cannot be mistaken.
"""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from jointomics.analyses.validate.contrast import BY_CHANCE, Contrast
from jointomics.analyses.validate.platform_check import CohortProfile
from jointomics.arrays import Bools, Floats, Ints
from jointomics.preprocess.barcodes import parse_barcode
from jointomics.records import storable
from jointomics.study.outcome import Outcome
from jointomics.study.view import Part

BITS_PER_SAMPLE = 4
MARKER_GENES = 40
FEWEST_MARKER_GENES = 20
"""With fewer, unrelated samples often put them in the same order."""
SHORTEST_ID = 6
"""Many cohorts number their samples alike, as 17 or S17."""
MERE_NUMBER = re.compile(r"(sample|patient|subject|case|donor|tumou?r|pat|pt|[spvx])?(id|no)?0*\d{1,4}")
"""Or as Sample_017."""
FEWEST_ALTERNATIONS = 20
"""Between events and censoring, in order of time. Cohorts of one size and a fixed follow-up may well share an order."""


@storable("bloom filter")
@dataclass(frozen=True, eq=False)
class _BloomFilter:
    bits: Bools

    def __post_init__(self) -> None:
        if self.bits.ndim != 1 or self.bits.dtype != np.bool_ or not len(self.bits):
            raise ValueError("the marks of a training cohort are damaged")

    @staticmethod
    def of(items: set[bytes]) -> _BloomFilter:
        bits = np.zeros(BITS_PER_SAMPLE * max(len(items), 1), np.bool_)
        bits[_places(items, len(bits))] = True
        return _BloomFilter(bits)

    def overlaps(self, items: set[bytes]) -> bool:
        hits = int(self.bits[_places(items, len(self.bits))].sum())
        return bool(hits and bdtrc(hits - 1, len(items), self.bits.mean()) < BY_CHANCE)


def _places(items: Iterable[bytes], size: int) -> Ints:
    return np.array([int.from_bytes(hashlib.sha256(item).digest()[:8]) % size for item in items], np.int64)


@storable("training cohort")
@dataclass(frozen=True, eq=False)
class TrainingCohort:
    """``orders`` is a checksum of the data: the order of the ``markers`` genes within each sample.

    It survives new ids, a subset of the patients, and any rescaling of samples. ``log_offset`` is what was added
    before the logarithm, if the cohort came on a linear scale. ``follow_up`` is a short checksum of the order of events
    in the whole cohort, which survives any other processing of its expression. ``contrast`` survives that and
    a subset together. A small cohort has neither it nor a ``profile``.
    """

    ids: _BloomFilter
    markers: Ints
    orders: _BloomFilter
    log_offset: int | None = None
    follow_up: str | None = None
    profile: CohortProfile | None = None
    contrast: Contrast | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.profile, CohortProfile | None) or not isinstance(self.contrast, Contrast | None):
            raise ValueError("the profile of a training cohort is damaged")

    @staticmethod
    def of(part: Part, log_offset: int | None, profile: CohortProfile | None) -> TrainingCohort:
        measured = np.flatnonzero(part.has)
        # Genes of like level in the middle of the range change places most often, and are seldom tied at a floor.
        by_level = measured[np.argsort(part.matrix.values.mean(axis=1)[part.gene_rows[measured]], kind="stable")]
        first = max(0, 3 * (len(by_level) - MARKER_GENES) // 4)
        markers = np.sort(by_level[first : first + MARKER_GENES])
        ids, orders = _BloomFilter.of(_ids(part.samples)), _BloomFilter.of(_orders(part, markers))
        return TrainingCohort(
            ids, markers, orders, log_offset, _order_of_events(part.outcome), profile, Contrast.of(part)
        )

    def evidence(self, part: Part, outcome: Outcome) -> str | None:
        """What shows that these patients, given on the genes of the fit, overlap with this cohort."""
        if self.orders.overlaps(_orders(part, self.markers)):
            return "expression values"
        if self.ids.overlaps(_ids(part.samples)):
            return "sample ids"
        if self.follow_up is not None and self.follow_up == _order_of_events(outcome):
            return "its follow-up"
        if self.contrast is not None and self.contrast.overlaps(part, outcome):
            return "patients, by their follow-up and expression,"
        return None


def _order_of_events(outcome: Outcome | None) -> str | None:
    """The same in any unit of time, and too short to give the order back."""
    if outcome is None:
        return None
    events = outcome.event[np.lexsort((outcome.event, outcome.time))]
    if np.count_nonzero(np.diff(events)) < FEWEST_ALTERNATIONS:
        return None
    return hashlib.sha256(events.tobytes()).hexdigest()[:6]


def _ids(samples: pd.Index) -> set[bytes]:
    """Without punctuation or case, which R and spreadsheets rewrite."""
    plain = ("".join(filter(str.isalnum, sample)).lower() for sample in map(_patient, samples))
    return {sample.encode() for sample in plain if len(sample) >= SHORTEST_ID and not MERE_NUMBER.fullmatch(sample)}


def _patient(sample: str) -> str:
    """Portals cut one patient's TCGA barcode at different lengths."""
    barcode = parse_barcode(sample)
    return barcode.patient if barcode else sample


def _orders(part: Part, markers: Ints) -> set[bytes]:
    if len(markers) < FEWEST_MARKER_GENES or not part.has[markers].all():
        return set()
    values: Floats = part.matrix.values[np.ix_(part.gene_rows[markers], part.rows)]
    return {order.tobytes() for order in values.T.argsort(axis=1, kind="stable").astype(np.uint8)}
