"""The column `reviews`: whose work each coding reviewed."""

import numpy as np
import polars as pl

from rejudge._data.arrays import Ints, offsets, owners, take_groups
from rejudge._io.cells.lists import coding_splitter, split_cells
from rejudge._io.cells.names import cleaned, match_names
from rejudge._io.cells.numbers import MISSING
from rejudge._io.cells.text import distinct
from rejudge._io.entries import Entries
from rejudge._runtime.errors import quoted


class ReviewedSets:
    """The sets of judges that were reviewed, numbered in order; set 0 is the empty one."""

    def __init__(self, entries: Entries) -> None:
        self._entries = entries
        self._sets: list[tuple[int, ...]] = [()]
        self._of_row: Ints | None = None
        if "reviews" in entries.head:
            index, cells = distinct(entries.head["reviews"])
            found = self._judges(cells, index)
            self._sets = sorted({(), *found})
            number = {judges: at for at, judges in enumerate(self._sets)}
            self._of_row = np.array([number[judges] for judges in found], dtype=np.int32)[index]

    def keys(self) -> list[Ints]:
        """By head row: whether it is a review, and of which set."""
        return [] if self._of_row is None else [(self._of_row > 0).astype(np.int8), self._of_row]

    def of(self, first: Ints, document: Ints, judge: Ints) -> tuple[Ints, Ints]:
        """Offsets by coding, and the judges reviewed, who must have coded that document."""
        if self._of_row is None:
            return np.zeros(len(first) + 1, dtype=np.int64), np.zeros(0, dtype=np.int32)
        sets = self._of_row[first]
        start, flat = take_groups(offsets(np.array(list(map(len, self._sets)))), sets)
        reviewed = np.array([one for judges in self._sets for one in judges], dtype=np.int32)[flat]
        coding, width = owners(start), len(self._entries.judge.names)
        coded = (document.astype(np.int64) * width + judge)[sets == 0]
        absent = ~np.isin(document[coding].astype(np.int64) * width + reviewed, coded)
        for at in np.flatnonzero(absent)[:1]:
            row = int(first[coding[at]])
            name = self._entries.judge.names[int(reviewed[at])]
            raise self._entries.error(
                row,
                f"it reviews {quoted(name)}, who has no coding of their own for"
                f" {quoted(self._entries.unit.name(row))}. Add that coding, or correct the name.",
            )
        return start, reviewed

    def _judges(self, cells: pl.Series, index: Ints) -> list[tuple[int, ...]]:
        judges = self._entries.judge.names
        lists = split_cells(
            cells, lambda _: coding_splitter(";", judges.filter(judges.str.contains(";")))
        )
        names = cleaned(lists.names).fill_null("")
        found = match_names(names, judges)
        # R writes NA in an empty cell.
        unknown = (found < 0) & ~names.str.to_lowercase().is_in(list(MISSING)).to_numpy()
        if unknown.any():
            cell = owners(lists.start)[unknown]
            row = int(np.isin(index, cell).argmax())
            name = names.filter(pl.Series(unknown))[int((cell == index[row]).argmax())]
            raise self._entries.error(
                row,
                f"it reviews {quoted(name)}, who is not among the judges. List the judges whose"
                " work was reviewed, joined by semicolons, or leave the cell empty.",
            )
        return [tuple(sorted(set(x[x >= 0].tolist()))) for x in np.split(found, lists.start[1:-1])]
