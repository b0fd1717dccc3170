"""A cohort's files or frames, as one matrix with samples in its columns and one clinical table by those samples."""

from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from jointomics.arrays import holds_text
from jointomics.errors import InputError, count, some
from jointomics.io.cells import TextTable, cell_text
from jointomics.io.clinical_tables import Clinical, ClinicalFile, join_tables, with_id_columns
from jointomics.io.files import naming
from jointomics.io.formats.delimited import ID_HEADER
from jointomics.io.formats.detect import file_format, raw_matrix_of, read_raw_matrix, read_text_table
from jointomics.io.formats.frames import with_ids_first
from jointomics.io.orientation import samples_in_rows, with_samples_in_columns
from jointomics.io.raw_matrix import RawMatrix
from jointomics.io.study_keys import CohortKeys, Source
from jointomics.preprocess.labels import find_label, folded, require_column
from jointomics.preprocess.problems import Problems
from jointomics.preprocess.sample_ids import match_ids, overlap, r_name
from jointomics.study.align import as_frame, by_id, is_anndata
from jointomics.study.matrix import Matrix

_MOST_NUMBERED_LABELS = 10


def path_of(source: Source) -> Path | None:
    return source if isinstance(source, Path) else None


def naming_file(source: Source) -> AbstractContextManager[None]:
    """Like ``naming``, for a source that may be in memory and so have no name."""
    return naming(source) if isinstance(source, Path) else nullcontext()


def sheets_of(keys: CohortKeys) -> dict[str, str | int]:
    """A plain ``sheet`` is for the first workbook among the clinical table, the matrix and the probes."""
    if keys.sheet is None or isinstance(keys.sheet, dict):
        return keys.sheet or {}
    roles = [*(("clinical", path) for path in keys.clinical), ("expression", keys.expression), ("probes", keys.probes)]
    for role, source in roles:
        if isinstance(source, Path) and file_format(source) == "excel":
            return {role: keys.sheet}
    raise InputError("the key sheet is set, but none of the cohort's files is a workbook. Remove the key.")


def raw_matrix(source: Source, keys: CohortKeys | None = None) -> RawMatrix:
    """From a file or from memory. A layer has no ``keys``."""
    keys = keys or CohortKeys("", source)
    if isinstance(source, Path):
        sheet = sheets_of(keys).get("expression")
        return read_raw_matrix(source, sheet, keys.object, assay=keys.assay, sample=keys.sample, gene=keys.gene)
    if is_anndata(source):
        return raw_matrix_of(source, assay=keys.assay)
    frame = source.frame() if isinstance(source, Matrix) else as_frame(source)
    raw = raw_matrix_of(frame, assay=keys.assay, sample=keys.sample, gene=keys.gene)
    return replace(raw, sample_header=cell_text(frame.columns.name))


def has_samples_in_rows(
    raw: RawMatrix,
    source: Source,
    samples_in: str | None,
    *,
    samples: Collection[str] = (),
    genes: Collection[str] = (),
    labels: Collection[str] = (),
) -> bool:
    """A DataFrame has them there unless only its columns match the ``samples``, or only its rows the ``genes``."""
    if raw.oriented:
        return False
    if samples_in:
        return samples_in == "rows"
    if isinstance(source, Path):
        return samples_in_rows(raw, samples=samples, genes=genes, labels=labels)
    if samples and not overlap(raw.rows, samples):
        return not overlap(raw.columns, samples)
    return set(genes).isdisjoint(raw.rows) or not set(genes).isdisjoint(raw.columns)


def read_sources(
    keys: CohortKeys,
    problems: Problems,
    *,
    covariates: Sequence[str] = (),
    genes: Collection[str] = (),
    columns: dict[str, Any] | None = None,
) -> tuple[RawMatrix, Clinical] | None:
    """None if there are ``problems``.

    ``genes`` that the matrix should have tell its axes apart. ``columns`` are clinical columns that came as Series
    or arrays.
    """
    raw, files, notes = None, [], []
    for source in keys.clinical:
        with problems.gathered():
            file, file_notes = _clinical_file(source, keys)
            files.append(file)
            notes += file_notes
    with problems.gathered():
        raw = raw_matrix(keys.expression, keys)
        raw.notes.extend(notes)
    if raw is None or problems:
        return None
    with problems.gathered():
        files = _with_ids(files, keys, raw)
        with naming_file(keys.expression):
            raw = _oriented(raw, keys, files, covariates, genes)
        if columns:
            _refuse_arrays_in_table_order(columns, files, raw.columns)
            files.insert(0, _file_of_columns(columns, raw.columns))
        return raw, join_tables(raw.columns, raw.column_table, files, keys)
    return None


def _clinical_file(source: Source, keys: CohortKeys) -> tuple[ClinicalFile, list[str]]:
    if not isinstance(source, Path):
        return ClinicalFile(None, _with_index_first(source), nominal=_nominal_columns(source, keys)), []
    matrix_is_r = isinstance(keys.expression, Path) and file_format(keys.expression) == "r"
    r_object = keys.object if not matrix_is_r or source == keys.expression else None
    table, notes = read_text_table(source, sheets_of(keys).get("clinical"), r_object)
    return ClinicalFile(source, table), notes


def _nominal_columns(frame: pd.DataFrame, keys: CohortKeys) -> list[str]:
    """Numbers that the user made categories, or text, such as the numbers of sites."""
    measured = set(map(folded, [*keys.outcome_columns, *keys.recode, *keys.divide_by]))
    nominal = []
    for name, cells in frame.loc[:, ~frame.columns.duplicated(keep=False)].items():
        if holds_text(cells) and folded(name) not in measured:
            labels = cells.dropna().unique().tolist()
            numbered = len(labels) <= _MOST_NUMBERED_LABELS and all(
                isinstance(x, str) and x.isdecimal() for x in labels
            )
            if numbered or isinstance(cells.dtype, pd.CategoricalDtype):
                nominal.append(cell_text(name))
    return nominal


