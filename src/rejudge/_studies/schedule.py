"""The order in which a judge meets the work."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from random import Random

from rejudge._studies.study import Assignment, RankingStudy


@dataclass(frozen=True)
class Showing:
    """One question put once, with its items in the order shown."""

    question: str
    repeat: int
    part: int
    items: tuple[str, ...]


def ranking_schedule(study: RankingStudy, random: Random) -> list[Showing]:
    """The ranking paper's protocol for one judge.

    The questions come in a random order, which every repeat keeps. The distractors are dealt
    evenly into the gaps between repeats.
    """
    names = random.sample(sorted(study.questions), len(study.questions))
    questions = [name for name in names if not study.questions[name].distractor]
    distractors = [name for name in names if study.questions[name].distractor]
    parts = [questions]
    gaps = study.repeats - 1
    for gap in range(gaps):
        parts += [distractors[gap::gaps], questions]

    latest: dict[str, Showing] = {}
    showings = []
    for part, members in enumerate(filter(None, parts), 1):
        for name in members:
            before = latest.get(name)
            items = _shuffled(study.questions[name].items, before.items if before else (), random)
            latest[name] = Showing(name, before.repeat + 1 if before else 1, part, items)
            showings.append(latest[name])
    return showings


def _shuffled(items: Sequence[str], avoid: tuple[str, ...], random: Random) -> tuple[str, ...]:
    """A repeat in the same order could not tell a judge's opinion from their inertia."""
    while True:
        order = tuple(random.sample(items, len(items)))
        if order != avoid:
            return order


def coding_schedule(
    assignments: Sequence[Assignment], secret: str
) -> Iterator[tuple[Assignment, int]]:
    """Each assignment with its place in the judge's queue.

    Where the file gives no order, each judge gets their own, fixed by the secret so that it
    survives a restart, with repeats after all first codings.
    """

    def position(task: Assignment) -> tuple[float, int, bytes]:
        name = f"{secret}\0{task.judge}\0{task.document}\0{task.repeat}"
        return task.order or 0.0, task.repeat, hashlib.sha256(name.encode()).digest()

    places: Counter[str] = Counter()
    for task in sorted(assignments, key=position):
        places[task.judge] += 1
        yield task, places[task.judge]
