"""One tumour for each patient: normal tissue, cell lines and further samples are left out."""

import re
from collections.abc import Iterable, Mapping
from enum import Enum, auto
from typing import Any

import pandas as pd

from jointomics.arrays import holds_text
from jointomics.errors import InputError, count, some
from jointomics.preprocess.barcodes import parse_barcode
from jointomics.preprocess.declared import column_key, if_right, setting
from jointomics.preprocess.labels import folded, value_name

# With what GDC puts before the name, and Xena and GEOquery after it.
_TISSUE_COLUMN = re.compile(
    r"(samples?\.|characteristics_ch\d[._]\d+[._])?((sample|tissue|specimen)[ _.-]?type|tissue)"
    r"(\.samples?|[:._ ]ch\d)?",
    re.IGNORECASE,
)
_NAMES_DIAGNOSIS = re.compile(
    r"(histology|pathology|diagnosis|disease([ _.]?(state|status))?|source[ _.]?name)([:._ ]ch\d)?", re.IGNORECASE
)
_TUMOUR_WORDS = r"(?:tumou?r|cancer|carcinoma|malignan|neoplas|primary)\w*"
_BESIDE_A_TUMOUR = re.compile(
    rf"\b(?:non|para|peri)[- ]?{_TUMOUR_WORDS}|\b{_TUMOUR_WORDS}[- ]adjacent"
    rf"|\b(?:adjacent to|distant from)(?: the)?(?: \w+)? {_TUMOUR_WORDS}"
)
_NOT_ABOUT_TISSUE = re.compile(r"\bnormal(?:(?: breast)?[- ]?like| karyotype| cytogenetics)|cytogenetically normal")
_NORMAL = re.compile(r"\b(?:normal|healthy|adjacent(?:normal)?|nat)\b")
_TUMOUR = re.compile(rf"\b{_TUMOUR_WORDS}|(?<!str)oma\b|metasta|leuk[ae]+mia|\b(?:[a-z]{{0,2}}cc|n?sclc|pdac|gbm)\b")
_MODEL = re.compile(r"(?:primary |cell line derived )?xenograft(?: tissue)?|cell[- ]?lines?(?: - derived from .*)?")
_DOUBTFUL = re.compile(
    r"\b(?:reference|pool(?:ed)?|universal|control|benign|xenograft|pdx|organoids?|cell[- ]?line|tumou?r[- ]free)\b"
    r"|^n[tl]?$"
)
_DOUBTFUL_WITHOUT_TUMOUR = re.compile(r"\b(?:uninvolved|unaffected|surrounding|cirrho(?:sis|tic))\b")
# The letters of tumour and normal, with TCGA's short codes.
_TUMOUR_LETTERS, _NORMAL_LETTERS = frozenset(["t", "tp", "tr", "tm", "tap"]), frozenset(["n", "nt", "nb"])
_MARK_OF_NORMAL = re.compile(r"([-_. ]?)(?<![A-Za-z])N(?![A-Za-z])")
_FEWEST_PAIRS = 3
_MOST_LABELS_OFFERED = 10
# Columns of numbers, with the codes of normal tissue in each.
_NORMAL_CODES = {
    re.compile(r"(samples?\.)?sample_type_id(\.samples)?", re.IGNORECASE): range(10, 21),
    re.compile(r"is[ _.]?(tumou?r|cancer)", re.IGNORECASE): range(1),
    re.compile(r"is[ _.]?normal", re.IGNORECASE): range(1, 2),
}
_LATER = re.compile(r"metasta|recurr|relapse")


class Tissue(Enum):
    """What a label says of a sample."""

    NORMAL = auto()
    MODEL = auto()
    TUMOUR = auto()
    DOUBTFUL = auto()
    UNSAID = auto()


def tissue_of(label: object) -> Tissue:
    text = _NOT_ABOUT_TISSUE.sub("", str(label).casefold().replace("_", " ").strip())
    text = _BESIDE_A_TUMOUR.sub("normal", text)
    normal, tumour = _NORMAL.search(text), _TUMOUR.search(text)
    if _MODEL.fullmatch(text):
        return Tissue.MODEL
    if _DOUBTFUL.search(text) and not re.fullmatch(r"(normal|healthy) control( \w+)?", text):
        return Tissue.DOUBTFUL
    if normal:
        return Tissue.DOUBTFUL if tumour else Tissue.NORMAL
    if tumour:
        return Tissue.TUMOUR
    return Tissue.DOUBTFUL if _DOUBTFUL_WITHOUT_TUMOUR.search(text) else Tissue.UNSAID


