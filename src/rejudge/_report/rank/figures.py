"""The report's charts. Each draws a bounded number of marks, whatever the size of the data."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import polars as pl

from rejudge._data.analysis import Analysis, Tables
from rejudge._rankings.tables.consensus import LONGEST_IN_FULL, NEIGHBOURS
from rejudge._report import charts
from rejudge._report.page import Chart
from rejudge._report.rank.panel import by_trust
from rejudge._runtime.text import printable

_MOST_ROWS = 30
_MOST_PANELS = 12
_MOST_PANEL_ROWS = 12
_MOST_IN_GRID = 20
_MOST_POINTS = 600
_MOST_LABELS = 12
_SPREAD = "In standard deviations of the items"


def figures(analysis: Analysis) -> list[Chart]:
    tables = analysis.tables
    found = [*_leaderboard(tables), _consensus(tables), *_precedence(tables)]
    found += [*_judges(tables), *_agreement(tables)]
    if "accuracy" in tables:
        found += _methods(tables)
    if "repeats" in tables:
        found += _repeats(tables)
    return found


def _leaderboard(tables: Tables) -> Iterator[Chart]:
    if "leaderboard" in tables:
        board = tables["leaderboard"]
        yield Chart(
            "leaderboard",
            "The leaderboard",
            "Intervals take the questions as the sample. Neighbours can differ although their"
            " intervals overlap; the table tests each pair." + _first(board, _MOST_ROWS, "items"),
            _rows(board.head(_MOST_ROWS), "item", "score", "Chance of beating a rival", "%"),
        )


def _consensus(tables: Tables) -> Chart:
    consensus, questions = tables["consensus"], tables["questions"]
    modelled = "rank_low" in consensus.columns
    value, title = ("rank", "Rank") if modelled else ("score", "Score")
    caption = "Each item's rank, with its interval." if modelled else "Higher scores come first."
    if questions.height == 1:
        build = _rows(consensus.head(_MOST_ROWS), "item", value, title)
        caption += _first(consensus, _MOST_ROWS, "items")
        return Chart("consensus", "The consensus order", caption, build)
    most = _MOST_PANELS if questions.height <= _MOST_PANELS else _MOST_PANELS // 3
    names = questions["question"].head(most)
    caption += _first(questions, most, "questions")
    if (questions["items"].head(most) > _MOST_PANEL_ROWS).any():
        caption += f" At most the top {_MOST_PANEL_ROWS} items of each are shown."

    def panels() -> Any:
        import altair as alt

        def panel(name: str) -> Any:
            rows = consensus.filter(question=name).head(_MOST_PANEL_ROWS)
            heading = alt.Title(printable(name), limit=400, fontSize=13, anchor="start")
            chart = _rows(rows, "item", value, title)()
            return chart.properties(width=220, height=alt.Step(17), title=heading)

        return alt.concat(*map(panel, names), columns=2)

    return Chart("consensus", "The consensus order", caption, panels)


def _precedence(tables: Tables) -> Iterator[Chart]:
    if "precedence" not in tables or tables["questions"].height > 1:
        return
    consensus = tables["consensus"]
    # A long list has pairs of near neighbours only, and those of its first few items are all there.
    items = consensus["item"].head(
        _MOST_IN_GRID if consensus.height <= LONGEST_IN_FULL else NEIGHBOURS + 1
    )
    pairs = tables["precedence"].select("item", "other", "probability")
    mirrored = pairs.select(item="other", other="item", probability=1 - pl.col("probability"))
    even = pl.DataFrame({"item": items, "other": items, "probability": 0.5})
    grid = even.select("item").join(even.select("other"), how="cross", maintain_order="left_right")
    known = pl.concat([pairs, mirrored, even])
    grid = grid.join(known, ["item", "other"], "left", maintain_order="left")
    if len(items) > 2:
        yield Chart(
            "precedence",
            "Which item comes before which",
            "The probability that the row's item comes before the column's. Pale cells are open."
            + _first(consensus, len(items), "items"),
            partial(
                charts.heatmap,
                grid,
                x="other",
                y="item",
                value="probability",
                title="Probability",
                domain=(0, 1),
                scheme="redblue",
            ),
        )


def _judges(tables: Tables) -> Iterator[Chart]:
    judges = by_trust(tables["judges"])
    weighed = judges.drop_nulls("peer_distance").filter(pl.col("weight") > 0)
    shown, cut = _ends(weighed, "judges with the most weight")
    if shown["weight"].n_unique() > 1:
        yield Chart(
            "weights",
            "Whom the method trusts",
            f"How much each judge counts in the consensus.{cut}",
            _rows(shown, "judge", "weight", "Weight", log=True),
        )
    if _has(judges, "bias"):
        shown, cut = _ends(judges.drop_nulls("bias"), "judges with the most weight")
        parts = _stacked(shown, "judge", ["noise", "bias"])
        yield Chart(
            "noise",
            "Noise and bias",
            "Noise is fresh in each answer, so repeats average it out. Bias is a judge's own stable"
            f" view, which only other judges can offset.{cut}",
            _rows(parts, "judge", "value", _SPREAD, by="part", zero=True),
        )
    if _has(judges, "position_bias"):
        pulled = judges.drop_nulls("position_bias").sort("position_bias", descending=True)
        pulled, cut = _ends(pulled, "judges who most favour early items")
        yield Chart(
            "position_bias",
            "Position bias",
            f"What an item gains from being shown first rather than last.{cut}",
            _rows(pulled, "judge", "position_bias", _SPREAD, zero=True),
        )
    placed = judges.drop_nulls(["self_distance", "peer_distance"])
    if placed.height > 1:
        yield _patterns(placed)


def _patterns(judges: pl.DataFrame) -> Chart:
    shown, cut = _sample(judges, "judges")
    shown = shown.sort("pattern", maintain_order=True).select(
        "judge", "self_distance", "peer_distance", pl.col("pattern").fill_null("no pattern")
    )
    return Chart(
        "patterns",
        "Erratic, or steady but apart",
        "Erratic judges lie to the right. A judge at the upper left repeats themselves and still"
        f" differs from the rest.{cut}",
        partial(
            charts.points,
            shown,
            x="self_distance",
            y="peer_distance",
            x_title="Share of pairs changed between repeats",
            y_title="Share of pairs against other judges",
            colour="pattern",
            label="judge" if shown.height <= _MOST_LABELS else None,
        ),
    )


def _agreement(tables: Tables) -> Iterator[Chart]:
    questions = tables["questions"].drop_nulls("kendall_w")
    if questions.height > 1:
        ordered = questions.sort("kendall_w", descending=True, maintain_order=True)
        shown, cut = _ends(ordered, "questions with the most agreement")
        yield Chart(
            "agreement",
            "Where the judges agree",
            f"Kendall's W is 1 when all judges give the same order.{cut}",
            _rows(shown, "question", "kendall_w", "Kendall's W", domain=(0, 1)),
        )


def _methods(tables: Tables) -> Iterator[Chart]:
    accuracy = tables["accuracy"].drop_nulls("share").sort("share", maintain_order=True)
    if not accuracy.height:
        return
    yield Chart(
        "accuracy",
        "Each method, and the average judge, against the truth",
        "Lower is better. Methods can differ although their intervals overlap, since they face the"
        " same questions; the table's excess tests that.",
        _rows(accuracy, "method", "share", "Pairs reversed", "%", zero=True),
    )
    questions = tables["methods"].select("question").unique(maintain_order=True)
    if questions.height > 1:
        most = _MOST_PANELS if questions.height <= _MOST_PANELS else _MOST_PANELS // 2
        shown = tables["methods"].join(questions.head(most), "question", maintain_order="left")
        shown = shown.with_columns(pl.col("^distance.*$") / pl.col("pairs"))
        yield Chart(
            "methods",
            "The same, by question",
            "Lower is better." + _first(questions, most, "questions"),
            _rows(shown, "question", "distance", "Pairs reversed", "%", by="method", zero=True),
        )


def _repeats(tables: Tables) -> Iterator[Chart]:
    errors = tables["repeats"]
    # The first row is for all questions, and says everything if there is just one.
    shown = errors.head(1 if errors.height == 2 else _MOST_PANELS + 1)
    named = pl.col("question").fill_null("All questions")
    cut = _first(errors[1:], _MOST_PANELS, "questions")
    stacked = _stacked(shown.with_columns(named), "question", ["first", "second", "combined"])
    yield Chart(
        "repeats",
        "What a second answer is worth",
        f"A judge's first and second answer, and the two combined by Borda's count.{cut}",
        _rows(stacked, "question", "value", "Pairs reversed", by="part"),
    )
    answers, sampled = _sample(tables["answers"], "pairs of answers")
    yield Chart(
        "answers",
        "Self-disagreement against error",
        "Each judge on each question. If consistency shows accuracy, the points rise to the"
        f" right.{sampled}",
        partial(
            charts.points,
            answers.unpivot(["first", "second"], index="self_distance", variable_name="answer"),
            x="self_distance",
            y="value",
            x_title="Share of pairs changed between the two answers",
            y_title="Share of pairs against the truth",
            colour="answer",
            zero=True,
        ),
    )
    each = tables["consistency"].head(2 * shown.height).with_columns(named)
    each = each.drop_nulls("correlation_low")
    if shown.height > 1 and each.height > 2:
        yield Chart(
            "consistency",
            "The same, by question",
            f"The correlation of self-disagreement with the error of each answer.{cut}",
            _rows(each, "question", "correlation", "Correlation", by="answer", domain=(-1, 1)),
        )


def _rows(
    frame: pl.DataFrame,
    label: str,
    value: str,
    title: str,
    number_format: str | None = None,
    *,
    by: str | None = None,
    **scale: Any,
) -> partial[Any]:
    """A chart of dots with intervals, to be built later from only the columns that it draws."""
    drawn = frame.select(label, f"^{value}(_low|_high)?$", *filter(None, [by]))
    options = {"title": title, "colour": by, "number_format": number_format, **scale}
    return partial(charts.intervals, drawn, label=label, value=value, **options)


def _stacked(frame: pl.DataFrame, label: str, parts: list[str]) -> pl.DataFrame:
    """A row for each label and part, with the part's estimate as `value`."""
    ends = ("", "_low", "_high")
    return pl.concat(
        frame.select(label, part=pl.lit(part), **{f"value{end}": part + end for end in ends})
        for part in parts
    )


def _has(frame: pl.DataFrame, column: str) -> bool:
    return column in frame.columns and frame[column].count() > 0


def _first(frame: pl.DataFrame, most: int, things: str) -> str:
    return f" The first {most} of {frame.height:,} {things}." if frame.height > most else ""


def _ends(frame: pl.DataFrame, first: str) -> tuple[pl.DataFrame, str]:
    """The rows at both ends, and the sentence that says so."""
    if frame.height <= _MOST_ROWS:
        return frame, ""
    each = _MOST_ROWS // 3
    cut = f" Of {frame.height:,}, the {each} {first} and the {each} at the other end."
    return pl.concat([frame.head(each), frame.tail(each)]), cut


def _sample(frame: pl.DataFrame, things: str) -> tuple[pl.DataFrame, str]:
    if frame.height <= _MOST_POINTS:
        return frame, ""
    cut = f" A random {_MOST_POINTS} of {frame.height:,} {things}."
    return frame.sample(_MOST_POINTS, seed=0), cut
