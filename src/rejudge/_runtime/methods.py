"""A registry's entry for a method. It names its function, so that only what runs is imported."""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, Generic, TypeVar, cast

Fit = TypeVar("Fit")


@dataclass(frozen=True, kw_only=True)
class Method(Generic[Fit]):
    """One way to reach an answer.

    function: as `module:name`. It takes the judgments and `FitOptions`.
    is_model: it gives probabilities, where a fixed rule gives none.
    learns: it can be fitted to a truth.
    tuning: the options of its own that it takes.
    """

    function: str
    is_model: bool = False
    learns: bool = False
    tuning: tuple[str, ...] = ()

    def fit(self, judgments: Any, options: Any) -> Fit:
        return cast(Fit, resolve_name(self.function)(judgments, options))
