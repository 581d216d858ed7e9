"""TRANSITIONAL: goes once `_rankings/options.py` imports the shared options."""

from typing import Any

from rejudge._boards import options


class BoardOptions(options.BoardOptions):
    def check(self, items: Any, covariates: Any = None) -> None:
        if covariates is not None:
            super().check(items, covariates)
