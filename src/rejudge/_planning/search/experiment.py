"""One mode's part of the retrieval experiment, reduced to columns of numbers."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import entr

from rejudge._data.arrays import Floats, Ints
from rejudge._planning.search.dependence import FileErrors
from rejudge._planning.search.retrieval import CORRECT, FALSE_DROPS, MISSED, Retrieval
from rejudge._planning.search.searches import Searches
from rejudge._stats.estimate import Ends, Estimate, derived, stacked
from rejudge._stats.ratios import Ratio, VarianceComponent, proportion, ratio
from rejudge._stats.sums import divide

_COUNTS = {"correct": CORRECT, "missed": MISSED, "false_drops": FALSE_DROPS}
# The indexing paper estimates joint probabilities for up to four codes.
_JOINT_LENGTHS = np.arange(1, 5)


@dataclass(frozen=True)
class Scorer:
    """Estimates for one mode, with documents and judges as the sample.

    collection: the number of documents that counts are scaled to.
    hit_judges, false_judges: what the choice of judges adds to the variance of the two rates.
    own: what the document that a search was drawn from adds to its matches; 0 for given searches.
    """

    collection: int
    errors: FileErrors
    hit_judges: VarianceComponent
    false_judges: VarianceComponent
    own: float

    def by_length(self, found: Retrieval, searches: Searches) -> dict[str, Any]:
        """Tables 5 and 6."""
        columns = self._pooled(found.by_document, searches.total())
        return {"codes": searches.lengths, "searches": searches.total().astype(np.int64), **columns}

    def overall(self, found: Retrieval, searches: Searches) -> dict[str, Any]:
        """The same over all lengths."""
        everything = found.by_document.sum(axis=1, keepdims=True)
        return self._pooled(everything, searches.times.sum(keepdims=True))

    def by_search(self, found: Retrieval) -> dict[str, Any]:
        """Each search alone. Its recall's interval takes every relevant document as one trial."""
        correct = found.by_search[:, CORRECT]
        relevant = np.round(correct + found.by_search[:, MISSED], 9)
        recall = np.clip(divide(correct, relevant), 0, 1)
        worth = relevant / np.mean(self.errors.weight**2)
        trials = Ratio(recall, worth, worth * recall * (1 - recall), worth)
        documents = len(found.by_document)
        counts = {
            name: found.by_search[:, place] / documents * self._scale(place, relevant / documents)
            for name, place in _COUNTS.items()
        }
        return {**counts, "recall": self._share_found(trials)}

    def joint(self) -> dict[str, Any]:
        """The paper's joint probabilities, beside the powers of the hit rate."""
        each = [self._share_found(self.errors.joint(int(length))) for length in _JOINT_LENGTHS]
        return {
            "codes": _JOINT_LENGTHS,
            "probability": stacked(*each),
            "probability_independent": self.errors.joint(1).value ** _JOINT_LENGTHS,
        }

    def comparison(self, *kinds: tuple[Retrieval, Searches]) -> dict[str, Any]:
        """Given and drawn searches' recall at each length that both have, paired by document."""
        (_, given), (_, drawn) = kinds
        lengths = np.intersect1d(given.lengths, drawn.lengths)
        columns: dict[str, Any] = {"codes": lengths}
        recalls, influences, variances = [], [], []
        for name, (found, searches) in zip(("recall_given", "recall_drawn"), kinds, strict=True):
            counts = found.by_document[:, np.searchsorted(searches.lengths, lengths)]
            recall = self._recall(counts)
            weighted = counts * self.errors.weight[:, None, None]
            correct, relevant = weighted[..., CORRECT], _relevant(weighted)
            influence = divide(correct - recall.value * relevant, relevant.sum(axis=0))
            columns[name] = recall
            # The same judges made both, so their part in the difference cancels.
            recalls.append(proportion(self._found(counts), event=_usual(counts)))
            influences.append(influence)
            variances.append((influence**2).sum(axis=0))
        covariance = (influences[0] * influences[1]).sum(axis=0)
        correlation = np.nan_to_num(divide(covariance, np.sqrt(variances[0] * variances[1])))
        return columns | {"difference": _difference(recalls[0], recalls[1], correlation)}

    def _pooled(self, counts: Floats, runs: Floats) -> dict[str, Any]:
        """A count is the share of (document, search) pairs that end this way, times documents."""
        recall = self._recall(counts)
        columns: dict[str, Any] = {}
        relevant = np.average(_relevant(counts), 0, self.errors.weight) / runs
        for name, place in _COUNTS.items():
            part = counts[..., place]
            sample = self._by_column(part, np.broadcast_to(runs, part.shape))
            judges = self.hit_judges.times(self._slope(recall.value) * relevant)
            if place == FALSE_DROPS:
                slope = divide(sample.value, self.errors.false_rate)
                judges = self.false_judges.times(np.nan_to_num(slope))
            event = np.fmax(divide((part**2).sum(axis=0), part.sum(axis=0)), _usual(counts))
            share = proportion(sample, event=event, judges=judges)
            columns[name] = share.linear(self._scale(place, relevant))
        return {**columns, "recall": recall}

    def _scale(self, outcome: int, relevant: Floats) -> Floats | float:
        """From a share of the sample to a count in the collection, given the share that matches.

        A drawn search matches the document that it came from, and no collection has two of those.
        """
        if not self.own or outcome == FALSE_DROPS:
            return self.collection
        documents = len(self.errors.weight)
        others = np.fmax(divide(relevant * documents - self.own, documents - self.own), 0.0)
        return np.nan_to_num(divide(1 + others * (self.collection - 1), relevant))

    def _recall(self, counts: Floats) -> Estimate:
        return self._share_found(self._found(counts), _usual(counts))

    def _share_found(self, sample: Ratio, event: Floats | float = 1.0) -> Estimate:
        judges = self.hit_judges.times(self._slope(sample.value))
        return proportion(sample, event=event, judges=judges)

    def _slope(self, recall: Floats) -> Floats:
        """How far recall moves with the hit rate, taking it as a power of that rate."""
        hit = self.errors.hit_rate
        return np.nan_to_num(divide(entr(recall), entr(hit)))

    def _found(self, counts: Floats) -> Ratio:
        return self._by_column(counts[..., CORRECT], _relevant(counts))

    def _by_column(self, part: Floats, whole: Floats) -> Ratio:
        documents, columns = part.shape
        column, weight = np.tile(np.arange(columns), documents), self.errors.weight.repeat(columns)
        return ratio(part.ravel(), whole.ravel(), column, columns, weight=weight)


