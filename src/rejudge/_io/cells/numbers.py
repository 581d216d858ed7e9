"""Numbers as people type them: `1st`, `2.0`, `3,5`, `1:20`."""

import math
import re
import unicodedata

import numpy as np
import polars as pl

from rejudge._data.arrays import Bools, Floats
from rejudge._io.cells.text import as_text, distinct
from rejudge._io.table import Table
from rejudge._runtime.errors import quoted

MISSING = frozenset({"", "na", "n/a", "nan", "<na>", "null", "none", "-", "\u2013", "\u2014", "."})
MISSING |= {"#n/a", "#nv", "#null!", "#value!", "#ref!", "#div/0!", "#num!", "#name?"}

_WORDS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_ORDINALS = {word: number for number, word in enumerate(_WORDS.split(), start=1)}
_PLACE = r"(?:rank|ranking|place|position|pos|choice|preference|pick|no\.?|#)"
_ORDINAL = re.compile(
    rf"(?:{_PLACE}[ _.#-]*|[=t])?([0-9]{{1,9}}|{'|'.join(_ORDINALS)})(?:st|nd|rd|th|[.=o]|er?)?"
    rf"(?:[ _]*{_PLACE})?(?: ?\(\D*\)| [-=:] \D*)?"
)
_PLAIN = re.compile(r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:e[+-]?[0-9]+)?")
_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2}(?:,[0-9]{3})+(?:\.[0-9]+)?")
_DOTTED_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2}(?:\.[0-9]{3})+,[0-9]+")
_GROUPING = re.compile(r"(?<=[0-9])[ '](?=[0-9]{3}(?![0-9]))")
_CLOCK = re.compile(r"(?:([0-9]{1,4}):)?([0-9]{1,4}):([0-5][0-9](?:\.[0-9]+)?)")
_UNIT = re.compile(r"^[$€£] ?|(?<=[0-9]) ?(?:[$€£%]|s|secs?|seconds?)$")
_SAMPLE = 200
_ANSWERS = ("a rank", "a score")


def ordinal(text: str) -> int | None:
    """The place that `2`, `2nd`, `second choice` or `Rank 2` names."""
    found = _ORDINAL.fullmatch(_plain_text(text))
    return None if found is None else _ORDINALS.get(found[1]) or int(found[1])


def parse_numbers(cells: pl.Series, *, decimal_comma: bool = False) -> tuple[Floats, Bools]:
    """The numbers, NaN where there is none, and which cells hold something else.

    `decimal_comma` settles `1,234` where no other cell of the column does.
    """
    if not cells.dtype.is_numeric():
        cells = as_text(cells)
    parsed = cells.cast(pl.Float64, strict=False)
    values = parsed.to_numpy(writable=True)
    is_odd = parsed.null_count() > cells.null_count()
    if cells.dtype == pl.String and (decimal_comma or is_odd) and _has_dotted_thousands(cells):
        return parse_numbers(cells.str.replace_all(".", "", literal=True), decimal_comma=True)
    if is_odd:
        rest = (parsed.is_null() & cells.is_not_null()).arg_true()
        index, written = distinct(cells.gather(rest))
        texts = [_UNIT.sub("", _plain_text(text)) for text in written]
        commas = [text for text in texts if "," in text and _PLAIN.fullmatch(text.replace(",", ""))]
        decimal_comma = decimal_comma or not all(map(_THOUSANDS.fullmatch, commas))
        numbers = np.array([_number(text, decimal_comma) for text in texts], dtype=np.float64)
        if parsed.null_count() == len(parsed) and all(text[:1] == "t" for text in texts):
            # `T2` is a tie for second place beside other places. Among its like, it is a name.
            numbers[[text[1:].isdigit() for text in texts]] = math.inf
        values[rest.to_numpy()] = numbers[index]
    unreadable = np.isinf(values)
    values[unreadable] = np.nan
    return values, unreadable


def read_numbers(table: Table, header: str, what: str, *, signed: bool = False) -> Floats:
    """A column's numbers, or a refusal that calls them `what`."""
    values, wrong = parse_numbers(table.columns[header], decimal_comma=table.decimal_comma)
    if not signed:
        wrong |= values < 0
    if wrong.any():
        index = int(wrong.argmax())
        cell = as_text(table.columns[header][index : index + 1])[0]
        raise table.error(
            index,
            f"{quoted(cell)} under {quoted(header)} is not {what}. Write a number"
            f"{'' if signed else ' that is not negative'}, or leave the cell empty."
            + (f" If it means no answer, give --missing={quoted(cell)}." * (what in _ANSWERS)),
        )
    return values


def _plain_text(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip().lower().replace("\u2212", "-")


def _number(text: str, decimal_comma: bool) -> float:
    """Infinity stands for text that is no number."""
    if text in MISSING:
        return math.nan
    text = _GROUPING.sub("", text)
    if _DOTTED_THOUSANDS.fullmatch(text):
        text = text.replace(".", "").replace(",", ".")
    elif _THOUSANDS.fullmatch(text) and not (decimal_comma and "." not in text):
        text = text.replace(",", "")
    if _PLAIN.fullmatch(pointed := text.replace(",", ".")):
        return float(pointed)
    if clock := _CLOCK.fullmatch(text):
        return 3600 * int(clock[1] or 0) + 60 * int(clock[2]) + float(clock[3])
    place = ordinal(text)
    return math.inf if place is None else place


def holds_numbers(table: Table, header: str) -> bool:
    """Whether a column's first cells are numbers, but for a few."""
    values, is_text = parse_numbers(table.columns[header].head(_SAMPLE))
    return bool(is_text.sum() < (~np.isnan(values)).sum())


def _has_dotted_thousands(cells: pl.Series) -> bool:
    """`1.234` is a thousand where all points group threes, beside `950`, `3,5` or `1.234.567`."""
    dotted = cells.filter(cells.str.contains(".", literal=True))
    if (
        not len(dotted)
        or not dotted.str.contains(r"^-?[1-9][0-9]{0,2}(?:\.[0-9]{3})+(?:,[0-9]+)?$").all()
    ):
        return False
    return cells.str.contains(r"^-?[0-9]{3}$|^-?[0-9.]+,[0-9]+$|\..*\.").any()
