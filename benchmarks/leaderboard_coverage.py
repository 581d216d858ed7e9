"""How often the leaderboard's 95% intervals hold the truth, in simulation.

The truth is the leaderboard that endless questions would give. Ranks are whole numbers, so their
intervals cannot help holding it more often than 95% when the items are well apart.
"""

import argparse
from functools import partial

import numpy as np
import polars as pl
from scipy.special import expit, ndtr

import rejudge

PROMPT_SPREAD = 0.7


def battles(random, *, models, questions, spread, uneven=False, draws=0.0, repeats=1):
    """Each question is one pair. Returns the rankings and the chance that each beats each."""
    strength = spread * random.normal(size=models)
    chance = expit(strength[:, None] - strength)
    offered = 1 - np.eye(models)
    if uneven:
        # Popular models play far more, and mostly against their equals.
        popularity = random.lognormal(0, 1, models)
        offered *= np.outer(popularity, popularity) * (0.1 + 4 * chance * chance.T) ** 3
    drawn = random.choice(models**2, questions, p=offered.ravel() / offered.sum())
    one, other = np.divmod(drawn, models)
    won, tie = chance[one, other], draws * 4 * chance[one, other] * chance[other, one]
    luck = random.random(questions)
    ranks = np.stack([1 + (luck > won + tie / 2), 1 + (luck < won - tie / 2)], axis=1)
    shape = (questions, 1, repeats, 2)
    item = np.stack([one, other], axis=1)[:, None, None]
    return _frame(np.broadcast_to(item, shape), ranks[:, None, None]), chance


def panels(random, *, models, questions, spread, judges=3, repeats=2):
    """Judges rank every model's answer, and a model's quality varies with the prompt."""
    quality = spread * random.normal(size=models)
    answer = quality + PROMPT_SPREAD * random.normal(size=(questions, 1, 1, models))
    seen = answer + 0.01 * random.normal(size=(questions, judges, repeats, models))
    item = np.broadcast_to(np.arange(models), seen.shape)
    chance = ndtr((quality[:, None] - quality) / (PROMPT_SPREAD * np.sqrt(2)))
    return _frame(item, (-seen).argsort(-1).argsort(-1) + 1), chance


def _frame(item, rank):
    question, judge, repeat, _ = np.indices(item.shape).reshape(4, -1)
    return pl.DataFrame(
        {
            "question": question,
            "judge": judge,
            "repeat": repeat + 1,
            "item": item.ravel(),
            "rank": np.broadcast_to(rank, item.shape).ravel(),
        }
    )


SCENARIOS = {
    "6 models on 30 prompts": partial(panels, models=6, questions=30, spread=0.5),
    "10 models on 100 prompts": partial(panels, models=10, questions=100, spread=0.5),
    "20 close models on 50 prompts": partial(panels, models=20, questions=50, spread=0.1),
    "5 distant models on 20 prompts": partial(panels, models=5, questions=20, spread=1.5),
    "2 models, 30 battles, 10 repeats": partial(
        battles, models=2, questions=30, spread=0.5, repeats=10
    ),
    "12 models, 1,000 battles, draws": partial(
        battles, models=12, questions=1000, spread=0.7, draws=0.2
    ),
    "20 models, 2,000 uneven battles": partial(
        battles, models=20, questions=2000, spread=0.7, uneven=True
    ),
    "8 models, 100 uneven battles": partial(
        battles, models=8, questions=100, spread=1.0, uneven=True
    ),
    "20 close models, 500 battles": partial(battles, models=20, questions=500, spread=0.1),
}


def coverage(scenario, runs):
    """The shares of scores and ranks covered, and of neighbours wrongly said to differ."""
    random, scores, ranks, wrong = np.random.default_rng(0), [], [], []
    for _ in range(runs):
        frame, chance = scenario(random)
        board = rejudge.rank(frame, leaderboard=True, unranked="unseen", quiet=True).leaderboard
        item = board["item"].cast(pl.Int64).to_numpy()
        score = (chance[np.ix_(item, item)].sum(axis=1) - 0.5) / (len(item) - 1)
        rank = (-score).argsort().argsort() + 1
        for name, true, held in (("score", score, scores), ("rank", rank, ranks)):
            low, high = board[f"{name}_low"].to_numpy(), board[f"{name}_high"].to_numpy()
            held.extend((low <= true) & (true <= high))
        wrong.extend(board["clear_lead"].fill_null(False).to_numpy()[:-1] & (np.diff(score) > 0))
    return np.mean(scores), np.mean(ranks), np.mean(wrong)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=400)
    options = parser.parse_args()
    print(f"{'Leaderboard':34}{'scores':>12}{'ranks':>14}{'false leads':>14}")
    print(f"{'target':34}{'93% to 97%':>12}{'93% or more':>14}{'2.5% or less':>14}")
    for name, scenario in SCENARIOS.items():
        scores, ranks, wrong = coverage(scenario, options.runs)
        print(f"{name:34}{scores:12.1%}{ranks:14.1%}{wrong:14.1%}", flush=True)


if __name__ == "__main__":
    main()
