"""What every correction, learner and selector says of itself, and how users' choices become such objects."""

import copy
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Self

from jointomics.errors import InputError, choose


class Described:
    """``--help``, the tables and the report read these, so they stand beside the code that they describe."""

    name: str
    """Names the rows of every table."""
    help = ""
    """A few words for ``--help``."""
    sentence = ""
    """The phrase for a methods paragraph."""
    colour = "#888888"

    def renamed(self, name: str) -> Self:
        other = copy.copy(self)
        vars(other)["name"] = name  # subclasses may be frozen dataclasses
        return other


def by_name[Chosen: Described](*members: Chosen) -> dict[str, Chosen]:
    """A catalogue, in the order given."""
    return {member.name: member for member in members}


def as_list(value: Any) -> list[Any]:
    """An option that takes one value or several, without repeats."""
    if value is None:
        return []
    # A scikit-learn pipeline can be iterated over, but is one value.
    if isinstance(value, str) or hasattr(value, "fit") or not isinstance(value, Iterable):
        return [value]
    return list(dict.fromkeys(value))


def resolve[Chosen: Described](
    kind: str, given: Any, catalogue: Mapping[str, Chosen], adopt: Callable[[Any], Chosen]
) -> list[Chosen]:
    """Turn an option into objects with distinct names. Public functions do this once, and pass the objects on.

    ``given`` is a name in the ``catalogue``, an object for ``adopt`` to wrap, a list of these, or a mapping from
    the names of rows to these.
    """

    def one(value: Any) -> Chosen:
        if isinstance(value, str):
            return choose(kind, value, catalogue)
        return adopt(value)

    if isinstance(given, Mapping):
        if not all(isinstance(name, str) and name.strip() for name in given):
            raise InputError(f"Each {kind} in a mapping needs a name, as in {{'mine': ...}}.")
        return [one(value).renamed(name) for name, value in given.items()]

    chosen: list[Chosen] = []
    seen: Counter[str] = Counter()
    for member in dict.fromkeys(map(one, as_list(given))):
        seen[member.name] += 1
        if seen[member.name] == 1:
            chosen.append(member)
        else:
            chosen.append(member.renamed(f"{member.name} {seen[member.name]}"))
    return chosen
