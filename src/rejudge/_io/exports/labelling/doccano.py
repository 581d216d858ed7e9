"""doccano: a file for each member of a project, which lists every example, labelled or not."""

from collections.abc import Iterator
from functools import partial

from rejudge._io.exports.labelling.flat import describes_plain_table
from rejudge._io.exports.labelling.responses import Response, Responses, read_responses
from rejudge._io.exports.labelling.values import Value, codes
from rejudge._io.exports.records import LeftOut, Record, table_records
from rejudge._io.headers import names_role
from rejudge._io.request import Request
from rejudge._io.table import Table

_SHOWN = ("text", "data", "filename")
_ANSWERS = ("label", "cats", "entities", "bbox")


def recognises(table: Table) -> bool:
    """Newer releases add `Comments`. Older ones are known by having nothing but lists of labels."""
    headers = table.columns.keys()
    answers = [header for header in _ANSWERS if header in headers]
    if "id" not in headers or not answers or headers.isdisjoint(_SHOWN):
        return False
    if any(names_role(header, "judge") for header in headers):
        return False
    labels = table.text(answers[0]).fill_null("")
    are_lists = bool(labels.str.starts_with("[").all())
    if "Comments" in headers:
        # People's own sheets have comments too, and join labels by other signs.
        is_typed = labels.str.contains("[;|,]").any() and not labels.str.contains("#").any()
        return are_lists or not is_typed
    is_bare = headers <= {"id", *_SHOWN, *_ANSWERS, "relations"}
    return is_bare and are_lists


def read(table: Table, request: Request) -> Responses | Table:
    """The judge is the file's name."""
    if request.separator or (request.kind != "rankings" and describes_plain_table(table, request)):
        return table
    responses = partial(_responses, judge=table.stem)
    return read_responses(table, table_records(table).objects, responses, request, absent="either")


def _responses(row: Record, *_: int | LeftOut, judge: str) -> Iterator[Response]:
    values = {}
    for name in filter(row.get, _ANSWERS):
        # In CSV, labels are joined by #.
        labels = row[name].split("#") if isinstance(row[name], str) else row[name]
        is_spans = any(isinstance(label, list | dict) for label in labels)
        values[name] = Value("spans") if is_spans else codes(*_rejoined(labels))
    content = {key: row[key] for key in _SHOWN if key in row}
    yield Response(row["id"], judge, values, extra=row, content=content)


def _rejoined(pieces: list[str]) -> list[str]:
    """An empty piece is left by a label's own #, as in `C#` or `#news`."""
    labels: list[str] = []
    prefix = ""
    for piece in pieces:
        if piece:
            labels.append(prefix + piece)
            prefix = ""
        elif labels and not labels[-1].startswith("#"):
            labels[-1] += "#"
        else:
            prefix = "#"
    return labels
