"""The options that say which models to build. ``validate``, ``compare`` and ``fit`` share them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from jointomics.analyses.validate.published import candidate_genes, published_signatures
from jointomics.analyses.validate.saved import Saved
from jointomics.analyses.validate.signature import Signature
from jointomics.corrections.base import Correction
from jointomics.corrections.catalogue import Methods, corrections_of
from jointomics.described import as_list
from jointomics.engine.clinical_cox import CLINICAL
from jointomics.engine.cross_fitting import Choice, Published
from jointomics.engine.gene_weights import JOINT_METHODS
from jointomics.engine.grid import BEST, ModelGrid
from jointomics.engine.model import enough_genes
from jointomics.engine.plan import Plan
from jointomics.engine.signature_method import NO_SELECTOR
from jointomics.errors import InputError, NotEstimable, some, whole_number
from jointomics.io.atomic import PathLike
from jointomics.learners.base import Learner, Selector
from jointomics.learners.catalogue import LEARNERS, Learners, Selectors, learners_of, selectors_of
from jointomics.learners.weighted_sum import WeightedSum

DEFAULT_SIZE = 100
SLOW_LEARNERS = ("multikernel",)


type _OneSignature = PathLike | Signature | pd.DataFrame | pd.Series | Mapping[str, Any]
type Signatures = _OneSignature | Sequence[_OneSignature]
type Candidates = PathLike | pd.DataFrame | Iterable[str]


def usual_learners() -> list[str]:
    """Those that ``compare`` runs, and ``best`` chooses among where it is given no others."""
    return [name for name in LEARNERS if name not in SLOW_LEARNERS]


class ModelOptions:
    """Checks what it can before the study is read, which may take minutes."""

    def __init__(
        self,
        *,
        methods: Methods,
        genes: int | Sequence[int] | None,
        signature: Signatures | None,
        candidates: Candidates | None,
        selector: Selectors | None,
        learner: Learners | None,
        with_covariates: bool,
        stratify: bool,
        signatures_beside: bool = False,
    ) -> None:
        """With ``signatures_beside``, each published signature is one weighted sum, and no input of the learners."""
        self._signatures_beside = signatures_beside
        methods, self.clinical = _without(CLINICAL, methods)
        self.corrections: list[Correction] = corrections_of(methods, JOINT_METHODS)
        learner, self.best = _without(BEST, learner)
        if self.best and not learner:
            learner = usual_learners()
        self.learners: list[Learner] = learners_of(learner) or [WeightedSum()]
        selector, unselected = _without(NO_SELECTOR, selector)
        self.selectors: list[Selector | None] = [*selectors_of(selector)]
        if unselected or not self.selectors:
            self.selectors.insert(0, None)
        for kept, parts in (
            (CLINICAL, self.corrections),
            (BEST, self.corrections),
            (BEST, self.learners),
            (NO_SELECTOR, self.selectors),
        ):
            if any(part is not None and part.name == kept for part in parts):
                raise InputError(f"The name {kept} has a meaning of its own. Choose another.")
        self.sizes = [whole_number("genes", size, 1) for size in as_list(genes)]
        self.with_covariates, self.stratify = bool(with_covariates), bool(stratify)
        self._signature, self._candidates = signature, candidates

    def on(self, plan: Plan) -> tuple[ModelGrid, list[Saved]]:
        """The models to fit, and the signatures that ``fit`` has made already."""
        if not plan.study.covariates and (self.clinical or self.with_covariates):
            asked = "The method clinical" if self.clinical else "--with-covariates"
            raise InputError(f"{asked} needs covariates. List them under covariates in the study.")
        given = [] if self._signature is None else published_signatures(self._signature, plan)
        _require_some_overlap(given, plan)
        published = [one for one in given if not isinstance(one, Saved)]
        choices: list[Choice] = [*self.sizes]
        if not choices and (not given or self._signatures_beside or self._candidates is not None):
            choices = [DEFAULT_SIZE]
        if not self._signatures_beside:
            choices += published
        grid = ModelGrid(
            corrections=self.corrections if choices else [],
            selectors=self.selectors,
            learners=self.learners,
            choices=choices,
            beside=published if self._signatures_beside else [],
            best=self.best,
            candidates=None if self._candidates is None else candidate_genes(self._candidates, plan),
            stratify=self.stratify,
            with_covariates=self.with_covariates,
        )
        return grid, [one for one in given if isinstance(one, Saved)]


def _without(word: str, given: Any) -> tuple[Any, bool]:
    """An option's values apart from a word that is in no catalogue, and whether that was among them."""

    def is_word(value: Any) -> bool:
        return isinstance(value, str) and value.strip().lower() == word

    if isinstance(given, Mapping):
        named = {name: value for name, value in given.items() if not is_word(value)}
        return named, len(named) < len(given)
    listed = as_list(given)
    others = [value for value in listed if not is_word(value)]
    return others, len(others) < len(listed)


def _require_some_overlap(signatures: Sequence[Published], plan: Plan) -> None:
    """One signature that does not fit is a note. If none does, the ids are probably of another kind."""
    reason = ""
    for signature in signatures:
        found = max(int(cohort.genes.isin(signature.genes).sum()) for cohort in plan.study)
        try:
            enough_genes(found, len(signature.genes))
        except NotEstimable as error:
            reason = f"The signature {signature.name!r} cannot be scored: {error}. It has {some(signature.genes, 3)}"
        else:
            return
    if signatures:
        examples = some(next(iter(plan.study)).genes, 3)
        raise InputError(f"{reason}, and the study {examples}. Use the same kind of gene id.")
