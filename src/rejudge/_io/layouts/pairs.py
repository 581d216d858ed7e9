"""Comparisons of two items."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from rejudge._data.arrays import Bools, Ints
from rejudge._io.cells.names import match_names, read_names
from rejudge._io.cells.text import as_text, distinct
from rejudge._io.headers import find_roles, header_key
from rejudge._io.layouts.head import one_judge, read_head
from rejudge._io.layouts.marks import read_marks
from rejudge._io.request import Request
from rejudge._io.table import Table
from rejudge._io.tidy import Tidy, tidy_from
from rejudge._runtime.errors import counted, quoted

_UNKNOWN, _LEFT, _RIGHT, _TIE = range(4)
_SIDES = {
    **dict.fromkeys(("left", "l", "a", "first", "modela", ">"), _LEFT),
    **dict.fromkeys(("right", "r", "b", "second", "modelb", "<"), _RIGHT),
    **dict.fromkeys(("tie", "tied", "draw", "equal", "same", "both", "neither", "="), _TIE),
    **dict.fromkeys(("tiebothbad", "bothbad", "bothgood", "nopreference"), _TIE),
}


def pair_roles(table: Table, request: Request, context: Sequence[str]) -> dict[str, str] | None:
    """The columns, if they are `winner, loser` or `left, right, label`."""
    roles = find_roles(table, ("winner", "loser", "tie", *context), request.columns)
    if "winner" in roles and "loser" in roles:
        return roles
    roles = find_roles(table, ("left", "right", "winner", "label", *context), request.columns)
    if "winner" in roles and "label" in roles:
        del roles["winner" if "label" in request.columns else "label"]
    return (
        roles if {"left", "right"} <= roles.keys() and {"winner", "label"} & roles.keys() else None
    )


def read_pairs(table: Table, roles: dict[str, str], request: Request) -> Tidy:
    """Each row is a ranking of two. The left item was shown first."""
    if "loser" in roles:
        sides, outcome = (roles["winner"], roles["loser"]), np.full(table.height, _LEFT, np.int8)
        if "tie" in roles:
            outcome[read_marks(table, {roles["tie"]: "tie"})[0][:, 0]] = _TIE
    else:
        sides, label = (roles["left"], roles["right"]), roles.get("winner") or roles["label"]
        table = table.without(table.text(label).is_null().to_numpy(), "pair", " with no verdict")
        outcome = _outcomes(table, sides, label)
    table, head = read_head(table, roles, request)
    if "judge" not in roles and not request.several and not request.is_truth:
        table = one_judge(table)
    body = {
        "owner": np.tile(np.arange(table.height, dtype=np.int32), 2),
        "name": table.stacked(sides),
        "rank": np.concatenate([outcome == _RIGHT, outcome == _LEFT]).astype(np.float32) + 1,
    }
    if "left" in roles:
        body["shown"] = np.repeat(np.float32([1, 2]), table.height)  # type: ignore[arg-type]
    if ties := int((outcome == _TIE).sum()):
        table = table.noting(f"{counted(ties, 'pair')} ended in a tie.")
    return tidy_from(table, "pairs", head, pl.DataFrame(body), roles=roles, settled=True)


def _outcomes(table: Table, sides: tuple[str, str], label: str) -> Ints:
    """A label names the winner or its side. One column does not mix the two."""
    index, labels = distinct(table.text(label))
    words = _SIDES | {header_key(sides[0]): _LEFT, header_key(sides[1]): _RIGHT}
    by_side = np.array([words.get(header_key(text), _UNKNOWN) for text in labels], np.int8)[index]
    items = read_names(table.stacked(sides))
    named = match_names(labels, items.names)[index]
    left, right = items.ids.reshape(2, -1)
    by_name = np.select(
        [(named == left) & (named >= 0), (named == right) & (named >= 0), by_side == _TIE],
        [_LEFT, _RIGHT, _TIE],
    )
    outcome = max((by_name, by_side), key=np.count_nonzero)
    wrong: Bools = outcome == _UNKNOWN
    if wrong.any():
        row = int(wrong.argmax())
        first, second = (quoted(as_text(table.columns[side])[row]) for side in sides)
        raise table.error(
            row,
            f"{quoted(labels[int(index[row])])} under {quoted(label)} does not say which of {first}"
            f" and {second} won. Write the winner's name, or else left or right; or tie.",
        )
    return outcome
