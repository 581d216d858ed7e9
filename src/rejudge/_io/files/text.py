"""Bytes to text."""

import re
from dataclasses import dataclass

from rejudge._runtime.errors import InputError, quoted

# What Excel and its kin write. chardet's whole list has rare pages that take Western files.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp874"),
    *("cp932", "cp949", "gb18030", "big5hkscs"),
)
_CALLED = {"ascii": "UTF-8", "utf-8": "UTF-8", "utf-8-sig": "UTF-8"}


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
    """Decode as `encoding`, or else as what chardet finds."""
    if encoding is None:
        import chardet

        found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)
        encoding = found["encoding"] or "utf-8"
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
    return Text(name, stem, data, _CALLED.get(encoding.lower(), encoding))


def _decode_as(data: bytes, encoding: str, name: str) -> str:
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{name}, line {line}: this is not {encoding} text. Name its --encoding, or save it as"
            " CSV in UTF-8."
        ) from None
    except (LookupError, ValueError):
        raise InputError(
            f"--encoding {quoted(encoding)} is not known. Give a name such as cp1251 or shift_jis."
        ) from None
