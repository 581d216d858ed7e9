"""How good the merged codes and their probabilities are.

    python benchmarks/coding_accuracy.py [PART...]

The parts are real, rates, learn, unseen, thinned, blocs, simulated and peer. In the first three,
each data set is scored with the constants that the other sets choose.
"""

import statistics
import sys
import warnings
from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
import polars as pl
from coding_worlds import BLOCS, with_bloc, worlds
from harness import SHARED
from scipy.optimize import minimize_scalar
from scipy.special import expit, logit

from rejudge._codings.accuracy import errors_made
from rejudge._codings.models.hierarchical.model import fit_hierarchical
from rejudge._codings.models.hierarchical.priors import PRIORS
from rejudge._codings.models.registry import METHODS
from rejudge._codings.read import load_code_truth, load_codings
from rejudge._codings.tally import is_true
from rejudge._data.arrays import owners, positions, run_starts
from rejudge._stats.fitted import FitOptions

CROWDS = [
    *("bird", "cf", "cf_amt", "dog", "face", "ms"),
    *("product", "rte", "sp", "web", "zc_in", "zc_us"),
]
MODELS = ["css_stance", "framing", "triviaqa"]
LABELS = CROWDS + MODELS
SETS = ["affect", "chexpert", "chexpert_models", "ecg", "sonyc"]
PAIRS = ["arena", "llmbar", "pandalm", "vicuna80"]
OTHERS = ("dawid-skene", "majority")
LEARNT, SPLITS = 100, 10
# The most that the default may lose to the majority on a set that chooses its constants.
MOST_LOSS = 0.015


def grid(**values):
    return [tuple(zip(values, chosen, strict=True)) for chosen in product(*values.values())]


WEIGHING = grid(
    anchor=(0.0, 0.2, 0.4, 0.6), row_weight=(4.0, 8.0, 16.0), one_coin=(0.0, 1 / 3, 0.5)
)
SHARING = grid(correlation=(0.1, 0.2, 0.25, 0.3, 0.4), slip=(0.01, 0.02, 0.04))
DEGREES = grid(degree=(0.0, 0.2, 1 / 3, 0.5))
LEARNING = grid(vote_sd=(0.15, 0.3, 0.5), vote_tail=(1.0, 2.0, 4.0))


def loaded(codings, truth):
    codings = load_codings(codings)
    return codings, load_code_truth(truth, codings)


def pair_labels(path):
    """Which of two answers won, as a label. A pair in the other order is a repeat."""
    table = pl.read_csv(path, infer_schema=False).drop_nulls("label")
    low, high = pl.min_horizontal("left", "right"), pl.max_horizontal("left", "right")
    won = pl.when(pl.col("label") == low).then(pl.lit("one"))
    won = won.when(pl.col("label") == high).then(pl.lit("other")).otherwise(pl.lit("tie"))
    table = table.select(
        "judge", document=pl.concat_str("question", low, high, separator=":"), code=won
    )
    return table.with_columns(repeat=pl.int_range(pl.len()).over("document", "judge") + 1)


@cache
def data(name):
    if name in PAIRS:
        folder = SHARED / "data/llm_pairs" / name
        codings = pair_labels(folder / "comparisons.csv")
        votes = pair_labels(folder / "human.csv").group_by("document", "code").len()
        votes = votes.filter(pl.col("len") == pl.col("len").max().over("document"))
        votes = votes.filter(pl.len().over("document") == 1).join(codings, "document", how="semi")
        return loaded(codings, votes.drop("len"))
    folder = "codings" if name in SETS else "llm_labels" if name in MODELS else "single"
    return loaded(
        *(SHARED / "data" / folder / name / f"{part}.csv" for part in ("codings", "truth"))
    )


