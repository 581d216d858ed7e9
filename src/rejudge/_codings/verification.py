"""Whether the verified documents can speak for the rest."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from rejudge._codings.tally import Tally, first_codings, unchosen
from rejudge._data.arrays import Bools, Floats, Ints
from rejudge._data.codings import CodeTruth, CodingArrays
from rejudge._runtime.errors import quoted
from rejudge._stats.sums import divide, totals
from rejudge._stats.verified import VerifiedSample

_DISAGREEMENT = "how much the judges disagree"
_MOST_CODES_CHECKED = 20
# In standard deviations: Cohen's medium effect.
_OTHER_MIX = 0.5


def not_random(codings: CodingArrays, truth: CodeTruth, errors: Floats | None = None) -> str | None:
    """A warning, if accuracy on them is plainly not that of the whole.

    A somewhat other mix of codes spoils their shares, but bears little on accuracy. `errors` is
    by document: the errors that a fit expects, if it did not see the truth.
    """
    drawn = truth.known.copy()
    # Reference judges who tie on a document leave no truth, but it was drawn all the same.
    if truth.reference is not None:
        drawn[truth.reference.document] = True
    sample = VerifiedSample(drawn, truth.sampled, 1)
    telling = (
        (phrase, values)
        for place, (phrase, values) in enumerate(features(codings))
        if place < 2 or sample.gap(values) > _OTHER_MIX
    )
    listed = [] if errors is None else [("their place on the review list", errors)]
    return sample.not_random(chain(telling, listed), "document")


def is_lopsided(tally: Tally, documents: Ints) -> bool:
    """Whether these documents are plainly more, or less, disputed than all that were tallied."""
    chosen: Bools = np.bincount(documents, minlength=len(tally.judges)) > 0
    sample = VerifiedSample(chosen[tally.judges > 0], None, 1)
    return bool(sample.not_random([(_DISAGREEMENT, _disagreement(tally)[tally.judges > 0])], ""))


def _disagreement(tally: Tally) -> Floats:
    """By document: the codes on which two of its judges differ, however many judges it has."""
    splits = totals(tally.votes * (tally.voters - tally.votes), tally.document, len(tally.judges))
    return divide(splits, tally.judges * (tally.judges - 1) / 2)


def features(codings: CodingArrays) -> Iterator[tuple[str, Floats]]:
    """What someone who picks documents by hand would go by: two signs of doubt, and the codes.

    Chosen codings are left out: a document that is already verified gets none.
    """
    tally, documents = first_codings(unchosen(codings)).tally, len(codings.documents)
    share = tally.share()
    yield _DISAGREEMENT, _disagreement(tally)
    yield "how many codes the judges give", totals(share, tally.document, documents)
    commonest = np.argsort(-np.bincount(tally.code, share), kind="stable")[:_MOST_CODES_CHECKED]
    for code in commonest.tolist():
        own = tally.code == code
        phrase = f"how often the judges give {quoted(codings.codes[code])}"
        yield phrase, totals(share[own], tally.document[own], documents)
