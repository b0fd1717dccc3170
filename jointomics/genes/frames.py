"""Gene matching for plain DataFrames."""

from collections.abc import Mapping, Sequence
from typing import cast

import numpy as np
import pandas as pd

from jointomics.errors import InputError, some
from jointomics.genes.cohorts import rows_by_gene
from jointomics.genes.ids import as_arrow, declared_kind
from jointomics.genes.renaming import new_names
from jointomics.study.align import as_frame, numbers


def match_genes[Frames: Mapping[str, pd.DataFrame] | Sequence[pd.DataFrame]](
    frames: Frames,
    *,
    gene_ids: str | Mapping[str, str | None] | None = None,
    gene_table: pd.DataFrame | None = None,
) -> tuple[Frames, pd.DataFrame]:
    """Give each gene one name in several tables, as a study does in its cohorts.

    Ids that all tables spell alike stay. Others are matched apart from Ensembl versions, letter case and R's
    rewriting, and through HGNC, and get their current symbol. An ambiguous name is left as it is.

    Parameters
    ----------
    frames
        A dict or a list of tables, each samples x genes.
    gene_ids
        ``entrez`` where whole numbers are Entrez ids, or ``as-is`` to leave ids alone: for all tables, or as a dict
        by table. Columns named ``GeneID`` or ``entrez_id`` (``frame.columns.name``) need no such word.
    gene_table
        In place of the packaged HGNC table: a newer complete set, or a like table for another species.

    Returns
    -------
    frames : dict or list
        The tables, with all their genes. Where an id changed, columns are sorted and those of one gene averaged.
    changes : DataFrame
        ``cohort``, ``id``, ``gene``, ``how`` and ``note`` for each id that was renamed, merged or left ambiguous.

    Examples
    --------
    >>> import pandas as pd
    >>> import jointomics as jo
    >>> array = pd.DataFrame({"SEPT9": [7.1], "HLA.A": [9.0]})
    >>> reads = pd.DataFrame({"ENSG00000184640.18": [5.2], "ENSG00000206503.13": [8.4]})
    >>> matched, changes = jo.match_genes({"array": array, "reads": reads})
    >>> list(matched["array"].columns), list(matched["reads"].columns)
    (['HLA-A', 'SEPTIN9'], ['HLA-A', 'SEPTIN9'])
    """
    if isinstance(frames, pd.DataFrame):
        raise InputError("match_genes matches tables with each other. Pass a dict or a list of DataFrames.")
    keyed = dict(frames) if isinstance(frames, Mapping) else dict(enumerate(frames))
    tables = {str(key): as_frame(frame, f"The table {key!r}") for key, frame in keyed.items()}
    ids = {name: table.columns.map(str) for name, table in tables.items()}
    for name, columns in ids.items():
        if columns.has_duplicates:
            repeated = some(columns[columns.duplicated()].unique())
            raise InputError(f"The table {name!r} repeats the genes {repeated}. Average or rename them.")
    names, matching = new_names(ids, _kinds(tables, gene_ids), gene_table)
    for name, genes in names.items():
        table, order = tables[name], ids[name].argsort()
        values = numbers(table, f"The table {name!r}").T[order]
        values, columns = rows_by_gene(values, as_arrow(genes).take(order), _mean_of_present)
        tables[name] = pd.DataFrame(values.T, table.index, columns)
    if isinstance(frames, Mapping):
        return cast(Frames, dict(zip(keyed, tables.values(), strict=True))), matching.changes
    return cast(Frames, list(tables.values())), matching.changes


def _kinds(
    tables: Mapping[str, pd.DataFrame], gene_ids: str | Mapping[str, str | None] | None
) -> dict[str, str | None]:
    if isinstance(gene_ids, Mapping):
        stated = {str(key): kind for key, kind in gene_ids.items()}
    else:
        stated = dict.fromkeys(tables, gene_ids)
    unknown = stated.keys() - tables.keys()
    if unknown:
        raise InputError(f"gene_ids names {some(sorted(unknown))}, but the tables are {some(tables, 20)}.")
    return {
        name: stated.get(name) or declared_kind(table.columns.name, table.columns) for name, table in tables.items()
    }


def _mean_of_present(rows: np.ndarray, axis: int) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nansum(rows, axis) / np.isfinite(rows).sum(axis))
