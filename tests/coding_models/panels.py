"""Small codings written by hand, and simulated ones with a known truth."""

from dataclasses import dataclass

import numpy as np
import polars as pl

import rejudge
from rejudge._codings.models.registry import METHODS
from rejudge._codings.read import load_code_truth, load_codings
from rejudge._stats.fitted import FitOptions

SCHEMA = {"document": str, "judge": str, "repeat": int, "code": str, "reviews": str}
MODELS = ("hierarchical", "dawid-skene")


def coding(document, judge, codes, *, repeat=1, reviews=None):
    """The rows of one coding. Each letter of a text is a code."""
    return [(document, judge, repeat, code, reviews) for code in list(codes) or [None]]


def frame(*codings):
    return pl.DataFrame([row for rows in codings for row in rows], SCHEMA, orient="row")


def written(*documents):
    """`ab|a|` is one document: the first judge chose a and b, the next a, the last nothing."""
    return frame(
        *(
            coding(f"d{document}", f"j{judge}", codes)
            for document, text in enumerate(documents)
            for judge, codes in enumerate(text.split("|"))
        )
    )


def reading(source):
    """An empty coding here is always a judge who looked and chose nothing."""
    return {"sets": isinstance(source, pl.DataFrame) and source["code"].has_nulls()}


def code(source, **options):
    return rejudge.code(source, quiet=True, **reading(source), **options)


def arrays(source):
    return load_codings(source, **reading(source))


def fit(source, method="hierarchical", **options):
    return METHODS[method].fit(arrays(source), FitOptions(**options))


def truth_of(world, panel):
    return load_code_truth(world.panel([world.true]).drop("judge"), arrays(panel), **reading(panel))


def score(merge, world):
    """Accuracy with ties shared, or micro-F1, for the merge of a `panel`."""
    document = merge.document[merge.selected]
    right = world.true[document, merge.code[merge.selected]]
    if world.single:
        return (right / np.bincount(document)[document]).sum() / len(world.true)
    return 2 * right.sum() / (len(right) + world.true.sum())


def merged(result):
    """Each document's codes, in order, as one text."""
    table = result.merged.group_by("document").agg(pl.col("code").sort().str.join(""))
    return dict(table.rows())


def f1(result):
    return result.scores["f1"][0]


@dataclass
class World:
    """`true` is documents by codes. Every answer is drawn afresh."""

    true: np.ndarray
    single: bool
    random: np.random.Generator

    @classmethod
    def of(cls, documents, *, single, codes=5, seed=0):
        random = np.random.default_rng(seed)
        if single:
            return cls(
                random.integers(codes, size=(documents, 1)) == np.arange(codes), True, random
            )
        return cls(random.random((documents, codes)) < 0.25, False, random)

    def look(self, hit, false=0.04):
        """A judge's answers. `hit` may be a column, by document."""
        count, codes = self.true.shape
        if not self.single:
            return self.random.random((count, codes)) < np.where(self.true, hit, false)
        other = self.true.argmax(axis=1) + self.random.integers(1, codes, count)
        wrong = other[:, None] % codes == np.arange(codes)
        return np.where(self.random.random((count, 1)) < hit, self.true, wrong)

    def guess(self):
        """Answers that ignore the documents."""
        return self.random.permutation(self.true)

    def panel(self, answers, seen=None):
        """Judges' answers, named so that they sort as they are numbered."""
        answers = np.stack(list(answers), axis=1)
        chosen = np.concatenate([answers, ~answers.any(axis=2, keepdims=True)], axis=2)
        place = np.nonzero(chosen if seen is None else chosen & seen[..., None])
        table = pl.DataFrame(dict(zip(("document", "judge", "code"), place, strict=True)))
        table = table.with_columns(pl.col("code").replace(answers.shape[2], None))
        return table.select(
            (name[0] + pl.col(name).cast(str).str.zfill(width)).alias(name)
            for name, width in (("document", 5), ("judge", 3), ("code", 2))
        )

    def review(self, work, *, catches):
        caught = self.random.random((len(work), 1) if self.single else work.shape) < catches
        return np.where(caught, self.true, work)

    def rows(self, judge, answers, *, repeat=1, reviews=None):
        document, chosen = np.nonzero(np.column_stack([answers, ~answers.any(axis=1)]))
        table = pl.DataFrame({"document": document, "code": chosen})
        return table.select(
            document=pl.format("d{}", "document"),
            judge=pl.lit(judge),
            repeat=pl.lit(repeat),
            code=pl.when(pl.col("code") < answers.shape[1]).then(pl.format("c{}", "code")),
            reviews=pl.lit(reviews, pl.String),
        )

    def judged(self, *hits):
        return pl.concat(self.rows(f"j{n}", self.look(hit)) for n, hit in enumerate(hits))

    @property
    def truth(self):
        return self.rows("", self.true).select("document", "code")
