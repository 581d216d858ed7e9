"""Every way to merge codings. A method is added here, and only here.

Each function takes `CodingArrays` and `FitOptions`, and returns a `Merge`.
"""

from typing import TYPE_CHECKING

from rejudge._runtime.methods import Method

if TYPE_CHECKING:
    from rejudge._codings.models.fit import Merge

_HERE = "rejudge._codings.models"

METHODS: dict[str, "Method[Merge]"] = {
    "hierarchical": Method(
        function=f"{_HERE}.hierarchical.model:fit_hierarchical", is_model=True, learns=True
    ),
    "dawid-skene": Method(
        function=f"{_HERE}.dawid_skene.model:fit_dawid_skene", is_model=True, learns=True
    ),
    "majority": Method(function=f"{_HERE}.rules:fit_majority"),
    "union": Method(function=f"{_HERE}.rules:fit_union"),
    "intersection": Method(function=f"{_HERE}.rules:fit_intersection"),
}
