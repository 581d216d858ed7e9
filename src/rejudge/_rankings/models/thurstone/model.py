"""Sampling every question, and what to tell the user about it."""

import math
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from scipy.special import ndtr

from rejudge._data.arrays import Floats, Ints, owners
from rejudge._data.rankings import RankingArrays, RankTruth
from rejudge._rankings.models.fit import Fit, estimates_from_draws, predict_from_draws
from rejudge._rankings.models.question import question_rankings, warm_scores
from rejudge._rankings.models.shared_error import about_the_truth
from rejudge._rankings.models.thurstone.convergence import LEAST_ESS, MOST_R_HAT
from rejudge._rankings.models.thurstone.noise import judge_columns, noise_of, noise_table
from rejudge._rankings.models.thurstone.sampling import (
    Sampled,
    SamplingPlan,
    SamplingTask,
    compile_moves,
    sample,
    sample_each,
)
from rejudge._runtime.batches import batches
from rejudge._runtime.errors import InputError, counted, listed, quoted
from rejudge._runtime.tasks import run_tasks
from rejudge._stats.fitted import FitOptions

_CHAINS, _MOST_CHAINS = 4, 64
# By default the chains together keep between these many draws, as memory allows.
_DRAWS, _FEWEST_DRAWS, _FEWEST_IN_A_CHAIN = 4_000, 1_000, 250
_USUAL_VALUES, _MOST_VALUES, _SUMMARISED_VALUES = 20_000_000, 250_000_000, 10_000_000
_ROWS_PER_TASK = 1_000
# A question with this share of the rows spreads its chains over the cores.
_LARGE_SHARE = 0.15


def fit_thurstone(rankings: RankingArrays, options: FitOptions[RankTruth]) -> Fit:
    """Posterior means of the locations, centred and in units of each question's mean sigma."""
    return _fit(rankings, options, linked=True)


def fit_unlinked(rankings: RankingArrays, options: FitOptions[RankTruth]) -> Fit:
    """The same, with each repeat taken for a new judge."""
    return _fit(rankings, options, linked=False)


def _fit(rankings: RankingArrays, options: FitOptions[RankTruth], *, linked: bool) -> Fit:
    tuning, chains = options.tuning, options.tuning.get("chains") or _CHAINS
    plan = _plan(len(rankings.slot_item), linked, tuning.get("draws"), chains, options.seed)
    sampled = _sample_all(rankings, plan, options.warm_start)
    score = np.concatenate([each.score for each in sampled])

    def draws(question: int) -> Floats:
        return _pooled_draws(sampled[question])

    def predict(judge: Ints, pairs: Ints) -> Floats:
        sigma = noise_of(rankings, sampled, judge, owners(rankings.slot_start)[pairs[:, 0]])
        return predict_from_draws(rankings.slot_start, draws, ndtr, pairs, math.sqrt(2) * sigma)

    saved = {"draws": partial(_draws_table, rankings, sampled)} if tuning.get("save_draws") else {}
    fit = Fit(
        score,
        model="thurstone" if linked else "thurstone-unlinked",
        estimates=partial(estimates_from_draws, score, draws, len(sampled)),
        draws=draws,
        predict=predict,
        warm_start=score,
        judges=partial(judge_columns, rankings, sampled),
        tables={
            "noise": partial(noise_table, rankings, sampled),
            "convergence": partial(_convergence_table, rankings, sampled),
            **saved,
        },
        warnings=_warnings(rankings, plan, sampled),
        diagnostics={"chains": plan.chains, "draws": plan.draws, **_worst(sampled)},
    )
    return about_the_truth(rankings, fit, options)


