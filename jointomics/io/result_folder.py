"""The one writer of result folders. It replaces only what the same analysis wrote there before."""

import json
from collections.abc import Callable, Iterable, Mapping
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import numpy as np

from jointomics.errors import InputError, some
from jointomics.io.atomic import PathLike, check_folder, replacing_files, require_replaceable
from jointomics.io.files import checksum
from jointomics.io.run_records import FORMAT, RECORD, RunRecord, records_in

Writer = Callable[[Path], object]


class ResultFolder:
    """Where another analysis has a file of the same name, ours is called ANALYSIS_NAME, as in classify_report.html."""

    def __init__(self, folder: PathLike, analysis: str, inputs: Iterable[PathLike] = ()) -> None:
        self.path = check_folder(folder)
        self._analysis = analysis
        self._inputs = list(inputs)
        self._earlier: list[RunRecord] = []
        self._of_others: set[str] = set()
        for record in records_in(self.path):
            if record.analysis == analysis:
                self._earlier.append(record)
            else:
                self._of_others.update(record.files)

    def file_name(self, name: str) -> str:
        if name in self._of_others:
            return f"{self._analysis.replace('-', '_')}_{name}"
        return name

    def check(self, patterns: Iterable[str]) -> None:
        """Refuse if writing files of these names, or removing the earlier run's, would lose something."""
        present = [path.name for path in self.path.glob("*") if path.name not in self._of_others]
        wanted = [self.file_name(pattern) for pattern in (*patterns, RECORD)]
        # Without regard to letter case, which the file systems of macOS and Windows ignore.
        in_the_way = [name for name in present if any(fnmatch(name.lower(), pattern.lower()) for pattern in wanted)]
        ours = self._unchanged_files()
        for name in {*in_the_way, *ours}:
            require_replaceable(self.path / name, self._inputs)
        foreign = sorted(set(in_the_way) - ours)
        if foreign:
            raise InputError(
                f"The folder {str(self.path)!r} holds {some(foreign)}, which {self._analysis} did not write or which "
                "changed since, and would be overwritten. Choose another folder, or move that away."
            )

    def _unchanged_files(self) -> set[str]:
        """A result that the user has edited since is theirs."""
        names = set()
        for record in self._earlier:
            for name in record.files:
                path = self.path / name
                if path.is_file() and (name not in record.checksums or record.checksums[name] == checksum(path)):
                    names.add(name)
        return names - self._of_others

    def write(self, writers: Mapping[str, Writer], record: Mapping[str, Any]) -> None:
        """Write each named file and the record, and remove the earlier run's: all of that, or none of it."""
        self.check(writers)
        with replacing_files(self.path, self._unchanged_files()) as scratch:
            checksums = {}
            for name, write in writers.items():
                path = scratch / self.file_name(name)
                write(path)
                checksums[path.name] = checksum(path)
            contents = {
                "format": FORMAT,
                "analysis": self._analysis,
                **record,
                "files": [*checksums, self.file_name(RECORD)],
                "checksums": checksums,
            }
            text = json.dumps(contents, indent=2, ensure_ascii=False, default=_plain)
            (scratch / self.file_name(RECORD)).write_text(text + "\n", encoding="utf-8")


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    return str(value)
