"""Studies in which judges put items, or long answers, in order."""

import sqlite3
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from pathlib import Path
from typing import Annotated, Any, Self

import polars as pl
from pydantic import model_validator

from rejudge._data.rankings import RankingArrays
from rejudge._io.request import request_for
from rejudge._io.study_answers import StudyAnswers
from rejudge._rankings.read import load_rankings, read_true_order
from rejudge._runtime.errors import quoted
from rejudge._studies.orders import lot
from rejudge._studies.refusals import InvalidAnswerError
from rejudge._studies.settings import (
    FileName,
    Filled,
    NameList,
    Repeats,
    SettingError,
    SettingsTable,
    StudySettings,
    Words,
    first_twin,
    reading,
    whole,
)
from rejudge._studies.study import Answer, AnswerFormat, Material, Question, Study, Unit, letter
from rejudge._studies.tables import MOST_ITEMS, read_item_texts, read_prompts

MOST_QUESTION_TABLES = 500


class QuestionSettings(SettingsTable):
    id: Filled
    prompt: Filled
    top: Words = ""
    bottom: Words = ""
    items: NameList = []  # noqa: RUF012


class RankingSettings(StudySettings):
    repeats: Repeats = 2
    questions: list[QuestionSettings] = []  # noqa: RUF012
    distractors: list[QuestionSettings] = []  # noqa: RUF012
    prompts: FileName | None = None
    answers: FileName | None = None
    group: Annotated[int, whole(2, MOST_ITEMS)] | None = None
    top: Words = ""
    bottom: Words = ""

    @model_validator(mode="after")
    def _has_questions(self) -> Self:
        if not (self.questions or self.prompts):
            raise SettingError(
                "questions",
                "is missing. Add a [[questions]] table for each question, or name the files "
                "`prompts` and `answers`.",
            )
        if self.questions and self.prompts:
            raise SettingError("prompts", "stands beside [[questions]]. Keep one of the two.")
        if self.prompts and not self.answers:
            raise SettingError(
                "answers", 'is missing. Add answers = "...", with the texts to rank.'
            )
        if self.distractors and self.repeats == 1:
            raise SettingError(
                "distractors",
                "has no use with repeats = 1, since distractors stand between the repeats. Remove "
                "them, or raise repeats.",
            )
        return self

    @model_validator(mode="after")
    def _tables_are_whole(self) -> Self:
        tables: dict[str, QuestionSettings] = {}
        for key, group in (("questions", self.questions), ("distractors", self.distractors)):
            if len(group) > MOST_QUESTION_TABLES:
                raise SettingError(
                    key, f"has {len(group):,} tables; the limit is {MOST_QUESTION_TABLES}."
                )
            tables |= {f"{key}[{number}]": table for number, table in enumerate(group, 1)}
        for place, table in tables.items():
            count = len(table.items)
            if not 2 <= count <= MOST_ITEMS and (count or not self.answers):
                raise SettingError(
                    f"{place}.items", f"must list from 2 to {MOST_ITEMS} items, not {count:,}."
                )
        names = [table.id for table in tables.values()]
        if (twin := first_twin(names)) is not None:
            raise SettingError(
                f"{list(tables)[twin]}.id",
                f"is {quoted(names[twin])} again. Give each question its own id.",
            )
        return self


class RankingAnswer(Answer):
    """`order` names each item by the place, from 1, at which it was shown."""

    order: list[int]
    confirmed: bool = False


@cache
def covering_groups(count: int, size: int) -> list[tuple[int, ...]]:
    """Groups in which every two of `count` items meet at least once, chosen greedily."""
    if size == 2:
        return list(combinations(range(count), 2))
    unmet = [set(range(count)) - {item} for item in range(count)]
    groups = []
    while any(unmet):
        group: set[int] = set()
        while len(group) < size:
            others = (item for item in range(count) if item not in group)
            group.add(max(others, key=lambda item: (len(unmet[item] & group), len(unmet[item]))))
        for item in group:
            unmet[item] -= group
        groups.append(tuple(sorted(group)))
    return groups


