"""Biased judges, verified samples and the gate `--require`, in simulation.

People follow Bradley-Terry with a taste of each prompt. The judges see that through noise, favour
some systems and perhaps the first answer. The truth is the board that endless prompts would give.
"""

import argparse
from functools import partial
from itertools import combinations

import numpy as np
import polars as pl
from scipy.special import expit

import rejudge

PROMPT_SPREAD = 0.8
_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(40)


def study(
    random,
    *,
    systems,
    prompts,
    design="all",
    spread=0.6,
    judges=3,
    taste=0.5,
    position=0.0,
    first=0.5,
    verified=0,
    uneven=False,
    shared=0.6,
):
    """The judges' verdicts, people's on the verified prompts or None, and the true scores."""
    strength = spread * random.normal(size=systems)
    pairs = np.array(list(combinations(range(systems), 2)))
    pairs = pairs[pairs[:, 0] == 0] if design == "baseline" else pairs
    if design == "battles":
        question, pair = np.arange(prompts), pairs[random.integers(len(pairs), size=prompts)]
    else:
        question, pair = np.arange(prompts).repeat(len(pairs)), np.tile(pairs, (prompts, 1))
    left, right = np.where(random.random((len(pair), 1)) < first, pair, pair[:, ::-1]).T
    merit = strength + PROMPT_SPREAD * random.normal(size=(prompts, systems))
    gap = merit[question, left] - merit[question, right]
    luck = random.logistic(size=len(gap))

    def verdicts(judge, won):
        columns = {"question": question, "judge": judge, "left": left, "right": right}
        frame = pl.DataFrame(columns).with_columns(label=np.where(won, left, right))
        return frame.with_columns(pl.format("s{}", c).alias(c) for c in ("left", "right", "label"))

    liked, frames = taste * random.normal(size=systems), []
    for judge in range(judges):
        # Each judge shares the people's luck on most prompts, and has their own on the rest.
        own = np.where(random.random(len(gap)) < shared, luck, random.logistic(size=len(gap)))
        bias = liked[left] - liked[right] + position * (judge + 1) / judges
        frames.append(verdicts(f"judge{judge}", gap + own + bias > 0))
    truth = None
    if verified:
        chance = np.ones(prompts)
        if uneven:
            chance += 3 * (np.bincount(question, gap * (left == 0) - gap * (right == 0)) > 0)
        chance *= verified / chance.sum()
        drawn = (random.random(prompts) < chance)[question]
        truth = verdicts("person", gap + luck > 0).with_columns(sampled=chance[question])
        truth = truth.filter(drawn)
    apart = (strength[:, None] - strength)[..., None] + np.sqrt(2) * PROMPT_SPREAD * _NODES
    chance = expit(apart) @ _WEIGHTS / _WEIGHTS.sum()
    return pl.concat(frames), truth, (chance.sum(axis=1) - 0.5) / (systems - 1)


def one_order(random, *, stated, **options):
    """Each study's judge has a position bias of its own, and always sees the same order."""
    design = {"systems": 2, "prompts": 200, "judges": 1, "taste": 0, "first": 1.0}
    frame, *rest = study(random, position=random.normal(), **design, **options)
    return frame.rename({"left": "first", "right": "second"} if stated else {}), *rest


def crowd(random, spread):
    """One vote a prompt. Voters differ in taste, and in how often they vote by Zipf's law."""
    often = 1 / np.arange(1, 201)
    voter = random.choice(200, 1000, p=often / often.sum())
    won = random.random(1000) < expit(spread + random.normal(size=200)[voter])
    left = np.where(random.random(1000) < 0.5, "s0", "s1")
    columns = {"question": np.arange(1000), "judge": voter, "left": left}
    columns |= {"right": np.where(left == "s0", "s1", "s0"), "label": np.where(won, "s0", "s1")}
    return pl.DataFrame(columns), None


SCENARIOS = {
    "position bias, 85% one order": partial(
        study, systems=4, prompts=150, taste=0, position=1.5, first=0.85
    ),
    "one baseline, 8 systems": partial(study, systems=8, prompts=100, design="baseline", taste=0),
    "2 systems, 20 of 500 verified": partial(study, systems=2, prompts=500, verified=20),
    "6 systems, 20 of 300 verified": partial(study, systems=6, prompts=300, verified=20),
    "far apart, 20 of 300 verified": partial(study, systems=4, prompts=300, verified=20, spread=2),
    "baseline, 30 of 400 verified": partial(
        study, systems=8, prompts=400, design="baseline", verified=30, position=1
    ),
    "battles, 150 of 4,000 verified": partial(
        study, systems=15, prompts=4000, design="battles", verified=150
    ),
    "one close judge, 20 verified": partial(
        study, systems=2, prompts=2000, judges=1, verified=20, shared=1.0, taste=0.4
    ),
    "8 judges, 40 unevenly verified": partial(
        study, systems=3, prompts=600, judges=8, verified=40, uneven=True
    ),
}
EQUALS = {
    "5 prompts": partial(study, systems=2, prompts=5, taste=0, judges=1),
    "30 prompts": partial(study, systems=2, prompts=30, taste=0),
    "6 systems, battles": partial(study, systems=6, prompts=120, design="battles", taste=0),
    "position bias, 85% one order": partial(
        study, systems=2, prompts=200, taste=0, position=1.5, first=0.85
    ),
    "biased judges, 20 verified": partial(study, systems=3, prompts=300, taste=1, verified=20),
    "one order, stated": partial(one_order, stated=True),
    "one order, as plain sides": partial(one_order, stated=False),
    "a crowd with busy voters": crowd,
}


def board(frame, truth, **options):
    common = {"leaderboard": True, "unranked": "unseen", "method": "borda", "quiet": True}
    return rejudge.rank(frame, truth=truth, **common, **options)


def coverage(scenario, runs):
    """The shares of scores, differences and ranks that intervals hold, and of unused samples."""
    random, scores, gaps, ranks, refused = np.random.default_rng(0), [], [], [], 0
    for _ in range(runs):
        frame, truth, true = scenario(random)
        result = board(frame, truth)
        if truth is not None and "misplaced" not in result.tables:
            refused += 1
            continue
        table, pairs = result.leaderboard, result.differences
        item, one, other = (
            column.str.slice(1).cast(int).to_numpy()
            for column in (table["item"], pairs["item"], pairs["other"])
        )
        scores += _held(table, "score", true[item])
        ranks += _held(table, "rank", (-true).argsort().argsort()[item] + 1)
        gaps += _held(pairs, "difference", true[one] - true[other])
    return np.mean(scores), np.mean(gaps), np.mean(ranks), refused / runs


def _held(table, name, true):
    low, high = (table[f"{name}_{end}"].to_numpy() for end in ("low", "high"))
    return list((low <= true) & (true <= high))


def false_passes(scenario, runs):
    """How often a lead is shown between equal systems."""
    random = np.random.default_rng(0)
    studies = (scenario(random, spread=0)[:2] for _ in range(runs))
    return np.mean([board(*one, require="s0 > s1").passed for one in studies])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=400)
    runs = parser.parse_args().runs
    print(f"{'Held by 95% intervals':34}{'scores':>8}{'gaps':>8}{'ranks':>8}{'unused':>8}")
    for name, scenario in SCENARIOS.items():
        print(f"{name:34}" + "".join(f"{x:8.1%}" for x in coverage(scenario, runs)), flush=True)
    print(f"\n{'Between equal systems':34}{'passes':>8}")
    for name, scenario in EQUALS.items():
        print(f"{name:34}{false_passes(scenario, runs):8.1%}", flush=True)


if __name__ == "__main__":
    main()
