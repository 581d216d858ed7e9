"""The answer for documents: their ratings, and how far to believe them."""

from collections.abc import Iterator

import polars as pl

from rejudge._report.charts import rows
from rejudge._report.page import ANSWER, Chart, Section, Table
from rejudge._report.panel import distinct
from rejudge._report.rate.view import RateView
from rejudge._report.words import number, said
from rejudge._runtime.errors import counted, quoted


def section(view: RateView) -> Section:
    """The highest first, unless the documents have no common unit."""
    frame, different = view["estimates"], view.facts["different_units"]
    if not different:
        frame = frame.sort("rating", descending=True, maintain_order=True)
    shown = frame.select("document", "^rating.*$", "judges")
    caption = "Each line is an interval for the true rating."
    if view.analysis.settings["opinion"]:
        caption = "Each line is where endless judges like these would put the rating."
    drawn, cut = (rows.first if different else rows.ends)(shown, "documents")
    draw = rows.dots(
        drawn, "document", "rating", "Rating", log=different and (drawn["rating_low"] > 0).all()
    )
    return Section(
        ANSWER,
        [" ".join(_ends(view, frame)), _basis(view)],
        Chart("estimates", f"The best estimates{view.on}", caption + cut, draw),
        Table(f"Estimates{view.on}", shown, name="estimates", printed=8),
    )


def _ends(view: RateView, frame: pl.DataFrame) -> Iterator[str]:
    top, bottom = distinct(frame[[0, -1]], "document").to_dicts()
    if frame.height == 1:
        yield f"{quoted(top['document'])} is rated {said(top, 'rating')}{view.on}."
    elif view.facts["different_units"]:
        yield (
            f"The {counted(frame.height, 'document')} differ by orders of magnitude, so each is"
            " estimated on a scale of its own."
        )
    elif top["rating"] == bottom["rating"]:
        yield f"All {frame.height:,} documents are rated {number(top['rating'])}{view.on}."
    else:
        tied = frame.filter(pl.col("rating") > top["rating"] - 1e-9).height - 1
        yield (
            f"{quoted(top['document'])}{f', with {tied:,} more,' if tied else ''} is rated"
            f" highest{view.on}, at {said(top, 'rating')}, and {quoted(bottom['document'])} lowest,"
            f" at {said(bottom, 'rating')}."
        )
        rivals = frame[1:].filter(pl.col("panel_high") >= top["panel_low"])
        if rivals.height and not view.facts["learnt"]:
            named = quoted(distinct(pl.concat([frame[0], rivals[0]]), "document")["document"][1])
            more = f", or one of {rivals.height - 1:,} more," if rivals.height > 2 else ""
            if rivals.height == 2:
                more = f" or {quoted(distinct(rivals, 'document')['document'][1])}"
            yield f"More judges might put {named}{more} first instead."


def _basis(view: RateView) -> str:
    if view.facts["learnt"]:
        count = view.facts["true_ratings"]
        return f"The ratings are on the truth's scale, learnt from {count:,} true ones."
    if view.analysis.settings["opinion"]:
        return "This is what judges like these think."
    return "The ranges are for the truth, allowing for mistakes that all judges share."
