"""A signature from ``fit`` in ``validate``: applied as it is, and never tested on the cohorts that trained it."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pandas as pd

from jointomics.analyses.validate.signature import Signature
from jointomics.arrays import Floats, Ints, Table
from jointomics.engine.cross_fitting import Published
from jointomics.engine.plan import Plan
from jointomics.engine.protocol import CohortNotScored, Fits, Method, Prediction
from jointomics.engine.screened import Screened
from jointomics.engine.signature_method import SignatureMethod, beside_random_genes
from jointomics.errors import InputError, NotEstimable, some
from jointomics.io.files import naming
from jointomics.parallel.seeds import Seed
from jointomics.study.outcome import Outcome
from jointomics.study.study import DAYS_PER_UNIT
from jointomics.study.view import Part, View


@dataclass(frozen=True, eq=False)
class Saved(Published):
    """``genes`` are the signature's, as the study spells them."""

    signature: Signature = field(kw_only=True)


class SavedSignature(Method):
    """Each test cohort is scored as by ``score --typical``. A training side only weighs the random genes."""

    needs_training = False
    needs_shared_genes = False

    def __init__(self, saved: Saved, plan: Plan, *, nulls: int, study_genes: pd.Index) -> None:
        signature, study = saved.signature, plan.study
        self.saved, self.gene_ids = saved, study.gene_matching.gene_ids
        self.labels = [{"method": signature.method, "signature": saved.name}]
        self.screener = SignatureMethod(signature.model.correction, [saved], nulls=nulls, study_genes=study_genes)
        missing = [name for name in signature.covariates if name not in study.covariates]
        if missing:
            raise InputError(
                f"The signature {saved.name!r} needs {some(missing)}. List them under covariates in the study."
            )
        self.time_factor = self._time_factor(plan)
        self.seen = self._training_cohorts(plan)
        self._note_other_causes(plan)
        coding = signature.model.covariates
        for cohort in study:
            if coding is not None and cohort.name not in self.seen:
                with naming(f"The signature {saved.name!r} in cohort {cohort.name!r}"):
                    coding.require_same_coding(cohort.clinical.reindex(columns=coding.names), cohort.reading.confirm)

    def _time_factor(self, plan: Plan) -> float:
        """From the study's times to those of the signature's baseline hazards."""
        signature = self.saved.signature
        of_study, of_signature = plan.study.time_unit, signature.training["time_unit"]
        if of_study and of_signature:
            return DAYS_PER_UNIT[of_study] / DAYS_PER_UNIT[of_signature]
        if (of_study or of_signature) and signature.model.calibration is not None:
            lacking = f"the study that {self.saved.name} was fitted on" if of_study else "this study"
            plan.notes.append(
                f"The risks of {self.saved.name} are right only if the times of {lacking}, which has no time_unit, "
                f"are in {of_study or of_signature} too."
            )
        return 1.0

    def _note_other_causes(self, plan: Plan) -> None:
        calibration, name = self.saved.signature.model.calibration, self.saved.name
        of_study = any(cohort.require_outcome().other_cause.any() for cohort in plan.study)
        if calibration is None or calibration.hazards.pooled.competing.any() == of_study:
            return
        if of_study:
            plan.notes.append(f"{name} was fitted without competing events, so here its risks will seem too high.")
        else:
            plan.notes.append(
                f"The risks of {name} allow for competing events, and this study declares none. If it censors other "
                "causes, the observed risks are too high: name those statuses in competing_values."
            )

    def _training_cohorts(self, plan: Plan) -> dict[str, str]:
        """Why each such cohort of the study is left out."""
        signature, name, seen = self.saved.signature, self.saved.name, {}
        for cohort in plan.study:
            [patients] = signature.view_of(cohort.matrix, gene_ids=self.gene_ids).parts
            outcome = cohort.require_outcome()
            reason = signature.trained_on(
                cohort.name, patients, Outcome(outcome.time * self.time_factor, outcome.event)
            )
            if reason and plan.options.get("keep_duplicates"):
                plan.notes.append(f"As asked, {name} is tested on {cohort.name} although {reason}, which flatters it.")
            elif reason:
                seen[cohort.name] = f"the signature was trained on {cohort.name}: {reason}"
                plan.notes.append(
                    f"{name} is not tested on {cohort.name}, since {reason}. If its patients are in fact new, "
                    "pass --keep-duplicates."
                )
        return seen

    def fit(self, train: View, seed: Seed) -> Fits:
        side = None
        if self.screener.nulls and train.parts and len(train.genes):
            with suppress(NotEstimable):
                side = self.screener.screening.of(train, seed)
        return [_Applied(self, side)]


@dataclass(frozen=True, eq=False)
class _Applied:
    method: SavedSignature
    side: Screened | None

    def predict(self, test: View) -> Prediction:
        for name in test.names:
            if name in self.method.seen:
                raise CohortNotScored(self.method.seen[name], name)
        wholes = [self._whole_cohort(part) for part in test.parts]
        rows = [part.rows for part in test.parts]

        def joined(name: str) -> Floats:
            return np.concatenate([getattr(whole, name)[some] for whole, some in zip(wholes, rows, strict=True)])

        notes = [note for whole in wholes for note in whole.notes]
        prediction = Prediction(
            score=joined("score"),
            high_risk=joined("high_risk").astype(bool),
            covariates=wholes[0].covariates,
            notes=notes,
        )
        incidences = [whole.incidence for whole in wholes if whole.incidence is not None]
        if incidences:
            incidence = partial(_incidence, incidences, rows, self.method.time_factor)
            prediction = replace(prediction, log_hazard=joined("log_hazard"), incidence=incidence)
        if self.side is None:
            return prediction
        saved = self.method.saved
        genes = self.side.features.get_indexer(np.array(saved.genes, object)[saved.signature.weights != 0])
        return beside_random_genes(prediction, genes[genes >= 0], self.method.screener, self.side, test)

    def _whole_cohort(self, part: Part) -> Prediction:
        """Even where only a fold is tested, so that a patient has one score."""
        signature = self.method.saved.signature
        patients = signature.view_of(
            part.matrix, part.cohort_covariates, counts=part.counts, gene_ids=self.method.gene_ids
        )
        try:
            scaled = signature.model.fitted.apply(patients)
            prediction = signature.model.predict(patients, scaled)
            signature.require_score_to_survive(patients, scaled)
            return prediction
        except NotEstimable as reason:
            raise CohortNotScored(str(reason), part.name) from reason

    def tables(self) -> Mapping[str, Table]:
        saved = self.method.saved
        return {"signatures": {"gene": list(saved.genes), "weight": saved.signature.weights, "p": saved.signature.p}}


def _incidence(
    incidences: Sequence[Callable[[Floats], Floats]], rows: Sequence[Ints], time_factor: float, times: Floats
) -> Floats:
    return np.vstack([incidence(times * time_factor)[some] for incidence, some in zip(incidences, rows, strict=True)])
