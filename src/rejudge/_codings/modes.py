"""Modes: ways of turning the work of judges and reviewers into one set of codes.

`Trial(codings, truth)` tries every mode that the data allow. A mode for K judges is averaged over
all choices of K among a document's judges, and then each document counts once.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from math import comb

import numpy as np
from scipy.special import betaln

from rejudge._codings.tally import Panel, first_codings, is_true, unchosen
from rejudge._codings.verification import is_lopsided
from rejudge._data.arrays import Bools, Floats, Ints, owners, take_groups
from rejudge._data.codings import CodeTruth, CodingArrays
from rejudge._stats.estimate import Estimate
from rejudge._stats.ratios import (
    VarianceComponent,
    amount,
    crossed_variation,
    proportion,
    ratio,
)
from rejudge._stats.sums import divide, means, totals

MOST_JUDGES = 5


@dataclass(frozen=True)
class Mode:
    """`judges` code a document. A code needs `votes` of them, or else a reviewer decides."""

    name: str
    judges: int
    votes: int | None

    @property
    def reviewed(self) -> bool:
        """Whether a reviewer has the last word."""
        return self.votes is None


SINGLE = Mode("single", 1, 1)
_BOTH = Mode("intersection-2", 2, 2)


def voting_modes(most: int = MOST_JUDGES) -> list[Mode]:
    """Every mode without a reviewer, for up to `most` judges. A majority is more than half."""
    modes = [SINGLE] if most >= 1 else []
    for judges in range(2, most + 1):
        modes.append(Mode(f"union-{judges}", judges, 1))
        if judges > 2:
            modes.append(Mode(f"majority-{judges}", judges, judges // 2 + 1))
        modes.append(Mode(f"intersection-{judges}", judges, judges))
    return modes


def reviewed_mode(judges: int) -> Mode:
    """The mode in which a reviewer sees the work of this many judges."""
    return Mode({1: "reviewed", 2: "reconciled"}.get(judges, f"reconciled-{judges}"), judges, None)


def chance_selected(mode: Mode, votes: Ints | Floats, voters: Ints | Floats) -> Floats:
    """The chance that a code with `votes` of `voters` passes, when the mode's judges are drawn."""
    chance = np.zeros(len(votes))
    for chosen in range(mode.votes or 0, mode.judges + 1):
        ways = _falling(votes, chosen) * _falling(voters - votes, mode.judges - chosen)
        chance += comb(mode.judges, chosen) * ways
    return divide(chance, _falling(voters, mode.judges))


@dataclass(frozen=True, eq=False)
class Outcomes:
    """What a mode gives each document on average, or what single codings give.

    hits of `true` codes, and false codes of those `absent`: NaN without a truth.
    minutes: of all the people involved; NaN where the time is unknown.
    weight: the inverse of the document's chance of being verified.
    """

    document: Ints
    hits: Floats
    true: Floats
    false: Floats
    absent: Floats
    codes: Floats
    minutes: Floats
    weight: Floats


