"""From what the caller gave to the content of each file."""

import io
import os
import sys
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, Any, TypeAlias

from rejudge._io import limits
from rejudge._io.files import packed
from rejudge._io.files.frames import frame_table, is_frame, read_parquet
from rejudge._io.files.json_records import Records, looks_like_json, read_json, records_of
from rejudge._io.files.packed import Archive
from rejudge._io.files.text import Text, decode
from rejudge._io.files.workbook import Workbook
from rejudge._io.study_answers import StudyAnswers, read_study_database
from rejudge._io.study_database import is_study_database
from rejudge._io.table import Table
from rejudge._runtime.errors import InputError, quoted

Source: TypeAlias = Any
Content: TypeAlias = Table | Text | Records | Workbook | StudyAnswers | Archive

_held: dict[Source, bytes] = {}
_PARQUET, _OLD_EXCEL = b"PAR1", b"\xd0\xcf\x11\xe0"


@dataclass(frozen=True, eq=False)
class Input:
    """One file or frame. `name` is for messages, and `stem` stands in for a judge."""

    source: Source
    name: str
    stem: str

    @property
    def paths(self) -> tuple[Path, ...]:
        """The file, if it is one."""
        if isinstance(self.source, StudyAnswers):
            return (self.source.path,)
        return (self.source,) if isinstance(self.source, Path) and str(self.source) != "-" else ()

    def open(self, encoding: str | None) -> Content:
        """What it holds. The format is told from the content, not from the name."""
        if isinstance(self.source, StudyAnswers):
            return self.source
        if is_frame(self.source):
            return frame_table(self.source, name=self.name, stem=self.stem)
        if not isinstance(self.source, Path) and not hasattr(self.source, "read"):
            return records_of(self.source, self.name, self.stem, "Python values")
        try:
            if self.paths and is_study_database(self.source):
                return read_study_database(self.source)
            if self.paths and _starts_with(self.source, _PARQUET):
                return read_parquet(self.source, name=self.name, stem=self.stem)
            return self._content(self._bytes(), encoding)
        except OSError as error:
            remedy = (
                "Name the files in it."
                if isinstance(error, IsADirectoryError)
                else "Check the file's name."
            )
            raise InputError(f"Cannot read {self.name}: {error.strerror}. {remedy}") from None

    def hold_for_next_reading(self) -> None:
        """A pipe gives its bytes once, and a command may look at its input before it reads it."""
        if "_piped" in vars(self):
            _held[self.source] = self._piped

    def _bytes(self) -> bytes:
        if not self.paths or not self.source.is_file():
            return self._piped
        _check_size(self.source, self.name)
        return bytes(self.source.read_bytes())

    @cached_property
    def _piped(self) -> bytes:
        if self.source in _held:
            return _held.pop(self.source)
        if self.paths:
            with self.source.open("rb") as file:
                return _drained(file, self.name)
        stream = sys.stdin if isinstance(self.source, Path) else self.source
        if stream is None or stream.isatty():
            raise InputError(f"{self.name} is a terminal. Pipe a file in, or name one.")
        return _drained(getattr(stream, "buffer", stream), self.name)

    def _content(self, data: bytes, encoding: str | None) -> Content:
        name, stem = self.name, self.stem
        is_zip = data.startswith(packed.ZIP)
        if data.startswith(packed.GZIP) or (is_zip and not packed.is_workbook(data, name)):
            if (inner := packed.unpacked(data, name)) is None:
                return Archive(name, stem, data)
            data = inner
        if data.startswith(packed.ZIP):
            return Workbook(data, name=name, stem=stem)
        if data.startswith(_PARQUET):
            return read_parquet(data, name=name, stem=stem)
        if data.startswith(_OLD_EXCEL):
            raise InputError(
                f"{name} is an old Excel file, or has a password. Save it as xlsx, without one."
            )
        text = decode(data, name=name, stem=stem, encoding=encoding)
        is_json = looks_like_json(text) or name.lower().endswith((".json", ".jsonl"))
        return read_json(text) if is_json else text


