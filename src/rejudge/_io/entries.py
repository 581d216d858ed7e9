"""Every file's rows together, with their names numbered and their judgments told apart."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rejudge._data.arrays import (
    Bools,
    Floats,
    Ints,
    offsets,
    ordinals,
    owners,
    run_starts,
    same_as_previous,
    sort_order,
)
from rejudge._data.origin import Origin
from rejudge._io import limits
from rejudge._io.cells.names import Context, Named, read_names, respelled
from rejudge._io.cells.text import as_text
from rejudge._io.head import COVARIATE
from rejudge._io.request import Request
from rejudge._io.tidy import Tidy
from rejudge._runtime.errors import InputError, counted

ONLY_QUESTION = "all"


@dataclass(frozen=True, eq=False)
class Judgments:
    """Judgments in order: each head row's judgment, and each judgment's first head row."""

    of_row: Ints
    first: Ints


class Entries:
    """Tidy tables, stacked. `unit` and `judge` go by head row, and `name` by body row."""

    def __init__(
        self,
        parts: Sequence[Tidy],
        request: Request,
        *,
        once: bool = False,
    ) -> None:
        """With `once`, no judgment holds a name twice."""
        if request.names is None and all(part.exact_names for part in parts):
            request = replace(request, names="exact")
        self.request, self._once = request, once
        self.notes: list[str] = []
        self.warnings: list[str] = []
        self._stack(parts)
        self.unit = self.named("unit", request.unit, ONLY_QUESTION)
        self.judge = self.named("judge", "judge", parts[0].stem)
        self.name = read_names(self.body["name"])
        self.variable = self.named("variable", "variable", "")
        file = None if len(parts) == 1 else self.file
        self.variable = self._respelled(self.variable, "variables", "variable", None)
        self.judge = self._respelled(self.judge, "judges", "judge", file)
        self.unit = self._respelled(self.unit, f"{request.unit}s", "unit", file)

    @property
    def keeps_last(self) -> bool:
        """Whether a judge's later answer replaces the earlier."""
        keep = self.request.keep
        return keep == "last" or (keep is None and all(part.keep_last for part in self.parts))

    def respell_names(self, noun: str) -> None:
        """Join the spellings of one name, where no list says what the names are."""
        file = None if len(self.parts) == 1 else lambda: self.by_entry(self.file())
        self.name = self._respelled(self.name, noun, "name", file)

    def drop(self, rows: Bools, noun: str, why: str = "") -> None:
        """Leave out these head rows, and the names that only they use, with a note."""
        if not rows.any():
            return
        if rows.all():
            raise InputError(f"{self.parts[0].name} holds no answers: every one is missing.")
        self.notes.append(f"Left out {counted(int(rows.sum()), noun)}{why}.")
        kept = np.flatnonzero(~rows)
        self.name = self.name.take(np.flatnonzero(~self.by_entry(rows)))
        self.unit, self.judge = self.unit.take(kept), self.judge.take(kept)
        self.variable = self.variable.take(kept)
        by_part = np.split(~rows, self._start[1:-1])
        self._stack([part.take(keep) for part, keep in zip(self.parts, by_part, strict=True)])

    def drop_replaced(self, within: Sequence[Ints], *, each_row: bool) -> None:
        """Keep a judge's last answer: by repeat, time and file, and with `each_row` by row."""
        keys = [self.unit.ids, self.judge.ids, self.variable.ids, *within]
        later = [] if self.repeat is None else [self.repeat]
        if each_row or not later:
            later += [ordinals(np.nan_to_num(self.numbers("time"))), self.file()]
        if each_row or self._whole.any():
            later.append(np.arange(self.head.height) * (each_row | self._whole[self.file()]))
        order = sort_order([*keys, *later])
        answer = np.cumsum(~same_as_previous([*keys, *later], order))
        is_again = same_as_previous(keys, order)
        start = np.append(np.flatnonzero(~is_again), len(order))
        replaced = np.empty(len(order), dtype=np.bool_)
        replaced[order] = answer < answer[start[1:] - 1][owners(start)]
        if replaced.any():
            self.check_order()
        self.drop(replaced, "row", " that a later answer replaced")

    def covariates(self) -> dict[str, Floats]:
        """By body row."""
        return {
            column.name.removeprefix(COVARIATE): column.to_numpy().astype(np.float64, copy=False)
            for column in self.body
            if column.name.startswith(COVARIATE)
        }

    def adaptive(self, rows: Ints) -> Bools | None:
        """Whether each of these head rows was asked for because of earlier answers, if any was."""
        if "adaptive" not in self.head or not self.head["adaptive"].any():
            return None
        return self.head["adaptive"].fill_null(False).to_numpy()[rows]

    def origin(self) -> Origin:
        """What there was to say while encoding."""
        return Origin(notes=tuple(self.notes), warnings=tuple(self.warnings))

    def numbers(self, column: str) -> Floats:
        """A column of the head, with NaN where a file does not have it."""
        if column not in self.head:
            return np.full(self.head.height, np.nan)
        return self.head[column].to_numpy()

    def file(self) -> Ints:
        """By head row."""
        return owners(self._start)

    def by_entry(self, values: NDArray[Any]) -> NDArray[Any]:
        """From head rows to body rows."""
        return values if self.owner is None else values.take(self.owner)

    def head_row(self, entry: int) -> int:
        """A body row's."""
        return entry if self.owner is None else int(self.owner[entry])

    def place(self, row: int) -> str:
        """The file and row that a head row came from."""
        part = self.parts[int(np.searchsorted(self._start, row, side="right")) - 1]
        return f"{part.name}, {part.row_noun} {self.head['row'][int(row)]}"

    def error(self, row: int, problem: str) -> InputError:
        """A refusal that names a head row."""
        return InputError(f"{self.place(row)}: {problem}")

    def judgments(
        self, *, within: Sequence[Ints] = (), then: Sequence[Ints] = (), each_row: bool = False
    ) -> Judgments:
        """Sort by unit, judge, `within[0]`, repeat and time; then by `then`, and as given.

        Rows of a long table with the same keys, but for time, are one judgment unless `each_row`.
        """
        repeat = [] if self.repeat is None else [self.repeat]
        keys = [self.unit.ids, self.judge.ids, *within[:1], *repeat]
        is_whole = each_row or self._whole.all()
        if "time" in self.head and (is_whole or self._whole.any()):
            time = self.numbers("time")
            keys.append(ordinals(time if is_whole else np.where(self._whole[self.file()], time, 0)))
        if len(self.parts) > 1 and not is_whole and (self._whole.any() or self._files_overlap()):
            keys.append(self.file())
        keys += within[1:]
        if is_whole:
            if any(part.order_question for part in self.parts):
                same = [self.unit.ids, self.judge.ids, *within, *repeat, *then]
                if same_as_previous(same, sort_order(same)).any():
                    self.check_order()
            return _one_a_row(sort_order([*keys, *then]))
        if self._whole.any():
            keys.append(np.arange(self.head.height) * self._whole[self.file()])
        return _grouped(keys)

    def seconds(self, judgments: Judgments) -> Floats:
        """By judgment. Where its rows differ, the longest time."""
        if "seconds" not in self.head:
            return np.broadcast_to(np.nan, len(judgments.first))
        seconds = np.full(len(judgments.first), np.nan)
        np.fmax.at(seconds, judgments.of_row, self.numbers("seconds"))
        return seconds

    def _stack(self, parts: Sequence[Tidy]) -> None:
        self.parts = parts
        self._start = offsets(np.array([part.head.height for part in parts]))
        limits.ROWS.check(sum(part.body.height for part in parts), parts[-1].name)
        self.head = _stacked([_head(part, parts) for part in parts])
        self._whole = np.array(["owner" in part.body for part in parts])
        self.body = _stacked([self._body(part, number) for number, part in enumerate(parts)])
        self.owner = self.body["owner"].to_numpy() if self._whole.any() else None
        self.repeat = (
            ordinals(self.head["repeat"].fill_null(1).to_numpy()) if "repeat" in self.head else None
        )

    def check_order(self) -> None:
        """Ask about times that could order a judge's answers in more than one way."""
        for part in self.parts:
            if part.order_question is not None:
                raise InputError(part.order_question)

    def _files_overlap(self) -> bool:
        """Files that hold no row in common may be pieces of one table."""
        repeat = [] if self.repeat is None else [self.repeat]
        keys = [self.unit.ids, self.judge.ids, *repeat, self.name.ids + 1]
        order = sort_order(keys)
        again: Bools = same_as_previous(keys, order) & ~same_as_previous([self.file()], order)
        if again.any() and self.request.keep is None:
            row, earlier = int(order[again.argmax()]), int(order[again.argmax() - 1])
            raise self.error(
                row,
                f"the same judge answered this in {self.place(earlier)}. Give --keep all if the"
                " later answers are repeats, or --keep last if they replace the earlier ones.",
            )
        return bool(again.any())

    def _body(self, part: Tidy, number: int) -> pl.DataFrame:
        if not self._whole.any() or len(self.parts) == 1:
            return part.body
        owner = pl.col("owner") if self._whole[number] else pl.int_range(pl.len())
        return part.body.with_columns(owner=owner.cast(pl.Int64) + int(self._start[number]))

    def named(self, column: str, noun: str, default: str) -> Named:
        """A column of the head, none of whose cells may be empty."""
        if column not in self.head:
            return Named(np.zeros(self.head.height, dtype=np.int32), pl.Series([default]))
        named = read_names(self.head[column])
        if named.ids.min(initial=0) < 0:
            raise self.error(
                int(named.ids.argmin()), f"the {noun} is empty. Fill it in, or remove the row."
            )
        return named

    def _respelled(
        self, named: Named, noun: str, role: str, file: Callable[[], Ints] | None
    ) -> Named:
        named, warnings = respelled(
            named, noun, partial(self._context, role), file, self.request.names
        )
        self.warnings += warnings
        return named

    def _context(self, role: str, named: Named) -> Context:
        """A judge who fills in a form twice may type their name in two ways."""
        if role == "variable":
            return Context(named.ids, [np.arange(self.head.height)])
        heads = {"unit": self.unit.ids, "judge": self.judge.ids, "repeat": self.repeat}
        heads["variable"] = self.variable.ids if "variable" in self.head else None
        if self.owner is not None and role != "unit":
            heads["row"] = np.where(self._whole[self.file()], np.arange(self.head.height), 0)
        others = [
            self.by_entry(ids) for key, ids in heads.items() if key != role and ids is not None
        ]
        if role == "name":
            return Context(named.ids, others, judge=self.by_entry(self.judge.ids))
        if self._once:
            return Context(self.by_entry(named.ids), [*others, self.name.ids])
        return Context(self.by_entry(named.ids), others, self.name.ids)


