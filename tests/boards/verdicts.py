"""Small tables of verdicts, and their boards."""

import numpy as np
import polars as pl
from scipy.special import expit

import rejudge


def pairs(*runs, judge="judge"):
    """Each run is (left, right, label, count), on prompts numbered from 0 for each pair."""
    rows = [run[:3] for run in runs for _ in range(run[3])]
    frame = pl.DataFrame(rows, schema=["left", "right", "label"], orient="row")
    pair = pl.min_horizontal("left", "right"), pl.max_horizontal("left", "right")
    return frame.with_columns(question=pl.int_range(pl.len()).over(*pair), judge=pl.lit(judge))


def contest(random, gap, judge, count=300, **columns):
    """Verdicts on 'a' against 'b', where `gap` is the log-odds that 'a' wins."""
    label = np.where(random.random(count) < expit(gap), "a", "b")
    fixed = {"question": np.arange(count), "judge": judge, "left": "a", "right": "b"}
    return pl.DataFrame({**fixed, "label": label, **columns})


def rank(frame, method="borda", **options):
    return rejudge.rank(frame, method=method, leaderboard=True, unranked="unseen", **options)


def by_item(table, name):
    return dict(table.select("item", name).rows())
