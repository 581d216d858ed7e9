"""A leaderboard with intervals, beside one fit of evalica's Bradley-Terry without them."""

import argparse
import time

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
    for name, job in jobs.items():
        ours = seconds(job)
        print(f"{name:28}{ours:8.3f} s{ours / peer:7.1f} times", flush=True)


if __name__ == "__main__":
    main()
