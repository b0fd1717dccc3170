"""From a study file or folder to a ``Study``."""

import os
from contextlib import suppress
from pathlib import Path

from jointomics.errors import InputError, some
from jointomics.io.atomic import PathLike
from jointomics.io.endpoints import choose_endpoints
from jointomics.io.files import user_path
from jointomics.io.formats.r_data import sharing_workspaces
from jointomics.io.gate import Entry, Purpose, pass_gate
from jointomics.io.in_memory import Cohort, Study, checksums
from jointomics.io.study_folder import keys_of_folder
from jointomics.io.study_keys import CohortKeys, Endpoint, StudyKeys, read_study_keys
from jointomics.parallel.threads import in_threads
from jointomics.preprocess.agreement import agree, require_covariates
from jointomics.preprocess.problems import Problems


def example() -> Study:
    """Three breast cancer cohorts. GSE1992 records relapse-free survival, the others overall survival.

    Returns
    -------
    Study
        With times in months.
    """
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

    Raises
    ------
    InputError
        With all the problems that could be found, in every cohort.

    Examples
    --------
    >>> import jointomics as jo
    >>> jo.read_study("example").names
    ['GSE1992', 'GSE3143', 'GSE4335']
    """
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            f"A study is a path or a Study, not a {type(source).__name__}. For data in memory, use "
            "Study([Cohort(name, expression, clinical), ...])."
        )
    path = example_folder() if source == "example" else user_path(source)
    study, study_file = _keys(path)
    chosen, notes = choose_endpoints(study.cohorts, endpoint, outcomes)
    optional = outcomes is None and endpoint is None

    def read(task: tuple[CohortKeys, Endpoint | None]) -> Entry:
        keys, outcome = task
        return pass_gate(keys, Purpose(outcome, optional, study.covariates))

    with sharing_workspaces():
        entries = list(in_threads(read, chosen))
    problems = Problems()
    for entry in entries:
        problems.add(entry.problems, f"Cohort {entry.keys.name!r}")
        notes += [f"{entry.keys.name}: {note}" for note in entry.notes]
    empty = [entry.keys.name for entry in entries if not entry.cohorts and not entry.problems]
    if empty:
        with problems.gathered():
            if endpoint is None or len(empty) == len(entries):
                raise InputError(f"No patient of {some(empty)} has both a time and an event. Check those two keys.")
            notes.append(f"Left out, since no patient has the endpoint {endpoint!r}: {some(empty, 100)}.")
    if problems:  # there will be no study, but its checks across cohorts may have more to say
        charts = [chart for entry in entries for chart in entry.charts]
        agree(charts, study.time_unit, study.max_follow_up, study.covariates, problems)
        if all(entry.charts for entry in entries):
            require_covariates(charts, study.covariates, problems)
        problems.stop_if_any()
    return Study(
        [Cohort.of_data(cohort) for entry in entries for cohort in entry.cohorts],
        time_unit=study.time_unit,
        max_follow_up=study.max_follow_up,
        covariates=study.covariates,
        levels=study.levels,
        gene_ids=study.gene_ids,
        gene_table=study.gene_table,
        notes=notes,
        inputs=_inputs(study, study_file, [keys for keys, _ in chosen]),
    )


def _keys(path: Path) -> tuple[StudyKeys, list[Path]]:
    """The keys, and the study file if there is one."""
    if os.path.isdir(path) and not os.path.lexists(path / "study.toml"):
        return keys_of_folder(path), []
    file = path / "study.toml" if os.path.isdir(path) else path
    return read_study_keys(file), [file]


def _inputs(study: StudyKeys, study_file: list[Path], read: list[CohortKeys]) -> dict[str, str]:
    """Every file that the study names, so that no result can overwrite one."""
    inputs = checksums([*study_file, *(file for keys in read for file in keys.files)])
    unread = [file for keys in study.cohorts if keys not in read for file in keys.files]
    for file in unread:
        with suppress(InputError):  # a cohort that is left out need not be on this machine
            if str(file) not in inputs:
                inputs |= checksums([file])
    return inputs
