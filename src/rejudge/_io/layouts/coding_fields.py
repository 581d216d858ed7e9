"""One question of a table of codings: a cell that lists codes, or a column for each code."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
import polars as pl

from rejudge._data.arrays import owners
from rejudge._io.cells.lists import (
    coding_separator,
    coding_splitter,
    inseparable,
    literal,
    split_cells,
)
from rejudge._io.cells.text import distinct
from rejudge._io.layouts.answers import Answers
from rejudge._io.layouts.marks import read_marks
from rejudge._io.request import Request
from rejudge._io.table import Field, Table
from rejudge._runtime.errors import InputError, quoted

_SAMPLE = 2000


def codebook_of(table: Table, request: Request) -> set[str]:
    """The codes that are known to be whole."""
    return {*table.offered, *(() if request.codebook is None else request.codebook)}


def read_lists(
    table: Table, fields: Sequence[Field], request: Request, *, blank: Literal["none", "unseen"]
) -> tuple[Table, list[Answers]]:
    """Fields of one column each. `blank` says whether an empty cell chose none, or was not seen."""
    headers = [field.header for field in fields]
    written = distinct(table.stacked(headers))[1].drop_nulls().str.strip_chars()
    plain = [cell for cell in written if literal(cell) is None]
    codebook = codebook_of(table, request)
    separator = request.separator or table.separator
    # Beside real lists, plain text is one code.
    if separator is None and len(plain) + ("[]" in written) == len(written):
        separator = coding_separator(plain, codebook)
    if separator == "," and not request.separator and not codebook:
        table = _with_commas_checked(table, plain)
    split = coding_splitter(separator, codebook)
    found = []
    for field, header in zip(fields, headers, strict=True):
        lists = split_cells(table.columns[header], lambda _: split)
        given = ~lists.blank | (blank == "none")
        label = field.subject or field.labels[header]
        row = owners(lists.start)
        found.append(Answers(label, (header,), given, row, lists.names, seconds=field.seconds))
    return table, found


def read_indicators(table: Table, field: Field) -> tuple[Table, Answers]:
    """A row with no mark chose nothing, unless noes are written out: then it was not seen."""
    yes, no = read_marks(table, field.labels)
    given = np.count_nonzero(yes | no, axis=1) >= (no.any() or field.subject is not None)
    row, column = np.nonzero(yes)
    codes = list(field.labels.values())
    names = pl.Series(codes).gather(column)
    label = field.subject or field.name
    found = Answers(label, tuple(field.labels), given, row, names, seconds=field.seconds)
    return replace(table, offered=(*table.offered, *codes)), found


def sharing_codes(table: Table, fields: Sequence[Field]) -> list[Field]:
    """The fields whose answers some other field also has."""
    words = []
    for field in fields:
        cells = list(field.labels.values())
        if len(field.labels) == 1:
            cells = table.text(field.header).drop_nulls().head(_SAMPLE).to_list()
        pieces = (piece for cell in cells for piece in re.split(r"""[;|,\[\]"']""", cell.lower()))
        words.append(Counter(filter(None, map(str.strip, pieces))))
    users = Counter(word for counts in words for word in counts)
    return [
        field
        for field, counts in zip(fields, words, strict=True)
        if 4 * sum(n for word, n in counts.items() if users[word] > 1) >= counts.total()
    ]


def _with_commas_checked(table: Table, cells: list[str]) -> Table:
    """Without a codebook, a comma inside a code looks like one between codes."""
    pairs = inseparable(cells)
    for first, second in pairs:
        if first[0].isupper() and second[0].islower():
            raise InputError(
                f"{table.name}: {quoted(f'{first}, {second}')} could be one code or two. List the"
                " codes with --codebook, or give --separator , to split at every comma."
            )
    for first, second in pairs[:1]:
        table = table.warning(
            f"In {table.name}, {quoted(first)} and {quoted(second)} never occur apart, and were"
            " read as two codes. If they are one, list the codes with --codebook."
        )
    return table
