"""Rankings written out by hand or simulated from the model, and what a fit says of them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from rejudge._rankings.models.hierarchical.model import fit_hierarchical
from rejudge._rankings.read import load_rankings
from rejudge._stats.fitted import FitOptions
from rejudge._stats.tables import table


class Study(NamedTuple):
    frame: pl.DataFrame
    location: np.ndarray  # by question and item
    noise: np.ndarray  # by judge, as are the rest
    bias: np.ndarray
    position_bias: np.ndarray


def simulate(seed, *, questions=10, judges=8, repeats=2, items=10, noise=0.6, bias=0.8, **design):
    """`design`: subset, tasks, top, tier, position_bias, swapped, copies, and alike (judges)."""
    random = np.random.default_rng(seed)
    scale = np.ones(judges) if design.get("alike") else np.exp(0.5 * random.normal(size=judges))
    noise, bias, pull = (
        noise * scale,
        bias * scale,
        design.get("position_bias", 0) * np.ones(judges),
    )
    location = random.normal(size=(questions, items))
    view = location[:, None] + bias[:, None] * random.normal(size=(questions, judges, items))
    view[:, : design.get("copies", 1)] = view[:, :1]
    size, tasks = design.get("subset", items), design.get("tasks", 1)
    item = random.random((questions, judges, tasks, 1, items)).argsort()[..., :size]
    shape = (questions, judges, tasks, repeats, size)
    shown = random.random(shape).argsort()
    if design.get("swapped"):
        shown[..., 1, :] = size - 1 - shown[..., 0, :]
    value = np.take_along_axis(view[:, :, None, None], item, -1)
    value = value + noise[:, None, None, None] * random.normal(size=shape)
    value -= pull[:, None, None, None] * shown / (size - 1)
    rank = (-value).argsort().argsort() + 1
    if "tier" in design:
        rank = 100 - np.round(value / design["tier"]).astype(int)
    question, judge, task, repeat, _ = np.indices(shape).reshape(5, -1)
    frame = pl.DataFrame(
        {
            "question": _names("q", question),
            "judge": _names("j", judge),
            "repeat": task * repeats + repeat + 1,
            "item": _names("i", np.broadcast_to(item, shape).ravel()),
            "rank": rank.ravel(),
            "shown": shown.ravel() + 1,
        }
    )
    if "top" in design:
        frame = frame.with_columns(pl.when(pl.col("rank") <= design["top"]).then("rank"))
    elif not pull.any():
        frame = frame.drop("shown")
    return Study(frame, location, noise, bias, pull)


def _names(stem, numbers):
    return pl.Series([f"{stem}{n:04}" for n in range(numbers.max() + 1)]).gather(numbers)


def written(**judges):
    """For example `ann="abc a=b"`: one ranking to a word, best first, with = for a tie."""
    rows = []
    for judge, words in judges.items():
        for repeat, word in enumerate(words.split(), 1):
            rank = 0
            for before, item in zip(" " + word, word, strict=False):
                if item != "=":
                    rank += before != "="
                    rows.append((judge, repeat, item, rank))
    return pl.DataFrame(rows, ["judge", "repeat", "item", "rank"], orient="row")


def encode(frame, unranked="unseen"):
    return load_rankings(frame, unranked=unranked)


def fit(frame, unranked="unseen", *, panel=True, **options):
    found = fit_hierarchical(encode(frame, unranked), FitOptions(panel=panel, **options))

    def judges():
        return {column.name: column.to_numpy() for column in table(found.judges(), 0.95)}

    return replace(found, judges=judges)


def ahead(draws):
    """The chance that each item comes before each other."""
    return (draws[:, :, None] > draws[:, None, :]).mean(axis=0)


def share_reversed(score, location):
    score = score.reshape(location.shape)
    ordered = location[:, :, None] > location[:, None, :]
    return (1 - np.sign(score[:, :, None] - score[:, None, :])[ordered]).mean() / 2


def rank_coverage(found, location):
    held = []
    for question, true in enumerate(location):
        ranks = found.draws(question)[::8].argsort().argsort()
        low, high = np.quantile(ranks, [0.025, 0.975], axis=0, method="inverted_cdf")
        held.append((low <= true.argsort().argsort()) & (true.argsort().argsort() <= high))
    return np.mean(held)


def ranked(values):
    """Rankings by values shaped (judges, questions, items)."""
    judge, question, item = np.indices(values.shape).reshape(3, -1)
    names = {"question": _names("q", question), "judge": _names("j", judge)}
    rank = (-values).argsort().argsort().ravel() + 1
    return pl.DataFrame(names | {"item": _names("i", item), "rank": rank})
