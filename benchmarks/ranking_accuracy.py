"""The default ranking method on real data, beside Borda and choix.

    python benchmarks/ranking_accuracy.py [DATA...]

The error is the share of truly ordered pairs that an order reverses, with a tie as a half, averaged
over the questions. For `knowledge` it is their total count.
"""

import sys

import choix
import numpy as np
import polars as pl
from harness import SHARED

import rejudge

SETS = ("knowledge", "potato", "dots", "cities", "llm_rerankers", "reading_pairs")


def load(name):
    """The rankings and their truth."""
    folder = SHARED / "data" / "rankings" / name
    if not folder.exists():
        sys.exit(f"There is no {folder}. Set REJUDGE_SHARED to the folder that holds data/.")
    return read(folder), pl.read_csv(folder / "truth.csv")


def read(folder):
    """The rankings, with a pair as a ranking of two."""
    if (folder / "rankings.csv").exists():
        return pl.read_csv(folder / "rankings.csv")
    pairs = pl.read_csv(folder / "comparisons.csv").with_row_index("repeat", 1)
    return pl.concat(
        pairs.select("question", "judge", "repeat", item=side, rank=rank)
        for rank, side in enumerate(("winner", "loser"), 1)
    )


def ours(rankings, method):
    return rejudge.rank(rankings, method=method, unranked="unseen", quiet=True).consensus


def plackett_luce_by_choix(rankings):
    """choix takes no ties, so they are broken at random."""
    shuffled = rankings.sample(fraction=1, shuffle=True, seed=0).sort("rank", maintain_order=True)
    fits = []
    for (question,), rows in shuffled.group_by("question"):
        items = rows["item"].unique().sort()
        index = pl.col("item").rank("dense") - 1
        orders = rows.with_columns(index).group_by("judge", "repeat").agg("item")["item"].to_list()
        score = choix.ilsr_rankings(len(items), orders, alpha=0.01, max_iter=1000, tol=1e-5)
        fits.append(pl.DataFrame({"question": question, "item": items, "score": score}))
    return pl.concat(fits)


def error(scores, truth, *, counted):
    distances, shares = [], []
    both = scores.select("question", "item", "score").join(truth, ["question", "item"])
    for _, rows in both.group_by("question"):
        score, rank = rows["score"].round(9).to_numpy(), rows["rank"].to_numpy()
        wrong = (1 - np.sign(score[:, None] - score)[rank[:, None] < rank]) / 2
        if len(wrong):
            distances.append(wrong.sum())
            shares.append(wrong.mean())
    return sum(distances) if counted else np.mean(shares)


def main(names):
    print("| Data | `hierarchical` | `borda` | choix |\n| --- | --- | --- | --- |")
    for name in names:
        rankings, truth = load(name)
        fits = (
            ours(rankings, "hierarchical"),
            ours(rankings, "borda"),
            plackett_luce_by_choix(rankings),
        )
        counted = name == "knowledge"
        errors = [error(fit, truth, counted=counted) for fit in fits]
        cells = [f"{value:.1f}" if counted else f"{value:.4f}" for value in errors]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or SETS)
