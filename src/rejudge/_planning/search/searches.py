"""A list of searches as arrays: the user's own, or drawn from the documents' true codes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from rejudge._data.arrays import Floats, Ints, offsets, owners, positions, take_groups
from rejudge._data.codings import CodeTruth
from rejudge._data.origin import Origin
from rejudge._planning.search.diagram import Diagram, conjunction, diagram
from rejudge._planning.search.syntax import SearchError, parse, written
from rejudge._planning.sources import place_of
from rejudge._runtime.errors import InputError, quoted

MOST_SEARCHES = 10_000
_MOST_NODES = 500_000
# The indexing paper's searches run to twelve codes.
_LONGEST_DRAWN = 12
_MOST_DRAWN, _FEWEST_DRAWN = 500, 30


@dataclass(frozen=True, eq=False)
class Searches:
    """Each search is a decision diagram over its own distinct codes.

    times: by search: how often it is run.
    """

    text: pl.Series
    times: Floats
    code_start: Ints
    code: Ints
    node_start: Ints
    nodes: Ints
    drawn: bool = False

    @cached_property
    def length(self) -> Ints:
        """By search: its number of codes."""
        return np.diff(self.code_start)

    @cached_property
    def lengths(self) -> Ints:
        """The distinct lengths, ascending. Results are grouped by these."""
        return np.unique(self.length)

    @cached_property
    def group(self) -> Ints:
        """By search: the place of its length."""
        return np.searchsorted(self.lengths, self.length)

    @cached_property
    def asked(self) -> Ints:
        """The distinct codes that any search names, ascending."""
        return np.unique(self.code)

    @cached_property
    def place(self) -> Ints:
        """As `code`, but numbered within `asked`."""
        return np.searchsorted(self.asked, self.code)

    def total(self, by_search: Floats | float = 1.0) -> Floats:
        """By length: the sum over the searches, each as often as it is run."""
        return np.bincount(self.group, self.times * by_search).astype(np.float64)


def given_searches(table: pl.DataFrame, origin: Origin, codes: pl.Series) -> Searches:
    """Parse the `query` column of a table."""
    if not 0 < table.height <= MOST_SEARCHES:
        raise InputError(
            f"{place_of(origin, '--queries')} holds {table.height:,} searches. Give from 1 to"
            f" {MOST_SEARCHES:,}."
        )
    numbers = {code: number for number, code in enumerate(codes)}
    diagrams: dict[str, Diagram] = {}
    times: Counter[str] = Counter()
    nodes = 0
    for text, row in table.select(pl.col("query").fill_null(""), "_row").iter_rows():
        times[text] += 1
        if text in diagrams:
            continue
        try:
            diagrams[text] = diagram(parse(text, numbers))
        except SearchError as error:
            where = place_of(origin, "--queries", row)
            raise InputError(f"{where}: cannot use the search {quoted(text)}. {error}") from None
        nodes += len(diagrams[text].nodes)
        if nodes > _MOST_NODES:
            raise InputError(
                f"{place_of(origin, '--queries', row)}: the searches so far take over"
                f" {_MOST_NODES:,} steps for each document. Give a sample of them."
            )
    texts = sorted(diagrams, key=lambda text: (len(diagrams[text].codes), text))
    return _packed(texts, [times[text] for text in texts], [diagrams[text] for text in texts])


def drawn_searches(truth: CodeTruth, rng: np.random.Generator) -> Searches | None:
    """Searches for all of a few true codes of a random document; None if no code is true.

    Long searches are fewer, in step with the documents that have so many codes.
    """
    sizes = np.diff(truth.start)
    times: Counter[tuple[int, ...]] = Counter()
    for length in range(1, min(_LONGEST_DRAWN, sizes.max(initial=0)) + 1):
        able = np.flatnonzero(sizes >= length)
        weight = truth.weight[able]
        count = max(_FEWEST_DRAWN, int(_MOST_DRAWN * weight.sum() / truth.weight[sizes > 0].sum()))
        chance = weight / weight.sum() if np.ptp(weight) else None
        start, rows = take_groups(truth.start, rng.choice(able, count, p=chance))
        shuffled = rows[np.lexsort((rng.random(len(rows)), owners(start)))]
        chosen = truth.code[shuffled[positions(start) < length]].reshape(count, length)
        times.update(map(tuple, np.sort(chosen).tolist()))
    if not times:
        return None
    drawn = sorted(times, key=lambda codes: (len(codes), codes))
    names = truth.codes.to_list()
    searches = _packed(
        [" AND ".join(written(names[code]) for code in codes) for codes in drawn],
        [times[codes] for codes in drawn],
        [conjunction(list(codes)) for codes in drawn],
    )
    return replace(searches, drawn=True)


def _packed(texts: list[str], times: list[int], diagrams: Sequence[Diagram]) -> Searches:
    return Searches(
        text=pl.Series("query", texts, pl.String),
        times=np.array(times, dtype=np.float64),
        code_start=offsets(np.array([len(each.codes) for each in diagrams])),
        code=np.array([code for each in diagrams for code in each.codes], dtype=np.int64),
        node_start=offsets(np.array([len(each.nodes) for each in diagrams])),
        nodes=np.array([node for each in diagrams for node in each.nodes], dtype=np.int64),
    )
