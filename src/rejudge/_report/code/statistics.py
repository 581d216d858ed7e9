"""The further findings on codings: the measures behind the sections' words."""

from collections.abc import Iterator

import polars as pl

from rejudge._data.analysis import Analysis
from rejudge._report.code.trust import panel_worth
from rejudge._report.code.views import leading_alpha, overall_agreement
from rejudge._report.experiment import experiment_findings
from rejudge._report.words import percent, said
from rejudge._runtime.errors import quoted

_ALPHAS = {
    "alpha": "",
    "alpha_pooled": " code by code",
    "alpha_ordinal": " on the ordinal scale",
    "alpha_interval": " on the interval scale",
}


def findings(analysis: Analysis) -> list[str]:
    """Those that the data allow."""
    kinds = (_alpha, _worth, _repeats, _modes, _correction, experiment_findings)
    return [sentence for kind in kinds for sentence in kind(analysis)]


def _alpha(analysis: Analysis) -> Iterator[str]:
    overall, alpha = overall_agreement(analysis), leading_alpha(analysis)
    raw, plain = (overall.filter(measure=name).row(0, named=True) for name in ("raw", "alpha"))
    if raw["value"] is None:
        return
    if alpha["value"] is None:
        yield f"Raw agreement is {percent(raw['value'])}, and alpha is undefined. {alpha['note']}"
        return
    sentence = f"Krippendorff's alpha is {said(alpha)}{_ALPHAS[alpha['measure']]}"
    if alpha["measure"] != "alpha" and plain["value"] is not None:
        sentence += f" ({alpha['measure']}). Where codings must match exactly, it is {said(plain)}"
    yield f"{sentence}. Two codings are the same {said(raw, as_percent=True)} of the time."


def _worth(analysis: Analysis) -> Iterator[str]:
    if not analysis.diagnostics.get("families"):
        yield from panel_worth(analysis)


def _repeats(analysis: Analysis) -> Iterator[str]:
    overall = {row["measure"]: row for row in overall_agreement(analysis).to_dicts()}
    single = analysis.diagnostics["single_label"]
    peers, own = ("raw", "self_raw") if single else ("consistency", "self_consistency")
    if overall[own]["value"] is None:
        return
    share = said(overall[own], as_percent=True)
    sentence = f"A judge's two codings of one document share {share} of their codes"
    if single:
        sentence = f"A judge who sees a document again gives the same label {share} of the time"
    between = overall[peers]["value_high"]
    if between is not None and (overall[own]["value_low"] or 0) > between:
        sentence += ": judges have habits of their own, so a new judge adds more than a repeat"
    yield f"{sentence}."


def _modes(analysis: Analysis) -> Iterator[str]:
    facts = analysis.diagnostics
    if "modes" not in analysis.tables or facts["single_label"] or facts["truth_not_random"]:
        return
    rated = analysis.tables["modes"].drop_nulls(["hit_rate", "false_rate"])
    modes = {row["mode"]: row for row in rated.to_dicts()}
    if "single" not in modes:
        return
    one = modes["single"]
    sentence = (
        f"One judge finds {said(one, 'hit_rate', as_percent=True)} of the true codes, and picks"
        f" {percent(one['false_rate'])} of those that do not apply."
    )
    for name, how in (("union-2", "Keeping all codes of two judges"), ("reviewed", "A review")):
        if name in modes:
            hit, false = (percent(modes[name][rate]) for rate in ("hit_rate", "false_rate"))
            sentence += f" {how} makes that {hit} and {false}."
    yield sentence


def _correction(analysis: Analysis) -> Iterator[str]:
    shares, judged = analysis.tables["shares"].filter("corrected"), pl.col("judged_share")
    off = shares.filter(~judged.is_between("share_low", "share_high"))
    for row in off.sort((judged - pl.col("share")).abs(), "code").tail(1).to_dicts():
        yield (
            f"The judges are furthest off on {quoted(row['code'])}: the merged answer has it on"
            f" {percent(row['judged_share'])} of documents, and the truth puts it at"
            f" {said(row, 'share', as_percent=True)}."
        )
