"""What the user asked of a leaderboard."""

from dataclasses import dataclass

import numpy as np

from rejudge._data.rankings import RankingArrays
from rejudge._runtime.errors import InputError

MOST_ITEMS = 2_000


@dataclass(frozen=True, kw_only=True)
class BoardOptions:
    top: int
    level: float
    seed: int

    def check(self, rankings: RankingArrays) -> None:
        """Refuse data that cannot give a leaderboard, before anything is fitted."""
        if len(rankings.slot_item) == len(np.unique(rankings.slot_item)):
            raise InputError(
                "--leaderboard needs the same items on several questions, and here no item is in"
                " more than one. Name the column of prompts or battles with --column question=NAME,"
                " or leave --leaderboard out: with one question, the consensus is the overall"
                " order."
            )
        if len(rankings.items) > MOST_ITEMS:
            raise InputError(
                f"--leaderboard takes at most {MOST_ITEMS:,} items, and there are"
                f" {len(rankings.items):,}. Keep the items that recur, or leave --leaderboard out."
            )
