"""Whether the verified documents can speak for the rest."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from rejudge._codings.tally import first_codings, unchosen
from rejudge._data.arrays import Floats
from rejudge._data.codings import CodeTruth, CodingArrays
from rejudge._runtime.errors import quoted
from rejudge._stats.sums import totals
from rejudge._stats.verified import VerifiedSample

_MOST_CODES_CHECKED = 20
# In standard deviations: Cohen's medium effect.
_OTHER_MIX = 0.5


def not_random(codings: CodingArrays, truth: CodeTruth, doubt: Floats | None = None) -> str | None:
    """A warning, if accuracy on them is plainly not that of the whole.

    A somewhat other mix of codes spoils their shares, but bears little on accuracy. `doubt` is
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
    listed = [] if doubt is None else [("their place on the review list", doubt)]
    return sample.not_random(chain(telling, listed), "document")


def features(codings: CodingArrays) -> Iterator[tuple[str, Floats]]:
    """What someone who picks documents by hand would go by: two signs of doubt, and the codes.

    Chosen codings are left out: a document that is already verified gets none.
    """
    tally, documents = first_codings(unchosen(codings)).tally, len(codings.documents)
    share = tally.share()
    yield "how much the judges disagree", totals(share * (1 - share), tally.document, documents)
    yield "how many codes the judges give", totals(share, tally.document, documents)
    commonest = np.argsort(-np.bincount(tally.code, share), kind="stable")[:_MOST_CODES_CHECKED]
    for code in commonest.tolist():
        own = tally.code == code
        phrase = f"how often the judges give {quoted(codings.codes[code])}"
        yield phrase, totals(share[own], tally.document[own], documents)
