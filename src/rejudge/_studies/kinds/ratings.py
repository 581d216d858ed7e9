"""Studies in which judges rate documents, or systems' answers, on a scale."""

import json
import sqlite3
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Self

import polars as pl
from pydantic import BeforeValidator, Field, model_validator

from rejudge._data.ratings import RatingArrays
from rejudge._io.request import request_for
from rejudge._io.study_answers import StudyAnswers
from rejudge._ratings.read import load_ratings, read_true_ratings
from rejudge._runtime.errors import quoted
from rejudge._studies.orders import order_for_repeat
from rejudge._studies.refusals import InvalidAnswerError
from rejudge._studies.settings import (
    FileName,
    SettingError,
    StudySettings,
    Words,
    first_twin,
    must,
    plain,
    reading,
)
from rejudge._studies.study import Answer, AnswerFormat, Material, Question, Study, Unit
from rejudge._studies.tables import read_documents, read_item_texts, read_prompts

MOST_VARIABLES = 50
MOST_POINTS = 1001
_MOST_POINTS_IN_SCHEMA = 11  # with the most variables, still within OpenAI's 1,000 choices


def _described(variables: Any) -> Any:
    """A list of names is a table without descriptions."""
    if not isinstance(variables, list | dict) or not all(isinstance(v, str) for v in variables):
        return variables
    names = list(variables)
    if len(names) > MOST_VARIABLES or not all(map(plain, names)):
        raise ValueError(f"must hold up to {MOST_VARIABLES} names, none of them empty.")
    if (twin := first_twin(names)) is not None:
        raise ValueError(f"has {quoted(names[twin])} twice. List each variable once.")
    return variables if isinstance(variables, dict) else dict.fromkeys(names, "")


class RatingSettings(StudySettings):
    scale: Annotated[
        list[Annotated[int, Field(ge=-1_000_000, le=1_000_000)]],
        Field(min_length=2, max_length=2, validate_default=True),
        must("give the lowest and the highest rating as whole numbers, as in KEY = [1, 5]"),
    ] = []  # noqa: RUF012
    low: Words = ""
    high: Words = ""
    variables: Annotated[
        dict[str, str],
        must('be a list, as in KEY = ["clarity"], or a table, as in KEY = { clarity = "..." }'),
        BeforeValidator(_described),
    ] = {}  # noqa: RUF012
    documents: FileName | None = None
    prompts: FileName | None = None
    answers: FileName | None = None

    @model_validator(mode="after")
    def _has_something_to_rate(self) -> Self:
        if not 0 < self.scale[1] - self.scale[0] < MOST_POINTS:
            raise SettingError(
                "scale", f"must rise from its first number, by at most {MOST_POINTS - 1:,}."
            )
        if self.documents and (self.prompts or self.answers):
            raise SettingError("documents", "stands beside `prompts` or `answers`. Keep one way.")
        if not (self.documents or (self.prompts and self.answers)):
            absent = "answers" if self.prompts else "prompts" if self.answers else "documents"
            raise SettingError(
                absent, "is missing. Name the file `documents`, or both `prompts` and `answers`."
            )
        return self


class RatingAnswer(Answer):
    """A rating for each variable, in the study's order; one, if it has no variables."""

    ratings: list[int]


