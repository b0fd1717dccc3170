"""Gene sets, from a file in the GMT format of MSigDB or from a mapping."""

import functools
import os
from collections.abc import Iterable, Mapping

import pandas as pd

from jointomics.errors import InputError
from jointomics.io.atomic import PathLike
from jointomics.io.cells import clean
from jointomics.io.files import TABLE_BYTES, reading, text_blocks, user_path

type GeneSets = PathLike | Mapping[str, Iterable[str]]

MOST_SETS = 100_000


def as_gene_sets(source: GeneSets) -> dict[str, list[str]]:
    """The option ``gene_sets``, read and checked: each set's genes as text, without repeats."""
    if isinstance(source, str | os.PathLike):
        source = read_gmt(source)
    if not isinstance(source, Mapping) or not source:
        raise InputError("gene_sets is a GMT file, or a mapping from the name of each set to its genes.")
    if len(source) > MOST_SETS:
        raise InputError(f"{len(source):,} gene sets given, and the limit is {MOST_SETS:,}. Split them up.")
    sets = {}
    for name, genes in source.items():
        if isinstance(genes, str) or not isinstance(genes, Iterable):
            raise InputError(f"The gene set {name!r} needs a list of genes.")
        if isinstance(genes, Mapping) or (isinstance(genes, pd.Series) and genes.dtype.kind == "f"):
            raise InputError(
                f"The gene set {name!r} has weights, but a set's genes all count alike. List its up and its down "
                "genes as two sets, or give it to validate as a signature."
            )
        sets[str(name)] = list(dict.fromkeys(map(str, genes)))
    return sets


def read_gmt(path: PathLike) -> dict[str, list[str]]:
    """Read one set a line: its name, a description and its genes, separated by tabs.

    Parameters
    ----------
    path
        The file, which may be compressed.

    Returns
    -------
    dict
        The genes of each set by its name, in the order of the file and without repeats.
    """
    file = user_path(path)
    sets: dict[str, list[str]] = {}
    unquoted = functools.cache(_unquoted)  # most genes are in many sets
    with reading(file):
        for block in text_blocks(file, TABLE_BYTES):
            for line, text in enumerate(block.text.split("\n"), block.line):
                name, *cells = map(unquoted, text.split("\t"))
                genes = list(dict.fromkeys(filter(None, cells[1:])))
                if not genes and (name.startswith("#") or not any([name, *cells])):
                    continue
                if not name or not genes:
                    raise InputError(f"line {line} needs a name, a description and genes, separated by tabs.")
                if name in sets:
                    raise InputError(f"line {line} repeats the set {name!r}. Give each set its own name.")
                sets[name] = genes
        if not sets:
            raise InputError("it holds no gene sets.")
    return sets


def _unquoted(cell: str) -> str:
    """GMT has no quoting, so a description may hold any quotes. A spreadsheet still puts them around some cells."""
    cell = clean(cell)
    if len(cell) > 1 and cell[0] == cell[-1] == '"':
        return clean(cell[1:-1].replace('""', '"'))
    return cell
