"""One file's judgments, whatever their layout was, before names are numbered."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from rejudge._data.arrays import Bools, Floats, Ints
from rejudge._data.origin import About
from rejudge._io.cells.numbers import read_numbers
from rejudge._io.cells.text import as_text
from rejudge._io.head import COVARIATE, read_head
from rejudge._io.headers import names_role
from rejudge._io.request import Request
from rejudge._io.table import Table
from rejudge._runtime.errors import counted, listed, quoted

_LEFT_OUT = "Left out "


@dataclass(frozen=True, eq=False)
class Tidy:
    """`head` says who judged what, and `body` which items or codes they named.

    head: `row`, and where known `unit` (the question or document), `judge`, `repeat`, `time`,
        `seconds`, `reviews`, `batch`, `variable`, `adaptive` and `sampled`.
    body: `name`, and the numbers that go with it. If it has `owner`, that is a row of
        `head`, and each of those is a whole judgment. If not, the two go row by row, and rows that
        agree in unit, judge and repeat make one judgment.
    settled: the data says that an item missing from a ranking was not shown.
    names_documents: a header of the user's own says that these are documents.
    single: whether the layout holds single labels or sets, where it says.
    is_literal: a tool wrote these answers, and so none of them stands for a missing one.
    used: the headers that were read.
    """

    name: str
    stem: str
    format: str
    row_noun: str
    layout: str
    head: pl.DataFrame
    body: pl.DataFrame
    notes: tuple[str, ...]
    warnings: tuple[str, ...]
    offered: tuple[str, ...]
    local_judges: bool
    settled: bool = False
    has_gold: bool = False
    is_survey: bool = False
    names_documents: bool = False
    single: bool | None = None
    is_literal: bool = False
    keep_last: bool = False
    exact_names: bool = False
    used: frozenset[str] = frozenset()
    about: About | None = None
    order_question: str | None = None

    def take(self, keep: Bools) -> "Tidy":
        """Only these rows of the head."""
        if keep.all():
            return self
        head = self.head.filter(pl.Series(keep))
        if "owner" not in self.body:
            return replace(self, head=head, body=self.body.filter(pl.Series(keep)))
        owner = self.body["owner"].to_numpy()
        body = self.body.with_columns(owner=(np.cumsum(keep) - 1)[owner])
        return replace(self, head=head, body=body.filter(pl.Series(keep[owner])))


def tidy_from(
    table: Table,
    layout: str,
    head: pl.DataFrame,
    body: pl.DataFrame,
    *,
    roles: Mapping[str, str],
    read: Iterable[str] = (),
    settled: bool = False,
) -> Tidy:
    """Add notes on the columns that were renamed, and on those neither in `roles` nor `read`."""
    read = tuple(read)
    kept = [name.removeprefix(COVARIATE) for name in body.columns if name.startswith(COVARIATE)]
    notes = _column_notes(table, roles, read) + _joined(table.notes)
    notes += (f"Kept {listed(kept)} for --control.",) if kept else ()
    return Tidy(
        table.name,
        table.stem,
        table.format,
        table.row_noun,
        layout,
        head,
        body,
        notes,
        table.warnings,
        table.offered,
        table.local_judges,
        settled or table.unseen,
        has_gold="gold" in roles,
        is_survey=table.fields is not None,
        names_documents=names_role(roles.get("document", ""), "document")
        and not table.is_field_chosen,
        single=table.single,
        is_literal=table.layout is not None and table.fields is None,
        keep_last=table.keep_last,
        exact_names=table.exact_names,
        used=frozenset({*roles.values(), *read}),
        about=table.about,
        order_question=table.order_question,
    )


def _column_notes(table: Table, roles: Mapping[str, str], read: Iterable[str]) -> tuple[str, ...]:
    """A survey tool's own columns, such as its times and addresses, go without saying."""
    notes = []
    guessed = [
        f"{quoted(header)} as the {role}"
        for role, header in roles.items()
        if not names_role(header, role)
        and header.lower() != role
        and (role == "judge" or table.roles.get(role) != header or role == "document")
    ]
    if guessed:
        notes.append(f"Took {', '.join(guessed)}.")
    used = {*roles.values(), *read}
    unread = [header for header in table.columns if header not in used]
    if table.fields is not None:
        unread = list(dict.fromkeys(f.name for f in table.fields if used.isdisjoint(f.labels)))
    if unread:
        notes.append(f"Did not use {listed(unread, most=8)}.")
    return tuple(notes)


