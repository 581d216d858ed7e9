"""The findings on the order itself: what comes first, and how sure that is."""

import polars as pl

from rejudge._data.analysis import Analysis
from rejudge._report.words import estimate, percent
from rejudge._runtime.errors import counted, listed, quoted

_MOST_NAMED = 10
_MOST_ORDERS = 3
_MOST_WINNERS = 6
_MOST_LEADS = 4


def findings(analysis: Analysis) -> list[str]:
    if "leaderboard" in analysis.tables:
        board = analysis.tables["leaderboard"]
        found = [_order(board, "Over all questions"), *_leader(board), *_leads(board)]
        return found + _search(analysis)
    consensus = analysis.tables["consensus"]
    questions = analysis.tables["questions"]["question"]
    if len(questions) == 1:
        found = [_order(consensus, "Taking all judges together"), *_first_place(analysis)]
    elif len(questions) <= _MOST_ORDERS:
        found = [_order(consensus.filter(question=q), f"In {quoted(q)}") for q in questions]
        found.append(_first_places(analysis))
    else:
        found = [*_winners(consensus), _first_places(analysis)]
    return found + _precision(analysis) + _search(analysis)


def _search(analysis: Analysis) -> list[str]:
    """How a sampler or a solver fared. Where it fell short, a warning gives the details."""
    found = analysis.diagnostics
    if "optimal" in found:
        if found["optimal"]:
            return ["No order is closer to the judges' rankings: the search proved it."]
        return [f"The search stopped early, within {percent(found['gap'])} of the best order."]
    if found.get("r_hat") is None or found.get("ess") is None:
        return []
    return [
        f"The sampler {'converged' if found['converged'] else 'did not converge'}: R-hat is at most"
        f" {found['r_hat']:.3f}, and the effective sample size at least {found['ess']:,.0f}."
    ]


def _order(ranked: pl.DataFrame, opening: str) -> str:
    if ranked["group"].n_unique() == ranked.height:
        return f"{opening}, there is no order, since no judge compared two items."
    if ranked["group"].n_unique() > 1:
        opening += ", there is no single order. In the largest group of items that were compared"
        ranked = ranked.filter(group=1)
    if ranked["rank"].n_unique() == 1:
        return f"{opening}, there is a tie between {listed(ranked['item'], ranked.height)}."
    shown = ranked.head(_MOST_NAMED).group_by("rank", maintain_order=True).agg("item")
    order = " > ".join(" = ".join(quoted(item, 40) for item in tied) for tied in shown["item"])
    rest = f", then {ranked.height - _MOST_NAMED:,} more" if ranked.height > _MOST_NAMED else ""
    return f"{opening}, the order is {order}{rest}."


def _winners(consensus: pl.DataFrame) -> list[str]:
    firsts = _linked_firsts(consensus).group_by("question", maintain_order=True).agg("item")
    if not firsts.height:
        return []
    most = _MOST_WINNERS if firsts.height <= _MOST_WINNERS else _MOST_WINNERS // 2
    named = [
        f"{listed(items, most=2)}{' (tied)' if len(items) > 1 else ''} in {quoted(question, 40)}"
        for question, items in firsts.head(most).rows()
    ]
    rest = f"; the consensus has {firsts.height - most:,} more" if firsts.height > most else ""
    return [f"First place goes to {'; '.join(named)}{rest}."]


def _linked_firsts(consensus: pl.DataFrame) -> pl.DataFrame:
    """The first items of the questions that have a single order."""
    return consensus.filter(pl.col("group").max().over("question") == 1, rank=1)


def _first_place(analysis: Analysis) -> list[str]:
    consensus, level = analysis.tables["consensus"], analysis.settings["level"]
    if "probability_first" not in consensus.columns or consensus.height == 1:
        return []
    if consensus["probability_first"].has_nulls():
        return []
    first = consensus.row(0, named=True)
    chance = f"{quoted(first['item'])} is first with {_chance(first['probability_first'])}"
    if first["probability_first"] >= level:
        return [f"First place is clear: {chance}."]
    rival = consensus[1:].sort("probability_first", descending=True, maintain_order=True)
    return [
        f"First place is open: {chance}, and {quoted(rival['item'][0])} with"
        f" {percent(rival['probability_first'][0])}."
    ]


