"""The ranking paper's ordering of methods, and how often the models' intervals hold the truth.

    python benchmarks/sampler_accuracy.py [QUESTIONS]

Judges err independently: ten of them rank ten items twice, locations are Normal(0, 1), and each
judge's sigma on each question is 1.2 Gamma(3, 1/3).
"""

import sys

import numpy as np
import polars as pl
from harness import SHARED

import rejudge

MODELS = ("thurstone", "thurstone-unlinked", "plackett-luce")
BETTER = (
    ("thurstone", "thurstone-unlinked"),
    ("thurstone", "weighted-borda"),
    ("thurstone-unlinked", "borda"),
    ("weighted-borda", "borda"),
    ("borda", "average-judge"),
)


def ranked(values, *names):
    """A row for each value, with its rank along the last axis."""
    ids = np.indices(values.shape).reshape(len(names), -1) + 1
    rank = np.argsort(np.argsort(-values), axis=-1).ravel() + 1
    return pl.DataFrame(dict(zip(names, ids, strict=True))).cast(pl.String).with_columns(rank=rank)


def independent(questions, *, items=10, judges=10, repeats=2, spread=1.0):
    random = np.random.default_rng(0)
    location = random.normal(0, spread, (questions, items))
    sigma = 1.2 * random.gamma(3, 1 / 3, (questions, judges, 1, 1))
    seen = random.normal(location[:, None, None], sigma, (questions, judges, repeats, items))
    return ranked(seen, "question", "judge", "repeat", "item"), ranked(location, "question", "item")


def calibration(result, truth):
    """The coverage of rank intervals, and how often pairs given 70% to 90% are right."""
    true = truth.rename({"rank": "true"})
    items = result.consensus.join(true, ["question", "item"])
    pairs = (
        result.precedence.filter(pl.col("probability").is_between(0.7, 0.9))
        .join(true, ["question", "item"])
        .join(true.rename({"item": "other"}), ["question", "other"])
    )
    held = items["true"].is_between(items["rank_low"], items["rank_high"]).mean()
    right = (pairs["true"] < pairs["true_right"]).mean()
    return f"{held:.1%} | {pairs['probability'].mean():.1%}, {right:.1%}"


def simulated(questions):
    frame, truth = independent(questions)
    errors, calibrated = {}, {}
    for method in (*MODELS, "weighted-borda", "borda"):
        result = rejudge.rank(frame, truth=truth, method=method, compare="none", quiet=True)
        for (name,), rows in result.methods.group_by("method", maintain_order=True):
            errors[name] = rows["distance"].to_numpy()
        if method in MODELS:
            calibrated[method] = calibration(result, truth)
    print("| Method | Discordant pairs | 95% rank intervals hold | Pairs near 80%: said, right |")
    print("| --- | --- | --- | --- |")
    for method in sorted(errors, key=lambda name: errors[name].mean()):
        print(f"| {method} | {errors[method].mean():.2f} | {calibrated.get(method, '|')} |")
    print()
    for better, worse in BETTER:
        lead = errors[worse] - errors[better]
        error = lead.std(ddof=1) / np.sqrt(questions)
        verdict = "beats" if lead.mean() > 0 else "DOES NOT beat"
        print(f"{better} {verdict} {worse}: by {lead.mean():.2f}, standard error {error:.2f}")


def thin(questions):
    """Where the rankings say little, and so the priors say much."""
    designs = {
        "10 items, 3 judges": independent(questions // 4, judges=3, repeats=1),
        "60 close items, 6 judges": independent(
            questions // 40 + 1, items=60, judges=6, repeats=1, spread=0.3
        ),
    }
    print("\n| Ranked once | Method | 95% rank intervals hold | Pairs near 80%: said, right |")
    print("| --- | --- | --- | --- |")
    for name, (frame, truth) in designs.items():
        for method in ("thurstone", "plackett-luce"):
            result = rejudge.rank(frame, method=method, quiet=True)
            print(f"| {name} | {method} | {calibration(result, truth)} |")
    print()


def sigmas(questions):
    """Each judge's sigma on a question, over the mean of all."""
    print("| Judges, items | 95% intervals hold sigma |\n| --- | --- |")
    for judges, items in ((10, 10), (3, 20)):
        random = np.random.default_rng(0)
        sigma = random.gamma(3, 1 / 3, (questions, judges, 1, 1))
        location = random.normal(size=(questions, 1, 1, items))
        seen = random.normal(location, sigma, (questions, judges, 2, items))
        frame = ranked(seen, "question", "judge", "repeat", "item")
        noise = rejudge.rank(frame, method="thurstone", quiet=True).noise
        noise = noise.sort(pl.col("question", "judge").cast(pl.Int64))
        true = pl.Series((sigma / sigma.mean(axis=1, keepdims=True)).ravel())
        held = true.is_between(noise["noise_low"], noise["noise_high"]).mean()
        print(f"| {judges}, {items} | {held:.1%} |")
    print()


def real():
    for name, target in (("knowledge", " (target: at most 142)"), ("potato", "")):
        folder = SHARED / "data/rankings" / name
        if not folder.exists():
            print(f"Skipped {name}: the real data is not at {folder}.")
            continue
        files = {"source": folder / "rankings.csv", "truth": folder / "truth.csv"}
        result = rejudge.rank(**files, method="thurstone", compare="borda", quiet=True)
        total = dict(result.accuracy.select("method", "distance").iter_rows())
        print(f"{name}: thurstone {total['thurstone']:g} pairs{target}, borda {total['borda']:g}")


if __name__ == "__main__":
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 400
    simulated(count)
    thin(count)
    sigmas(count)
    real()