def tissue_columns(clinical: pd.DataFrame) -> list[str]:
    """The text columns whose standard name says that they tell what a sample was taken from."""
    unique = clinical.columns[~clinical.columns.duplicated(keep=False)]
    return [name for name in unique if _TISSUE_COLUMN.fullmatch(name) and holds_text(clinical[name])]


def not_tumours(samples: Iterable[str], labels: pd.DataFrame) -> tuple[list[str], list[str]]:
    """The samples that a barcode, or else the ``labels`` with one voice, call normal tissue or a model; and notes."""
    said = _said_of_samples(labels)
    normal, models = [], []
    for sample in sorted(samples):
        barcode = parse_barcode(sample)
        kinds = said.get(sample, set())
        if barcode and barcode.sample_type:
            is_normal, is_model = barcode.is_normal, barcode.is_model
        else:
            is_normal, is_model = kinds == {Tissue.NORMAL}, Tissue.MODEL in kinds
        if is_normal:
            normal.append(sample)
        elif is_model:
            models.append(sample)
    notes = []
    if normal:
        notes.append(f"{count(len(normal), 'normal sample')} left out: {some(normal)}.")
    if models:
        notes.append(f"{count(len(models), 'sample')} of cell lines or xenografts left out: {some(models)}.")
    return normal + models, notes


def refuse_doubtful_tissue(clinical: pd.DataFrame) -> None:
    """Stop where a column suggests that some of these samples, though not all, are no tumours.

    In a standard column that is any label short of clear. In another, it takes a normal label beside a tumour's.
    """
    unexplained = clinical[[not _has_sample_type(sample) for sample in clinical.index]]
    standard = tissue_columns(unexplained)
    for name, cells in unexplained.items():
        labels = cells.dropna().unique().tolist()
        doubtful: list[Any]
        if not holds_text(cells):
            doubtful = _normal_codes(name, labels)
        elif name in standard:
            doubtful = [label for label in labels if tissue_of(label) in (Tissue.NORMAL, Tissue.DOUBTFUL)]
        elif not name or labels == unexplained.index.tolist():  # the ids have a check of their own
            continue
        else:
            doubtful = _normal_beside_tumour(labels) or _normal_by_code(labels) or _normal_diagnoses(name, labels)
        tumours = sorted(set(labels) - set(doubtful))
        if doubtful and (tumours or len(doubtful) > 1):
            samples = cells.index[cells.isin(doubtful)]
            if len(tumours) > _MOST_LABELS_OFFERED:
                remedy = f"Name them ({some(samples)}) in leave_out."
            else:
                keep = setting(column_key("where", name), tumours or ["LABEL"])
                remedy = f"Name the samples to keep, as in {keep}, or the others in leave_out."
            raise InputError(
                f"the column {name!r} calls {count(len(samples), 'sample')} {some(map(value_name, sorted(doubtful)))}, "
                f"so they may be no tumours. {remedy} {if_right(name)}"
            )


def refuse_normal_ids(samples: list[str]) -> None:
    """Stop where the ids say that some samples are normal: in a word, as P1N beside P1T does, or by being GTEx's."""
    named = _normal_beside_tumour(samples) or _paired_normals(samples)
    doubtful = sorted({*named, *(sample for sample in samples if sample.upper().startswith("GTEX"))})
    if 0 < len(doubtful) < len(samples):
        raise InputError(
            f"by their ids, {count(len(doubtful), 'sample')} ({some(doubtful)}) may be no tumours. Name them in "
            f"leave_out, or choose the tumours with where. {if_right('sample')}"
        )


def refuse_cut_barcodes(samples: list[str]) -> None:
    """Stop at barcodes that were cut to the patient and then numbered by R or pandas. The first may be the normal."""
    ids, repeats = set(samples), []
    for sample in samples:
        first, _, number = sample.rpartition(".")
        barcode = parse_barcode(first) if len(number) == 1 and number.isdecimal() and first in ids else None
        if barcode and not barcode.sample_type:
            repeats += [first, sample]
    if repeats:
        raise InputError(
            f"the ids {some(sorted(set(repeats)))} are barcodes that were cut before the sample type, so tumour cannot "
            f"be told from normal. Give the whole barcodes, or name the others in leave_out. {if_right('sample')}"
        )


