"""`rejudge design --extend`: new assignments for a study that is under way."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from rejudge._data.analysis import Analysis, Tables
from rejudge._io.study_database import StudyAssignments
from rejudge._planning.design.analysis import Staff, check_repeats, groups_of
from rejudge._planning.design.queues import planted
from rejudge._runtime.errors import InputError, counted, listed, quoted

_USUAL_ANALYSTS = 3


@dataclass(frozen=True)
class _Assigned:
    """One row of the assignments. `when` orders a queue; `was` had the task before, if anyone."""

    judge: str
    reviews: tuple[str, ...]
    repeat: int
    when: float
    answered: bool = False
    opened: bool = False
    was: str | None = None

    @property
    def is_first_coding(self) -> bool:
        return not self.reviews and self.repeat == 1


class _Crew:
    """The people in one role, and how many documents each has."""

    def __init__(self, names: Iterable[str], groups: dict[str, int], rng: np.random.Generator):
        self.names = [str(name) for name in rng.permutation(sorted(names))]
        self.place = {name: place for place, name in enumerate(self.names)}
        self.group = np.array([groups.get(name, 0) for name in self.names])
        self.load = np.zeros(len(self.names))
        self._rng = rng

    def take(self, barred: Iterable[str]) -> str | None:
        """Whoever has least, and among those someone of a group that the document lacks."""
        places = [self.place[name] for name in barred if name in self.place]
        if len(set(places)) == len(self.names):
            return None
        key = self.load + self._rng.random(len(self.names)) / 4
        for group in set(self.group[places].tolist()):
            key += (self.group == group) / 2
        key[places] = np.inf
        self.load[key.argmin()] += 1
        return self.names[key.argmin()]


def extend_design(
    work: StudyAssignments,
    documents: pl.Series,
    staff: Staff,
    drop: Sequence[str],
    *,
    per_document: int | None,
    repeats: float,
    seed: int,
) -> Analysis:
    """Keep what was answered, hand on what leavers had not done, and assign the new documents."""
    check_repeats(repeats)
    present = set(work.tasks["judge"])
    _check(present, staff, drop, work.dropped)
    gone, rng = {*drop, *work.dropped}, np.random.default_rng(seed)
    tasks = _stored(work.tasks)
    analysts, reviewers = _crews(tasks, staff, gone, rng)
    seen: dict[str, set[str]] = defaultdict(set)
    for document, judge in work.seen.select("document", "judge").iter_rows():
        seen[document].add(judge)
    usual = per_document or _usual_analysts(tasks, len(analysts.names))
    listed_now = {*work.documents, *documents}
    new = [str(name) for name in rng.permutation(sorted(listed_now - set(tasks)))]
    last = max((task.when for each in tasks.values() for task in each), default=0.0)
    short = set()
    for document in [*sorted(tasks), *new]:
        own = tasks.setdefault(document, [])
        is_new, when = not own, (last := last + 1)
        done = _replace_leavers(own, gone, seen[document], analysts, reviewers)
        if is_new or per_document:
            done &= _add_analysts(own, usual, when, seen[document], analysts)
        if is_new:
            _add_reviews(own, when, reviewers, rng)
        if not done:
            short.add(document)
    for crew in (analysts, reviewers):
        _share_with(
            sorted(set(crew.names) - present), crew, tasks, seen, is_review=crew is reviewers
        )
    frame = _frame(tasks, new, repeats, rng)
    return _analysis(frame, staff, gone, sorted(short), usual, len(new), sorted(drop), present)


def _check(present: set[str], staff: Staff, drop: Sequence[str], earlier: Sequence[str]) -> None:
    for name in drop:
        if name not in present and name not in earlier:
            raise InputError(
                f"--drop names {quoted(name)}, who is not in the study. Its judges are"
                f" {listed(sorted(present), most=20)}."
            )
    if both := sorted((set(staff.judges["judge"]) & set(staff.reviewers["judge"])) - present):
        raise InputError(
            f"--judges and --reviewers both name {listed(both)}. Give each person one role."
        )
    folded = {name.casefold(): name for name in present}
    for name in (*staff.judges["judge"], *staff.reviewers["judge"]):
        if name not in present and name.casefold() in folded:
            raise InputError(
                f"{quoted(name)} is new, and the study has {quoted(folded[name.casefold()])}. If"
                " they are one person, spell the name as the study does; if not, choose another."
            )


def _stored(frame: pl.DataFrame) -> dict[str, list[_Assigned]]:
    tasks: dict[str, list[_Assigned]] = defaultdict(list)
    for row in frame.sort("document", "judge", "repeat").iter_rows(named=True):
        reviews = tuple(row["reviews"].split(";")) if row["reviews"] else ()
        state = bool(row["answered"]), bool(row["opened"]), row["judge"]
        task = _Assigned(row["judge"], reviews, row["repeat"], float(row["order"]), *state)
        tasks[row["document"]].append(task)
    return dict(tasks)


def _crews(
    tasks: dict[str, list[_Assigned]], staff: Staff, gone: set[str], rng: np.random.Generator
) -> tuple[_Crew, _Crew]:
    """Those in the study keep their roles, so a roster of everyone can be given as --judges."""
    first = [task for own in tasks.values() for task in own if task.repeat == 1]
    present, crews = {task.judge for task in first}, []
    for is_review, people in ((False, staff.judges), (True, staff.reviewers)):
        held = [task.judge for task in first if bool(task.reviews) == is_review]
        groups = dict(zip(people["judge"], groups_of(people, staff.by).tolist(), strict=True))
        crew = _Crew(({*held} | (set(groups) - present)) - gone, groups, rng)
        np.add.at(crew.load, [crew.place[name] for name in held if name not in gone], 1)
        crews.append(crew)
    return crews[0], crews[1]


def _usual_analysts(tasks: dict[str, list[_Assigned]], available: int) -> int:
    counts = [sum(task.is_first_coding for task in own) for own in tasks.values()]
    return int(np.bincount(counts).argmax()) if counts else min(_USUAL_ANALYSTS, available)


def _barred(own: list[_Assigned], seen: set[str]) -> set[str]:
    """Nobody gets a document that they have, or once had open, in any role."""
    return seen | {task.judge for task in own}


def _hand_over(own: list[_Assigned], leaver: str, heir: str | None) -> None:
    """All of a person's tasks on the document, and their place in its reviews."""
    kept = []
    for task in own:
        names = (heir if name == leaver else name for name in task.reviews)
        reviews = tuple(sorted(filter(None, names)))
        judge = heir if task.judge == leaver else task.judge
        if judge is not None and bool(reviews) == bool(task.reviews):
            opened = task.opened and judge == task.judge
            kept.append(replace(task, judge=judge, reviews=reviews, opened=opened))
    own[:] = kept