def _joined(notes: tuple[str, ...]) -> tuple[str, ...]:
    """All that was left out, in one sentence."""
    left_out = [note[len(_LEFT_OUT) : -1] for note in notes if note.startswith(_LEFT_OUT)]
    others = tuple(note for note in notes if not note.startswith(_LEFT_OUT))
    return (*others, f"{_LEFT_OUT}{'; '.join(left_out)}.") if left_out else others


@dataclass(frozen=True, eq=False)
class Answers:
    """The answers to one question: a judgment for each row of the table where `given`.

    `row`, `names`, `rank` and `shown` have an entry for each item or code named.
    """

    label: str
    headers: tuple[str, ...]
    given: Bools
    row: Ints
    names: pl.Series
    rank: Floats | None = None
    shown: Floats | None = None
    score: Floats | None = None
    seconds: str | None = None
    variable: str | None = None


def stack_answers(
    table: Table,
    layout: str,
    answers: Sequence[Answers],
    roles: dict[str, str],
    request: Request,
    *,
    label_as: str | None = None,
    settled: bool = False,
) -> Tidy:
    """`label_as` is the column of the head, `unit` or `judge`, that the answers' labels fill."""
    table, head = read_head(table, roles, request)
    given = np.array([one.given for one in answers])
    if (blank := int((~given).sum())) and label_as != "judge":
        table = table.noting(f"Left out {counted(blank, 'empty answer')}.")
    if "judge" not in head and label_as != "judge" and not (request.several or request.is_truth):
        table, head = _with_anonymous_judges(table, head)
    which, rows = np.nonzero(given)
    head = _with_seconds(table, head[rows], answers, which, rows)
    if label_as is not None:
        labels = pl.Series([one.label for one in answers], dtype=pl.String).gather(which)
        if label_as in head:
            labels = as_text(head[label_as]) + ": " + labels
        head = head.with_columns(labels.alias(label_as))
    if answers[0].variable is not None:
        head = head.with_columns(variable=pl.Series([one.variable for one in answers])[which])
    number = (np.cumsum(given) - 1).reshape(given.shape)
    body = pl.concat(map(_body, answers, number), how="diagonal", rechunk=True)
    read = [header for one in answers for header in (*one.headers, one.seconds or "")]
    return tidy_from(table, layout, head, body, roles=roles, read=read, settled=settled)


def _body(answers: Answers, number: Ints) -> pl.DataFrame:
    columns = {"owner": number[answers.row], "name": as_text(answers.names)}
    numbers = {"rank": answers.rank, "shown": answers.shown, "score": answers.score}
    body = pl.DataFrame(columns | {name: x for name, x in numbers.items() if x is not None})
    return body.filter(pl.Series(answers.given[answers.row]))


def _with_anonymous_judges(table: Table, head: pl.DataFrame) -> tuple[Table, pl.DataFrame]:
    if "unit" in head and not head.select(pl.col("^(unit|variable)$")).is_duplicated().any():
        return table.noting("No column names the judge, so this is one judge's work."), head
    table = table.noting(f"No column names the judge, so each {table.row_noun} is another judge.")
    number = pl.col("row").cast(pl.String).str.zfill(len(str(table.rows.max(initial=0))))
    return table, head.with_columns(judge=f"{table.row_noun} " + number)


def _with_seconds(
    table: Table, head: pl.DataFrame, answers: Sequence[Answers], which: Ints, rows: Ints
) -> pl.DataFrame:
    """A question's own time where it has one, or else an even share of its row's."""
    if "seconds" not in head and not any(one.seconds for one in answers):
        return head
    seconds = np.full(len(rows), np.nan)
    if "seconds" in head:
        seconds = head["seconds"].to_numpy() / np.bincount(rows, minlength=1)[rows]
    for number, one in enumerate(answers):
        if one.seconds is not None:
            own = read_numbers(table, one.seconds, "a time in seconds", signed=True)
            seconds[which == number] = np.where(own < 0, np.nan, own)[one.given]
    return head.with_columns(seconds=pl.Series(seconds))


def tidy_frame(frame: pl.DataFrame, covariates: Mapping[str, Floats]) -> pl.DataFrame:
    """The table that `convert` writes, in which an optional column appears only if it is filled."""
    frame = frame.with_columns(
        pl.Series(name, values) for name, values in covariates.items() if name not in frame
    ).fill_nan(None)
    optional = ("shown", "seconds", "reviews")
    return frame.drop(c.name for c in frame if c.name in optional and c.null_count() == len(c))
