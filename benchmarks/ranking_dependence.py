"""The default ranking method on judges who are not independent, and on some who only look so.

    python benchmarks/ranking_dependence.py [PANELS]

Each row is PANELS (20) simulated panels. A *bloc* ranks by one view plus its members' own small
errors. That view is arbitrary, an ordinary judge's, or the reverse of the truth.
"""

import sys

import numpy as np
import polars as pl

import rejudge

# Judges, of whom in the bloc, questions, items, the bloc's view, and its members' own error.
BLOCS = [
    (50, 15, 1, 8, "arbitrary", 0.0),
    (50, 15, 1, 8, "arbitrary", 0.2),
    (50, 15, 1, 8, "ordinary", 0.0),
    (50, 15, 1, 10, "reversed", 0.0),
    (61, 20, 5, 10, "arbitrary", 0.0),
    (61, 20, 5, 10, "ordinary", 0.3),
    (61, 20, 5, 10, "ordinary", 0.8),
    (20, 9, 5, 10, "arbitrary", 0.1),
    (20, 12, 5, 10, "ordinary", 0.1),
    (1000, 300, 2, 10, "arbitrary", 0.1),
    (1000, 300, 2, 10, "ordinary", 0.0),
    (3, 2, 20, 8, "ordinary", 0.0),
    (5, 2, 5, 8, "arbitrary", 0.0),
    (5, 2, 5, 8, "ordinary", 0.0),
    (5, 3, 20, 8, "ordinary", 0.2),
    (8, 3, 200, 2, "arbitrary", 0.1),
    (8, 3, 200, 2, "ordinary", 0.0),
    (4, 3, 20, 8, "ordinary", 0.0),
    (4, 3, 20, 8, "ordinary", 0.2),
    (4, 3, 20, 8, "arbitrary", 0.1),
    (4, 3, 300, 2, "ordinary", 0.1),
    (6, 4, 20, 8, "ordinary", 0.2),
    (10, 10, 20, 8, "ordinary", 0.0),
    (10, 10, 20, 8, "ordinary", 0.1),
    (10, 10, 20, 8, "ordinary", 0.3),
]
# The same, but each judge is given only a share of the questions, and ranks subsets of this size.
SPARSE = [
    (100, 10, 200, 5, "arbitrary", 0.1, 0.05, 5),
    (100, 20, 200, 5, "ordinary", 0.1, 0.05, 5),
    (100, 20, 600, 2, "arbitrary", 0.0, 0.05, 2),
    (200, 20, 1, 30, "arbitrary", 0.1, 1.0, 5),
    (200, 50, 1, 30, "arbitrary", 0.1, 1.0, 5),
    (200, 50, 1, 30, "ordinary", 0.1, 1.0, 5),
    (60, 12, 5, 20, "ordinary", 0.0, 1.0, 6),
]
# The sizes of the two camps, questions, items, the second camp's view, and everyone's own error.
CAMPS = [
    (11, 10, 1, 5, "reversed", 0.0),
    (11, 10, 1, 5, "reversed", 0.4),
    (11, 10, 1, 10, "reversed", 0.8),
    (11, 10, 1, 10, "arbitrary", 0.3),
    (4, 3, 10, 6, "arbitrary", 0.4),
    (700, 300, 1, 8, "reversed", 0.5),
]
# Independent judges: how many, questions, items, and how their errors are spread.
INDEPENDENT = [
    (2, 20, 10, "uneven"),
    (3, 200, 2, "uneven"),
    (5, 1, 5, "uneven"),
    (6, 20, 10, "experts"),
    (10, 20, 10, "uneven"),
    (20, 5, 10, "guessers"),
    (20, 1, 6, "random"),
    (50, 1, 4, "uneven"),
    (40, 1, 5, "alike"),
    (100, 1, 5, "alike"),
    (4, 20, 8, "one poor"),
    (50, 1, 10, "experts"),
    (1000, 1, 10, "uneven"),
]


def frame(values):
    """Rankings by values shaped (judges, questions, items), which are NaN where unseen."""
    judge, question, item = np.indices(values.shape).reshape(3, -1)
    rank = (-values).argsort().argsort().ravel() + 1
    columns = {"question": question, "judge": judge, "item": item}
    names = pl.DataFrame(columns).select(pl.all().cast(pl.String).str.zfill(4))
    return names.with_columns(rank=rank).filter(~np.isnan(values.ravel()))


