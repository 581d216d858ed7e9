"""The merged answer, and how good it is."""

from collections.abc import Iterator

import polars as pl

from rejudge._data.analysis import Analysis
from rejudge._report.code import figures, tables
from rejudge._report.code.views import Row, noun
from rejudge._report.page import ANSWER, Section
from rejudge._report.words import joined, percent, said
from rejudge._runtime.errors import counted, quoted

_SURE = 0.9
_RIVALS = {"majority": "a majority vote", "single": "one judge alone"}


def section(analysis: Analysis) -> Section:
    """What it holds, and then how right or how sure it is."""
    quality = list(_scored(analysis)) if "scores" in analysis.tables else []
    if "scores" not in analysis.tables or analysis.diagnostics["truth_not_random"]:
        quality = [*_sureness(analysis), *quality]
    found = [" ".join([_contents(analysis), *_commonest(analysis)]), *quality]
    return Section(ANSWER, found, figures.shares(analysis), tables.merged(analysis))


def _contents(analysis: Analysis) -> str:
    merged, unit = analysis.tables["merged"], noun(analysis)
    count, chosen = analysis.diagnostics["documents"], merged["code"].count()
    documents = counted(count, "document")
    if not chosen:
        return f"The merged answer holds no {unit} for the {documents}."
    if unit == "label" and (tied := merged.filter("tied")["document"].n_unique()):
        return (
            f"The merged answer settles {count - tied:,} of the {documents}. On {tied:,} the vote"
            " is tied, so the label is open."
        )
    if chosen == merged.height == count:
        return f"The merged answer gives the {documents} one {unit}{' each' * (count > 1)}."
    return f"The merged answer gives the {documents} {counted(chosen, unit)} in all."


def _commonest(analysis: Analysis) -> Iterator[str]:
    shares = analysis.tables["shares"].drop_nulls("share").filter(pl.col("share") > 0)
    top = shares.filter(pl.col("share") == pl.col("share").max())
    if top.height != 1:
        return
    row = top.row(0, named=True)
    name = quoted(row["code"])
    if meaning := analysis.about.descriptions.get(row["code"]):
        name += f" ({quoted(meaning)})"
    if row["corrected"]:
        share = said(row, "share", as_percent=True)
        yield f"Corrected by the truth, the commonest is {name}, on {share} of documents."
    else:
        yield f"The commonest is {name}, on {percent(row['share'])} of documents."


def _scored(analysis: Analysis) -> Iterator[str]:
    own, *others = analysis.tables["scores"].to_dicts()
    single = analysis.diagnostics["single_label"]
    measures = ("accuracy",) if single else ("recall", "precision")
    if any(own[measure] is None for measure in measures):
        return
    scored = f"On the {counted(own['documents'], 'document')} with a truth"
    if analysis.diagnostics["truth_not_random"]:
        scored = (
            f"The {counted(own['documents'], 'document')} with a truth are no random sample, so"
            " they do not show how good the whole answer is. On those alone"
        )
    if analysis.settings["learn"]:
        scored += ", each scored without its own"
    result = f"it is right on {said(own, 'accuracy', as_percent=True)}"
    if not single:
        found, right = (said(own, measure, as_percent=True) for measure in measures)
        result = f"it finds {found} of the true codes, and {right} of its codes are right"

    def rival(row: Row) -> str:
        return f"{joined([percent(row[name]) for name in measures])} for {_RIVALS[row['method']]}"

    rivals = [
        rival(row)
        for row in others
        if row["method"] in _RIVALS and all(row[name] is not None for name in measures)
    ]
    yield f"{scored}, {result}." + (f" Compare {', and '.join(rivals)}." * bool(rivals))


def _sureness(analysis: Analysis) -> Iterator[str]:
    merged, unit = analysis.tables["merged"].drop_nulls(["code", "probability"]), noun(analysis)
    # A set's tied codes are not in it, and its other codes stand.
    merged = merged.filter(~pl.col("tied")) if unit == "label" else merged
    if not merged.height or analysis.tables["review"]["expected_errors"].is_null().all():
        return
    is_model = "panel_probability" in merged
    sure = int((merged["probability"] >= (_SURE if is_model else 1)).sum())
    count = "All" if sure == merged.height else f"{sure:,}" if sure else "None"
    claim = "had the vote of every judge, which does not prove them right"
    if is_model:
        claim = f"{'is' if sure < 2 else 'are'} at least {_SURE:.0%} likely to be"
        if analysis.settings["opinion"] or analysis.settings["method"] != "hierarchical":
            claim += " what more such judges would choose"
        else:
            claim += " true, allowing for mistakes that all judges share"
    sentence = f"{count} of the {counted(merged.height, unit)} {claim}."
    if merged.height == 1 and is_model:
        sentence = f"The {unit} {claim if sure else claim.replace('at least', 'under')}."
    yield " ".join([sentence, *_likely_right(analysis)])


def _likely_right(analysis: Analysis) -> Iterator[str]:
    if ends := analysis.diagnostics.get("likely_right"):
        least = percent(ends[0])
        yield f"If they share very many, only {least} of the {noun(analysis)}s are right."
