"""Zip and gzip files."""

import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO

from rejudge._io import limits
from rejudge._runtime.errors import InputError, listed

ZIP, GZIP = b"PK\x03\x04", b"\x1f\x8b"

_CHUNK = 1 << 22
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, RuntimeError)


@contextmanager
def opened_zip(data: bytes, name: str) -> Iterator[zipfile.ZipFile]:
    """The archive, once it is known not to unpack to too much."""
    with _refusing_damage(name), zipfile.ZipFile(io.BytesIO(data)) as archive:
        limits.UNPACKED_BYTES.check(sum(member.file_size for member in archive.infolist()), name)
        yield archive


def is_workbook(data: bytes, name: str) -> bool:
    """Whether a zip file is an xlsx workbook."""
    with opened_zip(data, name) as archive:
        return "xl/workbook.xml" in archive.namelist()


def unpacked(data: bytes, name: str) -> bytes | None:
    """The file in a gzip or zip file, unless it holds several."""
    if data.startswith(GZIP):
        with _refusing_damage(name):
            size = 0
            for chunk in chunks(gzip.open(io.BytesIO(data))):  # type: ignore[arg-type]  # noqa: SIM115
                size += len(chunk)
                limits.UNPACKED_BYTES.check(size, name)
            return gzip.decompress(data)
    with opened_zip(data, name) as archive:
        paths = _paths(archive)
        return b"".join(chunks(archive.open(paths[0]))) if len(paths) == 1 else None


@dataclass(frozen=True)
class Archive:
    """A zip of several files."""

    name: str
    stem: str
    data: bytes

    def files(self) -> dict[str, bytes]:
        """By their path inside it."""
        with opened_zip(self.data, self.name) as archive:
            paths = _paths(archive)
            limits.FILES.check(len(paths), self.name)
            if not paths or any(path.lower().endswith(".xml") for path in paths):
                raise InputError(
                    f"{self.name} is neither an xlsx workbook nor a zip of tables: it holds"
                    f" {listed(paths) or 'nothing'}. Unpack it, or save it as xlsx or CSV."
                )
            return {path: b"".join(chunks(archive.open(path))) for path in paths}


def _paths(archive: zipfile.ZipFile) -> list[str]:
    """Without the folders, and the hidden files that a Mac adds."""
    return [path for path in archive.namelist() if not re.search(r"/$|__MACOSX|(?:^|/)\.", path)]


def chunks(file: IO[bytes]) -> Iterator[bytes]:
    """A file's bytes, a few megabytes at a time."""
    with file:
        while chunk := file.read(_CHUNK):
            yield chunk


@contextmanager
def _refusing_damage(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except _DAMAGE:
        raise InputError(
            f"{name} is damaged or has a password. Save or download it again, without one."
        ) from None
