"""Rankings with a row for each item."""

from dataclasses import replace

import numpy as np
import polars as pl

from rejudge._data.arrays import Floats, offsets, positions
from rejudge._io import limits
from rejudge._io.cells.numbers import parse_numbers, read_numbers
from rejudge._io.cells.text import distinct
from rejudge._io.headers import find_roles, is_known, is_prose, may_name
from rejudge._io.layouts.answers import named_headers
from rejudge._io.layouts.edges import without_summaries
from rejudge._io.layouts.head import drop_false_judge, read_head, without_judges
from rejudge._io.layouts.ranks import not_rankings, read_shown
from rejudge._io.request import Request
from rejudge._io.table import Table
from rejudge._io.tidy import Tidy, tidy_from
from rejudge._runtime.errors import InputError, quoted

HIGHER_FIRST = "A higher score ranks first."


def with_rows_as_ranks(table: Table) -> Table:
    """A lone column of items, as a truth or as one judge's file, lists them from first to last."""
    if len(table.columns) != 1 or may_name(header := next(iter(table.columns)), "ranking"):
        return table
    listing = table.headless() if table.header and not is_known(header) else table
    items = listing.text(next(iter(listing.columns)))
    if items.str.contains(r"[>;|]|^\[").any() or items.is_duplicated().any():
        return table
    columns = {"item": items, "rank": pl.Series(np.arange(len(items)) + 1)}
    note = f"Took its rows as the order, with {quoted(items.first())} first."
    return replace(listing, columns=columns, header=()).noting(note)


def read_long(table: Table, roles: dict[str, str], request: Request) -> Tidy:
    """A column of items, and one of their ranks or scores."""
    measure = "score" if "score" in roles else "rank"
    for role in ("item", measure):
        if role not in roles:
            raise table.refusal(f"it has no {role} column. Name it with --column {role}=HEADER.")
    if request.fields:
        raise table.refusal("--field does not apply to a row for each item. Use --column instead.")
    drop_false_judge(table, roles, "item", request)
    table, head = read_head(table, roles, request)
    table = without_judges(table, roles, request)
    signed = measure == "score" or request.is_truth
    rank = read_numbers(table, roles[measure], f"a {measure}", signed=signed)
    if measure == "score":
        table, rank = table.noting(HIGHER_FIRST), -rank
    body = {"name": table.columns[roles["item"]], "rank": pl.Series(rank)}
    settled = False
    if "shown" in roles:
        shown = read_shown(table, roles["shown"])
        body["shown"], settled = pl.Series(shown), not np.isnan(shown).any()
    layout = "long" if measure == "rank" else "scores"
    return tidy_from(table, layout, head, pl.DataFrame(body), roles=roles, settled=settled)


def read_judge_columns(table: Table, request: Request) -> Tidy:
    """A column for each judge: their ranks beside the items, or their items beside the ranks."""
    table, named = without_summaries(table), named_headers(table, request)
    roles = find_roles(table, ("question", "item", "rank", "repeat"), request.columns, spare=named)
    if "item" not in roles and "rank" not in roles:
        roles["item"] = next((h for h in table.columns if h not in roles.values()), "")
    judges = [
        header
        for header in table.columns
        if header not in roles.values() and (header in named if named else not is_prose(header))
    ]
    if not judges:
        raise table.refusal("it has no column for any judge. Choose another --layout.")
    table, head = read_head(table, roles, request)
    judge, row = np.divmod(np.arange(len(judges) * table.height), table.height)
    if "item" in roles:
        rank = _judges_ranks(table, judges, roles, request).ravel()
        names, given = table.columns[roles["item"]].gather(row), ~np.isnan(rank)
    else:
        rank = read_numbers(table, roles["rank"], "a rank")[row]
        names = pl.concat([table.text(header) for header in judges])
        given = names.is_not_null().to_numpy()
    layout = request.layout or "judges"
    table = table.noting(HIGHER_FIRST) if layout == "scores" else table
    head = head[row[given]].with_columns(judge=pl.Series(judges).gather(judge[given]))
    body = pl.DataFrame({"name": names, "rank": rank}).filter(pl.Series(given))
    return tidy_from(table, layout, head, body, roles=roles, read=judges)


def _judges_ranks(
    table: Table, judges: list[str], roles: dict[str, str], request: Request
) -> Floats:
    if request.layout is None and any(
        parse_numbers(table.columns[h])[1].mean() > 0.5 for h in judges
    ):
        raise table.refusal(
            "it has no rank column. Name it with --column rank=HEADER; if each column is a judge,"
            " name those with --field."
        )
    if request.layout == "scores":
        return -np.array([read_numbers(table, h, "a score", signed=True) for h in judges])
    ranks = np.array([read_numbers(table, header, "a rank") for header in judges])
    if request.layout is None:
        question = np.zeros(table.height, dtype=np.int32)
        if "question" in roles:
            question = distinct(table.columns[roles["question"]])[0]
        order, sizes = question.argsort(), np.bincount(question)
        limits.CELLS.check(len(judges) * len(sizes) * int(sizes.max()), table.name)
        padded = np.full((len(judges), len(sizes), sizes.max()), np.nan)
        padded[:, question[order], positions(offsets(sizes))] = ranks[:, order]
        if (wrong := not_rankings(padded.reshape(-1, sizes.max()))) is not None:
            raise InputError(
                f"{table.name}: the numbers under {quoted(judges[wrong.argmax() // len(sizes)])}"
                " are not plainly ranks. Give --layout judges if each column holds a judge's"
                " ranks, or --layout scores if it holds their scores; or name the ranks' column"
                " with --column rank=HEADER."
            )
    return ranks
