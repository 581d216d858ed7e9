"""The time and memory of `rate`, and of its intraclass correlations beside pingouin's.

python benchmarks/rating_speed.py
"""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import in_fresh_process, print_timing

import rejudge
from rejudge._ratings.cells import RatedCells
from rejudge._ratings.intraclass import Intraclass
from rejudge._ratings.read import load_ratings
from rejudge._stats.tables import table

MAIN_TABLES = ("estimates", "judges", "agreement", "review")
MILLIONS = {
    "5 of 1,000 judges": {"documents": 200_000, "judges": 1_000, "per_document": 5, "repeats": 1},
    "4 of 100,000 peers": {
        "documents": 250_000,
        "judges": 100_000,
        "per_document": 4,
        "repeats": 1,
    },
    "10 systems, 5 judges, twice": {
        "documents": 10_000,
        "systems": 10,
        "judges": 5,
        "per_document": 5,
    },
}


def whole(path):
    result = rejudge.rate(path, quiet=True)
    return [result.tables[name] for name in (*MAIN_TABLES, "leaderboard") if name in result.tables]


def cpu_time(call):
    times = []
    for _ in range(7):
        started = time.process_time()
        call()
        times.append(time.process_time() - started)
    return min(times)


def beside_pingouin():
    """In CPU time, for 10,000 documents and 5 judges."""
    import pingouin

    design = {"documents": 10_000, "judges": 5, "per_document": 5, "repeats": 1}
    frame = rejudge.simulate("ratings", **design).ratings.drop("repeat").to_pandas()
    read, arrays = rejudge.read_ratings(frame), load_ratings(frame)
    theirs = cpu_time(lambda: pingouin.intraclass_corr(frame, "document", "judge", "rating"))
    print(f"pingouin's six ICCs: {1000 * theirs:.0f} ms")
    for name, call in {
        "the six ICCs": lambda: table(Intraclass(RatedCells.of(arrays)).measures(), 0.95),
        "all 11 measures": lambda: rejudge.rate(read).agreement,
        "the same, with reading and checking": lambda: rejudge.rate(frame).agreement,
    }.items():
        ours = cpu_time(call)
        print(f"{name}: {1000 * ours:.1f} ms, {theirs / ours:.1f} times as fast")


if __name__ == "__main__":
    if sys.argv[1:]:
        whole(rejudge.simulate("ratings").ratings)
        print_timing(lambda: whole(sys.argv[1]), most_runs=3)
    else:
        with TemporaryDirectory() as scratch:
            for name, design in MILLIONS.items():
                path = Path(scratch, "ratings.csv")
                rejudge.simulate("ratings", **design).ratings.write_csv(path)
                found = in_fresh_process(__file__, path)
                print(
                    f"A million ratings, {name}: {found['seconds']:.2f} s, {found['peak']:.0f} MB"
                )
        beside_pingouin()
