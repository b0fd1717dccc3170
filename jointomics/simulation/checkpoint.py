"""The finished replicates of a simulation study, in a SQLite file that survives an interruption."""

import json
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from typing import Any

import numpy as np

from jointomics.arrays import Floats
from jointomics.errors import InputError, some
from jointomics.io.atomic import PathLike, check_file

Key = tuple[int, int]
"""The numbers of a setting and a replicate."""


class Checkpoint:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def finished(self) -> dict[Key, Floats]:
        rows = self._database.execute("SELECT setting, replicate, measures FROM replicates")
        return {(setting, replicate): np.frombuffer(values, "<f8") for setting, replicate, values in rows}

    def add(self, answers: Mapping[Key, Floats]) -> None:
        rows = [(*key, values.astype("<f8").tobytes()) for key, values in answers.items()]
        with self._database:
            self._database.executemany("INSERT OR IGNORE INTO replicates VALUES (?, ?, ?)", rows)


@contextmanager
def open_checkpoint(file: PathLike | None, settings: Mapping[str, Any]) -> Iterator[Checkpoint]:
    """Begin or resume. Without a file, nothing outlives the run."""
    path = None if file is None else check_file(file)
    if path is not None:
        path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(":memory:" if path is None else path.absolute())) as database:
            if differing := _differences(database, json.dumps(settings)):
                raise InputError(
                    f"The checkpoint {str(path)!r} is from a run that differs in {some(differing)}. Restore "
                    "those, or name another file."
                )
            yield Checkpoint(database)
    except sqlite3.Error as error:
        raise InputError(f"Cannot use {str(path)!r} as a checkpoint: {error}. Name another file.") from error


def _differences(database: sqlite3.Connection, settings: str) -> list[str]:
    with database:
        database.execute("BEGIN IMMEDIATE")
        if not database.execute("SELECT 1 FROM sqlite_master").fetchone():
            database.execute("CREATE TABLE run (settings)")
            database.execute("CREATE TABLE replicates (setting, replicate, measures, PRIMARY KEY (setting, replicate))")
            database.execute("INSERT INTO run VALUES (?)", [settings])
    earlier, now = json.loads(database.execute("SELECT settings FROM run").fetchone()[0]), json.loads(settings)
    return [name for name in now if earlier.get(name) != now[name]]
