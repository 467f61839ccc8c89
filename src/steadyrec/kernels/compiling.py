"""The one way that a function becomes a kernel."""

import functools
import inspect
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

import numba
from numba.core import caching, event

from steadyrec.progress import notes

# Enough freedom to vectorise sums, while NaN and infinity keep their meaning.
FAST_MATH = {"reassoc", "contract", "nsz", "arcp", "afn"}


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on first call, serial and without the GIL: Numba's own threading breaks after a fork or on re-entry."""
    _name_after_callees(function)
    compiled = numba.njit(nogil=True, fastmath=FAST_MATH, error_model="numpy", no_cfunc_wrapper=True)(function)
    try:
        compiled._cache = _Cache(function)
    except RuntimeError:
        notes.debug("No writable cache folder: %s is compiled anew in each process.", function.__name__)
    return cast(Function, compiled)


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    """Numba's own ends the program when the disk is full."""

    def save_overload(self, sig: Any, data: Any) -> None:
        try:
            super().save_overload(sig, data)
        except OSError as error:
            notes.debug("Cannot cache %s: %s.", self._name, error.strerror)
            # The index is written first, and may now lead to the code of an older version.
            with suppress(OSError):
                Path(self._cache_file._index_path).unlink()


def _name_after_callees(function: Callable[..., Any]) -> None:
    """Numba files a cached kernel under its name, and checks only its own source file for changes.

    So that an upgrade cannot leave old code inlined, the name gets a checksum of the other files that it may call into.
    """
    imported = (inspect.unwrap(value) for value in function.__globals__.values() if _is_compiled(value))
    sources = sorted(
        (inspect.getfile(each), each.__qualname__) for each in imported if each.__module__ != function.__module__
    )
    if sources:
        checksum = zlib.crc32(b"".join(Path(file).read_bytes() + name.encode() for file, name in sources))
        function.__qualname__ += f"_{checksum:08x}"


def _is_compiled(value: object) -> bool:
    return type(value).__module__.startswith("numba.") and hasattr(value, "__wrapped__")


@functools.cache
def _announce_compiling() -> None:
    notes.info("Compiling kernels for this machine. Later runs start faster.")


class _CompileListener(event.Listener):  # type: ignore[misc]
    def on_start(self, started: Any) -> None:
        if str(started.data["dispatcher"].py_func.__module__).startswith("steadyrec."):
            _announce_compiling()

    def on_end(self, ended: Any) -> None:
        """Only the start is news."""


event.register("numba:compile", _CompileListener())
