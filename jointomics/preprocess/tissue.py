"""One tumour for each patient: normal tissue and replicates are left out."""

import re
from collections.abc import Iterable, Mapping

import pandas as pd

from jointomics.arrays import holds_text
from jointomics.errors import count, some
from jointomics.preprocess.barcodes import parse_barcode

_TISSUE_COLUMN = re.compile(r"(sample|tissue|specimen)[ _.]?type|tissue", re.IGNORECASE)
_NORMAL = re.compile(
    r"\b(normal(?!( breast)?[- ]?like| karyotype)|healthy|adjacent(normal)?|(non|para)[- ]?(tumou?r|cancer)\w*)\b",
    re.IGNORECASE,
)


def tissue_columns(clinical: pd.DataFrame) -> list[str]:
    """The text columns that say what a sample was taken from."""
    unique = clinical.columns[~clinical.columns.duplicated(keep=False)]
    return [name for name in unique if _TISSUE_COLUMN.fullmatch(name) and holds_text(clinical[name])]


def normal_samples(samples: Iterable[str], labels: pd.DataFrame) -> tuple[list[str], list[str]]:
    """The samples that a TCGA barcode, or else one of the ``labels``, calls normal tissue; and a note."""
    barcodes = {sample: parse_barcode(sample) for sample in samples}
    labelled = {
        sample
        for name in labels
        for sample, label in labels[name].dropna().items()
        if _NORMAL.search(label.replace("_", " "))
    }
    normal = sorted(s for s, code in barcodes.items() if (code.is_normal if code else s in labelled))
    return normal, [f"{count(len(normal), 'normal sample')} left out: {some(normal)}."] if normal else []


def replicates(
    samples: Iterable[str], patients: Mapping[str, str], labels: pd.DataFrame
) -> tuple[list[str], list[str]]:
    """All but one sample of each patient, and notes. The primary tumour stays, and then the first by id.

    A patient is known from a TCGA barcode, or else from ``patients``.
    """
    primary = {s for name in labels for s, label in labels[name].dropna().items() if "primary" in label.casefold()}
    barcodes = {sample: parse_barcode(sample) for sample in samples}
    ranked = sorted(
        (code.preference if code else (sample not in primary, "", "", ""), sample) for sample, code in barcodes.items()
    )
    kept: dict[tuple[str, str], str] = {}
    for _, sample in ranked:
        patient = code.patient if (code := barcodes[sample]) else patients.get(sample)
        kept.setdefault(("patient", patient) if patient else ("sample", sample), sample)
    notes = []
    if further := sorted(barcodes.keys() - kept.values()):
        notes.append(
            f"{count(len(further), 'further sample')} of the same patients left out, keeping the primary tumour and "
            f"then the first id in the alphabet: {some(further)}."
        )
    if later := sorted(s for s in kept.values() if (code := barcodes[s]) and not code.is_primary):
        notes.append(f"{count(len(later), 'patient')} with only a later tumour or metastasis kept: {some(later)}.")
    return further, notes


def preference(sample: str) -> tuple[bool, str, str, str]:
    """Of one person's samples, the one with the smallest value stands for them."""
    barcode = parse_barcode(sample)
    return barcode.preference if barcode else (False, "", "", "")
