"""What `rejudge next` saves, replayed on real judgments, and whether intervals survive it.

Give the names of sections to run only those. The real data is skipped where it is absent.
"""

import sys
from dataclasses import replace
from functools import partial
from itertools import product
from unittest.mock import patch

import numpy as np
import polars as pl
from forecasts import real, row, table
from scipy.special import expit

import rejudge
from rejudge._planning.next.choose import best_buys, prospects_of
from rejudge._planning.next.offers import Market
from rejudge._planning.next.prospects import Answered, Asking
from rejudge._rankings.read import load_rankings

LABELS = ("rte", "dog", "web", "cf_amt")
OTHER_LABELS = ("face", "zc_us", "sp", "ms", "bird", "cf")
STOPPED = ("Study", "Bought", "Of", "Error on stopping", "With them all", "Loss for each one saved")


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


def in_turns(codings, seed):
    """Each judge's first label, numbered within its document in a random order."""
    pool = codings.select("document", "judge", "code").unique(["document", "judge"], keep="first")
    pool = pool.sort(pl.all()).sample(fraction=1, shuffle=True, seed=seed)
    return pool.with_columns(turn=pl.int_range(pl.len()).over("document"))


def labels(runs=4, names=LABELS):
    """Accuracy from 5 labels each, or all that there are, and from 3.5 on average."""
    table("Data", "5 each", "3.5 at random", "3.5 chosen")
    means = []
    for name, codings, truth in real("single", names):
        found = []
        for seed in range(runs):
            pool = in_turns(codings, seed)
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


