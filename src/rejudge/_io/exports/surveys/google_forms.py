"""Google Forms: a timestamp, then a column for each question or for each row of a grid."""

from dataclasses import replace

from rejudge._io.exports.surveys.cells import are_addresses, are_moments
from rejudge._io.fields import as_survey
from rejudge._io.headers import find_header, find_roles, header_key, is_known, names_role
from rejudge._io.request import Request
from rejudge._io.table import Table

_TIMESTAMPS = ("timestamp", "zeitstempel", "horodateur", "marcatemporal", "carimbodedatahora")
_TIDY = ("item", "rank", "code", "winner", "left", "system", "variable")
_QUIZ_SCORE = r"^[\d.,]+ / \d+$"


def recognises(table: Table) -> bool:
    """In any language, times beside addresses or a grid. A tidy table with times is not one."""
    first, *others = table.columns
    if any(names_role(header, role) for header in table.columns for role in _TIDY):
        return False
    if header_key(first) in _TIMESTAMPS:
        return True
    if is_known(first) or not others or not are_moments(table, first):
        return False
    return are_addresses(table, others[0]) or sum(header.endswith("]") for header in others) > 1


def read(table: Table, request: Request) -> Table:
    """The judge is the address, if the form collected it and asked for no other name."""
    time, *rest = table.columns
    address = find_header(rest, "Email Address") or find_header(rest, "Username")
    address = address or next((header for header in rest[:2] if are_addresses(table, header)), None)
    scores = [h for h in rest[:2] if table.text(h).str.contains(_QUIZ_SCORE).fill_null(False).all()]
    used = {time, address or time, *scores}
    asked = find_roles(table, ("document", "judge"), request.columns).values()
    others = [header for header in table.columns if header not in {*used, *asked}]
    # A form that is filled in once for each note may call that question just "Note".
    note = find_header(others, "note") if len(others) == 2 and request.kind != "rankings" else None
    is_document = note == next(iter(others), "") and not table.text(note).null_count()
    if request.kind == "codings":
        table = replace(table, separator=_separator(table, time, others))
    return as_survey(
        table,
        used,
        time=time,
        judge=address,
        document=note if is_document else None,
    )


def _separator(table: Table, time: str, questions: list[str]) -> str | None:
    """The download names its time zone, and joins by a bare semicolon. Sheets joins by commas."""
    if table.text(time).str.contains(r"\d [AP]M [A-Z]{2,5}\b|GMT").any():
        return ";"
    cells = [table.text(header) for header in questions]
    has_prose = any(text.str.contains("; ", literal=True).any() for text in cells)
    return "," if has_prose and not any(text.str.contains(r";\S").any() for text in cells) else None