@dataclass(frozen=True, kw_only=True)
class RankingStudy(Study):
    kind = "rankings"
    verb = "rank"
    settings_type = RankingSettings
    answer_type = RankingAnswer
    is_one_experiment = True

    settings: RankingSettings

    @classmethod
    def read(cls, path: Path, settings: RankingSettings) -> Self:
        with reading("prompts"):
            prompts = read_prompts(settings.prompts) if settings.prompts else {}
        tables = {table.id: table for table in (*settings.questions, *settings.distractors)}
        if both := sorted(prompts.keys() & tables.keys()):
            raise SettingError("distractors", f"has the id {quoted(both[0])}, as `prompts` does.")
        texts = {}
        if settings.answers:
            wanting = [*prompts, *(name for name, table in tables.items() if not table.items)]
            with reading("answers"):
                texts = read_item_texts(settings.answers, wanting, least=2)
        ends = (settings.top, settings.bottom)
        long_ends = ends if any(ends) else ("Best", "Worst")
        questions = {
            name: Question(text, texts[name], *long_ends) for name, text in prompts.items()
        }
        distractors = {table.id for table in settings.distractors}
        for name, table in tables.items():
            own_ends = (table.top, table.bottom)
            top, bottom = own_ends if any(own_ends) else ends if table.items else long_ends
            items = {item: item for item in sorted(table.items)} or texts[name]
            questions[name] = Question(table.prompt, items, top, bottom, name in distractors)
        return cls(path=path, settings=settings, questions=questions)

    def read_truth(self, path: Path) -> tuple[pl.Series, pl.Series]:
        truth, _ = read_true_order(path, request_for("rankings", {}))
        return truth.questions, truth.items

    def default_instructions(self) -> str:
        if self.settings.answers:
            return "Read each prompt and the answers to it, and put the answers in order."
        return "Put the items of each question in order, as well as you can."

    def tip(self) -> str:
        if self.settings.answers and self.settings.group == 2:
            return "You will see two answers at a time. Choose one of them."
        return (
            "Drag an item up or down, and it snaps into place. You can also use its arrows, or "
            "the arrow keys."
        )

    def meaning(self) -> dict[str, Any]:
        return {"group": self.settings.group}

    def units(self, subject: str) -> list[Unit]:
        items, size = self._ring(subject), self.settings.group
        if size is None or len(items) <= size:
            return [Unit(subject)]
        groups = covering_groups(len(items), size)
        return [Unit(subject, tuple(sorted(items[n] for n in group))) for group in groups]

    def opening_units(self, subject: str) -> list[Unit]:
        """A ring of pairs links all items, at a small part of the cost of every pair."""
        items = self._ring(subject)
        if self.settings.group != 2 or len(items) <= 3:
            return self.units(subject)
        return [Unit(subject, tuple(sorted((items[n - 1], one)))) for n, one in enumerate(items)]

    def _ring(self, subject: str) -> list[str]:
        """Shuffled for each question, so that no two systems meet more often than others."""
        return sorted(self.questions[subject].items, key=lambda item: lot(subject, item))

    def load(self, answers: StudyAnswers) -> RankingArrays:
        return load_rankings(answers, names="exact")

    def choosing(self) -> dict[str, Any]:
        """Pairs are chosen one by one. Larger groups come in turn, within a chosen question."""
        if self.settings.group == 2:
            return super().choosing()
        groups = max(len(self.units(subject)) for subject in self.subjects)
        return {"whole": True, "most_repeats": groups * self.settings.repeats}

    def units_in(self, row: Mapping[str, Any]) -> list[Unit]:
        subject = row["question"]
        if "left" not in row or len(self.questions[subject].items) == 2:
            return self.units(subject)
        return [Unit(subject, tuple(sorted((row["left"], row["right"]))))]

    def rows_of(self, unit: Unit) -> list[dict[str, str]]:
        left, right, *_ = self.items(unit)
        return [{"question": unit.subject, "left": left, "right": right}]

    def checked(self, answer: RankingAnswer, material: Material) -> list[int]:
        untouched = list(range(1, len(material.texts) + 1))
        if sorted(answer.order) != untouched:
            raise InvalidAnswerError("The answer must place every item exactly once.")
        if answer.order == untouched and not answer.confirmed:
            raise InvalidAnswerError("Move the items, or confirm that this order is your answer.")
        return answer.order

    def store(self, connection: sqlite3.Connection, task: int, value: list[int]) -> None:
        connection.executemany(
            "UPDATE task_items SET rank = ? WHERE task = ? AND shown = ?",
            ((rank, task, shown) for rank, shown in enumerate(value, 1)),
        )

    def stored(self, connection: sqlite3.Connection, task: int) -> list[int]:
        query = "SELECT shown FROM task_items WHERE task = ? ORDER BY rank"
        return [shown for (shown,) in connection.execute(query, (task,))]

    def default_wording(self) -> str:
        return (
            "You are a judge in a study. You get a prompt and some options, each under a letter. "
            "Put the options in order. Their letters, and the order in which they are listed, are "
            "random and mean nothing."
        )

    def cautions_for_models(self) -> list[str]:
        caution = (
            "With repeats = 1, each model sees each set of options in one order only. Two repeats "
            "show whether it favours a place."
        )
        return [caution] if self.settings.repeats == 1 else []

    def sections(self, material: Material, seed: str, repeat: int) -> list[tuple[str, str]]:
        ends = [("top-of-the-order", material.top), ("bottom-of-the-order", material.bottom)]
        options = [(f"option-{letter(n)}", text) for n, text in enumerate(material.texts)]
        return [("prompt", material.prompt), *options, *ends]

    def answer_format(self, material: Material, seed: str, repeat: int) -> AnswerFormat:
        count = len(material.texts)
        label = {"type": "string", "enum": [letter(n) for n in range(count)]}
        if count == 2:
            return AnswerFormat(
                '"winner": the letter of the option that belongs at the top', {"winner": label}
            )
        return AnswerFormat(
            f'"order": a list of all {count} letters, each once, from the top to the bottom',
            {"order": {"type": "array", "items": label, "minItems": count, "maxItems": count}},
        )

    def answer_in(self, reply: Mapping[str, Any], material: Material) -> dict[str, Any]:
        letters = [letter(n) for n in range(len(material.texts))]
        order = reply.get("order")
        if len(letters) == 2 and "winner" in reply:
            order = [reply["winner"], "A" if reply["winner"] == "B" else "B"]
        if not isinstance(order, list) or not all(one in letters for one in order):
            raise InvalidAnswerError("The answer must name the options by their letters.")
        return {"order": [letters.index(one) + 1 for one in order], "confirmed": True}
