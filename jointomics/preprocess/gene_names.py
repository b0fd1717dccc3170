"""Which gene each row of a matrix measures."""

import re
from collections.abc import Sequence

from jointomics.errors import count, some

MONTH = "(?:jan|feb|mar|mär|mrz|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz])"
_SPREADSHEET_DATE = re.compile(
    rf"\d{{1,2}}(?:[-/ ]|\. ?){MONTH}[a-z]*\.?(?:[-/ ]\d{{2,4}})?"
    rf"|X\d{{1,2}}\.{MONTH}(?:\.\d{{1,4}})?"  # after R has read it as a header
    r"|(?:mar|sept?|oct|dec|nov|feb|apr)-\d\d|\d\d?\.\d\d?\.|\d\d?/\d\d?"
    r"|(?:\d{4}-\d\d-\d\d|\d{1,2}([/.-])\d{1,2}\1(?:\d\d|\d{4}))(?:[ T][\d:]+)?",
    re.IGNORECASE,
)
_DAY_NUMBERS = range(36_500, 55_000)  # how a spreadsheet stores the dates of 2000 to 2050
_NO_NAME = frozenset(
    [
        *("", "NA", "N/A", "<NA>", "nan", "NaN", "NULL", "null", "None"),
        *("#N/A", "#NAME?", "#REF!", "-", "--", "---", ".", "?"),
    ]
)
_TOTALS = frozenset(
    [
        *("__no_feature", "__ambiguous", "__too_low_aQual", "__not_aligned", "__alignment_not_unique"),
        *("no_feature", "ambiguous", "too_low_aQual", "not_aligned", "alignment_not_unique"),
        *("N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous"),
        *("Total", "TOTAL", "total", "Grand Total", "Sum", "Mean", "Average"),
        *("library_size", "lib.size", "lib_size", "total_counts", "total_reads"),
    ]
)


def is_measurement(feature: str) -> bool:
    """False for the totals that HTSeq, STAR and spreadsheets list among the genes."""
    return feature not in _TOTALS


def usable_genes(features: Sequence[str], names: Sequence[str]) -> tuple[list[str], list[str]]:
    """The gene of each feature, or "" where ``names`` gives no single gene; and notes on those."""
    mostly_symbols = sum(map(str.isdecimal, names)) < len(names) / 10
    genes = list(names)
    unnamed, several, dates, copies = [], [], [], []
    for row, (feature, name) in enumerate(zip(features, names, strict=True)):
        if _is_copy_on_y(feature) or _is_copy_on_y(name):
            copies.append(feature)
        elif name in _NO_NAME:
            unnamed.append(feature)
        elif name.isalnum() and not name.isdecimal():
            continue
        elif "///" in name:
            parts = {part.strip() for part in name.split("///")}
            if len(parts) == 1:
                genes[row] = parts.pop()
                continue
            several.append(feature)
        elif _SPREADSHEET_DATE.fullmatch(name) or (mostly_symbols and _is_day_number(name)):
            dates.append(name)
        else:
            continue
        genes[row] = ""
    reasons = {
        "without a gene name": unnamed,
        "naming several genes": several,
        "whose gene names became spreadsheet dates": dates,
        "repeating a gene of the X chromosome on Y": copies,
    }
    return genes, [
        f"{count(len(rows), 'row')} {reason} left out: {some(sorted(rows))}."
        for reason, rows in reasons.items()
        if rows
    ]


def _is_copy_on_y(name: str) -> bool:
    """GENCODE lists a pseudoautosomal gene twice, and aligners give all its reads to the copy on X."""
    return "_PAR_Y" in name or name.startswith("ENSGR0")  # the second form is that of releases before 25


def _is_day_number(name: str) -> bool:
    return len(name) == 5 and name.isdecimal() and int(name) in _DAY_NUMBERS
