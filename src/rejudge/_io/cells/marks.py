"""Cells that say yes or no: 1 and 0, true and false, or a tick and nothing."""

from collections.abc import Iterable, Mapping

import numpy as np

from rejudge._data.arrays import Bools, Ints
from rejudge._io.cells.text import distinct
from rejudge._io.headers import is_prose
from rejudge._io.table import Table
from rejudge._runtime.errors import quoted

OTHER, YES, NO, EMPTY = range(4)
_MARKS = {
    **dict.fromkeys(("1", "1.0", "1,0", "true", "yes", "checked", "selected"), YES),
    **dict.fromkeys(("✓", "✔", "☑", "ja", "oui", "sí", "si", "wahr", "vrai"), YES),
    **dict.fromkeys(("0", "0.0", "0,0", "false", "no", "unchecked", "not selected"), NO),
    **dict.fromkeys(("☐", "nein", "non", "falsch", "faux"), NO),
    **dict.fromkeys(("", "na", "n/a", "nan", "null"), EMPTY),
}
# A table keeps to one of these. Where x and y both occur, they are labels.
_LETTERS = ({"x": YES}, {"y": YES, "n": NO}, {"t": YES, "f": NO})
_SAMPLE = 2000
_SLIPS = 0.2


def marks_of(table: Table, labels: Mapping[str, str]) -> Ints:
    """By row and column. A cell that repeats its column's label is a tick."""
    index, cells = distinct(table.stacked(labels))
    texts = [(text or "").strip().lower() for text in cells]
    styles = [letters for letters in _LETTERS if not letters.keys().isdisjoint(texts)]
    meanings = _MARKS | styles[0] if len(styles) == 1 else _MARKS
    index = index.reshape(len(labels), -1).T
    marks = np.array([meanings.get(text, OTHER) for text in texts], dtype=np.int8)[index]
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


def mark_columns(table: Table, among: Iterable[str] | None = None) -> list[str]:
    """The columns that hold yes and no, but for a slip or two."""
    headers = [h for h in (table.columns if among is None else among) if not is_prose(h)]
    if not headers:
        return []
    marks = marks_of(table.top(_SAMPLE), {h: h for h in headers})
    filled, other = (marks != EMPTY).sum(axis=0), (marks == OTHER).sum(axis=0)
    # Where noes are written out, a column with nothing in it is not a code that nobody chose.
    is_used = np.array([table.columns[h].null_count() < table.height for h in headers])
    is_marks = (other <= _SLIPS * filled) & (is_used | ~(marks == NO).any())
    return [header for header, wanted in zip(headers, is_marks, strict=True) if wanted]
