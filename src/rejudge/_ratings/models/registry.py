"""Every way to reach one rating. A method is added here, and only here.

Each takes the ratings of one variable, as `variables.split` gives them.
"""

from typing import TYPE_CHECKING

from rejudge._runtime.methods import Method

if TYPE_CHECKING:
    from rejudge._ratings.models.fit import RatingFit

_HERE = "rejudge._ratings.models"

METHODS: dict[str, "Method[RatingFit]"] = {
    "hierarchical": Method(
        function=f"{_HERE}.hierarchical.model:fit_hierarchical", is_model=True, learns=True
    ),
    "mean": Method(function=f"{_HERE}.rules:fit_mean", learns=True),
    "median": Method(function=f"{_HERE}.rules:fit_median", learns=True),
}
