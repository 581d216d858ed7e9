"""Simulated codings of many kinds, with the truth and the judges' true rates."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.special import expit, logit

# Documents, judges, judges a document, and codes or labels.
SETS = {
    "independent": (400, 3, 3, 8),
    "five judges": (200, 5, 5, 8),
    "codes differ": (600, 5, 3, 10),
    "specialists": (600, 3, 3, 8),
    "shared misses": (500, 12, 3, 12),
    "by degrees": (500, 8, 5, 8),
    "large codebook": (400, 6, 3, 400),
    "two judges": (400, 2, 2, 8),
    "tiny": (25, 3, 3, 5),
    "crowd with spam": (500, 150, 5, 8),
    "rarely choose": (500, 6, 3, 10),
}
LABELS = {
    "independent": (500, 3, 3, 4),
    "five judges": (200, 5, 5, 2),
    "crowd with spam": (1000, 100, 5, 3),
    "own confusions": (1500, 10, 3, 4),
    "hard documents": (1000, 30, 5, 4),
    "ordinal": (1000, 30, 5, 5),
    "shared lures": (1000, 20, 7, 5),
    "two judges": (500, 2, 2, 3),
    "tiny": (30, 4, 3, 3),
    "rare label": (2000, 20, 3, 2),
    "thirty labels": (1000, 20, 3, 30),
    "many labels": (1000, 20, 3, 1000),
    "three documents each": (1000, 1500, 4, 3),
    "leanings": (1000, 30, 3, 3),
    "leanings in a crowd": (150, 50, 5, 2),
}
# Documents, independent judges, members of the bloc, their share of own guesses, judges a document.
BLOCS = {
    "2 copies beside 4 judges": (100, 4, 2, 0.0, 6),
    "3 near copies beside 4": (100, 4, 3, 0.1, 7),
    "6 near copies beside 4": (200, 4, 6, 0.1, 10),
    "6 loose copies beside 4": (200, 4, 6, 0.25, 10),
    "15 near copies beside 35": (100, 35, 15, 0.1, 50),
    "40 near copies beside 10": (100, 10, 40, 0.05, 50),
    "30 copies in a crowd of 100, 5 a document": (1000, 70, 30, 0.0, 5),
}


@dataclass(frozen=True)
class World:
    """`rates` has each judge's expected rates, and `confusions` their tables if they have any."""

    codings: pl.DataFrame
    truth: pl.DataFrame
    rates: pl.DataFrame
    codebook: pl.DataFrame | None = None
    confusions: np.ndarray | None = None


def _assigned(documents, judges, each, random):
    judge = np.argsort(random.random((documents, judges)), axis=1)[:, :each]
    return np.repeat(np.arange(documents), each), judge.ravel()


def _rows(chosen, **ids):
    row, code = np.nonzero(np.column_stack([chosen, ~chosen.any(axis=1)]))
    frame = pl.DataFrame({name: values[row] for name, values in ids.items()} | {"code": code})
    return frame.with_columns(pl.col("code").replace(chosen.shape[1], None)).cast(pl.String)


def _by_judge(judge, **rates):
    """Each rate is a pair: by coding, its expected numerator and its denominator."""
    seen = np.unique(judge)
    with np.errstate(invalid="ignore"):
        columns = {
            name: np.bincount(judge, part)[seen] / np.bincount(judge, whole)[seen]
            for name, (part, whole) in rates.items()
        }
    return pl.DataFrame({"judge": seen.astype(str), **columns})


def code_sets(kind, seed):
    random = np.random.default_rng(seed)
    documents, judges, each, codes = SETS[kind]
    document, judge = _assigned(documents, judges, each, random)
    prevalence = 0.6 / (np.arange(codes) + 1.5)
    true = random.random((documents, codes)) < prevalence
    hit, false = random.normal([[[1.4]], [[-3.5]]], 0.5, (2, judges, 1)) + np.zeros(codes)
    if kind in ("codes differ", "specialists"):
        shape = (judges if kind == "specialists" else 1, codes)
        hit, false = hit + random.normal(size=shape), false + random.normal(size=shape)
    elif kind == "large codebook":
        false += np.log(prevalence) + 1.5
    elif kind == "rarely choose":
        hit, false = hit - 1.5, false - 1
    elif kind == "crowd with spam":
        spam = random.random(judges) < 0.25
        hit[spam] = false[spam] = random.normal(-1.5, 1, (spam.sum(), 1))
    odds = np.where(true[document], hit[judge], false[judge])
    if kind == "shared misses":
        ease = random.normal(0, 1.2, true.shape) + random.normal(0, 0.8, (documents, 1))
        odds += (ease * true)[document]
    elif kind == "by degrees":
        degree = random.normal(0.6 * logit(prevalence), 1, true.shape)
        true, seen = degree > 0, degree[document] + random.normal(0, 0.3, (judges, 1))[judge]
        odds = seen * random.lognormal(1, 0.3, (judges, 1))[judge]
    chance, right = expit(odds), true[document]
    rates = _by_judge(
        judge,
        hit_rate=((chance * right).sum(axis=1), right.sum(axis=1)),
        false_rate=((chance * ~right).sum(axis=1), (~right).sum(axis=1)),
    )
    codings = _rows(random.random(chance.shape) < chance, document=document, judge=judge)
    codebook = pl.DataFrame({"code": np.arange(codes).astype(str)})
    return World(codings, _rows(true, document=np.arange(documents)), rates, codebook)