def _paired_normals(samples: list[str]) -> list[str]:
    """Those with an N where another id has a T, or nothing. Among random codes, a few pair up so by chance."""
    ids = set(samples)
    marked = [sample for sample in samples if _MARK_OF_NORMAL.search(sample) and not parse_barcode(sample)]
    paired = [sample for sample in marked if any(_MARK_OF_NORMAL.sub(mark, sample) in ids for mark in (r"\1T", ""))]
    return marked if len(paired) >= max(_FEWEST_PAIRS, len(marked) / 2) else []


def _normal_beside_tumour(labels: list[str]) -> list[str]:
    text = "\n".join(map(str, labels)).casefold().replace("_", " ")
    if not (_NORMAL.search(text) or _BESIDE_A_TUMOUR.search(text) or "control" in text):  # settles most columns
        return []
    kinds = {label: tissue_of(label) for label in labels}
    if Tissue.TUMOUR not in kinds.values():
        return []
    return [label for label in labels if kinds[label] is Tissue.NORMAL or folded(label) == "control"]


def _normal_by_code(labels: list[str]) -> list[str]:
    """In a column of nothing but T and N, or of barcodes."""
    if all(folded(label) in _TUMOUR_LETTERS | _NORMAL_LETTERS for label in labels):
        normal = [label for label in labels if folded(label) in _NORMAL_LETTERS]
    else:
        barcodes = {label: parse_barcode(str(label)) for label in labels}
        normal = [label for label, barcode in barcodes.items() if barcode and (barcode.is_normal or barcode.is_model)]
    return normal if len(normal) < len(labels) else []  # a column of matched normals has no others


def _normal_diagnoses(name: str, labels: list[str]) -> list[str]:
    """Under such a name the other labels are diseases, even where they are short, as ADC and SQC are."""
    if not _NAMES_DIAGNOSIS.fullmatch(name):
        return []
    return [label for label in labels if tissue_of(label) is Tissue.NORMAL]


def _normal_codes(name: str, numbers: list[float]) -> list[float]:
    for header, codes in _NORMAL_CODES.items():
        if header.fullmatch(name):
            return [number for number in numbers if number in codes]
    return []


def _has_sample_type(sample: str) -> bool:
    barcode = parse_barcode(sample)
    return bool(barcode and barcode.sample_type)


def _said_of_samples(labels: pd.DataFrame) -> dict[str, set[Tissue]]:
    """A column that gives all samples one label, such as the disease, does not contradict another."""
    said: dict[str, set[Tissue]] = {}
    for _, cells in labels.items():
        kinds = {label: tissue_of(label) for label in cells.dropna().unique()}
        for sample, label in cells.dropna().items():
            if kinds[label] in (Tissue.NORMAL, Tissue.MODEL) or (kinds[label] is not Tissue.UNSAID and len(kinds) > 1):
                said.setdefault(sample, set()).add(kinds[label])
    return said


def preference(sample: str, label: str = "") -> tuple[bool, str, str, str]:
    """Of one person's samples, the one with the smallest value stands for them: the primary tumour, if it is known.

    ``label`` is what the clinical table calls the sample's tissue.
    """
    barcode = parse_barcode(sample)
    if barcode and barcode.sample_type:
        return barcode.preference
    if label and tissue_of(label) is Tissue.NORMAL:
        return True, "3", "", ""
    if _LATER.search(label.casefold()):
        return True, "2", "", ""
    return False, "0" if "primary" in label.casefold() else "1", "", ""


def replicates(
    samples: Iterable[str], patients: Mapping[str, str], labels: pd.DataFrame
) -> tuple[list[str], list[str]]:
    """All but one sample of each patient, and notes. A patient is known from a barcode, or else from ``patients``."""
    label_of = {sample: " ".join(map(str, row)) for sample, *row in labels.fillna("").itertuples(name=None)}
    kept: dict[tuple[str, str], str] = {}
    further, later = [], []
    for sample in sorted(samples, key=lambda sample: (preference(sample, label_of.get(sample, "")), sample)):
        barcode = parse_barcode(sample)
        patient = barcode.patient if barcode else patients.get(sample)
        person = ("patient", patient) if patient else ("sample", sample)
        if kept.setdefault(person, sample) != sample:
            further.append(sample)
        elif barcode and not barcode.is_primary:
            later.append(sample)
    notes = []
    if further:
        notes.append(
            f"{count(len(further), 'further sample')} of the same patients left out, keeping the primary tumour and "
            f"then the first id in the alphabet: {some(sorted(further))}."
        )
    if later:
        notes.append(
            f"{count(len(later), 'patient')} with only a later tumour or metastasis kept: {some(sorted(later))}."
        )
    return further, notes
