"""TREC runs, `query iter doc rank score tag`, and qrels, `query iter doc grade`."""

import re

import numpy as np
import polars as pl

from rejudge._io import limits
from rejudge._io.files.text import Text
from rejudge._io.table import Table
from rejudge._runtime.errors import InputError

_NUMBER = r"[-+]?[0-9.]+(?:[eE][-+]?[0-9]+)?"
_RUN = re.compile(rf"\S+\s+(?:Q?[0-9]|iter)\s+\S+\s+[0-9]+\s+{_NUMBER}\s+\S+", re.IGNORECASE)
_QRELS = re.compile(r"\S+\s+(?:Q0|[0-9](?:\.5)?)\s+\S+\s+-?[0-9]+", re.IGNORECASE)
_RUN_COLUMNS = {"question": 0, "item": 2, "score": 4, "judge": 5}
_QRELS_COLUMNS = {"question": 0, "item": 2, "score": 3}
_LINES_CHECKED = 3


def is_trec(text: Text) -> bool:
    """The second field never changes, which tells these from a matrix of numbers."""
    lines = [line.strip() for line in text.opening(2000).split("\n") if line.strip()]
    lines = lines[:_LINES_CHECKED]
    if not lines or not any(all(map(form.fullmatch, lines)) for form in (_RUN, _QRELS)):
        return False
    return {line.split()[1].upper() for line in lines} <= {"Q0", "0"} or "qrel" in text.name.lower()


def read_trec(text: Text) -> Table:
    """The score decides the order, as it does in trec_eval, but equal scores stay tied."""
    limits.ROWS.check(text.data.count(b"\n"), text.name)
    fields = pl.Series(text.data.decode().split("\n")).str.extract_all(r"\S+")
    rows = np.flatnonzero(fields.list.len().to_numpy())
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
        f"TREC {'run' if is_run else 'qrels'}, {text.encoding}",
        {role: fields.list.get(place) for role, place in places.items()},
        rows + 1,
        row_noun="line",
    )
