"""Every mode's rates from a pilot of codings and a truth, with draws of what they might be."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from rejudge._codings.modes import SINGLE, Mode
from rejudge._data.arrays import Floats
from rejudge._data.codings import CodeTruth, CodingArrays
from rejudge._planning.plan.codings.evidence import ASKED_TRUE, TRUE, PooledWork, panel_for, pool
from rejudge._planning.plan.codings.further_judges import search_errors
from rejudge._planning.plan.codings.votes import fit_panel, mode_rates, plurality, prior_patterns
from rejudge._planning.search.searches import Searches
from rejudge._runtime.tasks import run_tasks
from rejudge._stats.sums import divide

_DRAWS_PER_TASK = 500
# Beyond this many documents, random groups of them are resampled, which gives the same spread.
_MOST_UNITS = 500
# Further judges are simulated for about this many documents a draw, in whole copies of the pilot.
_SIMULATED_PER_DRAW, _MOST_COPIES = 4, 40


class Forecast(NamedTuple):
    """By draw and mode. Row 0 is the best estimate, and the counts are for one document."""

    hit_rate: Floats
    false_rate: Floats
    found_codes: Floats
    missed_codes: Floats
    false_codes: Floats
    missed_per_search: Floats
    false_per_search: Floats


@dataclass(frozen=True, eq=False)
class _ModeGroup:
    """Modes that rest on one pool. A reviewer's result is read as that of a single judge.

    searched: by unit of documents, mode and kind of error, where the user gave searches.
    labels: their number, where a mode gives the one label with the most votes.
    """

    pool: PooledWork
    rules: list[Mode]
    searched: Floats | None
    labels: int | None


def forecast(
    codings: CodingArrays,
    modes: Sequence[Mode],
    searches: Searches | None,
    draws: int,
    case: tuple[CodeTruth, np.random.SeedSequence],
    *,
    one_answer: bool = False,
) -> Forecast:
    """The truth and the seed come last and together, as the one thing that tasks differ in."""
    truth, seed = case
    for_searches, for_units, for_draws = seed.spawn(3)
    codings = codings.take(truth.known[codings.document])
    unit = np.zeros(len(truth.known), dtype=np.int64)
    unit[truth.known] = (
        np.random.default_rng(for_units).permutation(truth.known.sum()) % _MOST_UNITS
    )
    reviewed = np.array([mode.reviewed for mode in modes])
    columns = [np.flatnonzero(~reviewed), *np.flatnonzero(reviewed)[:, None]]
    asked = None if searches is None else searches.asked
    pools = [pool(panel_for(codings, modes[some[0]]), truth, asked, unit) for some in columns]
    searched = None
    if searches is not None:
        panels = _best_panels(pools[0])[ASKED_TRUE:]
        copies = int(np.clip(_SIMULATED_PER_DRAW * draws // truth.known.sum(), 1, _MOST_COPIES))
        searched = search_errors(
            codings,
            truth,
            searches,
            modes,
            unit=unit,
            panels=panels,
            copies=copies,
            seed=for_searches,
        )
    groups = [
        _ModeGroup(
            each,
            [SINGLE if modes[place].reviewed else modes[place] for place in map(int, some)],
            None if searched is None else searched[:, some],
            len(truth.codes) if one_answer else None,
        )
        for each, some in zip(pools, columns, strict=True)
    ]
    sizes = np.diff(np.append(np.arange(0, draws, _DRAWS_PER_TASK), draws)).tolist()
    tasks = [(groups, *task) for task in zip(sizes, for_draws.spawn(len(sizes)), strict=True)]
    best = _rates(groups, np.ones((1, len(groups[0].pool.covered))), None)
    rows = np.concatenate([best, *run_tasks(_draw, tasks, label="Forecasting")], axis=1)
    return Forecast(*rows[:, :, np.argsort(np.concatenate(columns))])


def _draw(task: tuple[list[_ModeGroup], int, np.random.SeedSequence]) -> Floats:
    """Rubin's Bayesian bootstrap, with a spread drawn as for Student's t: pilots are small."""
    groups, count, seed = task
    rng = np.random.default_rng(seed)
    true = groups[0].pool.patterns[:, TRUE].sum(axis=1)
    effective = max(true.sum() ** 2 / max((true**2).sum(), 1.0), 2.0)
    spread = (effective + 1) / rng.chisquare(effective - 1, (count, 1))
    weights = rng.gamma(1 / spread, spread, (count, len(true)))
    return _rates(groups, np.maximum(weights, 1e-12), rng)


def _rates(groups: list[_ModeGroup], weights: Floats, rng: np.random.Generator | None) -> Floats:
    return np.concatenate([_group_rates(group, weights, rng) for group in groups], axis=2)


def _group_rates(group: _ModeGroup, weights: Floats, rng: np.random.Generator | None) -> Floats:
    """The fields of a Forecast, stacked. Without `rng`, the best estimates."""
    work, count = group.pool, len(weights)
    # Unlike a matrix product, einsum sums in one order whatever the number of threads.
    patterns = np.einsum("du,ukp->kdp", weights, work.patterns)
    documents = np.einsum("du,u->d", weights, work.covered)[:, None]
    cells = patterns.sum(axis=2, keepdims=True) / documents
    best, still = _best_panels(work)[:, None], np.zeros(count)
    panels, shifts = list(best), [still] * 4
    if rng is not None:
        prior = prior_patterns(work.most_judges)
        patterns += rng.gamma(prior, size=patterns.shape) * work.cell_weight[:, None, None]
        panels = [fit_panel(kind, rng) for kind in patterns]
        shifts = [spread.shifts(count, rng) for spread in work.spread] * 2
    hit, false, asked_hit, asked_false = (
        mode_rates(*kind, group.rules) for kind in zip(patterns, panels, shifts, strict=True)
    )
    searches = np.array([1 - asked_hit, asked_false])
    if group.searched is None:
        searches *= cells[ASKED_TRUE:]
    else:
        # The searches were run under the best estimates; a draw moves them as it moves the codes.
        asked = zip(patterns[ASKED_TRUE:], best[ASKED_TRUE:], strict=True)
        usual_hit, usual_false = (mode_rates(*kind, still, group.rules) for kind in asked)
        usual = np.array([1 - usual_hit, usual_false])
        moved = (searches + 1e-12) / (usual + 1e-12)
        searches = np.minimum(moved * _resampled(group.searched, weights, work, rng) / documents, 1)
    if group.labels is not None:
        alike, pairs = np.einsum("du,uk->kd", weights, work.wrong_pairs)
        # Half a pair of each kind, by Jeffreys's prior.
        agreeing = (alike + 0.5) / (pairs + 1)
        wins = partial(plurality, agreeing, group.labels)
        hit = mode_rates(patterns[TRUE], panels[TRUE], shifts[TRUE], group.rules, wins)
        false = np.nan_to_num(divide(np.maximum(1 - cells[0] * hit, 0.0), cells[1])).clip(0, 1)
    counts = [cells[0] * hit, cells[0] * (1 - hit), cells[1] * false]
    return np.array([hit, false, *counts, *searches])


def _resampled(
    searched: Floats, weights: Floats, work: PooledWork, rng: np.random.Generator | None
) -> Floats:
    """By kind of error, draw and mode. Half an error is added, as with the codes."""
    sums: Floats = np.einsum("du,ume->edm", weights, searched)
    if rng is None:
        return sums
    shares = searched / np.maximum(work.covered, 1)[:, None, None]
    one_error = (searched * shares).sum() / searched.sum() if searched.any() else 0.5
    return sums + one_error * rng.gamma(0.5, size=(2, len(weights), 1))


def _best_panels(work: PooledWork) -> Floats:
    """By kind of cell, the distribution of five judges' votes."""
    prior = prior_patterns(work.most_judges) * work.cell_weight[:, None]
    return fit_panel(work.patterns.sum(axis=0) + prior)
