"""Large simulated inputs, as columns of text ids in shuffled order where order is free.

With `verified`, a function gives instead the truth of that many of its questions or documents.
"""

import numpy as np


def names(stem, numbers):
    return np.array([f"{stem}{n}" for n in range(numbers.max() + 1)], dtype=object)[numbers]


def rankings(count, *, questions=1, judges=None, items=10, verified=0):
    """`count` complete rankings; each is by a new judge unless `judges` rank every question."""
    random = np.random.default_rng(0)
    question = np.arange(count) // (count // questions)
    judge = np.arange(count) % (judges or count)
    noise = 1.2 * random.gamma(3, 1 / 3, judge.max() + 1)[judge, None]
    merit = random.normal(size=(questions, items))
    if verified:
        return {
            "question": names("q", np.arange(verified).repeat(items)),
            "item": names("i", np.argsort(-merit[:verified], axis=1).ravel()),
            "rank": np.tile(np.arange(1, items + 1), verified),
        }
    seen = merit[question] + noise * random.normal(size=(count, items))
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


def battles(count, *, systems=50, judges=None, covariates=0, verified=0):
    """One vote on each prompt and about ten from each voter, unless `judges` vote on every one."""
    random = np.random.default_rng(0)
    prompts = count // (judges or 1)
    strength, left = random.normal(size=systems), random.integers(systems, size=prompts)
    right = (left + random.integers(1, systems, size=prompts)) % systems
    prompt = np.arange(verified) if verified else np.arange(prompts).repeat(judges or 1)
    left, right = left[prompt], right[prompt]
    won = random.logistic(size=len(prompt)) < strength[left] - strength[right] + 0.1
    columns = {
        "question": names("q", prompt),
        "left": names("system-", left),
        "right": names("system-", right),
        "label": names("system-", np.where(won, left, right)),
    }
    if verified:
        return columns
    judge = (
        np.tile(np.arange(judges), prompts) if judges else random.integers(count // 10, size=count)
    )
    columns["judge"] = names("j", judge)
    for name in _covariates(covariates):
        for side in ("left", "right"):
            columns[f"{side}_{name}"] = random.integers(50, 2000, size=prompts)[prompt]
    return columns


def _covariates(count):
    return ["length", *(f"feature{number}" for number in range(1, count))][:count]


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


def labels(count, *, classes=5, judges=1000, per_document=5, verified=0):
    random = np.random.default_rng(0)
    document, judge = _assigned(count // per_document, per_document, judges, random)
    truth = random.integers(classes, size=document.max() + 1)
    if verified:
        return {"task": names("d", np.arange(verified)), "label": names("c", truth[:verified])}
    truth = truth[document]
    right = random.random(count) < random.beta(6, 2, judges)[judge]
    label = np.where(right, truth, (truth + random.integers(1, classes, count)) % classes)
    order = random.permutation(count)
    return {
        "task": names("d", document[order]),
        "worker": names("j", judge[order]),
        "label": names("c", label[order]),
    }


def ratings(count, *, judges=1000, per_document=5, verified=0):
    random = np.random.default_rng(0)
    document, judge = _assigned(count // per_document, per_document, judges, random)
    quality = random.normal(4, 1, document.max() + 1)
    if verified:
        return {"document": names("d", np.arange(verified)), "rating": quality[:verified].round(2)}
    leniency, noise = random.normal(0, 0.5, judges), random.gamma(6, 1 / 6, judges)
    rating = random.normal(quality[document] + leniency[judge], noise[judge]).round().clip(1, 7)
    return {"document": names("d", document), "judge": names("j", judge), "rating": rating}


def rated_systems(count, *, systems=10, judges=5, covariates=0, verified=0):
    """Every judge rates every system's answer to every prompt."""
    random = np.random.default_rng(0)
    prompts = count // (systems * judges)
    quality = random.normal(4, 0.5, systems) + random.normal(0, 1, (prompts, systems))
    answer = np.arange(verified * systems) if verified else np.arange(quality.size).repeat(judges)
    quality = quality.ravel()[answer]
    columns = {"document": names("d", answer // systems), "system": names("s", answer % systems)}
    if verified:
        return columns | {"rating": quality.round(2)}
    judge = np.arange(len(answer)) % judges
    rating = random.normal(quality + random.normal(0, 0.5, judges)[judge]).round().clip(1, 7)
    columns |= {"judge": names("j", judge), "rating": rating}
    for name in _covariates(covariates):
        columns[name] = random.integers(50, 2000, size=prompts * systems)[answer]
    return columns


def as_variables(columns, count):
    """The same answers, given for each of several variables."""
    rows = len(next(iter(columns.values())))
    repeated = {name: np.tile(column, count) for name, column in columns.items()}
    return repeated | {"variable": names("v", np.arange(count).repeat(rows))}


def prices(judges):
    return {"judge": names("j", np.arange(judges)), "cost": 1 + np.arange(judges) % 7}


def code_sets(documents, *, codes=100, judges=3, per_document=3, true_codes=4, verified=0):
    """A row for each selected code. Every coding holds at least one."""
    random = np.random.default_rng(0)
    document, judge = _assigned(documents, per_document, judges, random)
    frequency = 1 / (np.arange(codes) + 10)
    truth = random.choice(codes, size=(documents, true_codes), p=frequency / frequency.sum())
    if verified:
        row, code = np.divmod(
            np.unique(np.arange(verified)[:, None] * codes + truth[:verified]), codes
        )
        return {"document": names("d", row), "code": names("c", code)}
    offered = np.column_stack([truth[document], random.integers(codes, size=len(document))])
    chosen = random.random(offered.shape) < random.uniform(0.7, 0.9, judges)[judge, None]
    chosen[:, -1] = (random.random(len(document)) < 0.3) | ~chosen[:, :-1].any(axis=1)
    coding, code = np.divmod(np.unique(np.nonzero(chosen)[0] * codes + offered[chosen]), codes)
    return {
        "document": names("d", document[coding]),
        "judge": names("j", judge[coding]),
        "code": names("c", code),
    }
