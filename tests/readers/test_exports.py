"""Moved to `exports.invented`."""

from exports.invented import FAULTS, FERRIES, FLAT, NESTED, PREFLIB  # noqa: F401
