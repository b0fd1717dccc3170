"""The fast kind of correction: a step on each sample alone, then a scale and a shift for each gene."""

from abc import abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from jointomics.arrays import Ints
from jointomics.corrections.base import Correction, FittedCorrection
from jointomics.corrections.scaled import Moments, Scaled, Scaling
from jointomics.parallel.seeds import Seed
from jointomics.records import storable
from jointomics.study.view import Part, View


class ScaleAndShift(Correction):
    """To add one, subclass this in a new file and list it in ``catalogue.CORRECTIONS``.

    Every part handed to these methods has some genes. What a scaling says of a gene that its part lacks is ignored.
    """

    @abstractmethod
    def learn(self, parts: Sequence[Part]) -> list[Scaling]:
        """One scaling for each training cohort."""

    def target(self, parts: Sequence[Part], scalings: Sequence[Scaling]) -> Moments | None:
        """What new cohorts are mapped onto, if anything."""
        return None

    def learn_new(self, parts: Sequence[Part], target: Moments | None) -> list[Scaling]:
        """One scaling for each cohort that training never saw."""
        return self.learn(parts)

    def fit(self, train: View, seed: Seed) -> FittedScalings:
        parts = [part for part in train.parts if part.has.any()]
        self.require_size(parts)
        scalings = self.learn(parts)
        return FittedScalings(self, self.target(parts, scalings), {}, {}).knowing(parts, scalings)


@storable("scalings")
@dataclass(frozen=True, eq=False)
class FittedScalings(FittedCorrection):
    """By cohort: its scaling, and the positions of the genes that it lacked."""

    correction: ScaleAndShift
    target: Moments | None
    scalings: Mapping[str, Scaling]
    lacking: Mapping[str, Ints]

    def __post_init__(self) -> None:
        lengths = {len(scaling.scale) for scaling in self.scalings.values()}
        if self.target is not None:
            lengths.add(len(self.target.mean))
        if len(lengths) > 1 or self.scalings.keys() != self.lacking.keys():
            raise ValueError("its cohorts' scalings do not fit one another")
        for name, positions in self.lacking.items():
            if ((positions < 0) | (positions >= len(self.scalings[name].scale))).any():
                raise ValueError("a cohort lacks a gene that it does not list")

    def knowing(self, parts: Sequence[Part], scalings: Sequence[Scaling]) -> FittedScalings:
        known = {part.name: scaling for part, scaling in zip(parts, scalings, strict=True)}
        lacking = {part.name: np.flatnonzero(~part.has) for part in parts}
        return replace(self, scalings={**self.scalings, **known}, lacking={**self.lacking, **lacking})

    def including(self, view: View) -> FittedScalings:
        new = [part for part in view.parts if part.name not in self.scalings and part.has.any()]
        if not new:
            return self
        self.correction.require_size(new)
        return self.knowing(new, self.correction.learn_new(new, self.target))

    def without(self, cohorts: Collection[str]) -> FittedScalings:
        kept = [name for name in self.scalings if name not in cohorts]
        scalings = {name: self.scalings[name] for name in kept}
        return replace(self, scalings=scalings, lacking={name: self.lacking[name] for name in kept})

    def apply(self, view: View) -> Scaled:
        known = self.including(view)
        parts, scalings = [], []
        for part in view.parts:
            if part.name not in known.scalings:  # it has none of the genes
                scalings.append(Scaling.unchanged(part))
            else:
                scalings.append(known.scalings[part.name])
                if len(known.lacking[part.name]):
                    learned = np.ones(len(part.gene_rows), np.bool_)
                    learned[known.lacking[part.name]] = False
                    part = part.limited_to(learned)
            parts.append(part)
        return Scaled(parts, scalings)
