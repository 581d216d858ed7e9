"""A block of questions during the fit. It keeps all that is known of their items.

In each round it is given its judges' effects, and gives back sums by judge. Nothing else passes
between blocks, so they can run anywhere, in any order.
"""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rejudge._data.arrays import Floats, Ints, owners
from rejudge._rankings.models.hierarchical.kernels.chains import update_sites
from rejudge._rankings.models.hierarchical.layout import BlockLayout
from rejudge._rankings.models.hierarchical.priors import QUESTION_SD
from rejudge._runtime.batches import batches
from rejudge._runtime.tasks import run_tasks
from rejudge._stats.sums import totals

_DAMPING, _QUESTION_DAMPING, _LONGEST_STEP, _LOG_LIMIT = 0.75, 0.5, 0.5, 5.0
_ROWS_PER_TASK, _TASKS_AT_ONCE = 125_000, 16


class Judges(NamedTuple):
    """By judge: what a block needs to know."""

    log_error: Floats
    log_error_variance: Floats
    position: Floats
    stable: Floats  # the share of the error's variance that is the same in every repeat
    shared: Floats  # the correlation, within the family, of errors averaged over repeats
    sample: Floats  # what they count as a sample of judges: below 1 in a family
    vote: Floats  # a factor on their sites: below 1 past the bound on weight


@dataclass(frozen=True, eq=False)
class Summary:
    """What a block tells the rest."""

    evidence: Floats  # (4, judges): the score and information of the log error, then of position
    question_effects: float  # their sum
    cell_squares: float  # of the cells' effects
    cell_determined: float
    change: float  # the sum of the squared moves of the locations, in standard errors


