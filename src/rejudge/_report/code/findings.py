"""An analysis of codings in a few plain sentences."""

import polars as pl

from rejudge._data.analysis import Analysis
from rejudge._report.code.views import (
    Row,
    analysts,
    code_alphas,
    noun,
    overall_agreement,
    said,
    with_interval,
)
from rejudge._report.experiment import experiment_findings
from rejudge._report.words import number, percent
from rejudge._runtime.errors import counted, listed, quoted

# Krippendorff's marks for data to rely on, and for data fit only for tentative conclusions.
_RELIABLE, _TENTATIVE = 0.8, 2 / 3
_FEWEST_DOCUMENTS = 5
_REVIEWED_SHARE = 0.1


def findings(analysis: Analysis) -> list[str]:
    """The answer, the agreement behind it, whom to trust, and what to do next."""
    overall = {row["measure"]: row for row in overall_agreement(analysis).to_dicts()}
    found = [
        _scored_answer(analysis) if "scores" in analysis.tables else _answer(analysis),
        _agreement(overall, noun(analysis)),
        _repeats(overall, noun(analysis)),
        _modes(analysis),
        _independence(analysis),
        _followed(analysis),
        " ".join(filter(None, [_judges(analysis), _freest_judge(analysis)])),
        " ".join(filter(None, [_weakest_code(analysis), _confusion(analysis)])),
        _review(analysis),
        *experiment_findings(analysis),
    ]
    return [sentence for sentence in found if sentence]


def _answer(analysis: Analysis) -> str:
    merged, facts = analysis.tables["merged"], analysis.diagnostics
    method, documents = analysis.settings["method"], counted(facts["documents"], "document")
    chosen = merged.drop_nulls("code")
    if chosen.is_empty():
        return f"The merged answer ({method}) holds no {noun(analysis)} for the {documents}."
    uses = analysis.tables["codes"].drop_nulls("code")
    commonest = uses.filter(pl.col("merged_documents") == pl.col("merged_documents").max())
    one_each = chosen.height == merged.height == facts["documents"]
    given = f"one {noun(analysis)} each" if one_each else counted(chosen.height, noun(analysis))
    sentence = f"The merged answer ({method}) gives the {documents} {given}"
    if commonest.height == 1:
        share = percent(commonest["merged_documents"][0] / facts["documents"])
        sentence += f"; the commonest is {quoted(commonest['code'][0])}, on {share} of them"
    return f"{sentence}."


def _scored_answer(analysis: Analysis) -> str:
    own, *others = analysis.tables["scores"].to_dicts()
    single = analysis.diagnostics["single_label"]
    measure = "accuracy" if single else "f1"
    if own[measure] is None:
        return _answer(analysis)
    scored = f"the {counted(own['documents'], 'document')} with a truth"
    if single:
        result = f"is right on {said(own, measure, as_percent=True)} of {scored}"
    else:
        result = f"scores an F1 of {said(own, measure)} on {scored}"
    names, show = {"single": "one judge alone"}, percent if single else number
    rivals = [
        f"{show(row[measure])} for {names.get(row['method'], 'the ' + row['method'])}"
        for row in others
        if row["method"] in ("majority", "single") and row[measure] is not None
    ]
    method = own["method"] + (", cross-validated" if analysis.settings["learn"] else "")
    against = f", against {' and '.join(rivals)}" if rivals else ""
    return f"The merged answer ({method}) {result}{against}."


def _agreement(overall: dict[str, Row], unit: str) -> str:
    raw = overall["raw"]
    if raw["value"] is None:
        return f"Agreement is undefined. {raw['note']}"
    alpha = overall.get("alpha_pooled", overall["alpha"])
    if alpha["value"] is None:
        return f"Raw agreement is {percent(raw['value'])}, and alpha is undefined. {alpha['note']}"
    if unit == "label":
        shared = f"give the same label on {said(raw, as_percent=True)} of documents"
        scales = [name for name in ("ordinal", "interval") if f"alpha_{name}" in overall]
        alphas = said(alpha)
        if scales:
            alpha = overall[f"alpha_{scales[-1]}"]
            alphas = f"{said(alpha)} on the {scales[-1]} scale"
    else:
        shared = f"share {said(overall['consistency'], as_percent=True)} of the codes they choose"
        alphas = f"{said(alpha)} code by code, and {said(overall['alpha_masi'])} by MASI"
    return (
        f"Agreement is {_verdict(alpha)}: two judges {shared}. Krippendorff's alpha is {alphas};"
        f" {_RELIABLE} is the usual mark for reliable coding."
    )


