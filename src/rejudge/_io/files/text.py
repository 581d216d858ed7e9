"""Bytes to text."""

import math
import re
from dataclasses import dataclass

from rejudge._runtime.errors import InputError, quoted

_ENCODINGS = {"utf_8": "UTF-8", "utf_16": "UTF-16", "cp1252": "Windows-1252"}


@dataclass(frozen=True)
class Text:
    """A text file as UTF-8, with every line ending in a line feed, and how it was encoded."""

    name: str
    stem: str
    data: bytes
    encoding: str

    def opening(self, size: int = 100_000) -> str:
        """The first lines, whole."""
        end = len(self.data) if len(self.data) <= size else self.data.rfind(b"\n", 0, size) + 1
        return self.data[: end or size].decode(errors="ignore")


def decode(data: bytes, *, name: str, stem: str, encoding: str | None) -> Text:
    """Decode as `encoding`, or else as whichever of the usual three fits."""
    if encoding is None:
        from charset_normalizer import from_bytes

        # Its scores are made for prose. On a table of ids they reject sound text, and even put
        # Windows-1252 above valid UTF-8, so only the order of our list decides.
        matches = from_bytes(
            data, cp_isolation=list(_ENCODINGS), threshold=math.inf, preemptive_behaviour=False
        )
        match = next((one for name in _ENCODINGS for one in matches if one.encoding == name), None)
        if match is None:
            raise InputError(
                f"{name} is not text in UTF-8, UTF-16 or Windows-1252. Name its encoding with"
                " --encoding, or save it as CSV in UTF-8."
            )
        text, encoding = str(match), _ENCODINGS[match.encoding]
        del match, matches
    else:
        text = _decode_as(data, encoding, name)
    if text.count("\0", 0, 1000) > min(len(text), 1000) // 5:
        raise InputError(
            f"{name} is not a text file, or it is UTF-16 without a byte-order mark. For that, give"
            " --encoding utf-16-le; otherwise save it as CSV."
        )
    data = text.removeprefix("\ufeff").encode(errors="replace")
    del text
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if data.startswith(b"```"):
        # A table that was pasted from a chat keeps its fence.
        data = re.sub(rb"(?m)^```.*", b"", data)
    return Text(name, stem, data, encoding)


def _decode_as(data: bytes, encoding: str, name: str) -> str:
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{name}, line {line}: this is not {encoding} text. Give another --encoding, or none."
        ) from None
    except (LookupError, ValueError):
        raise InputError(
            f"--encoding {quoted(encoding)} is not known. Give a name such as cp1251 or shift_jis."
        ) from None
