"""Columns of numbers that stand among the samples of a matrix, but are statistics about them."""

import re
from dataclasses import replace

from jointomics.errors import InputError, count, some
from jointomics.io.raw_matrix import RawMatrix

# Whole headers, from spreadsheets, DESeq2, edgeR and limma. Words that could be a patient's initials are not here.
_OVER_ALL_SAMPLES = re.compile(
    r"(grand|row)?[ _.]?(total|sum|mean|average|median|variance|stdev)s?([ _.]?(counts?|reads|expression))?"
    r"|basemean|log2[ _.]?(foldchange|fc)|lfcse|logfc|logcpm|aveexpr|fold[ _.]?change"
    r"|(adj[ _.]?)?[pq][ _.-]?val(ue)?|padj|fdr",
    re.IGNORECASE,
)
# What Illumina's GenomeStudio and Affymetrix's MAS5 write beside each sample's signal. R numbers the repeats.
_BESIDE_EACH_SAMPLE = re.compile(
    r"detection[ _.-]?p[ _.-]?(val(ue)?s?)?(?![a-z])|(^|[ _.-])(detection|p[ _.-]?val(ue)?)([_.]\d+)?$|^detection-"
    r"|bead_std(err|ev)|avg_nbeads|array_stdev|narrays|(min|max)_signal",
    re.IGNORECASE,
)


def without_statistics(matrix: RawMatrix) -> RawMatrix:
    """Leave out such columns, with a note. The samples must be in the columns."""
    found = []
    for column, name in enumerate(matrix.columns):
        if _OVER_ALL_SAMPLES.fullmatch(name) or _BESIDE_EACH_SAMPLE.search(name):
            found.append(column)
    if not found:
        return matrix
    names = some(matrix.columns[column] for column in found)
    if len(found) == len(matrix.columns):
        raise InputError(f"it has statistics ({names}) and no samples. Give the expression of each sample.")
    note = f"{count(len(found), 'column')} left out as statistics, not samples: {names}."
    return replace(matrix.without_columns(found), notes=[*matrix.notes, note])
