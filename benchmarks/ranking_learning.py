"""`rank --learn` on pairs that language models judged and people verified.

    python benchmarks/ranking_learning.py [DRAWS]

Each of the DRAWS (5) verifies 100 questions at random. The scores are on the other questions: the
share of true pairs reversed, and how often the pairs given over 90% are right.
"""

import sys
from dataclasses import replace

import numpy as np
from harness import SHARED

from rejudge._data.arrays import owners
from rejudge._rankings.models.hierarchical.model import fit_hierarchical
from rejudge._rankings.models.learning import TruePairs, advice
from rejudge._rankings.read import load_rank_truth, load_rankings
from rejudge._stats.fitted import FitOptions

VERIFIED = {"llmbar": 100, "pandalm": 100, "arena": 100, "vicuna80": 20}
MOST_DRAWN = 1_000


def load_pairs(name):
    folder = SHARED / "data" / "llm_pairs" / name
    rankings = load_rankings(folder / "comparisons.csv")
    return rankings, load_rank_truth(folder / "human.csv", rankings)


def scored(rankings, fit, pairs):
    sure = []
    for question in np.unique(pairs.question)[:MOST_DRAWN]:
        draws, first = fit.draws(question), rankings.slot_start[question]
        here = pairs.question == question
        chance = (draws[:, pairs.ahead[here] - first] > draws[:, pairs.behind[here] - first]).mean(
            0
        )
        sure.extend(chance[np.abs(chance - 0.5) > 0.4] > 0.5)
    wrong = np.average(pairs.wrong(fit.score), weights=pairs.weight)
    return [wrong, np.mean(sure) if sure else np.nan]


def main(draws=5):
    print("| Data | Reversed | Sure, right | With `--learn` | Sure, right | Best judge | Advised |")
    print("| --- " * 7 + "|")
    for name, count in VERIFIED.items():
        rankings, truth = load_pairs(name)
        question = owners(rankings.slot_start)
        plain, found = fit_hierarchical(rankings, FitOptions()), []
        best = advice(rankings, plain.score, truth)["best_judge_distance"]
        for seed in range(draws):
            known = np.unique(question[~np.isnan(truth.rank)])
            given = np.isin(
                question, np.random.default_rng(seed).choice(known, count, replace=False)
            )
            some, rest = (
                replace(truth, rank=np.where(x, truth.rank, np.nan)) for x in (given, ~given)
            )
            fits, pairs = (
                (plain, fit_hierarchical(rankings, FitOptions(learn=some))),
                TruePairs(rankings, rest),
            )
            advised = advice(rankings, plain.score, some)["learn_is_better"]
            found.append(
                [*(x for fit in fits for x in scored(rankings, fit, pairs)), best, advised]
            )
        print(
            f"| {name} | {' | '.join(f'{x:.1%}' for x in np.nanmean(found, axis=0))} |", flush=True
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
