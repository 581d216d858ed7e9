"""What every way of merging codings returns."""

from collections.abc import Callable
from dataclasses import dataclass

from rejudge._data.arrays import Bools, Floats, Ints
from rejudge._stats.fitted import Fitted


@dataclass(frozen=True, eq=False)
class Merge(Fitted):
    """The values are the *candidates*, which include every code that a judge gave a document.

    `draws` are 1 where a candidate is true. `predict` gives the chance that the judge chooses it.

    document, code, probability, selected, tied: by candidate, sorted by document and code.
    expected_errors: by document: how many wrong or missing codes its selection should hold.
    panel_probability: by candidate: the probability without the error that all judges share, where
        it differs from `probability`.
    """

    document: Ints
    code: Ints
    probability: Floats
    selected: Bools
    tied: Bools
    expected_errors: Callable[[], Floats]
    panel_probability: Floats | None = None
