"""What `rejudge next` saves, replayed on real judgments, and whether intervals survive it.

Give the names of sections to run only those. The real data is skipped where it is absent.
"""

import sys
from dataclasses import replace
from itertools import product
from unittest.mock import patch

import numpy as np
import polars as pl
from forecasts import real, row, table

import rejudge
from rejudge._planning.next.choose import best_buys, prospects_of
from rejudge._planning.next.offers import Market
from rejudge._planning.next.prospects import Answered, Asking
from rejudge._rankings.read import load_rankings

LABELS = ("rte", "dog", "web", "cf_amt")
OTHER_LABELS = ("face", "zc_us", "sp", "ms", "bird", "cf")


def accuracy(codings, truth):
    """Of the default model's label, with a tie drawn by lot."""
    merged = rejudge.code(codings, quiet=True).merged
    scored = merged.join(truth, on="document").group_by("document")
    return scored.agg(right=(pl.col("code") == pl.col("code_right")).mean())["right"].mean()


def replayed_labels(pool, average):
    """From two labels a document, buy batches from the pool until there are `average` each."""
    held = dict.fromkeys(pool["document"], 2)
    most = dict(pool["document"].value_counts().rows())
    budget = round(average * len(held)) - sum(min(2, count) for count in most.values())

    def bought():
        return pool.filter(pl.col("turn") < pl.col("document").replace_strict(held))

    while budget:
        batch = min(budget, len(held) // 4)
        # A document whose recorded labels have run out cannot be bought.
        spent = pl.Series([name for name in held if held[name] >= most[name]], dtype=pl.String)
        done = pool.filter(pl.col("document").is_in(spent.implode()), turn=0)
        wanted = rejudge.next(
            bought().drop("turn"),
            count=batch,
            truth=done.select("document", "code") if done.height else None,
            most_repeats=1,
            quiet=True,
        )
        if wanted.assignments.is_empty():
            break
        for name in wanted.assignments["document"]:
            budget -= held[name] < most[name]
            held[name] += held[name] < most[name]
    return bought().with_columns(adaptive=pl.col("turn") >= 2).drop("turn")


def labels(runs=4, names=LABELS):
    """Accuracy from 5 labels each, or all that there are, and from 3.5 on average."""
    table("Data", "5 each", "3.5 at random", "3.5 chosen")
    means = []
    for name, codings, truth in real("single", names):
        found = []
        for seed in range(runs):
            pool = codings.select("document", "judge", "code")
            pool = pool.unique(["document", "judge"], keep="first")
            pool = pool.sort(pl.all()).sample(fraction=1, shuffle=True, seed=seed)
            pool = pool.with_columns(turn=pl.int_range(pl.len()).over("document"))
            even = pl.col("turn") < 3 + pl.col("document").rank("dense") % 2
            tried = [pool.filter(kept).drop("turn") for kept in (pl.col("turn") < 5, even)]
            found.append([accuracy(each, truth) for each in (*tried, replayed_labels(pool, 3.5))])
        means.append(np.mean(found, axis=0))
        row(name, *means[-1])
    if means:
        row("mean", *np.mean(means, axis=0))


def other_labels():
    """The same on further sets."""
    labels(2, OTHER_LABELS)


def with_pair(frame, one, other):
    return frame.with_columns(pair=pl.concat_list(one, other).list.sort().list.join(" "))


def replayed_pairs(pool, sizes):
    """The judgments held at each size, from two of the recorded verdicts for each item.

    Only a pair with a recorded verdict left can be bought, so the choice is made among those.
    """
    start = 2 * pl.concat([pool["winner"], pool["loser"]]).n_unique()
    held = pl.Series(np.arange(pool.height) < start)
    for size in sizes:
        while (bought := int(held.sum())) < size:
            rankings = load_rankings(pool.filter(held).drop("pair"))
            left = pool.with_row_index().filter(~held)
            left = left.with_columns(turn=pl.int_range(pl.len()).over("pair"))
            prospects = only_pairs(rankings, left["pair"].unique())
            wanted = best_buys(prospects, Market(most_repeats=1), min(size - bought, 500))
            wanted = with_pair(wanted.assignments, "left", "right")
            wanted = wanted.with_columns(turn=pl.int_range(pl.len()).over("pair"))
            held = held.scatter(left.join(wanted, on=["pair", "turn"])["index"], True)
        yield pool.filter(held)


def only_pairs(rankings, pairs):
    with patch("rejudge._planning.next.rankings._PARTNERS", len(rankings.items)):
        prospects = prospects_of(rankings, Asking())
    kept = with_pair(prospects.names, "left", "right")["pair"].is_in(pairs.implode()).to_numpy()
    return replace(
        prospects,
        names=prospects.names.filter(kept),
        **{name: getattr(prospects, name)[kept] for name in ("unit", "parts", "information")},
        answered=Answered(*np.zeros((3, 0), dtype=np.int64)),
    )


def pairs(runs=2, sizes=(2000, 3000, 4000, 6000)):
    """The share of pairs reversed on reading_pairs, against the truth and against all verdicts."""
    table("Verdicts", "At random", "Chosen", "Against all: at random", "Chosen")
    for _, comparisons, truth in real("rankings", ["reading_pairs"]):
        everything = rejudge.rank(comparisons, quiet=True).consensus.select(truth.columns)
        found = []
        for seed in range(runs):
            pool = comparisons.sample(fraction=1, shuffle=True, seed=seed)
            pool = with_pair(pool, "winner", "loser")
            tried = zip(map(pool.head, sizes), replayed_pairs(pool, sizes), strict=True)
            found.append([distances(both, truth, everything) for both in tried])
        for size, means in zip(sizes, np.mean(found, axis=0), strict=True):
            row(size, *means)


def distances(samples, *orders):
    """By order and sample. An item that a sample never met counts as average."""
    fits = [rejudge.rank(each.drop("pair", strict=False), quiet=True).consensus for each in samples]
    shares = []
    for order, fit in product(orders, fits):
        both = order.join(fit.select("item", "score"), on="item", how="left")
        true, score = both["rank"].cast(float).to_numpy(), both["score"].fill_null(0).to_numpy()
        shares.append((1 + np.sign(score[:, None] - score)[true[:, None] > true]).mean() / 2)
    return shares


def simulated_pairs(runs=8, items=40, judges=10):
    """The share of pairs reversed, after 120 random verdicts, where any pair can be had."""

    def answered(one, other):
        won = true[one] - true[other] + noise * np.sqrt(2) * rng.normal(size=len(one)) > 0
        ends = {"winner": np.where(won, one, other), "loser": np.where(won, other, one)}
        return pl.DataFrame({"judge": rng.integers(judges, size=len(one)), **ends})

    def at_random(count):
        one = np.arange(count) % items
        return answered(one, (one + rng.integers(1, items, count)) % items)

    table("Noise", "400 at random", "600 at random", "400 chosen")
    for noise in (0.3, 1.0):
        found = []
        for seed in range(runs):
            rng = np.random.default_rng(seed)
            true = rng.normal(size=items)
            held = start = at_random(120)
            while held.height < 400:
                wanted = rejudge.next(held, count=70, most_repeats=1, quiet=True).assignments
                pairs = wanted.select("left", "right").cast(pl.Int64).to_numpy()
                held = pl.concat([held, answered(*pairs.T)])
            samples = [pl.concat([start, at_random(count)]) for count in (280, 480)]
            order = pl.DataFrame({"item": np.arange(items).astype(str), "rank": -true})
            found.append(distances([*samples, held], order))
        row(noise, *np.mean(found, axis=0))


def stopped_rankings(seed, questions=25, items=6, judges=12, most=60):
    """Pairs from a crowd without shared error, until `next` says stop or the budget ends."""
    rng = np.random.default_rng(seed)
    true, noise = rng.normal(size=(questions, items)), rng.lognormal(0, 0.3, judges)

    def answered(question, one, other, adaptive):
        judge = rng.integers(judges, size=len(question))
        blur = np.sqrt(2) * noise[judge] * rng.normal(size=len(question))
        won = true[question, one] - true[question, other] + blur > 0
        ends = {"winner": np.where(won, one, other), "loser": np.where(won, other, one)}
        return pl.DataFrame({"question": question, "judge": judge, **ends, "adaptive": adaptive})

    one, other = np.tile(np.triu_indices(items, 1), questions)
    held = answered(np.repeat(np.arange(questions), len(one) // questions), one, other, False)
    while held.height < most * questions:
        wanted = rejudge.next(held, count=10 * questions, most_repeats=1, quiet=True)
        if wanted.diagnostics["enough"]:
            break
        asked = wanted.assignments.select("question", "left", "right").cast(pl.Int64).to_numpy()
        held = pl.concat([held, answered(*asked.T, True)])
    found = rejudge.rank(held, opinion=True, quiet=True).consensus
    rank = (-true).argsort(axis=1).argsort(axis=1) + 1
    rank = rank[found["question"].cast(int), found["item"].cast(int)]
    return ((found["rank_low"] <= rank) & (found["rank_high"] >= rank)).mean(), held.height


def stopped_labels(seed, documents=300, judges=15):
    """Labels until `next` says stop; then 100 documents are drawn by --verify, for the shares."""
    rng = np.random.default_rng(seed)
    true = (rng.random(documents) < 0.3).astype(int)
    right = rng.random((documents, judges)) < rng.uniform(0.65, 0.9, judges)
    votes, order = np.where(right.T, true, 1 - true).T, rng.random(right.shape).argsort(axis=1)
    held = np.full(documents, 2)
    while True:
        document, turn = np.nonzero(np.arange(judges) < held[:, None])
        judge = order[document, turn]
        columns = {"document": document, "judge": judge, "code": votes[document, judge]}
        codings = pl.DataFrame(columns | {"adaptive": turn >= 2})
        wanted = rejudge.next(codings, count=documents // 2, verify=100, seed=seed, quiet=True)
        if wanted.diagnostics["enough"] or held.mean() >= 6:
            break
        held += np.bincount(wanted.assignments["document"].cast(int), minlength=documents)
    truth = wanted.verify.with_columns(code=true[wanted.verify["document"].cast(int)])
    result = rejudge.code(codings, truth=truth, opinion=True, quiet=True)
    share = result.shares.filter(code="1").row(0, named=True)
    sure = result.merged.filter(pl.col("probability") > 0.95)
    correct = (sure["code"].cast(int) == true[sure["document"].cast(int)]).mean()
    return share["share_low"] <= 0.3 <= share["share_high"], correct, held.mean()


def stopping(runs=60):
    """How often 95% intervals hold after adaptive stopping, in simulation."""
    table(
        "Ranks held", "Pairs a study", "Shares held", "Labels over 95% right", "Labels a document"
    )
    rankings = np.mean([stopped_rankings(seed) for seed in range(runs // 10)], axis=0)
    row(*rankings, *np.mean([stopped_labels(seed) for seed in range(runs)], axis=0))


SECTIONS = (labels, other_labels, pairs, simulated_pairs, stopping)

if __name__ == "__main__":
    for section in SECTIONS:
        if section.__name__ in sys.argv[1:] or not sys.argv[1:]:
            print(f"\n{section.__doc__}")
            section()
