"""Further omics of a cohort's patients."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from jointomics.errors import InputError, count, some
from jointomics.io.cohort_sources import has_samples_in_rows, naming_file, raw_matrix
from jointomics.io.orientation import with_samples_in_columns
from jointomics.io.study_keys import CohortKeys, Source
from jointomics.preprocess.gene_names import usable_genes
from jointomics.preprocess.leaks import refuse_clinical_names, refuse_copies_of_outcome
from jointomics.preprocess.measurements import Measurements
from jointomics.preprocess.sample_ids import match_ids
from jointomics.preprocess.scale import LOG
from jointomics.preprocess.stand_ins import refuse_stand_ins
from jointomics.preprocess.tissue import not_tumours
from jointomics.study.cohort import CohortData


def read_layer(layer: str, source: Source, cohorts: Sequence[CohortData], keys: CohortKeys) -> list[str]:
    """Give the cohorts this layer, and return the notes that they share.

    A layer is imputed and averaged like expression, but keeps its scale.
    """
    samples = [sample for cohort in cohorts for sample in cohort.samples]
    raw = raw_matrix(source)
    with naming_file(source):
        in_rows = has_samples_in_rows(raw, source, keys.samples_in, samples=set(samples))
        raw = with_samples_in_columns(raw, in_rows, [*keys.outcome_columns, *keys.not_genes], keys.confirm, samples)
        refuse_clinical_names(raw.rows, keys.declared, mixed=False)
        others = [] if keys.all_samples else not_tumours(raw.columns, pd.DataFrame())[0]
        matches = match_ids(samples, set(raw.columns).difference(others))
        if not matches.ids:
            raise InputError(
                f"it has the samples {some(raw.columns, 3)}, and the cohort has {some(samples, 3)}: none in common."
            )
        features, notes = usable_genes(raw.rows, raw.rows)
        position = {sample: column for column, sample in enumerate(raw.columns)}
        for cohort in cohorts:
            columns = {sample: position[matches.ids[sample]] for sample in cohort.samples if sample in matches.ids}
            if columns:
                positions = pd.Series(columns, dtype=np.int64)
                if cohort.outcome is not None:
                    outcome = pd.DataFrame({"time": cohort.time, "event": cohort.event}).loc[positions.index]
                    refuse_copies_of_outcome(raw.values, raw.rows, positions.to_numpy(), outcome, keys.declared)
                    refuse_stand_ins(raw.values, raw.rows, positions.to_numpy(), outcome, keys.declared, mixed=False)
                measured = Measurements(raw.values, raw.rows, features, positions)
                measured.check(LOG, keys.declared)
                cohort.layers[layer] = measured.matrix(LOG)
                cohort.notes += [f"Layer {layer!r}: {note}" for note in measured.notes]
            if len(columns) < len(cohort):
                cohort.notes.append(f"Layer {layer!r} lacks {count(len(cohort) - len(columns), 'patient')}.")
    return [f"Layer {layer!r}: {note}" for note in raw.notes + matches.notes + notes]
