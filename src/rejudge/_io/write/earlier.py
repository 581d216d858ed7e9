"""What is already at a destination, and whether it is rejudge's to replace."""

import json
import os
import re
import zipfile
import zlib
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path

from rejudge._io.write.seals import checksum, seal_holds

RECORD = "run.json"
DRAWS = "draws.parquet"


class State(Enum):
    """Each value ends a sentence about the file."""

    UNCHANGED = "is as rejudge wrote it"
    # The first release kept no checksums, and a file's times do not survive copying.
    UNPROVEN = "shows no sign of change, but has no checksum"
    CHANGED = "has changed since rejudge wrote it"
    FOREIGN = "is not known to be rejudge's"


@dataclass(frozen=True)
class Earlier:
    """The files of the last run at a destination, and its command if that is known."""

    files: dict[Path, State] = field(default_factory=dict)
    command: str | None = None


def in_folder(folder: Path) -> Earlier:
    """run.json, and the tables that it lists."""
    path = folder / RECORD
    if not os.path.lexists(path):
        return Earlier()
    try:
        record = json.loads(path.read_bytes())
        command, _, _ = str(record["command"]), record["format"], record["version"]
        if "files" in record:
            own = State.UNCHANGED if seal_holds(path) else State.CHANGED
            sums = dict(record["files"])
        else:
            own = State.UNPROVEN
            sums = {DRAWS if name == "draws" else f"{name}.csv": None for name in record["tables"]}
    except (OSError, ValueError, KeyError, TypeError, RecursionError):
        return Earlier({path: State.FOREIGN})
    tables = [table for table in sorted(folder.iterdir()) if table.name in sums and table.is_file()]
    states = {table: _listed_state(table, sums[table.name], path) for table in tables}
    return Earlier(states | {path: own}, command)


def at_file(path: Path) -> Earlier:
    """One file."""
    return Earlier({path: _own_state(path)} if os.path.lexists(path) else {})


def at_table(path: Path) -> Earlier:
    """One table, and its checksum."""
    beside = checksum_beside(path)
    return Earlier(at_file(path).files | ({beside: State.UNCHANGED} if beside.is_file() else {}))


def at_workbook(path: Path) -> Earlier:
    """A workbook of results, and the draws that were saved beside it."""
    files, draws = at_file(path).files, draws_beside(path)
    if draws.is_file():
        if seal_holds(draws):
            files[draws] = State.UNCHANGED
        elif files.get(path) is State.UNPROVEN and b"<t>draws</t>" in _unsealed_text(path):
            files[draws] = State.UNPROVEN
    return Earlier(files)


def draws_beside(workbook: Path) -> Path:
    """Where the draws go, which no sheet could hold."""
    return workbook.with_suffix(f".{DRAWS}")


def checksum_beside(path: Path) -> Path:
    """The hidden file that holds the checksum of a table whose format has no room for a seal."""
    return path.with_name(f".{path.name}.rejudge")


def _listed_state(table: Path, listed: str | None, record: Path) -> State:
    if listed is not None:
        return State.UNCHANGED if checksum(table) == listed else State.CHANGED
    # run.json was written last.
    is_newer = table.stat().st_mtime_ns > record.stat().st_mtime_ns
    return State.CHANGED if is_newer else State.UNPROVEN


def _own_state(path: Path) -> State:
    if not path.is_file():
        return State.FOREIGN
    holds = seal_holds(path)
    if holds is None and (beside := checksum_beside(path)).is_file():
        holds = beside.read_bytes().strip() == checksum(path).encode()
    if holds is not None:
        return State.UNCHANGED if holds else State.CHANGED
    if b"<t>settings.seed</t>" in _unsealed_text(path) or _is_unsealed_report(path):
        return State.UNPROVEN
    return State.FOREIGN


def _unsealed_text(path: Path) -> bytes:
    """The text in a workbook, if XlsxWriter was the last to save it."""
    try:
        with zipfile.ZipFile(path) as book:
            is_as_written = b"<AppVersion>12.0000<" in book.read("docProps/app.xml") and all(
                member.date_time[0] == 1980 for member in book.infolist()
            )
            return book.read("xl/sharedStrings.xml") if is_as_written else b""
    except (zipfile.BadZipFile, zlib.error, KeyError, RuntimeError):
        return b""


def _is_unsealed_report(path: Path) -> bool:
    with path.open("rb") as file:
        if " · rejudge</title>".encode() not in file.read(4096):
            return False
    return re.search(rb"</footer>\s*</body>\s*</html>\s*\Z", path.read_bytes()) is not None
