"""Agreement overall and by code, King's variance, and the codes that are confused."""

import numpy as np
import polars as pl
from scipy.special import ndtri

from rejudge._codings.agreement import king
from rejudge._codings.agreement.chance import pairs
from rejudge._codings.agreement.measures import Agreement
from rejudge._codings.agreement.sets import MOST_OVERLAPS, overlaps
from rejudge._codings.agreement.swaps import most_swapped
from rejudge._codings.intervals import Estimate, divide
from rejudge._codings.study import Study
from rejudge._codings.tables.columns import NO_PEERS, notes
from rejudge._runtime.errors import listed

_UNCORRECTED = ("raw", "consistency", "self_consistency", "self_raw")
_NO_VARIATION = "so there is no variation to set against chance."
_UNUSED = "Nobody used it on a document that two judges coded."
_FIXED_HABITS = "Each judge always made the same choice, so no judge has any variance."


def agreement_table(study: Study) -> pl.DataFrame:
    """The overall rows, whose code is null, and then each code's."""
    agreement, codes = study.agreement, study.codings.codes
    overall = agreement.overall(scale=study.scale, seed=study.seed)
    first = pl.DataFrame(
        {
            "code": pl.Series([None] * len(overall), dtype=pl.String),
            "measure": list(overall),
            **{
                column: np.concatenate([got.columns("value")[column] for got in overall.values()])
                for column in ("value", "value_low", "value_high")
            },
            "note": pl.Series(
                [_overall_note(agreement, name, got.value[0]) for name, got in overall.items()],
                dtype=pl.String,
            ),
        }
    )
    by_code = pl.concat(
        pl.DataFrame(
            {
                "code": codes,
                "measure": pl.repeat(name, len(codes), dtype=pl.String, eager=True),
                **got.columns("value"),
                "note": _code_notes(agreement, name, got),
            }
        )
        for name, got in agreement.by_code().items()
    )
    order = np.arange(by_code.height).reshape(-1, max(1, len(codes))).T.ravel()
    return pl.concat([first, by_code[order]])


def used_once(agreement: Agreement) -> str | None:
    """A sentence on the codes that only one of the compared codings holds."""
    once = np.flatnonzero(agreement.decisions.uses == 1)
    if len(once) == 0:
        return None
    noun = "label" if agreement.codings.single else "code"
    names = listed(agreement.codings.codes.gather(once[:3]), total=len(once), most=3)
    subject = f"The {noun} {names} was" if len(once) == 1 else f"The {noun}s {names} were each"
    return f"{subject} used only once."


def king_table(study: Study) -> pl.DataFrame:
    """King's variance of each code's consistency, beside the one with documents as the sample."""
    agreement = study.agreement
    judges = agreement.panel.tally.judges
    compared = pairs(judges).sum()
    # The formulas are linear in the judges of a document, so this mean makes them exact.
    typical = float(divide((pairs(judges) * judges).sum(), compared))
    rate = divide(agreement.decisions.uses, judges.sum())
    sample = agreement.consistency_by_code()
    variance = king.consistency_variance(rate, typical, compared)
    reach = ndtri((1 + study.level) / 2) * np.sqrt(variance)
    interval = Estimate(sample.value, *np.clip([sample.value - reach, sample.value + reach], 0, 1))
    sampled = sample.variance()
    reasons = [
        (compared == 0, NO_PEERS),
        (rate == 0, _UNUSED),
        (rate == 1, "Every judge always chose it, which leaves King's formula no variance."),
        (np.isnan(sampled), "It was chosen in only one document."),
    ]
    return pl.DataFrame(
        {
            "code": study.codings.codes,
            "judges": np.full(len(rate), typical),
            "rate": rate,
            **interval.columns("consistency"),
            "variance": variance,
            "document_variance": sampled,
            "adjustment_factor": king.adjustment_factor(rate, typical),
            "relative_efficiency": king.relative_efficiency(rate, typical),
            "note": notes(len(rate), reasons),
        }
    )


def confused_table(study: Study) -> pl.DataFrame:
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


def _overall_note(agreement: Agreement, measure: str, value: float) -> str | None:
    if np.isnan(value):
        return _why_undefined(agreement, measure)
    said = []
    if measure == "kappa":
        said.append("Cohen's." if agreement.cohen else "Fleiss's.")
    by_distance = measure in ("alpha_masi", "alpha_jaccard") and not agreement.codings.single
    if by_distance and overlaps(agreement.labels) > MOST_OVERLAPS:
        said.append("Chance was estimated from a sample of the pairs of codings.")
    if measure in ("kappa", "alpha") and agreement.codings.single:
        said.append(used_once(agreement) or "")
    return " ".join(said).strip() or None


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
    undefined, uses = np.isnan(got.value), agreement.decisions.uses
    if measure == "self_consistency":
        return notes(len(uses), [(undefined, "It was not chosen on any repeated document.")])
    corrected = measure not in _UNCORRECTED
    reasons = [
        (agreement.decisions.documents == 0, NO_PEERS),
        (undefined & (uses == 0), _UNUSED),
        (undefined & ~agreement.varied, f"Every judge always chose it, {_NO_VARIATION}"),
        (undefined, _FIXED_HABITS),
        (corrected & (uses == 1), "It was used only once."),
    ]
    return notes(len(uses), reasons)
