"""The report's charts. Each draws a bounded number of marks, whatever the size of the data."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import polars as pl

from rejudge._rankings.tables.consensus import LONGEST_IN_FULL, NEIGHBOURS
from rejudge._report import charts
from rejudge._report.charts.rows import dots, ends, first
from rejudge._report.page import Chart
from rejudge._report.rank.view import FEWEST_PAIRS, RankView

_MOST_PANELS, _MOST_PANEL_ROWS = 3, 10
_MOST_DOUBTS = 10
_MOST_IN_GRID = 14
_MOST_POINTS, _MOST_LABELS = 400, 12
_SPREAD = "Size, where 1 is the usual spread of the items"
_SHARE: dict[str, Any] = {"number_format": "%", "zero": True}


def consensus(view: RankView) -> Chart:
    """The order of the only question, or of the first few."""
    ranked, modelled = view.consensus, "rank_low" in view.consensus
    value = "rank" if modelled else "score"
    caption = "Higher scores come first."
    if modelled:
        caption = f"Each line spans the places that are likely {view.basis}."

    def order(rows: pl.DataFrame) -> Any:
        top = view.about.ends.get(rows["question"][0], ("", ""))[0]
        title = f"Place: 1 is {top or 'first'}" if modelled else "Score"
        return dots(rows, "item", value, title)()

    if view.questions.height == 1:
        shown, cut = first(ranked, f"{view.item}s")
        return Chart("consensus", "The order", caption + cut, partial(order, shown))
    questions, cut = first(view.questions, f"{view.question}s", _MOST_PANELS)
    if (questions["items"] > _MOST_PANEL_ROWS).any():
        cut += f" Each shows its top {_MOST_PANEL_ROWS}."

    def panels() -> Any:
        names = ranked["question"].unique(maintain_order=True).head(_MOST_PANELS)
        return charts.stacked(
            {name: order(ranked.filter(question=name).head(_MOST_PANEL_ROWS)) for name in names}
        )

    return Chart("consensus", f"The order in each {view.question}", caption + cut, panels)


def camps(view: RankView, orders: pl.DataFrame) -> Chart:
    """The place that each camp gives each item of one question."""
    items, cut = first(orders.select("item").unique(maintain_order=True), f"{view.item}s", 12)
    shown = items.join(orders, "item", maintain_order="left_right").with_columns(
        camp=pl.format("Camp {}: {} judges", "camp", "judges")
    )
    build = dots(shown, "item", "rank", "Place: 1 is first", colour="camp")
    return Chart("camps", "Each camp's order", f"Dots far apart are in dispute.{cut}", build)


def wins(view: RankView) -> pl.DataFrame:
    """By item: the questions in which it alone is first, the most first."""
    is_first = pl.col("rank") == 1
    alone = view.consensus.with_columns(wins=is_first & (is_first.sum().over("question") == 1))
    counts = alone.group_by("item", maintain_order=True).agg(pl.col("wins").sum().cast(pl.Int64))
    return counts.sort("wins", descending=True, maintain_order=True)


def first_places(view: RankView) -> Chart:
    """How often each system wins a prompt."""
    shown, cut = first(wins(view), "systems")
    build = dots(shown, "item", "wins", "Prompts on which it comes first", zero=True)
    return Chart("first_places", "First places", f"A shared first place is left out.{cut}", build)


def scored_judges(view: RankView) -> pl.DataFrame:
    """Those with enough pairs that have a truth, the best first."""
    if "truth_pairs" not in view.judges:
        return view.judges.clear()
    enough = view.judges.filter(pl.col("truth_pairs") >= FEWEST_PAIRS)
    return enough.sort("truth_distance", maintain_order=True)


def judges(view: RankView) -> Chart | None:
    """By the truth if there is one, then by any weights that the answer uses, then by agreement."""
    if (scored := scored_judges(view)).height:
        shown, cut = ends(scored, "judges")
        build = dots(shown, "judge", "truth_distance", "Pairs wrong", reference=0.5, **_SHARE)
        caption = f"Further left is better. The dashed line is guessing.{cut}"
        return Chart("judges", "Each judge against the truth", caption, build)
    if not view.can_weigh:
        return _steadiness(view)
    compared = view.judges.drop_nulls("peer_distance")
    shown, cut = ends(compared.sort("peer_distance", maintain_order=True), "judges")
    title = "Pairs that go against other judges"
    build = dots(shown, "judge", "peer_distance", title, reference=0.5, **_SHARE)
    caption = f"Further left is closer to the rest. The dashed line is guessing.{cut}"
    return next(_weights(view), Chart("judges", "Each judge against the rest", caption, build))


def _steadiness(view: RankView) -> Chart | None:
    """What is left to show of judges who cannot be set against each other."""
    if view.disagreement("self")[0] < FEWEST_PAIRS:
        return None
    repeated = view.judges.drop_nulls("self_distance").sort("self_distance", maintain_order=True)
    shown, cut = ends(repeated, "judges")
    title = "Pairs changed when asked again"
    build = dots(shown, "judge", "self_distance", title, reference=0.5, **_SHARE)
    caption = (
        f"Further left is steadier, which need not be right. The dashed line is guessing.{cut}"
    )
    return Chart("judges", "Each judge against themselves", caption, build)


def neighbours(view: RankView) -> Chart | None:
    """Where more judgments would help: neighbours in one order, or the questions' first places."""
    if view.is_board:
        return _neighbours_on_board(view)
    if view.questions.height == 1:
        return _neighbours(view)
    if not view.leaders.height:
        return None
    least_sure = view.leaders.sort("probability_first", maintain_order=True)
    shown, cut = first(least_sure, f"{view.question}s", _MOST_DOUBTS)
    title = "Chance that the leader is first"
    return Chart(
        "neighbours",
        "Where first place is least sure",
        f"Left of the dashed line, first place is still open.{cut}",
        dots(shown, "question", "probability_first", title, reference=view.level, **_SHARE),
    )