def _first_places(analysis: Analysis) -> str:
    consensus, level = analysis.tables["consensus"], analysis.settings["level"]
    firsts = consensus.filter(rank=1)
    questions = firsts["question"].n_unique()
    if "probability_first" not in firsts.columns or firsts["probability_first"].is_null().all():
        alone = _linked_firsts(consensus)["question"].is_unique().sum()
        return f"One item comes first alone in {alone:,} of the {questions:,} questions."
    best = firsts.drop_nulls("probability_first").sort("probability_first", maintain_order=True)
    best = best.unique("question", keep="last", maintain_order=True)
    clear = (best["probability_first"] >= level).sum()
    sentence = f"First place is clear, at least {100 * level:g}% likely, in"
    if clear == questions:
        return f"{sentence} each of the {questions:,} questions."
    sentence += f" {clear:,} of the {questions:,} questions."
    if not clear:
        sentence = f"In none of {questions:,} questions is first place {100 * level:g}% sure."
    least = best.row(0, named=True)
    if least["probability_first"] >= level:
        return f"{sentence} In the rest, some items were never compared."
    return (
        f"{sentence} The most open is {quoted(least['question'])}, where {quoted(least['item'])}"
        f" is first with {_chance(least['probability_first'])}."
    )


def _precision(analysis: Analysis) -> list[str]:
    consensus, level = analysis.tables["consensus"], analysis.settings["level"]
    method = analysis.settings["method"]
    if "rank_low" not in consensus.columns:
        return [f"{method} does not say how sure a place is; --method hierarchical does."]
    width = (consensus["rank_high"] - consensus["rank_low"] + 1).sort()[consensus.height // 2]
    if consensus["rank_high"].max() == 1:
        return []
    if width == 1:
        return [f"At least half of the items are {100 * level:g}% sure of their exact place."]
    return [f"A typical item could stand in any of {width:,} places ({100 * level:g}% interval)."]


def _leader(board: pl.DataFrame) -> list[str]:
    top = board.row(0, named=True)
    if top["probability_first"] is None or board["rank"][1] == 1:
        return []
    wins = estimate(top["score"], top["score_low"], top["score_high"], as_percent=True)
    rival = "its rival" if board.height == 2 else "a rival picked at random"
    return [
        f"{quoted(top['item'])} is the best with {_chance(top['probability_first'])}. On a new"
        f" question, its chance of beating {rival} is {wins}."
    ]


def _leads(board: pl.DataFrame) -> list[str]:
    pairs = board.with_columns(next=pl.col("item").shift(-1)).drop_nulls("clear_lead")
    clear = pairs.filter("clear_lead")
    if not pairs.height:
        return []
    if not clear.height:
        return ["No item is clearly ahead of the next: other questions could reverse them."]
    if clear.height == pairs.height:
        return ["Every item is clearly ahead of the next."]
    leads = [
        f"{quoted(item, 40)} over {quoted(other, 40)}"
        for item, other in clear.head(_MOST_LEADS).select("item", "next").rows()
    ]
    rest = f", and {clear.height - _MOST_LEADS:,} more" if clear.height > _MOST_LEADS else ""
    return [
        f"Of {counted(pairs.height, 'pair')} of neighbours, {clear.height:,} really"
        f" {'differs' if clear.height == 1 else 'differ'}: {', '.join(leads)}{rest}. Other"
        " questions could reverse the rest."
    ]


def _chance(probability: float) -> str:
    """Probabilities come from draws, which cannot show that anything is certain."""
    return f"a probability of {'over 99.9%' if probability > 0.999 else percent(probability)}"
