"""How a study file differs from what is stored, in ways that would alter what an answer means."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from rejudge._runtime.errors import listed, quoted
from rejudge._studies.settings import plain
from rejudge._studies.study import Study
from rejudge._studies.tasks import BY_MODEL


def edited_subjects(connection: sqlite3.Connection, study: Study) -> dict[str, list[str]]:
    """Each stored question or document that is gone or is not as it was, and how, in sentences."""
    edits = {}
    for name, digest in connection.execute("SELECT document, digest FROM documents"):
        if name not in study.documents:
            edits[name] = [f"`documents` has lost {quoted(name)}, which has an answer."]
        elif study.documents[name].digest() != digest:
            edits[name] = [f"The title or text of {quoted(name)} has changed since it was judged."]
    items: dict[str, dict[str, str | None]] = defaultdict(dict)
    for name, item, digest in connection.execute("SELECT question, item, digest FROM items"):
        items[name][item] = digest
    for old in connection.execute("SELECT * FROM questions"):
        if found := list(_question_edits(old, items[old["question"]], study)):
            edits[old["question"]] = found
    return edits


def _question_edits(
    old: sqlite3.Row, old_items: Mapping[str, str | None], study: Study
) -> Iterator[str]:
    name = quoted(old["question"])
    new = study.questions.get(old["question"])
    if new is None:
        yield f"The list of questions and distractors has lost {name}."
        return
    yield from _lost_and_gained(f"`items` of {name}", old_items, new.items)
    for item, digest in new.digests().items():
        if old_items.get(item, digest) != digest:
            yield f"The text of {quoted(item)} for {name} has changed."
    for key in ("prompt", "top", "bottom"):
        yield from _reworded(f"`{key}` of {name}", old[key], getattr(new, key))
    if bool(old["distractor"]) != new.distractor:
        yield f"{name} has moved between `questions` and `distractors`."


def setting_changes(connection: sqlite3.Connection, study: Study) -> list[str]:
    """Changes that bear on every answer: to the scale, the codebook and the like."""
    stored = json.loads(connection.execute("SELECT settings FROM study").fetchone()[0])
    found = list(_changed_keys(stored, study.meaning()))
    codes = {row["code"]: row for row in connection.execute("SELECT * FROM codes")}
    found += _lost_and_gained("`codebook`", codes, study.codebook)
    for code in sorted(codes.keys() & study.codebook.keys()):
        old, new, what = codes[code], study.codebook[code], f"of the code {quoted(code)}"
        found += _reworded(f"The description {what}", old["description"], new.description)
        # Format 1 stored no labels, so one may be added.
        found += _reworded(f"The label {what}", old["label"] or new.label, new.label)
    variables = dict(map(tuple, connection.execute("SELECT * FROM variables")))
    found += _lost_and_gained("`variables`", variables, study.variables)
    for name in sorted(variables.keys() & study.variables.keys()):
        what = f"The description of {quoted(name)}"
        found += _reworded(what, variables[name], study.variables[name])
    return found


def subject_changes(
    connection: sqlite3.Connection, study: Study, edits: Mapping[str, list[str]]
) -> list[str]:
    """The edits to what has been answered; to anything, once people are within one experiment."""
    answered = "FROM tasks WHERE answered_at IS NOT NULL"
    by_people = connection.execute(
        f"SELECT 1 {answered} AND NOT {BY_MODEL} AND NOT EXISTS (SELECT 1 FROM sample)"
    )
    if not (study.is_one_experiment and by_people.fetchone()):
        subjects = connection.execute(f"SELECT DISTINCT subject {answered} ORDER BY subject")
        return [edit for (name,) in subjects for edit in edits.get(name, ())]
    (repeats,) = connection.execute("SELECT repeats FROM study").fetchone()
    stored = {name for (name,) in connection.execute("SELECT question FROM questions")}
    return [
        *_changed_keys({"repeats": repeats}, {"repeats": study.settings.repeats}),
        *(edit for name in sorted(edits) for edit in edits[name]),
        *_lost_and_gained("The list of questions", (), study.questions.keys() - stored),
    ]


def assignment_changes(connection: sqlite3.Connection, study: Study) -> Iterator[str]:
    """Answered work must stay as it was assigned, unless its judge has been dropped."""
    wanted = {(task.document, task.judge, task.repeat): task for task in study.assignments}
    reviews = _stored_reviews(connection)
    answered = connection.execute(
        "SELECT min(task), subject, judge, repeat FROM tasks JOIN judges USING (judge) WHERE "
        f"answered_at IS NOT NULL AND ticket IS NULL AND NOT adaptive AND NOT {BY_MODEL} "
        "GROUP BY subject, judge, repeat"
    )
    done = set()
    for number, document, judge, repeat in answered:
        done.add((document, judge))
        new, what = wanted.get((document, judge, repeat)), f"{quoted(judge)} on {quoted(document)}"
        if new is not None:
            # A review went ahead without any analyst who had been dropped.
            old, now = (set(names) - study.dropped for names in (reviews[number], new.reviews))
            yield from _reworded(
                f"`reviews` of {what}", ";".join(sorted(old)), ";".join(sorted(now))
            )
        elif judge not in study.dropped:
            yield (
                f"`assignments` has lost {what} (repeat {repeat}), which has an answer. "
                "`rejudge design` can extend a study, and keeps such rows."
            )
    seen = {(name, plain(judge)) for name, judge in connection.execute("SELECT * FROM sightings")}
    for task in study.assignments if seen else ():
        is_new = not task.reviews and task.repeat == 1 and (task.document, task.judge) not in done
        if is_new and (task.document, plain(task.judge)) in seen:
            yield (
                f"`assignments` makes an analyst of {quoted(task.judge)} on "
                f"{quoted(task.document)}, who has seen others' codings."
            )


def _stored_reviews(connection: sqlite3.Connection) -> Mapping[int, tuple[str, ...]]:
    """By task, the sorted analysts whom it reviews; for any other task, none."""
    reviews: dict[int, tuple[str, ...]] = defaultdict(tuple)
    for number, judge in connection.execute("SELECT task, judge FROM task_reviews"):
        reviews[number] = tuple(sorted((*reviews[number], judge)))
    return reviews


def model_changes(
    connection: sqlite3.Connection, settings: Mapping[str, Mapping[str, Any]]
) -> Iterator[str]:
    """A model that has answered must be asked on as it was, or its answers are two judges'."""
    for judge, stored in connection.execute(
        "SELECT judge, settings FROM models WHERE EXISTS "
        "(SELECT 1 FROM tasks WHERE tasks.judge = models.judge AND answered_at IS NOT NULL)"
    ):
        for change in _changed_keys(json.loads(stored), settings.get(judge, json.loads(stored))):
            yield f"For the model {quoted(judge)}, {change} A new name in `judge` allows this."


def _changed_keys(old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[str]:
    def shown(value: Any) -> str:
        if value is None or value == "":
            return "not given"
        return quoted(value, 500) if isinstance(value, str) else json.dumps(value)

    for key in dict.fromkeys([*old, *new]):
        if old.get(key) != new.get(key):
            yield f"`{key}` was {shown(old.get(key))} and is now {shown(new.get(key))}."


def _lost_and_gained(subject: str, old: Collection[str], new: Collection[str]) -> Iterator[str]:
    if lost := set(old) - set(new):
        yield f"{subject} has lost {listed(sorted(lost))}."
    if gained := set(new) - set(old):
        yield f"{subject} has gained {listed(sorted(gained))}."


def _reworded(subject: str, old: str, new: str) -> Iterator[str]:
    if old != new:
        yield f"{subject} was {quoted(old, 500)} and is now {quoted(new, 500)}."
