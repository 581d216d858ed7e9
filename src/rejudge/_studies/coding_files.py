"""The documents, codebook and assignments of a coding study."""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import polars as pl

from rejudge._io.load import load_table
from rejudge._runtime.errors import InputError, listed, quoted
from rejudge._studies.study import Assignment, Document

MOST_CODES = 100_000
MOST_DOCUMENTS = 200_000
MOST_ASSIGNMENTS = 500_000

_Row = dict[str, Any]


def read_documents(path: Path) -> dict[str, Document]:
    """Each document's title and text, by id."""
    documents: dict[str, Document] = {}
    frame = _table(path, MOST_DOCUMENTS, required=("document", "text"), optional=("title",))
    for row in frame.iter_rows(named=True):
        if row["document"] in documents:
            raise _error(path, row, f"{quoted(row['document'])} is listed twice. Keep one row.")
        documents[row["document"]] = Document(row.get("title") or "", row["text"])
    return documents


def read_codebook(path: Path) -> dict[str, str]:
    """Each code's description, in the file's order."""
    codebook: dict[str, str] = {}
    frame = _table(path, MOST_CODES, required=("code",), optional=("description",))
    column = _description_column(path, frame)
    for row in frame.iter_rows(named=True):
        if row["code"] in codebook:
            raise _error(path, row, f"{quoted(row['code'])} is listed twice. Keep one row.")
        codebook[row["code"]] = row.get(column) or ""
    return codebook


def _description_column(path: Path, frame: pl.DataFrame) -> str:
    """Codebooks call it many things, and judges must not be left with bare codes by accident."""
    others = [column.name for column in frame.drop("code", "_row") if column.count()]
    if "description" in others or not others:
        return "description"
    if len(others) > 1:
        raise InputError(
            f"{path} has the columns {listed(others)}. Rename the one that judges should see to "
            "`description`."
        )
    return others[0]


def read_assignments(path: Path, documents: Mapping[str, Document]) -> tuple[Assignment, ...]:
    """Who codes and reviews what, checked so that every task can be reached."""
    rows = _table(
        path,
        MOST_ASSIGNMENTS,
        required=("document", "judge"),
        optional=("reviews", "repeat", "order"),
        numbers=("repeat", "order"),
    ).to_dicts()
    is_ordered = any(row.get("order") is not None for row in rows)
    assignments: dict[tuple[str, str, int], Assignment] = {}
    for row in rows:
        if problem := _row_problem(row, documents, is_ordered=is_ordered):
            raise _error(path, row, problem)
        task = _assignment(row)
        if assignments.setdefault((task.document, task.judge, task.repeat), task) is not task:
            raise _error(
                path,
                row,
                f"{quoted(task.judge)} already has {quoted(task.document)}. Remove the row, or "
                "for a planted repeat give it the next number in a `repeat` column.",
            )
    for row, task in zip(rows, assignments.values(), strict=True):
        if problem := _repeat_problem(task, assignments) or _review_problem(task, assignments):
            raise _error(path, row, problem)
    return tuple(assignments.values())


def _table(
    path: Path,
    most: int,
    *,
    required: Sequence[str],
    optional: Sequence[str],
    numbers: Sequence[str] = (),
) -> pl.DataFrame:
    try:
        frame, _ = load_table(
            path, required=required, optional=optional, numbers=numbers, rest=True
        )
    except InputError as error:
        if " --" not in str(error):
            raise
        raise InputError(
            f"{error} `rejudge collect` has no such option, so give it a CSV file in UTF-8 with "
            f"the headers {listed(required)}."
        ) from error
    if not 1 <= frame.height <= most:
        raise InputError(f"{path} has {frame.height:,} rows; it must have from 1 to {most:,}.")
    missing = [name for name in optional if name not in frame.columns]
    for header in frame.columns:
        # With `reviews` misspelt, every reviewer would be taken for an analyst.
        if header not in optional and (
            meant := get_close_matches(header.lower(), missing, 1, 0.75)
        ):
            raise InputError(
                f"{path} has the column {quoted(header)}. If that means `{meant[0]}`, call it so; "
                "if not, remove it."
            )
    return frame


def _error(path: Path, row: _Row, problem: str) -> InputError:
    return InputError(f"{path}, row {row['_row']}: {problem}")


def _row_problem(row: _Row, documents: Mapping[str, Document], *, is_ordered: bool) -> str | None:
    if row["document"] not in documents:
        return f"{quoted(row['document'])} is not among the documents. Add it there."
    if ";" in row["judge"]:
        return f"{quoted(row['judge'])} holds a semicolon. Give each judge a row of their own."
    repeat = row.get("repeat")
    if repeat is not None and not (repeat >= 1 and repeat % 1 == 0):
        return "`repeat` must be a whole number from 1."
    if is_ordered and row["order"] is None:
        return "`order` is empty. Fill it in on every row, or on none."
    return None


def _assignment(row: _Row) -> Assignment:
    reviews = {name.strip() for name in (row.get("reviews") or "").split(";")} - {""}
    return Assignment(
        document=row["document"],
        judge=row["judge"],
        repeat=int(row.get("repeat") or 1),
        reviews=tuple(sorted(reviews)),
        order=row.get("order"),
    )


def _repeat_problem(
    task: Assignment, assignments: Mapping[tuple[str, str, int], Assignment]
) -> str | None:
    if task.repeat == 1:
        return None
    name = f"repeat {task.repeat} of {quoted(task.document)} for {quoted(task.judge)}"
    earlier = assignments.get((task.document, task.judge, task.repeat - 1))
    if earlier is None:
        return f"{name} follows no repeat {task.repeat - 1}. Number the repeats from 1."
    if earlier.reviews != task.reviews:
        return f"{name} differs from the one before in `reviews`. Make them the same."
    if task.order is not None and earlier.order is not None and task.order < earlier.order:
        return f"{name} comes before repeat {earlier.repeat}. Give it a later `order`."
    return None


def _review_problem(
    task: Assignment, assignments: Mapping[tuple[str, str, int], Assignment]
) -> str | None:
    for analyst in task.reviews:
        coding = assignments.get((task.document, analyst, 1))
        if coding is None or coding.reviews:
            return (
                f"{quoted(task.judge)} reviews {quoted(analyst)}, who is not an analyst of "
                f"{quoted(task.document)}. Correct `reviews`, or add that analyst's row."
            )
    return None
