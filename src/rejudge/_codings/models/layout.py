"""Sets of codes, laid out so that a pass costs little more than the codes that were selected.

A *panel* is the judges of a document. A *group* is one code, or some rare
codes of like frequency, which then share their estimates. The codes that nobody chose are alike
within a panel and a group, and are only counted. Cells with the same panel, group and votes are one
*pattern*.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array, csr_array
from scipy.special import expit, logit

from rejudge._codings.models.answer import Posterior
from rejudge._codings.models.ballots import Ballots, Evidence
from rejudge._codings.models.blocks import even_blocks
from rejudge._data.arrays import Bools, Floats, Ints
from rejudge._stats.sums import totals

MOST_GROUPS = 256
# Panels times groups: what is always affordable, and the most that a usual codebook may take.
_CHEAP, _DEAR = 300_000, 4_000_000
_USUAL_GROUPS, _FEWEST_GROUPS = 32, 4
# Whole numbers for the weights of up to sixteen repeats.
_WEIGHT_SCALE = 720_720

# To the log-odds: of every code of a panel, and of a pattern besides.
Added = tuple[Floats, Floats]


@dataclass(frozen=True, eq=False)
class Rates:
    """The parameters of the two-coin model."""

    prevalence: Floats  # by group
    hit: Floats  # by judge and group
    false: Floats


@dataclass(frozen=True, eq=False)
class Counts:
    """Expected numbers of cases: by group, and those that each judge saw and chose."""

    cases: Floats
    seen: Floats
    chosen: Floats

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(self.cases + other.cases, self.seen + other.seen, self.chosen + other.chosen)

    def without(self, part: "Counts") -> "Counts":
        """The cases that are left."""
        seen = np.maximum(self.seen - part.seen, 0)
        chosen = np.clip(self.chosen - part.chosen, 0, seen)
        return Counts(np.maximum(self.cases - part.cases, 0), seen, chosen)


@dataclass(frozen=True, eq=False)
class VotePatterns:
    """`members` is panels by judges, and `votes` is patterns by judges times groups."""

    members: csr_array
    silent: Floats  # by panel and group: how often nobody chose a code
    votes: csr_array
    place: Ints  # by pattern: its panel times the number of groups, plus its group
    cells: Floats  # its cells

    @cached_property
    def by_judge(self) -> tuple[csc_array, csc_array]:
        """`members` and `votes`, transposed."""
        return self.members.T, self.votes.T

    @property
    def groups(self) -> int:
        """The number of groups."""
        return int(self.silent.shape[1])

    def weigh(self, rates: Rates, added: Added | None = None) -> tuple[Floats, Floats]:
        """The probability that a code is true: by panel and group if unchosen, and by pattern."""
        silent = self.members @ (np.log1p(-rates.hit) - np.log1p(-rates.false))
        silent += logit(rates.prevalence)
        voted = self.votes @ (logit(rates.hit) - logit(rates.false)).ravel()
        if added is not None:
            silent += added[0][:, None]
            voted += added[1]
        voted += silent.ravel()[self.place]
        return expit(silent, out=silent), expit(voted, out=voted)

    def count(self, silent: Floats | float, voted: Floats | float) -> Counts:
        """The expected counts of true codes, from such probabilities."""
        cells = self.cells * voted
        cases = totals(cells, self.place, self.silent.size).reshape(self.silent.shape)
        cases += self.silent * silent
        members, votes = self.by_judge
        return Counts(cases.sum(axis=0), members @ cases, (votes @ cells).reshape(-1, self.groups))

    def blocks(self, added: Added | None) -> list[tuple["VotePatterns", Added | None]]:
        """Runs of panels, each with its own patterns and its part of `added`."""
        panel, (panels, judges) = self.place // self.groups, self.members.shape
        # An entry of a sparse matrix takes 12 bytes. Rates go out, and counts come back.
        sizes = 12 * np.diff(self.members.indptr) + 8 * self.groups
        sizes = sizes + np.bincount(panel, 12 * np.diff(self.votes.indptr) + 20, panels).astype(int)
        runs = even_blocks(sizes, 32 * judges * self.groups)
        blocks = []
        for own in runs:
            kept = np.flatnonzero((own.start <= panel) & (panel < own.stop))
            place = self.place[kept] - own.start * self.groups
            parts = self.members[own], self.silent[own], self.votes[kept], place, self.cells[kept]
            blocks.append((VotePatterns(*parts), added and (added[0][own], added[1][kept])))
        return blocks


@dataclass(frozen=True, eq=False)
class VoteLayout(VotePatterns):
    """The patterns, and how they stand to the ballots."""

    group: Ints  # by code
    sizes: Ints  # by group: its codes
    panel: Ints  # by document
    pattern: Ints  # by cell
    example_document: Ints  # by panel
    documents: Floats  # by panel: its documents
    example_cell: Ints  # by pattern

    def added(self, evidence: Evidence) -> Added:
        """Evidence that is the same throughout each panel and pattern."""
        return evidence.by_document[self.example_document], evidence.by_cell[self.example_cell]

    def posterior(self, ballots: Ballots, silent: Floats, voted: Floats) -> Posterior:
        """Such probabilities by cell and document."""
        rest = (silent @ self.sizes)[self.panel]
        rest -= ballots.by_document(silent.ravel()[self.place][self.pattern])
        probability = voted[self.pattern]
        return Posterior(ballots.cell_document, ballots.cell_code, probability, np.maximum(rest, 0))


def lay_out(ballots: Ballots, grouping: VoteLayout | int) -> VoteLayout:
    """`grouping` is a layout whose groups to keep, or the most documents that a rare code has.

    Rare codes that were given to the same number of documents are always one group.
    """
    scaled = np.rint(ballots.weight * _WEIGHT_SCALE).astype(np.uint64)
    marks = _random_marks(ballots.judges, seed=0)[ballots.judge] * scaled
    example_document, panel = _alike(
        ballots.known.astype(np.uint64), ballots.document, marks, apart=ballots.reviewed
    )
    panels = len(example_document)
    shown = np.flatnonzero(example_document[panel[ballots.document]] == ballots.document)
    members = csr_array(
        (ballots.weight[shown], (panel[ballots.document[shown]], ballots.judge[shown])),
        shape=(panels, ballots.judges),
    )
    uses = np.bincount(ballots.cell_code, minlength=ballots.codes)
    cost = panels + members.nnz // 8 + 4 * ballots.judges
    if isinstance(grouping, VoteLayout):
        group, sizes = grouping.group, grouping.sizes
    else:
        group = _grouped(uses, rare=grouping, cost=cost)
        sizes = np.bincount(group[uses > 0])
    groups = len(sizes)

    place = panel[ballots.cell_document] * np.int64(groups) + group[ballots.cell_code]
    example_cell, pattern = _alike(
        (2 * place + ballots.true).astype(np.uint64),
        ballots.cell,
        np.repeat(marks, np.diff(ballots.start)),
        apart=ballots.reviewed[ballots.cell_document],
    )
    place = place[example_cell]
    rows = np.flatnonzero(example_cell[pattern[ballots.cell]] == ballots.cell)
    coding = np.searchsorted(ballots.start, rows, side="right") - 1
    own = pattern[ballots.cell[rows]]
    column = (ballots.judge[coding] * np.int64(groups) + place[own] % groups).astype(np.int32)
    votes = csr_array(
        (ballots.weight[coding], (own, column)), shape=(len(place), ballots.judges * groups)
    )
    cells = np.bincount(pattern, minlength=len(place)).astype(np.float64)
    documents = np.bincount(panel, minlength=panels).astype(np.float64)
    silent = np.outer(documents, sizes) - totals(cells, place, panels * groups).reshape(panels, -1)
    return VoteLayout(
        group=group,
        sizes=sizes,
        panel=panel,
        pattern=pattern,
        members=members,
        example_document=example_document,
        documents=documents,
        silent=silent,
        votes=votes,
        example_cell=example_cell,
        place=place,
        cells=cells,
    )


def _random_marks(count: int, *, seed: int) -> NDArray[np.uint64]:
    return np.random.default_rng(seed).bit_generator.random_raw(count)


def _alike(
    kind: NDArray[np.uint64], owner: Ints, marks: NDArray[np.uint64], *, apart: Bools
) -> tuple[Ints, Ints]:
    """One example of each set of things with the same kind and marks, and each thing's set.

    A sum of random 64-bit marks stands for the marks: two sets collide once in about 10**18.
    """
    np.add.at(kind, owner, marks)
    kind[apart] += _random_marks(int(apart.sum()), seed=1)
    order = np.argsort(kind)
    kind = kind[order]
    new = np.append(True, kind[1:] != kind[:-1])[: len(kind)]
    # Sets are numbered in the order of their examples, which keeps a pass local in memory.
    example = np.minimum.reduceat(order, np.flatnonzero(new))
    is_example = np.zeros(len(order), dtype=np.bool_)
    is_example[example] = True
    number = (np.cumsum(is_example, dtype=np.int32) - 1)[example]
    alike = np.empty(len(order), dtype=np.int32)
    alike[order] = number[np.cumsum(new, dtype=np.int32) - 1]
    return np.flatnonzero(is_example).astype(np.int32), alike


def _grouped(uses: Ints, *, rare: int, cost: int) -> Ints:
    """By code: its group. Codes that were used equally often are treated alike, whatever named."""
    affordable = max(_CHEAP // cost, min(_USUAL_GROUPS, _DEAR // cost), _FEWEST_GROUPS)
    most, used = min(affordable, MOST_GROUPS), np.flatnonzero(uses)
    count = uses[used]
    key = np.where(count <= rare, count, rare + 1 + np.arange(len(used)))
    if len(np.unique(key)) > most:
        bands = min(most // 2, _USUAL_GROUPS)
        bar, least = np.sort(count)[bands - most - 1], count.min()
        band = (bands * np.log(count / least) / np.log((bar + 1) / least)).astype(np.int64)
        key = np.where(count > bar, bands + key, band)
    group = np.zeros(len(uses), dtype=np.int32)
    group[used] = np.unique(key, return_inverse=True)[1]
    return group
