"""One tumour for each patient: normal tissue, cell lines and further samples are left out."""

import re
from collections.abc import Iterable, Mapping
from enum import Enum, auto

import pandas as pd

from jointomics.arrays import holds_text
from jointomics.errors import InputError, count, some
from jointomics.preprocess.barcodes import parse_barcode
from jointomics.preprocess.declared import column_key, if_right, setting

# With what GDC puts before the name, and Xena and GEOquery after it.
_TISSUE_COLUMN = re.compile(
    r"(samples?\.|characteristics_ch\d[._]\d+[._])?((sample|tissue|specimen)[ _.-]?type|tissue)"
    r"(\.samples?|[:._ ]ch\d)?",
    re.IGNORECASE,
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
_DOUBTFUL = re.compile(r"\b(?:reference|pool(?:ed)?|universal|control|benign|xenograft|pdx|cell[- ]?line)\b|^n[tl]?$")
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
    return Tissue.TUMOUR if tumour else Tissue.UNSAID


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
        if not holds_text(cells):
            continue
        labels = cells.dropna().unique().tolist()
        if name in standard:
            doubtful = [label for label in labels if tissue_of(label) in (Tissue.NORMAL, Tissue.DOUBTFUL)]
        else:
            doubtful = _normal_beside_tumour(labels)
        tumours = sorted(set(labels) - set(doubtful))
        if doubtful and (tumours or len(doubtful) > 1):
            keep = setting(column_key("where", name), tumours[:10] or ["LABEL"])
            raise InputError(
                f"the column {name!r} calls {count(int(cells.isin(doubtful).sum()), 'sample')} "
                f"{some(sorted(doubtful))}, so they may be no tumours. Name the samples to keep, as in {keep}, or "
                f"the others in leave_out. {if_right(name)}"
            )


def _normal_beside_tumour(labels: list[str]) -> list[str]:
    text = "\n".join(map(str, labels)).casefold().replace("_", " ")
    if not (_NORMAL.search(text) or _BESIDE_A_TUMOUR.search(text)):  # most columns are settled in one search
        return []
    kinds = {label: tissue_of(label) for label in labels}
    if Tissue.TUMOUR not in kinds.values():
        return []
    return [label for label in labels if kinds[label] is Tissue.NORMAL]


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
