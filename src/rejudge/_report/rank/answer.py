"""The order itself: what comes first, and how sure that is."""

import polars as pl

from rejudge._report.page import ANSWER, Section
from rejudge._report.panel import distinct, in_order, members
from rejudge._report.rank import figures, tables
from rejudge._report.rank.view import RankView
from rejudge._report.words import chance, joined
from rejudge._runtime.errors import counted, listed, quoted

_MOST_ORDERS, _MOST_WINNERS, _MOST_CAMPS = 3, 6, 4


def section(view: RankView) -> Section:
    """Camps, if there are any, come before the order that would hide them."""
    names = view.consensus["question"].unique(maintain_order=True)
    sureness = _first_place(view) if len(names) == 1 else _first_places(view)
    if (camps := disputed_orders(view)) is not None:
        found = [camps_finding(view, camps), *sureness]
        return Section(ANSWER, found, figures.camps(view, camps), tables.answer(view))
    if len(names) <= _MOST_ORDERS:
        found = [_order(view, name, alone=len(names) == 1) for name in names]
    else:
        found = _commonest_winners(view) if view.compares_systems else _winners(view)
    chart = figures.first_places(view) if view.compares_systems else figures.consensus(view)
    return Section(ANSWER, [*found, *sureness], chart, tables.answer(view))


def disputed_orders(view: RankView) -> pl.DataFrame | None:
    """The camps' orders in the question on which they are furthest apart."""
    if not view.facts.get("camps"):
        return None
    camps = view.tables["camps"]
    if not camps.height:
        return None
    gap = (pl.col("rank").max() - pl.col("rank").min()).over("question", "item")
    gaps = camps.select("question", gap=gap).group_by("question", maintain_order=True).mean()
    widest = gaps.sort("gap", descending=True, maintain_order=True)["question"][0]
    return distinct(camps.filter(question=widest), "item")


def camps_finding(view: RankView, orders: pl.DataFrame) -> str:
    """Each camp, by name, with its own order."""
    camps, question = view.facts["camps"], orders["question"][0]
    where = f"In {quoted(question)}, " if view.questions.height > 1 else ""
    said = [
        f"camp {camp['camp']} ({members(camp)}) says {in_order(own, 6)}"
        for camp in camps[:_MOST_CAMPS]
        if (own := orders.filter(camp=camp["camp"])).height
    ]
    direction = where + view.direction(question)
    sizes = joined([f"{camp['size']:,}" for camp in camps])
    return (
        f"The judges split into camps of {sizes}, each with its own order."
        f" {direction[0].upper()}{direction[1:]}, {'; '.join(said)}."
    )


def _order(view: RankView, question: str, *, alone: bool) -> str:
    ranked = view.consensus.filter(question=question)
    prompt = view.about.prompts.get(question)
    everyone = "Taking all judges together" if view.judges.height > 1 else "For the only judge"
    opening = everyone if alone else f"In {quoted(question)}"
    if prompt:
        opening = f"For {quoted(' '.join(prompt.split()), 160)}"
        opening += "" if alone else f" ({question})"
    if ranked["group"].n_unique() == ranked.height:
        return f"{opening}, there is no order, since no judge compared two items."
    if ranked["group"].n_unique() > 1:
        opening += ", there is no single order. In the largest group of items that were compared"
        ranked = ranked.filter(group=1)
    if ranked["rank"].n_unique() == 1:
        return f"{opening}, there is a tie between {listed(ranked['item'], ranked.height)}."
    return f"{opening}, the order {view.direction(question)} is {in_order(ranked)}."


def _linked_firsts(consensus: pl.DataFrame) -> pl.DataFrame:
    """The first items of the questions that have a single order."""
    return consensus.filter(pl.col("group").max().over("question") == 1, rank=1)


def _winners(view: RankView) -> list[str]:
    firsts = _linked_firsts(view.consensus).group_by("question", maintain_order=True).agg("item")
    if not firsts.height:
        return ["No question has a single order, since some of its items were never compared."]
    most = _MOST_WINNERS if firsts.height <= _MOST_WINNERS else _MOST_WINNERS // 2
    named = []
    for question, items in firsts.head(most).rows():
        top = view.about.ends.get(question, ("", ""))[0]
        named.append(
            f"{listed(items, most=2)}{' (tied)' * (len(items) > 1)} in {quoted(question)}"
            + (f", as {quoted(top)}" if top else "")
        )
    rest = f"; the table has {firsts.height - most:,} more" if firsts.height > most else ""
    return [f"First place goes to {'; '.join(named)}{rest}."]


def _commonest_winners(view: RankView) -> list[str]:
    wins = figures.wins(view).filter(pl.col("wins") > 0).head(3)
    if not wins.height:
        return ["No prompt has one system alone in first place."]
    (best, most), *rest = wins.rows()
    others = "".join(f", {quoted(item)} on {count:,}" for item, count in rest)
    return [
        f"Taking all judges together, {quoted(best)} comes first on {most:,} of the"
        f" {view.questions.height:,} prompts{others}."
    ]


def _first_place(view: RankView) -> list[str]:
    consensus = view.consensus
    if not view.leaders.height or consensus["probability_first"].has_nulls():
        return []
    likeliest = consensus.sort("probability_first", descending=True, maintain_order=True)
    (first, most), (rival, next_most) = likeliest.select("item", "probability_first")[:2].rows()
    said = f"{quoted(first)} is {chance(most)} likely to be first"
    if most >= view.level:
        return [f"First place is clear: {said} {view.basis}."]
    return [f"First place is open: {said} and {quoted(rival)} {chance(next_most)}, {view.basis}."]


def _first_places(view: RankView) -> list[str]:
    questions = counted(view.questions.height, view.question)
    if not view.leaders.height:
        alone = _linked_firsts(view.consensus)["question"].is_unique().sum()
        return [f"One {view.item} comes first alone in {alone:,} of the {questions}."]
    clear = view.leaders.height - view.open_leaders.height
    count = "each" if clear == view.questions.height else f"{clear:,}" if clear else "none"
    return [
        f"First place is clear in {count} of the {questions}. Clear means at least"
        f" {100 * view.level:g}% likely {view.basis}."
    ]
