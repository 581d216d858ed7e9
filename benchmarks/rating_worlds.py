"""Simulated panels of raters, many of which break the default model's assumptions.

A world is a function of a generator. It returns ratings shaped (documents, judges), with NaN where
a judge gave none, or with a third axis for repeats; and the truth.
"""

import numpy as np
import polars as pl

from rejudge._data.ratings import RatingArrays


def arrays(table):
    """As the reader would give them."""
    table = table if table.ndim == 3 else table[:, :, None]
    unit, judge, repeat = (one.astype(np.int32) for one in np.nonzero(np.isfinite(table)))
    documents, judges = (pl.Series([f"{k:07}" for k in range(n)]) for n in table.shape[:2])
    zeros = np.zeros(len(table), dtype=np.int32)
    return RatingArrays(
        *(documents, judges, None, None, zeros, np.arange(len(table), dtype=np.int32), zeros),
        *(unit, judge, repeat, table[unit, judge, repeat], np.full(len(unit), np.nan)),
    )


def thinned(random, table, per_document):
    """Each document keeps this many judges, drawn at random."""
    dropped = random.random(table.shape[:2]).argsort(axis=1) >= per_document
    table = table.copy()
    table[dropped] = np.nan
    return table


def panel(random, documents, errors, *, leniency=0.0, slope=0.0, truth=None):
    truth = random.normal(size=documents) if truth is None else truth
    judges = len(errors)
    line = leniency * random.normal(size=judges)
    line = line + np.exp(slope * random.normal(size=judges) - slope**2 / 2) * truth[:, None]
    return line + np.asarray(errors) * random.normal(size=(documents, judges)), truth


def uneven(random, judges, typical=0.7):
    return typical * np.exp(0.5 * random.normal(size=judges))


def alike(random):
    return panel(random, 100, [0.8] * 5)


def small(random):
    return panel(random, 8, [0.8] * 3, leniency=0.3)


def two_judges(random):
    return panel(random, 100, uneven(random, 2), leniency=0.4)


def unlike(random):
    return panel(random, 150, uneven(random, 6), leniency=0.5, slope=0.25)


def hackathon(random):
    table, truth = panel(random, 60, uneven(random, 12, 0.5), leniency=0.8, slope=0.2)
    return thinned(random, table, 3), truth


def tracks(random):
    """Each of six overlapping panels gets entries of another quality."""
    track = np.arange(72) // 12
    truth = random.normal(size=6)[track] + 0.6 * random.normal(size=72)
    table, _ = panel(random, 72, [0.5] * 8, leniency=0.8, truth=truth)
    table[np.abs(np.arange(8) - 1 - track[:, None]) > 1] = np.nan
    return table, truth


def peers(random):
    table, truth = panel(random, 200, uneven(random, 150), leniency=0.5)
    table = thinned(random, table, 3)
    return table[:, np.isfinite(table).any(axis=0)], truth


def samples(random):
    table, truth = panel(random, 100, [0.5, 0.7, 0.9], leniency=0.3)
    return table[:, :, None] + np.array([1.0, 0.5, 0])[:, None] * random.normal(
        size=(100, 3, 20)
    ), truth


def heavy_tails(random):
    truth = random.normal(size=100)
    return truth[:, None] + 0.5 * random.standard_t(2.5, (100, 9)), truth


def slips(random):
    table, truth = panel(random, 100, [0.3] * 7)
    return np.where(
        random.random(table.shape) < 0.15, random.uniform(-4, 4, table.shape), table
    ), truth


def wild(random):
    table, truth = panel(random, 100, [0.7] * 5, truth=10 + random.normal(size=100))
    table[np.arange(30), random.integers(5, size=30)] *= 10.0 ** random.integers(1, 7, size=30)
    return table, truth


def rare_peaks(random):
    return panel(random, 200, [0.5] * 4, truth=np.exp(1.2 * random.normal(size=200)))


def likert(random):
    table, truth = panel(
        random, 200, uneven(random, 5, 0.6), leniency=0.4, truth=4 + random.normal(size=200)
    )
    return np.rint(table).clip(1, 5), truth.clip(1, 5)


def pass_fail(random):
    truth = 1.0 * (random.random(300) < 0.7)
    wrong = random.random((300, 5)) < random.uniform(0.03, 0.3, 5)
    return np.abs(truth[:, None] - wrong), truth


def spammers(random):
    table, truth = panel(random, 150, [0.5] * 8, truth=3.3 + 0.8 * random.normal(size=150))
    table[:, 0], table[:, 1], table[:, 2] = 5, 5, random.integers(1, 6, 150)
    return np.rint(table).clip(1, 5), truth.clip(1, 5)


def copies(random):
    table, truth = panel(random, 150, [0.6, 0.6, 0.6, 1.2])
    return np.column_stack([table, *[table[:, 3]] * 4]), truth


def bloc(random):
    table, truth = panel(random, 150, [0.7] * 4 + [0.3] * 5)
    table[:, 4:] += random.normal(size=(150, 1))
    return table, truth


def other_scales(random):
    table, truth = panel(random, 100, [0.5] * 7, truth=3 + 0.8 * random.normal(size=100))
    table[:, 0], table[:, 1] = 20 * table[:, 0], 6 - table[:, 1]
    return table, truth


def guesses(random):
    """Scored on the log scale, as are the next."""
    truth = random.uniform(0, 14, 12)
    return tuple(np.exp(one) for one in panel(random, 12, uneven(random, 30), truth=truth))


def prices(random):
    table, truth = panel(random, 60, uneven(random, 4, 0.3))
    return 1e4 * np.exp(0.7 * table), 1e4 * np.exp(0.7 * truth)


def units(random):
    table, truth = panel(random, 30, uneven(random, 5), leniency=0.3, truth=np.full(30, 12.0))
    size = 10.0 ** random.integers(-2, 6, 30)
    return table * size[:, None], truth * size


WORLDS = [
    *(
        alike,
        small,
        two_judges,
        unlike,
        hackathon,
        tracks,
        peers,
        samples,
        heavy_tails,
        slips,
        wild,
    ),
    *(rare_peaks, likert, pass_fail, spammers, copies, bloc, other_scales, guesses, units),
    prices,
]
ON_LOG_SCALE = (guesses, units)
