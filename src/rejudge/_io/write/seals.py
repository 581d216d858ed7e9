"""Checksums, by which a later run knows a file that rejudge wrote and nobody has changed.

A format with room for a remark carries its own, near its end: a seal, which is the SHA-256 of the
whole file with the seal's digits set to zero.
"""

import hashlib
import re
from pathlib import Path

_PREFIX = "rejudge-sha256:"
_ZEROS = b"0" * 64
_SEAL = re.compile(_PREFIX.encode() + rb"([0-9a-f]{64})")
# Parquet puts the table's schema after it.
_TAIL = 1 << 20

BLANK_SEAL = _PREFIX + _ZEROS.decode()


def checksum(path: Path) -> str:
    """A file's SHA-256, as `sha256sum` prints it."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def sealed(data: bytes) -> bytes:
    """Content that holds `BLANK_SEAL`, with the seal filled in."""
    before, _, after = data.rpartition(BLANK_SEAL.encode())
    return before + (_PREFIX + hashlib.sha256(data).hexdigest()).encode() + after


def seal_holds(path: Path) -> bool | None:
    """Whether a file is as it was sealed; None if it has no seal."""
    with path.open("rb") as file:
        start = file.seek(max(0, path.stat().st_size - _TAIL))
        seals = list(_SEAL.finditer(file.read()))
    if not seals:
        return None
    data = bytearray(path.read_bytes())
    data[start + seals[-1].start(1) : start + seals[-1].end(1)] = _ZEROS
    return hashlib.sha256(data).hexdigest().encode() == seals[-1][1]
