"""The planner for each kind of judgment. A kind is added here, and only here."""

from dataclasses import dataclass, replace
from pkgutil import resolve_name
from typing import Any

import numpy as np

from rejudge._data.analysis import Analysis
from rejudge._planning.plan.decision import finished
from rejudge._planning.plan.terms import PlanOptions, PlanTerms
from rejudge._runtime.errors import InputError, listed

_HERE = "rejudge._planning.plan"


@dataclass(frozen=True)
class Planner:
    """Functions as `module:name`, so that only what runs is imported.

    options: from the judgments, their truth and `PlanOptions` to the analysis.
    verified: from the judgments, their truth and the priced judges to `VerifiedAnswers`.
    not_random: from the judgments and their truth to why it cannot speak for them all, or None.
    boards: from the judgments, their truth and `PlanOptions` to `PilotBoards`.
    """

    options: str
    verified: str
    not_random: str
    boards: str | None = None


PLANNERS = {
    "codings": Planner(
        f"{_HERE}.codings.analysis:plan_from_codings",
        f"{_HERE}.verified:verified_codings",
        "rejudge._codings.verification:not_random",
    ),
    "rankings": Planner(
        f"{_HERE}.rankings:plan_from_rankings",
        f"{_HERE}.verified:verified_rankings",
        "rejudge._rankings.verification:not_random",
        f"{_HERE}.rankings:ranking_boards",
    ),
    "ratings": Planner(
        f"{_HERE}.ratings:plan_from_ratings",
        f"{_HERE}.verified:verified_ratings",
        "rejudge._ratings.verification:not_random",
        f"{_HERE}.ratings:rating_boards",
    ),
}


def plan_from_pilot(kind: str, judgments: Any, truth: Any, options: PlanOptions) -> Analysis:
    """The options, and what prices add to them; or else what `detect` needs."""
    if options.opinion and truth is not None:
        raise InputError("--opinion says that there is no truth. Leave out it or --truth.")
    if options.detect is not None:
        return _detection(kind, judgments, truth, options)
    planner = PLANNERS[kind]
    reason = truth and resolve_name(planner.not_random)(judgments, truth)
    if options.prices is not None:
        if reason:
            raise InputError(f"--prices compares judges on the truth. {reason}")
        return _with_panels(planner, judgments, truth, options)
    plan: Analysis = resolve_name(planner.options)(judgments, None if reason else truth, options)
    if not reason:
        return plan
    return replace(
        plan, warnings=(f"This plan is made without the truth. {reason}", *plan.warnings)
    )


def _detection(kind: str, judgments: Any, truth: Any, options: PlanOptions) -> Analysis:
    from rejudge._planning.plan.detection import plan_detection

    function = PLANNERS[kind].boards
    if function is None:
        raise InputError(
            f"--detect compares systems on prompts, and {kind} have none. To size a study of them,"
            " use `rejudge design --width`."
        )
    reason = "does not go with --detect, which only counts prompts. Plan each by itself."
    if options.prices is not None:
        raise InputError(f"--prices {reason}")
    options.terms.refuse([name for name in options.terms.given() if name != "documents"], reason)
    return plan_detection(kind, resolve_name(function)(judgments, truth, options), options)


def _with_panels(planner: Planner, judgments: Any, truth: Any, options: PlanOptions) -> Analysis:
    """The goal chooses among the named panels, and the other options are only described."""
    from rejudge._planning.plan.panels import compare_panels

    prices, terms, names = options.prices or {}, options.terms, judgments.judges
    _check_priced(options, has_truth=truth is not None)
    if unknown := sorted(set(prices) - set(names)):
        raise InputError(
            f"--prices names {listed(unknown)}, who gave no answer in the pilot. Its judges are"
            f" {listed(names, len(names), most=10)}."
        )
    priced = np.array([names.index_of(name) for name in prices])
    verified = resolve_name(planner.verified)(judgments, truth, priced)
    unpriced = PlanTerms(documents=terms.documents, minutes=terms.minutes)
    plain: Analysis = resolve_name(planner.options)(
        judgments, truth, replace(options, terms=unpriced)
    )
    sized = replace(options, terms=replace(terms, documents=plain.settings["documents"]))
    panels, facts, warnings = compare_panels(verified, prices, sized)
    if left_out := sorted(set(names) - set(prices)):
        warnings += (f"--prices has no cost for {listed(left_out)}, so no panel holds them.",)
    return Analysis(
        finished({"panels": panels, **plain.tables}),
        settings={**plain.settings, **terms.given(), "prices": dict(prices)},
        warnings=warnings,
        diagnostics={**plain.diagnostics, "panels": facts},
    )


def _check_priced(options: PlanOptions, *, has_truth: bool) -> None:
    if not has_truth:
        raise InputError(
            "--prices compares judges by how often they are right, which agreement cannot show."
            " Give --truth for a random sample."
        )
    if options.quality == "hit_rate" or options.searches is not None:
        raise InputError(
            "--prices judges panels by their accuracy, or F1 for sets of codes. Leave out"
            f" {'--quality' if options.searches is None else '--queries'}."
        )
    options.terms.refuse(
        ("miss_cost", "false_cost", "hourly", "judgment_cost", "recruit_cost", "searches"),
        "does not go with --prices, which gives all the costs. Leave it out, and choose with"
        " --budget or --target.",
    )