def _plan(slots: int, linked: bool, draws: int | None, chains: int, seed: int) -> SamplingPlan:
    if chains > _MOST_CHAINS:
        raise InputError(f"--chains is {chains:,}. Give a whole number from 1 to {_MOST_CHAINS}.")
    usual = min(max(_USUAL_VALUES // slots, _FEWEST_DRAWS), _DRAWS)
    kept = draws or max(usual // chains, _FEWEST_IN_A_CHAIN)
    if kept * chains * slots > _MOST_VALUES:
        raise InputError(
            f"{counted(chains, 'chain')} of {counted(kept, 'draw')} for {slots:,} items would keep"
            f" more than {_MOST_VALUES:,} numbers. Lower --draws or --chains, give fewer questions"
            " at a time, or use --method hierarchical."
        )
    return SamplingPlan(linked, chains, kept, draws is not None, seed)


def _sample_all(rankings: RankingArrays, plan: SamplingPlan, warm: Floats | None) -> list[Sampled]:
    """Small questions are tasks, and so are the chains of large ones. The draws are the same."""
    compile_moves()
    starts = warm_scores(rankings, warm)
    large: list[SamplingTask] = []
    small: list[SamplingTask] = []
    for number, name in enumerate(rankings.questions):
        label = "Sampling" + (f" {quoted(name, 30)}" if len(rankings.questions) > 1 else "")
        question = SamplingTask(question_rankings(rankings, number), number, label, starts[number])
        share = len(question.lists.item) / len(rankings.slot)
        (large if share >= _LARGE_SHARE else small).append(question)
    enough = min(_ROWS_PER_TASK, len(rankings.slot) // 32 + 1)
    tasks = [small[part] for part in batches([len(each.lists.item) for each in small], enough)]
    done = [sample(plan, question) for question in large]
    for batch in run_tasks(partial(sample_each, plan), tasks, label="Sampling questions"):
        done += batch
    return [done[place] for place in np.argsort([question.number for question in large + small])]


def _pooled_draws(sampled: Sampled) -> Floats:
    stride = math.ceil(sampled.locations.size / _SUMMARISED_VALUES)
    return sampled.locations.reshape(-1, len(sampled.score))[::stride].astype(np.float64)


def _convergence_table(rankings: RankingArrays, sampled: list[Sampled]) -> pl.DataFrame:
    table = pl.DataFrame(
        {
            "question": rankings.questions,
            "converged": [each.convergence.converged for each in sampled],
            "r_hat": [each.convergence.r_hat for each in sampled],
            "ess": [each.convergence.ess for each in sampled],
            "sweeps": [each.sweeps for each in sampled],
        }
    )
    note = pl.when(pl.col("sweeps") == 0).then(pl.lit("no ranking puts any item before another"))
    return table.with_columns(note=note.when(pl.col("ess").is_nan()).then(pl.lit("too few draws")))


def _draws_table(rankings: RankingArrays, sampled: list[Sampled]) -> pl.DataFrame:
    """Chains and draws count from 1."""
    names, (chains, draws, _) = rankings.slot_names(), sampled[0].locations.shape
    numbers = pl.DataFrame(
        {
            "chain": np.repeat(np.arange(1, chains + 1, dtype=np.int32), draws),
            "draw": np.tile(np.arange(1, draws + 1, dtype=np.int32), chains),
        }
    )
    locations = np.concatenate([each.locations for each in sampled], axis=2, dtype=np.float64)
    table = numbers.join(names, how="cross", maintain_order="left_right")
    return table.with_columns(location=locations.ravel())


def _worst(sampled: list[Sampled]) -> dict[str, Any]:
    judged = [each.convergence for each in sampled if not math.isnan(each.convergence.ess)]
    return {
        "converged": all(each.convergence.converged for each in sampled),
        "r_hat": max((each.r_hat for each in judged), default=None),
        "ess": min((each.ess for each in judged), default=None),
    }


def _warnings(
    rankings: RankingArrays, plan: SamplingPlan, sampled: list[Sampled]
) -> tuple[str, ...]:
    failed = [number for number, each in enumerate(sampled) if not each.convergence.converged]
    if not failed:
        return ()
    worst = _worst(sampled)
    names = listed(rankings.questions.gather(failed), len(failed))
    where = f" for {names}" if len(sampled) > 1 else ""
    evidence = (
        "there are too few draws to measure R-hat or the effective sample size"
        if worst["ess"] is None
        else f"R-hat reaches {worst['r_hat']:.3f} (at most {MOST_R_HAT} is needed) and the"
        f" effective sample size falls to {int(worst['ess']):,} (at least {LEAST_ESS} is needed)"
    )
    remedy = (
        "Raise --draws, or leave it out to sample until the chains agree."
        if plan.fixed
        else f"Give --draws above {max(sampled[n].sweeps for n in failed):,} to sample for longer,"
        " or use --method hierarchical."
    )
    return (
        f"The sampler did not converge{where}: {evidence}. Do not rely on the intervals or the"
        f" probabilities. {remedy}",
    )
