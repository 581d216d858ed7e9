"""What the reversals between a judge's repeats say of that judge's noise.

A pair is reversed when its gap in the judge's view is smaller than what changed between the two
answers: the noise, and the pull of a new order on display.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from rejudge._data.arrays import Floats, Ints, offsets, owners, positions, take_groups
from rejudge._rankings.models.hierarchical.kernels.cells import Cells
from rejudge._rankings.models.hierarchical.kernels.reversals import (
    GAPS,
    count_reversals,
    gap_density,
)

# The share of the variance in reversals that comes from the view, and so outlasts any repeats.
_LASTING = 0.35
# With little noise, ties break and form this many times as often as their halves suggest.
_TIE_CROSSINGS = 1.5
# A little of the noise is taken to beat any pull, or one such reversal could not be explained.
_SLIP = 0.02
_RAREST = 1e-9


class _Moves(NamedTuple):
    """How the distance on display between the items of a pair changed from repeat to repeat."""

    share: Floats  # of the pairs, those for which it did
    square: Floats  # of half of that change
    kept_still: Floats  # the squared distance that the two repeats share, in the other pairs
    kept_moved: Floats  # and in these


@dataclass(frozen=True, eq=False)
class Reversals:
    """One element for each bundle that compares some pair twice. Shares are of those pairs."""

    cell: Ints
    member_start: Ints
    entry: Ints  # by member
    repeats: Floats
    reversed_share: Floats
    half_reversed_share: Floats  # half of those tied once and ordered once
    following_share: Floats  # in bundles of two items: reversed with the display, less against it
    tie_share: Floats  # of all verdicts in the cell
    moves: _Moves

    @classmethod
    def of(cls, cells: Cells, row_rank: Ints, bundle: Ints) -> Self:
        cell = owners(cells.bundle_start)[bundle]
        member_start, member = take_groups(cells.member_start, bundle)
        size = np.diff(member_start)
        count, _, variance = cells.member_rows[member].T.astype(np.float64)
        repeats = np.maximum(np.add.reduceat(count, member_start[:-1]) / size, 2)
        change = np.add.reduceat(variance * count / np.maximum(count - 1, 1), member_start[:-1])
        ranks, places, start = _tables(cells, row_rank, bundle, size)
        counts = np.zeros((5, len(bundle)))
        count_reversals(ranks, start, size, np.zeros((3, size.max())), counts)
        whole, half, pairs, tied, given = counts
        # Without a pair compared twice, nothing is seen, as if all were tied.
        ties = np.where(
            pairs > 0, np.bincount(cell, tied)[cell] / np.bincount(cell, given)[cell], 1
        )
        return cls(
            cell=cell,
            member_start=member_start,
            entry=cells.member_entry[member] + np.repeat(cells.entry_start[cell], size),
            repeats=repeats,
            reversed_share=whole / np.maximum(pairs, 1),
            half_reversed_share=half / np.maximum(pairs, 1),
            following_share=_following(ranks, places, start, size) / np.maximum(pairs, 1),
            tie_share=ties,
            moves=_moves(change / (size - 1), size),
        )

    def evidence(
        self, mean: Floats, variance: Floats, lanes: Floats, pull: Floats
    ) -> tuple[Floats, Floats, Floats]:
        """By bundle: the log odds of a reversal in each lane, and the slope and information in it.

        `mean` and `variance` are of the locations, by entry. `lanes` and `pull` are by cell.
        """
        noise, bias, pull = lanes[self.cell, 0], lanes[self.cell, 1], pull[self.cell]
        size = np.diff(self.member_start)
        view = (
            bias + (np.add.reduceat(variance[self.entry], self.member_start[:-1]) / size)[:, None]
        )
        chance, following = self._chances(mean[self.entry], view, noise, pull)
        usual = chance.mean(axis=1)
        seen = self.reversed_share + self.half_reversed_share / (
            _TIE_CROSSINGS - usual.clip(0, 0.5)
        )
        # Reversals that follow a known pull say little of noise, so they are taken out.
        explained = following.mean(axis=1) / np.maximum(usual, _RAREST)
        seen = seen - explained * self.following_share
        chance = (chance - explained[:, None] * following).clip(_RAREST, 1 - _RAREST)
        expected = chance.mean(axis=1)
        toss, visible = expected * (1 - expected), 1 - self.tie_share**2
        # Esscher's variance of Kendall's tau has a term for pairs, and one for their shared items.
        shared = 1 / 9 - (2 / np.pi * np.arcsin(np.cos(np.pi * expected) / 2)) ** 2
        # An item that leaves a tie changes all its pairs there at once.
        together = 1 + (size - 1) * self.tie_share
        fading = ((1 - _LASTING) * together + (size - 2) / 2 * shared / toss) / (self.repeats - 1)
        trials = size * (size - 1) / 2 / (_LASTING * together + fading)
        # Where repeats share little, their slopes have already said most of this.
        trials *= np.mean(view / (view + noise), axis=1)
        odds = np.log(chance / (1 - chance))
        return odds, trials * (seen - visible * expected), trials * visible * toss

    def _chances(
        self, location: Floats, view: Floats, noise: Floats, pull: Floats
    ) -> tuple[Floats, Floats]:
        """By bundle and lane: what is expected of `reversed_share` and `following_share`."""
        size, lasting = np.diff(self.member_start), 2 * view + noise
        pulled = pull**2
        moved, square, kept_still, kept_moved = (part[:, None] for part in self.moves)
        gap = self._gap_variance(location, lasting + pulled * kept_still, 2 * noise / 3)
        still = 2 / np.pi * np.arctan(np.sqrt(noise / gap))
        if not (moved.any() and pulled.any()):
            return still, np.zeros_like(still)
        from scipy.special import erf, owens_t

        move = pulled * square
        gap = self._gap_variance(location, lasting + pulled * kept_moved, (2 * noise + move) / 3)
        reach = np.sqrt(move / (gap + noise))
        shifted = 1 - 4 * owens_t(reach, np.sqrt(gap / noise))
        following = (size == 2)[:, None] * moved * np.sign(pull) * erf(reach / np.sqrt(2))
        return still + moved * (shifted - (1 - _SLIP * (size == 2)[:, None]) * still), following

    def _gap_variance(self, location: Floats, error: Floats, reach: Floats) -> Floats:
        """The variance of normal gaps that fall within `reach` of 0 as often as the real ones."""
        density = np.empty_like(error)
        start = np.array(self.member_start)
        gap_density(location, start, error + reach, np.empty((3, GAPS)), density)
        blurred: Floats = 1 / (2 * np.pi * np.maximum(density, _RAREST) ** 2)
        return np.maximum(blurred - reach, error)


def _tables(cells: Cells, row_rank: Ints, bundle: Ints, size: Ints) -> tuple[Floats, Floats, Ints]:
    """Each bundle's ranks and places, by ranking and member, and where each bundle starts."""
    ranking_start, ranking = take_groups(cells.ranking_start, bundle)
    row_start, row = take_groups(cells.row_start, ranking)
    start, owner = offsets(size * np.diff(ranking_start)), owners(ranking_start)
    first = start[owner] + positions(ranking_start) * size[owner]
    ranks, places = np.full((2, start[-1]), np.nan)
    where = np.repeat(first, np.diff(row_start)) + cells.row_member[row]
    ranks[where], places[where] = row_rank[row], cells.row_place[row]
    return ranks, places, start


