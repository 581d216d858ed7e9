"""Where judgments came from, and what the reader had to say about them."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Origin:
    """`notes` say what was read and left out; `warnings` say what could change an answer."""

    paths: tuple[Path, ...] = ()
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()

    def __add__(self, other: "Origin") -> "Origin":
        return Origin(
            self.paths + other.paths, self.notes + other.notes, self.warnings + other.warnings
        )
