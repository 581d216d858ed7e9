"""Reading alone, beside pandas numbering the same names: python benchmarks/reading.py"""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import harness
import inputs
import numpy as np
import pandas as pd
import polars as pl

import rejudge

FRAMES = {
    "1,000,000 single labels": (lambda: inputs.labels(10**6), rejudge.read_codings),
    "100,000 rankings of 10": (lambda: inputs.rankings(10**5), rejudge.read_rankings),
    "1,000,000 pairs": (lambda: inputs.pairs(10**6), rejudge.read_rankings),
    "1,000,000 ratings": (lambda: ratings(10**6), rejudge.read_ratings),
}


def ratings(rows):
    row = np.arange(rows)
    rating = np.random.default_rng(0).integers(1, 6, rows)
    return {"document": row // 20, "system": row // 4 % 5, "judge": row % 4, "rating": rating}


def least_cpu_seconds(call, *arguments):
    times = []
    for _ in range(5):
        started = time.process_time()
        call(*arguments)
        times.append(time.process_time() - started)
    return min(times)


def group(frame):
    """What any pandas program starts with: numbering each column, and sorting the rows."""
    codes = {name: frame[name].factorize(sort=True)[0] for name in frame}
    return pd.DataFrame(codes).sort_values(list(codes))


def write_codings(path, rows):
    row = pl.int_range(rows)
    columns = {"document": row // 12, "judge": row // 4 % 1000, "code": row * 7919 % 100}
    pl.select(
        (f"{name}-" + ids.cast(pl.String)).alias(name) for name, ids in columns.items()
    ).write_csv(path)


def main():
    for name, (make, read) in FRAMES.items():
        frame = pd.DataFrame(make())
        ours, peer = least_cpu_seconds(read, frame), least_cpu_seconds(group, frame)
        print(f"{name}: {ours:.2f} CPU s; pandas {peer:.2f}; ratio {peer / ours:.1f}")
    with TemporaryDirectory() as folder:
        for rows in (10**6, 10**7):
            write_codings(path := Path(folder) / "codings.csv", rows)
            measured = harness.in_fresh_process(__file__, path)
            print(f"{rows:,} rows of CSV: {measured['seconds']:.1f} s, {measured['peak']:,.0f} MB")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        harness.print_timing(lambda: rejudge.read_codings(sys.argv[1]), most_runs=1)
    else:
        main()
