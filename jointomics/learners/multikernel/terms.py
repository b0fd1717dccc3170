"""Models as users write them: ``clinical+expression+expression:hormone``."""

from collections.abc import Sequence
from dataclasses import dataclass

from jointomics.errors import InputError, some

CLINICAL, EXPRESSION, RESIDUAL = "clinical", "expression", "residual"


@dataclass(frozen=True)
class Term:
    """An omics layer, or with ``treatment`` its interaction with that clinical column."""

    layer: str
    treatment: str | None = None

    def __str__(self) -> str:
        return self.layer if self.treatment is None else f"{self.layer}:{self.treatment}"


@dataclass(frozen=True)
class VarianceModel:
    clinical: bool
    terms: tuple[Term, ...]

    def __str__(self) -> str:
        return "+".join(self.names[:-1])

    @property
    def names(self) -> list[str]:
        """Every term that has a share."""
        names = [*map(str, self.terms), RESIDUAL]
        return [CLINICAL, *names] if self.clinical else names

    @property
    def layers(self) -> list[str]:
        return list(dict.fromkeys(term.layer for term in self.terms))

    @property
    def treatments(self) -> list[str]:
        return list(dict.fromkeys(term.treatment for term in self.terms if term.treatment is not None))


def parse_model(text: str, layers: Sequence[str]) -> VarianceModel:
    _check_names(layers)
    words = [word.strip() for word in str(text).split("+")]
    terms = []
    for word in words:
        if word == CLINICAL:
            continue
        names = [name.strip() for name in word.split(":")]
        if names[0] not in layers:
            names.reverse()
        if names[0] not in layers or len(names) > 2 or not all(names):
            raise InputError(
                f"The model {text!r} has the unknown term {word!r}. Join terms with +: each is {CLINICAL}, a layer "
                f"({some(layers, 12)}) or LAYER:TREATMENT."
            )
        terms.append(Term(*names))
    model = VarianceModel(CLINICAL in words, tuple(dict.fromkeys(terms)))
    if model.treatments and not model.clinical:
        raise InputError(
            f"The model {text!r} would credit a layer with the effect of the treatment itself. Add the term {CLINICAL}."
        )
    return model


def default_models(layers: Sequence[str], *, clinical: bool) -> list[VarianceModel]:
    """The covariates alone, then each layer added, then all."""
    _check_names(layers)
    terms = tuple(map(Term, layers))
    choices = [(), *((term,) for term in terms), terms]
    return [VarianceModel(clinical, chosen) for chosen in dict.fromkeys(choices) if clinical or chosen]


def check_sparse(layers: Sequence[str], models: Sequence[VarianceModel]) -> None:
    unused = [layer for layer in layers if not any(Term(layer) in model.terms for model in models)]
    if unused:
        raise InputError(
            f"A spike-and-slab prior was asked for {some(unused)}, which is not a layer of any model. The models "
            f"are {some(models)}."
        )


def _check_names(layers: Sequence[str]) -> None:
    unusable = [
        name for name in layers if name in (CLINICAL, RESIDUAL) or layers.count(name) > 1 or set(name) & set("+:")
    ]
    if unusable:
        raise InputError(
            f"The layer {some(unusable, 1)} cannot be told from other terms of a model. Give it a name without + "
            f"or :, other than {CLINICAL}, {EXPRESSION} and {RESIDUAL}."
        )
