"""Study files."""

import hashlib
import tomllib
from pathlib import Path

import pandas as pd

from jointomics.io.atomic import PathLike
from jointomics.study.cohort import Cohort
from jointomics.study.study import Study


def example() -> Study:
    """Three breast cancer cohorts. GSE1992 records relapse-free survival, the others overall survival."""
    return read_study("example")


def example_folder() -> Path:
    """The wheel carries the example inside the package, and a checkout beside it."""
    package = Path(__file__).parents[1]
    return package / "_example" if (package / "_example").is_dir() else package.parent / "data" / "breast"


def read_study(source: PathLike, *, endpoint: str | None = None, outcomes: bool = True) -> Study:
    """Read a study file, or a folder that holds ``study.toml``."""
    path = example_folder() if source == "example" else Path(source)
    path = path / "study.toml" if path.is_dir() else path
    settings = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    cohorts = []
    inputs: dict[str, str] = {}
    for name, keys in settings.pop("cohorts").items():
        files = {key: path.parent / keys[key] for key in ("expression", "clinical")}
        files |= {layer: path.parent / file for layer, file in keys.get("layers", {}).items()}
        inputs |= {str(file): hashlib.sha256(file.read_bytes()).hexdigest() for file in files.values()}
        clinical = pd.read_csv(files.pop("clinical"), index_col=0)
        matrices = {key: pd.read_csv(file, sep="\t", index_col=0).T.dropna(axis=1) for key, file in files.items()}
        event = keys.get("event", "event")
        if "event_values" in keys:
            clinical[event] = clinical[event].isin(keys["event_values"]).where(clinical[event].notna())
        cohort = Cohort(
            name, matrices.pop("expression"), clinical, event=event, layers=matrices, note=keys.get("note", "")
        )
        if "split_by" in keys:
            groups = cohort.clinical.groupby(keys["split_by"]).indices
            cohorts += [cohort.subset(rows, str(value)) for value, rows in groups.items()]
        else:
            cohorts.append(cohort)
    return Study(cohorts, inputs=inputs, **settings)
