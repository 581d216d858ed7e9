"""Names that differ only in case or spacing, or in what a spreadsheet did to a number."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from rejudge._data.arrays import Bools, Ints
from rejudge._io.cells.names import Named, as_number, folded
from rejudge._io.cells.text import distinct
from rejudge._io.encoding.keys import same_as_previous, sort_order
from rejudge._runtime.errors import listed

_POINT = r"^(-?[0-9]+)\.0+$"
_WHOLE = r"^-?[0-9]+(?:\.0+)?$"
_ROUNDED = r"^[1-9](?:[.,][0-9]{1,5})?E\+[1-9][0-9]$"
_EXAMPLES = 3


@dataclass(frozen=True)
class Context:
    """By row: the name, the keys of the judgment that it occurs in, and the answer given there."""

    ids: Ints
    keys: Sequence[Ints]
    answer: Ints | None = None


def respelled(
    named: Named, noun: str, context: Callable[[Named], Context], file: Callable[[], Ints] | None
) -> tuple[Named, list[str]]:
    """Join the spellings of one name, and say so.

    Spellings that meet in rows which are otherwise the same, as two items of one ranking do, are
    different names. `007` and `7` are joined only if they come from different files.
    """
    key = folded(named.names)
    has_points = key.str.contains(".0", literal=True).any()
    are_whole = has_points and key.str.contains(_WHOLE).all()
    if has_points:
        key = key.str.replace(_POINT, "$1")
    named, joined, apart = _joined(named, key, context)
    warnings = [] if are_whole else _joined_warnings(noun, joined)
    if file is not None:
        key = as_number(named.names)
        named, joined, _ = _joined(named, key, lambda one: Context(one.ids, [file()]))
        warnings += _joined_warnings(noun, joined)
    if apart:
        warnings.append(
            f"Some {noun} differ only in how they are written, but occur side by side and were kept"
            f" apart: {apart}. If they are the same, spell them alike."
        )
    elif are_whole:
        named = named.renamed(named.names.str.replace(_POINT, "$1"))
    return named, warnings + _suspect_names(named.names, noun)


def _suspect_names(names: pl.Series, noun: str) -> list[str]:
    """Names that may be slips, but that it would be a guess to change."""
    warnings = []
    odd = names.filter(names.str.contains_any(["E+", ".", ",", ";"]))
    if len(odd) and len(rounded := odd.filter(odd.str.contains(_ROUNDED))):
        warnings.append(
            f"Some {noun} look like long ids that a spreadsheet rounded, which can make different"
            f" ones equal: {listed(rounded, len(rounded), _EXAMPLES)}. Export them again as text."
        )
    if len(odd) and len(stopped := odd.filter(_has_stray_stop(odd, names))):
        warnings.append(
            f"Some {noun} differ from others only in the mark that ends them, and were kept apart:"
            f" {listed(stopped, len(stopped), _EXAMPLES)}. If they are the same, spell them alike."
        )
    return warnings


def _has_stray_stop(odd: pl.Series, names: pl.Series) -> pl.Series:
    bare = odd.str.strip_chars_end(".,;")
    is_changed = bare != odd
    return is_changed & bare.is_in(names.implode()) if is_changed.any() else is_changed


def _joined_warnings(noun: str, examples: str) -> list[str]:
    if not examples:
        return []
    return [
        f"Some {noun} differ only in how they are written, and were read as one: {examples}. If"
        " they are different, rename them."
    ]


def _joined(
    named: Named, key: pl.Series, context: Callable[[Named], Context]
) -> tuple[Named, str, str]:
    """Names with one key take their commonest spelling. Also examples of those joined, and not."""
    if key.equals(named.names):
        return named, "", ""
    group, keys = distinct(key)
    if len(keys) == len(key):
        return named, "", ""
    shared = np.bincount(group) > 1
    apart = _meeting(group, shared, context(named))
    uses = np.bincount(named.ids[named.ids >= 0], minlength=len(group))
    commonest = np.empty(len(keys), dtype=np.int64)
    by_use = np.lexsort((-np.arange(len(group)), uses))
    commonest[group[by_use]] = by_use
    target = np.where(apart[group], np.arange(len(group)), commonest[group])
    joined, kept = (_examples(named.names, group, which) for which in (shared & ~apart, apart))
    return named.renamed(named.names.gather(target)), joined, kept


def _meeting(group: Ints, shared: Bools, context: Context) -> Bools:
    """By group: whether two spellings gave the same answer, or met more often than a slip would."""
    rows = np.flatnonzero((context.ids >= 0) & shared[group[context.ids]])
    ids = context.ids[rows]

    def meetings(others: Sequence[Ints]) -> Ints:
        keys = [group[ids], *(other[rows] + 1 for other in others)]
        order = sort_order([*keys, ids])
        differs = same_as_previous(keys, order) & ~same_as_previous([ids], order)
        return np.bincount(keys[0][order[differs]], minlength=len(shared))

    if context.answer is None:
        return meetings(context.keys) > 0
    return (meetings(context.keys) > 1) | (meetings([*context.keys, context.answer]) > 0)


def _examples(names: pl.Series, group: Ints, wanted: Bools) -> str:
    groups = list(dict.fromkeys(group[wanted[group]].tolist()))
    shown = [listed(names.filter(pl.Series(group == number))) for number in groups[:_EXAMPLES]]
    rest = f"; and {len(groups) - _EXAMPLES:,} more" if len(groups) > _EXAMPLES else ""
    return "; ".join(shown) + rest
