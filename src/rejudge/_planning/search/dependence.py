"""How a file's errors go together, from its single codes and its pairs of codes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from scipy.special import comb, ndtr, ndtri, stdtr

from rejudge._codings.tally import is_true
from rejudge._data.arrays import Bools, Floats, Ints, offsets, owners, take_groups
from rejudge._data.codings import CodeTruth
from rejudge._planning.search.expectation import ErrorModel
from rejudge._planning.search.files import File
from rejudge._stats.ratios import Ratio, ratio
from rejudge._stats.sums import divide, totals

_STATES, _MASS = hermegauss(21)
_MASS = _MASS / _MASS.sum()
# A limit of the quadrature: a steeper dependence on the factor falls between its nodes.
_MOST_CORRELATION = 0.95
# A code's own rate is pulled towards the overall rate by this many documents.
_POOLING = 2.0
_FEWEST_TESTED = 10
_MOST_PAIRED = 5_000


@dataclass(frozen=True, eq=False)
class FileErrors:
    """A file beside the truth."""

    file: File
    truth: CodeTruth

    def joint(self, length: int) -> Ratio:
        """The share of sets of `length` true codes of one document that the file holds whole."""
        whole = self._by_document(comb(np.arange(self._true.max() + 1), length)[self._hits])
        return ratio(whole, comb(self._true, length), weight=self.weight)

    @cached_property
    def weight(self) -> Floats:
        """By document of the file."""
        return self.file.weight(self.truth)

    @cached_property
    def hit_rate(self) -> float:
        """The paper's p3; 0 where no code is true."""
        return float(np.nan_to_num(self.joint(1).value[0]))

    @cached_property
    def false_rate(self) -> float:
        """The paper's p2; 0 where every code is true."""
        absent = len(self.file.documents) * len(self.truth.codes) - self._holders.sum()
        return float(self._chosen_by_code(~self._right).sum() / max(absent, 1))

    def independent(self, codes: Ints) -> ErrorModel:
        """The paper's model: one hit rate, one false rate, and no error bears on another."""
        same = np.ones(len(codes))
        return ErrorModel(self.hit_rate * same[:, None], self.false_rate * same, np.ones(1))

    def dependent(self, codes: Ints) -> ErrorModel:
        """Each code has its own rates, and an entry's true codes share one normal factor."""
        absent = len(self.file.documents) - self._holders[codes]
        false = self._chosen_by_code(~self._right)[codes] + _POOLING * self.false_rate
        hit = _by_state(self._code_hit_rates[codes], self.correlation)
        exclusive = bool(np.diff(self.file.start).max() <= 1)
        return ErrorModel(hit, false / (absent + _POOLING), _MASS, exclusive)

    @cached_property
    def correlation(self) -> float:
        """The share of variance in the common factor that gives the observed recall of pairs."""
        paired = np.flatnonzero(self._true >= 2)
        # The curve of expected pairs is smooth, so a spread of documents traces it well enough.
        paired = paired[:: 1 + len(paired) // _MOST_PAIRED]
        (start, rows), weight = take_groups(self._true_start, paired), self.weight[paired]
        codes, place = np.unique(self._true_code[rows], return_inverse=True)

        def excess(correlation: float) -> float:
            hit = _by_state(self._code_hit_rates[codes], correlation)[place]
            plain = self._code_hit_rates[codes][place]
            more = _pair_sums(hit, start) @ _MASS - _pair_sums(plain, start)
            return float((weight * more).sum() / (weight * comb(np.diff(start), 2)).sum())

        if len(paired) == 0:
            return 0.0
        wanted = self.joint(2).value[0] - self.pairs_if_independent
        low, high = 0.0, _MOST_CORRELATION
        for _ in range(10):
            middle = (low + high) / 2
            low, high = (middle, high) if excess(middle) < wanted - 1e-12 else (low, middle)
        return low

    @cached_property
    def pairs_if_independent(self) -> float:
        """The recall of pairs of true codes, were each found on its own at its code's rate."""
        expected = _pair_sums(self._code_hit_rates[self._true_code], self._true_start)
        pairs = (self.weight * comb(self._true, 2)).sum()
        return float(divide((self.weight[self._true > 0] * expected).sum(), pairs))

    def p_value(self) -> float:
        """Of the hypothesis that, given each code's hit rate, true codes are found independently.

        The statistic is the mean product of two codes' residuals, with documents as the sample.
        The test is one-sided: the alternative is that misses come together.
        """
        rate = np.nan_to_num(divide(self._chosen_by_code(self._right), self._holders))
        expected = rate[self._true_code]
        found = rate[self.file.code] * self._right
        entry, entries, place = owners(self.file.start), len(self._hits), self.file.place
        document, documents = owners(self._true_start), len(self._true)
        residual = self._hits - totals(expected, document, documents)[place]
        squares = self._hits - 2 * totals(found, entry, entries)
        squares += totals(expected**2, document, documents)[place]
        products = (self.weight * self._by_document(residual**2 - squares))[self._true >= 2]
        if len(products) < _FEWEST_TESTED or products.std() < 1e-9:
            return np.nan
        statistic = products.mean() / products.std(ddof=1) * np.sqrt(len(products))
        return float(stdtr(len(products) - 1, -statistic))

    @cached_property
    def _true(self) -> Ints:
        """By document of the file: its number of true codes."""
        return np.diff(self.truth.start)[self.file.documents]

    @cached_property
    def _true_start(self) -> Ints:
        return offsets(self._true)

    @cached_property
    def _true_code(self) -> Ints:
        return self.truth.code[take_groups(self.truth.start, self.file.documents)[1]]

    @cached_property
    def _holders(self) -> Floats:
        """By code: the file's documents of which it is true."""
        return totals(np.repeat(self.weight, self._true), self._true_code, len(self.truth.codes))

    @cached_property
    def _right(self) -> Bools:
        """By code in the file: whether it is true."""
        return is_true(self.truth, self.file.document[owners(self.file.start)], self.file.code)

    @cached_property
    def _hits(self) -> Ints:
        """By entry: its true codes."""
        return np.bincount(owners(self.file.start)[self._right], minlength=len(self.file.document))

    @cached_property
    def _code_hit_rates(self) -> Floats:
        hits = self._chosen_by_code(self._right) + _POOLING * self.hit_rate
        return np.minimum(hits / (self._holders + _POOLING), 1.0)

    def _chosen_by_code(self, rows: Bools) -> Floats:
        share = (self.file.share * self.weight[self.file.place])[owners(self.file.start)[rows]]
        return totals(share, self.file.code[rows], len(self.truth.codes))

    def _by_document(self, by_entry: Floats) -> Floats:
        return totals(by_entry * self.file.share, self.file.place, len(self.file.documents))


def _by_state(rates: Floats, correlation: float) -> Floats:
    shifted = ndtri(rates)[:, None] + np.sqrt(correlation) * _STATES
    hit: Floats = ndtr(shifted / np.sqrt(1 - correlation))
    return hit


def _pair_sums(values: Floats, start: Ints) -> Floats:
    """For each group that is not empty, the sum of the products of its pairs of values."""
    filled = start[:-1][np.diff(start) > 0]
    sums: Floats = (np.add.reduceat(values, filled) ** 2 - np.add.reduceat(values**2, filled)) / 2
    return sums
