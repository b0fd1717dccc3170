"""From a study file or folder to a ``Study``."""

import os
from collections import Counter
from pathlib import Path

import pandas as pd

from jointomics.errors import InputError, some
from jointomics.io.atomic import PathLike
from jointomics.io.cohort_files import Entry, read_entry
from jointomics.io.files import checksum, naming, reading, user_path
from jointomics.io.formats.r_data import sharing_workspaces
from jointomics.io.in_memory import Cohort, Study
from jointomics.io.study_folder import keys_of_folder
from jointomics.io.study_keys import CohortKeys, Endpoint, StudyKeys, read_study_keys
from jointomics.parallel.threads import in_threads
from jointomics.preprocess.clinical_columns import harmonised
from jointomics.preprocess.labels import folded
from jointomics.preprocess.times import check_named_units, check_units, common_unit, convert
from jointomics.study.cohort import Reading


def example() -> Study:
    """Three breast cancer cohorts. GSE1992 records relapse-free survival, the others overall survival."""
    return read_study("example")


def example_folder() -> Path:
    """The wheel carries the example inside the package, and a checkout beside it."""
    package = Path(__file__).parents[1]
    return package / "_example" if (package / "_example").is_dir() else package.parent / "data" / "breast"


def read_study(source: PathLike, *, endpoint: str | None = None, outcomes: bool | None = True) -> Study:
    """Read and preprocess the cohorts of a study.

    Parameters
    ----------
    source
        A study file, a folder that holds ``study.toml``, a folder of ``NAME_expression.*`` and
        ``NAME_clinical.*`` pairs, or the word ``"example"``.
    endpoint
        One of the cohorts' ``endpoints``. Cohorts that lack it are left out and named.
    outcomes
        True: every cohort needs a time and an event, and patients without them are left out. False: they are
        not read. None: they are read for the cohorts that have them.

    Returns
    -------
    Study
        ``study.all_notes()`` lists everything that was dropped or changed.
    """
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            f"A study is a path or a Study, not a {type(source).__name__}. For data in memory, use "
            "Study([Cohort(name, expression, clinical), ...])."
        )
    path = example_folder() if source == "example" else user_path(source)
    study, files = _keys(path)
    chosen, notes = _choose_endpoints(study.cohorts, endpoint, outcomes)
    for keys, _ in chosen:
        for file in keys.files:
            with naming(f"Cohort {keys.name!r}"), reading(file):
                files.append(file)
    optional = outcomes is None and endpoint is None

    def read(task: tuple[CohortKeys, Endpoint | None]) -> Entry:
        return read_entry(*task, study.covariates, optional=optional)

    with sharing_workspaces():
        entries = list(in_threads(read, chosen))
    if empty := [entry.keys.name for entry in entries if not entry.parts]:
        if endpoint is None or len(empty) == len(entries):
            raise InputError(f"No patient of {some(empty)} has both a time and an event. Check those two keys.")
        notes.append(f"Left out, since no patient has the endpoint {endpoint!r}: {some(empty, 100)}.")
    files = list(dict.fromkeys(files))
    inputs = dict(zip(map(str, files), in_threads(checksum, files), strict=True))
    return _assemble(study, [entry for entry in entries if entry.parts], notes, inputs)


def _keys(path: Path) -> tuple[StudyKeys, list[Path]]:
    """The keys, and the study file if there is one."""
    if os.path.isdir(path) and not os.path.lexists(path / "study.toml"):
        return keys_of_folder(path), []
    file = path / "study.toml" if os.path.isdir(path) else path
    return read_study_keys(file), [file]


