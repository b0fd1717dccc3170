"""The one way to compile a hot loop: serial, without the GIL, and cached where a folder is writable."""

import logging
from collections.abc import Callable
from typing import Any, cast

import numba
from numba.core import event


def _compile[Function: Callable[..., Any]](function: Function, **options: Any) -> Function:
    dispatcher = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(function)
    try:
        dispatcher.enable_caching()
    except RuntimeError:  # numba found no writable folder
        _NOTICE.cached = False
    return cast(Function, dispatcher)


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile with sums in the written order. Kernels that call each other must share a file."""
    return _compile(function, fastmath={"contract"})


def inner_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """As ``kernel``, but only for other kernels to call, which spares compiling a way in from Python."""
    return _compile(function, fastmath={"contract"}, no_cpython_wrapper=True)


def reduction_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile with freedom to reorder sums, so that they vectorise."""
    return _compile(function, fastmath={"contract", "reassoc"})


def inline_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile into each caller, so that the caller's loop still vectorises."""
    return _compile(function, fastmath={"contract"}, inline="always")


class _CompileNotice(event.Listener):
    """Explains the wait, the first time that one of our kernels is not found in the cache."""

    said = False
    cached = True

    def on_start(self, compiling: Any) -> None:
        if not self.said and compiling.data["dispatcher"].py_func.__module__.startswith("jointomics."):
            self.said = True
            logging.getLogger("jointomics").warning(
                "Compiling kernels for this machine. %s",
                "This happens once."
                if self.cached
                else "No folder is writable, so this happens at every start: set NUMBA_CACHE_DIR to keep them.",
            )

    def on_end(self, compiling: Any) -> None:
        """Nothing to say afterwards."""


def kernels_are_kept() -> bool:
    """False if numba found no folder for its cache."""
    return _NOTICE.cached


_NOTICE = _CompileNotice()
event.register("numba:compile", _NOTICE)
