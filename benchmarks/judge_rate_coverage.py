"""How often the judges' 95% intervals hold their true rates, when the model is given no truth.

python benchmarks/judge_rate_coverage.py [STUDIES] [METHOD]
"""

import sys
from functools import partial

import numpy as np
import polars as pl
from coding_worlds import BLOCS, with_bloc, worlds

from rejudge._codings.models.registry import METHODS
from rejudge._codings.read import load_codings
from rejudge._stats.fitted import FitOptions
from rejudge._stats.tables import table as at_level


def marks(table, name, true):
    """By row: whether the interval holds the truth, the error, and the interval's width."""
    value, low, high = (table[name + end].to_numpy() for end in ("", "_low", "_high"))
    found = np.column_stack([(low <= true) & (true <= high), value - true, high - low])
    return found[np.isfinite(found).all(axis=1)]


def one_study(world, method):
    codings = load_codings(world.codings, codebook=world.codebook)
    merge = METHODS[method].fit(codings, FitOptions())
    judges = at_level({"judge": codings.judges, **merge.judges()}, 0.95)
    judges = judges.join(world.rates, "judge", suffix="_true")
    for name in world.rates.columns[1:]:
        yield name, marks(judges, name, judges[f"{name}_true"].to_numpy())
    if world.confusions is not None and world.confusions.shape[1] <= 5:
        table = at_level(merge.tables["confusion"](), 0.95)
        place = table.select("judge", "true_code", "code").cast(pl.Int64).to_numpy()
        yield "confusion", marks(table, "probability", world.confusions[tuple(place.T)])


def main(studies=200, method="hierarchical"):
    print("| Simulation | Hit rate: coverage, bias, width | False rate | Confusions |")
    print("| --- | --- | --- | --- |")
    blocs = [(f"Bloc: {kind}", partial(with_bloc, kind)) for kind in BLOCS]
    for title, make in [*worlds(), *blocs]:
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