def measures(merge, codings, truth):
    """On the known documents. `score` is the accuracy with ties shared, or for sets micro-F1."""
    known, true = truth.known[merge.document], is_true(truth, merge.document, merge.code)
    errors = errors_made(merge, truth, single=codings.single)[truth.known]
    selected, chance, true = merge.selected[known], merge.probability[known], true[known]
    hits, sure = (selected & true).sum(), chance > 0.9
    band = np.minimum(chance * 10, 9).astype(int)
    if codings.single:
        found = np.bincount(merge.document[known], chance * true, len(truth.known))
        likelihood = np.where(found > 0, found, 0 if merge.unlisted is None else merge.unlisted)
        likelihood = likelihood[truth.known]
    else:
        likelihood = np.where(true, chance, 1 - chance)
    expected = merge.expected_errors()[truth.known].round(9)
    # Documents that tie for a place in the top tenth share it.
    _, tie = np.unique(-expected, return_inverse=True)
    ordered = (np.bincount(tie, errors) / np.bincount(tie))[np.sort(tie)]
    return {
        "score": 1 - errors.mean() if codings.single else 2 * hits / (2 * hits + errors.sum()),
        "loss": -np.log(likelihood + 1e-6).mean(),
        "sure": sure.sum() / selected.sum(),
        "right": true[sure].mean() if sure.any() else np.nan,
        "gap": np.abs(np.bincount(band, chance - true)).sum() / len(chance),
        "lift": ordered[: len(ordered) // 10].mean() / max(errors.mean(), 1e-9),
    }


@cache
def default(name, constants=()):
    merge = fit_hierarchical(data(name)[0], FitOptions(), replace(PRIORS, **dict(constants)))
    return measures(merge, *data(name))


def by_method(method, codings, truth):
    return measures(METHODS[method].fit(codings, FitOptions()), codings, truth)["score"]


@cache
def other(name, method):
    return by_method(method, *data(name))


@cache
def own_size(name):
    """The size of shared error that fits this set best, as a shift of its log-odds."""
    panel = fit_hierarchical(data(name)[0], FitOptions(panel=True))

    def loss(size):
        correlation, slip = expit(logit([PRIORS.correlation, PRIORS.slip]) + size)
        priors = replace(PRIORS, correlation=correlation, slip=slip, size_sd=0.0)
        merge = fit_hierarchical(data(name)[0], FitOptions(warm_start=panel.warm_start), priors)
        return measures(merge, *data(name))["loss"]

    return minimize_scalar(loss, bounds=(-3, 3), options={"xatol": 0.05}).x.item()


def chosen(names):
    """The constants that these sets choose.

    For the weighing: the best accuracy that loses little to the majority on any set. For shared
    error: the sd of the sets' own sizes, and then the least log loss that gives half the answers
    on each easy set over 90%.
    """

    def merit(one):
        gains = [default(n, one)["score"] - other(n, "majority") for n in names]
        return min(min(gains), -MOST_LOSS), np.mean(gains)

    def loss(one):
        found = [default(n, one) for n in names]
        timid = [max(0.5 - own["sure"], 0) for own in found if own["score"] > 0.9]
        return sum(timid), np.mean([own["loss"] for own in found])

    if set(names) <= set(SETS):
        return min(DEGREES, key=loss)
    spread = (("size_sd", round(statistics.stdev(map(own_size, names)), 1)),)
    return min((max(WEIGHING, key=merit) + spread + one for one in SHARING), key=loss)


def without(name, names):
    return [one for one in names if one != name]


def show(header, rows, *, mean=False):
    rows = list(rows)
    if mean:
        rows.append(["*Mean*", *np.nanmean([row[1:] for row in rows], axis=0)])
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(c if isinstance(c, str) else f"{c:.3f}" for c in row), "|")
    print(flush=True)


def real():
    def row(name, names):
        left_out = default(name, chosen(without(name, names)))
        scores = left_out["score"], default(name)["score"], *(other(name, m) for m in OTHERS)
        return [name, *scores, *(left_out[key] for key in ("sure", "right", "gap", "lift"))]

    header = ["Left out", "As shipped", *OTHERS, "Given over 90%", "Of those, right", "Gap", "Lift"]
    for title, names in (("Accuracy", LABELS), ("Micro-F1", SETS)):
        show([title, *header], (row(name, names) for name in names), mean=True)
        print("All of them choose", dict(chosen(names)), end="\n\n")


def true_rates(codings, truth):
    """By judge: their known documents, and their hit and false rates on them."""
    coding, true = owners(codings.start), np.diff(truth.start)[codings.document]
    hits = np.bincount(coding, is_true(truth, codings.document[coding], codings.code), len(true))
    parts = 1.0, hits, true, np.diff(codings.start) - hits, len(codings.codes) - true
    known = truth.known[codings.document]
    seen, hits, true, false, untrue = (np.bincount(codings.judge, known * part) for part in parts)
    return seen, {"hit_rate": hits / true.clip(1), "false_rate": false / untrue.clip(1)}


def rates():
    """The intervals that are given without a truth, for the judges with 20 known documents."""

    def row(name, names):
        codings, truth = data(name)
        priors = replace(PRIORS, **dict(chosen(without(name, names))))
        merge = fit_hierarchical(codings, FitOptions(), priors)
        (seen, true), estimated, held, widths = true_rates(codings, truth), merge.judges(), [], []
        for rate in ["hit_rate"] if codings.single else true:
            low, high = estimated[rate].interval(0.95)
            held.append(((low <= true[rate]) & (true[rate] <= high))[seen >= 20])
            widths.append((high - low)[seen >= 20])
        settled = merge.selected & ~merge.tied & truth.known[merge.document]
        right = is_true(truth, merge.document, merge.code)[settled].mean()
        return [name, np.mean(held), np.mean(widths[0]), *merge.diagnostics["likely_right"], right]

    header = ["Intervals hold", "Width", "Likely right: from", "to", "Right"]
    for names in (LABELS, SETS):
        show(["Rates", *header], (row(name, names) for name in names), mean=True)
    show(["Rates", *header], (row(name, LABELS) for name in PAIRS))


