"""How often the 95% intervals of `rate` hold the simulated value.

    python benchmarks/rating_intervals.py [PART...]

The parts are intraclass, judges and boards.
"""

import sys

import numpy as np
import polars as pl
from rating_worlds import arrays, thinned

import rejudge
from rejudge._ratings.cells import RatedCells
from rejudge._ratings.intraclass import Intraclass
from rejudge._ratings.models.registry import METHODS
from rejudge._stats.fitted import FitOptions

# Documents, judges, judges a document (a share: cells kept at random), and repeats.
DESIGNS = {
    "3 of 8 judges": (60, 8, 3, 1),
    "2 of 20 judges": (100, 20, 2, 1),
    "70% of 4 judges": (40, 4, 0.7, 1),
    "3 of 150 peers": (150, 150, 3, 1),
    "3 of 8, twice": (60, 8, 3, 2),
    "all of 5, twice": (30, 5, 5, 2),
    "lopsided": (100, 12, np.geomspace(0.95, 0.08, 12), 1),
}


def design(random, table, kept):
    if isinstance(kept, int):
        return thinned(random, table, kept)
    table[random.random(table.shape[:2]) > kept] = np.nan
    return table


def holds(estimate, true):
    low, high = estimate.interval(0.95)
    return (low <= true) & (true <= high)


def intraclass(draws=600):
    print(f"{'':18} icc1  icc2  icc3")
    true = {"icc1": 1 / 1.89, "icc2": 1 / 1.89, "icc3": 1 / 1.64}
    for name, (documents, judges, kept, repeats) in DESIGNS.items():
        held = []
        for seed in range(draws):
            random = np.random.default_rng(seed)
            table = sum(
                size * random.normal(size=shape)
                for size, shape in (
                    (1.0, (documents, 1, 1)),
                    (0.5, (1, judges, 1)),
                    (0.32**0.5, (documents, judges, 1)),
                    (0.32**0.5, (documents, judges, repeats)),
                )
            )
            found = Intraclass(RatedCells.of(arrays(design(random, table, kept)))).measures()
            held.append([holds(found[measure], value)[0] for measure, value in true.items()])
        print(f"{name:18}", *(f"{share:.3f}" for share in np.mean(held, axis=0)))


def judges(draws=60):
    """Leniency and slope are about the panel's mean."""
    names = ("leniency", "slope", "noise", "bias", "error")
    print(f"{'':22}", *names)
    for documents, count, kept in ((100, 6, 6), (100, 3, 3), (60, 12, 3), (10, 40, 40)):
        held = []
        for seed in range(draws):
            random = np.random.default_rng(seed)
            leniency, slope = 0.5 * random.normal(size=count), 0.2 * random.normal(size=count)
            leniency, slope = leniency - leniency.mean(), 1 + slope - slope.mean()
            noise, bias = 0.5 * np.exp(0.4 * random.normal(size=(2, count, 1)))
            true = random.normal(size=(documents, 1))
            table = (leniency + slope * (true - true.mean()))[:, :, None]
            table = table + bias * random.normal(size=(documents, count, 1))
            table = table + noise * random.normal(size=(documents, count, 2))
            fit = METHODS["hierarchical"].fit(arrays(thinned(random, table, kept)), FitOptions())
            values = leniency, slope, noise[:, 0], bias[:, 0], np.hypot(noise, bias)[:, 0]
            found = fit.judges()
            held.append([holds(found[n], v).mean() for n, v in zip(names, values, strict=True)])
        label = f"{documents} by {kept} of {count}"
        print(f"{label:22}", *(f"{share:.3f}" for share in np.mean(held, axis=0)))


def _systems(random, case):
    """Three systems on 40 prompts. The last is better than the first by 0.6."""
    prompt, system = np.indices((40, 3)).reshape(2, -1)
    ease, doublings = random.normal(size=40), 0.5 * system + 0.4 * random.normal(size=120)
    rating = ease[prompt] + 0.3 * system + 0.5 * random.normal(size=120)
    judge, kept = np.zeros(120, dtype=int), np.ones(120, dtype=bool)
    if case == "length controlled":
        rating += 0.6 * doublings
    if "skips" in case:
        kept = (system > 0) | (ease[prompt] > 0)
    if case == "prompts of their own":
        rating += random.normal(0, 0.5, 3)[system] + random.normal(size=120) - ease[prompt]
        prompt = prompt + 40 * system
    if case == "judges of their own":
        judge = system
    if case == "two judges in unequal shares":
        judge = 1 * (random.random(120) < 0.2 + 0.3 * system)
    if case == "eight judges for each system":
        judge = prompt % 8 + 8 * system
    columns = {"document": prompt, "system": [f"s{k}" for k in system], "judge": judge}
    columns |= {"rating": rating, "length": 300 * 2**doublings}
    frame = pl.DataFrame(columns).filter(kept)
    truth = frame.filter(pl.col("document") < 25).drop("judge", "length")
    leniency = random.normal(0, 0.7, 24)[judge[kept]]
    return frame.with_columns(pl.col("rating") + leniency), truth if "verified" in case else None


BOARDS = (
    *("complete", "length controlled", "one system skips hard prompts"),
    *("one system skips hard prompts, 25 verified", "prompts of their own", "judges of their own"),
    *("two judges in unequal shares", "eight judges for each system"),
)


def boards(draws=200):
    """How often the difference is held, and how often the gate passes with it as the margin."""
    for case in BOARDS:
        found = []
        for seed in range(draws):
            frame, truth = _systems(np.random.default_rng(seed), case)
            control = "length" if case == "length controlled" else None
            options = {"require": "s2 > s0", "margin": 0.6, "control": control, "quiet": True}
            row = rejudge.rate(frame, truth=truth, **options).requirements.row(0, named=True)
            found.append((row["difference_low"] <= 0.6 <= row["difference_high"], row["met"]))
        print(f"{case:45} held {np.mean(found, 0)[0]:.3f}, passed {np.mean(found, 0)[1]:.3f}")


if __name__ == "__main__":
    for part in sys.argv[1:] or ("intraclass", "judges", "boards"):
        print(f"\n{part}")
        globals()[part]()
