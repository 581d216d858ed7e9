"""Where judgments came from, and what the reader had to say about them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class About:
    """What a study told its judges, for a report to repeat. Text that was not given is empty.

    prompts, ends: by question: its wording, and the labels of the first and the last place.
    descriptions: by code, or by rated variable.
    scale_ends: the labels of the lowest and the highest rating.
    """

    title: str = ""
    prompts: Mapping[str, str] = field(default_factory=dict)
    ends: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    descriptions: Mapping[str, str] = field(default_factory=dict)
    scale: tuple[float, float] | None = None
    scale_ends: tuple[str, str] = ("", "")


@dataclass(frozen=True)
class Origin:
    """`notes` say what was read and left out; `warnings` say what could change an answer.

    question: what an option must settle before these are analysed, though not to be looked at.
    """

    paths: tuple[Path, ...] = ()
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    about: About | None = None
    question: str | None = None

    def __add__(self, other: "Origin") -> "Origin":
        return Origin(
            self.paths + other.paths,
            self.notes + other.notes,
            self.warnings + other.warnings,
            self.about or other.about,
            self.question or other.question,
        )
