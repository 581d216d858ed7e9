"""Pools the traits of cells into judges, and of judges into a population.

cell = typical judge + this judge's departure + this question's departure, all Gaussian. What the
rankings say of a cell arrives as a quadratic, so each level has a closed form. The variances of
the two departures are learnt by empirical Bayes.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from rejudge._data.arrays import Floats, Ints
from rejudge._rankings.models.hierarchical.kernels.matrices import floored_roots
from rejudge._rankings.models.hierarchical.traits import Traits
from rejudge._stats.sums import totals

# The guessed variances count as much as this many judges, or cells, that are known exactly.
_PRIOR_COUNT = 2.0
# Each one that the data leave unknown adds this to that count. Otherwise slight errors in very many
# faint likelihoods would add up to a variance.
_UNSEEN_COUNT = 0.1
# Between judges, and between one judge's questions.
_LARGEST_VARIANCES = (9.0, 1.0)
# A log likelihood may curve upwards. In one cell that may cancel this share of the prior precision.
_MOST_CANCELLED = 0.3
# A quadratic is trusted this far from where it was measured.
_LONGEST_STEP = 0.5


class Quadratics(NamedTuple):
    """Log likelihoods `shift @ x - x @ precision @ x / 2`, one for each index of the first axis."""

    precision: Floats
    shift: Floats

    def slope(self, at: Floats) -> Floats:
        return self.shift - times(self.precision, at)

    def rescaled(self, by: float) -> Self:
        """The same likelihoods, after `by` is added to the log error."""
        return self._replace(shift=self.shift + by * self.precision[..., 0])


class Means(NamedTuple):
    """The traits of the typical judge, of each judge and of each cell."""

    typical: Floats
    judge: Floats
    cell: Floats


@dataclass(frozen=True, eq=False)
class Pool:
    """The posterior of the traits at every level, given the variances."""

    mean: Means
    typical_covariance: Floats
    judge_covariance: Floats  # given the typical judge, as is the next
    cell_covariance: Floats
    judge_evidence: Quadratics  # by judge: of the typical judge's traits
    cell_evidence: Quadratics  # by cell: of its judge's traits


def pool(
    traits: Traits,
    cells: Quadratics,
    cell_judge: Ints,
    variances: tuple[Floats, Floats],
    anchor: Means,
) -> Pool:
    """Combine the cells' likelihoods, which were measured at the anchor, and step from there."""
    between, within = map(np.diag, variances)
    cell_evidence, cell_given = _integrate(cells, within, anchor.cell, 1 - _MOST_CANCELLED)
    judges = Quadratics(*(sum_by(cell_judge, part, len(anchor.judge)) for part in cell_evidence))
    judge_evidence, judge_given = _integrate(judges, between, anchor.judge, 1.0)

    prior_mean, prior_variance = traits.typical_prior()
    typical_covariance = np.linalg.inv(
        np.diag(1 / prior_variance) + judge_evidence.precision.sum(axis=0)
    )
    shift = prior_mean / prior_variance + judge_evidence.shift.sum(axis=0)
    typical = _towards(anchor.typical, typical_covariance @ shift)
    judge = _towards(anchor.judge, typical + np.dot(judge_evidence.slope(typical), between))
    parent = judge[cell_judge]
    cell = _towards(anchor.cell, parent + np.dot(cell_evidence.slope(parent), within))
    return Pool(
        mean=Means(typical, judge, cell),
        typical_covariance=typical_covariance,
        judge_covariance=judge_given,
        cell_covariance=cell_given
        + sandwich(_follows(cell_given, within), judge_given[cell_judge]),
        judge_evidence=judge_evidence,
        cell_evidence=cell_evidence,
    )


