"""Ask again, or ask someone else? The part that plans for rankings and for ratings share.

A panel's *information* is one over the variance of its answer about the answer that endless such
judges would give. Arrays of draws hold the best estimate first. docs/methods/planning.md has the
model.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rejudge._data.analysis import Analysis
from rejudge._data.arrays import Floats, Ints
from rejudge._planning.plan.decision import Outlook, decide, finished, summarised
from rejudge._planning.plan.sampling import PRIOR_DF, PRIOR_SPREAD
from rejudge._planning.plan.terms import PlanOptions, PlanTerms
from rejudge._runtime.errors import InputError, counted

DRAWS = 2_000

_MOST_REPEATS = 5
_MOST_JUDGES = 1_000_000
# Every number of judges up to this one is an option; above it, each is about a twentieth more.
_EVERY_COUNT, _STEP = 50, 1.05
# The prior for the stable share of a judge's error, where no repeat shows it: a beta distribution.
STABLE_PRIOR = (2.0, 1.0)
# The prior for how far a model misjudges its own error, however large the pilot: the standard
# deviation of a logarithm. At 95%, it is off by no more than about a quarter.
_MISFIT_SD = 0.12


@dataclass(frozen=True, eq=False, kw_only=True)
class PilotPanel:
    """What the pilot shows of its own panel.

    judges, passes: on a typical unit, the judges and how often each was asked.
    variance: draws of that of the panel's answer.
    lone_variance: that of one judge's answer from one pass; NaN where no two judges overlap.
    stable: draws of the share of a judge's variance that repeats do not remove.
    log_errors: by judge, the logarithm of the size of their error.
    """

    judges: float
    passes: float
    variance: Floats
    lone_variance: float
    stable: Floats
    log_errors: Floats

    def planned(self, judges: Ints, repeats: Ints, rng: np.random.Generator) -> Floats:
        """By draw and option: the variance of a panel of so many judges, asked so often."""
        stable = self.stable[:, None]
        as_asked = stable + (1 - stable) / self.passes
        first = self._first_share(float(as_asked[0, 0]))
        further = (1 - first) / (self.judges - 1) if self.judges >= 2 else first
        information = (first + (judges - 1) * further) * self._other_judges(judges, rng)
        variance: Floats = self.variance[:, None] / information
        return variance * (stable + (1 - stable) / repeats) / as_asked

    def _first_share(self, as_asked: float) -> float:
        """The share of the panel's information that one judge alone would give.

        A further judge adds at least 2 / pi times as much, which is what the mere sign of a normal
        variable keeps of its information.
        """
        if self.judges < 2 or np.isnan(self.lone_variance):
            return 1 / self.judges
        most = 1 / (1 + (self.judges - 1) * 2 / np.pi)
        return float(min(self.variance[0] / max(self.lone_variance * as_asked, 1e-300), most))

    def _other_judges(self, judges: Ints, rng: np.random.Generator) -> Floats:
        """By draw and option: the planned judges' mean information over the pilot's.

        The smaller of the two groups is part of the larger, so the variance of the gap between
        their means is that of one judge times the gap between the reciprocals of their sizes.
        """
        count, draws = max(len(self.log_errors), 1), len(self.variance) - 1
        squares = ((self.log_errors - self.log_errors.sum() / count) ** 2).sum()
        spread = (squares + PRIOR_DF * PRIOR_SPREAD**2) / rng.chisquare(count - 1 + PRIOR_DF, draws)
        # Information is one over the squared error, which is taken to be lognormal.
        relative = np.expm1(np.minimum(4 * spread, 50))[:, None]
        variance = np.log1p(relative * np.abs(self.judges / judges - 1) / count)
        change = np.sqrt(variance) * rng.standard_normal((draws, 1))
        return np.exp(np.vstack([np.zeros(len(judges)), change]))


def unmeasured_stable_share(rng: np.random.Generator) -> Floats:
    """Draws from its prior."""
    a, b = STABLE_PRIOR
    return np.append(a / (a + b), rng.beta(a, b, DRAWS))


def misfit(rng: np.random.Generator) -> Floats:
    """Draws of a panel's real error over the one that its model expects."""
    multiples: Floats = np.exp(np.append(0.0, rng.normal(0, _MISFIT_SD, DRAWS)))
    return multiples


def shared_error_multiples(rng: np.random.Generator) -> Floats:
    """Draws of a study's shared error over the size that its model allows for. Their mean is 1.

    It is as if the correlation between a judge's error and its shared part were uniform.
    """
    correlation = rng.random(DRAWS)
    return np.append(1.0, correlation / np.sqrt(1 - correlation**2))


