"""The study as the database remembers it, and how a study file differs from that."""

import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from rejudge._runtime.errors import listed, quoted
from rejudge._studies.study import CodingStudy, Question, RankingStudy, Study

TaskName = tuple[str, str, int]  # the document, the judge and the repeat


@dataclass(frozen=True)
class StoredTask:
    number: int
    reviews: tuple[str, ...]
    opened: bool
    answered: bool


def stored_tasks(connection: sqlite3.Connection) -> dict[TaskName, StoredTask]:
    """Every task of a coding study."""
    reviews = defaultdict(list)
    for number, judge in connection.execute("SELECT task, judge FROM task_reviews"):
        reviews[number].append(judge)
    return {
        (row["subject"], row["judge"], row["repeat"]): StoredTask(
            row["task"],
            tuple(sorted(reviews.get(row["task"], ()))),
            opened=row["opened_at"] is not None,
            answered=row["answered_at"] is not None,
        )
        for row in connection.execute("SELECT * FROM tasks")
    }


def edited_documents(connection: sqlite3.Connection, study: CodingStudy) -> set[str]:
    """The stored documents that now have another title or text."""
    return {
        name
        for name, digest in connection.execute("SELECT document, digest FROM documents")
        if name in study.documents and study.documents[name].digest() != digest
    }


def differences(connection: sqlite3.Connection, study: Study) -> list[str]:
    """The changes that would alter what an answer means, each as a sentence."""
    kind, repeats = connection.execute("SELECT kind, repeats FROM study").fetchone()
    if kind != study.kind:
        return [f"`kind` was {quoted(kind)} and is now {quoted(study.kind)}."]
    if isinstance(study, CodingStudy):
        return [*_codebook_changes(connection, study), *_assignment_changes(connection, study)]
    found = list(_question_changes(connection, study))
    if repeats != study.repeats:
        found.insert(0, f"`repeats` was {repeats} and is now {study.repeats}.")
    return found


def _stored_questions(connection: sqlite3.Connection) -> dict[str, Question]:
    items = defaultdict(list)
    for name, item in connection.execute("SELECT question, item FROM items"):
        items[name].append(item)
    return {
        name: Question(prompt, top, bottom, tuple(sorted(items[name])), bool(distractor))
        for name, prompt, top, bottom, distractor in connection.execute(
            "SELECT question, prompt, top, bottom, distractor FROM questions"
        )
    }


def _question_changes(connection: sqlite3.Connection, study: RankingStudy) -> Iterator[str]:
    stored = _stored_questions(connection)
    yield from _lost_and_gained("The list of questions and distractors", stored, study.questions)
    for name in sorted(stored.keys() & study.questions.keys()):
        old, new = stored[name], study.questions[name]
        yield from _lost_and_gained(f"`items` of {quoted(name)}", old.items, new.items)
        for key in ("prompt", "top", "bottom"):
            yield from _reworded(f"`{key}` of {quoted(name)}", getattr(old, key), getattr(new, key))
        if old.distractor != new.distractor:
            yield f"{quoted(name)} has moved between `questions` and `distractors`."


def _codebook_changes(connection: sqlite3.Connection, study: CodingStudy) -> Iterator[str]:
    stored = dict(map(tuple, connection.execute("SELECT code, description FROM codes")))
    yield from _lost_and_gained("`codebook`", stored, study.codebook)
    for code in sorted(stored.keys() & study.codebook.keys()):
        subject = f"The description of the code {quoted(code)}"
        yield from _reworded(subject, stored[code], study.codebook[code])


def _assignment_changes(connection: sqlite3.Connection, study: CodingStudy) -> Iterator[str]:
    stored = stored_tasks(connection)
    coded = {document for (document, _, _), task in stored.items() if task.answered}
    for document in sorted(edited_documents(connection, study) & coded):
        yield f"The title or text of {quoted(document)} has changed since it was coded."
    wanted = {(task.document, task.judge, task.repeat): task for task in study.assignments}
    for (document, judge, repeat), old in stored.items():
        new = wanted.get((document, judge, repeat))
        if new is not None and new.reviews == old.reviews:
            continue
        subject = f"{quoted(judge)} on {quoted(document)}"
        if old.answered and new is None:
            yield f"`assignments` has lost {subject} (repeat {repeat}), which has an answer."
        elif old.answered and new is not None:
            yield from _reworded(
                f"`reviews` of {subject}", ";".join(old.reviews), ";".join(new.reviews)
            )
        elif old.opened and new is not None and not new.reviews:
            yield f"`assignments` makes an analyst of {subject}, who has seen others' codings."


def _lost_and_gained(subject: str, old: Collection[str], new: Collection[str]) -> Iterator[str]:
    if lost := set(old) - set(new):
        yield f"{subject} has lost {listed(sorted(lost))}."
    if gained := set(new) - set(old):
        yield f"{subject} has gained {listed(sorted(gained))}."


def _reworded(subject: str, old: str, new: str) -> Iterator[str]:
    if old != new:
        yield f"{subject} was {quoted(old, 500)} and is now {quoted(new, 500)}."
