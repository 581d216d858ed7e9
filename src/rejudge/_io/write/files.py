"""Writing results. Nothing replaces an earlier file until everything is complete."""

import json
import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeAlias

import polars as pl

from rejudge._data.formulas import guarded
from rejudge._io.write.record import json_text
from rejudge._io.write.workbook import write_workbook
from rejudge._runtime.errors import InputError

# For each destination, the function that writes it to a given path; None removes it.
Files: TypeAlias = dict[Path, Callable[[Path], object] | None]

_RECORD = "run.json"


def write_table(frame: pl.DataFrame, path: Path, *, inputs: Iterable[Path] = ()) -> None:
    """Write one table in the format that the name's ending asks for."""
    writers: dict[str, Callable[[Path], object]] = {
        ".csv": partial(_write_csv, frame),
        ".tsv": partial(_write_csv, frame, separator="\t"),
        ".parquet": frame.write_parquet,
        ".json": frame.write_json,
        ".jsonl": frame.write_ndjson,
        ".xlsx": partial(write_workbook, {"table": frame}),
    }
    if path.suffix.lower() not in writers:
        raise InputError(f"Cannot write {path}: end its name in one of {', '.join(writers)}.")
    write_files({path: writers[path.suffix.lower()]}, inputs=inputs)


def result_files(out: Path, tables: Mapping[str, pl.DataFrame], record: Mapping[str, Any]) -> Files:
    """What `--out` holds: a folder of tables with run.json, or a workbook."""
    sheets = {name: tables[name] for name in tables if name != "draws"}
    files: Files
    if is_workbook(out):
        facts = pl.DataFrame(list(_facts(record)), schema=["name", "value"], orient="row")
        files = {out: partial(write_workbook, {**sheets, "run": facts})}
        if "draws" in tables:
            files[out.with_suffix(".draws.parquet")] = tables["draws"].write_parquet
        return files
    files = {out / f"{name}.csv": partial(_write_csv, frame) for name, frame in sheets.items()}
    if "draws" in tables:
        files[out / "draws.parquet"] = tables["draws"].write_parquet
    files[out / _RECORD] = text_writer(json_text(record, indent=2) + "\n")
    # A table left over from the same command's last run would pass for part of this one.
    return files | {path: None for path in _earlier_tables(out, record) if path not in files}


def is_workbook(out: Path) -> bool:
    """Whether `--out` names a workbook, and not a folder."""
    return out.suffix.lower() == ".xlsx"


def text_writer(text: str) -> Callable[[Path], object]:
    """A writer for `Files`."""
    return lambda path: path.write_text(text, encoding="utf-8", errors="backslashreplace")


def check_destination(path: Path, *, folder: bool) -> None:
    """Refuse, before any work is done, a place that cannot be written."""
    nearest = next(place for place in (path, *path.absolute().parents) if os.path.exists(place))  # noqa: PTH110
    if nearest == path and not folder:
        if not path.is_file():
            raise InputError(f"Cannot write {path}: it is not a file. Give a file's name.")
        nearest = path.parent
    if not nearest.is_dir():
        raise InputError(f"Cannot write {path}: {nearest} is not a folder. Choose another name.")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"Cannot write {path}: {nearest} is read-only. Choose another place.")


def write_files(files: Files, *, inputs: Iterable[Path]) -> None:
    """Write every file beside its destination, and only then move them all into place."""
    inputs = [source for source in inputs if source.exists()]

    def is_input(path: Path) -> bool:
        return path.exists() and any(path.samefile(source) for source in inputs)

    writers = {path: write for path, write in files.items() if write is not None}
    path = Path()
    try:
        for path in writers:
            check_destination(path, folder=False)
            if is_input(path):
                raise InputError(f"Cannot write {path}: it is an input. Choose another place.")
        with ExitStack() as stack:
            staged = {}
            for path, write in writers.items():
                path.parent.mkdir(parents=True, exist_ok=True)
                scratch = stack.enter_context(TemporaryDirectory(prefix=".", dir=path.parent))
                staged[path] = Path(scratch) / path.name
                write(staged[path])
            for path, complete in staged.items():
                complete.replace(path)
        for path in files.keys() - writers.keys():
            if not is_input(path):
                path.unlink()
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror or error}. Close any program that has it open,"
            " or choose another place."
        ) from None


def _write_csv(frame: pl.DataFrame, path: Path, *, separator: str = ",") -> None:
    # By position, since polars would take a user's header such as `*` for a pattern.
    text = [place for place, kind in enumerate(frame.dtypes) if kind in (pl.String, pl.Enum)]
    headers = pl.DataFrame({"header": frame.columns}).select(guarded(pl.first())).to_series()
    frame = frame.with_columns(guarded(pl.nth(place).cast(pl.String)) for place in text)
    frame.columns = headers.to_list()
    frame.write_csv(path, separator=separator)


def _earlier_tables(out: Path, record: Mapping[str, Any]) -> list[Path]:
    try:
        earlier = json.loads((out / _RECORD).read_bytes())
        names = list(earlier["tables"]) if earlier["command"] == record["command"] else []
    except (OSError, ValueError, KeyError, TypeError):
        return []
    return [
        path for path in out.iterdir() if path.stem in names and path.suffix in (".csv", ".parquet")
    ]


def _facts(record: Mapping[str, Any], prefix: str = "") -> Iterable[tuple[str, str]]:
    for name, value in record.items():
        if isinstance(value, Mapping):
            yield from _facts(value, f"{prefix}{name}.")
        else:
            for entry in value if isinstance(value, list | tuple) else [value]:
                yield f"{prefix}{name}", entry if isinstance(entry, str) else json_text(entry)