def _verdict(row: Row, name: str = "value") -> str:
    alpha, low, high = (row[column] for column in with_interval(name))
    if low is None or (low < _TENTATIVE and high > _RELIABLE):
        return "uncertain"
    if alpha >= _RELIABLE:
        return "high"
    return "moderate" if alpha >= _TENTATIVE else "low"


def _repeats(overall: dict[str, Row], unit: str) -> str:
    peers, own = ("raw", "self_raw") if unit == "label" else ("consistency", "self_consistency")
    if overall[own]["value"] is None:
        return ""
    share = said(overall[own], as_percent=True)
    if unit == "label":
        sentence = f"A judge who sees a document again gives the same label {share} of the time"
    else:
        sentence = f"A judge's two codings of one document share {share} of their codes"
    between = overall[peers]["value_high"]
    if between is not None and (overall[own]["value_low"] or 0) > between:
        return (
            f"{sentence}: judges have habits of their own, so a new judge adds more than a repeat."
        )
    return f"{sentence}."


def _modes(analysis: Analysis) -> str:
    if "modes" not in analysis.tables or analysis.diagnostics["single_label"]:
        return ""
    rated = analysis.tables["modes"].drop_nulls(["hit_rate", "false_rate"])
    modes = {row["mode"]: row for row in rated.to_dicts()}
    if "single" not in modes:
        return ""
    one = modes["single"]
    sentence = (
        f"One judge finds {said(one, 'hit_rate', as_percent=True)} of the true codes, and picks"
        f" {percent(one['false_rate'])} of the others."
    )
    for name, who in (("union-2", "The union of two finds"), ("reviewed", "A review makes it")):
        if name in modes:
            hit, false = (percent(modes[name][rate]) for rate in ("hit_rate", "false_rate"))
            sentence += f" {who} {hit} and {false}."
    return sentence


def variable_findings(analysis: Analysis) -> list[str]:
    """Which of several variables are coded reliably."""
    rows = analysis.tables["reliability"].sort("alpha", maintain_order=True).to_dicts()
    verdicts: dict[str, list[str]] = {}
    for row in rows:
        verdict = "undefined" if row["alpha"] is None else _verdict(row, "alpha")
        verdicts.setdefault(verdict, []).append(row["variable"])
    counts = [
        f"{verdict} on {listed(verdicts[verdict], most=5)}"
        for verdict in ("high", "moderate", "low", "uncertain", "undefined")
        if verdict in verdicts
    ]
    found = [
        f"Agreement is {'; '.join(counts)}. An alpha of {_RELIABLE} is the usual mark for reliable"
        " coding."
    ]
    weakest = next((row for row in rows if row["alpha"] is not None), None)
    if weakest is not None and weakest["alpha"] < _RELIABLE and len(rows) > 1:
        found.append(
            f"The weakest is {quoted(weakest['variable'])}: alpha is {said(weakest, 'alpha')},"
            f" with raw agreement of {percent(weakest['raw'])}."
        )
    return [
        *found,
        f"Each variable was merged by itself ({analysis.settings['method']}), and every table has"
        " the column variable. For one variable's findings, add --where variable=NAME.",
    ]


def _independence(analysis: Analysis) -> str:
    facts = analysis.diagnostics
    worth, judges = facts.get("effective_judges"), facts.get("judges_per_document")
    if worth is None or judges is None or round(worth, 1) >= round(judges, 1):
        return ""
    return (
        f"Some judges share their mistakes, so a document's {round(judges, 1):g} judges are worth"
        f" about {round(worth, 1):g} who do not. The column family in judges shows who."
    )


def _followed(analysis: Analysis) -> str:
    follows = analysis.diagnostics.get("follows")
    if not follows:
        return ""
    return (
        f"Having learnt from the truth, the answer sides with {quoted(follows['judge'])} in"
        f" {percent(follows['sided'])} of their {follows['disputes']:,} disputes with the panel."
    )


