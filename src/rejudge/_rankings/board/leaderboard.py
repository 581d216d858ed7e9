"""TRANSITIONAL: goes once `_rankings/analysis.py` calls `analyse_board`."""

from typing import Any

from rejudge._rankings.board.analysis import Board, analyse_board

__all__ = ["Board", "leaderboard"]


def leaderboard(rankings: Any, truth: Any, fit: Any, options: Any) -> Board:
    return analyse_board(rankings, truth, options)
