"""The scores that the truth would give on every question, from its verdicts on some."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.special import expit

from rejudge._data.arrays import Bools, Floats, Ints, group_means
from rejudge._data.rankings import RankTruth
from rejudge._rankings.board.bradley_terry import Strengths, fit_strengths, laplacian
from rejudge._rankings.board.comparisons import BoardComparisons, true_verdicts
from rejudge._rankings.board.panel import BoardPanel, games
from rejudge._rankings.board.scores import Scores, as_chance
from rejudge._runtime.errors import quoted
from rejudge._stats.correction import Prediction, correct
from rejudge._stats.estimate import Estimate
from rejudge._stats.means import effective_trials
from rejudge._stats.sums import divide, totals
from rejudge._stats.verified import VerifiedSample

_MOST_PREDICTORS = 8
_MOST_ITEMS_CHECKED = 20
# The least variance that an item's residuals count as, in games that the judges got wholly wrong.
# With none seen in n prompts, the margin is then about 3 / n, as by the rule of three.
_FEWEST_UPSETS = 2.0


class Verification:
    """`made` are the truth's comparisons, weighted inversely to their chance of being drawn."""

    def __init__(self, panel: BoardPanel, truth: RankTruth) -> None:
        self._panel, self._truth = panel, truth
        made = BoardComparisons.of(true_verdicts(panel.rankings, truth))
        made = made.take(panel.item_group[made.one] == panel.item_group[made.other])
        unit, sampled = panel.unit[made.question], truth.sampled
        if sampled is not None:
            sampled = group_means(unit, sampled[made.question], panel.units)
        known = np.bincount(unit, minlength=panel.units) > 0
        self.sample = VerifiedSample(known, sampled, panel.items)
        self.made = self._weighted(made)

    def objection(self) -> str | None:
        """Why the truth cannot correct the board, or None."""
        item, rank = self._panel.rankings.slot_item, self._truth.rank
        known = ~np.isnan(rank)
        usual = group_means(item[known], rank[known], self._panel.items)
        general = self._truth.reference is None and self.sample.known.all()
        if general and (rank[known] == usual[item[known]]).all():
            return (
                "The truth gives every question the same order, and so is no sample of verdicts."
                " The leaderboard is not corrected by it."
            )
        return self.sample.objection(self._features(), "prompt")

    def corrected(self) -> tuple[Scores, Estimate]:
        """The strengths, and their scores."""
        panel, made, sample = self._panel, self.made, self.sample
        terms = [panel.steps(name, made, by_slot=True) for name in panel.control]
        fit = fit_strengths(games(made, *terms), panel.prior.around(panel.strengths.value))
        alone = panel.score(fit, made, self._verified_row, sample.weight)
        predictions, squares = list(self._predictions()), None
        if panel.items == 2 and len(predictions) == 1 and sample.is_even:
            # The score is then a plain mean, for which PPI++ is the standard.
            squares = predictions[0].everywhere.variance * len(sample.known) / (sample.count - 1)
        found = correct(alone, predictions, sample, expected_squares=squares).estimate
        found = self._with_unseen_upsets(found, alone, fit)
        assert found.influence is not None
        scores = Scores(fit.value, panel.prior.linked).towards(found.value)
        value = scores.value()
        # Moved close to 0 or 1, a score would count as fewer trials than the sample alone holds.
        least = effective_trials(alone.value, np.maximum(alone.variance, found.variance))
        kept = np.fmin(divide(effective_trials(value, found.variance), least), 1.0)
        return scores, as_chance(value, found.influence * np.sqrt(kept), found.df)

    def _with_unseen_upsets(self, found: Estimate, alone: Estimate, fit: Strengths) -> Estimate:
        """Judges who were never wrong in a small sample may still be wrong often."""
        assert found.influence is not None
        prior, items = self._panel.prior, self._panel.items
        root = np.linalg.cholesky(laplacian(prior.games) + prior.linked).T
        one_game = root @ fit.inverse[:items, :items] @ Scores(fit.value, prior.linked).slope().T
        each = (one_game**2).sum(axis=0)
        seen = (found.influence[: self.sample.rows] ** 2).sum(axis=0)
        lacking = np.fmin(_FEWEST_UPSETS * each - seen, alone.variance - found.variance).clip(0)
        added = one_game * np.sqrt(np.nan_to_num(divide(lacking, each)))
        influence = np.vstack([found.influence, added])
        return replace(found, variance=found.variance + lacking, influence=influence)

    @cached_property
    def _verified_row(self) -> Ints:
        return np.where(self.sample.known, self.sample.row, 0)

    def _weighted(self, made: BoardComparisons) -> BoardComparisons:
        unit = self._panel.unit[made.question]
        return replace(made, weight=made.weight * self.sample.weight[unit])

    def _predictions(self) -> Iterator[Prediction]:
        """The panel's, and then the busiest judges' own."""
        panel = self._panel
        yield self._prediction(slice(None), panel.made.weight)
        voice = panel.family[panel.made.judge]
        count = np.bincount(voice)
        apart = np.unique(panel.family[panel.own])
        if np.count_nonzero(count) > 1:
            for family in apart[np.argsort(-count[apart], kind="stable")][:_MOST_PREDICTORS]:
                own = np.flatnonzero(voice == family)
                yield self._prediction(own, panel.made.take(own).shared(voice[own]).weight)

    def _prediction(self, index: Ints | slice, weight: Floats) -> Prediction:
        """From some of the judges' comparisons. What sways them stays at the panel's estimate."""
        panel = self._panel
        made, offset = replace(panel.made.take(index), weight=weight), self._sway[index]
        checked = self._checked[index]
        part = self._weighted(made.take(checked))
        return Prediction(
            panel.score(self._fit(made, offset), made, self.sample.row),
            panel.score(self._fit(part, offset[checked]), part, self._verified_row),
        )

    def _fit(self, made: BoardComparisons, offset: Floats) -> Strengths:
        prior = self._panel.prior.around(self._panel.strengths.value)
        return fit_strengths(replace(games(made), offset=offset), prior)

    @cached_property
    def _sway(self) -> Floats:
        fit = self._panel.strengths
        return np.broadcast_to(fit.games.sway(fit.coefficients), len(fit.games.won))

    @cached_property
    def _checked(self) -> Bools:
        """By comparison of the judges: whether the truth has a verdict on its cell."""
        return np.isin(self._panel.made.key(), self.made.key())

    def _features(self) -> Iterator[tuple[str, Floats]]:
        panel, made, count = self._panel, self._panel.made, len(self.sample.known)
        unit = panel.unit[made.question]
        whole = totals(made.weight, unit, count)

        def mean(values: Floats | Bools) -> Floats:
            return divide(totals(made.weight * values, unit, count), whole)

        cell, fit = made.cell(), panel.strengths
        usual = group_means(cell, made.won, cell[-1] + 1)[cell]
        yield "how much the judges disagree", mean((made.won - usual) ** 2)
        yield "how often the judges call a tie", mean(made.won == 0.5)
        expected = expit(fit.value[made.one] - fit.value[made.other])
        yield "how often the judges prefer the weaker item", mean((made.won - expected) ** 2)
        yield "which side the judges prefer", mean((made.won - 0.5) * made.side)
        for name in panel.rankings.covariates:
            yield f"the gap in {quoted(name)}", mean(np.minimum(abs(panel.steps(name, made)), 3))
        busiest = np.argsort(-panel.questions(made), kind="stable")[:_MOST_ITEMS_CHECKED]
        for item in busiest.tolist():
            name = quoted(panel.rankings.items[item])
            sign = 1.0 * (made.one == item) - (made.other == item)
            yield f"how often {name} is compared", mean(sign != 0)
            yield f"how often the judges prefer {name}", mean(sign * (made.won - 0.5))
