"""The findings that need the truth."""

import polars as pl

from rejudge._data.analysis import Analysis
from rejudge._rankings.tables.accuracy import AVERAGE_JUDGE
from rejudge._report.words import estimate, number, percent
from rejudge._runtime.errors import counted, listed

_LEAST_SHORTFALL = 0.1
# A judge who changes at most this share of pairs between repeats is consistent.
_CONSISTENT = 0.1


def findings(analysis: Analysis) -> list[str]:
    tables = analysis.tables
    if "accuracy" not in tables:
        if analysis.settings["opinion"]:
            return []
        return ["A bias that all judges share cannot be seen without the truth; --truth shows it."]
    scored = tables["accuracy"].drop_nulls("share")
    if not scored.height:
        return ["The truth orders no pair of items that share a question, so nothing is scored."]
    found = [_accuracy(scored) + _rivals(scored), *_coverage(analysis)]
    if analysis.settings["learn"]:
        found.append("Each question was scored by a fit that was not given its truth.")
    found += _steadily_wrong(tables["judges"])
    if "repeats" in tables:
        found += [_second_answer(analysis), *_consistency(_overall(tables["consistency"]))]
    return found


def _overall(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.filter(pl.col("question").is_null())


def _pair_count(distance: float) -> str:
    """Discordant pairs, which come in halves."""
    return f"{distance:,.1f}".removesuffix(".0")


def _accuracy(scored: pl.DataFrame) -> str:
    own = scored.row(0, named=True)
    share = estimate(own["share"], own["share_low"], own["share_high"], as_percent=True)
    where = f" of a question's pairs, over {own['questions']:,}" if own["questions"] > 1 else ""
    sentence = (
        f"Against the truth, {own['method']} reverses {_pair_count(own['distance'])} of"
        f" {counted(own['pairs'], 'pair')}: {share}{where}{' questions' if where else ''}."
    )
    for share in scored.filter(method=AVERAGE_JUDGE)["share"]:
        sentence += f" The average judge reverses {percent(share)}."
    return sentence


def _rivals(scored: pl.DataFrame) -> str:
    others = scored[1:].filter(pl.col("method") != AVERAGE_JUDGE).sort("share", maintain_order=True)
    if not others.height:
        return ""
    best = others.row(0, named=True)
    named = f"{best['method']} ({percent(best['share'])})"
    if best["excess"] >= -1e-12:
        return " No other method tried does better."
    if best["excess_high"] is not None and best["excess_high"] < 0:
        return f" {named} does clearly better."
    return f" {named} does better here, which may be chance."


def _coverage(analysis: Analysis) -> list[str]:
    coverage, level = analysis.tables["accuracy"]["coverage"][0], analysis.settings["level"]
    if coverage is None or coverage >= level - _LEAST_SHORTFALL:
        return []
    return [
        f"The {100 * level:g}% intervals hold only {percent(coverage)} of the true ranks. They"
        " allow for the judges' own errors, but not for a bias that the judges share."
    ]


def _steadily_wrong(judges: pl.DataFrame) -> list[str]:
    wrong = judges.filter(pl.col("self_distance") <= _CONSISTENT, pl.col("truth_distance") > 0.5)
    if not wrong.height:
        return []
    own, error = wrong.select("self_distance", "truth_distance").mean().row(0)
    return [
        f"Consistent and wrong: {listed(wrong['judge'], wrong.height, most=3)}, with {percent(own)}"
        f" of pairs changed between repeats and {percent(error)} against the truth."
    ]


def _second_answer(analysis: Analysis) -> str:
    errors, tests = (_overall(analysis.tables[name]) for name in ("repeats", "repeat_tests"))
    level = analysis.settings["level"]
    first, second, combined = errors.select("first", "second", "combined").row(0)
    sentence = (
        f"A judge's first answer gets {number(first)} pairs wrong, the second {number(second)}, and"
        f" the two combined {number(combined)}"
    )
    gains = tests.filter(pl.col("comparison").str.ends_with("combined"))
    if gains["p_value"].is_null().all():
        return f"{sentence}."
    clear = gains.filter(pl.col("p_value") < 1 - level).select("comparison", "difference").rows()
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
