"""Whether a correction removed the batch, and what it did to the biology."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from jointomics.arrays import Floats, Ints
from jointomics.corrections.base import Correction
from jointomics.corrections.batches import unchanged_note, with_levelled_genes_as_measured
from jointomics.corrections.groupings import BATCH, Grouping, batch_grouping, clinical_groupings, confounding_tables
from jointomics.corrections.none import NONE
from jointomics.corrections.scale_and_shift import ScaleAndShift
from jointomics.corrections.scaled import BLOCK_VALUES, Scaled
from jointomics.corrections.whole_study import batches_for, corrected_with_notes
from jointomics.errors import InputError, NotEstimable
from jointomics.parallel.seeds import Seed
from jointomics.parallel.threads import in_blocks
from jointomics.study.study import StudyData
from jointomics.study.view import View
from jointomics.survival.false_discovery import fdr

EVIDENCE_COLUMNS = ["method", "column", "share", "chance", "genes", "genes_within", "mixing", "note"]
FDR = 0.05
MOST_PATIENTS = 600
MOST_GENES = 2000
COMPONENTS = 20
NEIGHBOURS = 10


@dataclass(frozen=True, eq=False)
class LogValues:
    """A corrected matrix on a log scale, which need not exist as a whole."""

    block: Callable[[Any], Floats]
    """A fresh genes x samples array, for a slice or the positions of genes."""
    genes: int
    notes: Sequence[str] = ()
    """On the genes that the correction left unchanged."""

    @staticmethod
    def of_scaled(scaled: Scaled, notes: Sequence[str] = ()) -> LogValues:
        filled = scaled if scaled.has.all() else scaled.filled(scaled.means())
        return LogValues(filled.block, scaled.genes, notes)

    @staticmethod
    def of_merged(merged: pd.DataFrame, correction: Correction, notes: Sequence[str] = ()) -> LogValues:
        values = merged.to_numpy().T
        if not correction.needs_counts:
            return LogValues(lambda genes: values[genes].copy(), len(values), notes)
        per_million = 1e6 / sum(np.fmax(row, 0) for row in values)
        return LogValues(lambda genes: np.log2(values[genes] * per_million + 1), len(values), notes)

    def centred(self, genes: Any) -> Floats:
        """An empty cell counts as its gene's mean."""
        values = self.block(genes)
        means = values.mean(axis=1, keepdims=True)
        if np.isnan(means).any():
            measured = np.count_nonzero(~np.isnan(values), axis=1, keepdims=True)
            values -= np.nansum(values, axis=1, keepdims=True) / np.maximum(measured, 1)
            return np.nan_to_num(values, copy=False)
        values -= means
        return values


