"""Names that differ only in case or spacing, or in what a spreadsheet did to a number."""

from collections.abc import Callable, Sequence

import numpy as np
import polars as pl

from rejudge._data.arrays import Bools, Ints
from rejudge._readers.cells.names import Named, as_number, folded
from rejudge._readers.cells.text import distinct
from rejudge._readers.encoding.keys import same_as_previous, sort_order
from rejudge._runtime.errors import listed

_POINT = r"^(-?[0-9]+)\.0+$"
_WHOLE = r"^-?[0-9]+(?:\.0+)?$"
_ROUNDED = r"^[1-9](?:[.,][0-9]{1,5})?E\+[1-9][0-9]$"
_EXAMPLES = 3

# The names' own ids, and the other keys of the same rows.
Context = Callable[[Named], tuple[Ints, Sequence[Ints]]]


def respelled(
    named: Named, noun: str, context: Context, file: Callable[[], Ints] | None
) -> tuple[Named, list[str]]:
    """Join the spellings of one name, and say so.

    Spellings that meet in rows which are otherwise the same, as two items of one ranking do, are
    different names. `007` and `7` are joined only if they come from different files.
    """
    key = folded(named.names)
    has_points = key.str.contains(".0", literal=True).any()
    if has_points:
        key = key.str.replace(_POINT, "$1")
    named, warnings = _joined(named, key, noun, context, warn_apart=True)
    if file is not None:
        key = as_number(named.names)
        named, more = _joined(named, key, noun, lambda n: (n.ids, [file()]), warn_apart=False)
        warnings += more
    if has_points and named.names.str.contains(_WHOLE).all():
        plain = named.names.str.replace(_POINT, "$1")
        named = named.renamed(plain) if plain.n_unique() == len(plain) else named
    if named.names.str.contains("E+", literal=True).any():
        if len(rounded := named.names.filter(named.names.str.contains(_ROUNDED))):
            warnings.append(
                f"The {noun} {listed(rounded, len(rounded), _EXAMPLES)} look like long ids that a"
                " spreadsheet rounded, which can make different ones equal. Export them again as text."
            )
    return named, warnings


def _joined(
    named: Named, key: pl.Series, noun: str, context: Context, *, warn_apart: bool
) -> tuple[Named, list[str]]:
    if key.equals(named.names):
        return named, []
    group, keys = distinct(key)
    if len(keys) == len(key):
        return named, []
    shared = np.bincount(group) > 1
    apart = _meeting(group, shared, *context(named))
    uses = np.bincount(named.ids[named.ids >= 0], minlength=len(group))
    commonest = np.empty(len(keys), dtype=np.int64)
    by_use = np.lexsort((-np.arange(len(group)), uses))
    commonest[group[by_use]] = by_use
    target = np.where(apart[group], np.arange(len(group)), commonest[group])
    warnings = []
    if (shared & ~apart).any():
        warnings.append(
            f"Some {noun} differ only in how they are written, and were read as one:"
            f" {_examples(named.names, group, shared & ~apart)}. If they are different, rename them."
        )
    if apart.any() and warn_apart:
        warnings.append(
            f"Some {noun} differ only in how they are written, but occur side by side and were kept"
            f" apart: {_examples(named.names, group, apart)}. If they are the same, spell them alike."
        )
    return named.renamed(named.names.gather(target)), warnings


def _meeting(group: Ints, shared: Bools, ids: Ints, others: Sequence[Ints]) -> Bools:
    """By group: whether two of its spellings occur with the same other keys."""
    rows = np.flatnonzero((ids >= 0) & shared[group[ids]])
    keys = [group[ids[rows]], *(other[rows] + 1 for other in others)]
    order = sort_order(keys)
    differs = same_as_previous(keys, order) & ~same_as_previous([ids[rows]], order)
    apart = np.zeros(len(shared), dtype=np.bool_)
    apart[keys[0][order[differs]]] = True
    return apart


def _examples(names: pl.Series, group: Ints, wanted: Bools) -> str:
    groups = list(dict.fromkeys(group[wanted[group]].tolist()))
    shown = [listed(names.filter(pl.Series(group == number))) for number in groups[:_EXAMPLES]]
    rest = f"; and {len(groups) - _EXAMPLES:,} more" if len(groups) > _EXAMPLES else ""
    return "; ".join(shown) + rest
