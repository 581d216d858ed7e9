"""Sentences about a panel of judges that hold for any kind of judgment."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from rejudge._report.names import shortened
from rejudge._report.words import joined, roughly
from rejudge._runtime.errors import counted, listed, quoted

NO_VERDICT = "The votes cannot say which judge is better: where two differ, either may be right."
OPINIONS = "These are opinions, so everyone counts alike, and differing from the rest is no error."
NEVER_DIFFER = "Votes cannot show whether the task is that easy, or the judges copy one another."
VERIFY = (
    "Have someone you trust check {}, and give that as --truth. Only that shows a bias that all"
    " judges share."
)
_MOST_FAMILIES, _MOST_NAMED = 2, 10
_LONGEST_NAME = 70


def distinct(frame: pl.DataFrame, *columns: str, width: int = _LONGEST_NAME) -> pl.DataFrame:
    """The frame with the long names in these columns cut for a sentence, and still told apart."""
    names = pl.concat(frame[column] for column in columns)
    long = names.filter(names.str.len_chars() > width).unique(maintain_order=True)
    return (
        frame.with_columns(pl.col(columns).replace(shortened(long, width))) if len(long) else frame
    )


def in_order(ranked: pl.DataFrame, most: int = _MOST_NAMED) -> str:
    """The first items as a list. It has no signs such as >, which can be read either way."""
    places = ranked.head(most).group_by("rank", maintain_order=True).agg("item")["item"]
    named = [
        joined([quoted(item) for item in tied]) + " (tied)" * (len(tied) > 1) for tied in places
    ]
    rest = [f"then {ranked.height - most:,} more"] * (ranked.height > most)
    return ", ".join(named + rest)


def members(group: Mapping[str, Any]) -> str:
    """The first judges of a family or a camp."""
    names = shortened(group["judges"], _LONGEST_NAME).values()
    return listed(names, group["size"], most=3 if group["size"] == 3 else 2)


def independence(
    panel: str, worth: float, families: Sequence[Mapping[str, Any]], ceiling: float | None
) -> str:
    """What `panel` is worth in independent judges, and who shares mistakes.

    `ceiling` is what it is worth once the mistakes that all judges share are allowed for.
    """
    if ceiling is None or ceiling >= worth or roughly(ceiling) == roughly(worth):
        ceiling = None
    if not families:
        # Two judges who copied each other would look like two good ones.
        unseen = "No judge is seen to copy another's mistakes. " * (worth > 2.5)
        if ceiling is None:
            return unseen.strip() or f"At best, {panel} are worth {_ones(worth)}."
        return (
            f"{unseen}Allowing for mistakes that all share, {panel} are worth about"
            f" {_ones(ceiling)}."
        )
    named = [members(family) for family in families[:_MOST_FAMILIES]]
    others = [f"so do {group}" for group in named[1:]]
    if rest := len(families) - len(named):
        others.append(f"so {'do' if rest > 1 else 'does'} {counted(rest, 'more group')}")
    who = "; ".join([f"{named[0]} make the same mistakes", *others])
    shared = (
        f", or about {roughly(ceiling)} allowing for mistakes that all share" if ceiling else ""
    )
    return f"{who}, so {panel} are worth {_ones(worth)}{shared}."


def _ones(count: float) -> str:
    return f"{roughly(count)} independent {'one' if roughly(count) == '1' else 'ones'}"
