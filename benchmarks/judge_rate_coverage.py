"""How often the judges' 95% intervals hold their true rates, when the model is given no truth.

python benchmarks/judge_rate_coverage.py [STUDIES] [METHOD]
"""

import sys

import numpy as np
import polars as pl
from coding_worlds import worlds

import rejudge


def marks(table, name, true):
    """By row: whether the interval holds the truth, the error, and the interval's width."""
    value, low, high = (table[name + end].to_numpy() for end in ("", "_low", "_high"))
    found = np.column_stack([(low <= true) & (true <= high), value - true, high - low])
    return found[np.isfinite(found).all(axis=1)]


def one_study(world, method):
    result = rejudge.code(world.codings, codebook=world.codebook, method=method, quiet=True)
    judges = result.judges.join(world.rates, "judge", suffix="_true")
    for name in world.rates.columns[1:]:
        yield name, marks(judges, name, judges[f"{name}_true"].to_numpy())
    if world.confusions is not None and world.confusions.shape[1] <= 5:
        table = result.tables["confusion"]
        place = table.select("judge", "true_code", "code").cast(pl.Int64).to_numpy()
        yield "confusion", marks(table, "probability", world.confusions[tuple(place.T)])


def main(studies=200, method="hierarchical"):
    print("| Simulation | Hit rate: coverage, bias, width | False rate | Confusions |")
    print("| --- | --- | --- | --- |")
    for title, make in worlds():
        found = {"hit_rate": [], "false_rate": [], "confusion": []}
        # A study with many judges gives many intervals, so fewer studies do.
        for seed in range(int(studies) if make(0).rates.height <= 10 else int(studies) // 4):
            for name, rows in one_study(make(seed), method):
                found[name].append(rows)
        cells = [
            "{:.1%}, {:+.3f}, {:.3f}".format(*np.vstack(rows).mean(axis=0)) if rows else ""
            for rows in found.values()
        ]
        print(f"| {title} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
