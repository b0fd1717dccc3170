"""The gene models of a run, as the engine's methods."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from jointomics.corrections.base import Correction
from jointomics.engine.cross_fitting import Choice, Published, Recipe
from jointomics.engine.given_weights import GivenWeights
from jointomics.engine.protocol import Best, Method
from jointomics.engine.signature_method import SignatureMethod, label_columns, screening_for
from jointomics.learners.base import Learner, Selector
from jointomics.learners.weighted_sum import WeightedSum

BEST = "best"

_Group = tuple[type[SignatureMethod], Selector | None, Sequence[Learner], Sequence[Choice]]


@dataclass(frozen=True, eq=False, kw_only=True)
class ModelGrid:
    """There is a model for each correction, selector (None for none), learner and choice of genes.

    A signature ``beside`` these has one model for each correction: its weighted sum.
    """

    corrections: Sequence[Correction]
    selectors: Sequence[Selector | None]
    learners: Sequence[Learner]
    choices: Sequence[Choice]
    beside: Sequence[Published] = ()
    best: bool = False
    candidates: Sequence[str] | None = None
    stratify: bool = False
    with_covariates: bool = False

    def methods(self, *, nulls: int = 0, study_genes: pd.Index | None = None, calibrate: bool = True) -> list[Method]:
        """Each is one task in each split. Small tasks keep every core busy and the progress bar moving."""
        groups = self._groups()
        columns = label_columns(self.choices, self.selectors, self.learners)
        if self.best and "learner" not in columns:
            columns.insert(columns.index("signature"), "learner")
        only_given = all(kind is GivenWeights for kind, *_ in groups)
        methods: list[Method] = []
        for correction in self.corrections:
            screening = screening_for(
                correction,
                [*self.choices, *self.beside],
                candidates=self.candidates,
                stratify=self.stratify,
                shared=len(groups) > 1,
            )
            for kind, selector, learners, choices in groups:
                method = kind(
                    screening,
                    choices,
                    selector=selector,
                    learners=learners,
                    nulls=nulls,
                    study_genes=study_genes,
                    calibrate=calibrate,
                    with_covariates=self.with_covariates,
                    # Given weights cannot be cross-fitted, and may have been learned on these very patients.
                    compete=self.best and (kind is SignatureMethod or only_given),
                )
                method.label_with(columns)
                methods.append(method)
        if self.best and methods:
            method_name = self.corrections[0].name if len(self.corrections) == 1 else BEST
            methods.append(Best([{"method": method_name, "learner": BEST}]))
        return methods

    def _groups(self) -> list[_Group]:
        """Learners stay together only where they share a selection."""
        groups = []
        for selector in self.selectors:
            together = [[learner] for learner in self.learners] if selector is None else [self.learners]
            for learners in together:
                groups += _by_kind(selector, learners, self.choices)
        return groups + _by_kind(None, [WeightedSum()], self.beside)


def _by_kind(selector: Selector | None, learners: Sequence[Learner], choices: Sequence[Choice]) -> list[_Group]:
    fixed = [choice for choice in choices if Recipe(choice, selector, learners).is_fixed]
    learned = [choice for choice in choices if not Recipe(choice, selector, learners).is_fixed]
    kinds = ((SignatureMethod, learned), (GivenWeights, fixed))
    return [(kind, selector, learners, members) for kind, members in kinds if members]
