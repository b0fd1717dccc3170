"""Matching the sample ids of two files, which other programs may have spelled differently."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from jointomics.errors import InputError, count, some
from jointomics.preprocess.barcodes import parse_barcode

_NOT_IN_R_NAMES = re.compile(r"[^\w.]")
_GEO_FILE = re.compile(r"(GSM\d+)[._-].*")
_SIGNAL = re.compile(r"[.:_ ]AVG_Signal$|^AVG_Signal[-.:_ ]", re.IGNORECASE)
_RAW_FILE = re.compile(
    r"(?:.*[/\\])?(.+?)[._]?(?:Aligned\.(?:sortedByCoord\.)?out|sorted)?\.(?:[bs]am|cram|cel(?:\.gz)?)", re.IGNORECASE
)
_WHOLE_NUMBER = re.compile(r"0*(\d+)(?:\.0)?")


@dataclass
class Matches:
    """``ids`` gives the other file's id for each sample that has one."""

    ids: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def add(self, pairs: dict[str, str], how: str) -> None:
        self.ids |= pairs
        if pairs:
            first = min(pairs)
            self.notes.append(f"{count(len(pairs), 'sample')} matched {how}, such as {first!r} with {pairs[first]!r}.")


def r_name(name: str) -> str:
    """What R's make.names turns an id into."""
    return _NOT_IN_R_NAMES.sub(".", name if name[:1].isalpha() or re.match(r"\.(?!\d)", name) else "X" + name)


def match_ids(samples: Iterable[str], others: Iterable[str]) -> Matches:
    """Match exactly, then through R's spelling, letter case and leading zeros, GEO accessions and TCGA barcodes."""
    left, right = set(samples) - {""}, set(others) - {""}
    matches = Matches({sample: sample for sample in left & right})
    if left <= right and len(left) == len(right):
        return matches
    for ours, theirs in _alike(left, right, r_name):
        if ours != theirs and len(ours) + len(theirs) > 2 and any(r_name(name) == name for name in ours | theirs):
            raise InputError(
                f"the ids {some(sorted(ours | theirs))} are one name once R has rewritten them, so they cannot be "
                "matched safely. Spell the ids alike in both files (in R, read with check.names = FALSE)."
            )
    for spelling, how in (
        (r_name, "on ids as R rewrites them"),
        (_loose, "apart from letter case or leading zeros"),
        (_accession, "on the GEO accession"),
        (_without_signal, "apart from Illumina's AVG_Signal"),
        (_without_file_name, "apart from the folder and ending of a file"),
    ):
        if len(matches.ids) == min(len(left), len(right)):
            break
        groups = _alike(left - matches.ids.keys(), right - set(matches.ids.values()), spelling)
        matches.add({min(ours): min(theirs) for ours, theirs in groups if len(ours) == len(theirs) == 1}, how)
    matches.add(_by_barcode(left - matches.ids.keys(), right), "on the patient in the barcode")
    return matches


def overlap(samples: Iterable[str], others: Iterable[str]) -> int:
    """Roughly how many of the samples ``match_ids`` would match: enough to tell which axis or column holds ids."""
    ours, theirs = set(samples) - {""}, set(others) - {""}
    if ours <= theirs:
        return len(ours)
    known = set(map(_family, theirs))
    return len(ours & theirs) + sum(_family(name) in known for name in ours - theirs)


def _family(name: str) -> str:
    barcode = parse_barcode(name)
    return barcode.patient if barcode else _without_file_name(_accession(_SIGNAL.sub("", name)))


def _accession(name: str) -> str:
    """GEO names its raw files like GSM123_tumour.CEL.gz, and matrices made from them keep those names."""
    found = _GEO_FILE.fullmatch(name)
    return found[1] if found else name


def _without_signal(name: str) -> str:
    return _loose(_SIGNAL.sub("", name))


def _without_file_name(name: str) -> str:
    """featureCounts and affy name each sample by the file that it came from."""
    found = _RAW_FILE.fullmatch(name) if "." in name else None
    return _loose(found[1] if found else name)


def _loose(name: str) -> str:
    number = _WHOLE_NUMBER.fullmatch(name.removeprefix("X"))
    return number[1] if number else r_name(name).casefold()


def _alike(left: set[str], right: set[str], spelling: Callable[[str], str]) -> list[tuple[set[str], set[str]]]:
    groups: dict[str, tuple[set[str], set[str]]] = defaultdict(lambda: (set(), set()))
    for side, names in enumerate((left, right)):
        for name in names:
            groups[spelling(name)][side].add(name)
    return [groups[key] for key in sorted(groups) if all(groups[key])]


def _by_barcode(samples: set[str], others: set[str]) -> dict[str, str]:
    """The other barcode that agrees furthest; among equals, the preferred one."""
    barcodes = {name: parse_barcode(name) for name in others}
    ranked = sorted((code.preference, name, code.levels) for name, code in barcodes.items() if code)
    best = {level: name for _, name, levels in reversed(ranked) for level in levels}
    pairs = {}
    for sample in samples:
        barcode = parse_barcode(sample)
        found = [best[level] for level in barcode.levels if level in best] if barcode else []
        if found:
            pairs[sample] = found[0]
    return pairs
