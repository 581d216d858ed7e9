"""TREC runs, `query iter doc rank score tag`, and qrels, `query iter doc grade`."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import polars as pl

from rejudge._io import limits
from rejudge._io.files.text import Text
from rejudge._io.request import Request
from rejudge._io.table import Table
from rejudge._runtime.errors import InputError

_NUMBER = r"[-+]?[0-9.]+(?:[eE][-+]?[0-9]+)?"
_RUN = re.compile(rf"\S+\s+(?:Q?[0-9]|iter)\s+\S+\s+[0-9]+\s+{_NUMBER}\s+\S+", re.IGNORECASE)
_QRELS = re.compile(r"\S+\s+(?:Q0|[0-9](?:\.5)?)\s+\S+\s+-?[0-9]+", re.IGNORECASE)
_RUN_COLUMNS = {"question": 0, "item": 2, "score": 4, "judge": 5}
_QRELS_COLUMNS = {"question": 0, "item": 2, "score": 3}
_LINES_CHECKED = 3


def recognises(text: Text) -> bool:
    """The second field never changes, which tells these from a matrix of numbers."""
    lines = [line.strip() for line in text.opening(5000).split("\n")]
    lines = [line for line in lines if line and not line.startswith("#")][:_LINES_CHECKED]
    if not lines or not any(all(map(form.fullmatch, lines)) for form in (_RUN, _QRELS)):
        return False
    return {line.split()[1].upper() for line in lines} <= {"Q0", "0"} or "qrel" in text.name.lower()


def read(text: Text, request: Request) -> Table:
    """The score decides the order, as it does in trec_eval, but equal scores stay tied."""
    limits.ROWS.check(text.data.count(b"\n"), text.name)
    fields = pl.Series(text.data.decode().split("\n")).str.extract_all(r"\S+")
    is_comment = fields.list.first().str.starts_with("#").fill_null(True)
    rows = np.flatnonzero(~is_comment.to_numpy())
    fields = fields.gather(rows)
    widths = fields.list.len().to_numpy()
    for index in np.flatnonzero(widths != widths[0])[:1]:
        raise InputError(
            f"{text.name}, line {rows[index] + 1}: it has {widths[index]} fields where the others"
            f" have {widths[0]}. Correct it, or remove it."
        )
    is_run = widths[0] > len(_QRELS_COLUMNS) + 1
    places = _RUN_COLUMNS if is_run else _QRELS_COLUMNS
    return Table(
        text.name,
        text.stem,
        f"{'run' if is_run else 'qrels'}, {text.encoding}",
        {role: fields.list.get(place) for role, place in places.items()},
        rows + 1,
        row_noun="line",
    )


def with_runs_apart(tables: Sequence[Table], _: Request) -> list[Table]:
    """A toolkit gives all its runs one tag. Runs that share a tag and a query go by file."""
    keys = [
        pl.DataFrame({role: table.columns[role] for role in ("judge", "question")}).unique().rows()
        if "judge" in table.columns and len(tables) > 1
        else []
        for table in tables
    ]
    shared = {tag for (tag, _), uses in Counter(x for own in keys for x in own).items() if uses > 1}
    apart = []
    for table, own in zip(tables, keys, strict=True):
        tags = {tag for tag, _ in own}
        names = {
            tag: table.stem if len(tags) == 1 else f"{table.stem} {tag}" for tag in tags & shared
        }
        if names:
            table = table.adding({"judge": table.columns["judge"].replace(names)})
            table = table.noting("Named the run by its file, since another file has its tag.")
        apart.append(table)
    return apart
