"""The decorators that every compiled function uses.

A *kernel* is called from Python. A *part* is compiled only inside kernels: it has no wrapper for
Python and counts no references, which makes it much quicker to compile and to call. In return it
may not allocate or return an array. Compiled code calls only compiled code from its own folder.

Nothing is compiled with `fastmath`. Numba compiles its own helpers, such as that for `**`, once in
a process, with the flags of their first caller, so results would depend on what had run before.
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
    options = {"nogil": True, "error_model": "numpy"}
    # Numba names its cache files after the function and notices a change only in the function's
    # own file. After an upgrade it would go on running the old code of the kernels that it calls.
    function.__qualname__ += f"_{_checksum(Path(function.__code__.co_filename).parent):08x}"
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:
        # Neither the package nor the user's cache folder is writable: compile in every process.
        return cast(Function, numba.njit(**options)(function))


def part(function: Function) -> Function:
    """A plain part."""
    return _registered(function)


def inner_part(function: Function) -> Function:
    """A part small enough to be copied into each loop that calls it."""
    return _registered(function, forceinline=True)


def _registered(function: Function, **options: Any) -> Function:
    options.update(_nrt=False, error_model="numpy", no_cfunc_wrapper=True)
    return cast(Function, register_jitable(**options)(function))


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
