"""What a second answer is worth, given the truth: the ranking paper's Table 1 and Figure 1."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import polars as pl

from rejudge._data.arrays import Floats, Ints, owners, run_starts, take_groups
from rejudge._data.rankings import RankingArrays, RankTruth
from rejudge._rankings.cells import Cells, item_sets
from rejudge._rankings.distances import Distances, between, by_item, lists_of
from rejudge._rankings.order import shared_ranks
from rejudge._stats.correlations import correlations, crossed_correlation
from rejudge._stats.estimate import Estimate, stacked
from rejudge._stats.means import sample_mean
from rejudge._stats.sums import means
from rejudge._stats.tables import table

_ANSWERS = ("first", "second", "combined")
_COMPARISONS = (("first", "combined"), ("second", "combined"), ("first", "second"))


@dataclass(frozen=True, eq=False)
class _Answers:
    """By cell with two answers that the truth can score. `errors` counts discordant pairs."""

    question: Ints
    judge: Ints
    self_distance: Floats
    errors: dict[str, Floats]
    pairs: Floats


class RepeatTables:
    """In each table but `answers`, the row without a question is for all of them."""

    def __init__(self, distances: Distances, truth: RankTruth, level: float) -> None:
        self._rankings = distances.rankings
        self._cells = distances.cells
        self._truth = truth
        self._level = level

    def tables(self) -> dict[str, Callable[[], pl.DataFrame]]:
        """There are none unless some judge ranked twice a pair that the truth orders."""
        if len(self._cells.judge) == len(self._rankings.judge) or not len(self._answers.judge):
            return {}
        return {
            "answers": self.answers,
            "repeats": self.errors,
            "repeat_tests": self.tests,
            "consistency": self.consistency,
        }

    def answers(self) -> pl.DataFrame:
        """The points of Figure 1, as shares of pairs."""
        answers = self._answers
        return pl.DataFrame(
            {
                "question": self._rankings.questions.gather(answers.question),
                "judge": self._rankings.judges.gather(answers.judge),
                "self_distance": answers.self_distance,
                **{name: errors / answers.pairs for name, errors in answers.errors.items()},
                "pairs": answers.pairs.astype(np.int64),
            }
        )

    def errors(self) -> pl.DataFrame:
        """Table 1: the discordant pairs of the first, second and combined answer."""
        counts = {
            name: self._means(errors).transformed(partial(np.maximum, 0), 1.0)
            for name, errors in self._answers.errors.items()
        }
        frame = pl.DataFrame({"question": self._answers.question, **self._answers.errors})
        medians = frame.group_by("question").median().sort("question").drop("question")
        weight = self._truth.weight(np.unique(self._answers.question))
        overall = medians.select((pl.all() * weight).mean())
        medians = pl.concat([overall, medians]).select(pl.all().name.suffix("_median"))
        note = _explained("^.*_low$", "an interval needs judges whose errors differ")
        return self._rows.hstack(table(counts, self._level)).hstack(medians).with_columns(note)

    def tests(self) -> pl.DataFrame:
        """Paired t-tests between the answers."""
        frames = []
        for one, other in _COMPARISONS:
            difference = self._means(self._answers.errors[one] - self._answers.errors[other])
            t, p_value = difference.test()
            columns = {
                "question": self._rows["question"],
                "comparison": f"{one} - {other}",
                "difference": difference,
                "t": t,
                "df": np.asarray(difference.df, dtype=np.int64),
                "p_value": p_value,
            }
            frames.append(table(columns, self._level))
        return _interleaved(frames, _explained("t", "a test needs differences that vary"))

    def consistency(self) -> pl.DataFrame:
        """Figure 1: the correlation between self-disagreement and error."""
        answers, frames = self._answers, []
        for name in _ANSWERS[:2]:
            x, y = answers.self_distance, answers.errors[name] / answers.pairs
            overall = crossed_correlation(x, y, [answers.judge, answers.question], self._weight)
            each = correlations(x, y, self._question, self._rows.height - 1)
            columns = {"answer": name, "correlation": stacked(overall, each)}
            frames.append(self._rows.hstack(table(columns, self._level)))
        why = "needs four judges who differ in both self-disagreement and error"
        return _interleaved(frames, _explained("correlation_low", why))

    def _means(self, values: Floats) -> Estimate:
        """Overall, then by question. Judges are the sample; for a lone judge, questions are."""
        by_judge = means(values, self._answers.judge, len(self._rankings.judges), self._weight)
        several = np.isfinite(by_judge).sum() > 1
        overall = sample_mean(by_judge) if several else sample_mean(values, weight=self._weight)
        return stacked(overall, sample_mean(values, self._question, self._rows.height - 1))

    @cached_property
    def _weight(self) -> Floats:
        return self._truth.weight(self._answers.question)

    @cached_property
    def _question(self) -> Ints:
        return np.unique(self._answers.question, return_inverse=True)[1]

    @cached_property
    def _rows(self) -> pl.DataFrame:
        questions, judges = np.unique(self._answers.question, return_counts=True)
        return pl.DataFrame(
            {
                "question": [None, *self._rankings.questions.gather(questions)],
                "judges": np.append(len(np.unique(self._answers.judge)), judges),
            },
            schema_overrides={"question": pl.String},
        )

    @cached_property
    def _answers(self) -> _Answers:
        rankings, cells = self._rankings, self._cells
        first, second = _first_and_second(rankings, cells)
        if rankings.adaptive is not None:
            planned = ~(rankings.adaptive[first] | rankings.adaptive[second])
            first, second = first[planned], second[planned]
        cell, count = owners(cells.start)[first], len(cells.judge)
        self_distance = between(first, second, lists_of(rankings)).by(cell, count).share
        pair, one, other = _common_rows(rankings, first, second)
        if not len(pair):
            return _Answers(pair, pair, np.empty(0), {}, np.empty(0))
        start, truth = run_starts(pair), self._truth.rank[rankings.slot[one]]
        places = [_places(rankings.rank[rows], start) for rows in (one, other)]
        twice = {
            name: by_item(start, estimate, truth).by(cell[pair], count)
            for name, estimate in zip(_ANSWERS, (*places, places[0] + places[1]), strict=True)
        }
        kept = (twice["first"].pairs > 0) & ~np.isnan(self_distance)
        return _Answers(
            cells.question[kept],
            cells.judge[kept],
            self_distance[kept],
            {name: tally.distance[kept] / 2 for name, tally in twice.items()},
            twice["first"].pairs[kept] / 2,
        )


def _first_and_second(rankings: RankingArrays, cells: Cells) -> tuple[Ints, Ints]:
    """A judge's first two rankings of each set of items; failing any, their first two."""
    cell, sets = owners(cells.start), item_sets(rankings)
    order = np.lexsort((sets, cell))
    start = run_starts(cell[order], sets[order])
    matched = start[:-1][np.diff(start) > 1]
    unmatched = np.diff(cells.start) > 1
    unmatched[cell[order[matched]]] = False
    first = cells.start[:-1][unmatched]
    return np.append(order[matched], first), np.append(order[matched + 1], first + 1)


def _common_rows(rankings: RankingArrays, first: Ints, second: Ints) -> tuple[Ints, Ints, Ints]:
    """For each item in both rankings of a pair: the pair's number, and the item's two rows."""
    slots = len(rankings.slot_item)
    sides = [take_groups(rankings.start, side) for side in (first, second)]
    keys = [owners(start).astype(np.int64) * slots + rankings.slot[rows] for start, rows in sides]
    key, one, other = np.intersect1d(keys[0], keys[1], assume_unique=True, return_indices=True)
    return key // slots, sides[0][1][one], sides[1][1][other]


def _places(rank: Ints, start: Ints) -> Floats:
    """The items ahead less the items behind, which adds up as Borda's points do."""
    place = rank.astype(np.float64)
    return (shared_ranks(-place, start) - shared_ranks(place, start)).astype(np.float64)


def _explained(names: str, reason: str) -> pl.Expr:
    return pl.when(pl.any_horizontal(pl.col(names).is_null())).then(pl.lit(reason)).alias("note")


def _interleaved(frames: list[pl.DataFrame], note: pl.Expr) -> pl.DataFrame:
    return pl.concat(frames).sort("question", maintain_order=True).with_columns(note)
