"""Fitting every question, and what to tell the user about the fits."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from rejudge._data.arrays import Bools, Floats, Ints
from rejudge._data.rankings import RankingArrays
from rejudge._kernels.links import follow_wins
from rejudge._ranking.fit import Fit
from rejudge._ranking.panel import Panel, batches, panel_of
from rejudge._ranking.plackett_luce.likelihood import Likelihood, maximise
from rejudge._ranking.plackett_luce.repeats import find_repeats
from rejudge._ranking.plackett_luce.spread import draw_scores
from rejudge._runtime.errors import counted, listed
from rejudge._runtime.tasks import run_tasks

PRIOR_SD = 3.0

_ROWS_PER_TASK = 20_000
# Scores that differ only by rounding would hide a tie.
_DECIMALS = 9


@dataclass(frozen=True, eq=False)
class _Estimate:
    """`floor` is the variance that the repeats imply, as a multiple of the weighted model's."""

    score: Floats
    weight: Floats
    ridge: Floats
    floor: float


def fit_plackett_luce(rankings: RankingArrays, *, level: float, seed: int) -> Fit:
    """Maximum-likelihood scores, in log-odds. The draws serve any `level`."""
    panels = [panel_of(rankings, question) for question in range(len(rankings.questions))]
    labels = np.random.default_rng(0).integers(-(2**63), 2**63, max(p.items for p in panels))
    tasks = batches(panels, [len(panel.item) for panel in panels], _ROWS_PER_TASK)
    done = run_tasks(partial(_estimate_each, labels=labels), tasks, label="Fitting Plackett-Luce")
    estimates = [estimate for batch in done for estimate in batch]

    def draws(question: int) -> Floats:
        estimate = estimates[question]
        point = Likelihood(panels[question], estimate.weight, estimate.ridge).at(estimate.score)
        return draw_scores(point, estimate.floor, np.random.default_rng([seed, question]))

    held = [number for number, estimate in enumerate(estimates) if estimate.ridge.any()]
    return Fit(
        score=np.concatenate([estimate.score for estimate in estimates]).round(_DECIMALS) + 0.0,
        draws=draws,
        warnings=(_prior_warning(rankings, held),) if held else (),
        diagnostics={
            "questions_with_prior": len(held),
            "questions_with_repeats_weighted": sum(bool((e.weight < 1).any()) for e in estimates),
        },
    )


def _estimate_each(panels: list[Panel], labels: Ints) -> list[_Estimate]:
    return [_estimate(panel, labels) for panel in panels]


def _estimate(panel: Panel, labels: Ints) -> _Estimate:
    repeats = find_repeats(panel, labels)
    weight = repeats.weights(1.0 if repeats.whole_lists else 0.0)
    ridge = _unbounded(panel) / PRIOR_SD**2
    score, ridge = _best(panel, weight, ridge, np.zeros(panel.items))
    if repeats.count.max(initial=1) == 1:
        return _Estimate(score, weight, ridge, 1.0)
    echo, least_echo = repeats.echo(Likelihood(panel, weight, ridge).at(score).terms)
    if least_echo > 0 and not repeats.whole_lists:
        weight = repeats.weights(echo)
        score, ridge = _best(panel, weight, ridge, score)
    # A prior's share of the variance does not shrink with repeats.
    floor = 1.0 if ridge.any() else float(weight @ (weight / repeats.weights(echo)) / weight.sum())
    return _Estimate(score, weight, ridge, floor)


def _best(panel: Panel, weight: Floats, ridge: Floats, start: Floats) -> tuple[Floats, Floats]:
    """The scores, and the prior that it took to keep them within what can be computed."""
    while (score := maximise(Likelihood(panel, weight, ridge), start)) is None:
        ridge = np.full(panel.items, 10 * ridge.min() or 1 / PRIOR_SD**2)
    return score, ridge


def _unbounded(panel: Panel) -> Bools:
    """By item: whether some part of its group never lost to the rest, so that no best exists."""
    reached = np.tile(panel.group == np.arange(panel.items), (2, 1))
    for upward, marks in zip((False, True), reached, strict=True):
        follow_wins(panel.start, panel.item, panel.rank, panel.below, upward, marks)
    unbounded: Bools = np.bincount(panel.group, ~reached.all(axis=0))[panel.group] > 0
    return unbounded


def _prior_warning(rankings: RankingArrays, held: list[int]) -> str:
    names = listed(rankings.questions.gather(held[:5]), len(held))
    place = (
        "" if len(rankings.questions) == 1 else f" in {counted(len(held), 'question')} ({names})"
    )
    return (
        f"Some items never lost to the others, or all but never{place}, so their Plackett-Luce "
        f"scores would grow without limit. A normal prior (standard deviation {PRIOR_SD:g}) keeps "
        "them finite: trust the order, but not the size of those gaps."
    )
