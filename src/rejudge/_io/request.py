"""What the caller asked the reader for."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias, TypedDict

import polars as pl

from rejudge._runtime.errors import InputError, quoted

Kind: TypeAlias = Literal["rankings", "codings"]

UNITS: dict[Kind, str] = {"rankings": "question", "codings": "document"}
LAYOUTS: dict[Kind, tuple[str, ...]] = {
    "rankings": ("long", "ranks", "orderings", "list", "pairs", "scores", "judges"),
    "codings": ("long", "list", "indicators", "judges", "documents"),
}


class OtherKindError(InputError):
    """The source holds rankings where codings were wanted, or the reverse."""

    @classmethod
    def holding(cls, name: str, kind: Kind) -> "OtherKindError":
        """The refusal of a source that holds this kind."""
        command = "rank" if kind == "rankings" else "code"
        return cls(f"{name} holds {kind}. Analyse it with rejudge {command}.")


class ReadOptions(TypedDict, total=False):
    """How a file is read, where that is not plain from the file."""

    column: Mapping[str, str] | None
    layout: str | None
    field: str | Sequence[str] | None
    sheet: str | None
    separator: str | None
    encoding: str | None


@dataclass(frozen=True, eq=False)
class Request:
    """The reading options, checked, and what the table is wanted as.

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
    codebook: pl.Series | None = None
    is_truth: bool = False
    several: bool = False
    most_rows: int | None = None

    @property
    def unit(self) -> str:
        """What a judgment is about."""
        return UNITS[self.kind]


def request_for(kind: Kind, reading: ReadOptions) -> Request:
    """Check the options' form. Whether they fit a file is checked as it is read."""
    for name in sorted(reading.keys() - ReadOptions.__optional_keys__):
        raise TypeError(f"got an unexpected keyword argument {name!r}")
    columns = reading.get("column") or {}
    if not isinstance(columns, Mapping):
        raise InputError(
            f"column is {quoted(columns)}. Give a mapping such as {{'judge': 'Name'}}."
        )
    field = reading.get("field") or ()
    fields = field if isinstance(field, Iterable) and not isinstance(field, str) else [field]
    separator = _text(reading.get("separator"))
    return Request(
        kind=kind,
        columns={str(role).strip().lower(): str(header) for role, header in columns.items()},
        layout=_text(reading.get("layout")),
        fields=tuple(dict.fromkeys(map(str, fields))),
        sheet=_text(reading.get("sheet")),
        separator={r"\t": "\t", r"\n": "\n"}.get(separator or "", separator),
        encoding=_text(reading.get("encoding")),
    )


def _text(value: object) -> str | None:
    return None if value is None else str(value) or None
