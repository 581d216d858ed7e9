"""The files that each of `--out`, `--report` and `--to` stands for."""

import io
from collections.abc import Callable, Iterable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import polars as pl

from rejudge._data.formulas import guarded
from rejudge._io.write import earlier
from rejudge._io.write.record import json_text
from rejudge._io.write.seals import BLANK_SEAL, checksum, sealed
from rejudge._io.write.workbook import write_workbook
from rejudge._runtime.errors import InputError

Writer: TypeAlias = Callable[[Path], object]

_ROWS_AT_ONCE = 250_000


@dataclass(frozen=True)
class Output:
    """One option's files. Without `writers`, it serves to check the place before any work is done.

    find_earlier: what the last run left at `path`, all of which this one replaces.
    writers: for each file, what writes it to a given path. They run in order, in one folder.
    """

    option: str
    path: Path
    find_earlier: Callable[[Path], earlier.Earlier]
    writers: Mapping[Path, Writer] = field(default_factory=dict)
    command: str | None = None
    is_folder: bool = False

    @property
    def folder(self) -> Path:
        """Where its files go."""
        return self.path if self.is_folder else self.path.parent


def results_place(out: Path, command: str) -> Output:
    """`--out` names a workbook or a folder."""
    if out.suffix.lower() == ".xlsx":
        return Output("--out", out, earlier.at_workbook)
    return Output("--out", out, earlier.in_folder, command=command, is_folder=True)


def report_place(path: Path) -> Output:
    """`--report` names one file."""
    return Output("--report", path, earlier.at_file)


def results_output(
    out: Path, tables: Mapping[str, pl.DataFrame], record: Mapping[str, Any]
) -> Output:
    """A folder of tables with run.json, or a workbook."""
    place = results_place(out, record["command"])
    sheets = {name: tables[name] for name in tables if name != "draws"}
    writers: dict[Path, Writer]
    if place.is_folder:
        writers = {out / f"{name}.csv": partial(write_csv, one) for name, one in sheets.items()}
    else:
        facts = pl.DataFrame(list(_facts(record)), schema=["name", "value"], orient="row")
        writers = {out: partial(write_workbook, {**sheets, "run": facts})}
    if "draws" in tables:
        draws = out / earlier.DRAWS if place.is_folder else earlier.draws_beside(out)
        writers[draws] = partial(_write_parquet, tables["draws"])
    if place.is_folder:
        names = [path.name for path in writers]
        writers[out / earlier.RECORD] = partial(_write_record, record, names)
    return replace(place, writers=writers)


def report_output(path: Path, html: str) -> Output:
    """`html` is from `sealed_html`."""
    return replace(report_place(path), writers={path: lambda to: to.write_bytes(html.encode())})


def sealed_html(html: str) -> str:
    """A report, ending in its seal."""
    return sealed(f"{html}\n<!-- {BLANK_SEAL} -->\n".encode(errors="backslashreplace")).decode()


def table_output(frame: pl.DataFrame, path: Path) -> Output:
    """One table, in the format that the name's ending asks for."""
    with_seal: dict[str, Writer] = {
        ".xlsx": partial(write_workbook, {"table": frame}),
        ".parquet": partial(_write_parquet, frame),
    }
    formats: dict[str, Writer] = {
        ".csv": partial(write_csv, frame),
        ".tsv": partial(write_csv, frame, separator="\t"),
        ".json": frame.write_json,
        ".jsonl": frame.write_ndjson,
        **with_seal,
    }
    ending = path.suffix.lower()
    if ending not in formats:
        raise InputError(f"Cannot write {path}: end its name in one of {', '.join(formats)}.")
    writers = {path: formats[ending]}
    if ending not in with_seal:
        writers[earlier.checksum_beside(path)] = lambda to: to.write_text(
            checksum(to.with_name(path.name)) + "\n"
        )
    return Output("--to", path, earlier.at_table, writers)


def write_csv(frame: pl.DataFrame, path: Path | io.BytesIO, *, separator: str = ",") -> None:
    """A table in which no text can run as a formula."""
    # By position, since polars would take a user's header such as `*` for a pattern.
    text = [place for place, kind in enumerate(frame.dtypes) if kind in (pl.String, pl.Enum)]
    headers = pl.DataFrame({"header": frame.columns}).select(guarded(pl.first())).to_series()
    with path.open("wb") if isinstance(path, Path) else nullcontext(path) as file:
        # Guarding copies the text, so a large table goes a part at a time.
        for first in range(0, max(frame.height, 1), _ROWS_AT_ONCE):
            part = frame.slice(first, _ROWS_AT_ONCE)
            part = part.with_columns(guarded(pl.nth(place).cast(pl.String)) for place in text)
            part.columns = headers.to_list()
            part.write_csv(file, separator=separator, include_header=not first)


def _write_parquet(frame: pl.DataFrame, path: Path) -> None:
    content = io.BytesIO()
    frame.write_parquet(content, metadata={"checksum": BLANK_SEAL})
    path.write_bytes(sealed(content.getvalue()))


def _write_record(record: Mapping[str, Any], names: Iterable[str], path: Path) -> None:
    files = {name: checksum(path.with_name(name)) for name in names}
    text = json_text({**record, "files": files, "checksum": BLANK_SEAL}, indent=2)
    path.write_bytes(sealed(f"{text}\n".encode()))


def _facts(record: Mapping[str, Any], prefix: str = "") -> Iterable[tuple[str, str]]:
    for name, value in record.items():
        if isinstance(value, Mapping):
            yield from _facts(value, f"{prefix}{name}.")
        else:
            for entry in value if isinstance(value, list | tuple) else [value]:
                yield f"{prefix}{name}", entry if isinstance(entry, str) else json_text(entry)
