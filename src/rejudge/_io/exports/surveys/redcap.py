"""REDCap: a row for each record, which may be a respondent or a case, under names or labels."""

import re
from collections import Counter
from dataclasses import replace

from rejudge._io.headers import find_roles, header_key, names_role
from rejudge._io.request import Request
from rejudge._io.table import Field, Table
from rejudge._runtime.errors import InputError, listed, quoted

_BOX = re.compile(r"(?P<name>.+?)(?: \(choice=(?P<label>.+)\)|___(?P<code>\w+))", re.DOTALL)
_COMPLETE = re.compile(r"Complete\?(?: \(\d+\))?|\w+_complete")
_BOOKKEEPING = re.compile(
    r"redcap_\w+|\w+_timestamp|Survey (?:Timestamp|Identifier).*|Event Name|Data Access Group"
    r"|Repeat (?:Instrument|Instance)"
)


def recognises(table: Table) -> bool:
    """The record's id comes first, and each form ends in whether it is complete."""
    first = header_key(next(iter(table.columns)))
    is_marked = first == "recordid" or any(map(_BOOKKEEPING.fullmatch, table.columns))
    return is_marked and any(map(_COMPLETE.fullmatch, table.columns))


def read(table: Table, request: Request) -> Table:
    """A record is a judge, unless a field names the judge or the columns are the judges."""
    record, *rest = table.columns
    headers = [h for h in rest if not _COMPLETE.fullmatch(h) and not _BOOKKEEPING.fullmatch(h)]
    judge = find_roles(table, ["judge"], request.columns).get("judge", record)
    is_named = judge != record and ("judge" in request.columns or names_role(judge, "judge"))
    if request.layout not in (None, "documents", "variables", "ranks", "orderings", "scores"):
        return table.only([record, *(h for h in rest if h in (*headers, *request.wanted_headers))])
    boxes: dict[str, dict[str, str]] = {}
    for header in headers:
        box = _BOX.fullmatch(header)
        name, label = (box["name"], box["label"] or box["code"]) if box else (header, header)
        boxes.setdefault(name, {})[header] = label
    is_case = is_named and not table.text(record).is_unique().all()
    roles = {"judge": judge, "document": record} if is_case else {"judge": record}
    answers = {"code", "rating", "rank", "score", "ranking", "winner"}
    has_answers = any(names_role(header, role) for header in headers for role in answers)
    if not (request.fields or has_answers or answers & request.columns.keys()):
        starts = Counter(re.split(r"[\s_\d]", name)[0] for name in boxes if name[-1:] != ")")
        pattern = max(starts, key=starts.__getitem__, default="") + "*"
        raise InputError(
            f"{table.name}: it is not plain which fields hold the judgments. Name them, as in"
            f" --field {quoted(pattern)}. Each record is then a"
            f" {'document' if is_case else 'judge'}; add --layout judges if each field is a judge."
            f" Its fields are {listed(boxes, most=12)}."
        )
    if has_answers:
        return table
    fields = tuple(Field(name, labels) for name, labels in boxes.items())
    # Each box has a column of its own, so a comma in a cell joins nothing.
    separator = "\n" if request.kind == "codings" else None
    return replace(table, fields=fields, roles=roles, separator=separator)
