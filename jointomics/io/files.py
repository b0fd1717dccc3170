"""Opening input files: compression, size limits, and errors that name the file."""

import bz2
import glob
import gzip
import hashlib
import importlib
import io
import lzma
import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from bs4 import UnicodeDammit

from jointomics.errors import InputError

MATRIX_BYTES = 16 * 10**9
WHOLE_FILE_BYTES = 4 * 10**9  # R data and workbooks, which their libraries hold in memory
TABLE_BYTES = 500 * 10**6
LINE_CHARACTERS = 32 * 10**6
LINES = 2_000_000
COLUMNS = 1_000_000
MATRIX_VALUES = 10**9
TABLE_CELLS = 50 * 10**6
# Real tables shrink 3 to 50 times, so a file that grows far more is refused long before the limits above.
EXPANSION = 200
EXPANSION_FREE_BYTES = 64 * 10**6

BLOCK_CHARACTERS = 1 << 22

_UNPACKERS: dict[bytes, Callable[[BinaryIO], Any]] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}


class Block(NamedTuple):
    """Whole lines of a text file, and the number of the first."""

    line: int
    text: str
    file_size: int = 0
    """The characters in the whole file, where they are known."""


def user_path(path: str | os.PathLike[str]) -> Path:
    """With ~ expanded. Unlike ``Path.expanduser``, it leaves a name such as Excel's ~$book.xlsx as it is."""
    return Path(os.path.expanduser(path))


def is_pattern(path: Path) -> bool:
    """Whether the path stands for many files. A file that has a wildcard in its name is just a file."""
    return any(wildcard in str(path) for wildcard in "*?") and not os.path.exists(path)


def matching_files(path: Path) -> list[Path]:
    """The files of a pattern such as counts/*.tsv, in the order of their paths. Any other path is its only file."""
    if not is_pattern(path):
        return [path]
    # Folders that exist are taken literally, so that a study may lie in one called "run [2]".
    root = next(folder for folder in path.parents if not is_pattern(folder))
    found = [root / name for name in glob.glob(str(path.relative_to(root)), root_dir=root, recursive=True)]
    files = sorted(file for file in found if file.is_file())
    if not files:
        raise InputError(f"{path}: no file matches this pattern. Check the folder and the ending.")
    return files


@contextmanager
def naming(place: object) -> Iterator[None]:
    """Put a file or cohort before the message of any input error."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from error


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Like ``naming``, for a file that must exist. Failures to read it become input errors."""
    with naming(path):
        try:
            if "\0" in str(path) or not path.is_file():
                raise InputError("this is not a file." if path.exists() else "there is no such file. Check the path.")
            yield
        except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
            if isinstance(error, OSError) and error.errno:
                raise InputError(f"it cannot be read: {error.strerror}.") from error
            raise damaged(error) from error


def damaged(cause: object) -> InputError:
    return InputError(f"the file is cut short or corrupt ({str(cause)[:200].strip()}). Download or export it again.")


@contextmanager
def library_errors() -> Iterator[None]:
    """Readers of binary formats fail on damaged files with exceptions of any class."""
    try:
        yield
    except InputError, KeyboardInterrupt, SystemExit:
        raise
    except BaseException as error:  # a panic in Rust is not even an Exception
        raise damaged(str(error) or type(error).__name__) from error


def optional_library(module: str, package: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(f"reading this format needs {package}. Install it with: pip install {package}") from error


def within(amount: int, limit: int, what: str) -> None:
    if amount > limit:
        raise InputError(f"it has over {limit:,} {what}, which is the limit. Split it, or keep only what is needed.")


def check_shape(rows: int, columns: int, values: int = MATRIX_VALUES) -> None:
    within(rows, LINES, "rows")
    within(columns, COLUMNS, "columns")
    within(rows * columns, values, "values")


def check_unpacked(unpacked: int, packed: int, limit: int) -> None:
    within(unpacked, limit, "bytes when unpacked")
    if unpacked > max(EXPANSION_FREE_BYTES, EXPANSION * packed):
        raise InputError(
            f"it unpacks to over {EXPANSION} times its size, which is the limit. If it is real, unpack it first."
        )


class _Metered(io.RawIOBase):
    """A stream that is checked against the limits while it is unpacked."""

    def __init__(self, unpacked: Any, packed: BinaryIO, limit: int) -> None:
        self._unpacked, self._packed, self._limit = unpacked, packed, limit

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size: int = self._unpacked.readinto(buffer)
        check_unpacked(self._unpacked.tell(), self._packed.tell(), self._limit)
        return size

    def readall(self) -> bytes:
        """In large steps; the inherited method takes a few kilobytes at a time."""
        content = io.BytesIO()
        while chunk := self.read(BLOCK_CHARACTERS):
            content.write(chunk)
        return content.getvalue()


@contextmanager
def open_bytes(path: Path, limit: int) -> Iterator[BinaryIO]:
    """The file's content. Compression is told from the first bytes, since R's files have no suffix for it."""
    within(path.stat().st_size, limit, "bytes")
    with open(path, "rb") as packed:
        for magic, unpack in _UNPACKERS.items():
            if packed.peek(len(magic)).startswith(magic):
                with unpack(packed) as unpacked:
                    yield io.BufferedReader(_Metered(unpacked, packed, limit))
                return
        yield packed


def whole_content(path: Path, limit: int) -> bytes:
    with open_bytes(path, limit) as stream:
        return stream.read()


def first_bytes(path: Path) -> bytes:
    with open_bytes(path, MATRIX_BYTES) as stream:
        return stream.read(4096)


def decoded(content: bytes) -> str:
    """UTF-16 is told by its byte order mark, and what is not valid UTF-8 is Windows-1252."""
    return UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""


def text_blocks(path: Path, limit: int) -> Iterator[Block]:
    """The text in blocks of whole lines, with any kind of line end as a newline."""
    text = decoded(whole_content(path, limit))
    if "\0" in text:
        raise InputError("it holds zero bytes, so it is corrupt or not text. Export it again as UTF-8.")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    start, line = 0, 1
    while start < len(text):
        end = text.find("\n", start + BLOCK_CHARACTERS) + 1 or len(text)
        within(end - start - BLOCK_CHARACTERS, LINE_CHARACTERS, "characters in one line")
        block = Block(line, text[start:end], len(text))
        line += block.text.count("\n")
        within(line - 1, LINES, "lines")
        yield block
        start = end


def checksum(path: Path) -> str:
    with reading(path), open(path, "rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
