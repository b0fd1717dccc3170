"""Published signatures and lists of candidate genes, from files or from memory."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from jointomics.analyses.validate.saved import Saved
from jointomics.analyses.validate.signature import Signature
from jointomics.analyses.validate.signature_file import read_signature
from jointomics.arrays import holds_text
from jointomics.engine.cross_fitting import Published
from jointomics.engine.plan import Plan
from jointomics.errors import InputError, count, some
from jointomics.genes.finder import GeneFinder
from jointomics.genes.ids import declared_kind
from jointomics.io.files import user_path
from jointomics.preprocess.gene_names import is_measurement

MOST_SIGNATURES = 2_000
GENE_HEADERS = (
    *("gene", "genes", "symbol", "gene_symbol", "hugo_symbol", "hgnc_symbol", "gene_name", "gene_id", "geneid"),
    *("ensembl", "ensembl_id", "ensembl_gene_id", "entrez", "entrez_id", "entrezid", "entrez_gene_id", "feature", ""),
)
WEIGHT_HEADERS = ("weight", "weights", "coef", "coefficient", "coefficients", "beta", "log_hr", "loghr")


@dataclass(frozen=True)
class _AsGiven:
    """A signature in its source's own ids, which are of the kind ``gene_ids``."""

    published: Published
    gene_ids: str | None = None


def published_signatures(source: Any, plan: Plan | None = None) -> list[Published]:
    """From a path, a table, a ``Signature``, a mapping of names to gene lists or weights, or a list of these.

    Genes are spelled as the plan's study spells them, and files are recorded as its inputs.
    """
    if isinstance(source, list | tuple) and source and all(map(_is_bare_name, source)):
        raise InputError(
            f"There are no files {some(source, 3)}. If these are genes, name their list: signature={{'mine': [...]}}."
        )
    given = []
    for item in source if isinstance(source, list | tuple) else [source]:
        given += _read(item)
        if plan is not None and isinstance(item, str | os.PathLike):
            plan.record_input(item)
    if len(given) > MOST_SIGNATURES:
        raise InputError(
            f"{count(len(given), 'signature')} given, and the limit is {MOST_SIGNATURES:,}. Split them up."
        )
    names = pd.Index([signature.published.name for signature in given])
    if names.has_duplicates:
        raise InputError(f"Several signatures are named {some(names[names.duplicated()].unique())}. Rename them.")
    if plan is None:
        return [signature.published for signature in given]
    return _respelled(given, plan)


def _is_bare_name(item: object) -> bool:
    return isinstance(item, str) and not Path(item).suffix and not os.path.exists(item)


def candidate_genes(source: Any, plan: Plan) -> list[str]:
    """The study's genes among a list of names, or among those of whatever ``published_signatures`` reads."""
    is_file = isinstance(source, str | os.PathLike)
    if is_file:
        given = _read_file(user_path(source), weighted=False)
        plan.record_input(source)
    elif isinstance(source, pd.DataFrame):
        given = _from_table(source, "candidates", weighted=False)
    elif isinstance(source, Mapping | Signature):
        given = _read(source, "candidates")
    else:
        given = [_checked("candidates", source, None)]
    names = list(dict.fromkeys(gene for signature in given for gene in signature.published.genes))
    finder = GeneFinder.of_study(plan.study)
    places = finder.find(names, given[0].gene_ids)
    absent = [name for name, place in zip(names, places, strict=True) if place < 0]
    if len(absent) == len(names):
        raise InputError(
            f"The study has none of the candidate genes, such as {some(names, 3)}. It has {some(finder.genes, 3)}."
        )
    if absent:
        plan.notes.append(f"{len(absent):,} of {count(len(names), 'candidate gene')} not found: {some(absent)}.")
    return list(finder.genes[np.sort(places[places >= 0])])


def _respelled(given: list[_AsGiven], plan: Plan) -> list[Published]:
    if not given:
        return []
    finder = GeneFinder.of_study(plan.study)
    spelled: dict[str, list[str]] = {}
    for kind in {signature.gene_ids for signature in given}:
        alike = [signature.published for signature in given if signature.gene_ids == kind]
        lists = finder.respell_each([published.genes for published in alike], kind)
        spelled |= {published.name: genes for published, genes in zip(alike, lists, strict=True)}
    signatures = [signature.published for signature in given]
    renamed = {
        f"{before} as {after}"
        for published in signatures
        for before, after in zip(published.genes, spelled[published.name], strict=True)
        if before != after
    }
    if renamed:
        plan.notes.append(f"{count(len(renamed), 'signature gene')} found under another id: {some(sorted(renamed))}.")
    return [replace(published, genes=spelled[published.name]) for published in signatures]


