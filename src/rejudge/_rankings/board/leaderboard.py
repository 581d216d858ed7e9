"""TRANSITIONAL: goes once `_rankings/analysis.py` no longer imports it."""

from typing import Any


class Board:
    tables: Any = {}  # noqa: RUF012
    diagnostics: Any = {}  # noqa: RUF012
    settings: Any = {}  # noqa: RUF012
    warnings = ()


def leaderboard(*_: Any) -> Board:
    return Board()
