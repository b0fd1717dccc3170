"""A study without a study file: a folder of NAME_expression.* and NAME_clinical.* pairs."""

import re
from pathlib import Path

from jointomics.errors import InputError, some
from jointomics.io.cells import clean
from jointomics.io.files import naming
from jointomics.io.study_keys import CohortKeys, StudyKeys
from jointomics.preprocess.labels import folded

_PAIRED = re.compile(r"([^.~].*)_(expression|clinical)(?:\.[^_]*)?", re.IGNORECASE)  # not hidden or lock files


def keys_of_folder(folder: Path) -> StudyKeys:
    names: dict[str, str] = {}
    files: dict[str, dict[str, Path]] = {}
    with naming(folder):
        try:
            paths = sorted(folder.iterdir())
        except OSError as error:
            raise InputError(f"it cannot be read: {error.strerror}.") from error
        for path in paths:
            found = _PAIRED.fullmatch(path.name)
            if found:
                name, role = clean(found[1]), found[2].lower()
                pair = files.setdefault(names.setdefault(folded(name), name), {})
                if role in pair:
                    raise InputError(f"both {pair[role].name} and {path.name} fit the cohort {name!r}. Remove one.")
                pair[role] = path
        if not files:
            raise InputError("it holds no study.toml, and no files named NAME_expression.* and NAME_clinical.*.")
        alone = [pair["clinical"].name for pair in files.values() if "expression" not in pair]
        if alone:
            raise InputError(f"{some(alone)} has no NAME_expression.* beside it. Add the matrix, or remove the table.")
    return StudyKeys([CohortKeys(name, pair.pop("expression"), list(pair.values())) for name, pair in files.items()])
