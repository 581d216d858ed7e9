"""Agreement overall, by code and by pair of judges, King's variance, and confused codes."""

import numpy as np
import polars as pl

from rejudge._codings.agreement import king
from rejudge._codings.agreement.chance import pairs
from rejudge._codings.agreement.measures import Agreement
from rejudge._codings.agreement.peers import judge_pairs
from rejudge._codings.agreement.sets import MOST_OVERLAPS, overlaps
from rejudge._codings.agreement.swaps import most_swapped
from rejudge._codings.study import CodedVariable
from rejudge._codings.tables.columns import ADAPTIVE, NO_PEERS, names_or_null, notes, undefined
from rejudge._runtime.errors import listed
from rejudge._stats.estimate import Estimate, stacked
from rejudge._stats.intervals import clipped
from rejudge._stats.sums import divide
from rejudge._stats.tables import Columns

_UNCORRECTED = ("raw", "consistency", "self_consistency", "self_raw")
_FITTING_ALPHAS = ("alpha_interval", "alpha_ordinal", "alpha_pooled", "alpha")
_NO_VARIATION = "so there is no variation to set against chance."
_UNUSED = "Nobody used it on a document that two judges coded."
_FIXED_HABITS = "Each judge always made the same choice, so no judge has any variance."


def agreement_table(study: CodedVariable) -> Columns:
    """The overall rows, whose code is null, and then each code's."""
    agreement, count = study.agreement, len(study.codings.codes)
    overall, by_code = study.overall_agreement, agreement.by_code()
    said = [_overall_note(study, name, got.value[0]) for name, got in overall.items()]
    note = [_code_notes(agreement, name, got) for name, got in by_code.items()]
    # The estimates come measure by measure, and the rows go code by code.
    place = np.arange(count * len(by_code)).reshape(len(by_code), count).T.ravel()
    order = np.append(np.arange(len(overall)), len(overall) + place)
    code = np.append(np.full(len(overall), -1), np.repeat(np.arange(count), len(by_code)))
    return {
        "code": names_or_null(study.codings.codes, code),
        "measure": [*overall, *[*by_code] * count],
        "value": stacked(*overall.values(), *by_code.values())[order],
        "note": pl.concat([pl.Series(said, dtype=pl.String), *note]).gather(order),
    }


def reliability_table(study: CodedVariable) -> Columns:
    """One variable's row of the table that a content analysis reports."""
    overall, decisions = study.overall_agreement, study.agreement.decisions
    alpha = next(name for name in _FITTING_ALPHAS if name in overall)
    return {
        "documents": [decisions.documents],
        "judges": [decisions.judges],
        **{name: overall[name] for name in ("raw", "kappa", "ac1")},
        "alpha": overall[alpha],
        "measure": [alpha],
        "note": pl.Series([_overall_note(study, alpha, overall[alpha].value[0])], dtype=pl.String),
    }


def used_once(agreement: Agreement) -> str | None:
    """A sentence on the codes that only one of the compared codings holds."""
    once = np.flatnonzero(agreement.decisions.uses == 1)
    if len(once) == 0:
        return None
    noun = "label" if agreement.codings.single else "code"
    names = listed(agreement.codings.codes.gather(once[:3]), total=len(once), most=3)
    subject = f"The {noun} {names} was" if len(once) == 1 else f"The {noun}s {names} were each"
    return f"{subject} used only once."


