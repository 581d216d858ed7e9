"""Google Forms: a timestamp, then a column for each question or for each row of a grid."""

from rejudge._io.headers import find_header, find_roles, header_key, names_role
from rejudge._io.layouts.answers import as_survey
from rejudge._io.request import Request
from rejudge._io.table import Table

_TIMESTAMPS = ("timestamp", "zeitstempel", "horodateur", "marcatemporal", "carimbodedatahora")
_TIDY = ("item", "rank", "code", "winner", "left")


def is_google_forms(table: Table) -> bool:
    """A tidy table that happens to start with a timestamp is not one."""
    headers = list(table.columns)
    if header_key(headers[0]) not in _TIMESTAMPS:
        return False
    return not any(names_role(header, role) for header in headers for role in _TIDY)


def read_google_forms(table: Table, request: Request) -> Table:
    """The judge is the address, if the form collected it and asked for no other name."""
    time = next(iter(table.columns))
    address = find_header(table.columns, "Email Address") or find_header(table.columns, "Username")
    used = {time, address or time}
    asked = find_roles(table, ("document", "judge"), request.columns).values()
    others = [header for header in table.columns if header not in {*used, *asked}]
    # A form that is filled in once for each note may call that question just "Note".
    note = find_header(others, "note") if len(others) == 2 and request.kind == "codings" else None
    is_document = note == next(iter(others), "") and not table.text(note).null_count()
    return as_survey(
        table,
        "Google Forms",
        used,
        time=time,
        judge=address,
        document=note if is_document else None,
    )
