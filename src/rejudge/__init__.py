"""The best answer, whom to trust and what to pay for next, from several judges' work."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from rejudge._runtime.errors import InputError
from rejudge._version import VERSION as __version__

if TYPE_CHECKING:
    from rejudge._api.ask import ask
    from rejudge._api.code import code
    from rejudge._api.convert import convert
    from rejudge._api.design import design
    from rejudge._api.next import next
    from rejudge._api.plan import plan
    from rejudge._api.rank import rank
    from rejudge._api.rate import rate
    from rejudge._api.read import (
        Codings,
        Rankings,
        Ratings,
        read_codings,
        read_rankings,
        read_ratings,
    )
    from rejudge._api.result import Result
    from rejudge._api.results import (
        AskResult,
        CodeResult,
        ConvertResult,
        DesignResult,
        NextResult,
        PlanResult,
        RankResult,
        RateResult,
        SearchResult,
        SimulateResult,
    )
    from rejudge._api.search import search
    from rejudge._api.simulate import simulate
    from rejudge._web.serve import collect

__all__ = [
    "AskResult",
    "CodeResult",
    "Codings",
    "ConvertResult",
    "DesignResult",
    "InputError",
    "NextResult",
    "PlanResult",
    "RankResult",
    "Rankings",
    "RateResult",
    "Ratings",
    "Result",
    "SearchResult",
    "SimulateResult",
    "__version__",
    "ask",
    "code",
    "collect",
    "convert",
    "design",
    "next",
    "plan",
    "rank",
    "rate",
    "read_codings",
    "read_rankings",
    "read_ratings",
    "search",
    "simulate",
]

# Each name is imported on first use, so that `rejudge --help` loads no numerical library.
_HOMES = {
    "Codings": "_api.read",
    "Rankings": "_api.read",
    "Ratings": "_api.read",
    "ask": "_api.ask",
    "code": "_api.code",
    "collect": "_web.serve",
    "convert": "_api.convert",
    "design": "_api.design",
    "next": "_api.next",
    "plan": "_api.plan",
    "rank": "_api.rank",
    "rate": "_api.rate",
    "read_codings": "_api.read",
    "read_rankings": "_api.read",
    "read_ratings": "_api.read",
    "search": "_api.search",
    "simulate": "_api.simulate",
}


def __getattr__(name: str) -> Any:
    if name in __all__ and name.endswith("Result"):
        return getattr(import_module("rejudge._api.results"), name)
    if name not in _HOMES:
        raise AttributeError(f"module 'rejudge' has no attribute {name!r}")
    return getattr(import_module(f"rejudge.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