def king_table(study: CodedVariable) -> Columns:
    """King's variance of each code's consistency, beside the one with documents as the sample."""
    agreement = study.agreement
    judges = agreement.panel.tally.judges
    compared = pairs(judges).sum()
    # The formulas are linear in the judges of a document, so this mean makes them exact.
    typical = float(divide((pairs(judges) * judges).sum(), compared))
    rate = divide(agreement.decisions.uses, judges.sum())
    sample = agreement.consistency_by_code()
    variance = king.consistency_variance(rate, typical, compared)
    sampled = sample.variance()
    reasons = [
        (compared == 0, NO_PEERS),
        (rate == 0, _UNUSED),
        (rate == 1, "Every judge always chose it, which leaves King's formula no variance."),
        (np.isnan(sampled), "It was chosen in only one document."),
    ]
    return {
        "code": study.codings.codes,
        "judges": np.full(len(rate), typical),
        "rate": rate,
        "consistency": clipped(Estimate(sample.value, variance), 0.0, 1.0),
        "variance": variance,
        "document_variance": sampled,
        "adjustment_factor": king.adjustment_factor(rate, typical),
        "relative_efficiency": king.relative_efficiency(rate, typical),
        "note": notes(len(rate), reasons),
    }


def judge_pairs_table(study: CodedVariable) -> Columns:
    """A row for each two judges who coded the same document."""
    agreement, names = study.agreement, study.codings.judges
    found = judge_pairs(agreement.panel, agreement.labels.panel)
    reasons = [
        (undefined(found.measures["consistency"]), "Neither chose any code."),
        (undefined(found.measures["kappa"]), "Both always gave one and the same coding."),
    ]
    return {
        "judge": names.gather(found.judge),
        "other_judge": names.gather(found.other),
        "documents": found.documents,
        **found.measures,
        "note": notes(len(found.judge), reasons),
    }


def confused_table(study: CodedVariable) -> pl.DataFrame:
    """The pairs of codes that judges most often put in each other's place."""
    found, codes = most_swapped(study.agreement.panel), study.codings.codes
    return pl.DataFrame(
        {
            "code": codes.gather(found.code),
            "other_code": codes.gather(found.other),
            "documents": found.documents,
            "swaps": found.swaps,
            "share": found.share,
        }
    )


def _overall_note(study: CodedVariable, measure: str, value: float) -> str | None:
    agreement, adaptive = study.agreement, [ADAPTIVE] if study.left_out else []
    if np.isnan(value):
        return " ".join([_why_undefined(agreement, measure), *adaptive])
    said = []
    if measure == "ac2":
        said.append("With quadratic weights.")
    if measure.startswith("kappa"):
        said.append("Cohen's." if agreement.cohen else "Fleiss's.")
    by_distance = measure in ("alpha_masi", "alpha_jaccard") and not agreement.codings.single
    if by_distance and overlaps(agreement.labels) > MOST_OVERLAPS:
        said.append("Chance was estimated from a sample of the pairs of codings.")
    if measure in ("kappa", "alpha") and agreement.codings.single:
        said.append(used_once(agreement) or "")
    return " ".join(filter(None, said + adaptive)) or None


def _why_undefined(agreement: Agreement, measure: str) -> str:
    if measure.startswith("self_"):
        if len(agreement.repeats.judge):
            return "No code was chosen on a document that a judge repeated."
        return "No judge coded a document twice."
    if agreement.decisions.documents == 0:
        return NO_PEERS
    if measure == "consistency":
        return "No code was chosen on a document that two judges coded."
    if measure == "inconsistency_index" and agreement.varied.any():
        return _FIXED_HABITS
    return f"Every coding is the same, {_NO_VARIATION}"


def _code_notes(agreement: Agreement, measure: str, got: Estimate) -> pl.Series:
    missing, uses = undefined(got), agreement.decisions.uses
    if measure == "self_consistency":
        return notes(len(uses), [(missing, "It was not chosen on any repeated document.")])
    corrected = measure not in _UNCORRECTED
    reasons = [
        (agreement.decisions.documents == 0, NO_PEERS),
        (missing & (uses == 0), _UNUSED),
        (missing & ~agreement.varied, f"Every judge always chose it, {_NO_VARIATION}"),
        (missing, _FIXED_HABITS),
        (corrected & (uses == 1), "It was used only once."),
    ]
    return notes(len(uses), reasons)
