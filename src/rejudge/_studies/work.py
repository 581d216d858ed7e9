"""A judge's way through their tasks. Each function runs inside the caller's transaction."""

import hashlib
import sqlite3
from dataclasses import dataclass

from rejudge._studies.database import new_token, now
from rejudge._studies.install import add_ranking_tasks
from rejudge._studies.study import RankingStudy, Study

MOST_JUDGES = 10_000

# True of a row of `tasks` that reviews a coding which has not come in.
AWAITS_CODINGS = """EXISTS (
    SELECT 1 FROM task_reviews AS review JOIN tasks AS coding
        ON (coding.subject, coding.judge, coding.repeat) = (tasks.subject, review.judge, 1)
    WHERE review.task = tasks.task AND coding.answered_at IS NULL
)"""


class RefusalError(Exception):
    """A request that cannot be granted, with an HTTP status and a sentence for the judge."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def unknown_link() -> RefusalError:
    return RefusalError(404, "This link is not valid. Check that you copied all of it.")


def stale_page() -> RefusalError:
    return RefusalError(409, "This page is out of date. Reload it to carry on.")


@dataclass(frozen=True)
class Progress:
    """Counts within one part only: a total would give away that questions come again."""

    done: int
    total: int
    started: bool


def find_judge(connection: sqlite3.Connection, token: str) -> str | None:
    """The judge whose personal link holds this token."""
    row = connection.execute("SELECT judge FROM judges WHERE token = ?", (token,)).fetchone()
    return None if row is None else str(row["judge"])


def return_code(token: str) -> str:
    """50 bits that a judge can note down, in Crockford's base 32, which has no look-alikes."""
    digest = hashlib.sha256(token.encode()).digest()
    code = "".join("0123456789ABCDEFGHJKMNPQRSTVWXYZ"[byte % 32] for byte in digest[:10])
    return f"{code[:5]}-{code[5:]}"


def token_for_code(connection: sqlite3.Connection, typed: str) -> str:
    """The token of the judge whose return code this is, however it was spaced or cased."""
    code = "".join(filter(str.isalnum, typed.upper())).translate(str.maketrans("OIL", "011"))
    for (token,) in connection.execute("SELECT token FROM judges WHERE ticket IS NOT NULL"):
        if return_code(token) == f"{code[:5]}-{code[5:]}":
            return str(token)
    raise RefusalError(400, "Nobody has this return code. Check each character.")


def require_judge(connection: sqlite3.Connection, token: str) -> str:
    judge = find_judge(connection, token)
    if judge is None:
        raise unknown_link()
    return judge


def join(connection: sqlite3.Connection, study: RankingStudy, ticket: str, consent: str) -> str:
    """Enrol a judge, once for each ticket, and return the token of their personal link."""
    row = connection.execute("SELECT * FROM judges WHERE ticket = ?", (ticket,)).fetchone()
    if row is not None:
        query = "SELECT 1 FROM tasks WHERE judge = ? AND answered_at IS NOT NULL"
        if connection.execute(query, (row["judge"],)).fetchone():
            raise stale_page()  # no second try at starting, but perhaps a second person
        return str(row["token"])
    connection.execute("UPDATE study SET joined = joined + 1")
    number = connection.execute("SELECT joined FROM study").fetchone()[0]
    if number > MOST_JUDGES:
        raise RefusalError(403, "This study has all the judges that it can take.")
    judge, token = f"judge-{number:03}", new_token()
    connection.execute("INSERT INTO judges VALUES (?, ?, ?, ?)", (judge, token, ticket, now()))
    add_ranking_tasks(connection, study, judge)
    record_consent(connection, study, judge, consent)
    if task := next_task(connection, judge):
        mark_opened(connection, task)
    return token


def needs_consent(connection: sqlite3.Connection, study: Study, judge: str) -> bool:
    """Whether the judge has yet to agree to the consent text as it now reads."""
    query = "SELECT 1 FROM consents WHERE judge = ? AND text = ?"
    return bool(study.consent) and not connection.execute(query, (judge, study.consent)).fetchone()


def record_consent(connection: sqlite3.Connection, study: Study, judge: str, version: str) -> None:
    """Keep the text that the judge agreed to, and refuse to go on without it."""
    if not needs_consent(connection, study, judge):
        return
    if not version:
        raise RefusalError(400, "You need to agree before you can take part.")
    if version != study.consent_version():
        raise stale_page()
    connection.execute("INSERT INTO consents VALUES (?, ?, ?)", (judge, study.consent, now()))


def next_task(connection: sqlite3.Connection, judge: str) -> sqlite3.Row | None:
    """The task already open, if any, so that a reload never swaps it for an earlier review."""
    task: sqlite3.Row | None = connection.execute(
        f"SELECT * FROM tasks WHERE judge = ? AND answered_at IS NULL AND NOT {AWAITS_CODINGS} "
        "ORDER BY opened_at IS NULL, place LIMIT 1",
        (judge,),
    ).fetchone()
    return task


def begin_part(connection: sqlite3.Connection, judge: str, token: str) -> None:
    """Pass the holding page that named this task, and no later one.

    The task to open may by now be another, as when an earlier review has become ready.
    """
    named = connection.execute("SELECT part FROM tasks WHERE token = ?", (token,)).fetchone()
    task = next_task(connection, judge)
    if task is not None and named is not None and task["part"] == named["part"]:
        mark_opened(connection, task)


def count_unanswered(connection: sqlite3.Connection, judge: str) -> int:
    query = "SELECT count(*) FROM tasks WHERE judge = ? AND answered_at IS NULL"
    return int(connection.execute(query, (judge,)).fetchone()[0])


def part_progress(connection: sqlite3.Connection, task: sqlite3.Row) -> Progress:
    done, total, opened = connection.execute(
        "SELECT count(answered_at), count(*), count(opened_at) FROM tasks "
        "WHERE judge = ? AND part = ?",
        (task["judge"], task["part"]),
    ).fetchone()
    return Progress(done, total, started=opened > 0)


def mark_opened(connection: sqlite3.Connection, task: sqlite3.Row) -> None:
    if task["opened_at"] is None:
        connection.execute("UPDATE tasks SET opened_at = ? WHERE task = ?", (now(), task["task"]))


def shown_items(connection: sqlite3.Connection, task: sqlite3.Row) -> list[str]:
    query = "SELECT item FROM task_items WHERE task = ? ORDER BY shown"
    return [item for (item,) in connection.execute(query, (task["task"],))]


def reviewed_codings(connection: sqlite3.Connection, task: sqlite3.Row) -> list[set[str]]:
    """The first coding of each analyst under review. Their order says nothing of who they are."""
    codings = connection.execute(
        "SELECT task FROM tasks WHERE subject = ? AND repeat = 1 "
        "AND judge IN (SELECT judge FROM task_reviews WHERE task = ?) ORDER BY token",
        (task["subject"], task["task"]),
    )
    return [chosen_codes(connection, coding) for coding in codings.fetchall()]


def chosen_codes(connection: sqlite3.Connection, task: sqlite3.Row) -> set[str]:
    query = "SELECT code FROM task_codes WHERE task = ?"
    return {code for (code,) in connection.execute(query, (task["task"],))}
