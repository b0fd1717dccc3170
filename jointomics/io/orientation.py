"""Which axis of a matrix holds the samples."""

import re
from collections import Counter
from collections.abc import Collection

from jointomics.errors import InputError, some
from jointomics.io.clinical_rows import without_clinical_rows
from jointomics.io.raw_matrix import RawMatrix
from jointomics.io.statistic_columns import without_statistics
from jointomics.preprocess.labels import folded
from jointomics.preprocess.sample_ids import overlap

_SAMPLE_ID = re.compile(r"GSM\d+$|(TCGA|TARGET)[-._]\w\w[-._]\w{4}")
_NAMES_SAMPLES = re.compile(r"sample|specimen|donor|patient|barcode", re.IGNORECASE)
_NAMES_GENES = re.compile(r"gene(?![_. ]?model)|symbol|probe|feature|ensembl", re.IGNORECASE)


def samples_in_rows(
    matrix: RawMatrix, *, samples: Collection[str] = (), genes: Collection[str] = (), labels: Collection[str] = ()
) -> bool:
    """Tell from known ``samples``, known ``genes``, or the names of clinical columns that the file holds itself."""
    if matrix.oriented:
        return False
    if samples:
        # Exact matches are quick to count, and settle the usual case.
        known = set(samples)
        if 2 * len(known.intersection(matrix.columns)) > len(matrix.columns) and known.isdisjoint(matrix.rows):
            return False
        in_rows, in_columns = overlap(matrix.rows, samples), overlap(matrix.columns, samples)
        if 2 * min(in_rows, in_columns) >= max(in_rows, in_columns) > 0:
            raise InputError(
                f"both its rows ({some(matrix.rows, 3)}) and its columns ({some(matrix.columns, 3)}) match the sample "
                'ids. Set samples_in = "columns" or "rows".'
            )
        if in_rows or in_columns:
            return in_rows > in_columns
    if genes:
        in_rows, in_columns = (len(set(genes).intersection(ids)) for ids in (matrix.rows, matrix.columns))
        if in_rows != in_columns:
            return in_columns > in_rows
    if {folded(name) for name in [*matrix.columns, *matrix.row_table.names]} & set(map(folded, labels)):
        return True
    return all(map(_SAMPLE_ID.match, matrix.rows)) and not any(map(_SAMPLE_ID.match, matrix.columns))


def with_samples_in_columns(
    matrix: RawMatrix,
    in_rows: bool,
    labels: Collection[str] = (),
    confirm: Collection[str] = (),
    samples: Collection[str] = (),
) -> RawMatrix:
    """Features x samples, without statistics among the samples or clinical variables among the features.

    ``labels`` are known to be clinical, and ``samples`` are the ids of a separate table, if there is one. What
    ``confirm`` names stays a gene or a sample.
    """
    _refuse_long_table(matrix)
    matrix = without_statistics(matrix.transposed() if in_rows else matrix, [*samples, *confirm])
    _refuse_repeated_samples(matrix)
    return without_clinical_rows(matrix, labels, confirm, from_columns=in_rows, beside_table=bool(samples))


def _refuse_long_table(matrix: RawMatrix) -> None:
    """Its ids repeat, and so do both a column of samples and a column of genes."""
    if matrix.oriented or 2 * len(set(matrix.rows)) > len(matrix.rows):
        return
    columns = {name: matrix.row_table.column(position) for position, name in enumerate(matrix.row_table.names)}
    columns[matrix.id_header] = matrix.rows
    repeating = [name for name, cells in columns.items() if 1 < len(set(cells)) <= len(cells) / 2]
    samples, genes = (list(filter(header.search, repeating)) for header in (_NAMES_SAMPLES, _NAMES_GENES))
    if samples and genes:
        raise InputError(
            f"it is a long table, with a row for each sample ({samples[0]!r}) and gene ({genes[0]!r}). Pivot one of "
            f"{some(matrix.columns)} to a matrix, with a row for each gene and a column for each sample."
        )


def _refuse_repeated_samples(matrix: RawMatrix) -> None:
    repeated = [sample for sample, times in Counter(matrix.columns).items() if times > 1 or not sample]
    if not repeated:
        return
    if matrix.column_table.names and len(repeated) == len(set(matrix.columns)) > 1:
        measures = list(dict.fromkeys(matrix.column_table.column(0)))
        if len(measures) > 1 and len(measures) * len(repeated) == len(matrix.columns):
            raise InputError(
                f"each sample has several columns ({some(measures)}), as in Firehose's files. Keep one of them for "
                "each sample, or download the file that has only one, such as RSEM_genes_normalized."
            )
    raise InputError(f"the sample ids {some(repeated)} are repeated or empty. Give each sample its own id.")