@dataclass(frozen=True, kw_only=True)
class RatingStudy(Study):
    kind = "ratings"
    verb = "rate"
    settings_type = RatingSettings
    answer_type = RatingAnswer

    settings: RatingSettings

    @classmethod
    def read(cls, path: Path, settings: RatingSettings) -> Self:
        documents, questions = {}, {}
        if settings.documents:
            with reading("documents"):
                documents = read_documents(settings.documents)
        if settings.prompts and settings.answers:
            with reading("prompts"):
                prompts = read_prompts(settings.prompts)
            with reading("answers"):
                texts = read_item_texts(settings.answers, prompts, least=1)
            questions = {name: Question(prompt, texts[name]) for name, prompt in prompts.items()}
        return cls(
            path=path,
            settings=settings,
            documents=documents,
            questions=questions,
            variables=settings.variables,
        )

    @property
    def _rated(self) -> list[str]:
        """The variables as they are stored."""
        return list(self.variables) or [""]

    def read_truth(self, path: Path) -> tuple[pl.Series, pl.Series]:
        request = replace(request_for("ratings", {}), variables=tuple(self.variables))
        truth, _ = read_true_ratings(path, request)
        return truth.documents, truth.documents.clear() if truth.systems is None else truth.systems

    def default_instructions(self) -> str:
        return f"Read each {'answer' if self.questions else 'document'}, and rate it."

    def tip(self) -> str:
        return "Each rating is a whole number from {} to {}.".format(*self.settings.scale)

    def meaning(self) -> dict[str, Any]:
        return self.settings.model_dump(include={"scale", "low", "high"})

    def units(self, subject: str) -> list[Unit]:
        """Each system's answer is rated by itself."""
        if subject in self.documents:
            return [Unit(subject)]
        return [Unit(subject, (system,)) for system in self.questions[subject].items]

    def load(self, answers: StudyAnswers) -> RatingArrays:
        return load_ratings(answers, names="exact")

    def units_in(self, row: Mapping[str, Any]) -> list[Unit]:
        return [Unit(row["document"], (row["system"],) if self.questions else ())]

    def rows_of(self, unit: Unit) -> list[dict[str, str]]:
        row = dict(zip(("document", "system"), (unit.subject, *unit.selection), strict=False))
        return [{**row, "variable": name} for name in self.variables] or [row]

    def checked(self, answer: RatingAnswer, material: Material) -> dict[str, int]:
        low, high = self.settings.scale
        if len(answer.ratings) != len(self._rated):
            raise InvalidAnswerError("Give a rating on every scale.")
        if not all(low <= rating <= high for rating in answer.ratings):
            raise InvalidAnswerError(f"A rating is a whole number from {low} to {high}.")
        return dict(zip(self._rated, answer.ratings, strict=True))

    def store(self, connection: sqlite3.Connection, task: int, value: dict[str, int]) -> None:
        connection.executemany(
            "INSERT INTO task_ratings VALUES (?, ?, ?)", ((task, *one) for one in value.items())
        )

    def stored(self, connection: sqlite3.Connection, task: int) -> dict[str, int]:
        query = "SELECT variable, rating FROM task_ratings WHERE task = ?"
        return dict(map(tuple, connection.execute(query, (task,))))

    def default_wording(self) -> str:
        what = "a prompt and an answer to it. Rate the answer" if self.questions else ""
        return f"You are a judge in a study. You get {what or 'a document. Rate it'}."

    def sections(self, material: Material, seed: str, repeat: int) -> list[tuple[str, str]]:
        name = "answer" if self.questions else "document"
        return [("title", material.title), ("prompt", material.prompt), (name, material.texts[0])]

    def answer_format(self, material: Material, seed: str, repeat: int) -> AnswerFormat:
        low, high = self.settings.scale
        rating: dict[str, Any] = {"type": "integer", "minimum": low, "maximum": high}
        if high - low < _MOST_POINTS_IN_SCHEMA:
            rating = {"type": "integer", "enum": list(range(low, high + 1))}
        scale = (
            f"a whole number from {low} ({self.settings.low or 'lowest'}) "
            f"to {high} ({self.settings.high or 'highest'})"
        )
        names = order_for_repeat(sorted(self.variables) or ["rating"], seed, repeat)
        lines = (
            f"{json.dumps(name, ensure_ascii=False)}: {scale}. {self.variables.get(name, '')}"
            for name in names
        )
        return AnswerFormat("\n".join(map(str.rstrip, lines)), dict.fromkeys(names, rating))

    def answer_in(self, reply: Mapping[str, Any], material: Material) -> dict[str, Any]:
        given = [reply.get(name or "rating") for name in self._rated]
        return {"ratings": [int(n) if isinstance(n, float) and n % 1 == 0 else n for n in given]}
