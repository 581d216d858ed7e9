"""One question of a table of codings: a cell that lists codes, or a column for each code."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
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
from rejudge._io.cells.marks import read_marks
from rejudge._io.cells.text import distinct
from rejudge._io.headers import header_key, is_prose
from rejudge._io.request import Request
from rejudge._io.table import Field, Table
from rejudge._io.tidy import Answers
from rejudge._runtime.errors import InputError, quoted

_SAMPLE = 2000
_FEW_LABELS = 12
_NO_VARIABLE = re.compile("^(?:confidence|certainty|status|id|index|system|length)$")


def codebook_of(table: Table, request: Request) -> set[str]:
    """The codes that are known to be whole."""
    return {*table.offered, *(() if request.codebook is None else request.codebook)}


def read_lists(
    table: Table,
    fields: Sequence[Field],
    request: Request,
    *,
    blank: Literal["none", "unseen"],
    are_labels: bool = False,
) -> tuple[Table, list[Answers]]:
    """Fields of one column each. `blank` says whether an empty cell chose none, or was not seen.

    With `are_labels`, a comma is part of a label unless `--separator` says otherwise.
    """
    headers = [field.header for field in fields]
    written = distinct(table.stacked(headers))[1].drop_nulls().str.strip_chars()
    plain = [cell for cell in written if literal(cell) is None]
    check_plain(table, headers[0], plain)
    if len(plain) < len(written) and table.single is None:
        table = replace(table, single=False)
    codebook = codebook_of(table, request)
    separator = request.separator or table.separator
    # Beside real lists, plain text is one code.
    if separator is None and len(plain) + ("[]" in written) == len(written):
        separator = coding_separator(plain, codebook)
        separator = None if are_labels and separator == "," else separator
    if separator == "," and not request.separator and not codebook:
        _check_commas(table, plain)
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
    return replace(table, offered=(*table.offered, *codes), single=False), found


def sharing_codes(table: Table, fields: Sequence[Field]) -> list[Field]:
    """The fields whose answers some other field also has."""
    words = []
    for field in fields:
        cells = list(field.labels.values())
        if len(field.labels) == 1:
            cells = table.text(field.header).drop_nulls().head(_SAMPLE).to_list()
        pieces = (piece for cell in cells for piece in re.split(r"""[;|,\[\]"']""", cell.lower()))
        words.append(Counter(filter(None, (piece.strip().removesuffix(".0") for piece in pieces))))
    users = Counter(word for counts in words for word in counts)
    return [
        field
        for field, counts in zip(fields, words, strict=True)
        if 4 * sum(n for word, n in counts.items() if users[word] > 1) >= counts.total()
    ]


def check_plain(table: Table, header: str, cells: Iterable[str]) -> None:
    """JSON objects are no codes, and cutting them at their commas would make hundreds."""
    for cell in cells:
        if re.match(r"""\[?\s*\{\s*["'][^"']*["']\s*:""", cell) and literal(cell) is None:
            raise InputError(
                f"{table.name}: the cells under {quoted(header)} hold nested records, such as"
                f" {quoted(cell)}. Give each answer a column of its own, or export it that way."
            )


def _check_commas(table: Table, cells: list[str]) -> None:
    """Without a codebook, a comma inside a code looks like one between codes."""
    for first, second in sorted(inseparable(cells), key=lambda pair: not pair[1][0].islower())[:1]:
        raise InputError(
            f"{table.name}: {quoted(f'{first}, {second}')} could be one code or two. List the"
            " codes with --codebook, or give --separator , to split at every comma."
        )


def variable_columns(table: Table, headers: Iterable[str], roles: Mapping[str, str]) -> list[str]:
    """The columns that hold a few labels again and again, and do not just describe the judge."""
    sample, found = table.top(_SAMPLE), []
    documents = (
        sample.columns[roles["document"]].n_unique() if "document" in roles else sample.height
    )
    for header in headers:
        if is_prose(header) or _NO_VARIABLE.search(header_key(header)):
            continue
        labels = sample.text(header).drop_nulls().n_unique()

        is_text = labels > _FEW_LABELS and 2 * labels > documents
        is_text |= labels == documents > 2 and goes_with(sample, header, roles.get("document"))
        is_attribute = (
            labels > 1 and documents > 2 and goes_with(sample, header, roles.get("judge"))
        )
        if labels and not is_text and not is_attribute:
            found.append(header)
    return found


def goes_with(table: Table, header: str, key: str | None) -> bool:
    """Whether a column has one value for each of another's."""
    return key is not None and table.frame([key, header]).n_unique() == table.text(key).n_unique()
