"""Each mode's file of codes: what a searcher would find in the index."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from math import comb

import numpy as np

from rejudge._codings.modes import Mode
from rejudge._codings.tally import Tally, tally
from rejudge._data.arrays import Floats, Ints, offsets, owners, take_groups
from rejudge._data.chances import inverse_chances
from rejudge._data.codings import CodeTruth, CodingArrays

# Every choice of a document's judges is tried while a file stays within this many entries.
_MOST_ENTRIES = 50_000


@dataclass(frozen=True, eq=False)
class File:
    """A document has an *entry* for each team of its judges that could have coded it in this mode.

    document: by entry, ascending.
    start: by entry: where its codes begin in `code`.
    """

    document: Ints
    start: Ints
    code: Ints

    @cached_property
    def documents(self) -> Ints:
        """The documents that the file covers."""
        return np.unique(self.document)

    @cached_property
    def place(self) -> Ints:
        """By entry: its document's place in `documents`."""
        return np.searchsorted(self.documents, self.document)

    @cached_property
    def share(self) -> Floats:
        """By entry: its weight, so that every document counts once."""
        return 1 / np.bincount(self.place)[self.place]

    def weight(self, truth: CodeTruth) -> Floats:
        """For each of `documents`: the inverse of its chance of being verified, averaging 1."""
        return inverse_chances(truth.sampled, self.documents)


def mode_files(
    codings: CodingArrays, modes: Iterable[Mode], rng: np.random.Generator
) -> Iterator[tuple[Mode, File]]:
    """The file of each mode, one at a time. Modes with as many judges share their teams."""
    first = codings.take(codings.is_first())
    size = 0
    for mode in modes:
        if mode.votes is None:
            reviews = codings.take(np.diff(codings.review_start) == mode.judges)
            yield mode, File(reviews.document, reviews.start, reviews.code)
            continue
        if mode.judges != size:
            size = mode.judges
            teams = _teams(first, size, rng)
            votes = _votes(first, teams)
        passed = votes.votes >= mode.votes
        start = offsets(np.bincount(votes.document[passed], minlength=len(teams)))
        yield mode, File(first.document[teams[:, 0]], start, votes.code[passed])


def _teams(first: CodingArrays, size: int, rng: np.random.Generator) -> Ints:
    """Rows of `size` codings of one document, in the order of the documents."""
    judges = np.bincount(first.document)
    start = offsets(judges)
    allowance = _MOST_ENTRIES // np.count_nonzero(judges >= size)
    parts = []
    for count in np.unique(judges[judges >= size]).tolist():
        first_coding = start[:-1][judges == count]
        if comb(count, size) <= max(allowance, count):
            seats = np.array(list(combinations(range(count), size)))[None]
        else:
            # Neighbours round a shuffled table put every judge on equally many teams.
            shape = (len(first_coding), max(1, allowance // count), count)
            tables = rng.random(shape).argsort(axis=-1)
            neighbours = (np.arange(count)[:, None] + np.arange(size)) % count
            seats = tables[:, :, neighbours].reshape(len(first_coding), -1, size)
        parts.append((first_coding[:, None, None] + seats).reshape(-1, size))
    teams = np.concatenate(parts)
    return teams[np.argsort(first.document[teams[:, 0]], kind="stable")]


def _votes(first: CodingArrays, teams: Ints) -> Tally:
    start, rows = take_groups(first.start, teams.ravel())
    team = owners(np.arange(len(teams) + 1) * teams.shape[1])
    return tally(team, start, first.code[rows], documents=len(teams), codes=len(first.codes))
