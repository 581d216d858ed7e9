"""Naming a place in a side table, for a message."""

from rejudge._data.origin import Origin


def place_of(origin: Origin, option: str, row: int | None = None) -> str:
    """The file, or for a data frame the option that gave it, and the row."""
    name = ", ".join(map(str, origin.paths)) or option
    return name if row is None else f"{name}, row {row}"
