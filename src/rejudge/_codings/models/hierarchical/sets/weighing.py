"""From the judges' rates to the probability of each code, and on to expected counts."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from rejudge._codings.models.hierarchical.belief import Evidence
from rejudge._codings.models.hierarchical.sets.layout import Layout
from rejudge._data.arrays import Floats
from rejudge._stats.sums import totals

_CERTAIN = 1e6


@dataclass(frozen=True, eq=False)
class State:
    """One way for a code to stand to a document, other than plainly false."""

    odds: Floats  # by group: its prior odds against plainly false
    rate: Floats  # by judge and group: how often the code is then chosen
    true: bool = True


@dataclass(frozen=True, eq=False)
class Weights:
    """The probability of each state: where nobody chose the code, and for each pattern."""

    silent: Floats  # by state, panel and group
    voted: Floats  # by state and pattern


@dataclass(frozen=True, eq=False)
class Counts:
    """Expected numbers of cases in a state: by group, and those that each judge saw and chose."""

    cases: Floats
    seen: Floats
    chosen: Floats


def weigh(
    layout: Layout, states: list[State], false: Floats, evidence: Evidence | None, *, told: bool
) -> Weights:
    """`false` is the rate for a plainly false code. With `told`, known documents are certain."""
    silent = np.empty((len(states), *layout.silent.shape))
    voted = np.empty((len(states), len(layout.place)))
    quiet, loud = np.log1p(-false), logit(false)
    for index, state in enumerate(states):
        silent[index] = layout.members @ (np.log1p(-state.rate) - quiet)
        silent[index] += np.log(state.odds)
        voted[index] = layout.votes @ (logit(state.rate) - loud).ravel()
        if state.true and evidence is not None:
            silent[index] += evidence.by_document[layout.example_document, None]
            voted[index] += evidence.by_cell[layout.example_cell]
        if told and layout.known.any():
            silent[index, layout.known] -= _CERTAIN
            voted[index, layout.true] += 2 * _CERTAIN
        voted[index] += silent[index].ravel()[layout.place]
    return Weights(_probabilities(silent), _probabilities(voted))


def count(layout: Layout, silent: Floats | float, voted: Floats | float) -> Counts:
    """The counts for one state, from its probabilities."""
    cells = layout.cells * voted
    cases = totals(cells, layout.place, layout.silent.size).reshape(layout.silent.shape)
    cases += layout.silent * silent
    members, votes = layout.by_judge
    chosen = (votes @ cells).reshape(-1, layout.groups)
    return Counts(cases.sum(axis=0), members @ cases, chosen)


def remainder(whole: Counts, parts: list[Counts]) -> Counts:
    """The counts for the state that is left."""
    seen = np.maximum(whole.seen - sum(part.seen for part in parts), 0)
    chosen = np.clip(whole.chosen - sum(part.chosen for part in parts), 0, seen)
    return Counts(np.maximum(whole.cases - sum(part.cases for part in parts), 0), seen, chosen)


def _probabilities(log_odds: Floats) -> Floats:
    """In place: there may be millions."""
    top = log_odds.max(axis=0, initial=0.0)
    log_odds -= top
    np.exp(log_odds, out=log_odds)
    total = np.exp(np.negative(top, out=top), out=top)
    for odds in log_odds:
        total += odds
    log_odds /= total
    return log_odds
