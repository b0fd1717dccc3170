"""run.json, which says what an analysis did and which files of its folder are its own."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

RECORD = "run.json"
FORMAT = 2


@dataclass(frozen=True, eq=False)
class RunRecord:
    """``files`` are names within the folder, the record's own among them."""

    path: Path
    analysis: str
    files: list[str]
    contents: dict[str, Any]

    @property
    def checksums(self) -> dict[str, str]:
        """Of the files as they were written. Format 1 has none."""
        checksums = self.contents.get("checksums")
        return checksums if isinstance(checksums, dict) else {}


def records_in(folder: Path) -> list[RunRecord]:
    """The record of each analysis that was saved there. A file that only has such a name is the user's."""
    records = []
    for path in [folder / RECORD, *sorted(folder.glob(f"*_{RECORD}"))]:
        if not path.is_file():
            continue
        try:
            contents = json.loads(path.read_bytes())
            files = [Path(name).name for name in contents["files"]]
            # A renamed copy does not list itself, and so claims nothing.
            if "jointomics" in contents["versions"] and path.name in files:
                records.append(RunRecord(path, str(contents["analysis"]), files, contents))
        except OSError, ValueError, KeyError, TypeError, RecursionError:
            continue
    return records
