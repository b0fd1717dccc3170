"""One replicate of a simulation study: draw, validate, and average over the splits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from jointomics.arrays import Floats
from jointomics.engine import loop
from jointomics.engine.gene_weights import JOINT_METHODS
from jointomics.engine.risk_judge import RiskJudge
from jointomics.engine.signature_method import SignatureMethod
from jointomics.engine.splits import COHORT_DESIGNS, Split
from jointomics.parallel.executor import Executor
from jointomics.parallel.seeds import Seed
from jointomics.simulation.simulator import simulate
from jointomics.study.study import Study

LEVEL = 0.05
MEASURES = ("auc", "auc_ipcw", "c_index", "log_hr", "true_genes_found", "hr_rejects", "null_rejects", "incomplete")


@dataclass(frozen=True)
class Procedure:
    """What is done to every simulated study."""

    designs: Sequence[str]
    methods: Sequence[str]
    signature_size: int
    nulls: int
    seed: int

    def draw(self, setting: Mapping[str, Any], replicate: int) -> tuple[Study, list[Split]]:
        study = simulate(**setting, seed=self.seed, replicate=replicate)
        return study, [split for design in self.designs for split in COHORT_DESIGNS[design](study)]

    def measure(self, setting: Mapping[str, Any], replicate: int) -> Floats:
        """Designs x methods x ``MEASURES``, flattened. Each is the mean over the splits that have a value."""
        study, splits = self.draw(setting, replicate)
        methods = [
            SignatureMethod(JOINT_METHODS[name], [self.signature_size], nulls=self.nulls) for name in self.methods
        ]
        seed = Seed(self.seed).child("replicate", replicate)
        tables = loop.run(study, splits, methods, RiskJudge(), Executor(jobs=1), seed)
        by_split = _measures(tables, study).reshape(len(splits), len(methods), len(MEASURES))
        own = [by_split[[split.design == design for split in splits]] for design in self.designs]
        with np.errstate(invalid="ignore"):
            return np.ravel([np.nansum(values, axis=0) / (~np.isnan(values)).sum(axis=0) for values in own])


def _measures(tables: Mapping[str, pd.DataFrame], study: Study) -> Floats:
    """One row for each row of the metrics."""
    names = ("auc", "auc_ipcw", "c_index", "hr", "hr_p", "null_p")
    auc, auc_ipcw, c_index, hr, hr_p, null_p = (tables["metrics"][name].to_numpy(np.float64) for name in names)
    rejects = [np.where(np.isnan(p), np.nan, p <= LEVEL) for p in (hr_p, null_p)]
    incomplete = np.isnan(auc + auc_ipcw + c_index + hr)
    return np.column_stack([auc, auc_ipcw, c_index, np.log(hr), _true_genes_found(tables, study), *rejects, incomplete])


def _true_genes_found(tables: Mapping[str, pd.DataFrame], study: Study) -> Floats:
    assert study.truth is not None
    found: dict[tuple[str, ...], int] = {}
    if "signatures" in tables:
        true_genes = set(study.truth["gene"])
        for model, gene in zip(_models(tables["signatures"]), tables["signatures"]["gene"], strict=True):
            found[model] = found.get(model, 0) + (gene in true_genes)
    return np.array([found.get(model, np.nan) for model in _models(tables["metrics"])], np.float64)


def _models(table: pd.DataFrame) -> list[tuple[str, ...]]:
    return list(zip(*(table[name].to_numpy() for name in ("design", "method", "train", "test")), strict=True))
