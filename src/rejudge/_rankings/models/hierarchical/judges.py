"""The judges' columns: weight, noise, bias, position bias, error, family and camp."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
from scipy.special import expit

from rejudge._data.arrays import Bools, Floats, Ints, offsets, owners, positions
from rejudge._rankings.models.hierarchical.blocks import Block
from rejudge._rankings.models.hierarchical.comparisons import place_variance
from rejudge._rankings.models.hierarchical.dependence import Dependence
from rejudge._rankings.models.hierarchical.scale import common_shift, tied_share
from rejudge._rankings.models.hierarchical.solver import RankingPosterior
from rejudge._stats.estimate import Estimate
from rejudge._stats.intervals import from_log
from rejudge._stats.sums import divide, means, totals


class Seats:
    """By judge: sums over the rows of their rankings that compare something."""

    def __init__(self, posterior: RankingPosterior) -> None:
        judges = len(posterior.rankings.judges)
        sums = np.zeros((8, judges))
        for block in posterior.blocks:
            sums[:, block.layout.judges] += _sums(block)
        rows, company, confounded, repeats, shuffled, placed, rankings, self.cells = sums
        self.spoke: Bools = rows > 0
        self.has_peers: Bools = company > 0
        self.shuffled: Bools = shuffled > 0
        self.placed = placed / np.maximum(rankings, 1)
        self.items: Ints = np.maximum(rows / np.maximum(rankings, 1), 2).round().astype(np.int64)
        self.confounded = np.nan_to_num(divide(confounded, company), nan=1.0)
        self.repeats = np.nan_to_num(divide(repeats, rows), nan=1.0)


def _sums(block: Block) -> Floats:
    layout, sizes = block.layout, np.diff(block.layout.start)
    entry = (
        np.arange(len(layout.member_slot)) if layout.member_entry is None else layout.member_entry
    )
    slot = np.empty(entry.max() + 1, dtype=np.intp)
    slot[entry] = layout.member_slot
    site = np.maximum(np.bincount(entry, block.site[0]), 1e-12)
    # In a linear model, this share of the information on one voice's error is also information on
    # the others'. Between two voices it is all of it.
    odds = (site / np.maximum(np.bincount(slot, site)[slot] - site, 1e-9 * site)) ** 2
    confounded = np.minimum(odds * (np.bincount(slot, odds)[slot] - odds), 1.0)
    company = np.bincount(slot)[slot] > 1
    del site, odds, slot
    judge, spoke = layout.cell_judge[layout.ranking_cell], np.diff(layout.link_start) > 0

    def by_ranking() -> Iterator[Floats | Ints | Bools]:
        yield sizes
        for each in (company, company * confounded):
            yield np.add.reduceat(each[entry[layout.row_member]], layout.start[:-1], dtype=float)
        yield sizes * layout.repeats
        yield layout.shuffled
        yield np.logical_or.reduceat(layout.place != 0, layout.start[:-1])
        yield np.ones(len(sizes))

    found = [totals(each * spoke, judge, len(layout.judges)) for each in by_ranking()]
    return np.array([*found, np.bincount(layout.cell_judge)])


def judge_columns(posterior: RankingPosterior) -> dict[str, Any]:
    """For each judge's average question. What the data cannot show is NaN."""
    seats = Seats(posterior)
    fitted, own_variance = _log_error(posterior, seats)
    shift, shift_variance = common_shift(posterior)
    log_error = Estimate(fitted.value + shift, fitted.variance + shift_variance)
    error = from_log(log_error)
    rounding = _rounding(posterior, error.value, below=False)
    weight = _weight(posterior, seats, Estimate(fitted.value, own_variance))
    columns: dict[str, Any] = {"weight": weight.where(seats.spoke)}
    repeated = posterior.repeats.counts() > 0
    if repeated.any():
        noise, bias = _noise_and_bias(posterior, seats, log_error, shift)
        noise = _unrounded(noise, _rounding(posterior, error.value, below=True))
        columns["noise"] = noise.where(repeated)
        columns["bias"] = _unrounded(bias, rounding).where(repeated & seats.has_peers)
    if seats.shuffled.any():
        position, unit = posterior.position, np.sqrt(1 + error.value**2)
        through_unit = (position.value * expit(2 * log_error.value)) ** 2 * log_error.variance
        position_effect = Estimate(position.value, position.variance() + through_unit)
        columns["position_bias"] = position_effect.linear(unit).where(seats.shuffled)
    columns["error"] = _unrounded(error, rounding).where(seats.has_peers)
    columns["family"] = family_numbers(posterior.dependence)
    if posterior.dependence.camp.any():
        columns["camp"] = pl.Series(posterior.dependence.camp).replace(0, None)
    return columns


def family_numbers(dependence: Dependence) -> Ints:
    """From 1 for the largest family. A judge who has none has a number to themselves."""
    size = np.bincount(dependence.family)
    number: Ints = np.argsort(np.argsort(-size, kind="stable"))[dependence.family] + 1
    return number


def _weight(posterior: RankingPosterior, seats: Seats, log_error: Estimate) -> Estimate:
    """Each judge's precision as a share of the panel's, times the number of judges."""
    stable, count = posterior.stable_share(), max(int(seats.spoke.sum()), 1)
    factor = posterior.dependence.votes / (stable + (1 - stable) / seats.repeats)
    factor *= 1 - seats.placed * (1 - _open_to_merit(posterior.position.value, seats.items))
    cells = log_error.value - posterior.error.value

    def precision(value: Floats) -> Floats:
        return np.asarray(seats.spoke * factor * posterior.vote(value - cells) * np.exp(-2 * value))

    own = precision(log_error.value)
    others = np.maximum(own.sum() - own, 1e-300)

    def share(value: Floats) -> Floats:
        return np.asarray(count / (1 + others / np.maximum(precision(value), 1e-100)))

    weight = share(log_error.value)
    return log_error.transformed(share, -2 * weight * (1 - weight / count))