def learn_variances(
    traits: Traits, pooled: Pool, cell_judge: Ints, variances: tuple[Floats, Floats]
) -> tuple[Floats, Floats]:
    """One step of MacKay's update: squared departures over the number that the data determine."""
    mean = pooled.mean
    departures = (mean.judge - mean.typical, mean.cell - mean.judge[cell_judge])
    precisions = (pooled.judge_evidence.precision, pooled.cell_evidence.precision)
    parent_doubts = (pooled.typical_covariance, pooled.judge_covariance[cell_judge])
    learnt = []
    for level, (old, guess) in enumerate(zip(variances, traits.prior_variances(), strict=True)):
        squares = np.sum(departures[level] ** 2, axis=0)
        information = precisions[level] - sandwich(precisions[level], parent_doubts[level])
        count = old * np.diagonal(information.sum(axis=0))
        count = np.clip(count, 0, len(information))
        guesses = _PRIOR_COUNT + _UNSEEN_COUNT * (len(information) - count)
        new = (squares + guesses * guess) / (count + guesses)
        learnt.append(np.clip(new, old / 2, np.minimum(old * 2, _LARGEST_VARIANCES[level])))
    return learnt[0], learnt[1]


def average_by_judge(
    traits: Traits,
    cells: Quadratics,
    cell_judge: Ints,
    judges: int,
    variances: tuple[Floats, Floats],
) -> Floats:
    """By judge: the posterior covariance of the average of its cells' traits."""
    between, within = map(np.diag, variances)
    origin = Means(np.zeros(traits.count), np.zeros((judges, traits.count)), 0 * cells.shift)
    pooled = pool(traits, cells, cell_judge, variances, origin)
    judge = pooled.judge_covariance
    judge = judge + sandwich(_follows(judge, between), pooled.typical_covariance)
    given = _integrate(cells, within, origin.cell, 1 - _MOST_CANCELLED)[1]
    given = sum_by(cell_judge, given, judges)
    count = np.maximum(np.bincount(cell_judge, minlength=judges), 1)[:, None, None]
    average: Floats = (given + sandwich(_follows(given, within), judge)) / count**2
    return average


def times(matrices: Floats, vectors: Floats) -> Floats:
    """Each matrix times its vector."""
    product: Floats = np.einsum("...ij,...j->...i", matrices, vectors)
    return product


def sandwich(outer: Floats, inner: Floats) -> Floats:
    """outer @ inner @ outer.T, for each matrix."""
    if outer.shape[-1] == 1:
        return outer * inner * outer
    return outer @ inner @ outer.swapaxes(-1, -2)


def _integrate(
    likelihood: Quadratics, spread: Floats, anchor: Floats, floor: float
) -> tuple[Quadratics, Floats]:
    """Each child's likelihood for its parent, and the child's covariance given the parent.

    `spread` is diagonal. Where a curvature has to be bounded, the slope at the anchor is kept.
    """
    root = np.sqrt(spread)
    unroot, identity = np.diag(1 / np.diagonal(root)), np.eye(len(spread))
    raised, inverse, _ = floored_roots(_both_sides(root.T, likelihood.precision) + identity, floor)
    shift = likelihood.slope(anchor) + times(_both_sides(unroot.T, raised - identity), anchor)
    passed = Quadratics(
        _both_sides(unroot.T, identity - inverse),
        np.dot(times(inverse, np.dot(shift, root)), unroot),
    )
    return passed, _both_sides(root, inverse)


def _towards(old: Floats, new: Floats) -> Floats:
    length = np.sqrt(np.einsum("...i,...i->...", new - old, new - old))[..., None]
    stepped: Floats = old + (new - old) * (_LONGEST_STEP / np.maximum(length, _LONGEST_STEP))
    return stepped


def _follows(given: Floats, spread: Floats) -> Floats:
    """How each child's mean moves with its parent's."""
    flat: Floats = np.dot(given.reshape(-1, len(spread)), np.linalg.inv(spread))
    return flat.reshape(given.shape)


def _both_sides(factor: Floats, matrices: Floats) -> Floats:
    """factor @ matrix @ factor.T for each matrix, as one large product."""
    size = factor.size
    both = np.einsum("ij,kl->jlik", factor, factor).reshape(size, size)
    flat: Floats = np.dot(matrices.reshape(-1, size), both)
    return flat.reshape(matrices.shape)


def sum_by(group: Ints, values: Floats, groups: int) -> Floats:
    """The sum of the arrays in each group."""
    columns = values.reshape(len(values), -1).T
    sums = np.column_stack([totals(column, group, groups) for column in columns])
    return sums.reshape(groups, *values.shape[1:])
