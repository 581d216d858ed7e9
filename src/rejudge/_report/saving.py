"""Links that hold a whole table, so that a report can save it with no script and no server."""

import io
from base64 import b64encode
from dataclasses import dataclass

from rejudge._io.write.outputs import write_csv
from rejudge._report.page import Page

MOST_MEGABYTES = 5


@dataclass(frozen=True)
class Download:
    """The file that `--out` would write. Without an `address`, it is too large for the page."""

    file: str
    rows: int
    address: str | None


def downloads(page: Page) -> dict[str, Download]:
    """The sections' tables, by name. The earlier ones have first call on the room."""
    tables = {} if page.source is None else page.source.tables
    names = dict.fromkeys(section.table.name for section in page.sections if section.table)
    found, room = {}, MOST_MEGABYTES * 1_000_000
    for name in filter(tables.__contains__, names):
        frame, address = tables[name], None
        # Every cell takes a byte at least, so a huge table need not be written to be refused.
        if frame.height * frame.width <= room:
            write_csv(frame, content := io.BytesIO())
            if content.tell() <= room:
                room -= content.tell()
                address = "data:text/csv;base64," + b64encode(content.getvalue()).decode()
        found[name] = Download(f"{name}.csv", frame.height, address)
    return found
