"""The decorators that every compiled function uses."""

import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from rejudge._runtime.progress import announce, visible

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first use, release the GIL, and keep the machine code on disk."""
    return _compiled(function)


def vector_kernel(function: Function) -> Function:
    """As `kernel`, but sums may be reordered and fused so that loops vectorise."""
    return _compiled(function, fastmath={"reassoc", "contract", "arcp", "nsz"})


def _compiled(function: Function, **options: Any) -> Function:
    options.update(nogil=True, error_model="numpy")
    # Numba names its cache files after the function and notices a change only in the function's
    # own file. After an upgrade it would go on running the old code of the kernels that it calls.
    function.__qualname__ += f"_{_checksum_of_kernels():08x}"
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:
        # Neither the package nor the user's cache folder is writable: compile in every process.
        return cast(Function, numba.njit(**options)(function))


@cache
def _checksum_of_kernels() -> int:
    files = sorted(Path(__file__).parent.rglob("*.py"))
    return zlib.crc32(b"".join(file.read_bytes() for file in files))


@cache
def _announce_once() -> None:
    announce("Compiling for this machine. Later runs start at once.")


class _CompilationNotice(event.Listener):  # type: ignore[misc]
    def on_start(self, started: Any) -> None:
        if visible.get() and started.data["dispatcher"].py_func.__module__.startswith("rejudge."):
            _announce_once()

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompilationNotice())
