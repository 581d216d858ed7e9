"""Moved: import from `_io.cells.marks`."""

from rejudge._io.cells.marks import mark_columns, marks_of, read_marks

__all__ = ["mark_columns", "marks_of", "read_marks"]
