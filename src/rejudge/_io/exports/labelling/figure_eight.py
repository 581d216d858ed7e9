"""The full report of Figure Eight, also called CrowdFlower and Appen: a row for each judgment."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from rejudge._io.exports.labelling.flat import Batch, Column, describes_plain_table, joined_value
from rejudge._io.headers import matching
from rejudge._io.request import Request
from rejudge._io.table import Table
from rejudge._runtime.errors import InputError

_GOLD = "_gold"


def recognises(table: Table) -> bool:
    """The aggregated report is recognised too, to be refused."""
    headers = table.columns.keys()
    return "_unit_id" in headers and bool({"_worker_id", "_trusted_judgments"} & headers)


def read(table: Table, request: Request) -> Batch | Table:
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
    table.check_width()
    table = _with_gold_rows(table, questions)
    # Ticked boxes share a cell, one to a line.
    value = partial(joined_value, joint="\n")
    answers = {name: Column.of(table.text(name), value) for name in questions}
    return Batch(table, {"document": "_unit_id", "judge": "_worker_id"}, answers, "_unit_id")


def _questions(table: Table, request: Request) -> list[str]:
    """The uploaded data stands beside the answers. Only answers have gold, or differ in a unit."""
    own = [h for h in table.columns if not h.startswith("_") and _GOLD not in h]
    wanted = [*request.fields, *(request.columns.get(role, "") for role in ("code", "rating"))]
    named = [h for one in wanted if one and "*" not in one for h in matching(own, one)]
    if named and len(named) == len(list(filter(None, wanted))):
        return list(dict.fromkeys(named))
    units = table.text("_unit_id").n_unique()
    answers = [
        header
        for header in own
        if header + _GOLD in table.columns or table.frame(["_unit_id", header]).n_unique() > units
    ]
    return list(dict.fromkeys([*answers, *named])) or own


def _with_gold_rows(table: Table, questions: Sequence[str]) -> Table:
    """With a further row for each test question, which holds its gold answers."""
    golds = {}
    for name in questions:
        gold = table.text(name + _GOLD) if name + _GOLD in table.columns else None
        if gold is None:
            golds[name] = pl.repeat(None, table.height, dtype=pl.String, eager=True)
        else:
            # Several gold values can mean that any one of them passes, which is no truth.
            golds[name] = gold.set(gold.str.contains("\n").fill_null(False), None)
    rows = np.flatnonzero(
        np.any([gold.is_not_null().to_numpy() for gold in golds.values()], axis=0)
    )
    if not len(rows):
        return table
    rows = rows[table.text("_unit_id").gather(rows).is_first_distinct().to_numpy()]
    longer = table.gather(np.concatenate([np.arange(table.height), rows]))
    longer = longer.adding(
        {name: pl.concat([table.text(name), golds[name][rows]]) for name in golds}
    )
    return replace(longer, gold=np.arange(longer.height) >= table.height)
