"""Which judge, or panel of named judges, is best for the money.

A panel answers by a plain vote or mean, so nothing is fitted but the choice of panel. The best of
many looks better than it is, so that choice is cross-validated.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import combinations
from math import comb
from typing import Any

import numpy as np
import polars as pl

from rejudge._data.arrays import Bools, Floats, Ints
from rejudge._planning.plan.decision import Outlook, decide
from rejudge._planning.plan.terms import PlanOptions, PlanTerms
from rejudge._runtime.errors import InputError, counted
from rejudge._runtime.tasks import checkpoint
from rejudge._stats.estimate import Estimate, stacked
from rejudge._stats.ratios import Ratio, complement, proportion, ratio
from rejudge._stats.tables import table

FOLDS = 10

_MOST_PANELS, _MOST_WORK, _BLOCK = 10_000, 200_000_000, 2_000_000


@dataclass(frozen=True, eq=False, kw_only=True)
class VerifiedAnswers:
    """The priced judges' answers, where all of them answered and the truth is known.

    answers: by judge and cell, with a judge's repeats averaged.
    loss: from panels' mean answers to each document's loss and the most, or the usual, that it
        could be; both by panel and document. Accuracy is one less the ratio of their sums.
    weight: by document, the inverse of its chance of being verified.
    verified: the documents with a truth, of which only some may be here.
    judgments: by judge, how many they gave a document.
    limit: from a target to the greatest ratio that meets it.
    estimate: of that ratio. further: columns that restate it.
    """

    answers: Floats
    loss: Callable[[Floats], tuple[Floats, Floats]]
    weight: Floats
    verified: int
    judgments: Floats
    measure: str
    unit: str = "document"
    limit: Callable[[float], float] = lambda target: 1 - target
    estimate: Callable[[Ratio], Estimate] = proportion
    further: Callable[[Estimate], dict[str, Estimate]] = lambda _: {}


def check_enough(documents: int, unit: str) -> None:
    """Refuse a sample that cannot fill the folds."""
    if documents < FOLDS:
        raise InputError(
            f"--prices compares judges on the verified {unit}s that all of them answered. There"
            f" {'is' if documents == 1 else 'are'} {documents}, and {FOLDS} are needed. Verify"
            " more, or take judges who answered few out of the prices."
        )


def compare_panels(
    pilot: VerifiedAnswers, prices: Mapping[str, float], options: PlanOptions
) -> tuple[pl.DataFrame, dict[str, Any], tuple[str, ...]]:
    """The table `panels`, its facts and its warnings. `prices` are in the order of the answers."""
    terms, price = options.terms, np.array(list(prices.values()))
    members, largest = _panels(pilot.answers.shape, terms.max_judges)
    each = (members * price * pilot.judgments).sum(axis=1)
    fold = np.random.default_rng(options.seed).permutation(len(pilot.weight)) % FOLDS
    loss, most = _by_fold(pilot, members, fold)
    observed = loss.sum(axis=1) / most.sum(axis=1)
    order = np.lexsort((members.sum(axis=1), observed.round(12), each))
    better = (
        observed[order] < np.append(np.inf, np.minimum.accumulate(observed[order])[:-1]) - 1e-12
    )
    frontier = order[better]
    trained = (loss.sum(axis=1, keepdims=True) - loss) / np.maximum(
        most.sum(axis=1, keepdims=True) - most, 1e-300
    )
    # Ties go to the cheaper, and then the smaller, whatever the fold left out would say.
    blind = np.lexsort((members.sum(axis=1), each))
    picks = [blind[trained[blind][each[blind] <= each[row]].argmin(axis=0)] for row in frontier]
    others = np.setdiff1d(np.arange(len(price)), frontier)
    picks += [np.full(FOLDS, row) for row in others]
    rows = np.append(frontier, others)
    held_out = [_held_out(pilot, members[pick], fold) for pick in picks]
    share = stacked(*(pilot.estimate(ratio(*sums, weight=pilot.weight)) for sums in held_out))
    job = each[rows] * (terms.documents or 0)
    chosen, facts = _choose(pilot, held_out[: len(frontier)], job[: len(frontier)], terms)
    names = np.array(list(prices))
    columns = {
        "judges": [";".join(names[members[row]]) for row in rows],
        "accuracy": complement(share),
        **pilot.further(share),
        "cost": (members[rows] * price).sum(axis=1),
        "chosen": np.arange(len(rows)) == chosen,
        "size": members[rows].sum(axis=1),
        "job_cost": job,
        "observed_accuracy": 1 - observed[rows],
        "best_for_cost": np.arange(len(rows)) < len(frontier),
    }
    facts |= {"tried": len(members), "largest": largest, "scored": len(fold)}
    facts |= {"measure": pilot.measure, "unit": pilot.unit}
    frame = table(columns, options.level).sort("job_cost", maintain_order=True)
    return frame, facts, _warnings(pilot)


def _panels(shape: tuple[int, ...], most_judges: int | None) -> tuple[Bools, int]:
    """By panel and judge, single judges first; and the size up to which all were taken."""
    judges, cells = shape
    room = min(_MOST_PANELS, _MOST_WORK // cells)
    top = min(most_judges or judges, judges)
    largest = 1
    while largest < top and sum(comb(judges, size) for size in range(largest + 2)) <= room:
        largest += 1
    teams = [team for size in range(1, largest + 1) for team in combinations(range(judges), size)]
    teams += [tuple(range(judges))] * (largest < top == judges)
    members = np.zeros((len(teams), judges), dtype=np.bool_)
    for row, team in zip(members, teams, strict=True):
        row[list(team)] = True
    return members, largest


def _losses(pilot: VerifiedAnswers, members: Bools) -> tuple[Floats, Floats]:
    # Rounding makes equal votes equal, whatever order they were added in.
    mean = (members @ pilot.answers / members.sum(axis=1, keepdims=True)).round(10)
    loss, most = np.broadcast_arrays(*pilot.loss(mean))
    return loss, most


def _by_fold(pilot: VerifiedAnswers, members: Bools, fold: Ints) -> tuple[Floats, Floats]:
    step, blocks = max(_BLOCK // pilot.answers.shape[1], 1), []
    for first in range(0, len(members), step):
        checkpoint()
        sums = np.array(_losses(pilot, members[first : first + step])) * pilot.weight
        blocks.append(np.stack([sums[..., fold == f].sum(axis=2) for f in range(FOLDS)], axis=2))
    loss, most = np.concatenate(blocks, axis=1)
    return loss, most


def _held_out(pilot: VerifiedAnswers, picked: Bools, fold: Ints) -> tuple[Floats, Floats]:
    """By document, under the panel that was picked without its fold."""
    loss, most = _losses(pilot, picked)
    document = np.arange(len(fold))
    return loss[fold, document], most[fold, document]


def _choose(
    pilot: VerifiedAnswers, held_out: list[tuple[Floats, Floats]], job: Floats, terms: PlanTerms
) -> tuple[int | None, dict[str, Any]]:
    """With no goal, the cheapest within one standard error of the best, paired by document."""
    loss, most = np.array(held_out).transpose(1, 0, 2) * pilot.weight
    share = loss.sum(axis=1) / most.sum(axis=1)
    if terms.target is None and terms.budget is None:
        influence = (loss - share[:, None] * most) / most.sum(axis=1, keepdims=True)
        best = share.argmin()
        error = np.sqrt(((influence - influence[best]) ** 2).sum(axis=1))
        return int((share <= share[best] + error).argmax()), {"goal": None}
    limit = None if terms.target is None else pilot.limit(terms.target)
    unknown = np.full((1, len(job)), np.nan)
    outlook = Outlook([""] * len(job), job, unknown, job[None], share[None], limit)
    decision = decide(outlook, PlanTerms(budget=terms.budget, target=terms.target, judgment_cost=1))
    chosen = decision.columns["chosen"]
    return int(chosen.argmax()) if chosen.any() else None, {"goal": decision.facts["goal"]}


def _warnings(pilot: VerifiedAnswers) -> tuple[str, ...]:
    if len(pilot.weight) == pilot.verified:
        return ()
    return (
        f"Panels are compared on the {counted(len(pilot.weight), f'verified {pilot.unit}')} that"
        f" every priced judge answered, of {pilot.verified:,}.",
    )
