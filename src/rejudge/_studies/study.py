"""What a study asks, once its file has been read and checked."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar


@dataclass(frozen=True)
class Question:
    """`items` are sorted, so the file's order, which is often the true one, goes no further."""

    prompt: str
    top: str
    bottom: str
    items: tuple[str, ...]
    distractor: bool


@dataclass(frozen=True)
class Document:
    title: str
    text: str

    def digest(self) -> str:
        """Enough to notice an edit, though not a save with another system's line ends."""
        content = re.sub(r"\r+\n?", "\n", f"{self.title}\0{self.text}")
        return hashlib.sha256(content.encode()).hexdigest()


@dataclass(frozen=True)
class Assignment:
    """`order` is None where the file leaves it open; `reviews` is sorted, empty for an analyst."""

    document: str
    judge: str
    repeat: int
    reviews: tuple[str, ...]
    order: float | None


@dataclass(frozen=True)
class Presentation:
    """The settings that may change while a study runs. Text that was not given is empty."""

    path: Path
    title: str
    instructions: str
    consent: str
    url: str
    truth: Path | None

    def consent_version(self) -> str:
        """Sent back with a judge's agreement, to show which text they had in front of them."""
        return hashlib.sha256(self.consent.encode()).hexdigest()[:16]


@dataclass(frozen=True)
class RankingStudy(Presentation):
    kind: ClassVar[str] = "rankings"

    repeats: int
    questions: Mapping[str, Question]


@dataclass(frozen=True)
class CodingStudy(Presentation):
    """`codebook` maps each code to its description, in the file's order."""

    kind: ClassVar[str] = "codings"

    documents: Mapping[str, Document]
    codebook: Mapping[str, str]
    assignments: tuple[Assignment, ...]


Study = RankingStudy | CodingStudy
