"""The further findings: agreement, the judges' patterns, the fit, and scores against a truth."""

from collections.abc import Iterator

import polars as pl

from rejudge._rankings.tables.accuracy import AVERAGE_JUDGE
from rejudge._rankings.tables.patterns import APART, ERRATIC, STEADY
from rejudge._report.rank.trust import panel_worth, with_pattern
from rejudge._report.rank.view import FEWEST_PAIRS, RankView
from rejudge._report.words import estimate, number, percent
from rejudge._runtime.errors import counted, listed

_LEAST_SHORTFALL = 0.1
# A judge who changes at most this share of pairs between repeats is consistent.
_CONSISTENT = 0.1
# Two shares of pairs that lie closer than this are about the same.
_ALIKE = 0.05


def findings(view: RankView) -> list[str]:
    """Those that the data allow."""
    kinds = (_agreement, _worth, _separation, _patterns, _precision, _scores, _search)
    return [sentence for kind in kinds for sentence in kind(view)]


def _agreement(view: RankView) -> Iterator[str]:
    (compared, peers), (repeated, own) = view.disagreement("peer"), view.disagreement("self")
    said = []
    if compared >= FEWEST_PAIRS:
        said.append(
            f"Two judges who see the same pair disagree {percent(peers)} of the time, where"
            " guessing gives 50%."
        )
    elif compared:
        pairs = counted(max(round(compared), 1), "pair")
        said.append(f"Two judges saw the same pair too rarely to measure agreement: {pairs}.")
    is_one_order = view.questions.height == 1 and not view.facts.get("camps")
    p_value = view.questions["p_value"][0] if is_one_order else None
    if compared >= FEWEST_PAIRS and p_value is not None and p_value > 1 - view.level:
        said.append("Judges who guess could agree as much as these.")
    if repeated >= FEWEST_PAIRS:
        said.append(f"Asked again, a judge changes {percent(own)} of their pairs.")
    if said:
        yield " ".join(said)


def _worth(view: RankView) -> Iterator[str]:
    if not view.facts.get("families"):
        yield from panel_worth(view)


def _separation(view: RankView) -> Iterator[str]:
    if view.is_board or "separation_reliability" not in view.questions:
        return
    enough = view.questions.filter(pl.col("rankings") >= FEWEST_PAIRS)
    values = enough["separation_reliability"].drop_nulls().sort()
    if len(values):
        span = " to ".join(dict.fromkeys(f"{value:.2f}" for value in values[[0, -1]]))
        yield f"Scale separation reliability is {span}."


def _patterns(view: RankView) -> Iterator[str]:
    """Each number stands beside that of the other judges, which is what makes it odd."""
    for pattern in (STEADY, ERRATIC, APART):
        named = with_pattern(view, pattern)
        rest = view.judges.join(named, "judge", "anti")
        (own, peer), (usual_own, usual_peer) = (
            frame.select("self_distance", "peer_distance").mean().row(0) for frame in (named, rest)
        )
        said = []
        if pattern != APART and own is not None:
            usual = "" if usual_own is None else f", against {percent(usual_own)} for the rest"
            said.append(f"{percent(own)} of pairs change when asked again{usual}")
        if pattern != ERRATIC and peer is not None and usual_peer is not None:
            if peer > usual_peer + _ALIKE:
                said.append(
                    f"{percent(peer)} of pairs go against other judges, where the rest have"
                    f" {percent(usual_peer)}"
                )
            elif pattern == STEADY:
                said.append(
                    "yet that steadiness brings no more agreement with other judges, which points"
                    " to a bias"
                )
        if said:
            yield f"For {listed(named['judge'], named.height, most=3)}, {'; '.join(said)}."


