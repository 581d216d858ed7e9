"""One table, or one list of warnings, from those of several variables."""

from collections.abc import Mapping

import polars as pl

from rejudge._runtime.errors import listed


def joined_tables(tables: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
    """With the column `variable` first. A column that a variable lacks is null."""
    frames = [
        frame.select(pl.lit(variable, pl.String).alias("variable"), pl.all())
        for variable, frame in tables.items()
    ]
    widest = max(frames, key=lambda frame: frame.width)
    return pl.concat([widest.clear(), *frames], how="diagonal_relaxed")


def joined_warnings(warnings: Mapping[str, tuple[str, ...]]) -> tuple[str, ...]:
    """Each warning once, with the variables that it holds for, unless that is all of them."""
    variables: dict[str, list[str]] = {}
    for variable, own in warnings.items():
        for warning in dict.fromkeys(own):
            variables.setdefault(warning, []).append(variable)
    return tuple(
        warning if len(names) == len(warnings) else f"For {listed(names)}: {warning}"
        for warning, names in variables.items()
    )
