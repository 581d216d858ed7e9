"""How good the merged codes are, with one set of defaults.

    python benchmarks/coding_accuracy.py [PART...]

The parts are real, thinned, learn, calibration, review, simulated and peer.
"""

import sys
import warnings
from functools import cache

import numpy as np
import polars as pl
from coding_worlds import worlds
from forecasts import some_judges
from harness import SHARED

import rejudge

# The best score of union, majority and crowd-kit 1.4.2's Dawid-Skene; and EBCC's accuracy.
SETS = {"sonyc": 0.602, "chexpert": 0.814, "ecg": 0.908, "affect": 0.587}
LABELS = {
    **{"bird": 0.861, "cf": 0.883, "dog": 0.840, "ms": 0.787, "product": 0.935},
    **{"rte": 0.931, "sp": 0.915, "web": 0.769, "zc_in": 0.781},
}
METHODS = ("hierarchical", "dawid-skene", "majority")
LEARNT, SPLITS = 100, 10


@cache
def data(name):
    folder = SHARED / "data" / ("codings" if name in SETS else "single") / name
    return [
        pl.read_csv(folder / f"{part}.csv", infer_schema=False) for part in ("codings", "truth")
    ]


@cache
def fitted(name, method="hierarchical"):
    codings, truth = data(name)
    return rejudge.code(codings, truth=truth, method=method, quiet=True)


def marked(merged, truth):
    """By document with a truth: its right, wrong and missing codes."""
    chosen, true = (frame.select("document", "code").drop_nulls() for frame in (merged, truth))
    both = ["document", "code"]
    parts = {
        "right": chosen.join(true, both, how="semi"),
        "wrong": chosen.join(true, both, how="anti"),
        "missing": true.join(chosen, both, how="anti"),
    }
    table = truth.select("document").unique()
    for name, rows in parts.items():
        table = table.join(rows.group_by("document").len(name), "document", how="left")
    return table.fill_null(0)


def f1(merged, truth):
    right, wrong, missing = marked(merged, truth).drop("document").sum().row(0)
    return 2 * right / (2 * right + wrong + missing)


def show(header, rows, *, mean=False):
    rows = list(rows)
    if mean:
        rows.append(["mean", *np.mean([row[1:] for row in rows], axis=0)])
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(c if isinstance(c, str) else f"{c:.3f}" for c in row), "|")
    print(flush=True)


def real():
    for peers, title, peer in ((SETS, "Micro-F1", "Best peer rule"), (LABELS, "Accuracy", "EBCC")):
        rows = (
            [name, *(fitted(name, method).scores["f1"][0] for method in METHODS), score]
            for name, score in peers.items()
        )
        show([title, *METHODS, peer], rows, mean=True)


def thinned():
    """The real sets cut down to three judges a document, as most teams would have."""

    def scores(name, seed):
        codings, truth = data(name)
        few = some_judges(codings, "document", 3, seed)
        return [
            rejudge.code(few, truth=truth, method=m, quiet=True).scores["f1"][0] for m in METHODS
        ]

    rows = ([name, *np.mean([scores(name, s) for s in range(SPLITS)], axis=0)] for name in LABELS)
    show(["Accuracy with three judges", *METHODS], rows, mean=True)


def learning_gain(name):
    """F1 on the other documents, over several choices of those to learn from."""
    (codings, truth), scores = data(name), []
    documents = truth["document"].unique().sort()
    for seed in range(SPLITS):
        told = documents.sample(min(LEARNT, len(documents) // 2), seed=seed)
        given = pl.col("document").is_in(told.implode())
        taught = rejudge.code(codings, truth=truth.filter(given), learn=True, quiet=True)
        scores.append([f1(got.merged, truth.filter(~given)) for got in (fitted(name), taught)])
    return [name, *np.mean(scores, axis=0)]


def learn():
    for names in (SETS, LABELS):
        show(["F1 on the rest", "Without", "With --learn"], map(learning_gain, names), mean=True)


def calibration():
    def summary(result):
        table = result.calibration
        gap = np.average((table["probability"] - table["true_share"]).abs(), weights=table["codes"])
        top = table.row(-1, named=True)
        return gap, top["probability"], top["true_share"]

    def row(name):
        codings, truth = data(name)
        taught = rejudge.code(codings, truth=truth, learn=True, quiet=True)
        return [name, *summary(fitted(name)), *summary(taught)]

    header = [
        "Calibration",
        "Mean gap",
        "Top band: stated",
        "true",
        "With --learn: gap",
        "stated",
        "true",
    ]
    show(header, map(row, SETS | LABELS), mean=True)


def review():
    def lift(name):
        table = fitted(name).review.join(marked(fitted(name).merged, data(name)[1]), "document")
        table = table.select("expected_errors", errors=pl.col("wrong") + pl.col("missing"))
        # Documents that tie for a place in the top tenth share it.
        shared = pl.col("errors").mean().over(pl.col("expected_errors").round(9))
        errors = table.sort("expected_errors", descending=True).select(shared)["errors"]
        return [name, errors[: len(errors) // 10].mean() / errors.mean()]

    show(["Errors in the top tenth", "Over a random tenth"], map(lift, SETS | LABELS))


def simulated():
    def scores(world):
        options = {"truth": world.truth, "quiet": True}
        return [rejudge.code(world.codings, method=m, **options).scores["f1"][0] for m in METHODS]

    rows = (
        [title, *np.mean([scores(make(seed)) for seed in range(10)], axis=0)]
        for title, make in worlds()
    )
    show(["F1 in simulation", *METHODS], rows, mean=True)


def crowd_kit(frame, steps):
    """Its own stopping rule can end a fit early, so it is given a number of steps."""
    from crowdkit.aggregation import DawidSkene

    frame = frame.select(task="document", worker="judge", label="code").to_pandas()
    found = DawidSkene(n_iter=steps, tol=-np.inf).fit_predict_proba(frame)
    long = found.stack().reset_index().set_axis(["document", "code", "theirs"], axis=1)
    return pl.from_pandas(long)


def crowd_kit_by_code(frame, steps):
    for code in frame["code"].drop_nulls().unique():
        chose = (pl.col("code") == code).any().cast(pl.String)
        found = crowd_kit(frame.group_by("document", "judge").agg(code=chose), steps)
        yield found.filter(code="true").with_columns(code=pl.lit(code))


def peer():
    def row(name):
        ours, frame = fitted(name, "dawid-skene"), data(name)[0]
        steps = ours.diagnostics["steps"] + 1
        theirs = (
            pl.concat(crowd_kit_by_code(frame, steps)) if name in SETS else crowd_kit(frame, steps)
        )
        both = ours.votes.join(theirs, ["document", "code"])
        return [name, f"{(both['probability'] - both['theirs']).abs().max():.0e}"]

    warnings.simplefilter("ignore")
    names = ["chexpert", "ecg", "affect", *LABELS]
    show(["dawid-skene", "Largest difference from crowd-kit's probability"], map(row, names))


if __name__ == "__main__":
    every = (real, thinned, learn, calibration, review, simulated, peer)
    parts = {part.__name__: part for part in every}
    for name in sys.argv[1:] or parts:
        parts[name]()
