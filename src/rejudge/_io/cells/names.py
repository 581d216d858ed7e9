"""Names: cleaned, numbered, and matched where only their spelling differs."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from rejudge._data.arrays import Ints
from rejudge._io.cells.text import distinct, trimmed

_INVISIBLE = "[\u200b\u2060\ufeff\x00]"
_ODD_SPACE = "[\u00a0\u2007\u202f]"


@dataclass(frozen=True, eq=False)
class Named:
    """Sorted names, and each cell's index among them; -1 is an empty cell."""

    ids: Ints
    names: pl.Series

    def name(self, index: int) -> str:
        """The name in one cell."""
        return str(self.names[int(self.ids[index])])

    def renamed(self, names: pl.Series) -> "Named":
        """With each name replaced by its counterpart. Those that become equal are joined."""
        again = _numbered(*distinct(names), joined=True)
        return Named(np.append(again.ids, np.int32(-1)).take(self.ids), again.names)

    def take(self, rows: Ints) -> "Named":
        """Only these cells, and the names that they use."""
        ids = self.ids.take(rows)
        used = np.zeros(len(self.names) + 1, dtype=np.bool_)
        used[ids] = True
        if used[:-1].all():
            return Named(ids, self.names)
        number = np.cumsum(used, dtype=np.int32) - 1
        number[-1] = -1
        return Named(number.take(ids), self.names.filter(pl.Series(used[:-1])))


def read_names(cells: pl.Series) -> Named:
    """Number a column's names. Spaces around a name, and how an accent is stored, do not count."""
    index, written = distinct(cells)
    names = cleaned(written)
    return _numbered(index, names, joined=names.equals(written))


def cleaned(names: pl.Series) -> pl.Series:
    """Names without what cannot be seen in them."""
    if not _is_printable_ascii(names):
        names = names.str.replace_all(_INVISIBLE, "").str.replace_all(_ODD_SPACE, " ")
        names = names.str.normalize("NFC")
    return trimmed(names)


def folded(names: pl.Series) -> pl.Series:
    """What is left of names once case and spacing are ignored."""
    if not _is_printable_ascii(names):
        return names.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\s", "")
    if names.str.contains(" ", literal=True).any():
        names = names.str.replace_all(" ", "", literal=True)
    return names.str.to_lowercase()


def as_number(names: pl.Series) -> pl.Series:
    """Names as a spreadsheet would leave them: `007` and `7.0` are both `7`."""
    unpadded = names.str.replace(r"^0+([0-9]+(?:\.[0-9]+)?)$", "$1")
    return unpadded.str.replace(r"^(-?[0-9]+)[.,]0+$|^(-?[0-9]+\.[0-9]*[1-9])0+$", "$1$2")


def match_names(given: pl.Series, known: pl.Series) -> Ints:
    """For each of some distinct names, its index among the known ones, or -1.

    A name that is not there as written may match in another case or spacing, or as a number, if
    just one known name does.
    """
    found = _look_up(given, known)
    for loosen in (folded, lambda names: as_number(folded(names))):
        lost = np.flatnonzero(found < 0)
        if len(lost):
            found[lost] = _look_up(loosen(given.gather(lost)), loosen(known))
    return found


def _look_up(given: pl.Series, known: pl.Series) -> Ints:
    index, names = distinct(pl.concat([known, given.alias(known.name)]))
    place = np.full(len(names), -1, dtype=np.int32)
    place[index[: len(known)]] = np.arange(len(known))
    place[np.bincount(index[: len(known)], minlength=len(names)) > 1] = -1
    return place[index[len(known) :]]


def _is_printable_ascii(names: pl.Series) -> bool:
    codes = np.frombuffer(names.str.join("").item().encode(), dtype=np.uint8)
    return not len(codes) or bool(codes.min() >= ord(" ") and codes.max() <= ord("~"))


def _numbered(index: Ints, names: pl.Series, *, joined: bool) -> Named:
    """`joined` says that no two of the names are equal."""
    if not joined:
        again, names = distinct(names)
        index = again.take(index)
    # Sorting text and looking it up again is twice as fast as `arg_sort`.
    ordered = names.drop_nulls().sort()
    return Named(_look_up(names, ordered)[index], ordered)