@cache
def taught(name, constants=()):
    """The means on the other documents, over several choices of those to learn from."""
    (codings, truth), truths = data(name), []
    for seed in range(SPLITS):
        known = np.random.default_rng(seed).permutation(np.flatnonzero(truth.known))
        told = np.isin(np.arange(len(truth.known)), known[: min(LEARNT, len(known) // 2)])
        truths.append(replace(truth, known=told))
    panel = fit_hierarchical(codings, FitOptions(), replace(PRIORS, **dict(constants)))
    found = [
        measures(merge, codings, replace(truth, known=truth.known & ~told.known))
        for merge, told in zip(panel.taught(truths), truths, strict=True)
    ]
    return {key: np.mean([one[key] for one in found]) for key in ("score", "gap", "loss")}


def best_judge(name):
    codings, truth = data(name)
    known, right = truth.known[codings.document], is_true(truth, codings.document, codings.code)
    return (np.bincount(codings.judge, right & known) / np.bincount(codings.judge, known)).max()


def learn():
    def best(names):
        return min(LEARNING, key=lambda one: np.mean([taught(n, one)["loss"] for n in names]))

    def row(name):
        left_out = taught(name, best(without(name, LABELS)))
        scores = default(name), left_out, taught(name)
        judge = [best_judge(name)] if name in MODELS else []
        return [name, *(one["score"] for one in scores), left_out["gap"], *judge]

    for names, more in ((CROWDS, []), (MODELS, ["Best judge"]), (SETS, [])):
        header = ["Score", "Without", "With --learn", "As shipped", "Gap", *more]
        show(header, map(row, names), mean=True)
    print("All the sets of labels choose", dict(best(LABELS)), end="\n\n")


def unseen():
    """Language models' verdicts on pairs, as labels. They chose no constant."""

    def row(name):
        scores = default(name)["score"], *(other(name, method) for method in OTHERS)
        sure = default(name)["sure"], default(name)["right"]
        return [name, *scores, *sure, taught(name)["score"], best_judge(name)]

    header = ["hierarchical", *OTHERS, "Given over 90%", "Of those, right", "--learn", "Best judge"]
    show(["Accuracy", *header], map(row, PAIRS))


def thinned():
    """The real sets cut down to three codings a document, as most teams would have."""

    def scores(name, seed):
        codings, truth = data(name)
        order = np.lexsort(
            (np.random.default_rng(seed).random(len(codings.judge)), codings.document)
        )
        first = codings.take((positions(run_starts(codings.document)) < 3)[np.argsort(order)])
        return [by_method(method, first, truth) for method in ("hierarchical", *OTHERS)]

    names = [name for name in LABELS if not data(name)[0].repeat.any()]
    rows = ([name, *np.mean([scores(name, s) for s in range(SPLITS)], axis=0)] for name in names)
    show(["Accuracy with three judges", "hierarchical", *OTHERS], rows, mean=True)


def simulation(world):
    arrays = loaded(world.codings, world.truth)
    return [by_method(method, *arrays) for method in ("hierarchical", *OTHERS)]


def blocs():
    rows = (
        [kind, *np.mean([simulation(with_bloc(kind, seed)) for seed in range(SPLITS)], axis=0)]
        for kind in BLOCS
    )
    show(["Accuracy with a bloc that copies a guesser", "hierarchical", *OTHERS], rows)


def simulated():
    rows = (
        [title, *np.mean([simulation(make(seed)) for seed in range(SPLITS)], axis=0)]
        for title, make in worlds()
    )
    show(["Score in simulation", "hierarchical", *OTHERS], rows, mean=True)


def crowd_kit(codings, label, steps):
    """By document and label. Its own rule can end a fit early, so it is given a number of steps."""
    from crowdkit.aggregation import DawidSkene

    frame = pl.DataFrame({"task": codings.document, "worker": codings.judge, "label": label})
    found = DawidSkene(n_iter=steps, tol=-np.inf).fit_predict_proba(frame.to_pandas())
    return found.sort_index().sort_index(axis=1).to_numpy()


def peer():
    def row(name):
        codings = data(name)[0]
        ours = METHODS["dawid-skene"].fit(codings, FitOptions())
        steps = ours.diagnostics["steps"] + 1
        if codings.single:
            theirs = crowd_kit(codings, codings.code, steps)
        else:
            chose = np.zeros((len(codings.codes), len(codings.judge)), dtype=int)
            chose[codings.code, np.repeat(np.arange(chose.shape[1]), np.diff(codings.start))] = 1
            theirs = np.column_stack([crowd_kit(codings, one, steps)[:, 1] for one in chose])
        return [name, f"{np.abs(ours.probability - theirs[ours.document, ours.code]).max():.0e}"]

    warnings.simplefilter("ignore")
    names = ["chexpert", "ecg", "affect", "bird", "cf", "dog", "ms", "rte", "web"]
    show(["dawid-skene", "Largest difference from crowd-kit's probability"], map(row, names))


PARTS = real, rates, learn, unseen, thinned, blocs, simulated, peer

if __name__ == "__main__":
    parts = {part.__name__: part for part in PARTS}
    for name in sys.argv[1:] or parts:
        parts[name]()