def _one_a_row(order: Ints) -> Judgments:
    of_row = np.empty(len(order), dtype=np.int32)
    of_row[order] = np.arange(len(order), dtype=np.int32)
    return Judgments(of_row, order)


def _grouped(keys: list[Ints]) -> Judgments:
    """A judgment's rows usually lie together, and then only the first of them is sorted."""
    start = run_starts(*keys)
    has_runs = 2 * len(start) < len(keys[0])
    if has_runs:
        keys = [key.take(start[:-1]) for key in keys]
    order = sort_order(keys)
    is_new = ~same_as_previous(keys, order)
    number = np.empty(len(order), dtype=np.int32)
    number[order] = np.cumsum(is_new, dtype=np.int32) - 1
    if has_runs:
        return Judgments(np.repeat(number, np.diff(start)), start[order[is_new]])
    return Judgments(number, order[is_new])


def _head(part: Tidy, parts: Sequence[Tidy]) -> pl.DataFrame:
    head = part.head
    if len(parts) == 1:
        return head
    if "judge" not in head:
        head = head.with_columns(judge=pl.lit(part.stem))
    elif part.local_judges:
        head = head.with_columns(judge=f"{part.stem} " + as_text(head["judge"]))
    return head if "unit" in head else head.with_columns(unit=pl.lit(ONLY_QUESTION))


def _stacked(frames: list[pl.DataFrame]) -> pl.DataFrame:
    if len(frames) == 1:
        return frames[0]
    names = ("unit", "judge", "name", "variable")
    frames = [f.with_columns(as_text(f[c]).alias(c) for c in names if c in f) for f in frames]
    return pl.concat(frames, how="diagonal_relaxed", rechunk=True)