def explained_shares(values: LogValues, groupings: Sequence[Grouping]) -> list[tuple[float, int]]:
    """For each grouping: its share of the variance, and the number of genes that an F test associates with it.

    The share is the sum of squares that it explains over the total one, each added up over genes.
    """
    # All groupings are measured in one pass over the genes, so their bases stand side by side.
    known = np.column_stack([grouping.known for grouping in groupings]).astype(np.float64)
    n = known.sum(axis=0)
    bases = [grouping.basis for grouping in groupings] + [grouping.allowed_for for grouping in groupings]
    widths = [basis.shape[1] for basis in bases]
    all_bases, basis_of_column = np.hstack(bases), np.repeat(np.eye(len(bases)), widths, axis=0)

    def squares(genes: slice) -> Floats:
        """Three of genes x groupings: explained by the grouping, by what it allows for, and in all."""
        block = values.centred(genes)
        by_grouping, by_others = np.hsplit((block @ all_bases) ** 2 @ basis_of_column, 2)
        sums = block @ known
        total = np.square(block, out=block) @ known - sums**2 / n
        return np.array([by_grouping, by_others, total])

    explained, by_others, total = np.hstack(in_blocks(squares, values.genes, 1 + BLOCK_VALUES // (16 * len(known))))
    if not (total > 1e-20 * n).any():
        raise NotEstimable("no gene varies")
    freedom, others_freedom = np.reshape(widths, (2, -1))
    residual_freedom = n - 1 - freedom - others_freedom
    varies = total - by_others > 1e-20 * n + 1e-10 * total
    with np.errstate(divide="ignore", invalid="ignore"):
        residual = np.maximum(total - by_others - explained, 0) / residual_freedom
        p = fdtrc(freedom, residual_freedom, explained / freedom / residual)
        shares = np.where((total > 1e-20 * n).any(axis=0), explained.sum(axis=0) / total.sum(axis=0), np.nan)
    answers = []
    for number, share in enumerate(shares):
        tested = p[varies[:, number], number]
        answers.append((float(share), int(np.count_nonzero(fdr(tested) <= FDR))))
    return answers


def thinned(total: int, most: int) -> Ints:
    """At most so many positions, evenly spaced."""
    return np.arange(0, total, math.ceil(total / most))


def principal_components(values: Floats) -> tuple[Floats, Floats]:
    """From genes x samples: the samples' leading components, and each one's share of the variance."""
    values = values - values.mean(axis=1, keepdims=True)
    variances, vectors = np.linalg.eigh(values.T @ values)
    leading, vectors = np.abs(variances[::-1][:COMPONENTS]), vectors[:, ::-1][:, :COMPONENTS]
    signs = np.where((vectors**3).sum(axis=0) < 0, -1, 1)  # the longer tail is positive, so that plots compare
    return vectors * signs * np.sqrt(leading), leading / (variances.sum() or 1.0)


def mixing(points: Floats, codes: Ints) -> float:
    """The share of each sample's nearest neighbours that are of another group, over the share that chance gives.

    It is 0 where the groups lie apart, and about 1 where they mix freely. A code of -1 is no group.
    """
    points, codes = points[codes >= 0], codes[codes >= 0]
    n, sizes = len(codes), np.bincount(codes)
    if np.count_nonzero(sizes) < 2 or sizes.max() < 2:
        return np.nan
    # With more neighbours than a group has members, even groups that lie apart would seem to mix.
    neighbours = int(np.clip(np.median(sizes[codes]) // 2, 1, NEIGHBOURS))
    distances = (points**2).sum(axis=1) - 2 * points @ points.T  # less a constant in each row
    np.fill_diagonal(distances, np.inf)
    nearest = np.argpartition(distances, neighbours - 1, axis=1)[:, :neighbours]
    by_chance = (n - sizes[codes]).mean() / (n - 1)
    return float((codes[nearest] != codes[:, None]).mean() / by_chance)


class Evidence:
    """Judges corrections of one study. ``view`` has all its samples, and ``protect`` names clinical columns."""

    def __init__(self, study: StudyData, view: View, protect: Sequence[str] = ()) -> None:
        self._study, self._view, self._protect = study, view, protect
        self.columns = clinical_groupings(study, protect)
        batch = batch_grouping(study)
        self.confounding = confounding_tables(batch, self.columns)
        # What a protected column explains is meant to stay, so it is not held against the batch.
        self._groupings = [batch.beyond([column for column in self.columns if column.name in protect]), *self.columns]
        self._within = [column.beyond([batch]) for column in self.columns]
        self._shown = thinned(len(view), MOST_PATIENTS)

    def tables(self, corrections: Sequence[Correction], done: Mapping[str, LogValues]) -> dict[str, pd.DataFrame]:
        """Before any correction, and after each. Those that are ``done`` already are not run again."""
        rows: list[dict[str, Any]] = []
        components = []
        samples = {"cohort": self._view.cohorts[self._shown], "sample": self._view.samples[self._shown]}
        for correction in {method.name: method for method in (NONE, *corrections)}.values():
            try:
                values = done.get(correction.name) or self._corrected(correction)
                shares = explained_shares(values, [*self._groupings, *self._within])
            except (NotEstimable, InputError) as reason:  # such as a batch of one sample
                rows.append(
                    {"method": correction.name, "column": self._groupings[0].name, "note": str(reason).rstrip(".")}
                )
                continue
            points, explained = principal_components(values.centred(thinned(values.genes, MOST_GENES))[:, self._shown])
            # The first grouping is the batch itself, which has no test within batches.
            within = [None, *(genes for _, genes in shares[len(self._groupings) :])]
            for grouping, (share, genes), genes_within in zip(self._groupings, shares, within, strict=False):
                mixed = mixing(points, grouping.groups.codes[self._shown].astype(np.int64))
                note = "too few samples to judge the mixing" if np.isnan(mixed) else ""
                if np.isnan(share):
                    note = "no gene varies among the samples that have a value"
                if grouping.name == BATCH and values.notes and not np.isnan(share):
                    note = " ".join([*values.notes, note]).strip()
                measures = {"share": share, "chance": grouping.chance, "genes": genes, "genes_within": genes_within}
                rows.append(
                    {"method": correction.name, "column": grouping.name, **measures, "mixing": mixed, "note": note}
                )
            plane = {"pc1": points[:, 0], "pc2": points[:, 1], "pc1_share": explained[0], "pc2_share": explained[1]}
            components.append(pd.DataFrame({"method": correction.name, **samples, **plane}))
            del values  # before the next matrix is made
        evidence = pd.DataFrame(rows, columns=EVIDENCE_COLUMNS)
        groups = {column.name: np.asarray(column.groups[self._shown]) for column in self.columns}
        return {
            **self.confounding,
            "evidence": evidence.astype({"genes": "Int64", "genes_within": "Int64"}),
            "components": pd.concat(components, ignore_index=True) if components else pd.DataFrame(columns=["method"]),
            "sample_groups": pd.DataFrame({**samples, **groups}),
        }

    def _corrected(self, correction: Correction) -> LogValues:
        if self._needs_no_matrix(correction):
            view = self._view.without_outcomes()
            scaled, unchanged = with_levelled_genes_as_measured(correction.fit(view, Seed(0)).apply(view))
            return LogValues.of_scaled(scaled, [unchanged_note(view.genes[unchanged])] if unchanged.any() else [])
        batches = batches_for(correction, self._study, self._view, self._protect)
        merged, notes = corrected_with_notes(correction, batches)
        return LogValues.of_merged(merged, correction, notes)

    def _needs_no_matrix(self, correction: Correction) -> bool:
        """Whether a scale and a shift give what ``merge`` writes. That spares two copies of the whole study."""
        parts = self._view.parts
        if not isinstance(correction, ScaleAndShift) or min(map(len, parts)) < correction.fewest_samples:
            return False
        keeps_gaps = correction.takes_missing_values and any(part.imputed is not None for part in parts)
        protects = correction.takes_covariates and bool(self._protect)
        return not (keeps_gaps or protects)
