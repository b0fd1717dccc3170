"""R's serialised files, parsed by the rdata library into a tree of objects."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from jointomics.errors import InputError
from jointomics.io.files import WHOLE_FILE_BYTES, optional_library, whole_content

_RAW_VECTOR = 24  # R's code for the type
_ONE_AT_A_TIME = threading.Lock()  # warning filters are global


class RFile(NamedTuple):
    root: Any
    is_workspace: bool
    """True for the named objects of ``save``, and false for the single one of ``saveRDS``."""


_shared: list[dict[Path, RFile]] = []


@contextmanager
def sharing_workspaces() -> Iterator[None]:
    """Within this, a workspace that holds several cohorts is parsed once for all of them."""
    _shared.append({})
    try:
        yield
    finally:
        _shared.pop()


def parse_r_file(path: Path) -> RFile:
    with _ONE_AT_A_TIME, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="rdata")
        latest = _shared[-1] if _shared else {}
        if path not in latest:
            latest.clear()
            latest[path] = _parse(whole_content(path, WHOLE_FILE_BYTES))
        return latest[path]


def _parse(content: bytes) -> RFile:
    parser = optional_library("rdata", "rdata").parser
    is_workspace = content.startswith(b"RD")
    try:
        try:
            parsed = parser.parse_data(content, extension=".rda" if is_workspace else ".rds")
        except NotImplementedError as error:
            if "RAW" not in str(error):
                raise
            parsed = _parse_with_raw_vectors(content[5:] if is_workspace else content)
    except (NotImplementedError, RecursionError) as error:
        raise InputError(
            f"it is damaged, or holds something that only R can read ({error}). Save just the object that you need, "
            "with saveRDS."
        ) from error
    return RFile(parsed.object, is_workspace)


def _parse_with_raw_vectors(content: bytes) -> Any:
    """rdata stops at a raw vector, which any workspace may hold beside the data. This parser steps over them."""
    from rdata.parser import DEFAULT_ALTREP_MAP, RObject
    from rdata.parser._parser import parse_r_object_info
    from rdata.parser._xdr import ParserXDR

    if not content.startswith(b"X\n"):
        raise NotImplementedError("a raw vector in a file saved with ascii = TRUE")

    class RawSkippingParser(ParserXDR):
        def parse_R_object(self, references: Any = None, bytecode: Any = None, info_int: int | None = None) -> Any:
            start = self.file.tell()
            flags = self.parse_int() if info_int is None else 0
            if flags & 0xFF != _RAW_VECTOR:
                self.file.seek(start)
                return super().parse_R_object(references, bytecode, info_int)
            info = parse_r_object_info(flags)
            self.parse_string(self.parse_int())
            attributes = self.parse_R_object(references, bytecode) if info.attributes else None
            return RObject(info=info, value=None, attributes=attributes, tag=None)

    parser = RawSkippingParser(memoryview(content)[2:], expand_altrep=True, altrep_constructor_dict=DEFAULT_ALTREP_MAP)
    parsed = parser.parse_all()
    parser.check_complete()
    return parsed
