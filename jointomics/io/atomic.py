"""Files are written whole or not at all, and a failure leaves earlier ones untouched."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from jointomics.errors import InputError
from jointomics.io.files import user_path

PathLike = str | os.PathLike[str]


def check_folder(folder: PathLike) -> Path:
    """Refuse a folder that could not be written, before any work is done. Nothing is left behind."""
    path = user_path(folder)
    with _explained(path):
        existing = next(p for p in (path, *path.parents) if os.path.lexists(p))
        if not existing.is_dir():
            raise InputError(f"Cannot write to {str(path)!r}: {str(existing)!r} is not a folder. Choose another place.")
        os.rmdir(tempfile.mkdtemp(prefix=".jointomics-", dir=existing))
    return path


def check_file(file: PathLike, inputs: Iterable[PathLike] = ()) -> Path:
    """Likewise for one file, which must not be one of the ``inputs``."""
    path = user_path(file)
    check_folder(path.parent)
    with _explained(path):
        if path.exists() and not path.is_file():
            raise InputError(f"Cannot write the file {str(path)!r}: that is a folder or a device. Name a file.")
        if path.exists() and any(os.path.exists(source) and path.samefile(source) for source in inputs):
            raise InputError(f"{str(path)!r} is one of the inputs, and would be overwritten. Name another file.")
    return path


@contextmanager
def replacing_files(folder: PathLike, outdated: Iterable[str] = ()) -> Iterator[Path]:
    """Yield an empty folder, whose files then replace their namesakes in ``folder`` together.

    The files named in ``outdated`` are removed in the same step. Any others are left alone.
    """
    target = check_folder(folder)
    with _explained(target):
        target.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".jointomics-", dir=target) as scratch:
            new, old = Path(scratch, "new"), Path(scratch, "old")
            new.mkdir()
            old.mkdir()
            yield new
            _swap(target, new, old, outdated)


@contextmanager
def replacing_file(file: PathLike) -> Iterator[Path]:
    """Yield a path of the same name to write to, which then takes the place of ``file``."""
    path = check_file(file)
    with replacing_files(path.parent) as scratch:
        yield scratch / path.name


def _swap(target: Path, new: Path, old: Path, outdated: Iterable[str]) -> None:
    written = sorted(path.name for path in new.iterdir())
    for name in written:
        check_file(target / name)
        with open(new / name, "rb+") as stream:
            os.fsync(stream.fileno())  # a full disk may only show here
    replaced = [name for name in {*written, *outdated} if (target / name).is_file()]
    try:
        for name in replaced if len({*written, *replaced}) > 1 else []:  # one rename alone is atomic
            os.replace(target / name, old / name)
        for name in written:
            os.replace(new / name, target / name)
    except BaseException:
        for name in written:
            if name not in replaced and not (new / name).exists():
                (target / name).unlink()
        for path in old.iterdir():
            os.replace(path, target / path.name)
        raise


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write to {str(path)!r}: {error.strerror or error}. Earlier results are untouched. "
            "Choose another place, or free some space."
        ) from error