def _read(source: Any, name: str = "signature") -> list[_AsGiven]:
    if isinstance(source, str | os.PathLike):
        return _read_file(user_path(source))
    if isinstance(source, Signature):
        return [_from_signature(source, name)]
    if isinstance(source, pd.DataFrame):
        return _from_table(source, name)
    if isinstance(source, pd.Series):
        return [_checked(name, source.index, source, declared_kind(source.index.name, source.index))]
    if isinstance(source, Mapping) and source:
        if all(isinstance(weight, Real) for weight in source.values()):
            return _read(pd.Series(source), name)
        signatures = []
        for key, genes in source.items():
            if isinstance(genes, Signature | pd.Series):
                signatures += _read(genes, str(key))
            elif isinstance(genes, Mapping):
                signatures += _read(pd.Series(genes), str(key))
            else:
                signatures.append(_checked(str(key), genes, None))
        return signatures
    raise InputError("A signature is a file, a table of gene and weight, or a mapping from names to genes.")


def _from_signature(signature: Signature, name: str) -> _AsGiven:
    return _AsGiven(Saved(name, list(signature.genes), signature=signature), signature.gene_ids)


def _read_file(path: Path, *, weighted: bool = True) -> list[_AsGiven]:
    from jointomics.io.gene_sets import read_gmt
    from jointomics.io.tables import read_table

    plain = Path(path.name.removesuffix(".gz"))
    if plain.suffix.lower() == ".json":
        return _read(read_signature(path), plain.stem)
    source = read_gmt(path) if plain.suffix.lower() == ".gmt" else read_table(path)
    try:
        if isinstance(source, pd.DataFrame):
            return _from_table(source, plain.stem, weighted=weighted)
        return _read(source, plain.stem)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _from_table(table: pd.DataFrame, name: str, *, weighted: bool = True) -> list[_AsGiven]:
    """Unless ``weighted``, only the genes are read, and a single column of them needs no header."""
    if table.index.name:
        table = table.reset_index()
    headers = list(table.columns)
    table = table.rename(columns=lambda header: re.sub(r"[\W_]+", "_", str(header).lower()).strip("_"))
    gene, weight = _first_present(GENE_HEADERS, table), _first_present(WEIGHT_HEADERS, table)
    repeated = {gene, weight, "signature"}.intersection(table.columns[table.columns.duplicated()])
    if repeated:
        raise InputError(f"Several columns are called {some(repeated)}. Rename all but the one to use.")
    if gene == "" and not holds_text(table[gene]):  # R's row names, which here only count the rows
        gene = None
    if not weighted:
        if gene is not None:
            return [_checked(name, table[gene].dropna(), None, declared_kind(gene, table[gene]))]
        if len(headers) == 1:
            first = [headers[0]] if isinstance(headers[0], str) else []
            return [_checked(name, [*first, *table.iloc[:, 0].dropna()], None)]
        raise InputError(f"A table of genes needs the column gene, but has {some(table.columns, 8)}.")
    others = table.columns.difference([gene or "", "signature", ""])
    if gene is None or (weight is None and len(others)):
        raise InputError(
            f"A signature table needs the columns gene and weight, but has {some(table.columns, 8)}. "
            "To learn the weights on the training side, give the column gene alone."
        )
    table = table[table[gene].map(is_measurement) & (table[gene] != "(Intercept)")]
    groups: Iterable[tuple[Any, pd.DataFrame]] = [(name, table)]
    if "signature" in table.columns:
        if table["signature"].isna().any():
            raise InputError("The column signature has empty cells. Name the signature in every row.")
        groups = table.groupby("signature", sort=False)
    kind = declared_kind(gene, table[gene])
    return [_checked(str(key), rows[gene], None if weight is None else rows[weight], kind) for key, rows in groups]


def _first_present(headers: Iterable[str], table: pd.DataFrame) -> str | None:
    return next((header for header in headers if header in table.columns), None)


def _checked(name: str, genes: Any, weights: pd.Series | None, gene_ids: str | None = None) -> _AsGiven:
    is_list = isinstance(genes, Iterable) and not isinstance(genes, str)
    given = pd.Series(list(genes) if is_list else [], dtype=object)
    if given.empty or given.isna().any():
        raise InputError(f"The signature {name!r} needs a list of genes, none of them empty.")
    names = pd.Index([str(gene).strip() for gene in given])
    if weights is None:
        return _AsGiven(Published(name, list(names.unique())), gene_ids)
    values = pd.to_numeric(weights, errors="coerce").to_numpy(np.float64, na_value=np.nan)
    if not np.isfinite(values).all():
        raise InputError(
            f"In the signature {name!r}, the weight of {some(names[~np.isfinite(values)])} is not a number."
        )
    if names.has_duplicates:
        raise InputError(
            f"The signature {name!r} repeats {some(names[names.duplicated()])}. Give each gene one weight."
        )
    return _AsGiven(Published(name, list(names), values), gene_ids)
