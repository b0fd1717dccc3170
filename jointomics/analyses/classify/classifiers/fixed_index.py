"""Clinical indices as classifiers that learn nothing but the sensitive cut."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from jointomics.analyses.classify.classifiers.features import CLINICAL
from jointomics.analyses.classify.classifiers.labels import POOR, classes_at, sensitive_cut
from jointomics.analyses.classify.classifiers.method import Classified
from jointomics.arrays import Floats, Table
from jointomics.described import Described, by_name
from jointomics.engine.protocol import Fits, Method
from jointomics.errors import NotEstimable
from jointomics.parallel.seeds import Seed
from jointomics.study.view import View


@dataclass(frozen=True)
class PublishedIndex(Described):
    """An index whose ``formula`` is above 0 for a poor prognosis."""

    name: str
    formula: str
    sentence: str

    def on_columns(self, columns: set[str]) -> str:
        """The formula, for a study whose clinical columns have the usual names."""
        receptors = [f"{name} > 0" for name in RECEPTORS if name in columns] or ["er > 0"]
        size = "size_cm" if "size_cm" in columns else "size_mm / 10"
        return self.formula.format(size_cm=size, receptor_positive=" or ".join(receptors))


INDICES = by_name(
    PublishedIndex("npi", "npi({size_cm}, nodes, grade) - 3.4", "the Nottingham Prognostic Index"),
    PublishedIndex("nih", "nih_score({size_cm}, nodes) - 1", "the NIH criteria"),
    PublishedIndex(
        "st-gallen", "st_gallen({size_cm}, nodes, grade, age, {receptor_positive})", "the St Gallen criteria"
    ),
)
RECEPTORS = ("er", "pr", "er_percent", "pr_percent")


class FixedIndex(Method):
    """``values`` holds each cohort's index, NaN where unknown. Those patients get the training median."""

    needs_shared_genes = False

    def __init__(self, name: str, values: Mapping[str, Floats], horizon: float) -> None:
        self.values, self.horizon = values, horizon
        self.labels = [{"classifier": name, "integration": CLINICAL}]

    def of(self, view: View) -> Floats:
        return np.concatenate([self.values[part.name][part.rows] for part in view.parts])

    def fit(self, train: View, seed: Seed) -> Fits:
        values, poor = self.of(train), classes_at(train.outcome, self.horizon) == POOR
        known = ~np.isnan(values)
        if not (known & poor).any():
            raise NotEstimable("no training patient with a poor outcome has the index")
        return [_FittedIndex(self, float(np.median(values[known])), sensitive_cut(values, known & poor))]


@dataclass(frozen=True, eq=False)
class _FittedIndex:
    index: FixedIndex
    median: float
    cut: float

    def predict(self, test: View) -> Classified:
        risk = np.nan_to_num(self.index.of(test), nan=self.median)
        return Classified(score=risk, high_risk=risk > 0, sensitive=risk >= self.cut, parts=risk[None])

    def tables(self) -> Mapping[str, Table]:
        return {}
