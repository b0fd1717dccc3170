"""Columns of numbers that stand among the samples of a matrix, but are statistics about them."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from jointomics.arrays import Floats
from jointomics.errors import InputError, count, some
from jointomics.io.raw_matrix import RawMatrix
from jointomics.preprocess.labels import folded

# Whole headers, from spreadsheets, DESeq2, edgeR and limma.
_OVER_ALL_SAMPLES = re.compile(
    r"(grand|row)?[ _.]?(total|sum|mean|average|median|variance|stdev)s?([ _.]?(counts?|reads|expression))?"
    r"|basemean|log2[ _.]?(foldchange|fc)|lfcse|logfc|logcpm|aveexpr|fold[ _.]?change"
    r"|(adj[ _.]?)?[pq][ _.-]?val(ue)?|padj|fdr"
    r"|(mean|avg|average|median|stdev|variance)[ _.][a-z ._]+|[a-z ._]+[ _.](mean|avg|average|median|stdev|variance)"
    r"|(std?|standard)[ _.]?(dev(iation)?|err(or)?)|maximum|minimum|range|row[ _.]?(sd|var|max|min|mad|iqr)s?"
    r"|(sd|var|max|min)[ _.](expr(ession)?|counts?|value|all)",
    re.IGNORECASE,
)
_SHORT_STATISTICS = frozenset(["sd", "std", "se", "sem", "var", "cv", "mad", "iqr", "avg", "ave", "max", "min"])
_INITIALS = re.compile(r"[A-Za-z]{2,4}")
_ROWS_TO_COMPARE = 200
# What Illumina's GenomeStudio and Affymetrix's MAS5 write beside each sample's signal. R numbers the repeats.
_BESIDE_EACH_SAMPLE = re.compile(
    r"detection[ _.-]?p[ _.-]?(val(ue)?s?)?(?![a-z])|(^|[ _.-])(detection|p[ _.-]?val(ue)?)([_.]\d+)?$|^detection-"
    r"|bead_std(err|ev)|avg_nbeads|array_stdev|narrays|(min|max)_signal",
    re.IGNORECASE,
)


def without_statistics(matrix: RawMatrix, samples: Collection[str] = ()) -> RawMatrix:
    """Leave out such columns, with a note. The samples must be in the columns; ``samples`` are known to be some."""
    found, short, others = [], [], []
    for column, name in enumerate(matrix.columns):
        if _OVER_ALL_SAMPLES.fullmatch(name) or _BESIDE_EACH_SAMPLE.search(name):
            found.append(column)
        elif folded(name) in _SHORT_STATISTICS:
            short.append(column)
        else:
            others.append(column)
    if short:
        known = set(map(folded, samples))
        short = [column for column in short if others and folded(matrix.columns[column]) not in known]
        # Among patients who go by their initials, SD may be one more, and only its values can tell.
        if 2 * sum(bool(_INITIALS.fullmatch(matrix.columns[column])) for column in others) > len(others):
            opening = matrix.values[:_ROWS_TO_COMPARE]
            short = [column for column in short if _summarises(opening[:, column], opening[:, others])]
    found = sorted(found + short)
    if not found:
        return matrix
    names = some(matrix.columns[column] for column in found)
    if len(found) == len(matrix.columns):
        raise InputError(f"it has statistics ({names}) and no samples. Give the expression of each sample.")
    note = f"{count(len(found), 'column')} left out as statistics, not samples: {names}."
    return replace(matrix.without_columns(found), notes=[*matrix.notes, note])


def _summarises(column: Floats, others: Floats) -> bool:
    """Whether it is a usual statistic of each row of the ``others``, up to rounding."""
    complete = np.isfinite(column) & np.isfinite(others).all(axis=1)
    column, others = column[complete], others[complete]
    if not len(column) or others.shape[1] < 2:
        return False
    mean, sd = others.mean(axis=1), others.std(axis=1, ddof=1)
    statistics = [mean, sd, sd**2, sd / np.sqrt(others.shape[1]), others.std(axis=1), others.max(1), others.min(1)]
    return any(np.allclose(column, statistic, rtol=1e-3, atol=0.006) for statistic in statistics)
