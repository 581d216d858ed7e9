"""Which places an item could hold, from draws of the scores."""

import numpy as np
from scipy.special import softmax

from rejudge._boards.options import BoardOptions
from rejudge._boards.standings import Standings
from rejudge._data.arrays import Floats, Ints

_DRAWS = 4_000
# How widely the scores may be spread, as a multiple of the most that is seen or in doubt.
_SPREADS = np.geomspace(1e-5, 3, 400)
# Student's t has no variance with fewer degrees of freedom.
_FEWEST_DF = 2.5
# In standard errors: a gap that hardly any draw would reverse.
_FAR = 3.7


def places(standings: Standings, options: BoardOptions) -> dict[str, Ints | Floats]:
    """By item: the ends of its rank's interval, and its chances of first place and of the top.

    Items that it cannot be compared with may all come before it or all after it, and the chances
    are then undefined.
    """
    count, random = len(standings.items), np.random.default_rng(options.seed)
    low, high = np.ones(count, dtype=np.int64), np.full(count, count)
    first, top = np.full((2, count), np.nan)
    known = np.isfinite(standings.score.value) & np.isfinite(standings.score.variance)
    widening = 1 / np.sqrt(1 - 2 / np.fmax(standings.df, _FEWEST_DF))
    beyond = int((1 - options.level) / 2 * _DRAWS)
    for group in np.unique(standings.group[known]):
        items = np.flatnonzero(known & (standings.group == group))
        if len(items) == 1 < count:
            continue
        covariance = standings.covariance[np.ix_(items, items)]
        widened = covariance * np.outer(widening[items], widening[items])
        draws = _plausible_scores(standings.score.value[items], widened, random)
        _keep_sure_leads(draws, standings, items)
        cells = np.argsort(-draws, axis=1) * len(items) + np.arange(len(items))
        within = np.bincount(cells.ravel(), minlength=len(items) ** 2)
        within = within.reshape(len(items), -1).cumsum(axis=1)
        low[items] = (within <= beyond).sum(axis=1) + 1
        high[items] = (within < _DRAWS - beyond).sum(axis=1) + 1 + count - len(items)
        if len(items) == count:
            first, top = within[:, [0, min(options.top, count) - 1]].T / _DRAWS
    return {
        "rank_low": np.minimum(low, standings.rank),
        "rank_high": np.maximum(high, standings.rank),
        "probability_first": first,
        "probability_top": top,
    }


def _keep_sure_leads(draws: Floats, standings: Standings, items: Ints) -> None:
    """Hold an item below those that it could not pass in so many draws.

    An item that never wins has a very unsure score, since it may beat all of its like or none. A
    normal error of that size would now and then lift it above the item that always beats it.
    """
    order = np.argsort(standings.rank[items], kind="stable")
    one, other = (order[place] for place in np.triu_indices(len(items), 1))
    gap = standings.difference(items[one], items[other])
    near = gap.value < _FAR * gap.standard_error
    one, other = one[near], other[near]
    sure = standings.p_value(items[one], items[other]) < 1 / _DRAWS
    for above, below in zip(one[sure], other[sure], strict=True):
        draws[:, below] = np.minimum(draws[:, below], draws[:, above] - 1e-9)


def _plausible_scores(value: Floats, covariance: Floats, random: np.random.Generator) -> Floats:
    """Draws, shaped (draws, items), for items that come from one population of unknown spread.

    Estimates of nearly equal items lie further apart than the items do. Draws around the estimates
    themselves would take that chance spread for real, and make the ranks look too sure.
    """
    centring = np.eye(len(value)) - 1 / len(value)
    value, covariance = centring @ value, centring @ covariance @ centring
    scale = np.sqrt(max((value**2).max(), covariance.diagonal().max())) or 1.0
    variance, axes = np.linalg.eigh(covariance / scale**2)
    variance, seen = variance.clip(1e-18), value @ axes / scale
    total = variance + _SPREADS[:, None] ** 2
    # One axis only moves all scores together, and says nothing of their spread.
    likelihood = np.log(_SPREADS) - (np.log(total) + seen**2 / total).sum(axis=1) / 2
    spread = random.choice(_SPREADS, (_DRAWS, 1), p=softmax(np.log(_SPREADS) + likelihood))
    kept = spread**2 / (spread**2 + variance)
    # The noise is drawn by item, so that it does not depend on which axes the solver picked.
    noise = random.standard_normal((_DRAWS, len(value))) @ axes
    draws: Floats = (kept * seen + np.sqrt(kept * variance) * noise) @ axes.T
    return draws
