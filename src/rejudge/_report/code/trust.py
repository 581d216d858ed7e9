"""Whom to trust among the judges who coded."""

from collections.abc import Iterator

import polars as pl

from rejudge._data.analysis import Analysis
from rejudge._report.code import figures, tables
from rejudge._report.code.views import (
    analysts,
    is_unanimous,
    leading_alpha,
    overall_agreement,
    rates_basis,
    verdict,
    with_interval,
)
from rejudge._report.page import TRUST, Section
from rejudge._report.panel import NEVER_DIFFER, NO_VERDICT, OPINIONS, independence, members
from rejudge._report.words import percent, roughly, said
from rejudge._runtime.errors import quoted

_AGREEMENT = {
    "high": "Agreement is high",
    "moderate": "Agreement is moderate",
    "low": "Agreement is low",
    "uncertain": "Too few documents show how good agreement is",
    "undefined": "Agreement beyond chance is undefined",
}


def section(analysis: Analysis) -> Section:
    """The verdict on the judges, then how far they agree, and any who share mistakes."""
    paragraphs = (
        [*_followed(analysis), *_constant(analysis), *_judges(analysis), *_freest_judge(analysis)],
        [_agreement(analysis), *_shared_mistakes(analysis)],
    )
    found = [" ".join(sentences) for sentences in paragraphs if sentences]
    return Section(TRUST, found, figures.judges(analysis), tables.judges_in_brief(analysis))


def _followed(analysis: Analysis) -> Iterator[str]:
    if follows := analysis.diagnostics.get("follows"):
        yield (
            f"Having learnt from the truth, the answer follows {quoted(follows['judge'])}: it takes"
            f" their side in {percent(follows['sided'])} of their {follows['disputes']:,} disputes"
            " with the panel."
        )


def _constant(analysis: Analysis) -> Iterator[str]:
    if (constant := analysis.diagnostics.get("constant_judges")) and constant["size"]:
        yield (
            f"{members(constant)} give{'s' * (constant['size'] == 1)} much the same answer whatever"
            " the document, so their votes are left out."
        )


def _judges(analysis: Analysis) -> Iterator[str]:
    facts, rated = analysis.diagnostics, analysts(analysis).drop_nulls(with_interval("hit_rate"))
    if is_unanimous(analysis) and "scores" not in analysis.tables:
        yield "The judges never differ, so the votes put none above another."
        return
    if analysis.settings["opinion"] and "scores" not in analysis.tables and facts["judges"] > 1:
        yield OPINIONS
        return
    if facts["judges"] > 1 and not facts["judges_identified"]:
        yield NO_VERDICT
        return
    if rated.height < 2:
        return
    basis = rates_basis(analysis, by_majority="panel_probability" not in analysis.tables["merged"])
    does = "{} right on {} of documents" if facts["single_label"] else "{} {} of the true codes"
    one, many = ("is", "are") if facts["single_label"] else ("finds", "find")
    ends = rated.drop_nulls("hit_rate_outlier").sort("hit_rate", descending=True).to_dicts()
    if len(ends) < 2 and facts.get("constant_judges", {}).get("size"):
        return
    if len(ends) < 2:
        span = _span(rated["hit_rate"])
        yield f"Judges do not clearly differ. {basis}, they {does.format(many, span)}."
        return
    (best, high), (worst, low) = (
        (quoted(row["judge"]), said(row, "hit_rate", as_percent=True)) for row in ends
    )
    low = f"on {low}" if facts["single_label"] else low
    yield f"Judges differ. {basis}, {best} {does.format(one, high)}, and {worst} {low}."


def _span(shares: pl.Series) -> str:
    return " to ".join(dict.fromkeys(map(percent, shares.sort()[[0, -1]])))


def _freest_judge(analysis: Analysis) -> Iterator[str]:
    rated = analysts(analysis).drop_nulls("false_rate")
    for row in rated.drop_nulls("false_rate_outlier").to_dicts():
        others = rated.filter(pl.col("false_rate_outlier").is_null())["false_rate"]
        yield (
            f"{quoted(row['judge'])} picks far more false codes than the rest:"
            f" {percent(row['false_rate'])} of those that do not apply, against {_span(others)}."
        )


def _agreement(analysis: Analysis) -> str:
    overall = {row["measure"]: row for row in overall_agreement(analysis).to_dicts()}
    if overall["raw"]["value"] is None:
        return f"Agreement is undefined. {overall['raw']['note']}"
    alpha = leading_alpha(analysis)
    shared = overall["raw"]["value"]
    how = f"give the same label on {percent(shared)} of documents"
    if not analysis.diagnostics["single_label"] and overall["consistency"]["value"] is not None:
        shared = overall["consistency"]["value"]
        how = f"share {percent(shared)} of the codes that they choose"
    if verdict(alpha) == "low" and shared >= 0.8:
        how += ", but one answer is so common that chance would give much of that"
    elif verdict(alpha) == "high" and alpha["measure"] in ("alpha_ordinal", "alpha_interval"):
        how += ", and are close on the rest" * (shared < 1)
    return f"{_AGREEMENT[verdict(alpha)]}: two judges {how}."


def panel_worth(analysis: Analysis) -> Iterator[str]:
    """How many independent judges a document's are worth, and who shares mistakes."""
    facts = analysis.diagnostics
    judges = facts.get("judges_per_document", 0)
    if round(judges, 1) > 1 and not analysis.settings["opinion"] and not is_unanimous(analysis):
        panel = f"a document's {roughly(judges)} judges"
        ceiling = facts.get("effective_judges_with_shared_error")
        yield independence(panel, facts["effective_judges"], facts["families"], ceiling)


def _shared_mistakes(analysis: Analysis) -> Iterator[str]:
    facts = analysis.diagnostics
    if is_unanimous(analysis):
        yield from [NEVER_DIFFER] * (not analysis.settings["opinion"])
        return
    if facts.get("families"):
        yield from panel_worth(analysis)
    for rival in facts.get("rival_families", ())[:1]:
        for family in rival["families"][:1]:
            claim = "share mistakes" + " instead" * bool(facts["families"])
            yield f"It is {percent(rival['chance'])} likely that {members(family)} {claim}."
