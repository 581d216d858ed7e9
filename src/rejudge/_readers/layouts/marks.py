"""Cells that say yes or no: 1 and 0, true and false, or a tick and nothing."""

from collections.abc import Mapping

import numpy as np

from rejudge._data.arrays import Bools, Ints
from rejudge._readers.cells.text import distinct
from rejudge._readers.table import Table
from rejudge._runtime.errors import quoted

OTHER, YES, NO, EMPTY = range(4)

_MARKS = {
    **dict.fromkeys(("1", "1.0", "1,0", "true", "t", "yes", "y", "x", "checked", "selected"), YES),
    **dict.fromkeys(("✓", "✔", "☑", "ja", "oui", "sí", "si", "wahr", "vrai"), YES),
    **dict.fromkeys(("0", "0.0", "0,0", "false", "f", "no", "n", "unchecked", "not selected"), NO),
    **dict.fromkeys(("☐", "nein", "non", "falsch", "faux"), NO),
    **dict.fromkeys(("", "na", "n/a", "nan", "null"), EMPTY),
}


def marks_of(table: Table, labels: Mapping[str, str]) -> Ints:
    """By row and column. A cell that repeats its column's label is a tick."""
    index, cells = distinct(table.stacked(labels))
    texts = [(text or "").strip().lower() for text in cells]
    index = index.reshape(len(labels), -1).T
    marks = np.array([_MARKS.get(text, OTHER) for text in texts], dtype=np.int8)[index]
    number = {text: at for at, text in enumerate(texts)}
    own = np.array([number.get(label.lower(), -1) for label in labels.values()])
    return np.where((index == own) & (marks != NO), YES, marks)


def read_marks(table: Table, labels: Mapping[str, str]) -> tuple[Bools, Bools]:
    """By row and column: which cells say yes, and which say no."""
    marks = marks_of(table, labels)
    for row, column in np.argwhere(marks == OTHER)[:1]:
        header = list(labels)[column]
        raise table.error(
            row,
            f"{quoted(table.text(header)[int(row)])} under {quoted(header)} is neither yes nor no."
            " Write 1 or 0.",
        )
    return marks == YES, marks == NO
