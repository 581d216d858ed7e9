"""Truths that could lie behind a pilot that has none.

The latent model's answer is only the starting point. Agreement cannot show which disputed codes
are right, nor how many codes every judge missed, so each stand-in takes its own view of both.
"""

from dataclasses import dataclass

import numpy as np

from rejudge._codings.models.registry import METHODS
from rejudge._codings.tally import Tally, first_codings
from rejudge._data.arrays import Bools, Floats, Ints, offsets, owners, run_starts
from rejudge._data.codings import CodeTruth, CodingArrays
from rejudge._stats.fitted import FitOptions
from rejudge._stats.sums import totals

STAND_INS = 24

# The doubt about the truth dwarfs the sampling error of this many documents.
_MOST_DOCUMENTS = 3_000
# Of the agreement on true codes, at most this share is put down to codes being easy for everyone.
_MOST_SHARED = 0.65
_MOST_UNSEEN = 0.75
_REDRAWS = 20


@dataclass(frozen=True, eq=False)
class _Chosen:
    """The cells that a judge chose, in the documents that are `known`."""

    known: Bools
    document: Ints
    code: Ints
    votes: Ints
    voters: Floats
    probability: Floats


def imputed_truths(codings: CodingArrays, seed: np.random.SeedSequence) -> list[CodeTruth]:
    """Their views run from strict to lenient and from few unseen codes to many."""
    rng = np.random.default_rng(seed)
    chosen = _chosen(codings, first_codings(codings).tally, rng)
    steps = (np.arange(STAND_INS) + 0.5) / STAND_INS
    # A stride near the golden ratio pairs the two views evenly.
    shared = _MOST_SHARED * steps[np.arange(STAND_INS) * 7 % STAND_INS]
    draw = _labels if codings.single else _sets
    truths = []
    # Views near the model's are the likelier ones.
    leans = (2 * steps - 1) * np.abs(2 * steps - 1)
    for lean, share in zip(leans, shared, strict=True):
        document, code = draw(chosen, lean, share, len(codings.codes), rng)
        start = offsets(np.bincount(document, minlength=len(chosen.known)))
        code = code[np.lexsort((code, document))].astype(np.int32)
        truths.append(CodeTruth(codings.codes, chosen.known, start, code))
    return truths


def _chosen(codings: CodingArrays, tally: Tally, rng: np.random.Generator) -> _Chosen:
    merge = METHODS["hierarchical"].fit(codings, FitOptions(seed=int(rng.integers(2**31))))
    known = np.zeros(len(tally.judges), dtype=np.bool_)
    known[rng.permutation(np.flatnonzero(tally.judges > 1))[:_MOST_DOCUMENTS]] = True
    kept, width = known[tally.document], np.int64(len(codings.codes))
    document, code = tally.document[kept], tally.code[kept]
    place = np.searchsorted(merge.document * width + merge.code, document * width + code)
    return _Chosen(
        known, document, code, tally.votes[kept], tally.voters[kept], merge.probability[place]
    )


def _sets(
    chosen: _Chosen, lean: float, shared: float, codes: int, rng: np.random.Generator
) -> tuple[Ints, Ints]:
    """At a `lean` of 1 every chosen code is true; at -1 a code must also convince one judge."""
    share = chosen.votes / chosen.voters
    extreme = 1.0 if lean > 0 else chosen.probability * share
    true = rng.random(len(share)) < chosen.probability + abs(lean) * (extreme - chosen.probability)
    unseen = _unseen(chosen, true, shared)
    count = rng.poisson(totals(unseen / (1 - unseen), chosen.document[true], len(chosen.known)))
    document, code = _unchosen(chosen, true, count, codes, rng)
    return np.append(chosen.document[true], document), np.append(chosen.code[true], code)


def _labels(
    chosen: _Chosen, lean: float, shared: float, codes: int, rng: np.random.Generator
) -> tuple[Ints, Ints]:
    """The further `lean` is from 0, the more often a random judge is believed over the model."""
    chance = chosen.probability + abs(lean) * (chosen.votes / chosen.voters - chosen.probability)
    race = rng.exponential(size=len(chance)) / np.maximum(chance, 1e-12)
    true = np.zeros(len(chance), dtype=np.bool_)
    true[np.lexsort((race, chosen.document))[run_starts(chosen.document)[:-1]]] = True
    documents, label = chosen.document[true], chosen.code[true]
    count = np.zeros(len(chosen.known), dtype=np.int64)
    count[documents] = rng.random(len(documents)) < _unseen(chosen, true, shared)
    document, code = _unchosen(chosen, true, count, codes, rng)
    label[np.searchsorted(documents, document)] = code
    return documents, label


def _unseen(chosen: _Chosen, true: Bools, shared: float) -> Floats:
    """By true cell: the beta-binomial chance that as many judges as it has all miss a true code.

    How often a second judge finds what a first one found does not depend on the unseen codes. It
    is the hit rate plus the correlation times the miss rate, so a correlation fixes the hit rate.
    """
    votes, voters = chosen.votes[true].astype(np.float64), chosen.voters[true]
    again = ((votes * (votes - 1)).sum() + 0.5) / ((votes * (voters - 1)).sum() + 1)
    correlation = shared * again
    miss = (1 - again) / (1 - correlation)
    before = np.arange(voters.max(initial=0)) * correlation / (1 - correlation)
    all_miss = np.cumprod((miss + before) / (1 + before))
    unseen: Floats = np.minimum(all_miss[voters.astype(np.int64) - 1], _MOST_UNSEEN)
    return unseen


def _unchosen(
    chosen: _Chosen, true: Bools, count: Ints, codes: int, rng: np.random.Generator
) -> tuple[Ints, Ints]:
    habit = totals(true, chosen.code, codes) + 1 / codes
    return draw_unchosen(chosen.document, chosen.code, count, habit, rng)


def draw_unchosen(
    document: Ints, code: Ints, count: Ints, habit: Floats, rng: np.random.Generator
) -> tuple[Ints, Ints]:
    """Up to `count` codes for each document, in proportion to `habit`, avoiding the given cells."""
    width = len(habit)
    taken = document.astype(np.int64) * width + code
    for _ in range(_REDRAWS):
        wanting = owners(offsets(count)).astype(np.int64)
        drawn = rng.choice(width, len(wanting), p=habit / habit.sum())
        new = np.setdiff1d(wanting * width + drawn, taken)
        taken = np.append(taken, new)
        count = count - np.bincount(new // width, minlength=len(count))
        if not count.any():
            break
    return taken[len(document) :] // width, taken[len(document) :] % width