def _adjacent(ranked: pl.DataFrame, pairs: pl.DataFrame) -> tuple[pl.DataFrame, str]:
    """The rows of `pairs` that hold an item and the next, each with a `pair` to name it."""
    steps = ranked.select("item", other=pl.col("item").shift(-1)).head(-1)
    steps, cut = first(steps, "pairs", _MOST_DOUBTS)
    shown = steps.join(pairs, ["item", "other"], maintain_order="left")
    short = charts.fitted([*shown["item"], *shown["other"]], charts.WIDTH / 2 - 25)
    names = [pl.col(name).replace(short) for name in ("item", "other")]
    return shown.with_columns(pair=pl.format("{} over {}", *names)), cut


def _neighbours(view: RankView) -> Chart | None:
    if "precedence" not in view.tables:
        return None
    pairs = view.tables["precedence"].drop_nulls("probability")
    shown, cut = _adjacent(view.tables["consensus"], pairs)
    title = "Chance that this is the right way round"
    build = dots(shown, "pair", "probability", title, reference=view.level, **_SHARE)
    caption = f"Pairs left of the dashed line are still open.{cut}"
    return Chart("neighbours", "How sure each step is", caption, build) if shown.height else None


def _neighbours_on_board(view: RankView) -> Chart | None:
    pairs = view.tables["differences"].drop_nulls("difference")
    shown, cut = _adjacent(view.tables["leaderboard"], pairs)
    build = dots(shown, "pair", "difference", "Lead in score", reference=0, number_format="%")
    caption = f"Where a line crosses the dashed one, more prompts could reverse the pair.{cut}"
    title = "Each system's lead over the next"
    return Chart("neighbours", title, caption, build) if len(shown) else None


