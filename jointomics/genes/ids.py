"""What the text of a gene id says by itself, for any species."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from jointomics.arrays import Bools, Ints
from jointomics.errors import choose

ENTREZ, AS_IS = "entrez", "as-is"
ID_KINDS = (ENTREZ, AS_IS)

ENTREZ_PREFIX = "NCBIGene:"
"""Marks a number as an Entrez id, so that it is never confused with the same number of a probe."""

_ENTREZ_HEADER = re.compile(r"entrez(gene)?(id)?s?|(ncbi)?geneid|ncbi(gene|id)|locus(link)?id|locuslink")
_VERSIONED = r"^(?P<stable>ENS[A-Z]*\d{6,}|[NX][MR]_\d+)\.\d+(?:_\d+)?$"
_NUMBER = r"^X?(\d+)(?:\.0)?$"  # R puts an X before a number, and a table with gaps turns numbers into floats


def checked_kind(gene_ids: str | None) -> str | None:
    if gene_ids is None:
        return None
    return choose("gene_ids", gene_ids, {kind: kind for kind in ID_KINDS})


def declared_kind(header: object, ids: Iterable[object]) -> str | None:
    """``entrez`` if the header of these ids calls them so, unless they merely count the rows."""
    if not _ENTREZ_HEADER.fullmatch(re.sub(r"[\W_]", "", str(header).casefold())):
        return None
    numbers = {int(name) for name in map(str, ids) if name.isdecimal()}
    counts_rows = len(numbers) > 3 and min(numbers) <= 1 and max(numbers) - min(numbers) + 1 == len(numbers)
    return None if counts_rows else ENTREZ


def as_text(ids: Any) -> pa.Array:
    """Ids as one Arrow array, on which a million of them are rewritten in a moment."""
    text = pa.array(ids, pa.large_string())
    return text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text


def numbered(text: pa.Array) -> tuple[Ints, pa.Array]:
    """A number for each text, and the distinct texts that those numbers point to."""
    encoded = text.dictionary_encode()
    return encoded.indices.to_numpy().astype(np.int64), encoded.dictionary


def marked_as_entrez(ids: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(ids, _NUMBER, ENTREZ_PREFIX + r"\1")


def without_versions(ids: pa.Array) -> pa.Array:
    """Ensembl and RefSeq ids lose their version. In other names a final number tells genes apart."""
    return pc.coalesce(pc.struct_field(pc.extract_regex(ids, _VERSIONED), "stable"), ids)


def as_r_writes(ids: pa.Array) -> pa.Array:
    """R's ``make.names``: dots for punctuation, and an X before anything but a letter."""
    return pc.replace_substring_regex(pc.replace_substring_regex(ids, r"^([^\pL.])", r"X\1"), r"[^\pL\pN_.]", ".")


def folded(ids: pa.Array) -> pa.Array:
    """What is left of an id once letter case and R's rewriting are ignored."""
    return pc.utf8_upper(as_r_writes(ids))


def in_mixed_case(ids: pa.Array) -> Bools:
    """Such as ``Trp53``. The case of these was chosen, while a program may have set that of the others."""
    return np.asarray(pc.and_(pc.not_equal(ids, pc.utf8_upper(ids)), pc.not_equal(ids, pc.utf8_lower(ids))))


class Spellings:
    """Distinct ids, and the form of each without its version, which many of them may share."""

    def __init__(self, ids: pa.Array) -> None:
        self.ids = ids
        self.stem_of_id, self.stems = numbered(without_versions(ids))

    def groups(self, lists: Sequence[Ints]) -> Ints:
        """A number for each id, shared by those that differ only in version, letter case or R's rewriting.

        ``lists`` holds the ids of each cohort, as positions. Where one cohort has two ids that differ so little,
        as flies have ``Dl`` and ``dl``, the difference has a meaning, and is respected in all cohorts.
        """
        groups = np.arange(len(self.ids))
        for form in (self.stems, as_r_writes(self.stems), folded(self.stems)):
            keys = numbered(form)[0][self.stem_of_id]
            clashes = np.zeros(len(self.stems), bool)
            for members in lists:
                clashes |= np.bincount(keys[members], minlength=len(clashes)) > 1
            groups = np.where(clashes[keys], groups, groups.max() + 1 + keys)
        return np.asarray(pd.factorize(groups)[0], np.int64)
