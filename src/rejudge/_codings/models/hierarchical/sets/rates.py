"""A fitted model of sets, and each judge's overall rates under it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from rejudge._codings.models.hierarchical.belief import GUESSING, HARD_CODES, Evidence
from rejudge._codings.models.hierarchical.sets.layout import Layout
from rejudge._codings.models.hierarchical.sets.weighing import (
    State,
    Weights,
    count,
    remainder,
    weigh,
)
from rejudge._codings.models.hierarchical.uncertainty import (
    HARD_SPREAD,
    MOST_DETAILS,
    SCORES_AT_ONCE,
    VAGUE,
    effect_variances,
    misfit,
    rate_interval,
)
from rejudge._codings.tally import batches
from rejudge._data.arrays import Floats, Ints, owners
from rejudge._stats.estimate import Estimate
from rejudge._stats.sums import divide, totals

_TINY = 1e-12


@dataclass(frozen=True, eq=False)
class Parameters:
    """`hard` is the share of true codes that the judges mostly choose or not by `habit`."""

    prevalence: Floats  # by group
    hit: Floats  # by judge and group, where a true code is not hard
    false: Floats
    hard: float
    habit: Floats  # by group

    def hard_hit(self) -> Floats:
        """The hit rate where a true code is hard."""
        return (1 - GUESSING) * self.hit + GUESSING * self.habit

    def states(self) -> list[State]:
        """True and easy, then true and hard if the model has that."""
        odds = self.prevalence / (1 - self.prevalence)
        easy = State(odds * (1 - self.hard), self.hit)
        return [easy, State(odds * self.hard, self.hard_hit())] if self.hard else [easy]


@dataclass(frozen=True)
class Spreads:
    """Prior variances of the parts of one rate's log-odds."""

    mean: float
    group: float
    judge: float
    pair: float


def judge_rates(
    layout: Layout,
    now: Parameters,
    spreads: tuple[Spreads, Spreads],
    evidence: Evidence | None,
    codes: int,
) -> dict[str, Estimate]:
    """The false rate is out of all `codes` that are not true, those that nobody used included."""
    weights = weigh(layout, now.states(), now.false, evidence, told=True)
    whole = count(layout, 1.0, 1.0)
    true = count(layout, weights.silent.sum(axis=0), weights.voted.sum(axis=0))
    workload = layout.members.T @ layout.documents
    seen = np.stack([true.seen, remainder(whole, [true]).seen])
    # A judge who met no true code is rated on a typical document.
    seen += 1e-6 * layout.sizes * np.stack([now.prevalence, 1 - now.prevalence])[:, None]
    trials = seen.sum(axis=2)
    mix = seen / trials[:, :, None]
    guessing = GUESSING * now.hard
    rates = np.stack([now.hit + guessing * (now.habit - now.hit), now.false])
    moves = np.stack([(1 - guessing) * now.hit * (1 - now.hit), now.false * (1 - now.false)])
    overall, gain = (mix * rates).sum(axis=2), (mix * moves).sum(axis=2) + _TINY

    slopes = _slopes(now, seen, moves, rates - overall[:, :, None])
    variance = _variances(layout, now, weights, spreads, slopes, workload)
    variance *= np.fmin(divide(gain, overall * (1 - overall)), 1) ** 2 if now.hard else 1.0
    variance[0] += misfit(now.hard, HARD_CODES)
    unused = workload * (codes - layout.sizes.sum())
    overall[1] *= trials[1] / (trials[1] + unused)
    trials[1] += unused
    hit, false = (
        rate_interval(*own).where(workload > 0)
        for own in zip(overall, variance, trials, strict=True)
    )
    return {"hit_rate": hit, "false_rate": false}


@dataclass(frozen=True, eq=False)
class _Slopes:
    """How the overall rates' log-odds move, for each unit that a judge's own effect moves them."""

    pair: Floats  # by kind, judge and group
    shared: Floats  # by kind and shared parameter, in the order of the scores


def _slopes(now: Parameters, seen: Floats, moves: Floats, apart: Floats) -> _Slopes:
    groups, pair = len(now.prevalence), seen * moves + _TINY
    scale = pair.sum(axis=(1, 2))[:, None]
    shared = np.zeros((2, 3 * groups + 3))
    shared[0, :groups], shared[1, groups : 2 * groups] = pair.sum(axis=1) / scale
    by_prevalence = np.stack([1 - now.prevalence, -now.prevalence])
    shared[:, 2 * groups : -3] = (seen * apart).sum(axis=1) * by_prevalence / scale
    shared[0, -3] = shared[1, -2] = 1
    shared[0, -1] = GUESSING * (seen[0] * (now.habit - now.hit)).sum() / scale[0, 0]
    return _Slopes(pair / pair.sum(axis=2, keepdims=True), shared)


