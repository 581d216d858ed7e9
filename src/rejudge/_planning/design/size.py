"""How many documents give the hit rate an interval of a wanted width."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, stdtrit

from rejudge._codings.experiment.measures import hits_and_true
from rejudge._codings.experiment.mixed import MOST_DENSE_LEVELS, fit_mixed
from rejudge._data.codings import CodeTruth, CodingArrays
from rejudge._runtime.errors import InputError

_FEWEST_PILOT_DOCUMENTS = 10


@dataclass(frozen=True)
class Variation:
    """The variances that one document, one judge and one coding add to the hit rate."""

    documents: float
    judges: float = 0.0
    residual: float = 0.0

    def width(self, documents: int, *, judges: int, per_document: int, level: float) -> float:
        """The whole width of the interval, from its low end to its high end."""
        sampled = self._per_document(per_document, level) / documents
        return 2 * math.sqrt(sampled + self._floor(judges, level))

    def documents_for(
        self, width: float, *, judges: int, per_document: int, level: float
    ) -> int | None:
        """None where the judges alone vary too much for any number of documents."""
        room = (width / 2) ** 2 - self._floor(judges, level)
        return (
            max(1, math.ceil(self._per_document(per_document, level) / room)) if room > 0 else None
        )

    def judges_for(self, width: float, level: float) -> int:
        """Enough judges that they use up no more than half of the variance allowed."""
        allowed = (width / 2) ** 2 / 2
        judges = max(2, int(ndtri((1 + level) / 2) ** 2 * self.judges / allowed))
        while self._floor(judges, level) > allowed:
            judges += 1
        return judges

    def _per_document(self, per_document: int, level: float) -> float:
        return float(ndtri((1 + level) / 2) ** 2 * (self.documents + self.residual / per_document))

    def _floor(self, judges: int, level: float) -> float:
        return float(stdtrit(max(1, judges - 1), (1 + level) / 2) ** 2 * self.judges / judges)


# One true code a document, found by all of its judges or by none, half of the time.
CAUTIOUS = Variation(documents=0.25)


def pilot_variation(codings: CodingArrays, truth: CodeTruth) -> Variation:
    """The variance components of the hit rate, linearised as a ratio of sums."""
    hits, true = hits_and_true(codings, truth)
    use = codings.is_first() & np.isfinite(true)
    hits, true = hits[use], true[use]
    document = np.unique(codings.document[use], return_inverse=True)[1]
    judge = np.unique(codings.judge[use], return_inverse=True)[1]
    if len(np.unique(document[true > 0])) < _FEWEST_PILOT_DOCUMENTS or judge.max() < 1:
        raise InputError(
            f"--pilot needs two judges, and {_FEWEST_PILOT_DOCUMENTS} documents with a true code."
            " Verify more documents, or leave it out for a cautious size."
        )
    if min(document.max(), judge.max()) >= MOST_DENSE_LEVELS:
        raise InputError(f"--pilot takes up to {MOST_DENSE_LEVELS:,} judges. Give a part of it.")
    residual = (hits - hits.sum() / true.sum() * true) / true.mean()
    if np.ptp(residual) < 1e-12:
        raise InputError(
            "The pilot's hit rate is the same in every coding, so it says nothing of variation."
            " Verify more documents, or leave out --pilot for a cautious size."
        )
    fit = fit_mixed(residual, np.ones((len(residual), 1)), document, judge)
    if len(residual) == document.max() + 1:
        # With one coding a document the two cannot be told apart, so take the worse case.
        return Variation(fit.documents + fit.residual, fit.judges)
    return Variation(fit.documents, fit.judges, fit.residual)
