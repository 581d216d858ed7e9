"""A fitted model of sets, and each judge's overall rates under it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from rejudge._coding.intervals import Estimate, divide, totals
from rejudge._coding.latent.belief import GUESSING, Evidence
from rejudge._coding.latent.sets.layout import Layout
from rejudge._coding.latent.sets.weighing import State, Weights, count, remainder, weigh
from rejudge._coding.latent.uncertainty import (
    HARD_SPREAD,
    SCORES_AT_ONCE,
    VAGUE,
    effect_variances,
    rate_interval,
)
from rejudge._coding.tally import batches
from rejudge._data.arrays import Floats, Ints, owners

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
    *,
    level: float,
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

    groups = layout.groups
    share = (seen * moves).sum(axis=1) + _TINY
    scale = share.sum(axis=1, keepdims=True)
    loading = np.zeros((2, 3 * groups + 3))
    loading[0, :groups], loading[1, groups : 2 * groups] = share / scale
    apart = (seen * (rates - overall[:, :, None])).sum(axis=1) / scale
    loading[:, 2 * groups : -3] = apart * np.stack([1 - now.prevalence, -now.prevalence])
    loading[0, -3] = loading[1, -2] = 1
    loading[0, -1] = GUESSING * (seen[0] * (now.habit - now.hit)).sum() / scale[0, 0]
    by_group = np.repeat([spreads[0].group, spreads[1].group, VAGUE**2], groups)
    last = [spreads[0].mean, spreads[1].mean, HARD_SPREAD**2 if now.hard else _TINY]
    concentration = (mix**2).sum(axis=2)
    variance = effect_variances(
        _scores(layout, now, weights),
        shared_prior=np.append(by_group, last),
        own_prior=np.stack(
            [own.judge + own.pair * part for own, part in zip(spreads, concentration, strict=True)]
        ),
        loading=loading,
        workload=workload,
        panel_size=workload.sum() / layout.documents.sum(),
    )
    variance *= np.fmin(divide(gain, overall * (1 - overall)), 1) ** 2 if now.hard else 1.0
    unused = workload * (codes - layout.sizes.sum())
    hit, false = (
        rate_interval(*own, level=level).where(workload > 0)
        for own in zip(overall, variance, trials, strict=True)
    )
    return {"hit_rate": hit, "false_rate": false.times(trials[1] / (trials[1] + unused))}


def _scores(layout: Layout, now: Parameters, weights: Weights) -> Iterator[csr_array]:
    """For the patterns, and then for the codes that nobody chose."""
    sizes = np.diff(layout.members.indptr) + 2
    for first, end in batches(sizes[layout.place // layout.groups], SCORES_AT_ONCE / 2):
        own = slice(first, end)
        state, votes = weights.voted[:, own], layout.votes[own]
        yield _block(layout, now, layout.place[own], state, layout.cells[own], votes)
    for first, end in batches(sizes * layout.groups, SCORES_AT_ONCE / 2):
        place = np.arange(first * layout.groups, end * layout.groups)
        state = weights.silent[:, first:end].reshape(-1, len(place))
        nobody = csr_array((len(place), layout.votes.shape[1]))
        yield _block(layout, now, place, state, layout.silent[first:end].ravel(), nobody)


def _block(
    layout: Layout, now: Parameters, place: Ints, state: Floats, cases: Floats, votes: csr_array
) -> csr_array:
    """Columns: the groups' hits, false codes and prevalence; two means; hardness; the judges'."""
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
    sums = [totals(hits, row, size), totals(false, row, size)]
    values = np.concatenate([*sums, true - now.prevalence[group], *sums, hardness, hits, false])
    shared = 3 * groups + 3
    columns = [
        group,
        groups + group,
        2 * groups + group,
        np.arange(shared - 3, shared).repeat(size),
    ]
    column = np.concatenate([*columns, shared + judge, shared + judges + judge])
    row = np.concatenate([np.tile(np.arange(size), 6), row, row])
    return csr_array((values * np.sqrt(cases)[row], (row, column)), (size, shared + 2 * judges))