def _precision(view: RankView) -> Iterator[str]:
    if view.is_board or "rank_low" not in view.consensus or view.facts.get("camps"):
        return
    if view.consensus["rank_high"].max() == 1:
        return

    def typical(prefix: str) -> str:
        widths = view.consensus[f"{prefix}rank_high"] - view.consensus[f"{prefix}rank_low"] + 1
        return counted(widths.sort()[len(widths) // 2], "place")

    sentence = f"A typical {view.item}'s {100 * view.level:g}% interval spans {typical('')}"
    if view.is_about_truth:
        sentence += f" for the truth, and {typical('panel_')} for what such judges would say"
    yield f"{sentence}."


def _search(view: RankView) -> Iterator[str]:
    """How a sampler or a solver fared. Where it fell short, a warning gives the details."""
    found = view.facts
    if found.get("optimal"):
        yield "No order is closer to the judges' rankings: the search proved it."
    elif "optimal" in found:
        yield f"The search stopped early, within {percent(found['gap'])} of the best order."
    elif found.get("r_hat") is not None and found.get("ess") is not None:
        yield (
            f"The sampler {'converged' if found['converged'] else 'did not converge'}: R-hat is at"
            f" most {found['r_hat']:.3f}, and its draws are worth at least {found['ess']:,.0f}"
            " independent ones."
        )


def _scores(view: RankView) -> Iterator[str]:
    tables = view.tables
    if "accuracy" not in tables:
        return
    scored = tables["accuracy"].drop_nulls("share")
    if not scored.height:
        yield "The truth orders no pair of items that share a question, so nothing is scored."
        return
    if view.facts["truth_not_random"]:
        yield (
            f"The verified {view.question}s are no random sample, so they do not show how good the"
            f" whole answer is. On those alone, {percent(scored['share'][0])} of pairs are wrong."
        )
        return
    yield _accuracy(scored, view.question) + ("" if view.is_board else _rivals(scored))
    yield from _coverage(view)
    if view.settings["learn"]:
        yield "Each score comes from a fit that was not given the truth that it is scored on."
    yield from _steadily_wrong(view.judges)
    if "repeats" in tables:
        yield _second_answer(view)
        yield from _consistency(_overall(tables["consistency"]))


def _overall(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.filter(pl.col("question").is_null())


def _pair_count(distance: float) -> str:
    """Discordant pairs, which come in halves."""
    return f"{distance:,.1f}".removesuffix(".0")


def _accuracy(scored: pl.DataFrame, question: str) -> str:
    own = scored.row(0, named=True)
    pairs, high = counted(own["pairs"], "pair"), own["share_high"]
    sentence = "Against the truth, the consensus gets"
    if own["distance"] == 0:
        sentence += f" none of {pairs} wrong."
        if high:
            sentence += f" On others like them, it could still get up to {percent(high)} wrong."
    else:
        share = estimate(own["share"], own["share_low"], high, as_percent=True)
        where = f" in the average {question}" if own["questions"] > 1 else ""
        sentence += f" {_pair_count(own['distance'])} of {pairs} wrong: {share}{where}."
    for share in scored.filter(method=AVERAGE_JUDGE)["share"]:
        sentence += f" The average judge gets {percent(share)} wrong."
    return sentence


def _rivals(scored: pl.DataFrame) -> str:
    others = scored[1:].filter(pl.col("method") != AVERAGE_JUDGE).sort("share", maintain_order=True)
    if not others.height:
        return ""
    best = others.row(0, named=True)
    named = f"--method {best['method']} ({percent(best['share'])})"
    if best["excess"] >= -1e-12:
        return " No other method tried does better."
    if best["excess_high"] is not None and best["excess_high"] < 0:
        return f" {named} does clearly better."
    if percent(best["share"]) == percent(scored["share"][0]):
        return " No other method tried does noticeably better."
    return f" {named} does better here, which may be chance."


def _coverage(view: RankView) -> Iterator[str]:
    coverage = view.tables["accuracy"]["coverage"][0]
    if coverage is not None and coverage < view.level - _LEAST_SHORTFALL:
        yield (
            f"The {100 * view.level:g}% intervals hold only {percent(coverage)} of the true ranks:"
            " the judges share more error than the intervals allow for."
        )


def _steadily_wrong(judges: pl.DataFrame) -> list[str]:
    wrong = judges.filter(pl.col("self_distance") <= _CONSISTENT, pl.col("truth_distance") > 0.5)
    if not wrong.height:
        return []
    own, error = wrong.select("self_distance", "truth_distance").mean().row(0)
    return [
        f"Consistent and wrong: {listed(wrong['judge'], wrong.height, most=3)}, with {percent(own)}"
        f" of pairs changed between repeats and {percent(error)} against the truth."
    ]


def _second_answer(view: RankView) -> str:
    errors, tests = (_overall(view.tables[name]) for name in ("repeats", "repeat_tests"))
    first, second, combined = errors.select("first", "second", "combined").row(0)
    sentence = (
        f"On average, a judge's first answer gets {number(first)} pairs wrong, the second"
        f" {number(second)}, and the two combined {number(combined)}"
    )
    gains = tests.filter(pl.col("comparison").str.ends_with("combined"))
    if gains["p_value"].is_null().all():
        return f"{sentence}."
    clear = (
        gains.filter(pl.col("p_value") < 1 - view.level).select("comparison", "difference").rows()
    )
    verdicts = [
        f"{'fewer' if gain > 0 else 'more'} than the {name.split()[0]}" for name, gain in clear
    ]
    if not verdicts:
        return f"{sentence}: no clear gain."
    return f"{sentence}: clearly {' and '.join(verdicts)}."


def _consistency(overall: pl.DataFrame) -> list[str]:
    """`overall` has a row for the first answer's error and one for the second's."""
    ends = overall.select("correlation", "correlation_low", "correlation_high")
    if ends["correlation_low"].has_nulls():
        return []
    verdict = "Consistency does not clearly predict accuracy here"
    if (ends["correlation_low"] > 0).all():
        verdict = "Consistent judges are more accurate"
    if (ends["correlation_high"] < 0).all():
        verdict = "Consistent judges are less accurate"
    return [
        f"{verdict}: self-disagreement correlates at {estimate(*ends.row(0))} with the first"
        f" answer's error, and {number(ends['correlation'][1])} with the second's."
    ]
