"""Who a person is, how they join, and what they agreed to. All within the caller's transaction."""

import hashlib
import sqlite3

from rejudge._studies.database import new_token, now
from rejudge._studies.refusals import (
    ClosedError,
    InvalidAnswerError,
    OutdatedError,
    UnknownJudgeError,
)
from rejudge._studies.schedule import Showing, shared_link_schedule
from rejudge._studies.study import Study
from rejudge._studies.tasks import BY_MODEL, add_task, mark_opened, next_task

MOST_JUDGES = 10_000


def is_person(connection: sqlite3.Connection, token: str) -> bool:
    return _person(connection, token) is not None


def require_judge(connection: sqlite3.Connection, token: str) -> str:
    """The judge whose token this is, unless they have been dropped."""
    person = _person(connection, token)
    if person is None:
        raise UnknownJudgeError
    if person["dropped_at"]:
        raise ClosedError("Your part in this study has ended. The answers that you sent are saved.")
    return str(person["judge"])


def _person(connection: sqlite3.Connection, token: str) -> sqlite3.Row | None:
    query = f"SELECT * FROM judges WHERE token = ? AND NOT {BY_MODEL}"
    person: sqlite3.Row | None = connection.execute(query, (token,)).fetchone()
    return person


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
    raise InvalidAnswerError("Nobody has this return code. Check each character.")


def stored_sample(connection: sqlite3.Connection) -> list[str]:
    """The subjects that people verify; none, where people are judges like any other."""
    return [subject for (subject,) in connection.execute("SELECT subject FROM sample")]


def is_adaptive_for_people(connection: sqlite3.Connection, study: Study) -> bool:
    """A sample is verified whole, since choosing within it would spoil its chances."""
    return study.settings.adaptive and not connection.execute("SELECT 1 FROM sample").fetchone()


def newcomer_schedule(connection: sqlite3.Connection, study: Study, seed: str) -> list[Showing]:
    """The work of someone who joins. In an adaptive study it is dealt later, a task at a time."""
    if sample := stored_sample(connection):
        return shared_link_schedule(study, sample, 1, seed)
    if study.settings.adaptive:
        return []
    return shared_link_schedule(study, study.subjects, study.settings.repeats, seed)


def join(connection: sqlite3.Connection, study: Study, ticket: str, consent: str) -> str:
    """Enrol a judge, once for each ticket, and return their token."""
    row = connection.execute("SELECT * FROM judges WHERE ticket = ?", (ticket,)).fetchone()
    if row is not None:
        query = "SELECT 1 FROM tasks WHERE judge = ? AND answered_at IS NOT NULL"
        if connection.execute(query, (row["judge"],)).fetchone():
            raise OutdatedError  # no second try at starting, but perhaps a second person
        return str(row["token"])
    connection.execute("UPDATE study SET joined = joined + 1")
    number = connection.execute("SELECT joined FROM study").fetchone()[0]
    if number > MOST_JUDGES:
        raise ClosedError("This study has all the judges that it can take.")
    judge = f"judge-{number:03}"
    token = add_judge(connection, judge, ticket)
    record_consent(connection, study, judge, consent)
    for place, showing in enumerate(newcomer_schedule(connection, study, token), 1):
        add_task(connection, study, judge, showing, place)
    if task := next_task(connection, judge):
        mark_opened(connection, task)
    return token


def add_judge(connection: sqlite3.Connection, judge: str, ticket: str | None = None) -> str:
    """Returns their token."""
    token = new_token()
    connection.execute(
        "INSERT INTO judges (judge, token, ticket, created_at) VALUES (?, ?, ?, ?)",
        (judge, token, ticket, now()),
    )
    return token


def needs_consent(connection: sqlite3.Connection, study: Study, judge: str) -> bool:
    """Whether the judge has yet to agree to the consent text as it now reads."""
    query, text = "SELECT 1 FROM consents WHERE judge = ? AND text = ?", study.settings.consent
    return bool(text) and not connection.execute(query, (judge, text)).fetchone()


def record_consent(connection: sqlite3.Connection, study: Study, judge: str, version: str) -> None:
    """Keep the text that the judge agreed to, and refuse to go on without it."""
    if not needs_consent(connection, study, judge):
        return
    if not version:
        raise InvalidAnswerError("You need to agree before you can take part.")
    if version != study.consent_version():
        raise OutdatedError
    connection.execute(
        "INSERT INTO consents VALUES (?, ?, ?)", (judge, study.settings.consent, now())
    )
