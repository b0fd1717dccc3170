"""Which outcome to read for each cohort."""

from collections import Counter
from collections.abc import Sequence

from jointomics.errors import InputError, some
from jointomics.io.study_keys import CohortKeys, Endpoint
from jointomics.preprocess.labels import folded

Chosen = list[tuple[CohortKeys, Endpoint | None]]


def choose_endpoints(
    cohorts: Sequence[CohortKeys], endpoint: str | None, outcomes: bool | None
) -> tuple[Chosen, list[str]]:
    """The cohorts to read, each with the outcome to read for it; and notes. The options are those of ``read_study``."""
    offered = Counter(name for keys in cohorts for name in keys.endpoints)
    if endpoint is not None:
        chosen, notes = _with_endpoint(cohorts, endpoint, offered)
    elif outcomes is not False and any(keys.endpoints and not keys.outcome for keys in cohorts):
        if outcomes and len(offered) > 1:
            raise InputError(f"The study has the endpoints {some(offered, 20)}. Choose one with --endpoint.")
        chosen, notes = _with_commonest(cohorts, offered)
    else:
        chosen, notes = [(keys, keys.outcome or Endpoint()) for keys in cohorts], []
    if outcomes is False:
        return [(keys, None) for keys, _ in chosen], notes
    return chosen, notes


def _with_endpoint(cohorts: Sequence[CohortKeys], endpoint: str, offered: Counter[str]) -> tuple[Chosen, list[str]]:
    name = folded(endpoint)
    if name not in offered:
        remedy = f"Choose from {some(offered, 20)}" if offered else "Declare it as endpoints.NAME in the study file"
        raise InputError(f"No cohort has the endpoint {endpoint!r}. {remedy}.")
    lacking = [keys.name for keys in cohorts if name not in keys.endpoints]
    notes = [f"Left out for lack of the endpoint {endpoint!r}: {some(lacking, 100)}."] if lacking else []
    return [(keys, keys.endpoints[name]) for keys in cohorts if name in keys.endpoints], notes


def _with_commonest(cohorts: Sequence[CohortKeys], offered: Counter[str]) -> tuple[Chosen, list[str]]:
    [(name, _)] = offered.most_common(1)
    note = f"The endpoint is {name!r}."
    if len(offered) > 1:
        note += " --endpoint chooses another."
    chosen: Chosen = []
    for keys in cohorts:
        chosen.append((keys, keys.endpoints.get(name) if keys.endpoints else keys.outcome or Endpoint()))
    return chosen, [note]