def _with_index_first(frame: pd.DataFrame) -> TextTable:
    """Also an index that only counts, since samples may be numbered."""
    if frame.index.nlevels > 1:
        return with_ids_first(frame)
    name = "" if frame.index.name in frame.columns else cell_text(frame.index.name)
    ids = TextTable.of_rows([name], [[cell_text(sample)] for sample in frame.index.tolist()])
    return ids.beside(TextTable.of_frame(frame))


def _with_ids(files: list[ClinicalFile], keys: CohortKeys, raw: RawMatrix) -> list[ClinicalFile]:
    """A DataFrame that is indexed by the samples needs no search."""
    known = raw.columns + raw.rows
    if not keys.sample and all(file.path is None and _is_indexed(file, set(known)) for file in files):
        return files
    if keys.sample and all(file.path is None and not find_label(keys.sample, file.table.names) for file in files):
        return files
    return with_id_columns(files, keys, known)


def _is_indexed(file: ClinicalFile, known: set[str]) -> bool:
    """Numbers may only count the rows, or be left over from sorting or filtering, unless the index has a name."""
    if known.isdisjoint(file.ids):
        return False
    if not all(map(str.isdecimal, file.ids)):
        return True
    return bool(file.id_name) and not any(map(ID_HEADER.fullmatch, file.table.names[1:]))


def _oriented(
    raw: RawMatrix, keys: CohortKeys, files: Sequence[ClinicalFile], covariates: Sequence[str], genes: Collection[str]
) -> RawMatrix:
    labels = [*keys.outcome_columns, *keys.not_genes]
    if not files and not raw.oriented:
        labels += [*covariates, *keys.where, *filter(None, [keys.split_by, keys.patient])]
    ids = {sample for file in files for sample in file.ids}
    in_rows = has_samples_in_rows(raw, keys.expression, keys.samples_in, samples=ids, genes=genes, labels=labels)
    if in_rows:
        raw = replace(raw, id_header=raw.sample_header, sample_header=raw.id_header)
    raw = with_samples_in_columns(raw, in_rows, labels, keys.confirm, ids)
    texts = sorted(ids.intersection(raw.row_table.names))
    if texts:
        raise InputError(f"the samples {some(texts)} hold text, not numbers. Correct them, or remove them.")
    if keys.sample and not files and not find_label(keys.sample, {raw.id_header, raw.sample_header}):
        column = raw.column_table.names.index(require_column(keys.sample, raw.column_table.names, "sample"))
        raw = replace(raw, columns=raw.column_table.column(column))
        raw = with_samples_in_columns(raw, False, confirm=keys.confirm)
    return _as_before_r(raw, files)


def _as_before_r(raw: RawMatrix, files: Sequence[ClinicalFile]) -> RawMatrix:
    """Where R rewrote the ids of the matrix, results carry the spelling of the clinical table."""
    matched = match_ids(raw.columns, files[0].ids).ids if files else {}
    restored = {name: original for name, original in matched.items() if name != original and name == r_name(original)}
    if not restored:
        return raw
    first = min(restored)
    pair = f"{first!r} with {restored[first]!r}"
    note = f"{count(len(restored), 'sample')} matched on ids as R rewrites them, such as {pair}."
    return replace(raw, columns=[restored.get(name, name) for name in raw.columns], notes=[*raw.notes, note])


def _refuse_arrays_in_table_order(columns: dict[str, Any], files: Sequence[ClinicalFile], samples: list[str]) -> None:
    """An array follows the matrix, so one that was cut from a table in another order would go to the wrong patients."""
    for name, values in columns.items():
        if isinstance(values, pd.Series) or np.ndim(values) != 1:
            continue
        cells = list(map(cell_text, values))
        for file in files:
            if cells not in map(file.table.column, range(len(file.table.names))):
                continue
            in_table, matches = dict(zip(file.ids, cells, strict=True)), match_ids(samples, file.ids).ids
            pairs = zip(samples, cells, strict=False)
            if any(sample in matches and in_table[matches[sample]] != cell for sample, cell in pairs):
                raise InputError(
                    f"{name} is an array, so it must be in the order of the matrix, but it equals a column of "
                    f"{file.place}, whose rows are in another order. Give that column's name, or a Series by sample id."
                )


def _file_of_columns(columns: dict[str, Any], samples: list[str]) -> ClinicalFile:
    """A Series is joined by its index, and an array stands in the order of the samples as they were given."""
    table = pd.DataFrame(index=samples)
    for name, values in columns.items():
        if not isinstance(values, pd.Series):
            if np.ndim(by_id(values, None, len(samples), name)) > 1:
                raise InputError(f"{name} must be one column, but has the shape {np.shape(values)}.")
            table[name] = values
            continue
        ids = pd.Index([cell_text(sample) for sample in values.index.tolist()])
        if ids.has_duplicates:
            raise InputError(f"{name} repeats the sample ids {some(ids[ids.duplicated()])}.")
        matches = match_ids(samples, ids).ids
        if not matches:
            raise InputError(
                f"the expression has the samples {some(samples, 3)}, and {name} has {some(ids, 3)}: none in common. "
                "Index both by sample id, with samples in the rows."
            )
        table[name] = values.set_axis(ids).reindex([matches.get(sample) for sample in samples]).to_numpy()
    return ClinicalFile(None, _with_index_first(table))
