"""Handling estimators from outside the package. scikit-learn is slow to import, so that waits for the first."""

import inspect
from annotationlib import Format
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from jointomics.errors import InputError, NotEstimable


def is_estimator(candidate: Any, method: str) -> bool:
    """Whether this is an instance with ``fit`` and the given method."""
    return not isinstance(candidate, type) and hasattr(candidate, "fit") and hasattr(candidate, method)


def fresh_copy(estimator: Any, seed: int) -> Any:
    """An unfitted copy, with every ``random_state`` that the user left open set to ``seed``."""
    from sklearn.base import clone

    copy = clone(estimator, safe=False)
    if hasattr(copy, "get_params"):
        parameters = copy.get_params()
        unseeded = [name for name, value in parameters.items() if name.endswith("random_state") and value is None]
        copy.set_params(**dict.fromkeys(unseeded, seed))
    return copy


def one_line(estimator: Any) -> str:
    """The estimator with its settings, for a methods paragraph."""
    if not hasattr(estimator, "get_params"):
        return type(estimator).__name__
    return " ".join(repr(estimator).split())


def parameters_of(method: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    """A user's annotations may name what only a type checker imports."""
    return inspect.signature(method, annotation_format=Format.FORWARDREF).parameters


def takes(method: Callable[..., Any], parameter: str) -> bool:
    return parameter in parameters_of(method)


@contextmanager
def failures_of(name: str) -> Iterator[None]:
    """A bad setting would fail in every split, so it stops the run. Data that cannot be fitted empty only their row."""
    try:
        yield
    except (TypeError, InputError) as error:
        raise InputError(f"{name} cannot be fitted: {error}") from error
    except (ArithmeticError, AssertionError, ValueError) as error:
        raise NotEstimable(f"{name} could not be fitted: {str(error) or 'one of its assertions failed'}") from error