class Block:
    """Locations have a standard normal prior. A *site* is what one member says of its location."""

    def __init__(self, layout: BlockLayout) -> None:
        self.layout = layout
        self.items, self.slot_question = np.diff(layout.slot_start), owners(layout.slot_start)
        self.site = np.zeros((2, len(layout.member_slot)))
        self.mean, self.precision = np.zeros(layout.slot_start[-1]), np.ones(layout.slot_start[-1])
        self.question_effect = np.zeros(len(self.items))
        self.log_error = np.zeros(len(layout.cell_judge))  # by cell, with all three effects
        self.cell_effect = np.zeros(len(layout.cell_judge))
        self.change, self._cut_score = np.zeros((2, len(self.items)))
        # The cells' log likelihoods of their log errors, as the shift and precision of a Gaussian.
        self._shift, self._information = np.zeros((2, len(self.log_error)))
        self._sizes = np.diff(layout.start).astype(np.int32)
        self._tasks = batches(self._sizes, _ROWS_PER_TASK)
        passes = 1 if layout.member_entry is None else 2
        self._messages = np.zeros((passes, len(layout.links), 4), dtype=np.float32)

    def update(self, judges: Judges, cell_spread: float, centre: float) -> Summary:
        """One round. `centre` has moved from all questions' effects to the judges'."""
        layout, before, first = self.layout, self.mean, not self.site[0].any()
        self.question_effect -= centre
        squares, determined = self._update_effects(judges, cell_spread)
        if not first:
            self._rescale()
        evidence = self._update_sites(judges, 1.0 if first else _DAMPING)
        if 2 in layout.voices:
            # Two voices show only how far they differ, which says the same of each.
            question = layout.cell_question
            for row in evidence[:2]:
                mean = np.bincount(question, row) / np.maximum(np.bincount(question), 1)
                row[:] = np.where(layout.voices[question] == 2, mean[question], row)
        # Where a judge does worse than expected, the observed information exceeds Fisher's.
        score, self._information = (
            evidence[0],
            evidence[1] + np.clip(evidence[0], -evidence[1] / 2, evidence[1]),
        )
        self._shift = score + self._information * self.log_error
        expected = judges.log_error[layout.cell_judge] + self.question_effect[layout.cell_question]
        kept = 1 / (1 + self._information * cell_spread**2)
        evidence[:2] = (self._shift - self._information * expected) * kept, self._information * kept
        self.change = self._changes(before)
        return Summary(
            evidence=np.array(
                [totals(row, layout.cell_judge, len(layout.judges)) for row in evidence]
            ),
            question_effects=float(self.question_effect.sum()),
            cell_squares=squares,
            cell_determined=determined,
            change=float(self.change.sum()),
        )

    def finish(self) -> None:
        """Let go of what only further rounds would need."""
        del self._messages, self._shift, self._information

    def _update_effects(self, judges: Judges, spread: float) -> tuple[float, float]:
        """The questions' and cells' effects at their modes, given the judges'."""
        question, judge = self.layout.cell_question, self.layout.cell_judge
        kept = 1 / (1 + self._information * spread**2)
        precision = self._information * kept
        shift = self._shift * kept - precision * judges.log_error[judge]
        count = len(self.items)
        sample = judges.sample[judge]
        mode = totals(sample * shift, question, count) / (
            totals(sample * precision, question, count) + QUESTION_SD**-2
        )
        self.question_effect += _QUESTION_DAMPING * np.clip(
            mode - self.question_effect, -_LONGEST_STEP, _LONGEST_STEP
        )
        effect = self.question_effect[question]
        self.cell_effect = departure = spread**2 * (shift - precision * effect)
        self.log_error = (judges.log_error[judge] + effect + departure).clip(
            -_LOG_LIMIT, _LOG_LIMIT
        )
        determined = spread**2 * precision * (1 - precision * judges.log_error_variance[judge])
        return float(np.sum(sample * departure**2)), float(np.sum(sample * determined))

    def _rescale(self) -> None:
        """Shift and scale each question to suit the priors.

        Rankings cannot see either change, so their sites alone would take very long to make it.
        """
        layout, question = self.layout, self.slot_question
        determined = self._total(1 - 1 / self.precision)
        centre = self._total(self.mean) / np.maximum(determined, 1e-12)
        centred = self.mean - centre[question] * (1 - 1 / self.precision)
        squares, determined = self._total(centred**2), determined * (1 - 1 / self.items)
        tie = QUESTION_SD**-2
        step = (squares - determined + self._cut_score + tie * self.question_effect) / (
            squares + determined + tie
        )
        step = _DAMPING * np.clip(step, -_LONGEST_STEP, _LONGEST_STEP)
        self.question_effect -= step
        self.log_error -= step[layout.cell_question]
        factor = np.exp(step)[question]
        self.site[1] -= centre[question][layout.member_slot] * self.site[0]
        by_member = factor[layout.member_slot]
        self.site *= by_member
        self.site[0] *= by_member
        self.mean = centred * self.precision * factor
        self.precision = 1 + (self.precision - 1) * factor**2
        self.mean /= self.precision

    def _update_sites(self, judges: Judges, damping: float) -> Floats:
        """Move the sites towards new ones, and give the cells' evidence."""
        layout, site = self.layout, np.zeros(self.site.shape)
        evidence = self._fit_rankings(
            judges, self._cavity(self.site.copy()), self._messages[0], site
        )
        self._cut_score = totals(evidence[4], layout.cell_question, len(self.items))
        if (entry := layout.member_entry) is not None:
            kept = self._discount(judges, site, entry)
            whole = np.array([totals(row, entry) for row in self.site])
        site -= self.site
        site *= damping
        self.site += site
        del site
        if entry is not None:
            # A judge is measured against other voices only, as they stood before this move.
            cavity = self._cavity(whole.take(entry, axis=1))
            evidence = self._fit_rankings(judges, cavity, self._messages[1], kept=kept)
        self.precision = 1 + totals(self.site[0], layout.member_slot, len(self.mean))
        self.mean = totals(self.site[1], layout.member_slot, len(self.mean)) / self.precision
        return evidence[:4]

    def _discount(self, judges: Judges, site: Floats, entry: Ints) -> Floats:
        """A voice's bias on an item is the same in all its tasks, which bounds what they add.

        Lowers `site`, and gives each ranking's mean factor.
        """
        layout, by_member = self.layout, np.zeros(len(entry))
        stable = np.maximum(judges.stable, judges.shared)[layout.cell_judge]
        bias = np.exp(2 * self.log_error) * stable
        by_member[layout.row_member] = np.repeat(bias[layout.ranking_cell], self._sizes)
        by_member *= site[0]
        others = np.bincount(entry, by_member) * (1 - 1 / np.bincount(entry))
        discount = (1 / (1 + others)).take(entry, out=by_member)
        site *= discount
        mean: Floats = np.add.reduceat(discount[layout.row_member], layout.start[:-1]) / self._sizes
        return mean

    def _cavity(self, left_out: Floats) -> Floats:
        """By member: the mean and variance of its location less these sites, in their place."""
        slot, (precision, shift) = self.layout.member_slot, left_out
        variance = self.precision[slot]
        np.divide(1, np.subtract(variance, precision, out=variance), out=variance)
        np.subtract((self.mean * self.precision)[slot], shift, out=left_out[0])
        left_out[0] *= variance
        left_out[1] = variance
        return left_out

    def _fit_rankings(
        self,
        judges: Judges,
        cavity: Floats,
        messages: NDArray[np.float32],
        site: Floats | None = None,
        kept: Floats | None = None,
    ) -> Floats:
        """The evidence by cell. Adds the rows' sites to `site`; `kept` scales rankings' evidence.

        A few runs of rankings are fitted at a time and summed in order, so little is held at once.
        """
        layout, evidence = self.layout, np.zeros((5, len(self.log_error)))
        fit = partial(self._fit_run, judges, cavity, messages, kept)
        for first in range(0, len(self._tasks), _TASKS_AT_ONCE):
            runs = self._tasks[first : first + _TASKS_AT_ONCE]
            fitted = run_tasks(fit, runs, local=True) if len(runs) > 1 else [fit(runs[0])]
            for run, (by_row, by_cell) in zip(runs, fitted, strict=True):
                cell = layout.ranking_cell[run.start]
                evidence[:, cell : cell + by_cell.shape[1]] += by_cell
                member = layout.row_member[layout.start[run.start] : layout.start[run.stop]]
                for total, own in zip(() if site is None else site, by_row, strict=False):
                    np.add.at(total, member, own)
        return evidence

    def _fit_run(
        self,
        judges: Judges,
        cavity: Floats,
        messages: NDArray[np.float32],
        kept: Floats | None,
        run: slice,
    ) -> tuple[Floats, Floats]:
        """Sites by row, and evidence by cell from the run's first."""
        layout, ends = self.layout, slice(run.start, run.stop + 1)
        cell, repeats = layout.ranking_cell[run].astype(np.intp), layout.repeats[run]
        judge, variance = layout.cell_judge[cell], np.exp(2 * self.log_error[cell])
        # Kish's design effect, for the judge's own repeats and for the family's.
        own = 1 + (repeats - 1) * judges.stable[judge]
        family = 1 + layout.relatives[run] / repeats * judges.shared[judge]
        weight = judges.vote[judge] / (own * family)
        unit = np.sqrt(1 + variance)
        # Sites ignore covariances. This factor makes contrasts exact in a balanced design.
        contrasts = (self.items / np.maximum(self.items - 1, 1))[layout.cell_question[cell]]
        settings = np.array([variance, judges.position[judge] * unit, contrasts, weight])
        rows = slice(layout.start[run.start], layout.start[run.stop])
        site, evidence = np.empty((2, rows.stop - rows.start)), np.empty((5, len(cell)))
        node = np.empty((2 * self._sizes[run].max(), 6))
        shape = layout.start[ends] - rows.start, layout.link_start[ends], layout.cuts[run]
        seen = layout.row_member[rows], layout.place[rows], cavity, settings
        update_sites(*shape, layout.links, messages, *seen, node, site, evidence)
        # The position bias is `position * unit`, so it moves with the error.
        evidence[0] += evidence[2] * settings[1] * variance / unit**2
        evidence[2:4] *= layout.shuffled[run] * np.array([unit, unit**2])
        evidence[:4] /= own if kept is None else own / kept[run]
        return site, np.array([totals(row, cell - cell[0]) for row in evidence])

    def _changes(self, before: Floats) -> Floats:
        """By question. A change of scale moves no item past another, and is left out."""
        mean, precision, total = self.mean, self.precision, self._total
        stretch = total(precision * mean * before) / np.maximum(total(precision * before**2), 1e-12)
        return total(precision * (mean - stretch[self.slot_question] * before) ** 2)

    def _total(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self.layout.slot_start[:-1])
