"""Cells that hold a list: `a > b = c`, `a; b`, or JSON."""

import ast
import json
import re
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from rejudge._data.arrays import Bools, Ints, offsets, take_groups
from rejudge._io.cells.text import distinct

# The names in a cell, grouped by place: names in one group are tied.
Groups: TypeAlias = list[list[str]]

_RANKING_SEPARATORS = (" > ", ";", "|", "\n", "\t", ">", ",")
_CODING_SEPARATORS = (";", "|", "\n", ",")
_LITERAL = re.compile(r"""[\[({]\s*(?:[\])}]|["'\[{(]|-?[0-9.]+\s*(?:,|\]$))|set\(\)$""")
_LONGEST_REPR = 100_000
_MOST_PIECES_IN_A_CODE = 12


@dataclass(frozen=True, eq=False)
class Lists:
    """The names in each cell, flat, with each name's place in its cell from 1."""

    start: Ints
    names: pl.Series
    place: Ints
    blank: Bools  # by cell: there was no list, not even an empty one


def split_cells(
    cells: pl.Series, splitter: Callable[[Sequence[str]], Callable[[str], Groups]]
) -> Lists:
    """`splitter` sees the distinct cells that are plain text, and says how to split one."""
    index, written = distinct(cells)
    texts = [(text or "").strip() for text in written]
    literals = [literal(text) for text in texts]
    plain = [text for text, groups in zip(texts, literals, strict=True) if text and groups is None]
    split = splitter(plain)
    names: list[str] = []
    places: list[int] = []
    sizes = []
    for text, groups in zip(texts, literals, strict=True):
        before = len(names)
        for place, group in enumerate(split(text) if groups is None else groups, start=1):
            names += group
            places += [place] * len(group)
        sizes.append(len(names) - before)
    start, flat = take_groups(offsets(np.array(sizes, dtype=np.int64)), index)
    return Lists(
        start,
        pl.Series([name.encode(errors="replace").decode() for name in names], dtype=pl.String)[
            flat
        ],
        np.array(places, dtype=np.int32)[flat],
        np.array([not text for text in texts], dtype=np.bool_)[index],
    )


def literal(text: str) -> Groups | None:
    """A list written as JSON, or as Python prints one. An inner list is a tie."""
    if not _LITERAL.match(text):
        return None
    value = [] if text == "set()" else _evaluated(text)
    if isinstance(value, dict) and len(value) <= 1:
        value = next(iter(value.values()), [])
    if not isinstance(value, list | tuple | set):
        return None
    groups = [entry if isinstance(entry, list | tuple | set) else [entry] for entry in value]
    if any(isinstance(name, dict | list) for group in groups for name in group):
        return None
    return [_filled(_written(name) for name in group if name is not None) for group in groups]


def with_usual_signs(cells: pl.Series) -> pl.Series:
    """Arrows become `>`, a tilde becomes `=`, and brackets around a plain list go."""
    cells = cells.str.replace_all(" (?:->|=>|→|≻) ", " > ").str.replace_all(
        " ~ ", " = ", literal=True
    )
    return cells.str.replace(r"""^\[([^\[\]"']+[,;>][^\[\]"']+)\]$""", "$1")


def ranking_separator(cells: Sequence[str]) -> str | None:
    """What joins the items of these cells, if anything does."""
    shares = {mark: sum(mark in cell for cell in cells) for mark in _RANKING_SEPARATORS}
    present = [mark for mark, count in shares.items() if count]
    if not present:
        return ">" if any("=" in cell for cell in cells) else None
    return next((mark for mark in present if 3 * shares[mark] >= len(cells)), present[0])


def ranking_splitter(cells: Sequence[str], separator: str | None) -> Callable[[str], Groups]:
    """With `>`, `=` joins tied items. Any other separator just lists them."""
    separator = separator or ranking_separator(cells) or ">"
    if separator == ">":
        return lambda cell: [_filled(group.split("=")) for group in cell.split(">")]
    if separator != " > ":
        return lambda cell: [[name] for name in _filled(cell.split(separator))]
    known = {name.strip() for cell in cells for name in re.split(" [>=] ", cell)}
    # `b=c` is a tie if b and c are items elsewhere; `temperature=0` is a name.
    spaced = {
        name: re.sub("([>=])", r" \1 ", name)
        for name in known
        if re.search("[>=]", name) and known.issuperset(map(str.strip, re.split("[>=]", name)))
    }

    def split(cell: str) -> Groups:
        if spaced:
            cell = "".join(spaced.get(part.strip(), part) for part in re.split("( [>=] )", cell))
        return [_filled(group.split(" = ")) for group in cell.split(" > ")]

    return split


def coding_separator(cells: Iterable[str], codebook: Iterable[str] = ()) -> str | None:
    """What joins the codes of these cells, if anything does."""
    codes = set(map(_key, codebook))
    joined = "".join(cell for cell in cells if _key(cell) not in codes)
    return next((mark for mark in _CODING_SEPARATORS if mark in joined), None)


def coding_splitter(separator: str | None, codebook: Iterable[str]) -> Callable[[str], Groups]:
    """A separator inside one of the codebook's codes does not split it."""
    whole = {_key(code) for code in codebook if separator and separator in code}

    def split(cell: str) -> Groups:
        if separator is None:
            return [_filled([cell])]
        pieces, codes, at = cell.split(separator), [], 0
        while at < len(pieces):
            ends = range(min(len(pieces), at + _MOST_PIECES_IN_A_CODE), at + 1, -1) if whole else ()
            end = next(
                (end for end in ends if _key(separator.join(pieces[at:end])) in whole), at + 1
            )
            codes.append(separator.join(pieces[at:end]))
            at = end
        return [_filled(codes)]

    return split


def inseparable(cells: Iterable[str]) -> list[tuple[str, str]]:
    """Neighbours around a comma that never occur apart, and so may be one code."""
    after: dict[str, set[str | None]] = {}
    before: dict[str, set[str | None]] = {}
    for cell in cells:
        for first, second in pairwise([None, *_filled(cell.split(",")), None]):
            after.setdefault(first or "", set()).add(second)
            before.setdefault(second or "", set()).add(first)
    return sorted(
        (first, second)
        for first, (second, *others) in after.items()
        if first and second and not others and before[second] == {first}
    )


def _evaluated(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        if len(text) > _LONGEST_REPR:
            return None
    try:
        with warnings.catch_warnings(action="ignore"):
            # NumPy prints an array without commas, and Python would join its strings.
            return ast.literal_eval(re.sub(r"(?<=[^\s\[,])'\s+'(?=[^\s,\]])", "', '", text))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None


def _written(name: object) -> str:
    return str(int(name)) if isinstance(name, float) and name.is_integer() else str(name)


def _filled(names: Iterable[str]) -> list[str]:
    return [name for name in map(str.strip, names) if name]


def _key(code: str) -> str:
    return "".join(code.lower().split())
