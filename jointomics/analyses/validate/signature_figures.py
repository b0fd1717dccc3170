"""Saving a signature with its figures beside it: model.json gets model_nomogram.pdf.

The user never names the figures. So the signature records their checksums, and only a figure that the earlier
signature of that name lists, unchanged, is ever replaced or removed.
"""

import hashlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from jointomics.analyses.validate.signature import Signature
from jointomics.analyses.validate.signature_file import read_signature, write_signature
from jointomics.engine.result import FIGURE_FORMATS
from jointomics.errors import InputError, some
from jointomics.io.atomic import PathLike, check_file, replacing_files
from jointomics.io.files import checksum

KINDS = ("weights", "cox", "nomogram")


def check_signature_files(file: PathLike, formats: Sequence[str], inputs: Iterable[PathLike]) -> Path:
    """Refuse now whatever ``write_with_figures`` could refuse after the work."""
    inputs = list(inputs)
    path = check_file(file, inputs)
    in_the_way = [check_file(figure, inputs).name for figure in _present_figures(path, formats)]
    foreign = sorted(set(in_the_way) - _earlier_figures(path))
    if foreign:
        raise InputError(
            f"The folder {str(path.parent)!r} holds {some(foreign)}, which fit did not write with {path.name} or which "
            "changed since, and would be overwritten. Choose another --out, or move that away."
        )
    return path


def write_with_figures(
    signature: Signature, file: PathLike, formats: Sequence[str], horizon: Sequence[float] | None
) -> list[str]:
    """Write all or nothing, and return the figures' names. Those of the earlier model go, since they would mislead."""
    path, images = check_signature_files(file, formats, signature.inputs), {}
    if formats:
        from jointomics.analyses.validate.signature_plots import signature_panels
        from jointomics.report.figures import drawn

        for panel in signature_panels(signature, horizon):
            for suffix, image in drawn(panel, formats).items():
                images[_figure(path, panel.description, suffix).name] = image
        checksums = [hashlib.sha256(image).hexdigest() for image in images.values()]
        signature = replace(signature, training={**signature.training, "figures": checksums})
    with replacing_files(path.parent, _earlier_figures(path)) as scratch:
        write_signature(signature, scratch / path.name)
        for name, image in images.items():
            (scratch / name).write_bytes(image)
    return list(images)


def _figure(path: Path, kind: str, suffix: str) -> Path:
    return path.with_name(f"{path.stem}_{kind}.{suffix}")


def _present_figures(path: Path, formats: Iterable[str]) -> list[Path]:
    figures = [_figure(path, kind, suffix) for suffix in formats for kind in KINDS]
    return [figure for figure in figures if figure.exists()]


def _earlier_figures(path: Path) -> set[str]:
    present = [figure for figure in _present_figures(path, FIGURE_FORMATS) if figure.is_file()]
    if present:
        with suppress(InputError):  # no signature is there, and so none of the figures is ours
            checksums = read_signature(path).training.get("figures")
            if isinstance(checksums, list):
                return {figure.name for figure in present if checksum(figure) in checksums}
    return set()