@dataclass(frozen=True, eq=False, kw_only=True)
class SizeForecast:
    """A kind's side of the plan.

    error: from the panels' variances, by draw and option, and their sizes to the quality.
    columns: from that measure's draws to the columns that show it.
    units: in the pilot: what `--documents` counts.
    judgments: what one judge gives one of those in one pass.
    minutes: draws of the time for one judgment.
    """

    panel: PilotPanel
    error: Callable[[Floats, Ints], Floats]
    columns: Callable[[Floats], dict[str, Any]]
    units: int
    judgments: float
    minutes: Floats
    facts: dict[str, Any]
    warnings: tuple[str, ...]


def check_terms(terms: PlanTerms, kind: str) -> None:
    """Refuse what only a plan for codings can use."""
    terms.refuse(
        ("searches", "miss_cost", "false_cost", "review_minutes"),
        f"applies to codings, and these are {kind}. Leave it out, and give --budget or --target.",
    )
    if (terms.max_judges or 0) > _MOST_JUDGES:
        raise InputError(f"--max-judges is {terms.max_judges:,}. Give up to {_MOST_JUDGES:,}.")


def plan_panel_size(
    kind: str, forecast: SizeForecast, options: PlanOptions, rng: np.random.Generator
) -> Analysis:
    """Every number of judges and of repeats, with its error and its cost, and the choice."""
    usual = forecast.facts["judges_per_question"]
    terms = replace(
        options.terms,
        documents=options.terms.documents or forecast.units,
        max_judges=options.terms.max_judges or max(_EVERY_COUNT, 4 * usual),
    )
    counts, passes = _judge_counts(usual, terms.max_judges or 0), np.arange(1, _MOST_REPEATS + 1)
    judges, repeats = np.repeat(counts, len(passes)), np.tile(passes, len(counts))
    error = forecast.error(forecast.panel.planned(judges, repeats, rng), judges)
    outlook = _outlook(judges, repeats, error, forecast, terms)
    decision = decide(outlook, terms)
    columns = {"judges": judges, "repeats": repeats, **forecast.columns(error)}
    columns["minutes"] = summarised(outlook.minutes)
    cost = decision.columns["cost"].value
    facts = forecast.facts | decision.facts
    facts["doubling"] = _doubling(judges, repeats, error[0], cost, usual)
    return Analysis(
        finished(decision.tables(columns, options.level)),
        settings={"as": kind, "opinion": options.opinion, **terms.given()},
        warnings=(*forecast.warnings, *_cautions(facts, options), *decision.warnings),
        diagnostics=facts,
    )


def _judge_counts(usual: int, most: int) -> Ints:
    steps = _EVERY_COUNT * _STEP ** np.arange(np.log(_MOST_JUDGES) / np.log(_STEP))
    unit = 10 ** np.floor(np.log10(steps) - 1)
    counts = np.concatenate(
        [np.arange(1, _EVERY_COUNT), np.round(steps / unit) * unit, [usual, 2 * usual, most]]
    )
    return np.unique(counts[counts <= most]).astype(np.int64)


def _outlook(
    judges: Ints, repeats: Ints, error: Floats, forecast: SizeForecast, terms: PlanTerms
) -> Outlook:
    per_unit = judges * repeats * forecast.judgments
    minutes = np.outer(forecast.minutes, per_unit)
    units = terms.documents or 0
    labour = terms.labour(units * per_unit, units * minutes) + judges * (terms.recruit_cost or 0.0)
    names = [
        f"{counted(count, 'judge')} with {counted(times, 'repeat')}"
        for count, times in zip(judges.tolist(), repeats.tolist(), strict=True)
    ]
    return Outlook(names, units * per_unit, minutes, labour, error, terms.target)


def _doubling(
    judges: Ints, repeats: Ints, error: Floats, cost: Floats, usual: int
) -> dict[str, Any] | None:
    """For a panel like the pilot's: whether a repeat beats new judges, and how many it equals."""
    fitting = judges[(judges <= usual) & np.isin(2 * judges, judges)]
    if len(fitting) == 0:
        return None
    count, once = int(fitting.max()), repeats == 1
    again = np.flatnonzero((judges == count) & (repeats == 2))[0]
    # The money for the repeats, spent on new judges instead.
    instead = np.interp(cost[again], cost[once], error[once])
    match = judges[once][np.abs(error[once] - error[again]).argmin()]
    return {
        "judges": count,
        "repeat_is_better": bool(error[again] < instead),
        "repeat_worth": int(match - count),
    }


def _cautions(facts: dict[str, Any], options: PlanOptions) -> list[str]:
    found = []
    if facts["observed_error"] is None and not options.opinion:
        found.append(
            "There is no truth, and error that all judges share cannot be seen without one. The"
            " forecast allows for a usual amount, and its range for much more or less. Give --truth"
            " for a sample to measure it, or --opinion if there is no right answer."
        )
    if not facts["repeats_measured"]:
        found.append(
            "The pilot has no repeats, so what a repeat would gain is assumed, not measured."
        )
    return found
