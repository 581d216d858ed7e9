"""Chatbot Arena battles: two models, and the side that won."""

from dataclasses import replace

import numpy as np
import polars as pl

from rejudge._data.turns import TURN
from rejudge._io.cells.marks import read_marks
from rejudge._io.headers import find_header, find_roles
from rejudge._io.request import OtherKindError, Request
from rejudge._io.table import Table

_ONE_HOT = {"winner_model_a": "model_a", "winner_model_b": "model_b", "winner_tie": "tie"}
_MT_BENCH = [str(number) for number in range(81, 161)]


def recognises(table: Table) -> bool:
    """The verdict is one column, or a 0/1 column for each outcome."""
    headers = table.columns.keys()
    return {"model_a", "model_b"} <= headers and ("winner" in headers or _ONE_HOT.keys() <= headers)


def read(table: Table, request: Request) -> Table:
    """A vote counts only if the models' names were hidden."""
    if request.kind != "rankings":
        if not request.columns:
            raise OtherKindError.holding(table.name, "rankings")
        return table
    if "winner" not in table.columns:
        won = read_marks(table, _ONE_HOT)[0]
        winner = pl.Series([*_ONE_HOT.values(), None]).gather(
            np.where(won.any(1), won.argmax(1), 3)
        )
        columns = {h: cells for h, cells in table.columns.items() if h not in _ONE_HOT}
        table = replace(table, columns={**columns, "winner": winner})
    table = table.adding({"winner": table.text("winner").str.replace(r"^tie \(.*\)$", "tie")})
    if (anonymous := find_header(table.columns, "anony")) is not None:
        named = read_marks(table, {anonymous: anonymous})[1][:, 0]
        table = table.without(named, "vote", " for which the models' names were shown")
    same = (table.text("model_a") == table.text("model_b")).fill_null(False).to_numpy()
    table = table.without(same, "battle", " of a model against itself")
    roles = find_roles(table, ("question", "judge"), request.columns)
    if "question" in roles and "turn" in table.columns:
        table = _with_turns_apart(table, roles["question"])
    if "judge" not in roles and not request.several:
        table = table.adding({"judge": "voter " + pl.Series(table.rows).cast(pl.String)})
        table = table.noting("No column names the judge, so each vote is another judge's.")
    return replace(table, layout="pairs")


def _with_turns_apart(table: Table, header: str) -> Table:
    """A vote on a conversation's second turn does not repeat the vote on its first."""
    question = table.text(header)
    with_turn = question + TURN + table.text("turn").fill_null("1")
    # People's votes on MT-Bench are the truth for its judgments, so both name questions alike.
    is_mt_bench = question.is_in(_MT_BENCH).all()
    has_turns = is_mt_bench or with_turn.n_unique() > question.n_unique()
    return table.adding({header: with_turn}) if has_turns else table