def inputs_of(source: Source, what: str) -> list[Input]:
    """Each file or frame in a source. `what` names one that has no file name."""
    if isinstance(source, StudyAnswers):
        return [Input(source, _printable(source.path), source.path.stem)]
    is_many = isinstance(source, list | tuple) and all(map(_is_one_table, source))
    if not (is_many or _is_one_table(source) or isinstance(source, list | tuple | Mapping)):
        raise InputError(
            f"{what} cannot be read from a {type(source).__name__}. Give a file's name, several of"
            " them, or a pandas or polars frame."
        )
    sources = [
        _path(one) if isinstance(one, str | os.PathLike) else one
        for one in (source if is_many else [source])
    ]
    if not sources:
        raise InputError(f"{what} is an empty list. Give at least one file.")
    paths = [one for one in sources if isinstance(one, Path)]
    for path, count in Counter(map(os.path.realpath, paths)).items():
        if count > 1:
            raise InputError(f"{path} is given twice, which would count it twice. Name it once.")
    stems = _stems(paths)
    inputs = []
    for number, one in enumerate(sources, start=1):
        if isinstance(one, Path):
            name = "Standard input" if str(one) == "-" else _printable(one)
            inputs.append(Input(one, name, stems[one]))
        else:
            name = what if len(sources) == 1 else f"{what} {number}"
            inputs.append(Input(one, name, f"judge {number}"))
    return inputs


def members_of(archive: Archive) -> list[Input]:
    """The files in a zip, each of which stands for a judge as it would outside."""
    files = archive.files()
    stems = _stems([Path(path) for path in files])
    return [
        Input(io.BytesIO(data), f"{archive.name}/{_printable(path)}", stems[Path(path)])
        for path, data in files.items()
    ]


def in_sentence(name: str) -> str:
    """An input's name as it reads after a sentence's first word."""
    is_ours = name.startswith(("The ", "Standard input")) and "." not in name
    return name[0].lower() + name[1:] if is_ours else name


def _is_one_table(source: object) -> bool:
    return isinstance(source, str | os.PathLike) or is_frame(source) or hasattr(source, "read")


def _path(name: str | os.PathLike[str]) -> Path:
    text = os.fspath(name)
    if "\0" in text or "\n" in text or not text:
        raise InputError(f"{quoted(text)} is not a file's name. Give a path, or a data frame.")
    return Path(os.path.expanduser(text))  # noqa: PTH111


def _printable(path: object) -> str:
    return str(path).encode(errors="replace").decode()


def _stems(paths: list[Path]) -> dict[Path, str]:
    """The shortest part of their names that tells the files apart."""
    stems = [Path(path.name.removesuffix(".gz")).stem or "input" for path in paths]
    for names in (stems, [path.parent.name for path in paths], [path.name for path in paths]):
        if len(set(names) - {""}) == len(paths):
            return dict(zip(paths, map(_printable, names), strict=True))
    return {path: _printable(path) for path in paths}


def _starts_with(path: Path, mark: bytes) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(mark)) == mark


def _check_size(path: Path, name: str) -> None:
    """Refuse a file that is too large without ever holding it."""
    size = path.stat().st_size
    limits.BYTES.check(size, name)
    if _starts_with(path, b"{") or _starts_with(path, b"["):
        limits.JSON_BYTES.check(size, name)
    elif size > limits.ROWS.most:
        lines = sum(chunk.count(b"\n") for chunk in packed.chunks(path.open("rb")))
        limits.ROWS.check(lines - 1, name)


def _drained(stream: IO[Any], name: str) -> bytes:
    data = bytearray()
    while chunk := stream.read(1 << 22):
        data += chunk.encode(errors="replace") if isinstance(chunk, str) else chunk
        limits.BYTES.check(len(data), name)
    return bytes(data)
