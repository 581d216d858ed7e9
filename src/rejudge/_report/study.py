"""What a study told its judges, repeated for the readers of its results."""

from collections.abc import Sequence

import polars as pl

from rejudge._data.origin import About
from rejudge._report.page import Page, Table

_PRINTED = 6


def about(page: Page) -> About:
    """Empty where the judgments did not come from a study."""
    return About() if page.source is None else page.source.about


def headings(page: Page) -> tuple[str, str]:
    """The page's title, which is the study's if it has one, and the line under it."""
    title = about(page).title
    return (title, f"{page.title}. {page.scope}") if title else (page.title, page.scope)


def asked(page: Page) -> list[Table]:
    """The prompts and their ends, the scale, and the descriptions of codes or variables."""
    told = about(page)
    questions = [
        [name, prompt, *told.ends.get(name, ("", ""))] for name, prompt in told.prompts.items()
    ]
    scale = zip(told.scale or (), told.scale_ends, strict=False)
    tables: dict[str, tuple[tuple[str, ...], Sequence[Sequence[str]]]] = {
        "What the judges were asked": (("question", "prompt", "first", "last"), questions),
        "The scale": (("rating", "meaning"), [[f"{end:g}", meaning] for end, meaning in scale]),
        "What each name means": (("name", "description"), list(told.descriptions.items())),
    }
    return [
        Table(title, _texts(columns, rows), printed=_PRINTED)
        for title, (columns, rows) in tables.items()
        if any(any(row[1:]) for row in rows)
    ]


def _texts(columns: tuple[str, ...], rows: Sequence[Sequence[str]]) -> pl.DataFrame:
    frame = pl.DataFrame(rows, dict.fromkeys(columns, pl.String), orient="row")
    return frame.select(pl.all().replace("", None))
