"""What numbers must look like to be ranks."""

import numpy as np

from rejudge._data.arrays import Bools, Floats
from rejudge._io.cells.numbers import read_numbers
from rejudge._io.table import Table

# A few slips do not stop a table from being one of ranks; ratings rarely pass so often.
_ENOUGH = 0.9
_CLEARLY_BETTER = 0.15
_LAST_PLACE = 2**31 - 1


def not_rankings(values: Floats) -> Bools | None:
    """None if nearly every row of this matrix is a ranking; otherwise the rows that are not."""
    width = values.shape[1]
    ordered = np.sort(values, axis=1)
    if _starts_at_zero(ordered):
        ordered = ordered + 1
    empty, step = np.isnan(ordered), np.diff(ordered, axis=1, prepend=0)
    place = np.arange(1, width + 1)
    count = (~empty).sum(axis=1)
    inside = (empty | ((ordered >= 1) & (ordered <= width))).all(axis=1)
    whole = (empty | (ordered % 1 == 0)).all(axis=1)
    untied = (empty | (step > 0)).all(axis=1)
    sharing = (empty | (step == 0) | (ordered == place)).all(axis=1)
    dense = (empty | (step <= 1)).all(axis=1)
    averaged = (np.nansum(ordered, axis=1) == count * (count + 1) / 2) & ~whole.all()
    wrong: Bools = ~(inside & ((whole & (untied | sharing | dense)) | averaged))
    return None if inside.all() and wrong.sum() <= (1 - _ENOUGH) * (count > 0).sum() else wrong


def agree_better_as_orderings(ranks: Floats) -> bool:
    """Whether complete rankings agree clearly more once each is read as a list of item numbers."""
    size = ranks.shape[1]
    complete = ranks[(np.sort(ranks, axis=1) == np.arange(1, size + 1)).all(axis=1)]
    if size < 4 or len(complete) < 5:
        return False
    as_ranks, as_orderings = (_concordance(x) for x in (complete, complete.argsort(axis=1)))
    # Chance alone gives a concordance of about 1 / judges.
    return as_orderings > as_ranks + _CLEARLY_BETTER + 2 / len(complete)


def read_shown(table: Table, header: str) -> Floats:
    """Where each item stood, from 1."""
    shown = read_numbers(table, header, "a position")
    wrong = (shown % 1 > 0) | (shown >= _LAST_PLACE)
    if wrong.any():
        raise table.error(
            int(wrong.argmax()),
            f"{shown[wrong][0]:g} is not a position. Number the items as they were shown, from 1.",
        )
    return shown + 1 if (shown == 0).any() else shown


def _starts_at_zero(ordered: Floats) -> bool:
    first = ordered[:, 0]
    return bool((first[~np.isnan(first)] == 0).all() and not (ordered[:, 1:] == 0).any())


def _concordance(ranks: Floats) -> float:
    return float(ranks.mean(axis=0).var() / ranks[0].var())