def view(kind, location, random):
    noise = random.normal(size=location.shape)
    return {"arbitrary": noise, "ordinary": location + noise, "reversed": -location}[kind]


def reversed_share(score, location):
    ordered = location[:, :, None] > location[:, None, :]
    return (1 - np.sign(score[:, :, None] - score[:, None, :])[ordered]).mean() / 2


def measure(values, location):
    """The result, and the shares of pairs reversed by it and by Borda, and of true ranks held."""
    result, borda = (
        rejudge.rank(frame(values), method=method, unranked="unseen", quiet=True)
        for method in ("hierarchical", "borda")
    )
    items = result.consensus.sort("question", "item")
    true = (-location).argsort().argsort().ravel() + 1
    held = (items["rank_low"].to_numpy() <= true) & (true <= items["rank_high"].to_numpy())
    scores = (
        each["score"].to_numpy().reshape(location.shape)
        for each in (items, borda.consensus.sort("question", "item"))
    )
    return result, [*(reversed_share(score, location) for score in scores), held.mean()]


def bloc(random, judges, size, questions, items, kind, own, share=1.0, subset=None):
    location = random.normal(size=(questions, items))
    error = np.exp(0.3 * random.normal(size=(judges, 1, 1)))
    noise = random.normal(size=(judges, questions, items))
    values = location + error * noise
    values[:size] = view(kind, location, random) + own * noise[:size]
    if subset:
        given = random.random((judges, questions)).argsort(axis=0) < share * judges
        values[~given[..., None] | (random.random(values.shape).argsort() >= subset)] = np.nan
    result, shares = measure(values, location)
    family = result.judges.sort("judge")["family"].to_numpy()
    joined = family == np.bincount(family[:size]).argmax()
    return [
        *shares,
        (joined[:size].sum() - 1) / (size - 1),
        joined[size:].sum() / max(judges - size, 1),
    ]


def camps(random, first, second, questions, items, kind, own):
    location = random.normal(size=(questions, items))
    views = np.repeat([location, view(kind, location, random)], [first, second], axis=0)
    result, shares = measure(views + own * random.normal(size=views.shape), location)
    leaders = result.consensus.filter(rank=1)["probability_first"]
    return [*shares, "camp" in result.judges.columns, leaders.mean(), (leaders > 0.9).mean()]


def independent(random, judges, questions, items, kind):
    location = random.normal(size=(questions, items))
    error = {
        "uneven": 1.2 * random.gamma(3, 1 / 3, judges),
        "experts": np.where(np.arange(judges) % 3, 1.4, 0.15),
        "guessers": np.where(np.arange(judges) % 2, 100, 0.3),
        "alike": np.full(judges, 1.3),
        "one poor": np.where(np.arange(judges), 0.25, 1.5),
        "random": np.full(judges, 100),
    }[kind]
    noise = random.normal(size=(judges, questions, items))
    result, shares = measure(location + error[:, None, None] * noise, location)
    return [*shares, result.judges["family"].n_unique() < judges, "camp" in result.judges.columns]


def report(heading, names, panel, designs, panels):
    names = [heading, "Pairs reversed", "`borda`", "Ranks held", *names]
    print(f"| {' | '.join(names)} |\n|{' --- |' * len(names)}")
    for design in designs:
        found = [panel(np.random.default_rng(seed), *design) for seed in range(panels)]
        cells = [f"{mean:.1%}" for mean in np.mean(found, axis=0)]
        print(f"| {', '.join(map(str, design))} | {' | '.join(cells)} |", flush=True)
    print()


def main(panels=20):
    heading = "Judges, bloc, questions, items, its view, its own error"
    report(heading, ["Bloc joined", "Others joined to it"], bloc, BLOCS, panels)
    heading += ", share of the questions, subset"
    report(heading, ["Bloc joined", "Others joined to it"], bloc, SPARSE, panels)
    heading = "Camps, questions, items, second view, own error"
    report(heading, ["Named", "Leader's chance", "Over 90%"], camps, CAMPS, panels)
    heading = "Independent judges, questions, items, errors"
    report(heading, ["Any family", "Any camps"], independent, INDEPENDENT, panels)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
