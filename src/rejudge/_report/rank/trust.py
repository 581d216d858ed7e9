"""Whom to trust among the judges who ranked."""

from collections.abc import Iterator

import polars as pl

from rejudge._rankings.tables.patterns import APART, ECHO, ERRATIC, STEADY
from rejudge._report.page import TRUST, Section
from rejudge._report.panel import NEVER_DIFFER, NO_VERDICT, OPINIONS, independence
from rejudge._report.rank import figures, tables
from rejudge._report.rank.answer import camps_finding, disputed_orders
from rejudge._report.rank.view import FEWEST_PAIRS, RankView
from rejudge._report.words import percent, roughly
from rejudge._runtime.errors import listed, quoted

# What each pattern says of one judge, and of several.
_PATTERNS = {
    ECHO: ("tends to keep the order shown", "tend to keep the order shown"),
    ERRATIC: ("is erratic when asked again", "are erratic when asked again"),
    STEADY: ("holds steadily to a view of their own", "hold steadily to views of their own"),
    APART: ("often differs from the rest", "often differ from the rest"),
}
_WEIGHED_OPINIONS = "{} weighs the judges. The default method counts every opinion alike."
_NEGLIGIBLE = 0.05
_WITH_SHARED_ERROR = "independent_judges_with_shared_error"


def section(view: RankView) -> Section:
    """The verdict and the odd judges, then any who share mistakes."""
    verdict = " ".join([*_followed(view), _verdict(view), *_odd_judges(view)])
    found = [verdict, *(panel_worth(view) if view.facts.get("families") else ())]
    if view.is_board and (camps := disputed_orders(view)) is not None:
        found.insert(0, camps_finding(view, camps))
    chart = figures.judges(view)
    return Section(TRUST, found, chart, tables.judges_in_brief(view))


def _verdict(view: RankView) -> str:
    judges = view.judges
    if (scored := figures.scored_judges(view)).height:
        return _against_truth(scored, typical=not view.facts["truth_not_random"])
    if judges.height == 1:
        return "There is only one judge, and too little else to check them against."
    if view.settings["opinion"]:
        is_weighed = judges["weight"].round(9).n_unique() > 1 and not view.is_board
        return _WEIGHED_OPINIONS.format(view.settings["method"]) if is_weighed else OPINIONS
    if view.facts.get("camps"):
        return "The votes cannot say which camp is right."
    compared = judges.drop_nulls(["weight", "peer_distance"])
    if view.disagreement("peer")[0] < FEWEST_PAIRS or compared.height < 2:
        return "The judges have too few pairs in common to be compared."
    if compared.height == 2:
        return NO_VERDICT
    return (
        _by_weight(compared, is_board=view.is_board)
        if "weight_low" in judges
        else _by_agreement(compared)
    )


def _against_truth(scored: pl.DataFrame, *, typical: bool) -> str:
    least, most = scored["truth_distance"][[0, -1]]
    opening = "On the pairs with a truth" + ", which are unlike the rest" * (not typical)
    if percent(least) == percent(most):
        who = listed(scored["judge"], scored.height, most=3)
        return f"{opening}, {who} got {percent(least)} wrong; guessing gets 50% wrong."
    best, worst = (_sharing(scored, "truth_distance", value) for value in (least, most))
    return (
        f"{opening}, {best} did best, with {percent(least)} wrong, and {worst} worst, with"
        f" {percent(most)}; guessing gets 50% wrong."
    )


def _by_weight(judges: pl.DataFrame, *, is_board: bool) -> str:
    """Those whose lead or lag is surest, so that a few lucky answers do not make a best judge."""
    bounded = judges.drop_nulls(["weight_low", "weight_high"])
    if bounded.height < 2:
        return _by_agreement(judges)
    best = bounded.sort("weight_low", descending=True, maintain_order=True).row(0, named=True)
    worst = bounded.sort("weight_high", maintain_order=True).row(0, named=True)
    if best["weight_low"] <= worst["weight_high"]:
        return "No judge is clearly more reliable than another."
    if is_board:
        return (
            f"Judged by the panel itself, {quoted(best['judge'])} is more reliable than"
            f" {quoted(worst['judge'])}, though the leaderboard counts them equally."
        )
    least = (
        f"as {roughly(worst['weight'])}" if worst["weight"] >= _NEGLIGIBLE else "for almost none"
    )
    return (
        f"Judged by the panel itself, {quoted(best['judge'])} counts as {roughly(best['weight'])}"
        f" average judges, and {quoted(worst['judge'])} {least}."
    )


def _by_agreement(judges: pl.DataFrame) -> str:
    if judges["pattern"].count():
        return "The judges are compared with each other here, not with a truth."
    return "No judge clearly stands out from the rest."


def _sharing(judges: pl.DataFrame, column: str, value: float) -> str:
    """The judges who have this value, so that a name never breaks a tie."""
    names = judges.filter((pl.col(column) - value).abs() < 1e-9)["judge"]
    return listed(names, len(names), most=2)


def with_pattern(view: RankView, pattern: str) -> pl.DataFrame:
    """The judges who have it, the least trusted first.

    To be apart is no fault in a member of a camp, or in the judge who is closest to the truth.
    """
    named = view.judges.filter(pattern=pattern).reverse()
    if pattern not in (APART, STEADY):
        return named
    named = named.join(figures.scored_judges(view).head(1), "judge", "anti", maintain_order="left")
    return named.filter(pl.col("camp").is_null()) if "camp" in named else named


def _odd_judges(view: RankView) -> Iterator[str]:
    said = [
        f"{listed(named['judge'], named.height, most=2)} {words[named.height > 1]}"
        for pattern, words in _PATTERNS.items()
        if (named := with_pattern(view, pattern)).height
    ]
    if said:
        yield f"{'; '.join(said)}."


def _followed(view: RankView) -> Iterator[str]:
    learnt = view.facts.get("learnt")
    if learnt and learnt["follows"]:
        names = listed(learnt["follows"], most=3)
        how = "mostly follows" if learnt["panel_share"] < 0.5 else "gives extra weight to"
        yield f"Having learnt from the truth, the answer {how} {names}."


def panel_worth(view: RankView) -> Iterator[str]:
    """How many independent judges it is worth, and who shares mistakes."""
    facts = view.facts
    compared, differing = view.disagreement("peer")
    is_shown = facts.get("families") or compared >= FEWEST_PAIRS
    if "independent_judges" in facts and is_shown and not view.settings["opinion"]:
        if not differing and not facts["families"]:
            yield f"The judges never differ. {NEVER_DIFFER}"
            return
        worth, ceiling = facts["independent_judges"], facts.get(_WITH_SHARED_ERROR)
        yield independence(f"the {view.judges.height:,} judges", worth, facts["families"], ceiling)
