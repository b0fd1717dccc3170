"""What the report of ``merge`` says."""

import pandas as pd

import jointomics
from jointomics.engine.result import Result
from jointomics.report import batch_words
from jointomics.report.formatting import listing

TITLE = "Batch correction"


def finding(result: Result) -> list[str]:
    opening = (
        f"The merged matrix is that of {result.corrections[0].name}. The quick methods are shown for comparison, and "
        "check --out compares them all."
    )
    return [opening, *batch_words.finding(result.tables, result.settings["protect"])]


def overview(result: Result) -> dict[str, pd.DataFrame]:
    return batch_words.overview(result.tables, result.settings["protect"])


def methods(result: Result) -> str:
    correction, settings = result.corrections[0], result.settings
    details = [(correction.help or correction.sentence).split(";")[0]]
    if settings["reference"] is not None:
        details.append(f"onto the reference cohort {settings['reference']}")
    if settings["protect"]:
        details.append(f"protecting {listing(settings['protect'])}")
    if not getattr(correction, "parametric", True):
        details.append("with non-parametric priors")
    if getattr(correction, "mean_only", False):
        details.append("means only")
    return (
        f"The cohorts were corrected together with jointomics {jointomics.__version__}, by {correction.name} "
        f"({'; '.join(details)}), on the genes that {settings['shared_genes']} of them have. {batch_words.METHODS}"
    )
