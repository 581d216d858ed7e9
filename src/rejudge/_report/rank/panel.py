"""The findings on the judges: how far they agree, and whom to trust."""

import polars as pl

from rejudge._data.analysis import Analysis
from rejudge._rankings.tables.patterns import APART, ECHO, ERRATIC, STEADY
from rejudge._report.words import number, percent
from rejudge._runtime.errors import listed, quoted

# What a pattern means, and the distances that show it.
_PATTERNS = {
    STEADY: "Steady but apart from the rest: {names}, with {self} of pairs changed between repeats"
    " and {peer} against other judges. Asking again will not change their answers.",
    ECHO: "Echoing the order shown: {names}. Keep shuffling the items between repeats.",
    ERRATIC: "Erratic: {names}, with {self} of pairs changed between repeats.",
    APART: "Apart from the rest: {names}, against other judges on {peer} of pairs.",
}


def findings(analysis: Analysis) -> list[str]:
    judges = analysis.tables["judges"]
    return [
        *_agreement(analysis),
        *_trust(judges, analysis.settings["method"]),
        *_patterns(judges),
    ]


def by_trust(judges: pl.DataFrame) -> pl.DataFrame:
    """The most trusted first: by weight, and where weights are equal, by agreement with peers."""
    return judges.sort(
        pl.col("weight").round(9),
        "peer_distance",
        descending=[True, False],
        nulls_last=True,
        maintain_order=True,
    )


def _agreement(analysis: Analysis) -> list[str]:
    questions, level = analysis.tables["questions"], analysis.settings["level"]
    peers, own, w = (_mean(questions, c) for c in ("peer_distance", "self_distance", "kendall_w"))
    if peers is None:
        if own is None:
            return []
        return [f"Asked again, a judge changes {percent(own)} of pairs; chance would change 50%."]
    sentence = f"Two judges disagree on {percent(peers)} of pairs, where chance gives 50%"
    if w is not None:
        averaged = "averages" if questions["kendall_w"].count() > 1 else "is"
        sentence += f"; Kendall's W {averaged} {number(w)}"
    if questions.height == 1 and w is not None and questions["p_value"][0] > 1 - level:
        sentence += ", which random rankings could give too"
    if own is None:
        return [f"{sentence}."]
    sentence += f". Asked again, a judge changes {percent(own)}"
    both = questions.drop_nulls(["self_distance", "peer_distance"])
    own, peers = _mean(both, "self_distance"), _mean(both, "peer_distance")
    if own is None or not peers:
        return [f"{sentence}."]
    if own < peers / 2:
        return [f"{sentence}, so most disagreement is stable: add judges before repeats."]
    return [f"{sentence}, so much of the disagreement is noise, which repeats average out."]


def _trust(judges: pl.DataFrame, method: str) -> list[str]:
    judges = by_trust(judges.drop_nulls(["weight", "peer_distance"]))
    if judges.height < 3:
        return []
    best, worst = judges.row(0, named=True), judges.row(-1, named=True)
    if round(best["weight"] - worst["weight"], 9) == 0:
        return _closest(judges)
    sentence = (
        f"{method} gives {_sharing(judges, 'weight', best['weight'])} the most weight"
        f" ({number(best['weight'])}) and {_sharing(judges, 'weight', worst['weight'])} the least"
        f" ({number(worst['weight'])})"
    )
    low, high = best.get("weight_low"), worst.get("weight_high")
    if low is None:
        low, high = worst.get("noise_low"), best.get("noise_high")
    if low is not None and high is not None and low <= high:
        sentence += ", but their intervals overlap, so that may be chance"
    return [f"{sentence}."]


def _closest(judges: pl.DataFrame) -> list[str]:
    least, most = judges["peer_distance"][[0, -1]]
    if round(most - least, 9) == 0:
        return []
    return [
        f"Closest to the other judges: {_sharing(judges, 'peer_distance', least)}"
        f" ({percent(least)} of pairs differ). Furthest:"
        f" {_sharing(judges, 'peer_distance', most)} ({percent(most)})."
        + ("" if judges["pattern"].count() else " Nobody clearly stands out.")
    ]


def _sharing(judges: pl.DataFrame, column: str, value: float) -> str:
    """The judges who have this value, so that a name never breaks a tie."""
    names = judges.filter((pl.col(column) - value).abs() < 1e-9)["judge"]
    return quoted(names[0]) if len(names) == 1 else listed(names, len(names), most=2)


def _patterns(judges: pl.DataFrame) -> list[str]:
    found = []
    for pattern, sentence in _PATTERNS.items():
        named = by_trust(judges.filter(pattern=pattern)).reverse()
        if named.height:
            own, peer = (percent(_mean(named, f"{to}_distance")) for to in ("self", "peer"))
            names = listed(named["judge"], named.height, most=3)
            found.append(sentence.format(names=names, self=own, peer=peer))
    return found


def _mean(frame: pl.DataFrame, column: str) -> float | None:
    mean: float | None = frame.select(pl.col(column).mean()).item()
    return mean