def further_charts(view: RankView) -> list[Chart]:
    """Those that the data allow. A leaderboard does without the order in each prompt."""
    found = [] if view.is_board else [consensus(view), *_precedence(view)]
    kinds = (_weights, _errors, _patterns, _agreement, _methods, _repeats)
    return found + [chart for kind in kinds for chart in kind(view)]


def _precedence(view: RankView) -> Iterator[Chart]:
    if "precedence" not in view.tables or view.questions.height > 1:
        return
    ranked = view.tables["consensus"]
    # A long list has pairs of near neighbours only, and those of its first few items are all there.
    most = _MOST_IN_GRID if ranked.height <= LONGEST_IN_FULL else min(_MOST_IN_GRID, NEIGHBOURS + 1)
    shown, cut = first(ranked, "items", most)
    pairs = view.tables["precedence"].select("item", "other", "probability")
    mirrored = pairs.select(item="other", other="item", probability=1 - pl.col("probability"))
    even = shown.select("item", other="item", probability=0.5)
    grid = even.select("item").join(even.select("other"), how="cross", maintain_order="left_right")
    known = pl.concat([pairs, mirrored, even])
    grid = grid.join(known, ["item", "other"], "left", maintain_order="left")
    if shown.height > 2:
        shading: dict[str, Any] = {"title": "Chance", "domain": (0, 1), "scheme": "redblue"}
        yield Chart(
            "precedence",
            "Which item comes before which",
            f"The chance that the row's item comes before the column's. Pale cells are open.{cut}",
            partial(charts.heatmap, grid, x="other", y="item", value="probability", **shading),
        )


def _weights(view: RankView) -> Iterator[Chart]:
    weighed = view.judges.drop_nulls(["weight", "peer_distance"])
    if view.can_weigh and not view.is_board and weighed["weight"].round(9).n_unique() > 1:
        shown, cut = ends(weighed, "judges")
        yield Chart(
            "weights",
            "How much each judge counts",
            f"The dashed line is the average judge.{cut}",
            dots(shown, "judge", "weight", "Counts as this many judges", zero=True, reference=1),
        )


def _errors(view: RankView) -> Iterator[Chart]:
    judged = view.judges
    if "bias" in judged and judged["bias"].count():
        shown, cut = ends(judged.drop_nulls("bias"), "judges", 12)
        parts = _stacked(shown, "judge", ["noise", "bias"])
        yield Chart(
            "noise",
            "Noise and bias",
            "Noise is fresh in each answer, so repeats average it out. Bias is a judge's own stable"
            f" view, which only other judges can offset.{cut}",
            dots(parts, "judge", "value", _SPREAD, colour="part", zero=True),
        )
    if "position_bias" in judged and judged["position_bias"].count():
        pulled = judged.drop_nulls("position_bias").sort("position_bias", descending=True)
        shown, cut = ends(pulled, "judges")
        yield Chart(
            "position_bias",
            "Position bias",
            f"What being shown first, rather than last, is worth with each judge.{cut}",
            dots(shown, "judge", "position_bias", _SPREAD, reference=0),
        )


def _patterns(view: RankView) -> Iterator[Chart]:
    shown, cut = _sample(view.judges.drop_nulls(["self_distance", "peer_distance"]), "judges")
    if shown.height < 2:
        return
    shown = shown.sort("pattern", maintain_order=True).select(
        "judge", "self_distance", "peer_distance", pl.col("pattern").fill_null("no pattern")
    )
    yield Chart(
        "patterns",
        "Each judge against themselves and the rest",
        "Erratic judges lie to the right. A judge at the left repeats themselves, and should lie"
        f" low unless they have a view of their own.{cut}",
        partial(
            charts.points,
            shown,
            x="self_distance",
            y="peer_distance",
            x_title="Pairs changed when asked again",
            y_title="Pairs that go against other judges",
            colour="pattern",
            label="judge" if shown.height <= _MOST_LABELS else None,
            zero=True,
            x_format="%",
            y_format="%",
        ),
    )


