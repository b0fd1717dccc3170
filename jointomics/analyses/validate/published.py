"""Published signatures, from files or from memory."""

import os
import re
from collections.abc import Mapping
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from jointomics.analyses.validate.signature import Signature
from jointomics.analyses.validate.signature_file import read_signature
from jointomics.arrays import holds_text
from jointomics.engine.signature_method import Published
from jointomics.errors import InputError, count, some
from jointomics.io.files import user_path
from jointomics.preprocess.gene_names import is_measurement

MOST_SIGNATURES = 2_000
GENE_HEADERS = ("gene", "genes", "symbol", "gene_symbol", "hugo_symbol", "gene_name", "gene_id", "feature", "")
WEIGHT_HEADERS = ("weight", "weights", "coef", "coefficient", "coefficients", "beta", "log_hr", "loghr")


def published_signatures(source: Any) -> list[Published]:
    """From a path, a table, a ``Signature``, a mapping of names to gene lists or weights, or a list of these."""
    found = [own for item in (source if isinstance(source, list | tuple) else [source]) for own in _read(item)]
    if len(found) > MOST_SIGNATURES:
        raise InputError(
            f"{count(len(found), 'signature')} given, and the limit is {MOST_SIGNATURES:,}. Split them up."
        )
    names = pd.Index([own.name for own in found])
    if names.has_duplicates:
        raise InputError(f"Several signatures are named {some(names[names.duplicated()].unique())}. Rename them.")
    return found


def _read(source: Any, name: str = "signature") -> list[Published]:
    if isinstance(source, str | os.PathLike):
        return _read_file(user_path(source))
    if isinstance(source, Signature):
        return [Published(name, list(source.genes), source.weights)]
    if isinstance(source, pd.DataFrame):
        return _from_table(source, name)
    if isinstance(source, pd.Series):
        return [_checked(name, source.index, source)]
    if isinstance(source, Mapping) and source:
        if all(isinstance(weight, Real) for weight in source.values()):
            return _read(pd.Series(source), name)
        return [
            _checked(str(key), genes, pd.Series(genes)) if isinstance(genes, Mapping)
            else _checked(str(key), genes.index, genes) if isinstance(genes, pd.Series)
            else _checked(str(key), genes, None)
            for key, genes in source.items()
        ]  # fmt: skip
    raise InputError("A signature is a file, a table of gene and weight, or a mapping from names to genes.")


def _read_file(path: Path) -> list[Published]:
    from jointomics.io.gene_sets import read_gmt
    from jointomics.io.tables import read_table

    plain = Path(path.name.removesuffix(".gz"))
    if plain.suffix.lower() == ".json":
        return _read(read_signature(path), plain.stem)
    source = read_gmt(path) if plain.suffix.lower() == ".gmt" else read_table(path)
    try:
        return _read(source, plain.stem)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _from_table(table: pd.DataFrame, name: str) -> list[Published]:
    table = table.reset_index() if table.index.name else table
    table = table.rename(columns=lambda header: re.sub(r"[\W_]+", "_", str(header).lower()).strip("_"))
    gene, weight = (
        next((h for h in headers if h in table.columns), None) for headers in (GENE_HEADERS, WEIGHT_HEADERS)
    )
    if repeated := {gene, weight, "signature"}.intersection(table.columns[table.columns.duplicated()]):
        raise InputError(f"Several columns are called {some(repeated)}. Rename all but the one to use.")
    if gene == "" and not holds_text(table[gene]):  # R's row names, which here only count the rows
        gene = None
    others = table.columns.difference([gene or "", "signature", ""])
    if gene is None or (weight is None and len(others)):
        raise InputError(
            f"A signature table needs the columns gene and weight, but has {some(table.columns, 8)}. "
            "To learn the weights on the training side, give the column gene alone."
        )
    table = table[table[gene].map(is_measurement) & (table[gene] != "(Intercept)")]
    if "signature" in table.columns and table["signature"].isna().any():
        raise InputError("The column signature has empty cells. Name the signature in every row.")
    groups = table.groupby("signature", sort=False) if "signature" in table.columns else [(name, table)]
    return [_checked(str(key), rows[gene], None if weight is None else rows[weight]) for key, rows in groups]


def _checked(name: str, genes: Any, weights: pd.Series | None) -> Published:
    given = pd.Series([] if isinstance(genes, str) or not hasattr(genes, "__iter__") else list(genes), dtype=object)
    if given.empty or given.isna().any():
        raise InputError(f"The signature {name!r} needs a list of genes, none of them empty.")
    names = pd.Index([str(gene).strip() for gene in given])
    if weights is None:
        return Published(name, list(names.unique()))
    values = pd.to_numeric(weights, errors="coerce").to_numpy(np.float64, na_value=np.nan)
    if not np.isfinite(values).all():
        raise InputError(
            f"In the signature {name!r}, the weight of {some(names[~np.isfinite(values)])} is not a number."
        )
    if names.has_duplicates:
        raise InputError(
            f"The signature {name!r} repeats {some(names[names.duplicated()])}. Give each gene one weight."
        )
    return Published(name, list(names), values)