def _judges(analysis: Analysis) -> str:
    rated = analysts(analysis).drop_nulls(with_interval("hit_rate"))
    if rated.height < 2:
        return ""
    if not analysis.diagnostics["judges_identified"]:
        return (
            "The votes cannot say which judge is better: where two differ, either may be right."
            " Have their splits reviewed, add a third judge, or give --truth."
        )
    single = analysis.diagnostics["single_label"]
    basis = "Against the truth" if "scores" in analysis.tables else "By estimate"
    ends = rated.drop_nulls("hit_rate_outlier").sort("hit_rate", descending=True).to_dicts()
    if len(ends) < 2:
        rates = rated["hit_rate"].sort()
        span = " to ".join(dict.fromkeys([percent(rates[0]), percent(rates[-1])]))
        measure = "accuracy" if single else "hit rate"
        return f"Judges do not clearly differ in {measure}. {basis}, it is {span}."
    best, worst = ends
    high, low = (said(row, "hit_rate", as_percent=True) for row in ends)
    first, last = quoted(best["judge"]), quoted(worst["judge"])
    if single:
        return f"Judges differ. {basis}, {first} is right on {high} of documents, {last} on {low}."
    return (
        f"Judges differ. {basis}, {first} finds {high} of the true codes and {last} {low}, with"
        f" false rates of {percent(best['false_rate'])} and {percent(worst['false_rate'])}."
    )


def _freest_judge(analysis: Analysis) -> str:
    rated = analysts(analysis).drop_nulls("false_rate")
    for row in rated.drop_nulls("false_rate_outlier").to_dicts():
        others = rated.filter(pl.col("false_rate_outlier").is_null())["false_rate"].sort()
        span = " to ".join(dict.fromkeys([percent(others[0]), percent(others[-1])]))
        return (
            f"{quoted(row['judge'])} picks far more false codes than the rest:"
            f" {said(row, 'false_rate', as_percent=True)} against {span}."
        )
    return ""


def _weakest_code(analysis: Analysis) -> str:
    alphas = code_alphas(analysis).filter(pl.col("documents") >= _FEWEST_DOCUMENTS)
    weak = alphas.filter(pl.col("value_high") < _TENTATIVE).sort("value_high", "code")
    # With two labels, each has the overall alpha.
    if weak.is_empty() or analysis.diagnostics["codes"] <= 1 + analysis.diagnostics["single_label"]:
        return ""
    row = weak.row(0, named=True)
    several = f"{counted(weak.height, noun(analysis))}, above all " if weak.height > 1 else ""
    return f"Judges agree poorly on {several}{quoted(row['code'])}, whose alpha is {said(row)}."


def _confusion(analysis: Analysis) -> str:
    pairs = analysis.tables["confused"].head(2).to_dicts()
    if not pairs or pairs[0]["documents"] < _FEWEST_DOCUMENTS or analysis.diagnostics["codes"] < 3:
        return ""
    most = "as often as any" if pairs[1:] and pairs[1]["swaps"] == pairs[0]["swaps"] else "most"
    return (
        f"{quoted(pairs[0]['code'])} and {quoted(pairs[0]['other_code'])} are confused {most}, on"
        f" {counted(pairs[0]['documents'], 'document')}."
    )


def _review(analysis: Analysis) -> str:
    review = analysis.tables["review"]
    expected = _held_by_first_tenth(review["expected_errors"])
    if expected is None or expected < 1.1 * _REVIEWED_SHARE:
        return ""
    sentence = (
        f"Review {quoted(review['document'][0])} first. The top tenth of the review table holds"
        f" {percent(expected)} of the errors that disagreement points to"
    )
    if "errors" in review.columns and (made := _held_by_first_tenth(review["errors"])) is not None:
        sentence += f", and {percent(made)} of those that the truth shows"
    return f"{sentence}."


def _held_by_first_tenth(errors: pl.Series) -> float | None:
    errors = errors.drop_nulls()
    count, total = int(_REVIEWED_SHARE * len(errors)), float(errors.sum())
    return None if count < 2 or total < 1 else float(errors.head(count).sum()) / total
