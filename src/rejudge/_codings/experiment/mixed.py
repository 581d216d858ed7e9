"""A linear model with two crossed random factors, fitted by restricted maximum likelihood."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

from rejudge._data.arrays import Floats, Ints

# The factor with fewer levels is held in a dense matrix, whose cost is cubic in them.
MOST_DENSE_LEVELS = 1000
_LARGEST_SD_RATIO = 300.0


@dataclass(frozen=True)
class MixedFit:
    """The fixed effects with their covariance, and the three variances."""

    effects: Floats
    covariance: Floats
    documents: float
    judges: float
    residual: float


def fit_mixed(response: Floats, fixed: Floats, document: Ints, judge: Ints) -> MixedFit:
    """Fit `response = fixed @ effects + document + judge + error`; levels are numbered from 0."""
    from scipy.optimize import minimize

    swapped = judge.max() > document.max()
    model = _Model(response, fixed, *((judge, document) if swapped else (document, judge)))
    # As standard deviations of either sign, the search is free of bounds and smooth at zero.
    best = minimize(
        lambda roots: model.solve(_ratios(roots))[0],
        [0.7, 0.3],
        method="Nelder-Mead",
        options={
            "xatol": 1e-3,
            "fatol": 1e-4,
            "initial_simplex": [[0.7, 0.3], [1.2, 0.3], [0.7, 0.6]],
        },
    )
    ratios = _ratios(best.x)
    _, factor, residual = model.solve(ratios)
    root = factor[:-1, :-1]
    effects = linalg.solve_triangular(root.T, factor[-1, :-1])
    covariance = residual * linalg.cho_solve((root, True), np.eye(len(root)))
    by_document, by_judge = residual * (ratios[::-1] if swapped else ratios)
    return MixedFit(effects, covariance, by_document, by_judge, residual)


def _ratios(roots: Floats) -> Floats:
    return np.minimum(np.abs(roots), _LARGEST_SD_RATIO) ** 2


class _Model:
    """Cross-products of [small factor, fixed, response], with the large factor absorbed."""

    def __init__(self, response: Floats, fixed: Floats, large: Ints, small: Ints) -> None:
        def indicators(factor: Ints) -> sparse.csr_array:
            return sparse.csr_array((np.ones(len(factor)), (np.arange(len(factor)), factor)))

        columns = sparse.hstack([indicators(small), np.column_stack([fixed, response])]).tocsr()
        self._products = (columns.T @ columns).toarray()
        sums = (indicators(large).T @ columns).tocsr()
        sizes = np.bincount(large)
        # Levels of one size shrink alike, so their products can be summed once.
        self._sizes, self._counts = np.unique(sizes, return_counts=True)
        self._by_size = [(sums[sizes == n].T @ sums[sizes == n]).tocoo() for n in self._sizes]
        self._small = int(small.max()) + 1
        self._df = len(response) - fixed.shape[1]

    def solve(self, ratios: Floats) -> tuple[float, Floats, float]:
        """The deviance, the Cholesky factor for [fixed, response], and the residual variance."""
        large, small = ratios
        products = self._products.copy()
        for size, block in zip(self._sizes, self._by_size, strict=True):
            products[block.row, block.col] -= block.data * large / (1 + size * large)
        random = np.arange(len(products)) < self._small
        scale = np.where(random, np.sqrt(small), 1.0)
        products *= np.outer(scale, scale)
        products[np.diag_indices_from(products)] += random
        # A response that the model fits exactly would leave nothing to take the root of.
        products[-1, -1] += 1e-10 * self._products[-1, -1]
        factor = linalg.cholesky(products, lower=True, check_finite=False)
        diagonal = np.diag(factor)
        residual = diagonal[-1] ** 2 / self._df
        deviance = (
            self._counts @ np.log1p(self._sizes * large)
            + 2 * np.log(diagonal[:-1]).sum()
            + self._df * np.log(residual)
        )
        return float(deviance), factor[self._small :, self._small :], float(residual)