def _tables(kind, accuracy, labels, random):
    """By judge, true label and label given."""
    same, accuracy = np.eye(labels), accuracy[:, None, None]
    tables = accuracy * same + (1 - accuracy) * (1 - same) / (labels - 1)
    if kind in ("crowd with spam", "three documents each"):
        spam = random.random(len(tables)) < 0.3
        tables[spam] = random.dirichlet(np.full(labels, 0.7), (spam.sum(), 1))
    elif kind in ("own confusions", "rare label"):
        tables = random.gamma(6 * tables)
    elif kind.startswith("leanings"):
        tables = tables**0.7 * random.lognormal(0, 0.85, (len(tables), 1, labels))
    return tables / tables.sum(axis=2, keepdims=True)


def single_labels(kind, seed):
    random = np.random.default_rng(seed)
    documents, judges, each, labels = LABELS[kind]
    document, judge = _assigned(documents, judges, each, random)
    prevalence = [0.93, 0.07] if kind == "rare label" else random.dirichlet(np.full(labels, 3.0))
    truth = random.choice(labels, documents, p=prevalence)
    accuracy, true = random.beta(8, 2.5, judges), np.arange(labels) == truth[:, None]
    tables = None
    if kind == "hard documents":
        right = expit(logit(accuracy)[judge] + random.normal(0, 1.5, documents)[document])[:, None]
        chance = np.where(true[document], right, (1 - right) / (labels - 1))
    elif kind == "shared lures":
        appeal = random.normal(3.0 * true, 1.2)
        chance = np.exp(appeal[document] * random.lognormal(0, 0.4, (judges, 1))[judge])
    elif kind == "ordinal":
        place = truth + random.uniform(-0.5, 0.5, documents)
        seen = place[document] + random.normal(0, 0.4, judges)[judge]
        spread = random.lognormal(-0.6, 0.4, (judges, 1))[judge]
        chance = np.exp(-(((np.arange(labels) - seen[:, None]) / spread) ** 2) / 2)
    else:
        tables = _tables(kind, accuracy, labels, random)
        chance = tables[judge, truth[document]]
    chance /= chance.sum(axis=1, keepdims=True)
    label = (chance.cumsum(axis=1)[:, :-1] < random.random((len(judge), 1))).sum(axis=1)
    return World(
        pl.DataFrame({"document": document, "judge": judge, "code": label}).cast(pl.String),
        _rows(true, document=np.arange(documents)),
        _by_judge(judge, hit_rate=(chance[true[document]], np.ones(len(judge)))),
        confusions=tables,
    )


def with_bloc(kind, seed):
    """Three labels. The independent judges are right about three times in four."""
    random = np.random.default_rng(seed)
    documents, honest, members, noise, each = BLOCS[kind]
    document, judge = _assigned(documents, honest + members, each, random)
    truth, guess = random.integers(3, size=(2, documents))
    follows = np.append(random.uniform(0.5, 0.75, honest), np.full(members, 1 - noise))
    source = np.where(judge < honest, truth[document], guess[document])
    label = np.where(
        random.random(len(judge)) < follows[judge], source, random.integers(3, size=len(judge))
    )
    right = np.where(judge < honest, 1 - (1 - follows[judge]) * 2 / 3, 1 / 3)
    return World(
        pl.DataFrame({"document": document, "judge": judge, "code": label}).cast(pl.String),
        _rows(np.arange(3) == truth[:, None], document=np.arange(documents)),
        _by_judge(judge, hit_rate=(right, np.ones(len(judge)))),
    )


def worlds():
    """Each kind's name, and a function from a seed to a world."""
    for title, kinds, make in (("Sets", SETS, code_sets), ("Labels", LABELS, single_labels)):
        for kind in kinds:
            yield f"{title}: {kind}", lambda seed, kind=kind, make=make: make(kind, seed)
