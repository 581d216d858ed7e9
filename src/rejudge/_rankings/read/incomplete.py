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

# Chance alone should almost never turn a design of random subsets into a question.
_SIGNIFICANCE = 1e-3
# A small study has little power, and a wrong winner costs several times what a question does.
_SMALL_SIGNIFICANCE, _SUSPICION = 0.05, 0.2
# Fewer incomplete rankings than this show nothing either way.
_FEWEST_TESTED = 5
_FAVOURITES = re.compile(r"(?i)(?:1st|first).?(?:choice|pick|preference)|favou?rite|\btop\b")
# With this many appearances an item, lists of favourites would show in how often each is named.
_ENOUGH_APPEARANCES = 10
# Or with this many rankings, since the test pools the questions.
_ENOUGH_RANKINGS = 100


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
    is_short = variance > 0
    said = (
        f"In {int((chance < 1).sum()):,} of {counted(len(sizes), 'ranking')}, some of the"
        " question's items are missing"
    )
    is_small = (
        expected[is_short].mean() < _ENOUGH_APPEARANCES and (chance < 1).sum() < _ENOUGH_RANKINGS
    )
    is_balanced = (np.abs(named - expected[question]) < 1).all() and (chance < 1).all()
    p_values = (
        _evenness(named, expected, variance, rankings.slot_start),
        _favouring(rankings, named - expected[question]),
    )
    is_uneven = min(p_values) < _SIGNIFICANCE
    # Fisher's combination of two p-values.
    product = max(p_values[0] * p_values[1], _SIGNIFICANCE**2)
    combined = product * (1 - np.log(product))
    is_uneven |= is_small and combined < _SMALL_SIGNIFICANCE
    is_suspect = is_small and combined < _SUSPICION
    is_suspect |= is_small and (chance < 1).sum() < _FEWEST_TESTED
    is_suspect |= any(map(_FAVOURITES.search, headers))
    if is_balanced or not (is_suspect or is_uneven):
        why = (
            "Each is named about as often, so they were not shown; --unranked last says otherwise."
        )
        return Origin(notes=(f"{said}. {why}",))
    remedy = (
        "Give --unranked last if the judges saw them and listed only their top few, or --unranked"
        " unseen if they were not shown."
    )
    if (swapped := _swapped(rankings, named, anywhere=is_uneven)) is None:
        return Origin(
            warnings=(
                f"{said}. They count as not shown, which leaves the same items in the lead."
                f" {remedy}",
            )
        )
    first, second = map(quoted, rankings.items.gather(rankings.slot_item[list(swapped)]))
    doubt = f"{said}, and whether {first} or {second} comes first depends on why. {remedy}"
    return Origin(warnings=(doubt,), question=f"{name}: i{doubt[1:]}")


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

    Among a few rankings some swap by chance, so unless `anywhere`, one must be a first place.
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
