"""Moved: import `as_survey` from `_io.fields`."""

from rejudge._io.fields import as_survey

__all__ = ["as_survey"]
