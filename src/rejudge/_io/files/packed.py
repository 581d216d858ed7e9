"""Zip and gzip files."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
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


def unpacked(data: bytes, name: str) -> bytes:
    """The one file in a zip or gzip file."""
    if data.startswith(GZIP):
        with _refusing_damage(name):
            size = 0
            for chunk in chunks(gzip.open(io.BytesIO(data))):  # type: ignore[arg-type]  # noqa: SIM115
                size += len(chunk)
                limits.UNPACKED_BYTES.check(size, name)
            return gzip.decompress(data)
    with opened_zip(data, name) as archive:
        files = [path for path in archive.namelist() if path[-1:] != "/" and "__MACOSX" not in path]
        if len(files) != 1:
            raise InputError(
                f"{name} is neither an xlsx workbook nor one zipped file: it holds"
                f" {listed(files) or 'nothing'}. Unpack it, or save it as xlsx or CSV."
            )
        return b"".join(chunks(archive.open(files[0])))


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
