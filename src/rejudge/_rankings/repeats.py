"""What a second answer is worth, given the truth: the ranking paper's Table 1 and Figure 1."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from rejudge._data.arrays import Floats, Ints, owners, run_starts, take_groups
from rejudge._data.rankings import RankingArrays, RankTruth
from rejudge._rankings.accuracy import by_item
from rejudge._rankings.cells import Cells, item_sets
from rejudge._rankings.distances import between, lists_of
from rejudge._rankings.intervals import Means, columns, correlations, crossed_correlation
from rejudge._rankings.order import shared_ranks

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


class Repeats:
    """In each table but `answers`, the row without a question is for all of them."""

    def __init__(
        self, rankings: RankingArrays, cells: Cells, truth: RankTruth, level: float
    ) -> None:
        self._rankings = rankings
        self._cells = cells
        self._truth = truth
        self._level = level

    def exist(self) -> bool:
        """Whether any judge ranked twice a pair that the truth orders."""
        return len(self._cells.judge) < len(self._rankings.judge) and len(self._answers.judge) > 0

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
        table: dict[str, Floats] = {}
        for name, errors in self._answers.errors.items():
            mean, low, high = self._means(errors).interval(self._level)
            table |= columns(name, (mean, np.maximum(low, 0), high))
        frame = pl.DataFrame({"question": self._answers.question, **self._answers.errors})
        medians = frame.group_by("question").median().sort("question").drop("question")
        medians = pl.concat([medians.mean(), medians]).select(pl.all().name.suffix("_median"))
        note = _explained("^.*_low$", "an interval needs judges whose errors differ")
        return self._rows.hstack(pl.DataFrame(table)).hstack(medians).with_columns(note)

    def tests(self) -> pl.DataFrame:
        """Paired t-tests between the answers."""
        frames = []
        for one, other in _COMPARISONS:
            means = self._means(self._answers.errors[one] - self._answers.errors[other])
            t, p_value = means.test()
            frames.append(
                self._rows.select("question").with_columns(
                    comparison=pl.lit(f"{one} - {other}"),
                    **columns("difference", means.interval(self._level)),
                    t=t,
                    df=(means.count - 1).astype(np.int64),
                    p_value=p_value,
                )
            )
        return _interleaved(frames, _explained("t", "a test needs differences that vary"))

    def consistency(self) -> pl.DataFrame:
        """Figure 1: the correlation between self-disagreement and error."""
        answers, frames = self._answers, []
        for name in _ANSWERS[:2]:
            x, y = answers.self_distance, answers.errors[name] / answers.pairs
            overall = crossed_correlation(x, y, [answers.judge, answers.question], self._level)
            each = correlations(x, y, self._question, self._rows.height - 1, self._level)
            value, low, high = (np.concatenate(parts) for parts in zip(overall, each, strict=True))
            estimate = columns("correlation", (value, low, high))
            frames.append(self._rows.with_columns(answer=pl.lit(name), **estimate))
        why = "needs four judges who differ in both self-disagreement and error"
        return _interleaved(frames, _explained("correlation_low", why))

    def _means(self, values: Floats) -> Means:
        """Overall, then by question. Judges are the sample; for a lone judge, questions are."""
        judge = self._answers.judge
        by_judge = Means.of(values, judge, len(self._rankings.judges))
        overall = Means.of(by_judge.mean if (by_judge.count > 0).sum() > 1 else values)
        each = Means.of(values, self._question, self._rows.height - 1)
        return Means(
            np.append(overall.count, each.count),
            np.append(overall.mean, each.mean),
            np.append(overall.variance, each.variance),
        )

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
    return pl.when(pl.any_horizontal(pl.col(names).is_nan())).then(pl.lit(reason)).alias("note")


def _interleaved(frames: list[pl.DataFrame], note: pl.Expr) -> pl.DataFrame:
    return pl.concat(frames).sort("question", maintain_order=True).with_columns(note)
