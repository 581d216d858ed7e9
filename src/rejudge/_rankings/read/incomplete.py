"""Whether the items missing from rankings were not shown, or lay below the top few."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rejudge._data.arrays import Ints, group_means, owners
from rejudge._data.origin import Origin
from rejudge._data.rankings import RankingArrays
from rejudge._runtime.errors import counted, quoted

# Among this many rankings, lists of favourites show plainly, since the tests pool the questions.
_MANY_RANKINGS = 100
_SIGNIFICANCE_AMONG_MANY, _SIGNIFICANCE = 1e-3, 0.05
# Among fewer, an item must appear this often before even counts are evidence of anything.
_ENOUGH_APPEARANCES = 10
_FAVOURITES = re.compile(r"(?i)(?:1st|first).?(?:choice|pick|preference)|favou?rite|\btop\b")


def as_unseen(rankings: RankingArrays, name: str, headers: Iterable[str]) -> Origin:
    """What there is to say about taking missing items as not shown. Or else what to ask.

    Judges who are shown subsets name every item about equally often. Judges who list their top few
    name the good items more often, and then the two readings can give different orders.
    """
    sizes, items = np.diff(rankings.start), np.diff(rankings.slot_start)
    question = owners(rankings.slot_start)
    named = np.bincount(rankings.slot, minlength=len(question))
    chance = sizes / items[rankings.question]
    expected, variance = (
        np.bincount(rankings.question, x) for x in (chance, chance * (1 - chance))
    )
    short = int((chance < 1).sum())
    said = f"In {short:,} of {counted(len(sizes), 'ranking')},"
    said += " some of the question's items are missing"
    p_value = min(
        _evenness(named, expected, variance, rankings.slot_start),
        _favouring(rankings, named - expected[question]),
    )
    is_balanced = short == len(sizes) and (np.abs(named - expected[question]) < 1).all()
    if short >= _MANY_RANKINGS:
        is_even = p_value >= _SIGNIFICANCE_AMONG_MANY
    else:
        is_even = p_value >= _SIGNIFICANCE and expected[variance > 0].mean() >= _ENOUGH_APPEARANCES
    if is_balanced or (is_even and not any(map(_FAVOURITES.search, headers))):
        why = (
            "Each is named about as often, so they were not shown; --unranked last says otherwise."
        )
        return Origin(notes=(f"{said}. {why}",))
    remedy = (
        "Give --unranked last if the judges saw them and listed only their top few, or --unranked"
        " unseen if they were not shown."
    )
    # Where most rankings are whole, nobody was asked for a top few, and the gaps are slips.
    are_slips = 2 * short < len(sizes) and p_value >= _SIGNIFICANCE
    if (swapped := _swapped(rankings, named, anywhere=not are_slips)) is None:
        same = "the same items in the lead" if are_slips else "the mean ranks in the same order"
        return Origin(warnings=(f"{said}. They count as not shown, which leaves {same}. {remedy}",))
    first, second = map(quoted, rankings.items.gather(rankings.slot_item[list(swapped)]))
    warning = f"{said}, and which of {first} and {second} is ahead depends on why. {remedy}"
    return Origin(warnings=(warning,), question=f"{name}: i{warning[1:]}")


def _evenness(
    named: Ints, expected: NDArray[Any], variance: NDArray[Any], slot_start: Ints
) -> float:
    """The p-value of Cochran's Q, that every item of a question is as likely to be in a ranking."""
    from scipy.special import chdtrc

    question, items, is_short = owners(slot_start), np.diff(slot_start), variance > 0
    squares = np.bincount(question, (named - expected[question]) ** 2)
    statistic = (squares * (items - 1) / items)[is_short] / variance[is_short]
    return float(chdtrc((items - 1)[is_short].sum(), statistic.sum()))


def _favouring(rankings: RankingArrays, surplus: NDArray[Any]) -> float:
    """The p-value against the items that are named more often also ranking higher when named.

    This has power where Q has little: in many questions with a few judges each.
    """
    from scipy.special import ndtr

    ranking = owners(rankings.start)
    gain = group_means(ranking, rankings.rank, len(rankings.judge))[ranking] - rankings.rank
    terms = surplus * np.bincount(rankings.slot, gain)
    return float(ndtr(-terms.sum() / np.linalg.norm(terms))) if terms.any() else 0.5


def _swapped(rankings: RankingArrays, named: Ints, *, anywhere: bool) -> tuple[int, int] | None:
    """Two slots whose mean ranks lie in one order if the missing are unseen, and not if last.

    Unless `anywhere`, one must be a first place.
    """
    ranking, question = owners(rankings.start), owners(rankings.slot_start)
    sizes, items = np.diff(rankings.start), np.diff(rankings.slot_start)[rankings.question]
    unseen = group_means(rankings.slot, rankings.rank / (sizes + 1)[ranking], len(named)).round(9)
    last = np.bincount(rankings.slot, rankings.rank - ((sizes + 1 + items) / 2)[ranking])
    order = np.lexsort((last, unseen, question))
    is_swap = (np.diff(last[order]) < 0) & (np.diff(question[order]) == 0)
    if not anywhere:
        leaders, others = (
            one[rankings.slot_start[:-1]] for one in (order, np.lexsort((unseen, last, question)))
        )
        at = int((leaders != others).argmax())
        return None if leaders[at] == others[at] else (int(leaders[at]), int(others[at]))
    at = int(is_swap.argmax())
    return (int(order[at]), int(order[at + 1])) if is_swap.any() else None
