"""One replicate of a simulation study: draw, validate, and average over the splits."""

import dataclasses
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from jointomics.arrays import Floats
from jointomics.corrections.base import Correction
from jointomics.described import Described
from jointomics.engine import loop
from jointomics.engine.gene_weights import JOINT_METHODS
from jointomics.engine.risk_judge import RiskJudge
from jointomics.engine.risk_metrics import CORE_METRICS, user_columns
from jointomics.engine.signature_method import SignatureMethod
from jointomics.engine.splits import COHORT_DESIGNS, Split
from jointomics.engine.user_metrics import UserMetric
from jointomics.learners.base import Learner
from jointomics.learners.catalogue import LEARNERS, WEIGHTED_SUM
from jointomics.parallel.executor import Executor
from jointomics.parallel.seeds import Seed
from jointomics.simulation.simulator import simulate
from jointomics.study.study import StudyData

LEVEL = 0.05
MEASURES = ("auc", "auc_ipcw", "c_index", "log_hr", "true_genes_found", "hr_rejects", "null_rejects", "incomplete")
MODEL_COLUMNS = ("design", "method", "learner", "train", "test")


@dataclass(frozen=True)
class Procedure:
    """What is done to every simulated study."""

    designs: Sequence[str]
    methods: Sequence[Correction]
    learners: Sequence[Learner]
    metrics: Sequence[UserMetric]
    signature_size: int
    nulls: int
    seed: int
    shared_genes: str

    @property
    def measures(self) -> list[str]:
        return [*MEASURES, *(metric.name for metric in self.metrics)]

    def models(self) -> list[dict[str, str]]:
        """The labels of a replicate's rows. The learner is named only if one was chosen."""
        labels = {"design": self.designs, "method": [method.name for method in self.methods]}
        learners = [learner.name for learner in self.learners]
        if learners != [WEIGHTED_SUM]:
            labels["learner"] = learners
        return [dict(zip(labels, names, strict=True)) for names in product(*labels.values())]

    def record(self) -> dict[str, Any]:
        """As plain data, for a checkpoint to tell whether it is of the same procedure."""
        return {
            **vars(self),
            "methods": [_identity(method, JOINT_METHODS) for method in self.methods],
            "learners": [_identity(learner, LEARNERS) for learner in self.learners],
            "metrics": [_identity(metric, {}) for metric in self.metrics],
        }

    def draw(self, setting: Mapping[str, Any], replicate: int) -> tuple[StudyData, list[Split]]:
        study = simulate(**setting, seed=self.seed, replicate=replicate)
        return study, [split for design in self.designs for split in COHORT_DESIGNS[design](study)]

    def measure(self, setting: Mapping[str, Any], replicate: int) -> Floats:
        """``models`` x ``measures``, flattened. Each is the mean over the splits that have a value."""
        study, splits = self.draw(setting, replicate)
        sizes = [self.signature_size]
        methods = [
            SignatureMethod(method, sizes, learners=self.learners, nulls=self.nulls, calibrate=False)
            for method in self.methods
        ]
        judge = RiskJudge([*CORE_METRICS, *user_columns(self.metrics)])
        seed = Seed(self.seed).child("replicate", replicate)
        tables = loop.run(study, splits, methods, judge, Executor(jobs=1), seed, self.shared_genes)
        by_split = self._measures(tables, study).reshape(len(splits), -1, len(self.measures))
        by_design = [by_split[[split.design == design for split in splits]] for design in self.designs]
        with np.errstate(invalid="ignore"):
            return np.ravel([np.nansum(values, axis=0) / (~np.isnan(values)).sum(axis=0) for values in by_design])

    def _measures(self, tables: Mapping[str, pd.DataFrame], study: StudyData) -> Floats:
        """One row for each row of the metrics."""
        names = ["auc", "auc_ipcw", "c_index", "hr", "hr_p", "null_p", *(metric.name for metric in self.metrics)]
        auc, auc_ipcw, c_index, hr, hr_p, null_p, *users = (tables["metrics"][n].to_numpy(np.float64) for n in names)
        rejects = [np.where(np.isnan(p), np.nan, p <= LEVEL) for p in (hr_p, null_p)]
        incomplete = np.isnan(auc + auc_ipcw + c_index + hr)
        found = _true_genes_found(tables, study)
        return np.column_stack([auc, auc_ipcw, c_index, np.log(hr), found, *rejects, incomplete, *users])


def _identity(part: Described, catalogue: Mapping[str, Described]) -> str:
    """A built-in part is known by its name, and any other by its settings too."""
    if catalogue.get(part.name) is part:
        return part.name
    settings = repr(part) if dataclasses.is_dataclass(part) else type(part).__name__
    return re.sub(r" at 0x\w+", "", f"{part.name}: {part.sentence} {settings}")


def _true_genes_found(tables: Mapping[str, pd.DataFrame], study: StudyData) -> Floats:
    assert study.truth is not None
    found: dict[tuple[str, ...], int] = {}
    if "signatures" in tables:
        true_genes = set(study.truth["gene"])
        for model, gene in zip(_models(tables["signatures"]), tables["signatures"]["gene"].to_numpy(), strict=True):
            found[model] = found.get(model, 0) + (gene in true_genes)
    return np.array([found.get(model, np.nan) for model in _models(tables["metrics"])], np.float64)


def _models(table: pd.DataFrame) -> list[tuple[str, ...]]:
    return list(zip(*(table[name].to_numpy() for name in MODEL_COLUMNS if name in table.columns), strict=True))
