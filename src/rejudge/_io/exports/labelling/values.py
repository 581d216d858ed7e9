"""One answer in a labelling tool, and how each kind of judgment reads it."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from rejudge._io.cells.lists import Groups
from rejudge._io.request import Kind, Request

_NUMBER = re.compile(r"[-+]?\d*\.?\d+")
_NOT_NAMES = {dict, list, type(None)}


@dataclass(slots=True)
class Value:
    """One answer. A `list` could be a ranking or a set of codes; `spans` stand for any regions."""

    form: Literal["ranking", "list", "codes", "number", "spans", "text"]
    groups: Groups = field(default_factory=list)
    shown: list[str] | None = None

    @property
    def names(self) -> list[str]:
        """Its items or codes."""
        if len(self.groups) == 1:
            return self.groups[0]
        return [name for group in self.groups for name in group]


def codes(*names: object) -> Value:
    """An answer that chose these."""
    return Value("codes", [names_in(list(names))])


def names_in(values: object) -> list[str]:
    """A list's entries as text. Anything but a list of plain values is a mistake."""
    if not isinstance(values, list) or not _NOT_NAMES.isdisjoint(map(type, values)):
        raise TypeError
    return list(map(str, values))


def is_free_text(values: Sequence[Value]) -> bool:
    """Words that no two people ever wrote alike."""
    names = [name for value in values for name in value.names]
    is_unique = len(values) == len(set(names)) == len(names)
    return is_unique and any(" " in name for name in names)


@dataclass(frozen=True)
class Reading:
    """How answers become judgments of one kind.

    fits: whether a question's answers can be read so, given whether `--field` names it.
    cell: an answer as the readers of plain tables take it, in `layout`.
    is_order: an answer orders items, so each of several questions is a unit of its own.
    may_be_set: an answer may hold any number of codes, so a missing one may mean none.
    is_number: an empty answer is no vote, and several questions are a rubric.
    """

    fits: Callable[[Sequence[Value], bool], bool]
    cell: Callable[[Value], str] = lambda value: json.dumps(value.names)
    layout: str = "list"
    is_order: bool = False
    may_be_set: bool = False
    is_number: bool = False


def _are_ratings(values: Sequence[Value], is_named: bool) -> bool:
    if any(value.form == "ranking" or len(value.names) > 1 for value in values):
        return False
    # A stray word among numbers is for the reader of ratings to point out.
    numbers = sum(all(map(_NUMBER.fullmatch, value.names)) for value in values)
    return is_named or 2 * numbers > len(values)


READINGS: dict[Kind, Reading] = {
    "rankings": Reading(
        lambda values, _: all(value.form in ("ranking", "list") for value in values), is_order=True
    ),
    "codings": Reading(
        lambda values, _: all(value.form != "ranking" for value in values), may_be_set=True
    ),
    "ratings": Reading(_are_ratings, lambda value: value.names[0], "long", is_number=True),
}


def is_missing(value: Value, request: Request) -> bool:
    """Whether an answer is no vote."""
    names = value.names
    if names and not request.missing:
        return False
    if not names:
        return READINGS[request.kind].is_number or not {"", "[]"}.isdisjoint(request.missing)
    return len(names) == 1 and names[0].casefold() in map(str.casefold, request.missing)
