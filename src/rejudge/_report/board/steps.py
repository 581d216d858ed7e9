"""What to do next about a leaderboard."""

from collections.abc import Iterator

import polars as pl

from rejudge._report.panel import VERIFY, distinct
from rejudge._runtime.errors import quoted

VERIFY_PROMPTS = VERIFY.format("20 or more random prompts")


def top_step(board: pl.DataFrame, on: str = "") -> Iterator[str]:
    """Whether to act on first place. `on` names the board's variable."""
    if board.height < 2 or board["clear_lead"][0] is None:
        return
    first, second = map(quoted, distinct(board, "item")["item"][:2])
    if board["clear_lead"][0]:
        yield (
            f"More prompts are unlikely to change the top{on}: {first} is clearly ahead of"
            f" {second}."
        )
    else:
        yield (
            f"Do not choose between {first} and {second}{on} yet. Judge more prompts: rejudge plan"
            " --detect says how many."
        )
