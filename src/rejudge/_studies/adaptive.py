"""Adding tasks as answers arrive, where `rejudge next` says that they would help most."""

import sqlite3
import threading
from collections import Counter
from collections.abc import Mapping
from typing import Any

import polars as pl

from rejudge._io.study_answers import read_study_database
from rejudge._studies.database import Database
from rejudge._studies.schedule import OPENING_JUDGMENTS, Showing, opening_order
from rejudge._studies.study import Study, Unit
from rejudge._studies.tasks import BY_MODEL, add_task, next_task, study_secret, unit_of

# Each round refits the model, so rounds grow with the work: a tenth more each time.
_GROWTH = 0.1
_LEAST_ROUND = 10
_MOST_FOR_A_PERSON = 20  # someone who leaves takes their queue's share of the budget with them


class Chooser:
    """For the models of a study, or for its people. Each side has a budget of its own."""

    def __init__(self, database: Database, study: Study, *, for_models: bool) -> None:
        self._database, self._study = database, study
        self._side = BY_MODEL if for_models else f"NOT {BY_MODEL}"
        self._warm_start: Any = None

    def used(self, connection: sqlite3.Connection) -> int:
        """A task counts against the budget from when it is given."""
        return int(
            connection.execute(f"SELECT count(*) FROM tasks WHERE {self._side}").fetchone()[0]
        )

    def next_round(self, connection: sqlite3.Connection) -> int:
        """How many tasks to choose now; 0 at the end of the budget."""
        used, budget = self.used(connection), self._study.settings.budget
        size = max(_LEAST_ROUND, int(used * _GROWTH))
        return size if budget is None else max(0, min(size, budget - used))

    def add(self, prices: Mapping[str, float], count: int) -> int:
        """Give these judges up to `count` tasks, and return how many. 0 if none would help."""
        from rejudge._planning.next.choose import choose_next

        study, answers = self._study, read_study_database(self._database.path)
        if answers.frame.is_empty():
            return 0
        with self._database.transaction() as connection:
            # A failed task is as good as bought: asking for it again would bring nothing.
            waiting = connection.execute("SELECT * FROM tasks WHERE answered_at IS NULL").fetchall()
        pending = [
            {**row, "judge": task["judge"]}
            for task in waiting
            for row in study.rows_of(unit_of(task))
        ]
        chosen = choose_next(
            study.load(answers),
            count,
            prices=prices,
            pending=pl.DataFrame(pending, infer_schema_length=None),
            reviews=False,
            warm_start=self._warm_start,
            **study.choosing(),
        )
        self._warm_start = chosen.warm_start
        if chosen.enough:
            return 0
        # One task rates all variables, though the planner may have asked for each.
        wanted = chosen.assignments.unique(
            pl.exclude("variable", "gain", "cost", "action"), maintain_order=True
        )
        with self._database.transaction() as connection:
            return sum(self._offer(connection, row) for row in wanted.iter_rows(named=True))

    def _offer(self, connection: sqlite3.Connection, row: Mapping[str, Any]) -> bool:
        """Of the units that the row could mean, the one that its judge has had least."""
        units, judge = self._study.units_in(row), row["judge"]
        key = (units[0].subject, judge)
        reviewing = connection.execute(
            "SELECT 1 FROM sightings WHERE document = ?1 AND judge = ?2 UNION SELECT 1 FROM tasks "
            "JOIN task_reviews USING (task) WHERE subject = ?1 AND tasks.judge = ?2",
            key,
        )
        if reviewing.fetchone():
            return False
        query = "SELECT * FROM tasks WHERE subject = ? AND judge = ? ORDER BY repeat"
        times = {unit_of(task): task["repeat"] for task in connection.execute(query, key)}
        unit = min(units, key=lambda one: times.get(one, 0))
        if times.get(unit, 0) >= self._study.settings.repeats:
            return False
        _append_task(connection, self._study, judge, unit, times.get(unit, 0) + 1, adaptive=True)
        return True


class Dealer:
    """Finds work for a person who has none. Requests from many threads take turns."""

    def __init__(self, database: Database, study: Study) -> None:
        self._database, self._study = database, study
        self._chooser = Chooser(database, study, for_models=False)
        self._turn = threading.Lock()
        self._declined: dict[str, int] = {}  # by judge: the answers at the time
        with database.transaction() as connection:
            secret = study_secret(connection)
            given = connection.execute(f"SELECT * FROM tasks WHERE NOT adaptive AND NOT {BY_MODEL}")
            counts = Counter(map(unit_of, given))
        # Assignments take the place of the opening.
        units = [] if study.assignments else opening_order(study, secret)
        self._owed = {
            u: OPENING_JUDGMENTS - counts[u] for u in units if counts[u] < OPENING_JUDGMENTS
        }

    def deal(self, judge: str) -> None:
        with self._turn:
            with self._database.transaction() as connection:
                room = (self._study.settings.budget or 0) - self._chooser.used(connection)
                if room <= 0 or next_task(connection, judge):
                    return
                unit = self._open_with(connection, judge)
                answers, people = connection.execute(
                    "SELECT count(answered_at), count(DISTINCT judge) FROM tasks"
                ).fetchone()
                share = min(
                    _MOST_FOR_A_PERSON, 1 + self._chooser.next_round(connection) // max(people, 1)
                )
            if unit is not None:
                self._owed[unit] -= 1
                return
            # The opening's share of the budget is kept for judges who are yet to come.
            count = min(share, room - sum(self._owed.values()))
            is_worth_a_fit = count > 0 and self._declined.get(judge) != answers
            if is_worth_a_fit and not self._chooser.add({judge: 1}, count):
                self._declined[judge] = answers

    def _open_with(self, connection: sqlite3.Connection, judge: str) -> Unit | None:
        """Everything gets one judgment before anything gets two."""
        query = "SELECT subject, selection FROM tasks WHERE judge = ?"
        had = set(map(unit_of, connection.execute(query, (judge,))))
        owed = (unit for unit, count in self._owed.items() if count and unit not in had)
        unit = max(owed, key=self._owed.__getitem__, default=None)
        if unit is not None:
            _append_task(connection, self._study, judge, unit, 1, adaptive=False)
        return unit


def _append_task(
    connection: sqlite3.Connection,
    study: Study,
    judge: str,
    unit: Unit,
    repeat: int,
    *,
    adaptive: bool,
) -> None:
    """At the end of the judge's queue, in their last part."""
    last = connection.execute("SELECT max(part), max(place) FROM tasks WHERE judge = ?", (judge,))
    part, place = last.fetchone()
    showing = Showing(unit, repeat, part or 1)
    add_task(connection, study, judge, showing, (place or 0) + 1, adaptive=adaptive)