def _replace_leavers(
    own: list[_Assigned], gone: set[str], seen: set[str], analysts: _Crew, reviewers: _Crew
) -> bool:
    """Whether everyone could be replaced. Only its first judge can do a repeat, so that is lost."""
    barred, complete = _barred(own, seen), True
    for task in [task for task in own if task.judge in gone and task.repeat == 1]:
        if not task.answered and any(other.judge == task.judge for other in own):
            heir = (reviewers if task.reviews else analysts).take(barred | _barred(own, seen))
            _hand_over(own, task.judge, heir)
            complete &= heir is not None
    own[:] = [task for task in own if task.answered or task.judge not in gone]
    return complete


def _add_analysts(
    own: list[_Assigned], wanted: int, when: float, seen: set[str], analysts: _Crew
) -> bool:
    for _ in range(wanted - sum(task.is_first_coding for task in own)):
        judge = analysts.take(_barred(own, seen))
        if judge is None:
            return False
        own.append(_Assigned(judge, (), 1, when))
    return True


def _add_reviews(
    own: list[_Assigned], when: float, reviewers: _Crew, rng: np.random.Generator
) -> None:
    """As in the crossed scheme: one reviewer checks one analyst, and another reconciles two."""
    coders = [str(name) for name in rng.permutation([task.judge for task in own])]
    jobs = [coders[:1], coders[-2:]][: len(coders)]
    for job in rng.permutation(len(jobs)):
        if (judge := reviewers.take(_barred(own, set()))) is not None:
            own.append(_Assigned(judge, tuple(sorted(jobs[job])), 1, when))


