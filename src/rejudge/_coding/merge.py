"""What every way of merging codings returns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from rejudge._data.arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Merge:
    """A method's answer for every document.

    document, code, probability, selected, tied: by candidate, sorted by document and code. The
        candidates include every code that a judge gave the document.
    expected_errors: by document: how many wrong or missing codes its selection should hold.
    judges: columns of the judges' table, by judge, such as `hit_rate` and `hit_rate_low`.
    tables: further tables that only this method has.
    """

    document: Ints
    code: Ints
    probability: Floats
    selected: Bools
    tied: Bools
    expected_errors: Callable[[], Floats]
    judges: Callable[[], Mapping[str, Floats]] = dict
    tables: Mapping[str, Callable[[], pl.DataFrame]] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    diagnostics: Mapping[str, Any] = field(default_factory=dict)