def _choose_endpoints(
    cohorts: list[CohortKeys], endpoint: str | None, outcomes: bool | None
) -> tuple[list[tuple[CohortKeys, Endpoint | None]], list[str]]:
    """The cohorts to read, each with the outcome to read for it; and notes."""
    offered = Counter(name for keys in cohorts for name in keys.endpoints)
    notes = []
    chosen: list[tuple[CohortKeys, Endpoint | None]]
    if endpoint is not None:
        if (name := folded(endpoint)) not in offered:
            remedy = f"Choose from {some(offered, 20)}" if offered else "Declare it as endpoints.NAME in the study file"
            raise InputError(f"No cohort has the endpoint {endpoint!r}. {remedy}.")
        if lacking := [keys.name for keys in cohorts if name not in keys.endpoints]:
            notes.append(f"Left out for lack of the endpoint {endpoint!r}: {some(lacking, 100)}.")
        chosen = [(keys, keys.endpoints[name]) for keys in cohorts if name in keys.endpoints]
    elif outcomes is not False and any(keys.endpoints and not keys.outcome for keys in cohorts):
        if outcomes and len(offered) > 1:
            raise InputError(f"The study has the endpoints {some(offered, 20)}. Choose one with --endpoint.")
        name = offered.most_common(1)[0][0]
        notes.append(f"The endpoint is {name!r}." + " --endpoint chooses another." * (len(offered) > 1))
        chosen = [(k, k.endpoints.get(name) if k.endpoints else k.outcome or Endpoint()) for k in cohorts]
    else:
        chosen = [(keys, keys.outcome or Endpoint()) for keys in cohorts]
    return [(keys, None if outcomes is False else own) for keys, own in chosen], notes


def _assemble(study: StudyKeys, entries: list[Entry], notes: list[str], inputs: dict[str, str]) -> Study:
    """Agree on the unit of time and on the clinical columns, and make the cohorts."""
    timed = [(entry.keys, outcome) for entry in entries if (outcome := entry.parts[0].outcome) is not None]
    unit = common_unit(study.time_unit, {keys.name: keys.time_unit for keys, _ in timed}, study.max_follow_up)
    for keys, outcome in timed:
        outcome["time"] = convert(outcome["time"], keys.time_unit, unit)
    declared = {keys.name for keys, _ in timed if keys.time_unit}
    check_units({keys.name: outcome["time"].to_numpy() for keys, outcome in timed}, declared, unit)
    undeclared = [entry for entry in entries if not entry.keys.time_unit]
    check_named_units({entry.keys.name: entry.time_columns for entry in undeclared}, unit)

    members = [(entry, part) for entry in entries for part in entry.parts]
    if repeated := [name for name, times in Counter(part.name for _, part in members).items() if times > 1]:
        raise InputError(f"split_by gives several cohorts the name {some(repeated)}. Make the values differ.")
    tables, clinical_notes = harmonised({part.name: part.clinical for _, part in members}, study.covariates)
    cohorts = []
    for (entry, part), table in zip(members, tables, strict=True):
        keys, shared = entry.keys, list(entry.notes)
        if part.outcome is not None and keys.time_unit not in (None, unit):
            shared.append(f"Times converted from {keys.time_unit} to {unit}.")
        if keys.split_by and part is entry.parts[0]:
            notes += [f"{keys.name}: {note}" for note in shared]
        named = set(map(folded, keys.outcome_columns))
        outcome_columns = [name for name in [*table.columns, *study.covariates] if folded(name) in named]
        cohorts.append(
            Cohort(
                part.name,
                part.matrix,
                **_clinical_and_outcome(table, part.outcome),
                patient=part.patient,
                layers=part.layers,
                note=keys.note,
                notes=part.notes if keys.split_by else shared + part.notes,
                outcome_columns=outcome_columns,
                reading=Reading(keys.scale or "log", part.missing_values),
            )
        )
    for cohort, (_, part) in zip(cohorts, members, strict=True):
        cohort.counts, cohort.imputed = part.counts, part.imputed
    return Study(
        cohorts,
        time_unit=unit,
        max_follow_up=study.max_follow_up,
        covariates=study.covariates,
        levels=study.levels,
        notes=notes + clinical_notes,
        inputs=inputs,
    )


def _clinical_and_outcome(table: pd.DataFrame, outcome: pd.DataFrame | None) -> dict[str, pd.DataFrame | pd.Series]:
    if outcome is None:  # a Cohort would take columns of these names for its outcome
        return {"clinical": table.drop(columns=["time", "event"], errors="ignore")}
    return {"clinical": table, **dict(outcome.items())}
