"""How much each coding counts, given families and repeats, and which judges the design tests."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from rejudge._codings.models.ballots import Ballots
from rejudge._data.arrays import Bools, Floats, Ints, owners, run_starts
from rejudge._stats.families import Families
from rejudge._stats.sums import totals

# Added to the disagreements with others, so that a few slips do not make repeats look fresh.
_PRIOR_DISAGREEMENTS = 2.0
# The documents that make two judges a regular pair, unless neither has so many with anyone.
_REGULAR = 10
# The weight of a constant judge: next to none, so that a document with no other still has shares.
_NO_VOTE = 1e-12


@dataclass(frozen=True, eq=False)
class Weights:
    """The ballots twice over, and what the design can show.

    voting: a judge's repeats share one vote, and a family's members share their weight.
    fitting: the same, but repeats count as far as they are fresh.
    share: by coding: its part of its judge's one vote.
    looks: by coding: what it counts towards its judge's own rates.
    compared: by document: whether two judges coded it who are not copies, or it was reviewed.
    tested: by document, from 0 to 1: whether it can show which of two who differ is wrong.
    identified: by judge: the share of their compared documents that are tested.
    constant: by judge: whether their answers ignore the documents, and so have no vote.
    """

    voting: Ballots
    fitting: Ballots
    share: Floats
    looks: Floats
    compared: Bools
    tested: Floats
    identified: Floats
    constant: Bools

    @cached_property
    def disputed(self) -> Bools:
        """By cell: whether some who have a vote chose it, and some did not."""
        return np.abs(self.voting.shares - 0.5) < 0.5 - 1e-9

    @cached_property
    def compared_looks(self) -> Floats:
        """A document with one judge says nothing of their accuracy."""
        if self.compared.all():
            return self.looks
        return self.looks * self.compared[self.voting.document]

    def identified_on(self, ballots: Ballots) -> Floats:
        """By document: the mean of `identified` over its votes."""
        weight = ballots.weight * self.identified[ballots.judge]
        sums = totals(weight, ballots.document, ballots.documents)
        return sums / np.maximum(ballots.voters, 1e-300)


def weigh(ballots: Ballots, families: Families, constant: Bools) -> Weights:
    """A weight is one over the design effect, 1 + (m - 1) r, of m answers with correlation r."""
    start = run_starts(ballots.document, ballots.judge)
    share = looks = ballots.weight
    if len(start) <= len(share):
        times = np.repeat(np.diff(start), np.diff(start))
        share = 1 / times
        fresh = _freshness(replace(ballots, weight=share))
        looks = 1 / (1 + (times - 1) * (1 - fresh[ballots.judge]))
    weight = share
    if families.correlation.any():
        weight = share * families.weights(ballots.document, ballots.judge, share)
    if constant.any():
        weight = np.where(constant[ballots.judge], _NO_VOTE * share, weight)
    voting = fitting = replace(ballots, weight=weight)
    if not np.array_equal(looks, share):
        fitting = replace(ballots, weight=weight * looks / share)
    first = start[:-1][~constant[ballots.judge[start[:-1]]]]
    judges = np.bincount(ballots.document[first], minlength=ballots.documents)
    compared = (voting.voters > 1 + 1e-6) | ballots.reviewed
    # A test compares a third voice with both others, so a near copy's small part counts squared.
    tested = np.maximum(np.clip(fitting.voters - 2, 0, 1) ** 2 * compared, ballots.reviewed)
    tested[_in_odd_cycles(ballots, first, judges == 2, families)] = 1
    part, whole = (
        totals(share * by_document[ballots.document], ballots.judge, ballots.judges)
        for by_document in (tested, compared)
    )
    identified = part / whole.clip(1)
    return Weights(voting, fitting, share, looks, compared, tested, identified, constant)


def _in_odd_cycles(ballots: Ballots, first: Ints, paired: Bools, families: Families) -> Bools:
    """By document with two judges: whether the rotation of pairs identifies their skills.

    Agreement shows the product of two judges' skills. Products fix each factor only if the graph
    of pairs has an odd cycle, and then its two copies in the bipartite double cover are joined.
    """
    one, other = (
        families.family[ballots.judge[first[paired[ballots.document[first]]]]].reshape(-1, 2).T
    )
    size, found = ballots.judges, np.zeros(len(paired), dtype=np.bool_)
    keys = np.minimum(one, other) * np.int64(size) + np.maximum(one, other)
    keys, count = np.unique(keys[one != other], return_counts=True)
    low, high = np.divmod(keys, size)
    busiest = np.zeros(size, dtype=np.int64)
    np.maximum.at(busiest, np.append(low, high), np.tile(count, 2))
    regular = count >= np.minimum(np.maximum(busiest[low], busiest[high]) / 2, _REGULAR)
    ends = np.append(low[regular], high[regular]), size + np.append(high[regular], low[regular])
    cover = coo_array((np.ones(len(ends[0])), ends), shape=(2 * size, 2 * size))
    side = connected_components(cover, directed=False)[1]
    odd = side[:size] == side[size:]
    found[paired] = (odd[one] | odd[other]) & (one != other)
    return found


def _freshness(ballots: Ballots) -> Floats:
    """By judge, from 0 to 1: their disagreement with themself over that with the others."""
    start = run_starts(ballots.document, ballots.judge)
    document, judge, times = ballots.document[start[:-1]], ballots.judge[start[:-1]], np.diff(start)
    others = ballots.voters[document] - 1
    compared = (times > 1) & (others > 0.5)
    others = np.maximum(others, 1)

    look = np.repeat(owners(start), np.diff(ballots.start))
    width, rows = np.int64(len(ballots.cell_code)), compared[look]
    pairs, chosen = np.unique(look[rows] * width + ballots.cell[rows], return_counts=True)
    look, cell = np.divmod(pairs, width)
    own, votes = chosen / times[look], ballots.votes
    # A pair differs on a code if just one has it: both counts, less twice the codes in common.
    common = own * (votes[cell] - own) / others[look]
    own_codes = totals(own, look, len(times))
    all_codes = ballots.by_document(votes)[document]
    apart = own_codes + (all_codes - own_codes) / others - 2 * totals(common, look, len(times))
    within = 2 * own * (1 - own) * times[look] / (times[look] - 1)
    with_self = totals(within, judge[look], ballots.judges)
    with_others = totals(apart * compared, judge, ballots.judges)
    return np.minimum(with_self / (with_others + _PRIOR_DISAGREEMENTS), 1)
