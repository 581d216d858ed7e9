"""Moved: import from `_io.cells.marks`."""

from rejudge._io.cells.marks import *  # noqa: F403
from rejudge._io.cells.marks import read_marks  # noqa: F401
