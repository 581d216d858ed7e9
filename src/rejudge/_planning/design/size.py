"""How many documents give the hit rate an interval of a wanted width."""

import math
from dataclasses import dataclass

import numpy as np

from rejudge._codings.experiment.measures import hits_and_true
from rejudge._codings.experiment.mixed import MOST_DENSE_LEVELS, fit_mixed
from rejudge._codings.tally import unchosen
from rejudge._data.codings import CodeTruth, CodingArrays
from rejudge._runtime.errors import InputError
from rejudge._stats.estimate import student_quantile

_FEWEST_PILOT_DOCUMENTS = 10


@dataclass(frozen=True)
class HitRateVariances:
    """The variances that one document, one judge and one coding add to the hit rate."""

    documents: float
    judges: float = 0.0
    residual: float = 0.0


# One true code a document, found by all of its judges or by none, half of the time.
CAUTIOUS = HitRateVariances(documents=0.25)


@dataclass(frozen=True)
class Sizing:
    """The interval that a design with these judges gives, by its number of documents."""

    variances: HitRateVariances
    judges: int
    per_document: int
    level: float

    def width(self, documents: int) -> float:
        """The whole width of the interval, from its low end to its high end."""
        return 2 * math.sqrt(self._one_document() / documents + self._floor(self.judges))

    def documents_for(self, width: float) -> int | None:
        """None where the judges alone vary too much for any number of documents."""
        room = (width / 2) ** 2 - self._floor(self.judges)
        return max(1, math.ceil(self._one_document() / room)) if room > 0 else None

    def judges_for(self, width: float) -> int:
        """Enough judges that they use up no more than half of the variance allowed."""
        allowed = (width / 2) ** 2 / 2
        judges = max(2, int(self._squared_margin(self.variances.judges) / allowed))
        while self._floor(judges) > allowed:
            judges += 1
        return judges

    def _one_document(self) -> float:
        variances = self.variances
        return self._squared_margin(variances.documents + variances.residual / self.per_document)

    def _floor(self, judges: int) -> float:
        return self._squared_margin(self.variances.judges / judges, max(1, judges - 1))

    def _squared_margin(self, variance: float, df: float = math.inf) -> float:
        return float(student_quantile(df, self.level) ** 2 * variance)


def pilot_variances(codings: CodingArrays, truth: CodeTruth) -> HitRateVariances:
    """The variance components of the hit rate, linearised as a ratio of sums."""
    codings = unchosen(codings)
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
    # With the root of its weight, a residual's square counts as it would among all documents.
    weight = truth.weight[codings.document[use]] / truth.weight[codings.document[use]].mean()
    usual = np.mean(weight * true)
    residual = np.sqrt(weight) * (hits - np.mean(weight * hits) / usual * true) / usual
    if np.ptp(residual) < 1e-12:
        raise InputError(
            "The pilot's hit rate is the same in every coding, so it says nothing of variation."
            " Verify more documents, or leave out --pilot for a cautious size."
        )
    fit = fit_mixed(residual, np.ones((len(residual), 1)), document, judge)
    judges = fit.judges / np.sqrt(weight).mean() ** 2
    if len(residual) == document.max() + 1:
        # With one coding a document the two cannot be told apart, so take the worse case.
        return HitRateVariances(fit.documents + fit.residual, judges)
    return HitRateVariances(fit.documents, judges, fit.residual)
