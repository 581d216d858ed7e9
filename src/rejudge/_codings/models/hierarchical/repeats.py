"""How much a judge's repeats tell about the judge.

In the merged answer a judge has one vote, however often they answered. To estimate their rates,
though, repeats count as far as they are fresh: wholly if the judge differs from themself as often
as from the others, and not at all if they only say the same again.
"""

from dataclasses import replace

import numpy as np

from rejudge._codings.models.hierarchical.ballots import Ballots
from rejudge._data.arrays import Floats, owners, run_starts
from rejudge._stats.sums import totals

# Added to the disagreements with others, so that a few slips do not make repeats look fresh.
_PRIOR_DISAGREEMENTS = 2.0


def for_estimating(ballots: Ballots) -> Ballots:
    """From ballots in which repeats share one vote. Without fresh repeats, the same object."""
    if not ballots.shared_votes or (ballots.weight == 1).all():
        return ballots
    fresh = freshness(ballots)[ballots.judge]
    if not fresh.any():
        return ballots
    return replace(ballots, weight=1 / (1 + (1 / ballots.weight - 1) * (1 - fresh)))


def freshness(ballots: Ballots) -> Floats:
    """By judge, from 0 to 1: their disagreement with themself over that with the others."""
    start = run_starts(ballots.document, ballots.judge)
    document, judge, times = ballots.document[start[:-1]], ballots.judge[start[:-1]], np.diff(start)
    others = ballots.voters[document] - 1
    compared = (times > 1) & (others > 0.5) & (document < ballots.real)
    others = np.maximum(others, 1)

    look = np.repeat(owners(start), np.diff(ballots.start))
    width, rows = np.int64(len(ballots.cell_code)), compared[look]
    pairs, chosen = np.unique(look[rows] * width + ballots.cell[rows], return_counts=True)
    look, cell = np.divmod(pairs, width)
    own, votes = chosen / times[look], ballots.votes()
    # A pair differs on a code if just one has it: both counts, less twice the codes in common.
    common = own * (votes[cell] - own) / others[look]
    own_codes = totals(own, look, len(times))
    all_codes = totals(votes, ballots.cell_document, ballots.documents)[document]
    apart = own_codes + (all_codes - own_codes) / others - 2 * totals(common, look, len(times))
    within = 2 * own * (1 - own) * times[look] / (times[look] - 1)
    with_self = totals(within, judge[look], ballots.judges)
    with_others = totals(apart * compared, judge, ballots.judges)
    return np.minimum(with_self / (with_others + _PRIOR_DISAGREEMENTS), 1)