def _variances(
    layout: Layout,
    now: Parameters,
    weights: Weights,
    spreads: tuple[Spreads, Spreads],
    slopes: _Slopes,
    workload: Floats,
) -> Floats:
    """By kind of rate and judge, on the scale of the judge's own effect."""
    (hits, false), judges = spreads, len(workload)
    by_group = np.repeat([hits.group, false.group, VAGUE**2], layout.groups)
    prior = np.append(by_group, [hits.mean, false.mean, HARD_SPREAD**2 if now.hard else _TINY])
    own = np.repeat([[hits.judge], [false.judge]], judges, axis=1)
    pair, loading = np.array([hits.pair, false.pair]), slopes.shared[:, None]
    detailed = slopes.pair.size <= MOST_DETAILS
    if detailed:
        prior = np.append(prior, pair.repeat(now.hit.size))
        details = (np.eye(2 * judges)[:, :, None] * slopes.pair.reshape(2 * judges, -1)).reshape(
            2, judges, -1
        )
        loading = np.concatenate([loading.repeat(judges, axis=1), details], axis=2)
    else:
        own += pair[:, None] * (slopes.pair**2).sum(axis=2)
    return effect_variances(
        (_block(layout, now, *cases, detailed=detailed) for cases in _cases(layout, weights)),
        shared_prior=prior,
        own_prior=own,
        loading=loading,
        workload=workload,
        panel_size=workload.sum() / layout.documents.sum(),
    )


def _cases(layout: Layout, weights: Weights) -> Iterator[tuple[Ints, Floats, Floats, csr_array]]:
    """Places, states, numbers and votes: of the patterns, then of the codes that nobody chose."""
    sizes = np.diff(layout.members.indptr) + 2
    for first, end in batches(sizes[layout.place // layout.groups], SCORES_AT_ONCE / 2):
        own = slice(first, end)
        state, votes = weights.voted[:, own], layout.votes[own]
        yield layout.place[own], state, layout.cells[own], votes
    for first, end in batches(sizes * layout.groups, SCORES_AT_ONCE / 2):
        place = np.arange(first * layout.groups, end * layout.groups)
        state = weights.silent[:, first:end].reshape(-1, len(place))
        nobody = csr_array((len(place), layout.votes.shape[1]))
        yield place, state, layout.silent[first:end].ravel(), nobody


def _block(
    layout: Layout,
    now: Parameters,
    place: Ints,
    state: Floats,
    cases: Floats,
    votes: csr_array,
    *,
    detailed: bool,
) -> csr_array:
    """The cases' scores.

    Columns: each group's hits, false codes and prevalence; the two means; the share of hard cases;
    if `detailed`, each judge's two rates in each group; and each judge's two rates.
    """
    groups, judges, size = layout.groups, len(now.hit), len(place)
    panel, group = np.divmod(place, groups)
    members = layout.members[panel]
    row = np.concatenate([owners(members.indptr), owners(votes.indptr)])
    judge = np.concatenate([members.indices, votes.indices // groups])
    # A score is linear in the vote: a part for having looked, and a part for choosing the code.
    looked = np.concatenate([members.data, np.zeros(votes.nnz)])
    chose = np.concatenate([np.zeros(members.nnz), votes.data])
    hit, true = now.hit[judge, group[row]], state.sum(axis=0)
    hits = state[0, row] * (chose - looked * hit)
    false = (1 - true[row]) * (chose - looked * now.false[judge, group[row]])
    hardness = np.zeros(size)
    if now.hard:
        guessed = (1 - GUESSING) * hit + GUESSING * now.habit[group[row]]
        slope = (1 - GUESSING) * hit * (1 - hit) / (guessed * (1 - guessed))
        hits += state[1, row] * slope * (chose - looked * guessed)
        hardness = state[1] / now.hard - state[0] / (1 - now.hard)
    sums, case, width = (totals(hits, row, size), totals(false, row, size)), np.arange(size), 0
    entries = []
    for values, rows, column, columns in [
        *((own, case, group, groups) for own in (*sums, true - now.prevalence[group])),
        *((own, case, 0 * case, 1) for own in (*sums, hardness)),
        *(
            (own, row, judge * groups + group[row], now.hit.size)
            for own in (hits, false)
            if detailed
        ),
        *((own, row, judge, judges) for own in (hits, false)),
    ]:
        entries.append((values, rows, width + column))
        width += columns
    values, rows, column = map(np.concatenate, zip(*entries, strict=True))
    return csr_array((values * np.sqrt(cases)[rows], (rows, column)), (size, width))