@dataclass(frozen=True, eq=False)
class Trial:
    """The modes on the documents with a truth, or on all of them if there is none.

    `analysts` and `reviewers`, by judge, keep only the work of a group. Codings that were chosen
    because of earlier answers are left out.
    """

    codings: CodingArrays
    truth: CodeTruth | None = None
    analysts: Bools | None = None
    reviewers: Bools | None = None

    def modes(self, most: int = MOST_JUDGES) -> list[Mode]:
        """The modes that at least one document allows, those with the fewest people first."""
        most = min(most, int(self._panel.tally.judges.max(initial=0)))
        modes = voting_modes(most) + self.reviewed_modes()
        return sorted(modes, key=lambda mode: mode.judges + mode.reviewed)

    def reviewed_modes(self) -> list[Mode]:
        """Only those that end with a reviewer."""
        return [reviewed_mode(int(seen)) for seen in np.unique(np.diff(self._reviews.review_start))]

    def sample(self, mode: Mode) -> tuple[int, int]:
        """The documents that allow the mode, and the people who had the last word on them."""
        codings = self._reviews if mode.reviewed else self._panel.codings
        chosen = self._chosen(mode)
        documents, people = (np.bincount(ids[chosen]) for ids in (codings.document, codings.judge))
        return int(np.count_nonzero(documents)), int(np.count_nonzero(people))

    def is_lopsided(self, mode: Mode) -> bool:
        """Whether the documents that allow the mode are unlike the rest, as when only splits do."""
        codings = self._reviews if mode.reviewed else self._panel.codings
        return is_lopsided(self._panel.tally, codings.document[self._chosen(mode)])

    def outcomes(self, mode: Mode) -> Outcomes:
        """By document, for the documents that allow the mode."""
        return self._reviewed(mode) if mode.reviewed else self._voted(mode)

    def estimates(self, mode: Mode) -> dict[str, Estimate]:
        """hit_rate, false_rate, codes and minutes, with documents and judges as the sample."""
        got = self.outcomes(mode)
        timed, weight, one = ~np.isnan(got.minutes), got.weight, np.ones(len(got.document))
        time = ratio(got.minutes[timed], one[timed], weight=weight[timed])
        hit, false, codes, minutes = self.variation(mode)
        return {
            "hit_rate": proportion(ratio(got.hits, got.true, weight=weight), judges=hit),
            "false_rate": proportion(ratio(got.false, got.absent, weight=weight), judges=false),
            "codes": amount(ratio(got.codes, one, weight=weight), judges=codes),
            "minutes": amount(time, judges=minutes),
        }

    def variation(self, mode: Mode) -> list[VarianceComponent]:
        """What the choice of people adds to the hit rate, false rate, codes and minutes."""
        if mode.reviewed:
            return self._review_variation(mode)
        hit, false = (1.0, 1.0) if mode == SINGLE else (_slope(mode, *m) for m in self._moments)
        effects = self._analyst_effects
        judges = self._panel.tally.judges
        if ((judges > 0) & (judges < mode.judges)).any():
            chosen = self._chosen(mode)
            effects = _Effects(effects.each, chosen, effects.person[chosen])
        return effects.carried(hit, false, mode.judges)

    @cached_property
    def _sample(self) -> CodingArrays:
        return unchosen(self.codings)

    @cached_property
    def _panel(self) -> Panel:
        panel = first_codings(self._sample)
        if self.analysts is not None:
            panel = Panel(panel.codings.take(self.analysts[panel.codings.judge]))
        return panel if self.truth is None else panel.only(self.truth.known)

    @cached_property
    def _reviews(self) -> CodingArrays:
        codings = self._sample
        keep = codings.is_review()
        if self.truth is not None:
            keep &= self.truth.known[codings.document]
        if self.reviewers is not None:
            keep &= self.reviewers[codings.judge]
        if self.analysts is not None:
            keep[owners(codings.review_start)[~self.analysts[codings.reviewed]]] = False
        return codings.take(keep)

    @cached_property
    def _patterns(self) -> tuple[Ints, Ints, Ints, Bools]:
        """The distinct votes and voters, and each cell's pattern and whether it is true."""
        tally = self._panel.tally
        width = np.int64(tally.judges.max(initial=0)) + 1
        keys = tally.judges[tally.document] * width + tally.votes
        distinct = np.unique(keys)
        true = np.zeros(len(keys), dtype=np.bool_)
        if self.truth is not None:
            true = is_true(self.truth, tally.document, tally.code)
        return distinct % width, distinct // width, np.searchsorted(distinct, keys), true

    @cached_property
    def _first_outcomes(self) -> Outcomes:
        codings = self._panel.codings
        hits = self._panel.by_coding(self._patterns[3])
        return self._scored(codings.document, hits, self._panel.sizes, codings.seconds / 60)

    @cached_property
    def _analyst_effects(self) -> "_Effects":
        """Shared by all the modes that every document allows."""
        return _Effects(self._first_outcomes, slice(None), self._panel.codings.judge)

    @cached_property
    def _review_outcomes(self) -> Outcomes:
        reviews, first = self._reviews, self._panel.codings
        count, review = len(reviews.document), owners(reviews.start)
        hits = np.zeros(count)
        if self.truth is not None:
            true = is_true(self.truth, reviews.document[review], reviews.code)
            hits = totals(true.astype(np.float64), review, count)
        width, review = np.int64(len(first.judges)), owners(reviews.review_start)
        keys = np.append(first.document * width + first.judge, np.iinfo(np.int64).max)
        sought = reviews.document[review] * width + reviews.reviewed
        found = np.searchsorted(keys, sought)
        earlier = np.where(keys[found] == sought, np.append(first.seconds, np.nan)[found], np.nan)
        seconds = reviews.seconds + totals(earlier, review, count)
        return self._scored(reviews.document, hits, np.diff(reviews.start), seconds / 60)

    def _chosen(self, mode: Mode) -> Ints:
        """The reviews, or else the first codings, that the mode draws on."""
        if mode.reviewed:
            return np.flatnonzero(np.diff(self._reviews.review_start) == mode.judges)
        return np.flatnonzero(self._panel.tally.judges[self._panel.codings.document] >= mode.judges)

    def _scored(
        self, document: Ints, hits: Floats, codes: Floats | Ints, minutes: Floats
    ) -> Outcomes:
        codes = codes.astype(np.float64)
        if self.truth is None:
            unknown, weight = np.full(len(document), np.nan), np.ones(len(document))
            return Outcomes(document, unknown, unknown, unknown, unknown, codes, minutes, weight)
        true = np.diff(self.truth.start).astype(np.float64)[document]
        false, absent = np.maximum(codes - hits, 0.0), len(self.truth.codes) - true
        weight = self.truth.weight[document]
        return Outcomes(document, hits, true, false, absent, codes, minutes, weight)

    def _voted(self, mode: Mode) -> Outcomes:
        tally, first = self._panel.tally, self._first_outcomes
        votes, voters, pattern, true = self._patterns
        chance = chance_selected(mode, votes, voters)[pattern]
        count = len(tally.judges)
        document = np.flatnonzero(tally.judges >= mode.judges)
        return self._scored(
            document,
            totals(chance * true, tally.document, count)[document],
            totals(chance, tally.document, count)[document],
            mode.judges * means(first.minutes, first.document, count)[document],
        )

    def _reviewed(self, mode: Mode) -> Outcomes:
        each = self._review_outcomes
        chosen = self._chosen(mode)
        document, place = np.unique(each.document[chosen], return_inverse=True)
        hits, codes, minutes = (
            means(values[chosen], place, len(document))
            for values in (each.hits, each.codes, each.minutes)
        )
        return self._scored(document, hits, codes, minutes)

    def _review_variation(self, mode: Mode) -> list[VarianceComponent]:
        reviews, each = self._reviews, self._review_outcomes
        chosen = self._chosen(mode)
        analysts = reviews.reviewed[take_groups(reviews.review_start, chosen)[1]]
        # Each analyst is handed an equal share of the review, and so of their own effect on it.
        slopes = [mode.judges] * 3
        by_analyst = _Effects(each, np.repeat(chosen, mode.judges), analysts).carried(*slopes)
        by_reviewer = _Effects(each, chosen, reviews.judge[chosen]).carried(1, 1, 1)
        return [
            replace(one, overlap=0.0) + replace(other, overlap=0.0)
            for one, other in zip(by_reviewer, by_analyst, strict=True)
        ]

    @cached_property
    def _moments(self) -> list[tuple[float, float]]:
        """For true codes and for absent ones: how often one judge chooses them, and two do."""
        one, two = self.outcomes(SINGLE), self.outcomes(_BOTH)
        paired = self._panel.tally.judges[one.document] >= 2
        if self.truth is None:
            offered = np.full(len(two.document), float(len(self.codings.codes)))
            pools = [(one.codes[paired], two.codes, offered)] * 2
        else:
            pools = [
                (one.hits[paired], two.hits, two.true),
                (one.false[paired], two.false, two.absent),
            ]
        sums = [[float((two.weight * each).sum()) for each in pool] for pool in pools]
        return [(a / (whole or 1), b / (whole or 1)) for a, b, whole in sums]


