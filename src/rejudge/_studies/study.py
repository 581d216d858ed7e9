"""What a study asks, once its file has been read, and what each kind of study must provide."""

import hashlib
import re
import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from string import ascii_uppercase
from typing import Any, ClassVar, NamedTuple, Self

import polars as pl
from pydantic import BaseModel, ConfigDict

from rejudge._io.study_answers import StudyAnswers
from rejudge._studies.settings import StudySettings


def digest(text: str) -> str:
    """Enough to notice an edit, though not a save with another system's line ends."""
    return hashlib.sha256(re.sub(r"\r+\n?", "\n", text).encode()).hexdigest()


def letter(index: int) -> str:
    """A name that says nothing: A to Z, then AA to ZZ, and so on."""
    lap, place = divmod(index, len(ascii_uppercase))
    return ascii_uppercase[place] * (lap + 1)


@dataclass(frozen=True)
class Question:
    """`items` gives each name the text that judges see, which may be the name itself.

    They are sorted, so the file's order, which is often the true one, goes no further.
    """

    prompt: str
    items: Mapping[str, str]
    top: str = ""
    bottom: str = ""
    distractor: bool = False

    def digests(self) -> dict[str, str | None]:
        """By item, as the database stores them."""
        return {name: None if text == name else digest(text) for name, text in self.items.items()}


@dataclass(frozen=True)
class Document:
    title: str
    text: str

    def digest(self) -> str:
        return digest(f"{self.title}\0{self.text}")


@dataclass(frozen=True)
class CodebookEntry:
    label: str
    description: str

    def __str__(self) -> str:
        return ": ".join(filter(None, (self.label, self.description)))


@dataclass(frozen=True)
class Assignment:
    """`order` is None where the file leaves it open; `reviews` is sorted, empty for an analyst."""

    document: str
    judge: str
    repeat: int
    reviews: tuple[str, ...]
    order: float | None


class Unit(NamedTuple):
    """What one task asks about: a question or document and, if not all its items, which."""

    subject: str
    selection: tuple[str, ...] = ()


@dataclass(frozen=True)
class Material:
    """All that a judge sees of a task. It names no question, document or system."""

    texts: tuple[str, ...]
    title: str = ""
    prompt: str = ""
    top: str = ""
    bottom: str = ""
    is_long: bool = True


class Answer(BaseModel):
    """A judge's answer to one task. Each kind of study adds its fields."""

    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False)


@dataclass(frozen=True)
class AnswerFormat:
    """How a model is to answer: in words, and as the properties of a JSON schema."""

    sentence: str
    properties: Mapping[str, Any]


@dataclass(frozen=True, kw_only=True)
class Study(ABC):
    """A study's subjects are either `questions` or `documents`; what it does not use is empty.

    assignments: who of the people does what. Without any, people join by a shared link.
    dropped: people who have left. Their answers stay.
    sample: from a file, the subjects that people verify, each with its chance of being drawn.
    """

    kind: ClassVar[str]
    verb: ClassVar[str]  # the command that analyses its answers
    settings_type: ClassVar[type[StudySettings]]
    answer_type: ClassVar[type[Answer]]
    has_reviews: ClassVar[bool] = False
    # Whether what people have been asked so far depends on everything else in the study.
    is_one_experiment: ClassVar[bool] = False

    path: Path
    settings: StudySettings
    questions: Mapping[str, Question] = field(default_factory=dict)
    documents: Mapping[str, Document] = field(default_factory=dict)
    codebook: Mapping[str, CodebookEntry] = field(default_factory=dict)
    variables: Mapping[str, str] = field(default_factory=dict)
    assignments: tuple[Assignment, ...] = ()
    dropped: frozenset[str] = frozenset()
    sample: Mapping[str, float] = field(default_factory=dict)

    @cached_property
    def subjects(self) -> list[str]:
        """The questions or documents whose answers are analysed."""
        asked = (name for name, question in self.questions.items() if not question.distractor)
        return sorted([*asked, *self.documents])

    @property
    def instructions(self) -> str:
        return self.settings.instructions or self.default_instructions()

    def consent_version(self) -> str:
        """Sent back with a judge's agreement, to show which text they had in front of them."""
        return hashlib.sha256(self.settings.consent.encode()).hexdigest()[:16]

    def units(self, subject: str) -> list[Unit]:
        """The tasks in which one judge goes over a subject once."""
        return [Unit(subject)]

    def opening_units(self, subject: str) -> list[Unit]:
        """Those that an adaptive study asks before it begins to choose."""
        return self.units(subject)

    def items(self, unit: Unit) -> tuple[str, ...]:
        """The names of the items that a task shows, sorted."""
        question = self.questions.get(unit.subject)
        return unit.selection or (tuple(question.items) if question else ())

    def material(self, subject: str, shown: Sequence[str]) -> Material:
        if document := self.documents.get(subject):
            return Material((document.text,), title=document.title)
        question = self.questions[subject]
        return Material(
            tuple(question.items[item] for item in shown),
            prompt=question.prompt,
            top=question.top,
            bottom=question.bottom,
            is_long=any(name != text for name, text in question.items.items()),
        )

    @classmethod
    @abstractmethod
    def read(cls, path: Path, settings: Any) -> Self:
        """The study, with the files that its own kind's settings name."""

    @abstractmethod
    def read_truth(self, path: Path) -> tuple[pl.Series, pl.Series]:
        """The subjects that a truth covers, and the items, codes or systems that it names."""

    @abstractmethod
    def default_instructions(self) -> str: ...

    @abstractmethod
    def tip(self) -> str:
        """A sentence that tells a person how to answer."""

    @abstractmethod
    def meaning(self) -> dict[str, Any]:
        """The settings, as JSON, without which a stored answer would mean something else."""

    @abstractmethod
    def checked(self, answer: Any, material: Material) -> Any:
        """The value of an `answer_type`, in one form only. Raises `InvalidAnswerError`."""

    @abstractmethod
    def store(self, connection: sqlite3.Connection, task: int, value: Any) -> None:
        """Write what `checked` returned."""

    @abstractmethod
    def stored(self, connection: sqlite3.Connection, task: int) -> Any:
        """Read it back."""

    @abstractmethod
    def default_wording(self) -> str:
        """What a model is told to do."""

    def cautions_for_models(self) -> list[str]:
        """Settings that would leave the models' answers hard to trust, as sentences."""
        return []

    @abstractmethod
    def sections(self, material: Material, seed: str, repeat: int) -> list[tuple[str, str]]:
        """What a model is shown, as names and texts. `seed` is the same for a task's repeats."""

    @abstractmethod
    def answer_format(self, material: Material, seed: str, repeat: int) -> AnswerFormat: ...

    @abstractmethod
    def answer_in(self, reply: Mapping[str, Any], material: Material) -> dict[str, Any]:
        """A model's JSON as the fields of an `answer_type`, which are yet to be checked."""

    @abstractmethod
    def load(self, answers: StudyAnswers) -> Any:
        """The answers as arrays, from which `rejudge next` chooses."""

    def choosing(self) -> dict[str, Any]:
        """The options under which it does so."""
        return {"most_repeats": self.settings.repeats}

    def units_in(self, row: Mapping[str, Any]) -> list[Unit]:
        """The units that could serve for a row that it has chosen."""
        return [Unit(row["document"])]

    def rows_of(self, unit: Unit) -> list[dict[str, str]]:
        """A unit as it would name it."""
        return [{"document": unit.subject}]
