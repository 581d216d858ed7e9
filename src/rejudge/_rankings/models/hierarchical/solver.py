"""The rounds of the fit: blocks of questions and the judges' effects, in turn."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit, log_ndtr

from rejudge._data.arrays import Floats, Ints
from rejudge._rankings.models.hierarchical import priors
from rejudge._rankings.models.hierarchical.blocks import Block, Judges, Summary
from rejudge._rankings.models.hierarchical.comparisons import Comparisons
from rejudge._rankings.models.hierarchical.dependence import Dependence
from rejudge._rankings.models.hierarchical.effects import RandomEffects, updated_spread
from rejudge._rankings.models.hierarchical.layout import arrange
from rejudge._rankings.models.hierarchical.repeats import Repeats
from rejudge._runtime.batches import batches
from rejudge._runtime.progress import progress
from rejudge._runtime.resident import Resident
from rejudge._runtime.tasks import run_tasks

_ROWS_PER_BLOCK = 125_000
# The first rounds weigh all judges alike, so that the fit starts from the majority's order.
_EQUAL_ROUNDS, _FEWEST_ROUNDS, _MOST_ROUNDS = 2, 6, 150
# Changes in one round, in standard errors: where the rounds stop, and where a warning starts. The
# first is the Monte Carlo error of 400 effective draws, which is what the samplers must reach.
_SETTLED, _UNSETTLED = 0.05, 0.1
# Fewer rows than this are cheap to settle further, which brings equal items to equal scores.
_FEW_ROWS = 300_000


@dataclass(frozen=True, eq=False)
class WarmStart:
    """By judge: the three effects of an earlier fit."""

    error: Floats
    noise: Floats
    position: Floats


class RankingPosterior:
    """The fit, from its start to its end.

    In a `poll` every judge has the same error, and all of a judge's repeats count as one answer.
    """

    def __init__(
        self, comparisons: Comparisons, dependence: Dependence, *, poll: bool = False
    ) -> None:
        rankings = comparisons.rankings
        self.rankings, self.dependence, self.repeats = rankings, dependence, Repeats(comparisons)
        self.comparisons, self.poll = comparisons, poll
        runs = batches(np.diff(rankings.start[rankings.question_start()]), _ROWS_PER_BLOCK)
        blocks = run_tasks(
            lambda run: Block(arrange(comparisons, dependence.family, run)), runs, local=True
        )
        self._resident, self._seated = Resident(blocks), [block.layout.judges for block in blocks]
        count = dependence.votes * (np.bincount(rankings.judge, minlength=len(rankings.judges)) > 0)
        self.error, self.noise, self.position = (
            RandomEffects(prior, count)
            for prior in (
                priors.POLL_ERROR if poll else priors.ERROR,
                priors.NOISE,
                priors.POSITION,
            )
        )
        self.cell_spread, self.rounds, self.change = priors.CELL_SPREAD * (not poll), 0, np.inf
        self._repeated = self.repeats.counts() > 0
        self._voices = len(np.unique(dependence.family[count > 0]))
        self._centre, self._noise_change = 0.0, np.inf
        self._settled = _SETTLED * min(np.sqrt(len(rankings.slot) / _FEW_ROWS), 1)

    def solve(self, start: WarmStart | None = None) -> None:
        """Iterate until the locations and the judges' effects settle, then fetch the `blocks`."""
        if start is not None and len(start.error) == len(self.error.value):
            self.error.value, self.noise.value = start.error, start.noise
            self.position.value = start.position
        with progress("Fitting", _MOST_ROUNDS) as update:
            while self.rounds < _FEWEST_ROUNDS or (
                self.change > self._settled and self.rounds < _MOST_ROUNDS
            ):
                self.rounds += 1
                self._absorb(self._update_blocks())
                update(self.rounds)
        self.blocks = self._resident.gather()
        del self._resident
        for block in self.blocks:
            block.finish()

    def judges(self) -> Judges:
        """The judges as they now stand."""
        stable, vote = self.stable_share(), self.vote(self.error.value)
        if self.poll:
            # Each judge's repeats are one answer, and all answers gain alike from being averages.
            fresh = np.average(1 - stable, weights=self._repeated + 1e-9)
            gain = 1 / (1 - fresh * np.mean(1 - 1 / np.diff(self.comparisons.series[1])))
            stable, vote = np.ones(len(vote)), np.full(len(vote), gain)
        return Judges(
            log_error=self.error.value,
            log_error_variance=self.error.variance(),
            position=self.position.value,
            stable=stable,
            shared=self.dependence.correlation,
            sample=self.dependence.votes,
            vote=vote,
        )

    def vote(self, log_error: Floats) -> Floats:
        """Below 1 for a judge who is past the bound on weight."""
        least = priors.LEAST_UNEXPLAINED * expit(2 * self.error.coefficients[0])
        vote: Floats = np.minimum(expit(2 * log_error) / least, 1)
        return vote

    def stable_share(self, shift: float = 0.0) -> Floats:
        """By judge: the posterior mean share of the error's variance that is bias.

        `shift` is added to every log error.
        """
        if not self._repeated.any():
            return np.full(len(self._repeated), priors.STABLE_SHARE)
        # Noise over error, squared, with both as shares of the variance of the judge's values.
        fresh, sd = self._fresh_share(shift)
        # The two are measured apart, so the ratio is a normal variable that must lie below 1.
        z = (1 - fresh) / sd
        share: Floats = sd * (z + np.exp(-z * z / 2 - log_ndtr(z)) / np.sqrt(2 * np.pi))
        return share.clip(0, 1)

    def _fresh_share(self, shift: float) -> tuple[Floats, Floats]:
        """By judge: the noise's variance over the error's, with its standard error."""
        noise, error = expit(2 * self.noise.value), expit(2 * (self.error.value + shift))
        relative = (1 - noise) ** 2 * self.noise.variance() + (
            1 - error
        ) ** 2 * self.error.variance()
        return noise / error, np.maximum(2 * np.minimum(noise / error, 1) * np.sqrt(relative), 1e-6)

    @cached_property
    def mean(self) -> Floats:
        """By slot."""
        return np.concatenate([block.mean for block in self.blocks])

    @cached_property
    def precision(self) -> Floats:
        """By slot."""
        return np.concatenate([block.precision for block in self.blocks])

    @cached_property
    def question_effect(self) -> Floats:
        """By question: what it adds to every judge's log error."""
        return np.concatenate([block.question_effect for block in self.blocks]) - self._centre

    @property
    def log_error(self) -> Floats:
        """By ranking: that of its judge on its question."""
        return np.concatenate([block.log_error[block.layout.ranking_cell] for block in self.blocks])

    @property
    def unsettled(self) -> Ints:
        """The questions whose items were still moving."""
        change = np.concatenate([block.change / block.items for block in self.blocks])
        return np.flatnonzero(~(change < _UNSETTLED**2))

    @property
    def converged(self) -> bool:
        return bool(self.change < _UNSETTLED and not len(self.unsettled))

    def _update_blocks(self) -> list[Summary]:
        judges = self.judges()
        own = [Judges(*(values[seated] for values in judges)) for seated in self._seated]
        return self._resident.update(
            Block.update, [(each, self.cell_spread, self._centre) for each in own]
        )

    def _absorb(self, summaries: list[Summary]) -> None:
        evidence = np.zeros((4, len(self._repeated)))
        for seated, summary in zip(self._seated, summaries, strict=True):
            for total, own in zip(evidence, summary.evidence, strict=True):
                total[seated] += own
        # No ranking sees a trade between all questions' effects and all judges'. The priors do.
        tie, typical = priors.QUESTION_SD**-2, priors.ERROR.sd[0] ** -2
        gradient = tie * sum(each.question_effects for each in summaries)
        gradient -= typical * (self.error.coefficients[0] - priors.ERROR.mean[0])
        self._centre = (
            gradient / (tie * len(self.rankings.questions) + typical) * (self._voices > 1)
        )
        self._centre, before = float(np.clip(self._centre, -0.5, 0.5)), self.error.value
        self.error.value = before + self._centre
        changes = [np.sqrt(sum(each.change for each in summaries) / len(self.rankings.slot_item))]
        learn = self.rounds > _EQUAL_ROUNDS + 1
        if shuffled := evidence[3].any():
            changes.append(self.position.step(evidence[2], evidence[3], learn_spread=learn))
        if self._repeated.any() and (shuffled or self._noise_change > self._settled / 10):
            found = self.repeats.evidence(self.noise.value, self.position.value)
            self._noise_change = self.noise.step(*found, learn_spread=True)
            self.error.design[:, 1] = 0 if self.poll else self._inconsistency()
        if self.rounds >= _EQUAL_ROUNDS:
            # It takes three voices to show that judges differ.
            learn = learn and self._voices > 2 and not self.poll
            # The error is at least the noise, which is what tells the worse of two judges.
            short = np.maximum(self.noise.value - self.error.value, 0) * self._repeated
            bound = (short > 0) * (not self.poll) / self.noise.variance()
            # The rankings fix the errors' common level, so the bound may only move judges apart.
            force, share = bound * short, evidence[1] * self._repeated
            force -= share * (self.error.count @ force) / max(self.error.count @ share, 1e-12)
            self.error.step(evidence[0] + force, evidence[1], bound, learn_spread=learn)
            if learn:
                squares = sum(each.cell_squares for each in summaries)
                determined = sum(each.cell_determined for each in summaries)
                self.cell_spread = updated_spread(squares, determined, priors.CELL_SPREAD)
        if self._voices == 1:
            # Nothing measures a lone voice's bias, so it is taken to be the usual share.
            noise = np.exp(2 * self.noise.value) * (1 + priors.STABLE_SHARE) * self._repeated
            self.error.value = np.log(np.maximum(priors.STABLE_SHARE + noise, 1)) / 2
        changes.append(np.sqrt(np.mean((self.error.value - before) ** 2 / self.error.variance())))
        self.change = float(max(changes))

    def _inconsistency(self) -> Floats:
        """By judge: their centred log error, if all had a bias as large as the usual noise."""
        noise, votes = np.exp(2 * self.noise.value), self.dependence.votes
        log_error = np.log(noise + np.average(noise, weights=votes)) / 2
        centred: Floats = log_error - np.average(log_error, weights=votes)
        return centred