def _share_with(
    newcomers: list[str],
    crew: _Crew,
    tasks: dict[str, list[_Assigned]],
    seen: dict[str, set[str]],
    *,
    is_review: bool,
) -> None:
    """A newcomer who has less waiting than someone else takes tasks that they have not opened."""
    waiting = dict.fromkeys(crew.names, 0)
    movable = []
    for document, own in tasks.items():
        for task in own:
            if task.repeat == 1 and not task.answered and bool(task.reviews) == is_review:
                waiting[task.judge] += 1
                movable += [(task.when, document, task.judge)] * (not task.opened)
    even = -(-sum(waiting.values()) // max(len(waiting), 1))
    for _, document, judge in sorted(movable, reverse=True) if newcomers else ():
        free = [name for name in newcomers if name not in _barred(tasks[document], seen[document])]
        heir = min(free, key=waiting.__getitem__, default=None)
        if heir is not None and waiting[judge] >= max(even, waiting[heir] + 2):
            _hand_over(tasks[document], judge, heir)
            waiting[judge] -= 1
            waiting[heir] += 1


def _frame(
    tasks: dict[str, list[_Assigned]], new: list[str], repeats: float, rng: np.random.Generator
) -> pl.DataFrame:
    schema = dict.fromkeys(("document", "judge", "reviews", "was"), pl.String())
    rows = [
        (name, t.judge, ";".join(t.reviews) or None, t.was, t.repeat, t.when, t.answered)
        for name, own in tasks.items()
        for t in own
    ]
    numbers = {"repeat": pl.Int64(), "when": pl.Float64(), "answered": pl.Boolean()}
    frame = pl.DataFrame(rows, {**schema, **numbers}, orient="row")
    fresh = frame.filter(pl.col("document").is_in(new), pl.col("reviews").is_null())
    return (
        pl.concat([frame, planted(fresh, repeats, rng, span=len(new))])
        .sort(~pl.col("answered"), "when", "repeat", "document")
        .with_columns(order=pl.int_range(1, pl.len() + 1).over("judge"))
        .sort("document", pl.col("reviews").is_not_null(), "judge", "repeat")
    )


def _analysis(
    frame: pl.DataFrame,
    staff: Staff,
    gone: set[str],
    short: list[str],
    per_document: int,
    added: int,
    drop: list[str],
    present: set[str],
) -> Analysis:
    assignments = frame.select("document", "judge", "reviews", "repeat", "order")
    if gone:
        assignments = assignments.with_columns(dropped=pl.col("judge").is_in(gone))
    changes = frame.filter(pl.col("judge").ne_missing(pl.col("was"))).select(
        "document", "judge", "reviews", "repeat", taken_from="was"
    )
    role = (
        pl.when(pl.col("reviews").is_null()).then(pl.lit("analyst")).otherwise(pl.lit("reviewer"))
    )
    loads = (
        frame.group_by("judge", role=role)
        .agg(
            documents=(pl.col("repeat") == 1).sum(),
            repeats=(pl.col("repeat") > 1).sum(),
            answered=pl.col("answered").sum(),
            waiting=(~pl.col("answered")).sum(),
        )
        .cast({pl.UInt32: pl.Int64})
        .sort("role", "judge")
    )
    given = pl.concat([staff.judges, staff.reviewers], how="diagonal_relaxed").unique("judge")
    roster = frame.select("judge").unique().join(given, on="judge", how="left").sort("judge")
    tables = {"assignments": assignments, "changes": changes, "roster": roster, "loads": loads}
    idle = sorted(set(given["judge"]) - set(frame["judge"]) - gone)
    warnings = [f"No work is left to give to {listed(idle)}."] * bool(idle)
    if short:
        warnings.append(
            f"Nobody is left who has not seen {listed(short)}, so {counted(len(short), 'document')}"
            " will get less work than planned. Add people with --judges or --reviewers."
        )
    return Analysis(
        Tables({name: table.clone for name, table in tables.items()}),
        settings={"extend": True, "drop": drop, "per_document": per_document, "by": staff.by},
        warnings=tuple(warnings),
        diagnostics={
            "documents": frame["document"].n_unique(),
            "new_documents": added,
            "newcomers": sorted(set(frame["judge"]) - present),
            "answered": int(frame["answered"].sum()),
        },
    )