def _agreement(view: RankView) -> Iterator[Chart]:
    questions = view.questions.filter(pl.col("peer_pairs") >= FEWEST_PAIRS)
    if questions.height > 1:
        shown, cut = ends(questions.sort("peer_distance", maintain_order=True), f"{view.question}s")
        title = "Pairs on which two judges differ"
        yield Chart(
            "agreement",
            "Where the judges agree",
            f"The dashed line is guessing.{cut}",
            dots(shown, "question", "peer_distance", title, reference=0.5, **_SHARE),
        )


def _methods(view: RankView) -> Iterator[Chart]:
    if "accuracy" not in view.tables:
        return
    accuracy = view.tables["accuracy"].drop_nulls("share").sort("share", maintain_order=True)
    if not accuracy.height:
        return
    yield Chart(
        "accuracy",
        "Each method, and the average judge, against the truth",
        "Further left is better. Methods can differ although their lines overlap, since they face"
        f" the same {view.question}s; the table's excess tests that.",
        dots(accuracy, "method", "share", "Pairs wrong", **_SHARE),
    )
    methods = view.tables["methods"]
    questions, cut = first(methods.select("question").unique(maintain_order=True), "questions", 6)
    if questions.height > 1 and not view.compares_systems:
        shown = methods.join(questions, "question", maintain_order="left")
        shown = shown.with_columns(pl.col("^distance.*$") / pl.col("pairs"))
        build = dots(shown, "question", "distance", "Pairs wrong", colour="method", **_SHARE)
        yield Chart("methods", "Each method, by question", f"Further left is better.{cut}", build)


def _repeats(view: RankView) -> Iterator[Chart]:
    if "repeats" not in view.tables:
        return
    errors = view.tables["repeats"]
    # The first row is for all questions, and says everything if there is just one.
    each, cut = first(errors[1:], f"{view.question}s", 5)
    shown = pl.concat([errors[:1], each]) if each.height > 1 else errors[:1]
    named = pl.col("question").fill_null(f"All {view.question}s")
    stacked = _stacked(shown.with_columns(named), "question", ["first", "second", "combined"])
    yield Chart(
        "repeats",
        "What a second answer is worth",
        f"A judge's first and second answer, and the average of the two.{cut}",
        dots(stacked, "question", "value", "Pairs wrong", colour="part"),
    )
    answers, sampled = _sample(view.tables["answers"], "pairs of answers")
    yield Chart(
        "answers",
        "Self-disagreement against error",
        f"Each judge on each {view.question}. If consistency shows accuracy, the points rise to the"
        f" right.{sampled}",
        partial(
            charts.points,
            answers.unpivot(["first", "second"], index="self_distance", variable_name="answer"),
            x="self_distance",
            y="value",
            x_title="Pairs changed when asked again",
            y_title="Pairs wrong",
            colour="answer",
            zero=True,
            x_format="%",
            y_format="%",
        ),
    )
    linked = view.tables["consistency"].head(2 * shown.height).with_columns(named)
    linked = linked.drop_nulls("correlation_low")
    if linked.height > 2:
        yield Chart(
            "consistency",
            f"Self-disagreement against error, by {view.question}",
            f"Right of zero, consistent judges are more accurate.{cut}",
            dots(linked, "question", "correlation", "Correlation", colour="answer", reference=0),
        )


def _stacked(frame: pl.DataFrame, label: str, parts: list[str]) -> pl.DataFrame:
    """A row for each label and part, with the part's estimate as `value`."""
    suffixes = ("", "_low", "_high")
    return pl.concat(
        frame.select(label, part=pl.lit(part), **{f"value{end}": part + end for end in suffixes})
        for part in parts
    )


def _sample(frame: pl.DataFrame, things: str) -> tuple[pl.DataFrame, str]:
    if frame.height <= _MOST_POINTS:
        return frame, ""
    cut = f" A random {_MOST_POINTS} of {frame.height:,} {things}."
    return frame.sample(_MOST_POINTS, seed=0), cut