def _following(ranks: Floats, places: Floats, start: Ints, size: Ints) -> Floats:
    """By bundle of two items: over pairs of repeats, the change in verdict times that in place."""
    bundle = owners(start)
    first = np.flatnonzero((size[bundle] == 2) & (positions(start) % 2 == 0))
    first = first[~np.isnan(ranks[first] + ranks[first + 1])]
    verdict, place = np.sign(ranks[first + 1] - ranks[first]) / 2, places[first]
    count, verdicts, shown, both = (
        np.bincount(bundle[first], values, len(size))
        for values in (None, verdict, place, verdict * place)
    )
    following: Floats = count * both - verdicts * shown
    return following


def _moves(change: Floats, size: Ints) -> _Moves:
    """Describe the moves, given the mean square of half the change in a pair's distance.

    One size of move stands for all. It has the right mean and mean square for lists that are shown
    in the same order or in reverse, and nearly so for lists that are shuffled.
    """
    distance = (size + 1) / (6 * (size - 1))
    shuffles = 2 * change / distance
    shuffled, turned = 0.65 - 0.3 / size, 2 / 3 * (size + 1) / size
    share = shuffled * shuffles.clip(0, 1) + (turned - shuffled) * (shuffles - 1).clip(0, 1)
    square = change / np.maximum(share, _RAREST)
    kept = np.maximum(distance - change * (1 - 2 / size), 0)
    # In a short list, a pair that moved a long way kept less of its distance.
    return _Moves(share, square, kept, np.maximum(kept - square * 2 / size, 0))