@dataclass(frozen=True, eq=False)
class _Effects:
    """How the people behind the `chosen` codings differ in what those codings give."""

    each: Outcomes
    chosen: Ints | slice
    person: Ints

    def carried(
        self, hit_slope: float, false_slope: float, time_slope: float
    ) -> list[VarianceComponent]:
        """To a mode's hit rate, false rate, codes and minutes, by how far each follows them."""
        hit, false, minutes = self._of_one_coding
        codes = np.nan_to_num(self.each.false) * (false_slope - hit_slope)
        codes += self.each.codes * hit_slope
        return [
            hit.times(hit_slope),
            false.times(false_slope),
            self._between_people(codes),
            minutes.times(time_slope),
        ]

    @cached_property
    def _of_one_coding(self) -> list[VarianceComponent]:
        each = self.each
        sums = ((each.hits, each.true), (each.false, each.absent), (each.minutes, None))
        return [self._between_people(part, whole) for part, whole in sums]

    def _between_people(self, part: Floats, whole: Floats | None = None) -> VarianceComponent:
        document, known = self.each.document[self.chosen], ~np.isnan(part[self.chosen])
        weight = known / np.maximum(totals(known, document), 1)[document]
        weight *= self.each.weight[self.chosen]
        part = np.where(known, weight * part[self.chosen], 0.0)
        if whole is not None:
            weight *= whole[self.chosen]
        return crossed_variation(part, weight, document, self.person)


def _slope(mode: Mode, once: float, twice: float) -> float:
    """How far the mode's rate moves with one judge's, when judges differ in their log odds.

    That is K times the chance that a vote is the deciding one, on the codes that a judge can be
    moved on. Codes differ in difficulty as a beta distribution with the two given moments.
    """
    if not 0 < once < 1 or mode.votes is None:
        return 1.0
    correlation = min(max((twice - once**2) / (once * (1 - once)), 1e-6), 1.0)
    size = 1 / correlation - 1
    chosen, passed = 1 + once * size, 1 + (1 - once) * size
    others = mode.votes - 1
    log_chance = betaln(chosen + others, passed + mode.judges - mode.votes) - betaln(chosen, passed)
    return float(mode.judges * comb(mode.judges - 1, others) * np.exp(log_chance))


def _falling(count: Ints | Floats, steps: int) -> Floats:
    product = np.ones(len(count))
    for step in range(steps):
        product *= np.maximum(count - step, 0)
    return product
