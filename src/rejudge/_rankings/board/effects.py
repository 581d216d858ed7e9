"""How much each covariate sways each judge, between answers of the same two items."""

from collections.abc import Iterator
from itertools import compress

import numpy as np

from rejudge._boards.covariates import OTHERS, TRUTH, Effect
from rejudge._rankings.board.bradley_terry import fit_strengths
from rejudge._rankings.board.comparisons import BoardComparisons
from rejudge._rankings.board.panel import BoardPanel, games
from rejudge._stats.estimate import Estimate
from rejudge._stats.intervals import from_logit
from rejudge._stats.verified import influence_rows

_UNDEFINED = Estimate(np.array([np.nan]), np.array([np.nan]))


def effects(panel: BoardPanel, true: BoardComparisons | None) -> list[Effect]:
    """What one step adds to an even chance of winning. Each judge has strengths of their own."""
    names = panel.rankings.judges.gather(panel.own).to_list()
    rest = np.flatnonzero(panel.judge_group == len(names))
    names.append(panel.rankings.judges[int(rest[0])] if len(rest) == 1 else OTHERS)
    group = panel.judge_group[panel.made.judge]
    found: list[Effect] = []
    for number in np.unique(group):
        made = panel.made.take(group == number)
        found += _effects(panel, names[number], made.shared(made.judge), by_slot=False)
    if true is not None and len(true.won):
        found += _effects(panel, TRUTH, true, by_slot=True)
    return found


def _effects(
    panel: BoardPanel, judge: str, made: BoardComparisons, *, by_slot: bool
) -> Iterator[Effect]:
    steps = {name: panel.steps(name, made, by_slot=by_slot) for name in panel.rankings.covariates}
    shown = list(compress(steps, panel.shows(made, *steps.values())))
    sides = [made.side] if not by_slot and panel.shows_position(made) else []
    fit = fit_strengths(games(made, *(steps[name] for name in shown), *sides), panel.prior)
    own = slice(panel.items, panel.items + len(shown))
    row = influence_rows(panel.units, panel.items)
    influence = panel.influence(fit, made, row, np.eye(len(fit.parameters))[own])
    df = max(int(np.count_nonzero(np.bincount(panel.unit[made.question]))) - 1, 1)
    gain = from_logit(Estimate(fit.parameters[own], (influence**2).sum(axis=0), df)).linear(1, -0.5)
    for name in steps:
        estimate = gain[[shown.index(name)]] if name in shown else _UNDEFINED
        yield Effect(judge, name, panel.step(name), estimate)
