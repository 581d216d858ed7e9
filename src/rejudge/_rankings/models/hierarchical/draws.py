"""Draws of one question's locations.

The fit treats locations as independent, which would hide the doubt between groups that few
comparisons link. Here each ranking is again a statement about differences only: it sees every
item with its own precision, but cannot see a shift of them all. A bundle of repeats counts as one
ranking, and its members as the rows.
"""

from dataclasses import dataclass

import numpy as np

from rejudge._data.arrays import Floats, Ints, owners
from rejudge._rankings.models.hierarchical.solver import Posterior
from rejudge._stats.sums import totals

_MOST_DRAWS, _FEWEST_DRAWS = 8_000, 1_000
# Over all questions; more draws than this would cost more than the fit.
_DRAWN_SCORES = 2_000_000
_MATCHING_STEPS = 12
# No row counts as more than this many times as precise as its message says.
_MOST_SHARPENED = 20.0
_MOST_DENSE = 200_000


@dataclass(frozen=True, eq=False)
class Draws:
    """Called with a question's number, it gives that question's draws, shaped (draws, items).

    The precision of a question's locations is `diagonal - links @ links.T`, where `links` has one
    column for each ranking and holds each row's `link`.
    """

    score: Floats
    unit: Floats  # by question
    slot_start: Ints
    ranking_start: Ints  # by question
    row_start: Ints
    row_slot: Ints
    diagonal: Floats
    link: Floats
    noise: Floats  # standard normal, (rows, half the draws)

    def __call__(self, question: int) -> Floats:
        first, end = self.slot_start[question : question + 2]
        errors = self._errors(question, first, end) * self.unit[question]
        errors -= errors.mean(axis=0)
        score = self.score[first:end, None]
        # Mirrored draws leave no chance lean in a close pair.
        return np.concatenate([score + errors, score - errors], axis=1).T

    def _errors(self, question: int, first: int, end: int) -> Floats:
        items = end - first
        starts = self.row_start[self.ranking_start[question] : self.ranking_start[question + 1] + 1]
        rows, rankings = slice(starts[0], starts[-1]), len(starts) - 1
        scale = self.diagonal[first:end] ** -0.5
        item = self.row_slot[rows] - first
        values = self.link[rows] * scale[item]
        # Each question reads the shared noise from another place.
        skip = question % (len(self.noise) - items + 1)
        noise = self.noise[skip : skip + items]
        if rankings < items or rankings * items <= _MOST_DENSE:
            links = np.zeros((items, rankings))
            links[item, np.repeat(np.arange(rankings), np.diff(starts))] = values
            errors = _through_rankings(links, noise) if 2 * rankings < items else None
            if errors is None:
                errors = _through_items(links @ links.T, noise)
        else:
            from scipy.sparse import csc_array

            sparse = csc_array((values, item, starts - starts[0]), shape=(items, rankings))
            errors = _through_items((sparse @ sparse.T).toarray(), noise)
        return errors * scale[:, None]


def make_draws(posterior: Posterior, score: Floats, seed: int) -> Draws:
    """Work out, once for all questions, the precision that each row lends to its item."""
    layout = posterior.layout
    row_start, row_slot = layout.cells.member_start, layout.entry_slot[layout.member_entry]
    precision = _row_precisions(posterior)
    sums = np.add.reduceat(precision, row_start[:-1])
    slots = len(score)
    count = int(np.clip(_DRAWN_SCORES // slots, _FEWEST_DRAWS, _MOST_DRAWS))
    rows = int(np.diff(layout.slot_start).max()) + min(layout.questions - 1, 1_000)
    first_cell = np.searchsorted(layout.cell_question, np.arange(layout.questions + 1))
    return Draws(
        score=score,
        unit=posterior.unit,
        slot_start=layout.slot_start,
        ranking_start=layout.cells.bundle_start[first_cell],
        row_start=row_start,
        row_slot=row_slot,
        diagonal=1 + totals(precision, row_slot, slots),
        link=precision / np.sqrt(sums)[owners(row_start)],
        noise=np.random.default_rng(seed).standard_normal((rows, count // 2)),
    )


def _row_precisions(posterior: Posterior) -> Floats:
    """By row: the precision for which the ranking's message to the item is the one fitted.

    A message is vaguer than the row behind it, since it also carries the doubt about where the
    ranking's other items lie. An entry's rows share its site equally.
    """
    layout = posterior.layout
    entry, first = layout.member_entry, layout.cells.member_start[:-1]
    sizes = np.diff(layout.cells.member_start)
    shares = np.bincount(entry)[entry]
    message = shares / np.maximum(posterior.site_precision, 1e-12)[entry]
    others = 1 / (1 / posterior.cavity_variance[entry] + (shares - 1) / message)
    least = message / _MOST_SHARPENED
    variance = message.copy()
    for _ in range(_MATCHING_STEPS):
        anchor = 1 / (variance + others)
        rest = np.repeat(np.add.reduceat(anchor, first), sizes) - anchor
        variance = (variance + np.maximum(message - 1 / np.maximum(rest, 1e-300), least)) / 2
    precision: Floats = 1 / variance
    return precision


def _through_items(product: Floats, noise: Floats) -> Floats:
    """Noise with the precision `identity - product`."""
    np.negative(product, out=product)
    product.flat[:: len(product) + 1] += 1
    if len(product) <= 100:
        errors: Floats = np.linalg.inv(np.linalg.cholesky(product)).T @ noise
        return errors
    from scipy.linalg import cholesky, solve_triangular

    root = cholesky(product.T, lower=True, overwrite_a=True, check_finite=False)
    errors = solve_triangular(root, noise, lower=True, trans="T", check_finite=False)
    return errors


def _through_rankings(links: Floats, noise: Floats) -> Floats:
    """Noise with the precision `identity - links @ links.T`, cheaply where rankings are few."""
    values, vectors = np.linalg.eigh(links.T @ links)
    root = np.sqrt(np.maximum(1 - values, 1e-12))
    directions = links @ vectors
    errors: Floats = noise + (directions / (root * (1 + root))) @ (directions.T @ noise)
    return errors
