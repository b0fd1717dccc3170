"""A study as a folder of plain files that ``read_study`` reads back exactly."""

import hashlib
import re
from collections.abc import Container
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import tomli_w

from jointomics.errors import InputError, some
from jointomics.io.atomic import PathLike, check_file, replacing_files
from jointomics.io.files import checksum, user_path
from jointomics.io.in_memory import Study
from jointomics.io.matrix_writer import writer_for
from jointomics.io.result_tables import write_table
from jointomics.preprocess.scale import COUNTS, log_counts_per_million
from jointomics.study.cohort import CohortData

STUDY_FILE, TRUTH_FILE = "study.toml", "truth.tsv"
COMPETING = 2
"""The status of a competing event in a written table."""
HEADING = "# Written by jointomics. Writing another study to this folder replaces these files:\n# "
LISTED_FILE = re.compile(r"(?<!\S)([\w-]+\.(?:tsv|csv|toml))(?: ([0-9a-f]{64}))?(?!\S)")


def write_study(study: Study, folder: PathLike) -> Path:
    """Write ``study.toml``, each cohort's matrices and clinical table, and a simulated study's ``truth.tsv``.

    Either all files are written or none. A study that this function wrote there earlier is replaced; any other
    file in the way, or one that was edited since, is an error.

    Parameters
    ----------
    study
        Any study. Its matrices are written as they are analysed, logged and imputed; or as the counts that give
        just those values.
    folder
        It is made if need be.

    Returns
    -------
    pathlib.Path
        The study file.
    """
    target = user_path(folder)
    earlier, taken = _earlier_files(target), set[str]()
    with replacing_files(target, earlier) as scratch:
        cohorts = {cohort.name: _write_cohort(cohort, study.time_unit, scratch, taken) for cohort in study}
        if study.truth is not None:
            write_table(study.truth, scratch / TRUTH_FILE)
        shared = {key: getattr(study, key) for key in ("time_unit", "max_follow_up", "covariates", "levels")}
        shared["gene_ids"] = study.gene_matching.gene_ids
        written = [STUDY_FILE, *sorted(path.name for path in scratch.iterdir())]
        settings = tomli_w.dumps(_set({**shared, "cohorts": cohorts}))
        checksums = [_checksum_of_text(settings), *(checksum(scratch / name) for name in written[1:])]
        listed = "\n# ".join(f"{name} {digest}" for name, digest in zip(written, checksums, strict=True))
        (scratch / STUDY_FILE).write_text(f"{HEADING}{listed}\n\n{settings}", "utf-8")
        for name in (*written, *earlier):
            check_file(target / name, study.inputs)
        foreign = [name for name in written if name not in earlier and (target / name).exists()]
        if foreign:
            raise InputError(
                f"Writing the study to {str(target)!r} would overwrite {some(foreign)}, which jointomics did not "
                "write or which changed since. Choose another folder."
            )
    return target / STUDY_FILE


def _write_cohort(cohort: CohortData, time_unit: str | None, folder: Path, taken: set[str]) -> dict[str, Any]:
    """Returns the cohort's keys in the study file."""

    def file(kind: str, suffix: str) -> str:
        stem = _unused(re.sub(r"[^A-Za-z0-9_-]", "_", f"{cohort.name[:80]}_{kind[:80]}"), taken)
        taken.add(stem.lower())
        return stem + suffix

    def matrix(kind: str, values: pd.DataFrame) -> str:
        name = file(kind, ".tsv")
        writer_for(name)(values, folder / name)
        return name

    table, columns = _clinical_table(cohort)
    keys: dict[str, Any] = {"scale": "log"}
    counts = _whole_counts(cohort)
    if counts is None:
        keys["expression"] = matrix("expression", cohort.expression)
    else:
        keys |= {"expression": matrix("expression", counts), "scale": COUNTS}
    if table.shape[1] > 1:
        keys["clinical"] = file("clinical", ".csv")
        write_table(table, folder / keys["clinical"])
        keys |= columns
    layers = {name: matrix(name, layer.frame()) for name, layer in cohort.layers.items()}
    if cohort.outcome is not None:
        keys["time_unit"] = time_unit
    return _set({**keys, "gene_ids": cohort.gene_ids, "note": cohort.note, "layers": layers}) | _settled(cohort)


def _whole_counts(cohort: CohortData) -> pd.DataFrame | None:
    """The counts, if the matrix follows from them alone: it does not once rows were merged, dropped or imputed."""
    if cohort.counts is None or (cohort.counts.values % 1).any():
        return None
    values = cohort.counts.values.astype(np.float64)
    log_counts_per_million(values)
    if not np.allclose(values, cohort.matrix.values, rtol=0, atol=1e-12):
        return None
    return cohort.counts.frame().astype(np.int64)


def _settled(cohort: CohortData) -> dict[str, Any]:
    """The keys that keep the gate from stopping at, or changing, what it has let through once."""
    keys: dict[str, Any] = {"all_samples": True, "missing_values": []}
    if cohort.reading.confirm:
        keys["confirm"] = list(cohort.reading.confirm)
    if cohort.outcome is not None and cohort.outcome.competing is not None:
        keys["competing_values"] = [COMPETING]
    return keys


def _clinical_table(cohort: CohortData) -> tuple[pd.DataFrame, dict[str, str]]:
    """With the outcome as analysed in place of the columns that it came from, and the column of each key."""
    rest = cohort.clinical.drop(columns=list(cohort.outcome_columns), errors="ignore")
    roles = {"sample": cohort.samples.to_series()}
    if cohort.outcome is not None:
        roles |= {"time": cohort.time, "event": cohort.event + COMPETING * cohort.outcome.other_cause}
    if cohort.patient is not None:
        roles["patient"] = cohort.patient
    columns = {role: _unused(role, {str(name).lower() for name in rest.columns}) for role in roles}
    return pd.DataFrame(roles).rename(columns=columns).join(rest), columns


def _unused(name: str, taken: Container[str]) -> str:
    """Some file systems, and the reader of columns, ignore letter case."""
    free, number = name, 1
    while free.lower() in taken:
        number += 1
        free = f"{name}_{number}"
    return free


def _set(keys: dict[str, Any]) -> dict[str, Any]:
    """Without the keys that have no value."""
    return {key: value for key, value in keys.items() if value}


def _earlier_files(folder: Path) -> list[str]:
    """Those that the heading of the folder's study file lists. One that the user has edited since is theirs."""
    try:
        text = (folder / STUDY_FILE).read_text("utf-8")
    except OSError, ValueError:
        return []
    if not text.startswith(HEADING):
        return []
    listed, _, settings = text.removeprefix(HEADING).partition("\n\n")
    names = []
    for name, digest in LISTED_FILE.findall(listed):
        if (folder / name).is_file():
            found = _checksum_of_text(settings) if name == STUDY_FILE else checksum(folder / name)
            if digest in ("", found):  # 0.1.0 listed no checksums
                names.append(name)
    return names


def _checksum_of_text(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
