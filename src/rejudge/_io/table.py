"""A table as it was found: named columns of cells, and where each row came from."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from rejudge._data.arrays import Bools, Ints
from rejudge._data.origin import About
from rejudge._io.cells.text import as_text, trimmed
from rejudge._runtime.errors import InputError, counted, listed


@dataclass(frozen=True)
class Field:
    """The columns that hold the answers to one question.

    labels: for each of its headers, the item, place or code that the column stands for.
    subject: what one pass of a survey's loop was about.
    shown: for each of its headers, a column that says where that item stood.
    are_places: its numbered columns are places, whatever their cells look like.
    """

    name: str
    labels: Mapping[str, str]
    subject: str | None = None
    shown: Mapping[str, str] = field(default_factory=dict)
    seconds: str | None = None
    are_places: bool = False

    @property
    def header(self) -> str:
        """Its first column, which may be its only one."""
        return next(iter(self.labels))


@dataclass(frozen=True, eq=False)
class Table:
    """Columns are kept apart from a frame, in which a header such as `*` would be a pattern.

    name: how messages call it.
    stem: the judge's name, where no column gives one.
    rows: each row's number in the source, counted in `row_noun`s.
    header: the header's cells as written, where the source could as well have had no header.
    above: the row above the header, which may name blocks of its columns.
    overflow: the first row with more cells than the header.
    order_question: why its times cannot order repeats, to be asked if there turn out to be any.
    first_row_question: what to ask about a list's first entry, unless the judgments have it too.

    An export settles some things that a plain table leaves to be worked out:

    roles: columns that play a role, unless the user or a plainer header names another.
    fields: a survey's questions.
    offered: every item or code that could be chosen.
    gold: by row, whether it is a right answer rather than a judgment.
    local_judges: the judges are numbered within this file, and are not another file's.
    is_field_chosen: `--field` has been applied.
    keep_last: a judge's later answer replaces the earlier.
    single: each answer is one label, or is a set of codes, where the tool says which.
    exact_names: no two spellings are one name.
    unseen: an item that is missing from a ranking was not shown.
    """

    name: str
    stem: str
    format: str
    columns: Mapping[str, pl.Series]
    rows: Ints
    row_noun: str = "row"
    header: tuple[str | None, ...] = ()
    above: tuple[str | None, ...] = ()
    header_row: int = 0
    overflow: int | None = None
    decimal_comma: bool = False
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()

    layout: str | None = None
    separator: str | None = None
    roles: Mapping[str, str] = field(default_factory=dict)
    fields: tuple[Field, ...] | None = None
    offered: tuple[str, ...] = ()
    gold: Bools | None = None
    local_judges: bool = False
    is_field_chosen: bool = False
    keep_last: bool = False
    single: bool | None = None
    unseen: bool = False
    exact_names: bool = False
    about: About | None = None
    order_question: str | None = None
    first_row_question: str | None = None

    @property
    def height(self) -> int:
        """The number of rows."""
        return len(self.rows)

    def text(self, header: str) -> pl.Series:
        """A column as text without stray spaces; an empty cell is null."""
        return trimmed(as_text(self.columns[header]))

    def stacked(self, headers: Iterable[str]) -> pl.Series:
        """Several columns, one below the other."""
        columns = [self.columns[header] for header in headers]
        if len({column.dtype for column in columns}) > 1:
            columns = [as_text(column) for column in columns]
        return pl.concat(columns, rechunk=True)

    def frame(self, headers: Iterable[str | None]) -> pl.DataFrame:
        """Those of these columns that are named, as text, to count their combinations."""
        return pl.DataFrame({str(n): self.text(h) for n, h in enumerate(headers) if h is not None})

    def require(self, roles: Mapping[str, str], *needed: str) -> None:
        """Refuse a table in which no column plays one of these roles."""
        for role in needed:
            if role not in roles:
                raise self.refusal(f"it has no {role} column. Name it with --column {role}=HEADER.")

    def error(self, index: int, problem: str) -> InputError:
        """A refusal that names the row at this index."""
        return InputError(f"{self.name}, {self.row_noun} {self.rows[index]}: {problem}")

    def refusal(self, problem: str) -> InputError:
        """A refusal of the whole table, which lists its columns."""
        return InputError(
            f"{self.name}: {problem} Its columns are {listed(self.columns, most=12)}."
        )

    def check_width(self) -> None:
        """Refuse a row that is longer than the header, since its cells may have shifted."""
        if self.overflow is not None:
            raise InputError(
                f"{self.name}, row {self.overflow}: it has more cells than the header. Put double"
                " quotes around text that holds the separator, or add the missing header."
            )

    def take(self, keep: Bools) -> "Table":
        """Only these rows."""
        if keep.all():
            return self
        mask = pl.Series(keep)
        return replace(
            self,
            columns={header: cells.filter(mask) for header, cells in self.columns.items()},
            rows=self.rows[keep],
            gold=None if self.gold is None else self.gold[keep],
        )

    def without(self, drop: Bools, noun: str, why: str = "") -> "Table":
        """Without these rows, and with a note that counts them."""
        if not drop.any():
            return self
        return self.take(~drop).noting(f"Left out {counted(int(drop.sum()), noun)}{why}.")

    def top(self, rows: int) -> "Table":
        """The first rows, to see what the columns hold."""
        columns = {header: cells.head(rows) for header, cells in self.columns.items()}
        gold = None if self.gold is None else self.gold[:rows]
        return replace(self, columns=columns, rows=self.rows[:rows], gold=gold)

    def gather(self, index: Ints) -> "Table":
        """These rows, in this order, some perhaps several times."""
        columns = {header: cells.gather(index) for header, cells in self.columns.items()}
        gold = None if self.gold is None else self.gold[index]
        return replace(self, columns=columns, rows=self.rows[index], gold=gold)

    def only(self, headers: Iterable[str]) -> "Table":
        """These columns."""
        return replace(self, columns={header: self.columns[header] for header in headers})

    def noting(self, *notes: str) -> "Table":
        """With more notes."""
        return replace(self, notes=self.notes + notes)

    def warning(self, *warnings: str) -> "Table":
        """With more warnings."""
        return replace(self, warnings=self.warnings + warnings)

    def adding(self, columns: Mapping[str, pl.Series]) -> "Table":
        """With more columns, or new cells under old headers."""
        return replace(self, columns={**self.columns, **columns})

    def headless(self) -> "Table":
        """With the header read as the first row."""
        columns = [
            pl.concat([pl.Series([first], dtype=pl.String), self.text(header)])
            for first, header in zip(self.header, self.columns, strict=True)
        ]
        return replace(
            self,
            columns=named_columns([None] * len(columns), columns),
            rows=np.append(np.int32(self.header_row), self.rows),
            header=(),
            overflow=None,
        )


def is_unnamed(header: str) -> bool:
    """Whether a header was made up, here or by pandas, for a column that had none."""
    return re.fullmatch(r"column \d+|Unnamed: \d+", header) is not None


def named_columns(
    headers: Sequence[str | None], columns: Iterable[pl.Series]
) -> dict[str, pl.Series]:
    """Columns by header. A missing header becomes `column 3`, and a second `x` becomes `x (2)`."""
    named: dict[str, pl.Series] = {}
    seen: dict[str, int] = {}
    for number, (header, cells) in enumerate(zip(headers, columns, strict=True), start=1):
        name = base = (header or "").strip() or f"column {number}"
        while name in named:
            seen[base] = seen.get(base, 1) + 1
            name = f"{base} ({seen[base]})"
        named[name] = cells.alias("")
    return named
