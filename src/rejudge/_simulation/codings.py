"""Codings by judges of known skill, whose errors are not independent."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.special import expit

from rejudge._data.arrays import Floats
from rejudge._simulation.subjects import TICKET_TOPICS, named

# The log-odds of a hit are a base, the judge's skill, and normal terms with these spreads.
_BASE = 1.9
_JUDGE_SPREAD = 0.3
_DOCUMENT_SPREAD = 0.8
_HARD_CODE_SPREAD = 0.8
_LAPSE_SPREAD = 0.5

_TRUE_CODES = 2.5
_FALSE_CODES = 0.2
# What a reviewer does to the work under review; a missed code is found at half of the usual rate.
_KEEPS_TRUE, _KEEPS_FALSE, _FINDS_MISSED = 0.98, 0.3, 0.5
_SECONDS, _REVIEW_TIME = 150, 0.6


@dataclass(frozen=True)
class _World:
    """The documents' true codes with how easy each is to find, and each judge's skill."""

    truth: list[dict[int, float]]
    codes: int
    single: bool
    random: np.random.Generator

    def first_look(self, document: int, skill: float) -> set[int]:
        truth = self.truth[document]
        care = skill + self.random.normal(0, _LAPSE_SPREAD)
        found = {code for code, ease in truth.items() if self.random.random() < expit(ease + care)}
        if self.single:
            return found or {self._mistake(truth)}
        mistakes = self.random.poisson(_FALSE_CODES * np.exp(-care / 2))
        return found | ({self._mistake(truth) for _ in range(mistakes)} - truth.keys())

    def review(self, document: int, skill: float, work: set[int]) -> set[int]:
        truth = self.truth[document]
        kept = {
            code
            for code in sorted(work)
            if self.random.random() < (_KEEPS_TRUE if code in truth else _KEEPS_FALSE)
        }
        kept |= {
            code
            for code, ease in truth.items()
            if code not in work and self.random.random() < _FINDS_MISSED * expit(ease + skill)
        }
        if self.single:
            return kept & truth.keys() or {int(self.random.choice(sorted(work)))}
        return kept

    def _mistake(self, truth: dict[int, float]) -> int:
        """Half of all mistakes are the neighbour of a true code, so some pairs get confused."""
        code = int(self.random.choice(list(truth))) if truth else 0
        if truth and code ^ 1 < self.codes and self.random.random() < 0.5:
            return code ^ 1
        return (code + int(self.random.integers(1, self.codes))) % self.codes


def simulate_codings(
    assignments: pl.DataFrame,
    roster: pl.DataFrame,
    *,
    codes: int,
    single: bool,
    experience_effect: float,
    random: np.random.Generator,
) -> dict[str, pl.DataFrame]:
    """Carry out the assignments: `document, judge, reviews, repeat`.

    `roster` has `judge` and `experience`. Those whose experience is "high" are `experience_effect`
    better than the rest in log-odds, and quicker.
    """
    documents = assignments["document"].unique().sort().to_list()
    world = _World(_true_codes(len(documents), codes, single, random), codes, single, random)
    high = (roster["experience"] == "high").fill_null(False).to_numpy()
    skills = experience_effect * (high - 0.5) + random.normal(0, _JUDGE_SPREAD, len(high))
    skill = dict(zip(roster["judge"], skills, strict=True))
    number = {document: index for index, document in enumerate(documents)}
    length: Floats = random.lognormal(0, 0.3, len(documents))
    names = named(TICKET_TOPICS, codes)
    first: dict[tuple[str, str], set[int]] = {}
    rows = []
    ordered = assignments.sort("document", pl.col("reviews").is_not_null(), "judge", "repeat")
    for document, judge, repeat, reviews in ordered.select(
        "document", "judge", "repeat", "reviews"
    ).iter_rows():
        index = number[document]
        seconds = _SECONDS * length[index] * random.lognormal(-0.3 * skill[judge], 0.2)
        if reviews is None:
            chosen = world.first_look(index, skill[judge])
            first.setdefault((document, judge), chosen)
        else:
            work = set().union(*(first[document, name] for name in reviews.split(";")))
            chosen, seconds = world.review(index, skill[judge], work), seconds * _REVIEW_TIME
        batch = f"week-{1 + 8 * index // len(documents)}"
        rows += [
            (document, judge, repeat, code, round(seconds), reviews, batch)
            for code in _cells(chosen, names)
        ]
    true_rows = [
        (document, code)
        for document, truth in zip(documents, world.truth, strict=True)
        for code in _cells(set(truth), names)
    ]
    schema = dict.fromkeys(
        ["document", "judge", "repeat", "code", "seconds", "reviews", "batch"], str
    )
    return {
        "codings": pl.DataFrame(rows, schema | {"repeat": int, "seconds": int}, orient="row"),
        "truth": pl.DataFrame(true_rows, {"document": str, "code": str}, orient="row"),
        "judges": roster,
    }


def _true_codes(
    documents: int, codes: int, single: bool, random: np.random.Generator
) -> list[dict[int, float]]:
    frequency = 1 / (np.arange(codes) + 3)
    counts = np.ones(documents, dtype=int) if single else random.poisson(_TRUE_CODES, documents)
    drawn = random.choice(codes, size=counts.sum(), p=frequency / frequency.sum())
    ease = np.repeat(random.normal(_BASE, _DOCUMENT_SPREAD, documents), counts)
    ease += random.normal(0, _HARD_CODE_SPREAD, len(ease))
    cuts = np.cumsum(counts)[:-1]
    return [
        dict(zip(own.tolist(), eases.tolist(), strict=True))
        for own, eases in zip(np.split(drawn, cuts), np.split(ease, cuts), strict=True)
    ]


def _cells(codes: set[int], names: list[str]) -> list[str | None]:
    """The `code` of each of a coding's rows: choosing nothing takes one empty row."""
    return [names[code] for code in sorted(codes)] if codes else [None]
