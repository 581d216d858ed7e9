"""Choosing a workbook's sheet."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from rejudge._io.files.workbook import Workbook
from rejudge._io.headers import find_header
from rejudge._io.table import Table
from rejudge._runtime.errors import InputError, listed, quoted

_Read = TypeVar("_Read")


def read_sheet(
    book: Workbook, read: Callable[[Table], _Read], *, named: str | None, usual: Sequence[str]
) -> _Read:
    """The sheet that was named, or one with a usual name, or the only one that `read` accepts."""
    if named is not None and find_header(book.sheets, named) is None:
        raise InputError(
            f"{book.name} has no sheet {quoted(named)}. Give --sheet one of"
            f" {listed(book.sheets, most=12)}."
        )
    for name in filter(None, (named, *usual)):
        if (sheet := find_header(book.sheets, name)) is not None:
            return read(book.table(sheet))
    found, refusals = {}, []
    for sheet in book.sheets:
        try:
            found[sheet] = read(book.table(sheet))
        except InputError as refusal:
            refusals.append(refusal)
    if len(found) > 1:
        raise InputError(
            f"{book.name} has several sheets that could be read: {listed(found, most=12)}. Choose"
            " one with --sheet."
        )
    if not found:
        hint = f" Its sheets are {listed(book.sheets)}; --sheet chooses." * (len(refusals) > 1)
        raise InputError(f"{refusals[0]}{hint}" if refusals else f"{book.name} has no sheets.")
    return next(iter(found.values()))
