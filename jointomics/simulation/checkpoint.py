"""The finished replicates of a simulation study, in a SQLite file that survives an interruption."""

import json
import sqlite3
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing, contextmanager
from typing import Any

import numpy as np

from jointomics.arrays import Floats
from jointomics.errors import InputError, some
from jointomics.io.atomic import PathLike, check_file

Key = tuple[int, int]
"""The numbers of a setting and a replicate."""

REVISION = 1
"""Raise this whenever the same settings give a replicate other numbers, so that old and new ones are never mixed."""

FIRST_RELEASE = {"revision": 1, "learners": ["signature"], "metrics": [], "shared_genes": "all"}
FIRST_RELEASE_GRID = {"distortion": 0.0, "confounding": 0.0, "platform": "log", "dispersion": 0.05}
"""What version 0.1.0 did, and had no setting for."""


class Checkpoint:
    """``settings`` are those of the run that began it."""

    def __init__(self, database: sqlite3.Connection, settings: Mapping[str, Any]) -> None:
        self._database = database
        self.settings = settings

    def finished(self) -> dict[Key, Floats]:
        rows = self._database.execute("SELECT setting, replicate, measures FROM replicates")
        return {(setting, replicate): np.frombuffer(values, "<f8") for setting, replicate, values in rows}

    def add(self, answers: Mapping[Key, Floats]) -> None:
        rows = [(*key, values.astype("<f8").tobytes()) for key, values in answers.items()]
        with self._database:
            self._database.executemany("INSERT OR IGNORE INTO replicates VALUES (?, ?, ?)", rows)


@contextmanager
def open_checkpoint(
    file: PathLike | None, settings: Mapping[str, Any], unstated: Collection[str] = ()
) -> Iterator[Checkpoint]:
    """Begin or resume. The ``unstated`` settings yield to the earlier run's. Without a file, nothing is kept."""
    text = json.dumps({**settings, "revision": REVISION})
    path = None if file is None else check_file(file)
    if path is not None:
        path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(":memory:" if path is None else path.absolute())) as database:
            earlier, now = _first_settings(database, text), json.loads(text)
            differing = [name for name in now if name not in unstated and earlier.get(name) != now[name]]
            if differing:
                raise InputError(
                    f"The checkpoint {str(path)!r} is from a run that differs in {some(differing)}. Restore "
                    "those, or name another file."
                )
            yield Checkpoint(database, earlier)
    except sqlite3.Error as error:
        raise InputError(f"Cannot use {str(path)!r} as a checkpoint: {error}. Name another file.") from error


def _first_settings(database: sqlite3.Connection, settings: str) -> dict[str, Any]:
    """Those that the file holds. An empty file is given these."""
    with database:
        database.execute("BEGIN IMMEDIATE")
        if not database.execute("SELECT 1 FROM sqlite_master").fetchone():
            database.execute("CREATE TABLE run (settings)")
            database.execute("CREATE TABLE replicates (setting, replicate, measures, PRIMARY KEY (setting, replicate))")
            database.execute("INSERT INTO run VALUES (?)", [settings])
    stored: dict[str, Any] = json.loads(database.execute("SELECT settings FROM run").fetchone()[0])
    if stored.get("version") == "0.1.0":
        stored |= FIRST_RELEASE | {"grid": [setting | FIRST_RELEASE_GRID for setting in stored["grid"]]}
    return stored
