"""A leaderboard with intervals, beside arena-rank's, and beside one evalica fit without them."""

import argparse
import time
from importlib.util import find_spec

import evalica
import numpy as np
import polars as pl
from scipy.special import expit

import rejudge

SYSTEMS = 50


def battles(count):
    """One vote on each prompt, and ten from each voter."""
    random = np.random.default_rng(0)
    strength, left = random.normal(size=SYSTEMS), random.integers(SYSTEMS, size=count)
    right = (left + random.integers(1, SYSTEMS, size=count)) % SYSTEMS
    length = random.lognormal(6, 0.5, (2, count)).round()
    won = random.random(count) < expit(strength[left] - strength[right] + 0.1)
    names = pl.Series([f"system-{number}" for number in range(SYSTEMS)])
    columns = {
        "question": np.arange(count),
        "judge": random.integers(count // 10, size=count),
        "left": names.gather(left),
        "right": names.gather(right),
        "label": names.gather(np.where(won, left, right)),
        "left_length": length[0],
        "right_length": length[1],
    }
    return pl.DataFrame(columns), won


def seconds(call, runs=5):
    """The least processor time of a few calls."""
    times = []
    for _ in range(runs):
        started = time.process_time()
        call()
        times.append(time.process_time() - started)
    return min(times)


def arena_rank_jobs(frame, won):
    """Its own input format is free, as evalica's is."""
    import pandas as pd
    from arena_rank.models.bradley_terry import BradleyTerry
    from arena_rank.models.contextual_bradley_terry import ContextualBradleyTerry
    from arena_rank.utils.data_utils import ContextualPairDataset, PairDataset

    left, right = frame["left_length"].to_numpy(), frame["right_length"].to_numpy()
    table = pd.DataFrame(
        {
            "model_a": frame["left"].to_list(),
            "model_b": frame["right"].to_list(),
            "winner": np.where(won, "model_a", "model_b"),
            "length": (left - right) / (left + right),
        }
    )

    def board(model, dataset):
        return np.asarray(model.compute_ratings_and_cis(dataset)["rating_lower"])

    return {
        "arena-rank": lambda: board(BradleyTerry(SYSTEMS), PairDataset.from_pandas(table)),
        "arena-rank, control length": lambda: board(
            ContextualBradleyTerry(SYSTEMS, 1), ContextualPairDataset.from_pandas(table, ["length"])
        ),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--battles", type=int, default=200_000)
    frame, won = battles(parser.parse_args().battles)
    plain = frame.drop("left_length", "right_length")
    left, right = frame["left"].to_list(), frame["right"].to_list()
    winners = [evalica.Winner.X if first else evalica.Winner.Y for first in won]
    peer = seconds(lambda: evalica.bradley_terry(left, right, winners))
    print(f"{'evalica, no intervals':28}{peer:8.3f} s")
    jobs = {
        "rejudge": lambda: rejudge.rank(plain, leaderboard=True).leaderboard,
        "rejudge, control length": lambda: rejudge.rank(frame, control="length").leaderboard,
    }
    if find_spec("arena_rank"):
        jobs |= arena_rank_jobs(frame, won)
    for name, job in jobs.items():
        ours = seconds(job)
        print(f"{name:28}{ours:8.3f} s{ours / peer:7.1f} times", flush=True)


if __name__ == "__main__":
    main()
