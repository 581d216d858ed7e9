"""Random assignments with even loads, in which nobody sees a document twice.

People and documents are numbers here. A person's `group` is a level of the attribute that the
experiment compares, such as experience.
"""

from dataclasses import dataclass

import numpy as np

from rejudge._data.arrays import Ints
from rejudge._runtime.errors import InputError, counted

_TEAM, _PAIR = 3, 2
# Each of a team's three analysts is checked by each of its two reviewers.
_BLOCK = _TEAM * _PAIR


@dataclass(frozen=True)
class Allocation:
    """By document: its analysts, and the reviewers, or -1, who take up their work.

    The checker reviews the first analyst, and the reconciler the last two.
    """

    analysts: Ints
    checker: Ints
    reconciler: Ints


def crossed(
    documents: int, judges: Ints, reviewers: Ints, per_document: int, random: np.random.Generator
) -> Allocation:
    """Mix the groups within each document, as far as even loads allow."""
    if per_document > len(judges):
        raise InputError(
            f"{counted(len(judges), 'judge')} cannot give a document {per_document} independent"
            f" codings. The nearest sizes that work are --judges {per_document}, or"
            f" --per-document {len(judges)}."
        )
    analysts = _deal(documents, judges, per_document, random)
    reviews = np.full((documents, 2), -1)
    wanted = min(len(reviewers), per_document, 2)
    if wanted:
        reviews[:, :wanted] = _deal(documents, reviewers, wanted, random)
    if wanted == 1 and per_document > 1:
        # A lone reviewer cannot do both jobs on a document, so does each on half of them.
        half = random.permutation(documents)[: documents // 2]
        reviews[half] = reviews[half, ::-1]
    return Allocation(analysts, reviews[:, 0], reviews[:, 1])


def king(documents: int, judges: Ints, reviewers: Ints, random: np.random.Generator) -> Allocation:
    """The indexing paper's Figure 2: teams of three alike, each served by a pair of reviewers."""
    _check_king(documents, judges, reviewers)
    teams = _alike(judges, _TEAM, random)
    pairs = _alike(reviewers, _PAIR, random)
    place = random.permutation(documents)
    team, turn = place // _BLOCK % len(teams), place % _BLOCK
    analysts = teams[team[:, None], (turn[:, None] + np.arange(_TEAM)) % _TEAM]
    pair, swap = team % len(pairs), turn // _TEAM
    return Allocation(analysts, pairs[pair, swap], pairs[pair, 1 - swap])


def king_step(judges: int) -> int:
    """The number of documents must be a multiple of this."""
    return _BLOCK * max(1, judges // _TEAM)


def _deal(documents: int, group: Ints, places: int, random: np.random.Generator) -> Ints:
    """`places` different people for each document, with loads that differ by at most one."""
    load = np.full(len(group), documents * places // len(group))
    load[random.permutation(len(group))[: documents * places % len(group)]] += 1
    totals = np.bincount(group, weights=load).astype(np.int64)
    # Filling one column after another spreads each group over as many documents as it can reach.
    wanted = np.repeat(np.arange(len(totals)), totals).reshape(places, documents).T
    members = [np.flatnonzero(group == level) for level in range(len(totals))]
    decks: list[list[int]] = [[] for _ in members]
    hands = []
    for levels in wanted[random.permutation(documents)].tolist():
        hand: list[int] = []
        for level in levels:
            deck = decks[level]
            if not deck:
                # Those who already hold this document go to the bottom of the new deck.
                deck += sorted(random.permutation(members[level]).tolist(), key=hand.__contains__)
                deck.reverse()
            hand.append(deck.pop())
        hands.append(hand)
    return random.permuted(np.array(hands), axis=1)


def _alike(group: Ints, size: int, random: np.random.Generator) -> Ints:
    """Random sets of `size` people from one group, the groups in turn."""
    return np.lexsort((random.random(len(group)), group)).reshape(-1, size)


def _check_king(documents: int, judges: Ints, reviewers: Ints) -> None:
    teams, pairs = len(judges) // _TEAM, len(reviewers) // _PAIR
    whole = len(judges) % _TEAM == 0 and len(reviewers) % _PAIR == 0 and teams and pairs
    if not whole or teams % pairs or documents % king_step(len(judges)):
        raise InputError(
            f"The king scheme does not fit {counted(documents, 'document')},"
            f" {counted(len(judges), 'judge')} and {counted(len(reviewers), 'reviewer')}. It needs"
            " teams of three judges, pairs of reviewers who each serve as many teams, and a"
            " multiple of six documents for each team. The nearest sizes that work are"
            f" {_nearest_king(documents, len(judges), len(reviewers))}. Or use --scheme crossed,"
            " which fits any size."
        )
    for role, group, size in (("judges", judges, _TEAM), ("reviewers", reviewers, _PAIR)):
        sizes = np.bincount(group)
        if (sizes % size).any():
            nearest = np.maximum(size, np.round(sizes / size).astype(int) * size)
            raise InputError(
                f"The king scheme takes {role} in sets of {size} from one group, but the groups"
                f" hold {', '.join(map(str, sizes))}. The nearest sizes that work are"
                f" {', '.join(map(str, nearest))}. Or use --scheme crossed, which fits any size."
            )


def _nearest_king(documents: int, judges: int, reviewers: int) -> str:
    def near(count: int, step: int) -> list[int]:
        return sorted({max(step, count // step * step), max(step, -(-count // step) * step)})

    staffs = [
        (fitted, _PAIR * pairs)
        for pairs in range(1, reviewers // _PAIR + 2)
        for fitted in near(judges, _TEAM * pairs)
    ]
    fitted, reviewing = min(staffs, key=lambda to: abs(to[0] - judges) + abs(to[1] - reviewers))
    counts = " or ".join(map(str, near(documents, king_step(fitted))))
    return f"{counts} documents with {fitted} judges and {reviewing} reviewers"
