"""A ranking as links between the values that its judge perceived.

The nodes of a ranking are its rows, numbered from 0, and then any extra nodes that ties need.
A link of width 0 says that its upper node exceeds its lower node. A link of positive width says
that the two are close.
"""

import math
from typing import Any

from numpy.typing import NDArray

from rejudge._runtime.compile import kernel, part

Array = NDArray[Any]

# With this variance, in units of the judge's own, a draw counts as half a win for each side.
_DRAW_WIDTH = math.pi / 2 - 1


@kernel
def link_rankings(
    start: Array,
    rank: Array,
    below: Array,
    link_start: Array,
    nodes: Array,
    upper: Array,
    lower: Array,
    width: Array,
) -> None:
    """Fill the last five arrays. `upper`, `lower` and `width` need three places for each row.

    Items tied at one rank are in no known order. Between two such tiers lies a cut, which keeps
    the links linear in the rows. A ranking that is one tie, such as a draw, would then say nothing:
    its items are drawn towards a common level, and the more weakly the more there are.
    """
    link = 0
    for ranking in range(len(start) - 1):
        first, size = start[ranking], start[ranking + 1] - start[ranking]
        extra, tier, above = size, 0, 0
        while tier < size:
            end = tier + 1
            while end < size and rank[first + end] == rank[first + tier]:
                end += 1
            if tier > 0 and end - tier == 1:
                link = _link_all(above, tier, tier, end, 0.0, link, upper, lower, width)
            elif tier > 0:
                top = above
                if tier - above > 1:
                    top, extra = extra, extra + 1
                    link = _link_all(above, tier, top, extra, 0.0, link, upper, lower, width)
                link = _link_all(top, top + 1, tier, end, 0.0, link, upper, lower, width)
            if end - tier == size > 1 and not below[first]:
                loose = _DRAW_WIDTH * (end - tier - 1)
                link = _link_all(tier, end, extra, extra + 1, loose, link, upper, lower, width)
                extra += 1
            above, tier = tier, end
        link_start[ranking + 1], nodes[ranking] = link, extra


@part
def _link_all(
    first_upper: int,
    end_upper: int,
    first_lower: int,
    end_lower: int,
    value: float,
    link: int,
    upper: Array,
    lower: Array,
    width: Array,
) -> int:
    for high in range(first_upper, end_upper):
        for low in range(first_lower, end_lower):
            upper[link], lower[link], width[link] = high, low, value
            link += 1
    return link
