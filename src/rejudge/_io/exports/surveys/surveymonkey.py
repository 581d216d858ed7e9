"""SurveyMonkey: a question heads its first column, and a second row names each of its columns."""

from dataclasses import replace

import numpy as np

from rejudge._io.exports.surveys.cells import are_counts, are_moments
from rejudge._io.fields import as_survey
from rejudge._io.request import Request
from rejudge._io.table import Table, is_unnamed, named_columns

_WRITE_IN = "(please specify)"


def recognises(table: Table) -> bool:
    """Below the second row of the header: the response's id, the collector's, and two times."""
    if len(table.columns) < 5 or table.height < 2:
        return False
    response, collector, start, end = list(table.columns)[:4]
    if table.columns[response][0] is not None:
        return False
    top = table.top(200)
    top = top.take(np.arange(top.height) > 0)
    are_ids = are_counts(top, response) and are_counts(top, collector)
    return are_ids and are_moments(top, start) and are_moments(top, end)


def read(table: Table, request: Request) -> Table:
    """Questions get headers such as `Question [row]`, which is how other tools write them."""
    labels = {header: table.text(header)[0] or "" for header in table.columns}
    table = table.take(np.arange(table.height) > 0)
    blocks: list[list[str]] = []
    for header in table.columns:
        if blocks and is_unnamed(header):
            blocks[-1].append(header)
        else:
            blocks.append([header])
    headers, columns, used = [], [], set()
    for block in blocks:
        question = block[0]
        used |= set() if any(map(labels.get, block)) else {question}
        # A write-in's column holds free text.
        own = [h for h in block if _WRITE_IN not in labels[h]] or block
        # A ticked box holds its own label.
        are_boxes = len(own) > 1 and all((table.text(h) == labels[h]).all() for h in own)
        for header in block if are_boxes else own:
            headers.append(
                question if len(own) == 1 else f"{question} [{labels[header] or header}]"
            )
            cells = table.text(header)
            columns.append(cells.str.replace(r"(?s).+", "x") if are_boxes else cells)
    table = replace(table, columns=named_columns(headers, columns), header=())
    return as_survey(table, used, judge=headers[0], time=headers[3])
