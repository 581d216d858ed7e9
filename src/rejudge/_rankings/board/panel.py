"""The judges' comparisons as games: who counts how much, and what may sway them."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.special import expit

from rejudge._boards.covariates import Step
from rejudge._boards.options import BoardOptions
from rejudge._data.arrays import Floats, Ints, group_means, owners
from rejudge._data.rankings import RankingArrays
from rejudge._rankings.board.bradley_terry import (
    BoardPrior,
    Games,
    Strengths,
    fit_strengths,
    unexplained,
)
from rejudge._rankings.board.comparisons import BoardComparisons
from rejudge._rankings.board.copies import families
from rejudge._rankings.board.scores import Scores, as_chance
from rejudge._rankings.groups import Groups
from rejudge._runtime.errors import InputError, quoted
from rejudge._stats.clustered import effective_count
from rejudge._stats.estimate import Estimate
from rejudge._stats.sums import totals

# A judge has coefficients of their own from this many comparisons, and this share of them all.
# The rest, who could not move the board one by one, share theirs.
_FEWEST_OWN, _LEAST_OWN_SHARE = 20, 0.005
# A comparison shown against the usual order adds about 4 to the squares that identify the bias.
# This is three of them, or ten that are shuffled.
_LEAST_POSITION_SQUARES = 10.0
# The prior's standard deviation for a position bias that the orders shown cannot measure, in
# log-odds. It is about the size of those of language models, in docs/figures.md.
_POSITION_SD = 1.0
_ROUNDING = 1e-6


class BoardPanel:
    """`own` lists the judges with coefficients of their own; the others form the last group.

    `unit` is by question: its independent unit. The turns of a conversation share one.
    """

    def __init__(self, rankings: RankingArrays, options: BoardOptions) -> None:
        self.rankings = rankings
        self.control = options.control
        cluster = rankings.cluster()
        self.unit = np.arange(len(rankings.questions)) if cluster is None else cluster
        self.units = int(self.unit.max()) + 1
        self.items, judges = len(rankings.items), len(rankings.judges)
        made = BoardComparisons.of(rankings)
        self.family = np.arange(judges) if options.opinion else families(made, judges, self.items)
        copied = (self.family != np.arange(judges)).any()
        self.made = made.shared(self.family[made.judge]) if copied else made
        count = np.bincount(made.judge, minlength=judges)
        self.own = np.flatnonzero(count >= max(_FEWEST_OWN, _LEAST_OWN_SHARE * count.sum()))
        self.judge_group = np.full(judges, len(self.own), dtype=np.int32)
        self.judge_group[self.own] = np.arange(len(self.own))
        self.item_group = Groups.across_questions(rankings).number
        played = games(self.made).by_pair(self.made.weight, self.items)
        self.prior = BoardPrior.even(played, self.item_group)

    @cached_property
    def removes_position(self) -> bool:
        return self.shows_position(self.made)

    @cached_property
    def sides_never_swap(self) -> bool:
        """Such sides are mostly how the pairs were filed, and say nothing of the order shown."""
        made = self.made
        return bool(
            self.rankings.has_sides and made.side.any() and not has_circle(made, self.items)
        )

    def unmeasured_position(self) -> Floats | None:
        """A row of influence on the scores, for a position bias that could not be removed."""
        if self.removes_position or self.sides_never_swap or not self.made.side.any():
            return None
        fit, items = self.strengths, self.items
        chance = expit(fit.games.log_odds(fit.parameters, items))
        information = fit.games.weight * chance * (1 - chance)
        gradient = fit.games.gradient(information * self.made.side, items)
        slope = Scores(fit.value, self.prior.linked).slope()
        return _POSITION_SD * gradient @ fit.inverse[:, :items] @ slope.T

    @cached_property
    def strengths(self) -> Strengths:
        made = self.made
        terms = [self.steps(name, made) for name in self.control]
        for name, is_shown in zip(self.control, self.shows(made, *terms), strict=True):
            if not is_shown:
                raise InputError(
                    f"--control {quoted(name)} cannot be told from the items' merit: it does not"
                    " vary between an item's answers. Leave it out."
                )
        terms += [made.side] if self.removes_position else []
        group = self.judge_group[made.judge]
        grouped = replace(games(made, *terms), group=group, groups=int(group.max()) + 1)
        return fit_strengths(replace(grouped, share=made.weight / made.size), self.prior)

    def shows_position(self, made: BoardComparisons) -> bool:
        """Whether these comparisons tell position from merit: no one order explains them."""
        if not made.side.any():
            return False
        left = unexplained(games(made, made.side).pooled(self.items), self.prior)[0]
        # In a list, neighbours are less than a whole side apart.
        typical = made.weight @ made.side**2 / (made.weight @ (made.side != 0))
        return left / typical >= _LEAST_POSITION_SQUARES and has_circle(made, self.items)

    def shows(self, made: BoardComparisons, *terms: Floats) -> list[bool]:
        """Whether each term varies in a way that the items' strengths cannot mimic."""
        left = unexplained(games(made, *terms), self.prior) if terms else ()
        squares = (made.weight @ term**2 for term in terms)
        return [bool(own > _ROUNDING * whole) for own, whole in zip(left, squares, strict=True)]

    def step(self, covariate: str) -> Step:
        return Step.of(self.rankings.covariates[covariate])

    def steps(self, covariate: str, made: BoardComparisons, *, by_slot: bool = False) -> Floats:
        """By comparison: the covariate's gap. `by_slot` serves others' verdicts on the answers."""
        values, between = self.rankings.covariates[covariate], self.step(covariate).between
        if not by_slot:
            return between(values[made.one_row], values[made.other_row])
        known = ~np.isnan(values)
        values = group_means(self.rankings.slot[known], values[known], len(self.rankings.slot_item))
        return between(values[made.one_slot], values[made.other_slot])

    def influence(self, fit: Strengths, made: BoardComparisons, row: Ints, slope: Floats) -> Floats:
        """On `slope @ parameters`, for a fit to these comparisons. `row` is by unit."""
        start = self.rankings.slot_start
        most = np.zeros(self.units, dtype=np.int32)
        compared = np.add.reduceat(made.slots(start[-1]), start[:-1], dtype=np.int32)
        np.maximum.at(most, self.unit, compared - 1)
        return fit.influence(self.unit[made.question], most, row, int(row.max()) + 1, slope)

    def score(
        self, fit: Strengths, made: BoardComparisons, row: Ints, weight: Floats | None = None
    ) -> Estimate:
        """The scores of a fit to these comparisons. `row` and `weight` are by unit."""
        scores = Scores(fit.value, self.prior.linked)
        slope = np.pad(scores.slope(), ((0, 0), (0, len(fit.coefficients))))
        df = np.fmax(self._effective_units(made, weight) - 1, 1)
        return as_chance(scores.value(), self.influence(fit, made, row, slope), df)

    def questions(self, made: BoardComparisons) -> Ints:
        """By item: the questions on which it was compared."""
        item = self.rankings.slot_item
        return np.bincount(item[made.slots(len(item))], minlength=self.items)

    def _effective_units(self, made: BoardComparisons, weight: Floats | None) -> Floats:
        """By item: what the units in which it was compared are worth."""
        if weight is None and self.units == len(self.unit):
            return self.questions(made).astype(np.float64)
        compared = made.slots(len(self.rankings.slot_item))
        item = self.rankings.slot_item[compared]
        unit = self.unit[owners(self.rankings.slot_start)[compared]]
        if self.units < len(self.unit):
            item, unit = np.divmod(np.unique(item * np.int64(self.units) + unit), self.units)
        own = np.ones(len(unit)) if weight is None else weight[unit]
        return effective_count(totals(own, item, self.items), totals(own**2, item, self.items))


def games(made: BoardComparisons, *terms: Floats) -> Games:
    """With one set of coefficients for all judges."""
    stacked = np.array(terms).reshape(len(terms), len(made.won))
    group = np.broadcast_to(np.int32(0), len(made.won))
    return Games(made.one, made.other, made.won, made.weight, stacked, group)


def has_circle(made: BoardComparisons, items: int) -> bool:
    """Whether no one order of the items agrees with every order shown."""
    before = np.zeros((items, items), dtype=np.bool_)
    first = np.where(made.side > 0, made.one * items + made.other, made.other * items + made.one)
    before.ravel()[first[made.side != 0]] = True
    earlier, left = before.sum(axis=0), np.ones(items, dtype=np.bool_)
    while (leading := left & (earlier == 0)).any():
        earlier -= before[leading].sum(axis=0)
        left &= ~leading
    return bool(left.any())
