"""A rating as it is written: a number, `4/5`, `[[7]]`, or a word such as `pass` or `agree`."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from rejudge._data.arrays import Floats, Ints
from rejudge._io.cells.missing import FAILED, blanked, check_scale, looks_missing
from rejudge._io.cells.numbers import parse_numbers
from rejudge._io.cells.text import distinct
from rejudge._io.head import COVARIATE, covariate_cells, read_head
from rejudge._io.headers import header_key
from rejudge._io.request import Request
from rejudge._io.table import Table
from rejudge._io.tidy import Tidy, tidy_from
from rejudge._runtime.errors import quoted

# Answers in words, from lowest to highest, and the number of the lowest.
_SCALES: tuple[tuple[int, *tuple[str, ...]], ...] = (
    (
        0,
        "fail failed false no incorrect wrong reject n f",
        "pass passed true yes correct right accept y t",
    ),
    (
        1,
        "stronglydisagree",
        "disagree somewhatdisagree",
        "neutral neitheragreenordisagree undecided",
        "agree somewhatagree",
        "stronglyagree",
    ),
    (
        1,
        "stronglydisagree",
        "disagree",
        "somewhatdisagree",
        "neutral neitheragreenordisagree",
        "somewhatagree",
        "agree",
        "stronglyagree",
    ),
    (1, "never", "rarely seldom", "sometimes", "often", "always"),
    *(
        (
            1,
            f"very{low} extremely{low}",
            f"{low} somewhat{low}",
            f"neutral neither{high}nor{low}",
            f"{high} somewhat{high}",
            f"very{high} extremely{high}",
        )
        for low, high in (("dissatisfied", "satisfied"), ("unlikely", "likely"))
    ),
)
_OUT_OF = r"^(-?[0-9.,]+) ?(?:/|out of) ?([0-9]+)$"
_BRACKETED = r"^\[\[(.*)\]\]$"
# Squares of larger numbers, and their sums, would lose all precision or overflow.
_LARGEST = 1e15


def parse_ratings(
    table: Table, headers: Sequence[str], request: Request, variable: Ints | None
) -> tuple[Table, Floats]:
    """The columns' numbers, one column below the other; NaN is no answer."""
    table = blanked(table, headers, request)
    cells = table.stacked(headers)
    values, is_text = parse_numbers(cells, decimal_comma=table.decimal_comma)
    if is_text.any():
        rows = np.flatnonzero(is_text)
        index, written = distinct(cells.gather(rows))
        numbers = parse_numbers(written.str.replace(_OUT_OF, "$1").str.replace(_BRACKETED, "$1"))[0]
        if written.str.extract(_OUT_OF, 2).drop_nulls().n_unique() > 1:
            numbers[:] = np.nan
        is_gap = looks_missing(written) | written.str.contains(FAILED).to_numpy()
        is_word = np.isnan(numbers) & ~is_gap
        group = np.zeros(len(values), dtype=np.int32) if variable is None else variable
        is_numbered = np.bincount(group, ~np.isnan(values)) > 0
        words = written.filter(pl.Series(is_word))
        if (worded := worded_ratings(words)) is not None:
            numbers[is_word] = worded
            meanings = [
                f"{quoted(word)} as {number:g}"
                for number, word in sorted(zip(worded, words, strict=True))
            ]
            table = table.noting(f"Took {', '.join(meanings[:8])}.")
        wrong = is_word[index] & (np.isnan(numbers[index]) | is_numbered[group[rows]])
        for at in np.flatnonzero(wrong)[:1]:
            column, row = divmod(int(rows[at]), table.height)
            word = quoted(written[int(index[at])])
            raise table.error(
                row,
                f"{word} under {quoted(headers[column])} is not a number. Correct it, or give"
                f" --missing {word} if it means no answer. For labels, use rejudge code.",
            )
        values[rows] = numbers[index]
    for at in np.flatnonzero(np.abs(values) > _LARGEST)[:1]:
        raise table.error(
            at % table.height,
            f"a rating is past the limit of {_LARGEST:g} in size. Use a larger unit.",
        )
    if table.layout is None:
        check_scale(table, headers, values, request, variable)
    return table, values


def worded_ratings(words: pl.Series) -> list[float] | None:
    """The numbers of words such as pass and fail, if most are on one known scale; NaN for the rest.

    Two words for one step, such as `Agree` and `Somewhat agree`, belong to a longer scale.
    """
    keys = [header_key(word) for word in words.filter(pl.Series(~looks_missing(words)))]
    best: dict[str, int] = {}
    for lowest, *steps in _SCALES:
        used = [set(step.split()).intersection(keys) for step in steps]
        is_finer = len(steps) == 5 and any(len(used[at]) > 1 for at in (0, 1, 3, 4))
        number = {word: lowest + at for at, step in enumerate(used) for word in step}
        if not is_finer and len(number) > len(best):
            best = number
    return [best.get(key, np.nan) for key in keys] if 2 * len(best) > len(set(keys)) else None


def tidy_rows(
    table: Table,
    layout: str,
    roles: dict[str, str],
    rating: Floats,
    covariates: Mapping[str, str],
    request: Request,
) -> Tidy:
    """The rows of a long table that have a rating."""
    is_missing = np.isnan(rating)
    table = table.without(is_missing, "row", " with no rating")
    table, head = read_head(table, roles, request)
    nobody = pl.repeat(None, table.height, dtype=pl.String, eager=True)
    body = {
        "name": table.columns.get(roles.get("system", ""), nobody),
        "rating": pl.Series(rating[~is_missing]),
    }
    for name, header in covariates.items():
        body[COVARIATE + name] = pl.Series(covariate_cells(table, name, header))
    return tidy_from(table, layout, head, pl.DataFrame(body), roles=roles, read=covariates.values())
