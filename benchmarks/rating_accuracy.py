"""How close the ratings come to the truth, and how often their intervals hold it.

    python benchmarks/rating_accuracy.py [PART...]

The parts are real, constants, unseen, learn, boards and simulated. `constants` scores each data set
with the values that the other sets choose.
"""

import sys
from dataclasses import replace
from functools import cache
from itertools import product
from unittest import mock

import numpy as np
import polars as pl
from harness import SHARED
from rating_worlds import ON_LOG_SCALE, WORLDS, arrays

from rejudge._boards.options import BoardOptions
from rejudge._ratings.board.leaderboard import rate_standings
from rejudge._ratings.models.hierarchical import priors
from rejudge._ratings.models.registry import METHODS
from rejudge._ratings.read import load_rating_truth, load_ratings
from rejudge._ratings.variables import split
from rejudge._stats.fitted import FitOptions

SETS = ("steegen", "dots_spicer", "partisan", "peer_auckland", "snow", "summeval", "topicalchat")
# Labels on a scale, or of two kinds, read as numbers.
UNSEEN = (
    *(f"single/{name}" for name in ("web", "bird", "rte", "sp", "product", "zc_us")),
    *("llm_labels/framing", "llm_labels/triviaqa"),
)


@cache
def data(name):
    folder = SHARED / "data" / (name if "/" in name else f"ratings/{name}")
    sources = folder / "ratings.csv", folder / "truth.csv"
    if "/" in name:
        sources = [pl.read_csv(folder / file) for file in ("codings.csv", "truth.csv")]
        number = {code: k for k, code in enumerate(sorted(set(sources[0]["code"])))}
        rating = pl.col("code").replace_strict(number, default=None)
        sources = [one.with_columns(rating=rating).drop("code").drop_nulls() for one in sources]
    ratings = load_ratings(sources[0])
    return ratings, load_rating_truth(sources[1], ratings)


def fitted(ratings, method="hierarchical", learn=None, **options):
    """By unit: the estimate, and the ends of its 95% interval."""
    found = np.zeros((3, len(ratings.unit_document)))
    for part in split(ratings, learn).values():
        fit = METHODS[method].fit(part.ratings, FitOptions(learn=part.truth, **options))
        found[:, part.units] = fit.estimates().value, *fit.estimates().interval(0.95)
    return found


def scored(name, found, among=True):
    """RMSE, coverage, and the interval score, which adds the misses to the width."""
    true = data(name)[1].rating
    known = np.isfinite(true) & among
    values = np.vstack([found, true])[:, known]
    value, low, high, true = (
        np.sign(values) * np.log1p(abs(values)) if name == "partisan" else values
    )
    missed = np.maximum(low - true, 0) + np.maximum(true - high, 0)
    return (
        np.sqrt(np.mean((value - true) ** 2)),
        np.mean(missed < 1e-9),
        np.mean(high - low + 40 * missed),
    )


@cache
def rules(name):
    return [scored(name, fitted(data(name)[0], method))[0] for method in ("mean", "median")]


def compare(names):
    print(f"{'':22}     mean   median  default    ratio  covered   on the worst variable")
    ratios = []
    for name in names:
        variable, found = data(name)[0].unit_variable, fitted(data(name)[0])
        error, covered, _ = scored(name, found)
        worst = min(scored(name, found, variable == one)[1] for one in np.unique(variable))
        ratios.append(error / min(rules(name)))
        row = (*rules(name), error, ratios[-1], covered, worst)
        print(f"{name:22}", *(f"{x:8.3f}" for x in row))
    print(f"mean ratio {np.mean(ratios):.3f}, worst {max(ratios):.3f}")


def real():
    compare(SETS)


def unseen():
    compare(UNSEEN)


def constants():
    def choose(module, grid):
        points = [dict(zip(grid, one, strict=True)) for one in product(*grid.values())]
        results = []
        for point in points:
            with mock.patch.multiple(module, **point):
                results.append([scored(name, fitted(data(name)[0])) for name in SETS])
        results = np.array(results)
        loss = np.log(results[:, :, 0])
        for k, name in enumerate(SETS):
            best = np.delete(loss, k, axis=1).mean(axis=1).argmin()
            error, covered, _ = results[best, k]
            print(
                f"{name:14} {points[best]}",
                f"ratio {error / min(rules(name)):.3f}, held {covered:.3f}",
            )
        print("all sets choose", points[loss.mean(axis=1).argmin()])

    choose(priors, {"MOST_SLOPE_SD": (0.2, 0.3, 0.4), "LEAST_ERROR": (0.1, 0.25)})


def learn(draws=40):
    """100 things verified on every variable, or 100 single ratings; scored on the others."""
    cases = [
        ("peer_auckland", "things"),
        *product(("summeval", "topicalchat"), ("things", "ratings")),
    ]
    for name, verified in cases:
        (ratings, truth), found = data(name), []
        for seed in range(draws):
            thing = np.unique(
                ratings.unit_document * 1000 + ratings.unit_system, return_inverse=True
            )[1]
            thing = thing if verified == "things" else np.arange(len(thing))
            known = np.random.default_rng(seed).permutation(thing.max() + 1)[thing] < 100
            some = replace(truth, rating=np.where(known, truth.rating, np.nan))
            found.append(scored(name, fitted(ratings, learn=some), ~known))
        (error, covered, _), (spread, _, _) = np.mean(found, axis=0), np.std(found, axis=0)
        print(f"{name:14} {verified:8} RMSE {error:.3f} (sd {spread:.3f}), covered {covered:.3f}")


def boards(draws=40):
    """20 verified prompts: how often a system's interval holds its true mean on all prompts."""
    for name in ("summeval", "topicalchat"):
        (ratings, truth), held = data(name), {"corrected": [], "the judges' own": []}
        parts = list(split(ratings, truth).values())
        for seed, part in product(range(draws), parts):
            own, true = part.ratings, part.truth.rating
            known = np.random.default_rng(seed).permutation(len(own.documents)) < 20
            some = replace(part.truth, rating=np.where(known[own.unit_document], true, np.nan))
            standings = rate_standings(own, some, BoardOptions())[None][0]
            mean = np.bincount(own.unit_system, true) / np.bincount(own.unit_system)
            for key, estimate in zip(held, (standings.score, standings.judged), strict=True):
                low, high = estimate.interval(0.95)
                held[key].append((low - 1e-9 <= mean) & (mean <= high + 1e-9))
        print(f"{name:14}", *(f"{key} {np.mean(found):.3f}" for key, found in held.items()))


def simulated(draws=30):
    print(f"{'':14}     mean   median  default    ratio  panel interval covered")
    for world in WORLDS:
        squares, covered = [], []
        for seed in range(draws):
            table, true = world(np.random.default_rng(seed))
            found = [
                fitted(arrays(table), name, panel=True)
                for name in ("mean", "median", "hierarchical")
            ]
            scale = np.log if world in ON_LOG_SCALE else np.asarray
            squares.append([np.mean((scale(one[0]) - scale(true)) ** 2) for one in found])
            covered.append(np.mean((found[2][1] <= true) & (true <= found[2][2])))
        errors = np.sqrt(np.mean(squares, axis=0))
        row = (*errors, errors[2] / errors[:2].min(), np.mean(covered))
        print(f"{world.__name__:14}", *(f"{x:8.3f}" if x < 1e3 else f"{x:8.0f}" for x in row))


if __name__ == "__main__":
    for part in sys.argv[1:] or ("real", "constants", "unseen", "learn", "boards", "simulated"):
        print(f"\n{part}")
        globals()[part]()
