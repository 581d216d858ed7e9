"""Decorators for functions that are compiled only as parts of a kernel.

A part has no wrapper for Python and counts no references, which makes it much quicker to compile
and to call. In return it may not allocate or return an array. From Python it runs uncompiled.
"""

from typing import Any, TypeAlias, cast

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from rejudge._kernels.compile import Function

# Unsigned, which spares every lookup a test for a negative index.
Indices: TypeAlias = NDArray[np.uint32]


def part(function: Function) -> Function:
    """A plain part."""
    return _registered(function)


def inner_part(function: Function) -> Function:
    """A part small enough to be copied into each loop that calls it."""
    return _registered(function, forceinline=True)


def vector_part(function: Function) -> Function:
    """A part whose sums may be reordered, and which meets no infinity, so that loops vectorise."""
    return _registered(function, fastmath=True)


def _registered(function: Function, **options: Any) -> Function:
    # Left unset, it is inherited from the caller, and a part's infinite bounds become undefined.
    options.setdefault("fastmath", False)
    options.update(_nrt=False, error_model="numpy", no_cfunc_wrapper=True)
    return cast(Function, register_jitable(**options)(function))
