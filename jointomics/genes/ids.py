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
ABSENT = -1

ENTREZ_PREFIX = "NCBIGene:"
"""Marks a number as an Entrez id, so that it is never confused with the same number of a probe."""

_ENTREZ_HEADER = re.compile(r"entrez(gene)?(id)?s?|ncbi(gene|id|geneid)|locus(link)?id|locuslink")
_LETTER = r"A-Za-z\x{C0}-\x{1FFF}\x{3040}-\x{D7FF}"  # not \pL, which is slow to compile
_VERSIONED = r"^(?P<stable>ENS[A-Z]*\d{6,}|[NX][MR]_\d+)\.\d+(?:_\d+)?$"
# The prefix of a GFF file's ids, and a gene type after two other parts.
_DECORATED = r"^gene[-:](.+)$|^([^|]+\|[^|]+)\|[A-Za-z][A-Za-z_]+$"
_NUMBER = r"^X?(\d+)(?:\.0)?$"  # R puts an X before a number, and a table with gaps turns numbers into floats


def checked_kind(gene_ids: str | None) -> str | None:
    if gene_ids is None:
        return None
    return choose("gene_ids", gene_ids, {kind: kind for kind in ID_KINDS})


def bare_name(header: object) -> str:
    """In lower case and without punctuation, so that "Gene Symbol" is gene_symbol."""
    text = str(header).casefold()
    return text if text.isalnum() else re.sub(r"[\W_]", "", text)


def declared_kind(header: object, ids: Iterable[object]) -> str | None:
    """``entrez`` if the header of these ids calls them so."""
    plain = bare_name(header)
    if plain != "geneid":
        return ENTREZ if _ENTREZ_HEADER.fullmatch(plain) else None
    # This is NCBI's own header, but some files count their rows under it. Entrez ids leave far wider gaps.
    numbers = {int(name) for name in map(str, ids) if name.isdecimal()}
    if not numbers or (len(numbers) > 3 and len(numbers) > (max(numbers) - min(numbers)) / 2):
        return None
    return ENTREZ


def as_arrow(ids: Any) -> pa.Array:
    """Ids as one Arrow array, on which a million of them are rewritten in a moment."""
    text = pa.array(ids, pa.large_string())
    return text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text


def numbered(text: pa.Array) -> tuple[Ints, pa.Array]:
    """A number for each text, and the distinct texts that those numbers point to."""
    encoded = text.dictionary_encode()
    return encoded.indices.to_numpy().astype(np.int64), encoded.dictionary


def numbered_lists(lists: Sequence[pa.Array]) -> tuple[list[Ints], pa.Array]:
    """``numbered``, with one numbering for all the lists."""
    codes, distinct = numbered(pa.concat_arrays(lists))
    return np.split(codes, np.cumsum([len(text) for text in lists])[:-1]), distinct


def positions(names: pa.Array, among: pa.Array) -> Ints:
    return np.array(pc.index_in(names, among).fill_null(ABSENT), np.int64)


def marked_as_entrez(ids: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(ids, _NUMBER, ENTREZ_PREFIX + r"\1")


def without_versions(ids: pa.Array) -> pa.Array:
    """Ensembl and RefSeq ids lose their version. In other names a final number tells genes apart.

    ``gene-TP53`` loses its prefix too, and ``TP53|ENSG00000141510|protein_coding`` its type.
    """
    ids = pc.replace_substring_regex(ids, _DECORATED, r"\1\2")
    return pc.coalesce(pc.struct_field(pc.extract_regex(ids, _VERSIONED), "stable"), ids)


def as_r_writes(ids: pa.Array) -> pa.Array:
    """R's ``make.names``: dots for punctuation, and an X before anything but a letter."""
    affected = pc.invert(pc.and_(pc.utf8_is_alnum(ids), pc.utf8_is_alpha(pc.utf8_slice_codeunits(ids, 0, 1))))
    rewritten = pc.replace_substring_regex(ids.filter(affected), rf"^([^{_LETTER}.])", r"X\1")
    return pc.replace_with_mask(ids, affected, pc.replace_substring_regex(rewritten, rf"[^{_LETTER}0-9_.]", "."))


def loose_spelling(ids: pa.Array) -> pa.Array:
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
        in_r = as_r_writes(self.stems)
        for form in (self.stems, in_r, pc.utf8_upper(in_r)):
            keys = numbered(form)[0][self.stem_of_id]
            clashes = np.zeros(len(self.stems), bool)
            for members in lists:
                clashes |= np.bincount(keys[members], minlength=len(clashes)) > 1
            groups = np.where(clashes[keys], groups, groups.max() + 1 + keys)
        return np.asarray(pd.factorize(groups)[0], np.int64)
