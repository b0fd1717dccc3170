"""The words and short tables of ``validate``."""

import pandas as pd

from jointomics.validation.findings import Findings

TITLE = "Do the gene signatures hold up in unseen patients?"


def finding(findings: Findings) -> list[str]:
    return []


def overview(findings: Findings) -> dict[str, pd.DataFrame]:
    return {"By split": findings.metrics[["method", "test", "n", "events", "auc", "c_index", "hr", "hr_p", "null_p"]]}
