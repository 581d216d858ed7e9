"""The full report of Figure Eight, also called CrowdFlower and Appen: a row for each judgment."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from rejudge._io.exports.labelling.flat import describes_plain_table, long_table, sole_column
from rejudge._io.exports.labelling.responses import (
    Response,
    Responses,
    Value,
    codes,
    read_responses,
)
from rejudge._io.exports.records import LeftOut, Record, table_records
from rejudge._io.headers import find_header, matching
from rejudge._io.request import Request
from rejudge._io.table import Table
from rejudge._runtime.errors import InputError

_GOLD = "_gold"


def recognises(table: Table) -> bool:
    """The aggregated report is recognised too, to be refused."""
    headers = table.columns.keys()
    return "_unit_id" in headers and bool({"_worker_id", "_trusted_judgments"} & headers)


def read(table: Table, request: Request) -> Responses | Table:
    """A judgment is tainted if its contributor went on to fail the test questions."""
    if "_worker_id" not in table.columns:
        if request.is_truth or "judge" in request.columns:
            return replace(table, roles={request.unit: "_unit_id"})
        raise InputError(
            f"{table.name} is an aggregated report, which has lost each contributor's answer."
            " Download the full report."
        )
    if "_tainted" in table.columns and not any(one.header == "_tainted" for one in request.where):
        tainted = table.text("_tainted").str.contains("(?i)^(?:true|t|1)$").fill_null(False)
        table = table.without(tainted.to_numpy(), "tainted judgment")
    if describes_plain_table(table, request):
        return replace(table, roles={request.unit: "_unit_id", "judge": "_worker_id"})
    questions = _questions(table, request)
    if sole := sole_column(table, questions, request, r"\n"):
        roles = {"document": "_unit_id", "judge": "_worker_id"}
        return long_table(_with_gold_rows(table, sole), sole, roles, request)
    golds = [name + _GOLD for name in questions if name + _GOLD in table.columns]
    wanted = filter(None, map(partial(find_header, table.columns), request.wanted_headers))
    headers = ["_unit_id", "_worker_id", *questions, *golds, *wanted]
    rows = table_records(table, headers).objects
    responses = partial(_responses, questions=questions, golden=set())
    return read_responses(table, rows, responses, request, id_key="_unit_id", absent="none")


def _questions(table: Table, request: Request) -> list[str]:
    """The uploaded data stands beside the answers. Only answers have gold, or differ in a unit."""
    own = [h for h in table.columns if not h.startswith("_") and _GOLD not in h]
    wanted = [*request.fields, *(request.columns.get(role, "") for role in ("code", "rating"))]
    units = table.text("_unit_id")
    answers = [
        header
        for header in own
        if header + _GOLD in table.columns
        or pl.DataFrame({"unit": units, "cell": table.text(header)}).n_unique() > units.n_unique()
    ]
    named = [h for one in wanted if one and "*" not in one for h in matching(own, one)]
    return list(dict.fromkeys([*answers, *named])) or own


def _with_gold_rows(table: Table, question: str) -> Table:
    """With a further row for each test question, which holds its gold answer."""
    if question + _GOLD not in table.columns:
        return table
    gold = table.text(question + _GOLD)
    is_gold = ~gold.str.contains("\n").fill_null(True) & table.text("_unit_id").is_first_distinct()
    rows = np.concatenate([np.arange(table.height), is_gold.arg_true().to_numpy()])
    answers = pl.concat([table.text(question), gold.filter(is_gold)])
    longer = table.gather(rows).adding({question: answers})
    return replace(longer, gold=np.arange(len(rows)) >= table.height)


def _responses(
    row: Record, *_: int | LeftOut, questions: Sequence[str], golden: set[str]
) -> Iterator[Response]:
    unit = row["_unit_id"]
    values = {name: _value(row[name]) for name in questions if row[name] is not None}
    yield Response(unit, row["_worker_id"], values, extra=row)
    gold = {name: _value(row[name + _GOLD]) for name in questions if row.get(name + _GOLD)}
    # Several gold values can mean that any one of them passes, which is no truth.
    gold = {name: value for name, value in gold.items() if len(value.names) == 1}
    if gold and unit not in golden:
        golden.add(unit)
        yield Response(unit, "gold", gold, gold=True, extra=row)


def _value(cell: object) -> Value:
    """Ticked boxes share a cell, one to a line."""
    if isinstance(cell, str):
        return codes(*filter(None, map(str.strip, cell.split("\n"))))
    is_names = isinstance(cell, list) and all(isinstance(one, str) for one in cell)
    return codes(*cell) if isinstance(cell, list) and is_names else Value("spans")