def _open_to_merit(position: Floats, items: Ints) -> Floats:
    """By judge: how often a small change in merit turns a pair, over that without position bias.

    That is the density at 0 of the gap between two values, averaged over the pairs of places.
    """
    start = offsets(items - 1)
    judge, apart = owners(start), positions(start) + 1
    size = items[judge]
    density = np.exp(-((position[judge] * apart / (size - 1)) ** 2) / 4)
    return totals(density * (size - apart) / (size * (size - 1) / 2), judge, len(items))


def _log_error(posterior: RankingPosterior, seats: Seats) -> tuple[Estimate, Floats]:
    """The mean over each judge's questions, which includes their cells' own effects.

    Also the part of its variance that is not common to all judges.
    """
    total = np.zeros(len(seats.cells))
    for block in posterior.blocks:
        layout = block.layout
        total[layout.judges] += np.bincount(layout.cell_judge, block.cell_effect)
    cells, effects = np.maximum(seats.cells, 1), posterior.error
    information = effects.information * (1 - seats.confounded)
    # The share of a cell's effect that its own rankings leave unknown.
    unknown = np.maximum(1 - information / cells * posterior.cell_spread**2, 0)
    of_cells = unknown * posterior.cell_spread**2 / cells
    own = unknown**2 / (effects.spread**-2 + information) + of_cells
    variance = unknown**2 * effects.variance(information) + of_cells + _unit_variance(posterior)
    return Estimate(effects.value + total / cells + posterior.question_effect.mean(), variance), own


def _rounding(posterior: RankingPosterior, error: Floats, *, below: bool) -> Floats:
    """By judge: Sheppard's variance of rounding their values as coarsely as their ties show.

    Steps of `w` standard deviations tie `w / (2 sqrt(pi))` of the pairs, and add `w**2 / 12`.
    """
    rankings = posterior.rankings
    tied = means(tied_share(rankings, below=below), rankings.judge, len(error))
    return np.nan_to_num(np.pi / 3 * tied**2 * (1 + error**2))


def _unrounded(error: Estimate, rounding: Floats) -> Estimate:
    """The fit takes some of the rounding for error, so the interval reaches down by all of it.

    Rounding at most doubles the pairs that seem reversed.
    """

    def ends(level: float) -> tuple[Floats, Floats]:
        low, high = error.interval(level)
        return np.sqrt(np.maximum(low**2 - rounding, low**2 / 4)), high

    return Estimate(error.value, error.variance, ends=ends)


def _unit_variance(posterior: RankingPosterior) -> float:
    """Of the log of the items' standard deviation, which is the unit and is itself estimated."""
    return 1 / (2 * max(float(np.sum(1 - 1 / posterior.precision)), 1))


def _noise_and_bias(
    posterior: RankingPosterior, seats: Seats, log_error: Estimate, shift: float
) -> tuple[Estimate, Estimate]:
    """Repeats give the noise as a share of the variance of a judge's values. The rest is bias."""
    share, variance = expit(2 * posterior.noise.value), posterior.noise.variance()
    # The places in a list are taken to be normal, which errs by the square of their share of the
    # values' variance. Pairs are exact.
    places = (
        seats.placed * posterior.position.value**2 * (seats.items > 2) * place_variance(seats.items)
    )
    variance = variance + (places / (1 + places)) ** 4
    error = np.exp(2 * log_error.value)
    log_noise = Estimate(
        np.log(np.minimum(share * (1 + error), error)) / 2,
        (1 - share) ** 2 * variance
        + (error / (1 + error)) ** 2 * log_error.variance
        + _unit_variance(posterior),
    )
    noise, never_varied = from_log(log_noise), posterior.repeats.reversals() == 0
    # The square of the bias is error * (1 - share) - share, and each term is log-normal.
    whole, fresh = (
        from_log(log_error.linear(2)),
        from_log(Estimate(2 * posterior.noise.value, 4 * variance)),
    )
    square = np.maximum(whole.value - fresh.value, 0)
    stable = np.sqrt(error * posterior.stable_share(shift))

    def noise_ends(level: float) -> tuple[Floats, Floats]:
        low, high = noise.interval(level)
        return np.where(never_varied, 0, low), high

    def bias_ends(level: float) -> tuple[Floats, Floats]:
        # The interval of a difference, by recovering each term's variance from its own ends.
        (whole_low, whole_high), (fresh_low, fresh_high) = (
            whole.interval(level),
            fresh.interval(level),
        )
        low = square - np.hypot(whole.value - whole_low, fresh_high - fresh.value)
        high = square + np.hypot(whole_high - whole.value, fresh.value - fresh_low)
        low, high = (np.sqrt(np.maximum(end, 0) * (1 - share)) for end in (low, high))
        return np.minimum(low, stable), np.maximum(high, stable)

    bias_variance = (
        (whole.variance + fresh.variance) * (1 - share) ** 2 / np.maximum(4 * stable**2, 1e-12)
    )
    return Estimate(noise.value, noise.variance, ends=noise_ends), Estimate(
        stable, bias_variance, ends=bias_ends
    )
