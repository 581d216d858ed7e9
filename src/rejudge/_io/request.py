"""What the caller asked the reader for."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias, TypedDict

import polars as pl

from rejudge._runtime.errors import InputError, check_choice, quoted

Kind: TypeAlias = Literal["rankings", "codings", "ratings"]


class _Words(NamedTuple):
    """What a judgment is about, the role of a cell that holds a whole one, and its command."""

    unit: str
    answer: str
    command: str


_WORDS: dict[Kind, _Words] = {
    "rankings": _Words("question", "ranking", "rank"),
    "codings": _Words("document", "code", "code"),
    "ratings": _Words("document", "rating", "rate"),
}


class OtherKindError(InputError):
    """The source holds another kind of judgment than was wanted."""

    @classmethod
    def holding(cls, name: str, kind: Kind) -> "OtherKindError":
        """The refusal of a source that holds this kind."""
        return cls(f"{name} holds {kind}. Analyse it with rejudge {_WORDS[kind].command}.")


class ReadOptions(TypedDict, total=False):
    """How a file is read, where that is not plain from the file."""

    column: Mapping[str, str] | None
    layout: str | None
    field: str | Sequence[str] | None
    sheet: str | None
    separator: str | None
    encoding: str | None
    missing: str | float | Sequence[str | float] | None
    where: str | Sequence[str] | Mapping[str, object] | None
    keep: str | None
    sets: bool
    names: str | None
    no_header: bool | None
    dates: str | None


@dataclass(frozen=True)
class Condition:
    """One `--where`: the rows whose cell is, or is not, this text."""

    header: str
    value: str
    is_equal: bool


@dataclass(frozen=True, eq=False)
class Request:
    """The reading options, checked, and what the table is wanted as.

    columns: by role; an empty header says that no column plays it.
    variables: for a truth, those that the judgments have.
    has_batches: the kind takes a date as the batch.
    several: the table is one of several files, whose names stand for judges.
    most_rows: only the first rows are wanted, to see what they are.
    """

    kind: Kind
    columns: Mapping[str, str]
    layout: str | None
    fields: tuple[str, ...]
    sheet: str | None
    separator: str | None
    encoding: str | None
    missing: tuple[str, ...] = ()
    where: tuple[Condition, ...] = ()
    keep: str | None = None
    sets: bool = False
    names: str | None = None
    no_header: bool | None = None
    dates: str | None = None
    codebook: pl.Series | None = None
    variables: tuple[str, ...] = ()
    has_batches: bool = False
    is_truth: bool = False
    several: bool = False
    most_rows: int | None = None

    @property
    def unit(self) -> str:
        """What a judgment is about."""
        return _WORDS[self.kind].unit

    @property
    def answer_role(self) -> str:
        """The role of a column whose cells each hold a whole judgment."""
        return _WORDS[self.kind].answer

    @property
    def wanted_headers(self) -> tuple[str, ...]:
        """The headers that `--column` and `--where` name."""
        return (*filter(None, self.columns.values()), *(one.header for one in self.where))


def request_for(kind: Kind, reading: ReadOptions) -> Request:
    """Check the options' form. Whether they fit a file is checked as it is read."""
    for name in sorted(reading.keys() - ReadOptions.__optional_keys__):
        raise TypeError(f"got an unexpected keyword argument {name!r}")
    columns = reading.get("column") or {}
    if not isinstance(columns, Mapping):
        raise InputError(
            f"column is {quoted(columns)}. Give a mapping such as {{'judge': 'Name'}}."
        )
    separator = _text(reading.get("separator"))
    return Request(
        kind=kind,
        columns={
            str(role).strip().lower(): _text(header) or "" for role, header in columns.items()
        },
        layout=_text(reading.get("layout")),
        fields=_texts(reading.get("field") or None),
        sheet=_text(reading.get("sheet")),
        separator={r"\t": "\t", r"\n": "\n"}.get(separator or "", separator),
        encoding=_text(reading.get("encoding")),
        missing=_texts(reading.get("missing")),
        where=_conditions(reading.get("where")),
        keep=_choice("keep", reading.get("keep"), "last", "all"),
        sets=bool(reading.get("sets")),
        names=_choice("names", reading.get("names"), "exact", "loose"),
        no_header=reading.get("no_header"),
        dates=_choice("dates", reading.get("dates"), "day-first", "month-first"),
    )


def _text(value: object) -> str | None:
    return None if value is None else str(value) or None


def _texts(given: object) -> tuple[str, ...]:
    if given is None:
        return ()
    values = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    return tuple(dict.fromkeys(map(str, values)))


def _choice(option: str, value: str | None, *choices: str) -> str | None:
    if value is not None:
        check_choice(option, value, choices)
    return value


def _conditions(given: object) -> tuple[Condition, ...]:
    if isinstance(given, Mapping):
        return tuple(
            Condition(str(header), value, True)
            for header, values in given.items()
            for value in _texts(values) or ("",)
        )
    conditions = []
    for text in _texts(given):
        found = re.fullmatch(r"(.+?)(!=|==?)(.*)", text, re.DOTALL)
        if found is None:
            raise InputError(f"--where takes COLUMN=VALUE or COLUMN!=VALUE, not {quoted(text)}.")
        conditions.append(Condition(found[1].strip(), found[3].strip(), found[2] != "!="))
    return tuple(conditions)
