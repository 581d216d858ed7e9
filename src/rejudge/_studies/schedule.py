"""Which tasks a judge gets, and in what order. The same seed gives the same schedule."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rejudge._studies.orders import lot, order_for_repeat
from rejudge._studies.study import Assignment, Study, Unit

# In an adaptive study, so many judgments of each unit owe nothing to earlier answers. It is the
# least that can show disagreement.
OPENING_JUDGMENTS = 2


@dataclass(frozen=True)
class Showing:
    """One unit put to a judge once. A holding page comes before each part."""

    unit: Unit
    repeat: int = 1
    part: int = 1
    reviews: tuple[str, ...] = ()


def unit_seed(secret: str, judge: str, unit: Unit) -> str:
    """For the orders in which one judge sees a unit's parts."""
    return "\0".join((secret, judge, unit.subject, *unit.selection))


def shown_order(study: Study, secret: str, judge: str, showing: Showing) -> tuple[str, ...]:
    """The items as they are shown: in a new order for each repeat, so a pair in both."""
    seed = unit_seed(secret, judge, showing.unit)
    return order_for_repeat(study.items(showing.unit), seed, showing.repeat)


def shuffled(units: Iterable[Unit], seed: str) -> list[Unit]:
    """A subject's units stay together, so that a judge reads its prompt once."""
    return sorted(units, key=lambda unit: (lot(seed, unit.subject), lot(seed, *unit.selection)))


def shared_link_schedule(
    study: Study, subjects: Sequence[str], repeats: int, seed: str
) -> list[Showing]:
    """The ranking paper's protocol for one person.

    The questions come in a random order, which every repeat keeps. The distractors are dealt
    evenly into the gaps between repeats.
    """
    asked = shuffled((unit for subject in subjects for unit in study.units(subject)), seed)
    distractors = shuffled(
        (Unit(name) for name, q in study.questions.items() if q.distractor), seed
    )
    parts, gaps = [(asked, 1)], repeats - 1
    for gap in range(gaps):
        parts += [(distractors[gap::gaps], 1), (asked, gap + 2)]
    return [
        Showing(unit, repeat, part)
        for part, (units, repeat) in enumerate((one for one in parts if one[0]), 1)
        for unit in units
    ]


def assigned_schedules(
    study: Study, assignments: Iterable[Assignment], secret: str
) -> dict[str, list[Showing]]:
    """Where the file gives no order, each judge gets their own, with repeats after all else."""

    def position(task: Assignment) -> tuple[float, int, bytes]:
        return task.order or 0.0, task.repeat, lot(secret, task.judge, task.document, task.repeat)

    schedules: dict[str, list[Showing]] = defaultdict(list)
    for task in sorted(assignments, key=position):
        units = shuffled(study.units(task.document), f"{secret}{task.judge}{task.document}")
        schedules[task.judge] += [Showing(unit, task.repeat, 1, task.reviews) for unit in units]
    return dict(schedules)


def opening_order(study: Study, secret: str) -> list[Unit]:
    """The units with which an adaptive study begins."""
    return shuffled((one for name in study.subjects for one in study.opening_units(name)), secret)


def model_schedules(study: Study, secret: str) -> dict[str, list[Showing]]:
    """All models take the subjects in one random order, so a run cut short is a fair sample."""
    judges, repeats = [model.judge for model in study.settings.models], study.settings.repeats
    if not study.settings.adaptive:
        units = shuffled((one for name in study.subjects for one in study.units(name)), secret)
        showings = [Showing(unit, repeat) for unit in units for repeat in range(1, repeats + 1)]
        return dict.fromkeys(judges, showings)
    # Each unit starts with a model drawn at random. A lone model can only be asked again.
    schedules: dict[str, list[Showing]] = {judge: [] for judge in judges}
    for unit in opening_order(study, secret):
        first = int.from_bytes(lot("first", secret, unit.subject, *unit.selection))
        for turn in range(min(OPENING_JUDGMENTS, len(judges) * repeats)):
            judge = judges[(first + turn) % len(judges)]
            schedules[judge].append(Showing(unit, 1 + turn // len(judges)))
    return schedules
