"""The result of ``classify``, which can also classify new patients."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np
import pandas as pd

from jointomics.analyses.classify.classifiers.features import CLINICAL, EXPRESSION
from jointomics.analyses.classify.classifiers.labels import class_names
from jointomics.analyses.classify.classifiers.method import Classification, Classified
from jointomics.analyses.classify.subgroups import EVERYONE, name_groups, of_everyone
from jointomics.arrays import Table
from jointomics.clinical.covariates import learn_covariates
from jointomics.corrections.base import FEWEST_TO_SCALE
from jointomics.engine.metric import joined
from jointomics.engine.result import Result
from jointomics.engine.splits import Split
from jointomics.engine.tables import stack
from jointomics.errors import InputError, NotEstimable, some
from jointomics.parallel.seeds import Seed
from jointomics.study.cohort import CohortData
from jointomics.study.gene_rows import MOST
from jointomics.study.view import View

COLUMNS = ("classifier", "integration", "group", "sample", "score", "call", "sensitive_call", "note")


@dataclass(frozen=True, eq=False, repr=False)
class ClassifyResult(Result):
    """A ``Result`` that keeps what it takes to repeat the fit on all patients, which is smaller than the fit."""

    method: Classification
    final_fits: Sequence[Split]

    def predict(self, cohort: CohortData) -> pd.DataFrame:
        """Apply the final classifiers, other than fixed indices, to a new cohort. It needs no outcome.

        Its genes are standardised among its own patients, so they should be like those of the study. If it
        lacks some of the study's genes, the classifiers are fitted on the rest.

        Parameters
        ----------
        cohort
            The new patients, with the study's covariates if any classifier reads them.

        Returns
        -------
        DataFrame
            ``classifier``, ``integration``, ``group``, ``sample``, ``score``, ``call``, ``sensitive_call``
            and ``note``. Patients outside every subgroup have no row.
        """
        if not isinstance(cohort, CohortData):
            raise InputError("predict takes a Cohort. Make one with jo.Cohort(name, expression, clinical).")
        if not self.method.variants:
            raise InputError("Only fixed indices were judged, so nothing was fitted. Compute the index itself.")
        reads_chart = any(integration != EXPRESSION for _, integration in self.method.variants)
        absent = [name for name in self.study.covariates if name not in cohort.clinical.columns]
        if absent and reads_chart:
            raise InputError(f"Cohort {cohort.name!r} lacks the covariate {some(absent)}. Add it, even if empty.")
        study, by = self.study.with_cohorts([*self.study, cohort]), self.settings["by"]
        if reads_chart:  # the study's checks compare whole cohorts, and so pass over a few patients
            coding = learn_covariates(self.study.view(shared_genes=MOST))
            coding.require_same_coding(study[cohort.name].clinical, cohort.reading.confirm)
        groups, names = np.zeros(len(cohort), np.int64), [EVERYONE]
        if by is not None:
            groups, names = name_groups(of_everyone(by, study)[-len(cohort) :], by)
        tables: list[Table] = []
        for split in self.final_fits:
            group = split.labels["group"]
            if split.train and group in names:
                new = {cohort.name: np.flatnonzero(groups == names.index(group))}
                train, test = study.sides(split.train, new, self.settings["shared_genes"])
                tables += self._calls(split, train.sorted_by_name(), test.without_outcomes())
        return stack(tables).reindex(columns=COLUMNS)

    def _calls(self, split: Split, train: View, test: View) -> Iterator[Table]:
        [fits] = self.method.fit_many([train], [split.seed(Seed(self.settings["seed"]))])
        usual_genes = self.study.view(split.train, shared_genes=self.settings["shared_genes"]).genes
        missing = len(usual_genes) - len(train.genes)
        for labels, fit in zip(self.method.labels, fits, strict=True):
            row = {**labels, **split.labels, "sample": test.samples}
            try:
                if isinstance(fit, NotEstimable):
                    raise fit
                if len(test) < FEWEST_TO_SCALE and labels["integration"] != CLINICAL:
                    raise NotEstimable(f"genes are standardised in the new cohort, which takes {FEWEST_TO_SCALE}")
                prediction = cast(Classified, fit.predict(test))
            except NotEstimable as reason:
                yield {**row, "note": str(reason)}
                continue
            calls = {"call": class_names(prediction.high_risk), "sensitive_call": class_names(prediction.sensitive)}
            notes = []
            if missing and labels["integration"] != CLINICAL:
                notes.append(f"fitted without {missing:,} missing genes")
            if labels["integration"] != EXPRESSION:
                notes += learn_covariates(train).notes(test.covariates)
            yield {**row, **calls, "score": prediction.score, "note": joined(notes)}