def until_enough(pool):
    """The turns of each document that are bought, from two, until `next` says stop."""
    most = dict(pool.group_by("document").agg(pl.col("turn").max() + 1).rows())
    held = dict.fromkeys(most, 2)
    while True:
        bought = pool.filter(pl.col("turn") < pl.col("document").replace_strict(held))
        bought = bought.with_columns(adaptive=pl.col("turn") >= 2).drop("turn")
        spent = [name for name in held if held[name] >= most[name]]
        done = pool.filter(pl.col("document").is_in(spent), turn=0).drop("turn", "judge")
        known = done if spent else None
        wanted = rejudge.next(bought, count=len(held) // 2, truth=known, most_repeats=1, quiet=True)
        if wanted.diagnostics["enough"]:
            return bought
        for name in wanted.assignments["document"]:
            held[name] += 1


def crowd(rng, documents, judges=20):
    """A pool in which every judge has a turn at every document."""
    document, turn = np.indices((documents, judges)).reshape(2, -1)
    judge = rng.random((documents, judges)).argsort(axis=1).ravel()
    columns = {"document": document.astype(str), "judge": judge, "turn": turn}
    return document, judge, pl.DataFrame(columns)


def stopped_labels(seed, labels, difficulty, documents=300):
    """`difficulty` is the spread of documents' log odds of being labelled rightly."""
    rng = np.random.default_rng(seed)
    document, judge, pool = crowd(rng, documents)
    true = np.where(rng.random(documents) < 0.3, 0, rng.integers(1, labels, size=documents))
    odds = rng.normal(1.3, 0.5, 20)[judge] + rng.normal(0, difficulty, documents)[document]
    slip = (rng.random(len(odds)) > expit(odds)) * rng.integers(1, labels, size=len(odds))
    pool = pool.with_columns(code=(true[document] + slip) % labels)
    bought = until_enough(pool)
    truth = pl.DataFrame({"document": np.arange(documents), "code": true}).cast(pl.String)
    sure = rejudge.code(bought, quiet=True).merged.filter(pl.col("probability") > 0.9)
    shares = [
        rejudge.code(bought, truth=truth.sample(100, seed=draw), quiet=True).shares.filter(code="0")
        for draw in range(5)
    ]
    held = pl.concat(shares).select(
        pl.lit(np.mean(true == 0)).is_between("share_low", "share_high")
    )
    errors = (1 - accuracy(each, truth) for each in (bought, pool.drop("turn")))
    right = sure.join(truth, ["document", "code"]).height / sure.height
    return bought.height / documents, 20, *errors, held.mean().item(), right


def stopped_ratings(seed, noise, documents=150):
    """The error is the mean gap, in standard deviations of the ratings."""
    rng = np.random.default_rng(seed)
    document, judge, pool = crowd(rng, documents)
    true, size = rng.normal(size=documents), noise * rng.lognormal(0, 0.3, 20)
    pool = pool.with_columns(rating=true[document] + size[judge] * rng.normal(size=len(judge)))
    bought, errors = until_enough(pool), []
    for each in (pool.drop("turn"), bought):
        found = rejudge.rate(each, quiet=True).estimates
        wanted = true[found["document"].cast(int)]
        errors.insert(0, (found["rating"] - wanted).abs().mean() / pool["rating"].std())
    held = ((found["panel_low"] <= wanted) & (found["panel_high"] >= wanted)).mean()
    return bought.height / documents, 20, *errors, held, np.nan


def stopped_rankings(seed, noise, questions=30, items=4, judges=300):
    """The crowd is large, since `next` asks for new judges. Errors are pairs, in each question."""
    rng = np.random.default_rng(seed)
    true, size = rng.normal(size=(questions, items)), noise * rng.lognormal(0, 0.3, judges)

    def answered(question, one, other, adaptive):
        judge = rng.integers(judges, size=len(question))
        blur = np.sqrt(2) * size[judge] * rng.normal(size=len(question))
        won = true[question, one] - true[question, other] + blur > 0
        ends = {"winner": np.where(won, one, other), "loser": np.where(won, other, one)}
        return pl.DataFrame({"question": question, "judge": judge, **ends, "adaptive": adaptive})

    one, other = np.tile(np.triu_indices(items, 1), questions)
    every = np.repeat(np.arange(questions), len(one) // questions), one, other
    bought = pl.concat([answered(*every, False) for _ in range(2)])
    while True:
        wanted = rejudge.next(bought, count=bought.height // 3, most_repeats=1, quiet=True)
        if wanted.diagnostics["enough"]:
            break
        asked = wanted.assignments.select("question", "left", "right").cast(pl.Int64).to_numpy()
        bought = pl.concat([bought, answered(*asked.T, True)])
    more, errors = pl.concat([bought, *(answered(*every, False) for _ in range(20))]), []
    for each in (more, bought):
        found = rejudge.rank(each, quiet=True).consensus.cast({"question": int, "item": int})
        found = found.sort("question", "item")
        score = found["score"].to_numpy().reshape(true.shape)
        leads = [each[every[0], one] - each[every[0], other] for each in (score, true)]
        errors.insert(0, (1 - np.sign(leads[0] * leads[1])).sum() / 2 / questions)
    rank = (-true).argsort(axis=1).argsort(axis=1).ravel() + 1
    held = ((found["panel_rank_low"] <= rank) & (found["panel_rank_high"] >= rank)).mean()
    return bought.height / questions, more.height / questions, *errors, held, np.nan


def stopping(runs=8):
    """What stopping on "more would hardly help" loses, and whether 95% intervals then hold."""
    table(*STOPPED, "Intervals hold", "Given over 90%, right")
    studies = {
        "2 labels": partial(stopped_labels, labels=2, difficulty=0),
        "4 labels": partial(stopped_labels, labels=4, difficulty=0),
        "2 labels, some documents hard": partial(stopped_labels, labels=2, difficulty=1.2),
        "Ratings, careful judges": partial(stopped_ratings, noise=0.3),
        "Ratings, noisy judges": partial(stopped_ratings, noise=1.0),
        "Pairs, careful judges": partial(stopped_rankings, noise=0.3),
        "Pairs, noisy judges": partial(stopped_rankings, noise=1.0),
    }
    for name, study in studies.items():
        found = np.mean([study(seed) for seed in range(runs)], axis=0)
        row(name, *found[:4], forgone(*found[:4]), *found[4:])


def stopping_on_real_labels(names=("rte", "dog", "cf_amt", "face", "bird", "sp")):
    """The same, against all the labels that were recorded."""
    table(*STOPPED)
    for name, codings, truth in real("single", names):
        pool = in_turns(codings, 0)
        both, documents = (until_enough(pool), pool.drop("turn")), pool["document"].n_unique()
        found = [each.height / documents for each in both]
        found += [1 - accuracy(each, truth) for each in both]
        row(name, *found, forgone(*found))


def forgone(bought, available, error, least):
    """The error that each judgment left unbought would have removed."""
    return f"{(error - least) / (available - bought):.4f}"


SECTIONS = (labels, other_labels, pairs, simulated_pairs, stopping, stopping_on_real_labels)

if __name__ == "__main__":
    for section in SECTIONS:
        if section.__name__ in sys.argv[1:] or not sys.argv[1:]:
            print(f"\n{section.__doc__}")
            section()
