"""Small simulated pilots, made without the package, whose right answers are known."""

from pathlib import Path

import numpy as np
import polars as pl

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


def frame_of(chosen, names=None):
    """Codings from an array by document, judge and code."""
    names = names or [f"c{code}" for code in range(chosen.shape[2])]
    rows = [
        (f"d{document}", f"j{judge}", name)
        for document, judge in np.ndindex(chosen.shape[:2])
        for name in [names[code] for code in np.flatnonzero(chosen[document, judge])] or [None]
    ]
    return pl.DataFrame(rows, dict.fromkeys(("document", "judge", "code"), pl.String), orient="row")


def truth_of(true, names=None):
    return frame_of(true[:, None], names).drop("judge")


def coded(rng, documents, judges, *, codes=6, shared=0.0, cell=0.0, people=0.0, own_judges=False):
    """The true codes and each judge's, as arrays.

    On the log odds of a hit, `shared` is the spread of one coding's luck, `cell` that of a code's
    difficulty in one document, and `people` that of the judges. With `own_judges` each document
    has new ones, as the whole population would.
    """
    true = rng.random((documents, codes)) < 0.4
    skill = people * rng.normal(size=(documents if own_judges else 1, judges, 1))
    odds = 1.0 + skill + shared * rng.normal(size=(documents, judges, 1))
    odds = odds + cell * rng.normal(size=(documents, 1, codes))
    chance = np.where(true[:, None], 1 / (1 + np.exp(-odds)), 0.08)
    return true, rng.random(chance.shape) < chance


def ranked(rng, questions, noise, bias, *, repeats=2, items=8, shared=0.0):
    """Rankings and their truth. `noise` and `bias` are by judge; `shared` is everyone's bias."""
    location = rng.normal(size=(questions, items))
    shape = (questions, len(noise), repeats, items)
    seen = (location + shared * rng.normal(size=location.shape))[:, None, None]
    seen = seen + np.array(bias)[:, None, None] * rng.normal(size=(*shape[:2], 1, items))
    seen = seen + np.array(noise)[:, None, None] * rng.normal(size=shape)

    def table(scores, columns):
        places = np.indices(scores.shape).reshape(scores.ndim, -1) + 1
        rank = (-scores).argsort(axis=-1).argsort(axis=-1).ravel() + 1
        return pl.DataFrame(dict(zip(columns, places, strict=True))).with_columns(rank=rank)

    return table(seen, ("question", "judge", "repeat", "item")), table(
        location, ("question", "item")
    )


def least_coverage(runs, level=0.95):
    """Three standard errors below the level."""
    return level - 3 * np.sqrt(level * (1 - level) / runs)


def labelled(rng, documents, accuracies, *, labels=2, lure=0.0):
    """True labels, and votes by document and judge. `lure` of the wrong ones go to one label."""
    true = rng.integers(labels, size=documents)
    shape = (documents, len(accuracies))
    offset = np.where(rng.random(shape) < lure, 1, rng.integers(1, labels, size=shape))
    return true, (true[:, None] + offset * (rng.random(shape) >= accuracies)) % labels


def long(values, name="code"):
    """A tidy table from an array by document, or by document and judge."""
    places = np.indices(values.shape).reshape(values.ndim, -1)
    columns = {"document": [f"d{place:05}" for place in places[0]]}
    if values.ndim == 2:
        columns["judge"] = [f"j{place}" for place in places[1]]
    cells = [f"c{value}" for value in values.ravel()] if name == "code" else values.ravel()
    return pl.DataFrame(columns | {name: cells})
