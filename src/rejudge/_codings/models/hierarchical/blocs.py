"""Blocs in a crowd, where no two judges share enough documents to be compared.

One common factor gives the judges' covariances one large eigenvalue. A second that stands clear of
the noise splits them into two groups, whose pairs are then pooled.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, diags_array
from scipy.sparse.linalg import ArpackError, eigsh

from rejudge._codings.tally import Panel
from rejudge._data.arrays import Bools, Floats, owners
from rejudge._data.codings import CodingArrays
from rejudge._stats.sums import totals

# Noise is symmetric, so the lowest eigenvalue shows its size. The second must pass it so far.
_CLEAR = 1.5
# Pooled pairs were chosen for agreeing, so only a strong correlation of errors is believed.
_LEAST_CORRELATION = 0.5
_FEWEST_JUDGES, _FEWEST_DOCUMENTS, _FEWEST_PAIRS = 20, 10, 100
# A large study is sampled down to about this many pairs of codings a judge, within these limits.
_PAIRS_EACH, _MOST_PAIRS = 200, (200_000, 2_000_000)


@dataclass(frozen=True, eq=False)
class Bloc:
    """Its members, and their errors' correlation if the other group's judges are independent."""

    members: Bools
    correlation: float


def find_blocs(first: CodingArrays) -> list[Bloc]:
    """Either none, or two groups of which one must be a family."""
    sizes = np.bincount(first.document, minlength=len(first.documents))
    budget = 2 * np.clip(_PAIRS_EACH * len(first.judges), *_MOST_PAIRS)
    keep = np.ones(len(first.judge), dtype=np.bool_)
    if sizes @ sizes > budget:
        keep = (np.random.default_rng(0).random(len(sizes)) * (sizes @ sizes) < budget)[
            first.document
        ]
        keep &= (sizes**2 <= budget)[first.document]
    busy = np.bincount(first.judge[keep], minlength=len(first.judges)) >= _FEWEST_DOCUMENTS
    keep &= busy[first.judge]
    if busy.sum() < _FEWEST_JUDGES:
        return []
    products, pairs = _products(first if keep.all() else first.take(keep))
    groups = _split(products, pairs)
    count = groups.T @ (pairs @ groups)
    if count.min() < _FEWEST_PAIRS:
        return []
    pooled = groups.T @ (products @ groups) / count
    within = pooled.diagonal().clip(1e-9, 1)
    explained = np.minimum(pooled[0, 1] ** 2 / within[::-1], within)
    correlation = (within - explained) / (1 + 1e-9 - explained)
    if correlation.max() < _LEAST_CORRELATION or explained[0] > within[0] / 2:
        return []
    return [Bloc(groups[:, side] > 0, float(correlation[side])) for side in (0, 1)]


def _products(first: CodingArrays) -> tuple[csr_array, csr_array]:
    """By two judges: the sum of the products of their standardised answers, and its terms."""
    panel, judges, coding = Panel(first), len(first.judges), owners(first.start)
    frequency = np.bincount(first.code) / len(first.judge)
    usual = totals(frequency[first.code], coding, len(first.judge)) - frequency @ frequency / 2
    place, shape = (first.document, first.judge), (len(first.documents), judges)
    looked, expected = (
        csr_array((np.ones(len(usual)), place), shape),
        csr_array((usual, place), shape),
    )
    cells = (panel.tally.cell, first.judge[coding]), (len(panel.tally.code), judges)
    chose = csr_array((np.ones(len(coding)), cells[0]), cells[1])
    chance = expected.T @ looked
    products = (chose.T @ chose - chance - chance.T) / max(frequency @ (1 - frequency), 1e-12)
    products, pairs = (m - diags_array(m.diagonal()) for m in (products, looked.T @ looked))
    return csr_array(products), csr_array(pairs)


def _split(products: csr_array, pairs: csr_array) -> Floats:
    """By judge and group: 1 for a member. Judges who agree with neither group are in none."""
    scale = 1 / np.sqrt(np.maximum(pairs.sum(axis=1), 1))
    none, start = np.zeros((len(scale), 2)), np.random.default_rng(0).random(len(scale))
    try:
        matrix = diags_array(scale) @ products @ diags_array(scale)
        values, vectors = eigsh(matrix, 3, which="BE", v0=start, tol=1e-3)
    except ArpackError:
        return none
    if values[1] <= _CLEAR * abs(values[0]):
        return none
    points = vectors[:, 1:] * np.sqrt(values[1:]) * scale[:, None]
    # Two uncorrelated groups lie along two axes at a right angle, which the fourth power aligns.
    z = points[:, 0] + 1j * points[:, 1]
    z *= np.exp(-1j * np.angle((z**4 / (np.abs(z) ** 2 + 1e-300) / scale**2).sum()) / 4)
    loading = np.column_stack([z.real, z.imag])
    loading *= np.sign(loading.sum(axis=0))
    loading *= loading >= loading[:, ::-1]
    typical = (loading**2).sum(axis=0) / np.maximum(loading.sum(axis=0), 1e-300)
    return np.asarray(loading > np.abs(typical) / 2, dtype=np.float64)
