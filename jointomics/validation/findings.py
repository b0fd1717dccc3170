"""What an analysis found, as plain data."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from jointomics.study.study import Study


@dataclass(frozen=True, eq=False, repr=False)
class Findings:
    """``analysis`` is the command's name. Each of ``tables`` is also an attribute, and is saved as NAME.tsv."""

    analysis: str
    study: Study
    tables: dict[str, pd.DataFrame]
    settings: dict[str, Any]
    notes: list[str]

    def __getattr__(self, name: str) -> pd.DataFrame:
        tables = vars(self).get("tables", {})
        if name not in tables:
            raise AttributeError(f"This result has no table {name!r}. Its tables are: {', '.join(tables)}.")
        return tables[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.tables]
