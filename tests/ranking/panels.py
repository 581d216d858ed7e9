"""Small rankings for the tests, and plain versions of what the kernels compute."""

from collections import Counter, defaultdict
from itertools import combinations

import numpy as np
import polars as pl

import rejudge

MODELS = ("hierarchical", "thurstone", "thurstone-unlinked", "plackett-luce")
METHODS = (*MODELS, "kemeny", "weighted-borda", "borda")


def rank(frame, method="borda", **options):
    if method.startswith("thurstone"):
        options = {"draws": 300, "chains": 2, **options}
    return rejudge.rank(frame, method=method, quiet=True, **options)


def answers(question="q", **judges):
    """`one="abc cba"` is two repeats by the judge "one"; in "a=bc", a and b tie."""
    rows = [
        (question, judge, repeat, item, place)
        for judge, said in judges.items()
        for repeat, order in enumerate(said.split(), 1)
        for item, place in _places(order)
    ]
    return pl.DataFrame(rows, ["question", "judge", "repeat", "item", "rank"], orient="row")


def truth(order, question="q"):
    return answers(question, truth=order).drop("judge", "repeat")


def _places(order):
    place = 0
    for before, item in zip(f" {order}", order, strict=False):
        if item != "=":
            place += before != "="
            yield item, place


def column(frame, name, by="item"):
    return dict(frame.select(by, name).rows())


def simulated(random, noise, bias=0.0, position=0.0, *, questions=6, items=10, repeats=2):
    """Rankings and their truth. The judges are named 100, 101 and so on."""
    noise, bias, position = (x[:, None, None] for x in np.broadcast_arrays(noise, bias, position))
    shape = (questions, len(noise), repeats, items)
    merit, shown = random.normal(size=(questions, 1, 1, items)), _ranks(random.random(shape))
    seen = merit + bias * random.normal(size=(*shape[:2], 1, items))
    seen = seen + noise * random.normal(size=shape) - position * shown / items
    question, judge, repeat, item = np.indices(shape).reshape(4, -1)
    frame = pl.DataFrame(
        {
            "question": question,
            "judge": judge + 100,
            "repeat": repeat + 1,
            "item": item,
            "rank": _ranks(seen).ravel(),
            "shown": shown.ravel(),
        }
    )
    true = frame.filter(judge=100, repeat=1).select("question", "item", rank=_ranks(merit).ravel())
    return frame, true


def _ranks(values):
    return (-values).argsort(-1).argsort(-1) + 1


def ragged(random, *, questions=2, judges=4, items=6):
    """Ties, subsets, top-k lists and uneven repeats, all at once. No rank means left below."""
    rows = []
    for question, judge in np.ndindex(questions, judges):
        for repeat in range(random.integers(1, 4)):
            seen = random.permutation(items)[: random.integers(2, items + 1)]
            ranked = random.integers(1, len(seen) + 1) if random.random() < 0.3 else len(seen)
            for place, item in enumerate(seen):
                said = int(random.integers(1, items + 1)) if place < ranked else None
                rows.append((f"q{question}", f"j{judge}", repeat + 1, f"i{item}", said, place + 1))
    names = ["question", "judge", "repeat", "item", "rank", "shown"]
    return pl.DataFrame(rows, names, orient="row")


def verdicts(frame):
    """By question and judge, for each ranking: -1, 0 or 1 on each pair that it compares."""
    found = defaultdict(list)
    for (question, judge, _), rows in frame.group_by("question", "judge", "repeat"):
        place = {item: at or np.inf for item, at in column(rows, "rank").items()}
        found[question, judge].append(
            {
                (a, b): int(place[a] < place[b]) - int(place[a] > place[b])
                for a, b in combinations(sorted(place), 2)
                if min(place[a], place[b]) < np.inf
            }
        )
    return found


def kendall(one, other):
    """The discordant pairs, with a tie on one side as a half, and the pairs compared."""
    shared = one.keys() & other.keys()
    return np.array([sum(abs(one[pair] - other[pair]) / 2 for pair in shared), len(shared)])


def repeat_weights(rankings):
    """For each of a judge's rankings: one over the mean number of answers to its pairs."""
    times = Counter(pair for ranking in rankings for pair in ranking)
    return [len(ranking) / sum(times[pair] for pair in ranking) for ranking in rankings]
