"""What to do next about a ranking."""

from collections.abc import Iterator
from itertools import islice

import polars as pl

from rejudge._rankings.tables.patterns import ECHO, ERRATIC
from rejudge._report.board.steps import VERIFY_PROMPTS, top_step
from rejudge._report.page import NEXT, Section
from rejudge._report.panel import VERIFY
from rejudge._report.rank import figures
from rejudge._report.rank.trust import with_pattern
from rejudge._report.rank.view import FEWEST_PAIRS, RankView
from rejudge._report.words import percent
from rejudge._runtime.errors import counted, listed, quoted

_MOST_STEPS = 3
_WHOLE = 200


def section(view: RankView) -> Section:
    """The few steps that matter most, in that order."""
    kinds = (_better, _camps, _unlinked, _open, _few_judges, _verify, _odd_judges)
    steps = list(islice((step for kind in kinds for step in kind(view)), _MOST_STEPS))
    return Section(NEXT, steps, figures.neighbours(view))


def _better(view: RankView) -> Iterator[str]:
    advice = view.facts.get("advice")
    # The advice is about each question's consensus, which a leaderboard does not use.
    if not advice or view.is_board:
        return
    options = {}
    if advice["learn_is_better"]:
        options["Add --learn: it"] = advice["learn_distance"]
    if advice["best_judge_is_better"]:
        who = f"{'Or use' if options else 'Use'} {quoted(advice['best_judge'], _WHOLE)} alone: that"
        options[who] = advice["best_judge_distance"]
    if options:
        said = [
            f"{who} would clearly do better, with {percent(share)} of the true pairs wrong"
            for who, share in options.items()
        ]
        yield f"{'. '.join(said)}. The whole panel gets {percent(advice['panel_distance'])} wrong."


def _camps(view: RankView) -> Iterator[str]:
    if not view.facts.get("camps"):
        return
    if view.settings["opinion"]:
        yield "Report each camp's order, since a single order would hide the split."
    elif not view.settings["learn"]:
        yield (
            "Find out why the camps differ: one may have read the task the other way round. To"
            " settle it, check a few places yourself and give them as --truth, with --learn."
        )


def _unlinked(view: RankView) -> Iterator[str]:
    split = view.questions.filter(pl.col("groups") > 1)["question"]
    if view.is_board:
        if view.tables["leaderboard"]["group"].n_unique() > 1:
            yield "Have systems of different groups compared, so that all stand in one order."
    elif len(split):
        where = f" in {listed(split, len(split), most=2)}" if view.questions.height > 1 else ""
        yield f"Have {view.item}s of different groups compared{where}, to get a single order."


def _open(view: RankView) -> Iterator[str]:
    if view.is_board:
        yield from top_step(view.tables["leaderboard"])
    elif view.compares_systems:
        yield "To learn which system is best over all prompts, add --leaderboard."
    elif "probability_first" not in view.consensus:
        method = view.settings["method"]
        yield f"{method} does not say how sure a place is; --method hierarchical does."
    elif view.facts.get("camps") and not view.settings["opinion"]:
        return
    elif view.open_leaders.height:
        yield _open_places(view)
    elif view.leaders.height:
        more = "hear more people" if view.settings["opinion"] else "rejudge next says what to ask"
        yield f"Act on first place. To firm up the lower places, {more}."


def _open_places(view: RankView) -> str:
    names = view.open_leaders["question"]
    where = f" in {listed(names, len(names), most=2)}" if view.questions.height > 1 else ""
    opening = f"Do not rely on first place{where} yet."
    leaders = view.open_leaders
    if view.is_about_truth and (leaders["panel_rank_high"] == 1).all():
        return (
            f"{opening} More judges like these would say the same, but they could all be wrong"
            " together."
        )
    (repeated, own), (compared, peers) = view.disagreement("self"), view.disagreement("peer")
    more = "Collect more rankings"
    if min(repeated, compared) >= FEWEST_PAIRS:
        more = "Ask more judges, or the same ones again"
        if own < peers / 2:
            more = "Ask new judges, since these mostly repeat themselves"
    return f"{opening} {more}: rejudge next says what to ask."


def _few_judges(view: RankView) -> Iterator[str]:
    count = view.judges.height
    if count < 3 and "accuracy" not in view.tables and not view.settings["opinion"]:
        yield f"Add judges: with {counted(count, 'judge')}, a bad one cannot be found out."


def _verify(view: RankView) -> Iterator[str]:
    if "accuracy" in view.tables or view.settings["opinion"] or view.facts.get("camps"):
        return
    if view.is_board:
        yield VERIFY_PROMPTS
        return
    sample = "a random sample of prompts" if view.compares_systems else "a few orders"
    yield f"{VERIFY.format(sample)} For a matter of taste, add --opinion."


def _odd_judges(view: RankView) -> Iterator[str]:
    erratic = "Retrain or replace {}."
    if view.is_board:
        erratic = "Check the order without {}: add --where judge!=NAME."
    said = [
        step.format(listed(named["judge"], named.height, most=2))
        for pattern, step in (
            (ERRATIC, erratic),
            (ECHO, "Keep shuffling the order shown, above all for {}."),
        )
        if (named := with_pattern(view, pattern)).height
    ]
    if said:
        yield " ".join(said)
