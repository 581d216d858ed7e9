"""Draws of one question's locations, about the panel.

The fit treats locations as independent, which would hide the uncertainty between groups that few
comparisons link. Here each ranking is again a statement about differences only: it sees every item
with its own precision, but cannot see a shift of them all. A poll gives all judges one error, so
there the draws are widened in the directions in which its judges divide.
"""

from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np

from rejudge._data.arrays import Floats, Ints, owners
from rejudge._rankings.models.clusters import centred_gradients, judge_clusters, widened_noise
from rejudge._rankings.models.hierarchical.blocks import Block
from rejudge._rankings.models.hierarchical.solver import RankingPosterior
from rejudge._stats.sums import totals

_MOST_DRAWS, _FEWEST_DRAWS = 8_000, 1_000
# Over all questions; more draws than this would cost more than the fit.
_DRAWN_SCORES = 2_000_000
_MOST_DENSE, _REMEMBERED = 200_000, 4
# The covariances of a longer list would not fit in memory.
_MOST_CORRELATED = 6_000


class Errors:
    """Called with a question's number, it gives its locations' errors, shaped (items, draws).

    Their precision is `diagonal - links @ links.T`, where `links` has a column for each ranking.
    """

    def __init__(self, posterior: RankingPosterior, seed: int) -> None:
        self._rankings = rankings = posterior.rankings
        self._ranking_start, self._precision = rankings.question_start(), posterior.precision
        by_row = np.concatenate([_row_precisions(block) for block in posterior.blocks])
        sums = np.add.reduceat(by_row, rankings.start[:-1])
        self._diagonal = 1 + totals(by_row, rankings.slot, len(rankings.slot_item))
        self._link = by_row / np.sqrt(np.maximum(sums, 1e-300))[owners(rankings.start)]
        self.count = (
            int(np.clip(_DRAWN_SCORES // len(self._diagonal), _FEWEST_DRAWS, _MOST_DRAWS)) // 2 * 2
        )
        rows = int(np.diff(rankings.slot_start).max()) + min(len(rankings.questions) - 1, 1_000)
        self._noise = np.random.default_rng(seed).standard_normal((rows, self.count // 2))
        self._seed, self._gradient = seed, None
        if posterior.poll:
            self._gradient = np.hstack([_row_gradients(block) for block in posterior.blocks])
        # A question is drawn for the truth and then for the panel, on a few threads at once.
        self._half = lru_cache(_REMEMBERED)(self._drawn)

    def __call__(self, question: int) -> Floats:
        errors = self._half(question)
        # Mirrored draws leave no chance lean in a close pair.
        return np.concatenate([errors, -errors], axis=1)

    def _drawn(self, question: int) -> Floats:
        first, end = self._rankings.slot_start[question : question + 2]
        # Each question reads the noise from another place.
        skip = question % (len(self._noise) - (end - first) + 1)
        noise = self._noise[skip : skip + end - first]
        if end - first > _MOST_CORRELATED:
            errors = noise / np.sqrt(self._precision[first:end, None])
        else:
            errors = self._correlated(question, first, end, noise)
        errors -= errors.mean(axis=0)
        return errors

    def gap_variances(self, questions: Ints) -> Floats:
        """For questions of two items: the variance of the gap between them."""
        rankings = self._rankings
        first, row = rankings.slot_start[questions], rankings.start[:-1]
        own = self._diagonal - totals(self._link**2, rankings.slot, len(self._diagonal))
        pairs = np.flatnonzero(np.diff(rankings.start) == 2)
        products = self._link[row[pairs]] * self._link[row[pairs] + 1]
        link = totals(products, rankings.question[pairs], len(rankings.questions))[questions]
        one, other = own[first], own[first + 1]
        variance: Floats = (one + other - 2 * link) / (one * other - link**2)
        return variance

    def _correlated(self, question: int, first: int, end: int, noise: Floats) -> Floats:
        lowest, highest = self._ranking_start[question : question + 2]
        starts, items, rankings = (
            self._rankings.start[lowest : highest + 1],
            end - first,
            highest - lowest,
        )
        rows, scale = slice(starts[0], starts[-1]), self._diagonal[first:end] ** -0.5
        item = self._rankings.slot[rows] - first
        values = self._link[rows] * scale[item]
        if rankings < items or rankings * items <= _MOST_DENSE:
            links = np.zeros((items, rankings))
            links[item, owners(starts)] = values
            if 2 * rankings < items:
                return _through_rankings(links, noise) * scale[:, None]
            product = links @ links.T
        else:
            from scipy.sparse import csc_array

            sparse = csc_array((values, item, starts - starts[0]), shape=(items, rankings))
            product = (sparse @ sparse.T).toarray()
        solve = _inverse_root(product)
        # Votes on two items vary as the model says.
        if self._gradient is not None and items > 2:
            random = np.random.default_rng([self._seed, question])
            judge = self._rankings.judge[lowest:highest]
            cluster = judge_clusters(judge, items, random)[owners(starts)]
            sums = totals(
                self._gradient[0, rows], cluster * items + item, (cluster.max() + 1) * items
            )
            load = totals(self._gradient[1, rows], cluster)
            gradients, judges = centred_gradients(sums.reshape(-1, items) * scale, load)
            noise = widened_noise(noise, solve(gradients.T, "N"), 1.0, judges, items - 1)[0]
        return solve(noise, "T") * scale[:, None]


def _row_precisions(block: Block) -> Floats:
    """The precision for which each row's part of the diagonal is its share of the fitted site."""
    layout, sizes = block.layout, np.diff(block.layout.start)
    items = block.items[layout.cell_question[layout.ranking_cell]]
    factor = np.repeat((1 - 1 / items) * sizes / np.maximum(sizes - 1, 1), sizes)
    precision: Floats = (block.site[0] / np.bincount(layout.row_member))[layout.row_member] * factor
    return np.maximum(precision, 0)


def _row_gradients(block: Block) -> Floats:
    """Each row's share of its site's slope at the fitted location, and of the site's precision."""
    layout, (precision, shift) = block.layout, block.site
    by_member = np.array([shift - precision * block.mean[layout.member_slot], precision])
    by_row: Floats = (by_member / np.bincount(layout.row_member))[:, layout.row_member]
    return by_row


def _inverse_root(product: Floats) -> Callable[[Floats, str], Floats]:
    """Solves by the Cholesky factor of `identity - product`, or with "T" by its transpose."""
    np.negative(product, out=product)
    product.flat[:: len(product) + 1] += 1
    if len(product) <= 100:
        inverse = np.linalg.inv(np.linalg.cholesky(product))
        return lambda values, trans: (inverse.T if trans == "T" else inverse) @ values
    from scipy.linalg import cholesky, solve_triangular

    root = cholesky(product.T, lower=True, overwrite_a=True, check_finite=False)
    return partial(solve_triangular, root, lower=True, check_finite=False)


def _through_rankings(links: Floats, noise: Floats) -> Floats:
    """Noise with the precision `identity - links @ links.T`, cheaply where rankings are few."""
    values, vectors = np.linalg.eigh(links.T @ links)
    root = np.sqrt(np.maximum(1 - values, 1e-12))
    directions = links @ vectors
    errors: Floats = noise + (directions / (root * (1 + root))) @ (directions.T @ noise)
    return errors
