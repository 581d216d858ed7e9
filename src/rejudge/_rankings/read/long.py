"""Rankings with a row for each item, and what numbers must look like to be ranks."""

from dataclasses import replace

import numpy as np
import polars as pl

from rejudge._data.arrays import Bools, Floats, offsets, positions
from rejudge._io import limits
from rejudge._io.cells.missing import blanked, check_scale
from rejudge._io.cells.numbers import holds_numbers, parse_numbers, read_numbers
from rejudge._io.cells.text import distinct
from rejudge._io.edges import without_summary_columns
from rejudge._io.fields import named_headers, questions
from rejudge._io.head import (
    COVARIATE,
    covariate_cells,
    drop_false_judge,
    read_covariates,
    read_head,
    without_judges,
)
from rejudge._io.headers import find_roles, is_known, is_prose, may_name
from rejudge._io.request import Request
from rejudge._io.table import Table
from rejudge._io.tidy import Tidy, tidy_from
from rejudge._runtime.errors import InputError, listed, quoted

HIGHER_FIRST = "A higher score ranks first."
# A few slips do not stop a table from being one of ranks; ratings rarely pass so often.
_ENOUGH = 0.9
_CLEARLY_BETTER = 0.15
_LAST_PLACE = 2**31 - 1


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
    table.require(roles, "item", measure)
    if request.fields:
        raise table.refusal("--field does not apply to a row for each item. Use --column instead.")
    drop_false_judge(table, roles, "item", request)
    table, head = read_head(blanked(table, [roles[measure]], request), roles, request)
    table = without_judges(table, roles, request)
    signed = measure == "score" or request.is_truth
    rank = read_numbers(table, roles[measure], f"a {measure}", signed=signed)
    body = {"name": table.columns[roles["item"]], "rank": pl.Series(rank)}
    if measure == "score":
        if table.layout is None and not table.format.startswith("TREC"):
            check_scale(table, [roles[measure]], rank, request)
        table = table.noting(HIGHER_FIRST)
        body |= {"rank": pl.Series(-rank), "score": pl.Series(rank)}
    covariates = {} if request.is_truth else read_covariates(table, roles)
    for name, header in covariates.items():
        body[COVARIATE + name] = pl.Series(covariate_cells(table, name, header))
    # An item without a score was not scored, and did not lose.
    settled = measure == "score"
    if "shown" in roles:
        shown = read_shown(table, roles["shown"])
        body["shown"], settled = pl.Series(shown), settled or not np.isnan(shown).any()
    layout = "long" if measure == "rank" else "scores"
    return tidy_from(
        table,
        layout,
        head,
        pl.DataFrame(body),
        roles=roles,
        read=covariates.values(),
        settled=settled,
    )


def read_judge_columns(table: Table, request: Request) -> Tidy:
    """A column for each judge: their ranks beside the items, or their items beside the ranks."""
    table, named = without_summary_columns(table, request), named_headers(table, request)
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
    table, head = read_head(blanked(table, judges, request), roles, request)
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
    if is_scored := layout == "scores":
        check_scale(table, judges, -rank, request)
        body = body.with_columns(score=-pl.col("rank"))
    return tidy_from(table, layout, head, body, roles=roles, read=judges, settled=is_scored)


def read_criteria(table: Table, roles: dict[str, str], request: Request) -> Tidy:
    """A row for each judge and item, and a column of scores or ranks for each criterion."""
    measure = "rank" if request.layout == "ranks" else "score"
    roles = {role: h for role, h in roles.items() if role not in ("rank", "score")}
    found = [h for field in questions(table, roles.values(), request) for h in field.labels]
    headers = [header for header in found if request.fields or holds_numbers(table, header)]
    if not headers:
        raise table.refusal(f"it has no {measure} column. Name it with --column {measure}=HEADER.")
    if request.layout is None:
        raise table.refusal(
            f"it has no rank column. Name it with --column rank=HEADER; or, if {listed(headers)}"
            " are criteria, give --layout scores where a higher number is better and --layout ranks"
            " where a lower one is. If 1 marks the best and -1 the worst, give --layout best-worst."
        )
    table = blanked(table, headers, request)
    values = [read_numbers(table, h, f"a {measure}", signed=measure == "score") for h in headers]
    column, row = np.divmod(np.arange(len(headers) * table.height), table.height)
    added = {measure: pl.Series(np.concatenate(values)), "variable": pl.Series(headers)[column]}
    long = (
        table.only(roles.values()).gather(row).adding({f" {role}": x for role, x in added.items()})
    )
    if len(headers) == 1:
        del added["variable"]
    long = long.only([*roles.values(), *(f" {role}" for role in added)])
    tidy = read_long(
        long, roles | {role: f" {role}" for role in added}, replace(request, fields=())
    )
    return replace(tidy, used=tidy.used | set(headers))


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


def not_rankings(values: Floats) -> Bools | None:
    """None if nearly every row of this matrix is a ranking; otherwise the rows that are not."""
    width = values.shape[1]
    ordered = np.sort(values, axis=1)
    if _starts_at_zero(ordered):
        ordered = ordered + 1
    empty, step = np.isnan(ordered), np.diff(ordered, axis=1, prepend=0)
    place = np.arange(1, width + 1)
    count = (~empty).sum(axis=1)
    inside = (empty | ((ordered >= 1) & (ordered <= width))).all(axis=1)
    whole = (empty | (ordered % 1 == 0)).all(axis=1)
    untied = (empty | (step > 0)).all(axis=1)
    sharing = (empty | (step == 0) | (ordered == place)).all(axis=1)
    dense = (empty | (step <= 1)).all(axis=1)
    averaged = (np.nansum(ordered, axis=1) == count * (count + 1) / 2) & ~whole.all()
    wrong: Bools = ~(inside & ((whole & (untied | sharing | dense)) | averaged))
    return None if inside.all() and wrong.sum() <= (1 - _ENOUGH) * (count > 0).sum() else wrong


def agree_better_as_orderings(ranks: Floats) -> bool:
    """Whether complete rankings agree clearly more once each is read as a list of item numbers."""
    size = ranks.shape[1]
    complete = ranks[(np.sort(ranks, axis=1) == np.arange(1, size + 1)).all(axis=1)]
    if size < 4 or len(complete) < 5:
        return False
    as_ranks, as_orderings = (_concordance(x) for x in (complete, complete.argsort(axis=1)))
    # Chance alone gives a concordance of about 1 / judges.
    return as_orderings > as_ranks + _CLEARLY_BETTER + 2 / len(complete)


def read_shown(table: Table, header: str) -> Floats:
    """Where each item stood, from 1."""
    shown = read_numbers(table, header, "a position")
    wrong = (shown % 1 > 0) | (shown >= _LAST_PLACE)
    if wrong.any():
        raise table.error(
            int(wrong.argmax()),
            f"{shown[wrong][0]:g} is not a position. Number the items as they were shown, from 1.",
        )
    return shown + 1 if (shown == 0).any() else shown


def _starts_at_zero(ordered: Floats) -> bool:
    first = ordered[:, 0]
    return bool((first[~np.isnan(first)] == 0).all() and not (ordered[:, 1:] == 0).any())


def _concordance(ranks: Floats) -> float:
    return float(ranks.mean(axis=0).var() / ranks[0].var())
