"""What the user asked of an analysis of rankings."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from rejudge._boards.options import BoardOptions
from rejudge._data.rankings import RankingArrays, RankTruth
from rejudge._rankings.models.fit import Fit
from rejudge._rankings.models.registry import METHODS, TUNING
from rejudge._stats.fitted import FitOptions


@dataclass(frozen=True, kw_only=True)
class RankOptions:
    """`compare` is None for the quick methods, and `board` is None without a leaderboard."""

    method: str
    compare: tuple[str, ...] | None
    board: BoardOptions | None
    opinion: bool
    learn: bool
    tuning: Mapping[str, Any]
    top: int
    level: float
    seed: int

    def fit(self, name: str, rankings: RankingArrays, learn: RankTruth | None = None) -> Fit:
        """Fit one method to every question."""
        method = METHODS[name]
        tuning = {key: value for key, value in self.tuning.items() if key in method.tuning}
        options = FitOptions(seed=self.seed, opinion=self.opinion, learn=learn, tuning=tuning)
        return method.fit(rankings, options)

    def settings(self) -> dict[str, Any]:
        """The options that are in force, defaults included."""
        settings: dict[str, Any] = {
            "method": self.method,
            "leaderboard": self.board is not None,
            "opinion": self.opinion,
            "learn": self.learn,
        }
        if METHODS[self.method].is_model:
            settings["top"] = self.top
        if self.compare is not None:
            settings["compare"] = list(self.compare)
        for name in (self.method, *(self.compare or ())):
            settings |= {key: self.tuning.get(key, TUNING[key]) for key in METHODS[name].tuning}
        return settings
