"""What every way of merging codings returns."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from rejudge._data.arrays import Bools, Floats, Ints
from rejudge._data.codings import CodeTruth
from rejudge._stats.fitted import Fitted
from rejudge._stats.tables import Columns


@dataclass(frozen=True, eq=False)
class Merge(Fitted):
    """The values are the *candidates*, which include every code that a judge gave a document.

    `draws` are 1 where a candidate is true. `predict` gives the chance that the judge chooses it.

    document, code, probability, selected, tied: by candidate, sorted by document and code.
    expected_errors: by document: how many wrong or missing codes its selection should hold.
    panel_probability: by candidate: the probability without the error that all judges share, where
        it differs from `probability`.
    unlisted: from a model, by document: the expected number of true codes that are no candidates.
    scenarios: for a count and a seed, that many pairs of `probability` and `unlisted`, each under
        one draw of how much error the study's judges share.
    standing: the judges' rates without the doubt that is common to them all, for comparing them.
    taught: the answers that learn from each of some truths, where that needs no new fit.
    """

    document: Ints
    code: Ints
    probability: Floats
    selected: Bools
    tied: Bools
    expected_errors: Callable[[], Floats]
    panel_probability: Floats | None = None
    unlisted: Floats | None = None
    scenarios: Callable[[int, int], Iterator[tuple[Floats, Floats]]] | None = None
    standing: Callable[[], Columns] | None = None
    taught: Callable[[Sequence[CodeTruth]], Iterator["Merge"]] | None = None
