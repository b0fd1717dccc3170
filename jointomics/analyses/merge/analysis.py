"""Batch correction alone: several cohorts in, one matrix out."""

import warnings
from collections.abc import Sequence

import pandas as pd

from jointomics.corrections.batches import Batches
from jointomics.corrections.catalogue import WITHOUT_TEST_SIDE
from jointomics.corrections.combat_model import CombatModel
from jointomics.corrections.empirical_bayes import Priors
from jointomics.corrections.scaled import Scaled
from jointomics.corrections.standardise import correct_batches
from jointomics.described import as_list
from jointomics.engine.plan import StudySource, as_study, known_names
from jointomics.errors import DataWarning, InputError, count, some
from jointomics.parallel.threads import thread_budget, workers
from jointomics.preprocess.clinical_columns import with_columns
from jointomics.preprocess.duplicates import identify_patients
from jointomics.preprocess.labels import find_label
from jointomics.study.study import Study

COMBAT = "combat"


def merge(
    study: StudySource,
    *,
    method: str = COMBAT,
    reference: str | None = None,
    protect: str | Sequence[str] | None = None,
    mean_only: bool = False,
    parametric: bool = True,
    jobs: int | None = None,
) -> pd.DataFrame:
    """Correct the cohorts together, on the genes that they share. No outcome is needed.

    Parameters
    ----------
    study
        A study, or the path of one. Each cohort is a batch.
    method
        ``combat``, ``zscore1``, ``zscore2``, ``rank`` or ``centre``.
    reference, mean_only, parametric
        As in ``ComBat``.
    protect
        Clinical columns whose effects ComBat keeps.
    jobs
        Threads; all cores by default.

    Returns
    -------
    DataFrame
        Samples x genes, indexed by ``cohort`` and ``sample``. ``attrs["notes"]`` says what was left out or
        left unchanged.
    """
    [method] = known_names("method", [method], WITHOUT_TEST_SIDE)
    given = {"reference": reference is not None, "protect": as_list(protect), "mean_only": mean_only}
    if method != COMBAT and (stray := [name for name, on in (given | {"parametric": not parametric}).items() if on]):
        raise InputError(f"Only combat has the option {some(stray)}. Leave it out, or use that method.")
    with thread_budget(workers(jobs)):
        study = with_columns(as_study(study, outcomes=False), as_list(protect))
        if reference is not None:
            reference = find_label(str(reference), study.names) or reference
        if method == COMBAT and len(study) == 1:
            raise InputError(
                f"ComBat needs two batches or more, and the study has only the cohort {study.names[0]!r}. Add "
                "another, or name its batch column with the study file's key split_by."
            )
        expression, covariates = _side_by_side(study)
        notes = [*study.all_notes(), *identify_patients(study).notes]
        changes, inputs = _unshared_genes(study), list(study.inputs)
        del study  # frees the cohorts' matrices, unless the caller holds them
        batch = expression.index.get_level_values("cohort").to_numpy()
        with warnings.catch_warnings(record=True, action="always", category=DataWarning) as caught:
            batches = Batches.read(expression, batch)
            if method == COMBAT:
                model = CombatModel(batches, covariates, reference, Priors(parametric, mean_only))
                merged = model.correct(batches, covariates)
            else:
                merged = correct_batches(batches, WITHOUT_TEST_SIDE[method])
    changes += [str(warning.message) for warning in caught]
    for note in changes:
        warnings.warn(note, DataWarning, stacklevel=2)
    merged.attrs = {"notes": [*notes, *changes], "inputs": inputs}
    return merged


def _side_by_side(study: Study) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    view = study.view()
    values = Scaled.uncorrected(view.parts).matrix()
    index = pd.MultiIndex.from_arrays([view.cohorts, view.samples], names=["cohort", "sample"])
    for name in study.covariates:
        if gaps := [f"{c.name} {s}" for c in study for s in c.samples[c.clinical.reindex(columns=[name])[name].isna()]]:
            raise InputError(
                f"The covariate {name!r} is missing for {count(len(gaps), 'sample')} ({some(gaps)}), so it cannot "
                "be protected. Fill it in, leave those samples out, or do not protect it."
            )
    covariates = view.covariates.set_axis(index) if study.covariates else None
    return pd.DataFrame(values, index, view.genes.rename("gene"), copy=False), covariates


def _unshared_genes(study: Study) -> list[str]:
    shared = study.shared_genes()
    others = sorted({gene for c in study if len(c.genes) > len(shared) for gene in c.genes[~c.genes.isin(shared)]})
    return [f"{count(len(others), 'gene')} that some cohort lacks left out: {some(others)}."] if others else []
