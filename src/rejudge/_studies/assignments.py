"""The table that says which person judges and reviews what."""

from collections.abc import Collection, Mapping
from pathlib import Path

from rejudge._runtime.errors import quoted
from rejudge._studies.study import Assignment
from rejudge._studies.tables import TableRow, row_error, study_table

MOST_ASSIGNMENTS = 500_000

_DROPPED = dict.fromkeys(("true", "yes", "1"), True) | dict.fromkeys(
    ("false", "no", "0", ""), False
)


def read_assignments(
    path: Path, documents: Collection[str], *, has_reviews: bool
) -> tuple[tuple[Assignment, ...], set[str]]:
    """The assignments, checked so that every task can be reached, and who is marked as dropped."""
    rows = study_table(
        path,
        MOST_ASSIGNMENTS,
        required=("document", "judge"),
        optional=("reviews", "repeat", "order", "dropped"),
        numbers=("repeat", "order"),
    ).to_dicts()
    is_ordered = any(row.get("order") is not None for row in rows)
    assignments: dict[tuple[str, str, int], Assignment] = {}
    for row in rows:
        if problem := _row_problem(row, documents, is_ordered=is_ordered):
            raise row_error(path, row, problem)
        task = _assignment(row)
        if task.reviews and not has_reviews:
            raise row_error(path, row, "only codings can be reviewed. Empty `reviews`.")
        if assignments.setdefault((task.document, task.judge, task.repeat), task) is not task:
            raise row_error(
                path,
                row,
                f"{quoted(task.judge)} already has {quoted(task.document)}. Remove the row, or "
                "for a planted repeat give it the next number in a `repeat` column.",
            )
    for row, task in zip(rows, assignments.values(), strict=True):
        if problem := _repeat_problem(task, assignments) or _review_problem(task, assignments):
            raise row_error(path, row, problem)
    dropped = {row["judge"] for row in rows if _DROPPED[_mark(row)]}
    return tuple(assignments.values()), dropped


def _mark(row: TableRow) -> str:
    return str(row.get("dropped") or "").casefold()


def _row_problem(row: TableRow, documents: Collection[str], *, is_ordered: bool) -> str | None:
    if row["document"] not in documents:
        return f"{quoted(row['document'])} is not among the documents. Add it there."
    if ";" in row["judge"]:
        return f"{quoted(row['judge'])} holds a semicolon. Give each judge a row of their own."
    repeat = row.get("repeat")
    if repeat is not None and not (repeat >= 1 and repeat % 1 == 0):
        return "`repeat` must be a whole number from 1."
    if is_ordered and row["order"] is None:
        return "`order` is empty. Fill it in on every row, or on none."
    if _mark(row) not in _DROPPED:
        return "`dropped` must be true, false or empty."
    return None


def _assignment(row: TableRow) -> Assignment:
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