def _relevant(counts: Floats) -> Floats:
    return counts[..., CORRECT] + counts[..., MISSED]


def modelled(expected: Floats, relevant: Floats, scale: float) -> dict[str, Any]:
    """From the sums of the independent and the dependent model, and of the relevant documents."""
    return {
        "recall_independent": np.minimum(divide(expected[0, :, 0], relevant), 1.0),
        "recall_forecast": np.minimum(divide(expected[1, :, 0], relevant), 1.0),
        "false_drops_independent": scale * expected[0, :, 1],
    }


def least_squares_line(lengths: Ints, recall: Floats, searches: Floats) -> tuple[float, float]:
    """The line of Figures 3 and 4: recall = intercept * factor ** codes, fitted to log recall."""
    usable = recall > 0
    if usable.sum() < 2:
        return np.nan, np.nan
    weight = np.sqrt(searches[usable])
    slope, intercept = np.polyfit(lengths[usable], np.log(recall[usable]), 1, w=weight)
    return float(np.exp(np.minimum(intercept, 700))), float(np.exp(slope))


def _usual(counts: Floats) -> Floats:
    """How many runs of a search one error spoils: those that a document is typically wanted by."""
    relevant = _relevant(counts)
    return np.fmax(divide(relevant.sum(axis=0), (relevant > 0).sum(axis=0)), 1.0)


def _difference(first: Estimate, second: Estimate, correlation: Floats) -> Estimate:
    """Newcombe's interval, built from the two intervals so as to keep their care at 0 and 1."""

    def combined(one: Floats, other: Floats) -> Floats:
        return np.sqrt(np.maximum(one**2 + other**2 - 2 * correlation * one * other, 0.0))

    value = first.value - second.value

    def ends(one: Ends, other: Ends) -> Ends:
        (low, high), (other_low, other_high) = one, other
        return (
            value - combined(first.value - low, other_high - second.value),
            value + combined(high - first.value, second.value - other_low),
        )

    return Estimate(
        value,
        combined(first.standard_error, second.standard_error) ** 2,
        ends=derived(ends, first, second),
    )
