"""TCGA and TARGET barcodes: project, site and patient, then sample type and vial, then the aliquot."""

import re
from dataclasses import dataclass

_BARCODE = re.compile(r"(TCGA-[0-9A-Z]{2}-[0-9A-Z]{4}|TARGET-\d\d-[0-9A-Z]{4,8})(?:-(\d\d)([A-Z]?)(-[0-9A-Z-]+)?)?")
_PRIMARY_TYPES = ("", "01", "03", "09")
_MODEL_TYPES = ("50", "60", "61", "85", "86", "87")


@dataclass(frozen=True)
class Barcode:
    patient: str
    sample_type: str
    vial: str
    aliquot: str

    @property
    def is_normal(self) -> bool:
        """Types 10 to 19 are normal tissue, and 20 is a control."""
        return "10" <= self.sample_type <= "20"

    @property
    def is_model(self) -> bool:
        """A cell line, xenograft or organoid that was grown from the patient's tumour."""
        return self.sample_type in _MODEL_TYPES

    @property
    def is_primary(self) -> bool:
        return self.sample_type in _PRIMARY_TYPES

    @property
    def preference(self) -> tuple[bool, str, str, str]:
        """The smallest of a patient's barcodes stands for the patient."""
        return not self.is_primary, self.sample_type, self.vial, self.aliquot

    @property
    def levels(self) -> list[tuple[str, ...]]:
        """From the whole barcode down to the patient."""
        parts = (self.patient, self.sample_type, self.vial, self.aliquot)
        return [parts[:length] for length in (4, 3, 2, 1) if parts[length - 1]]


def parse_barcode(sample: str) -> Barcode | None:
    """Dots and underscores count as hyphens, in any letter case."""
    if sample[:2].upper() not in ("TC", "TA"):
        return None
    found = _BARCODE.fullmatch(sample.upper().replace(".", "-").replace("_", "-"))
    return Barcode(*found.groups("")) if found else None
