"""Files are written whole or not at all, and a failure leaves earlier ones untouched."""

import os
import shutil
import stat
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from jointomics.errors import InputError
from jointomics.io.files import user_path
from jointomics.io.run_records import records_in

PathLike = str | os.PathLike[str]

ANY_WRITER = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH
SCRATCH_PREFIX = ".jointomics-"
LOCK, NEW, OLD, PLACING = "lock", "new", "old", "placing"
"""Inside a scratch folder: the writer's lock, its files, those they replace, and a mark that all those are out."""


def check_folder(folder: PathLike) -> Path:
    """Refuse a folder that could not be written, before any work is done; and clear up after any killed writer."""
    path = user_path(folder)
    with _explained(path):
        existing = next(place for place in (path, *path.parents) if os.path.lexists(place))
        if not existing.is_dir():
            raise InputError(f"Cannot write to {str(path)!r}: {str(existing)!r} is not a folder. Choose another place.")
        os.rmdir(tempfile.mkdtemp(prefix=SCRATCH_PREFIX, dir=existing))
        for scratch in path.glob(f"{SCRATCH_PREFIX}*"):
            _clear_if_abandoned(scratch)
    return path


def check_file(file: PathLike, inputs: Iterable[PathLike] = ()) -> Path:
    """Likewise for one file that the user named. It may exist, but not as an input or among an analysis's results."""
    path = user_path(file)
    check_folder(path.parent)
    require_replaceable(path, inputs)
    if path.exists():
        for record in records_in(path.parent):
            if path.name in record.files:
                raise InputError(
                    f"{str(path)!r} is one of the results of {record.analysis}, and would be overwritten. "
                    "Name another file."
                )
    return path


def check_page(file: PathLike, inputs: Iterable[PathLike] = ()) -> Path:
    """Likewise for a report."""
    path = check_file(file, inputs)
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The report is a web page, so its name must end with .html, unlike {path.name!r}.")
    return path


def require_replaceable(path: Path, inputs: Iterable[PathLike] = ()) -> None:
    with _explained(path):
        if not path.exists():
            return
        if not path.is_file():
            raise InputError(f"Cannot write the file {str(path)!r}: that is a folder or a device. Name a file.")
        if any(os.path.exists(source) and path.samefile(source) for source in map(user_path, inputs)):
            raise InputError(f"{str(path)!r} is one of the inputs, and would be overwritten. Write somewhere else.")
        if not path.stat().st_mode & ANY_WRITER:  # a rename would replace it all the same
            raise InputError(f"{str(path)!r} is read-only, and would be overwritten. Write somewhere else.")


@contextmanager
def replacing_files(folder: PathLike, outdated: Iterable[str] = ()) -> Iterator[Path]:
    """Yield an empty folder, whose files then replace their namesakes in ``folder`` together.

    The files named in ``outdated`` are removed in the same step. Any others are left alone.
    """
    target = check_folder(folder)
    with _explained(target):
        target.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=SCRATCH_PREFIX, dir=target) as name, FileLock(Path(name, LOCK)):
            scratch = Path(name)
            (scratch / OLD).mkdir()
            (scratch / NEW).mkdir()
            yield scratch / NEW
            _swap(target, scratch, outdated)


@contextmanager
def replacing_file(file: PathLike, inputs: Iterable[PathLike] = ()) -> Iterator[Path]:
    """Yield a path of the same name to write to, which then takes the place of ``file``."""
    path = check_file(file, inputs)
    with replacing_files(path.parent) as scratch:
        yield scratch / path.name


def _swap(target: Path, scratch: Path, outdated: Iterable[str]) -> None:
    new, old = scratch / NEW, scratch / OLD
    written = sorted(path.name for path in new.iterdir())
    for name in written:
        require_replaceable(target / name)
        with open(new / name, "rb+") as stream:
            os.fsync(stream.fileno())  # a full disk may only show here
        if (target / name).exists():
            shutil.copymode(target / name, new / name)  # a private table of patients stays private
    replaced = [name for name in {*written, *outdated} if (target / name).is_file()]
    try:
        if len({*written, *replaced}) > 1:  # one rename alone is atomic
            for name in replaced:
                os.replace(target / name, old / name)
            (scratch / PLACING).touch()
        for name in written:
            os.replace(new / name, target / name)
    except BaseException:
        for name in written:
            if name not in replaced and not (new / name).exists():
                (target / name).unlink()
        for path in old.iterdir():
            os.replace(path, target / path.name)
        raise


def _clear_if_abandoned(scratch: Path) -> None:
    """A killed writer leaves patients' tables in a hidden folder. If it was midway, one whole set is put in place."""
    if not (scratch / NEW).is_dir():  # its writer may not have taken the lock yet
        return
    # A living writer holds the lock, which times out at once. Another user's folder is not ours to clear.
    with suppress(OSError):
        with FileLock(scratch / LOCK, timeout=0):
            whole = scratch / (NEW if (scratch / PLACING).exists() else OLD)
            for path in whole.glob("*"):
                if not os.path.lexists(scratch.parent / path.name):
                    os.replace(path, scratch.parent / path.name)
        shutil.rmtree(scratch)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write to {str(path)!r}: {error.strerror or error}. Earlier results are untouched. "
            "Choose another place, or free some space."
        ) from error
