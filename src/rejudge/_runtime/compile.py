"""The decorators that every compiled function uses.

A *kernel* is called from Python. A *part* is compiled only inside kernels: it has no wrapper for
Python and counts no references, which makes it much quicker to compile and to call. In return it
may not allocate or return an array. Compiled code calls only compiled code from its own folder.
"""

import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import register_jitable

from rejudge._runtime.progress import announce, visible

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first use, release the GIL, and keep the machine code on disk."""
    return _compiled(function)


def vector_kernel(function: Function) -> Function:
    """As `kernel`, but sums may be reordered and fused so that loops vectorise."""
    return _compiled(function, fastmath={"reassoc", "contract", "arcp", "nsz"})


def part(function: Function) -> Function:
    """A plain part."""
    return _registered(function)


def inner_part(function: Function) -> Function:
    """A part small enough to be copied into each loop that calls it."""
    return _registered(function, forceinline=True)


def vector_part(function: Function) -> Function:
    """A part whose sums may be reordered, and which meets no infinity, so that loops vectorise."""
    # As a call, it would be summed in one order when freshly compiled and another from the cache.
    return _registered(function, fastmath=True, forceinline=True)


def _registered(function: Function, **options: Any) -> Function:
    # Left unset, it is inherited from the caller, and a part's infinite bounds become undefined.
    options.setdefault("fastmath", False)
    options.update(_nrt=False, error_model="numpy", no_cfunc_wrapper=True)
    return cast(Function, register_jitable(**options)(function))


def _compiled(function: Function, **options: Any) -> Function:
    options.update(nogil=True, error_model="numpy")
    # Numba names its cache files after the function and notices a change only in the function's
    # own file. After an upgrade it would go on running the old code of the kernels that it calls.
    function.__qualname__ += f"_{_checksum(Path(function.__code__.co_filename).parent):08x}"
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:
        # Neither the package nor the user's cache folder is writable: compile in every process.
        return cast(Function, numba.njit(**options)(function))


@cache
def _checksum(folder: Path) -> int:
    files = sorted(folder.glob("*.py"))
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
