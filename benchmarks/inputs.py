"""Large simulated inputs, as columns of text ids in shuffled order where order is free."""

import numpy as np


def names(stem, numbers):
    return np.array([f"{stem}{n}" for n in range(numbers.max() + 1)], dtype=object)[numbers]


def rankings(count, *, questions=1, judges=None, items=10):
    """`count` complete rankings; each is by a new judge unless `judges` rank every question."""
    random = np.random.default_rng(0)
    question = np.arange(count) // (count // questions)
    judge = np.arange(count) % (judges or count)
    noise = 1.2 * random.gamma(3, 1 / 3, judge.max() + 1)[judge, None]
    seen = random.normal(size=(questions, items))[question] + noise * random.normal(
        size=(count, items)
    )
    return {
        "question": names("q", np.repeat(question, items)),
        "judge": names("j", np.repeat(judge, items)),
        "item": names("i", np.argsort(-seen, axis=1).ravel()),
        "rank": np.tile(np.arange(1, items + 1), count),
    }


def repeated_rankings(count):
    """One question, which judges of uneven skill each rank twice."""
    columns = rankings(count, judges=count // 2)
    return columns | {"repeat": np.repeat(1 + np.arange(count) // (count // 2), 10)}


def battles(count, *, systems=50):
    """One vote on each prompt, and about ten from each voter."""
    random = np.random.default_rng(0)
    strength, left = random.normal(size=systems), random.integers(systems, size=count)
    right = (left + random.integers(1, systems, size=count)) % systems
    won = random.logistic(size=count) < strength[left] - strength[right] + 0.1
    return {
        "question": names("q", np.arange(count)),
        "judge": names("j", random.integers(count // 10, size=count)),
        "left": names("system-", left),
        "right": names("system-", right),
        "label": names("system-", np.where(won, left, right)),
    }


def pairs(count, *, items=1000, judges=2000):
    random = np.random.default_rng(0)
    strength = random.normal(size=items)
    left = random.integers(items, size=count)
    right = (left + random.integers(1, items, size=count)) % items
    won = random.logistic(size=count) < strength[left] - strength[right]
    return {
        "judge": names("j", random.integers(judges, size=count)),
        "winner": names("i", np.where(won, left, right)),
        "loser": names("i", np.where(won, right, left)),
    }


def _assigned(documents, per_document, judges, random):
    """Different judges for each document."""
    steps = random.integers(1, judges // per_document + 1, size=(documents, per_document))
    judge = (random.integers(judges, size=(documents, 1)) + steps.cumsum(axis=1)) % judges
    return np.repeat(np.arange(documents), per_document), judge.ravel()


def labels(count, *, classes=5, judges=1000, per_document=5):
    random = np.random.default_rng(0)
    document, judge = _assigned(count // per_document, per_document, judges, random)
    truth = random.integers(classes, size=document.max() + 1)[document]
    right = random.random(count) < random.beta(6, 2, judges)[judge]
    label = np.where(right, truth, (truth + random.integers(1, classes, count)) % classes)
    order = random.permutation(count)
    return {
        "task": names("d", document[order]),
        "worker": names("j", judge[order]),
        "label": names("c", label[order]),
    }


def ratings(count, *, judges=1000, per_document=5):
    random = np.random.default_rng(0)
    document, judge = _assigned(count // per_document, per_document, judges, random)
    quality = random.normal(4, 1, document.max() + 1)[document]
    leniency, noise = random.normal(0, 0.5, judges), random.gamma(6, 1 / 6, judges)
    rating = random.normal(quality + leniency[judge], noise[judge]).round().clip(1, 7)
    return {"document": names("d", document), "judge": names("j", judge), "rating": rating}


def code_sets(documents, *, codes=100, judges=3, per_document=3, true_codes=4):
    """A row for each selected code. Every coding holds at least one."""
    random = np.random.default_rng(0)
    document, judge = _assigned(documents, per_document, judges, random)
    frequency = 1 / (np.arange(codes) + 10)
    truth = random.choice(codes, size=(documents, true_codes), p=frequency / frequency.sum())
    offered = np.column_stack([truth[document], random.integers(codes, size=len(document))])
    chosen = random.random(offered.shape) < random.uniform(0.7, 0.9, judges)[judge, None]
    chosen[:, -1] = (random.random(len(document)) < 0.3) | ~chosen[:, :-1].any(axis=1)
    coding, code = np.divmod(np.unique(np.nonzero(chosen)[0] * codes + offered[chosen]), codes)
    return {
        "document": names("d", document[coding]),
        "judge": names("j", judge[coding]),
        "code": names("c", code),
    }
