"""Typed access to a table of the study file, with errors that name the key."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from rejudge._runtime.errors import InputError, quoted


@dataclass(frozen=True)
class Keys:
    """`prefix` locates the table within the file, as in `questions[2].`, counting from 1."""

    path: Path
    values: Mapping[str, Any]
    prefix: str = ""

    def error(self, key: str, problem: str) -> InputError:
        return InputError(f"{self.path}: the key {quoted(self.prefix + key)} {problem}")

    def allow(self, known: Sequence[str]) -> None:
        """Refuse any other key, since a misspelt setting would change the experiment unseen."""
        for key in self.values:
            if key not in known:
                close = get_close_matches(key, known, n=1)
                hint = f"Did you mean {quoted(close[0])}? " if close else ""
                raise self.error(key, f"is not known here. {hint}The keys are: {', '.join(known)}.")

    def text(self, key: str, *, required: bool = False) -> str:
        value = self.values.get(key, "")
        if not isinstance(value, str):
            raise self.error(key, f'must be text in quotes, as in {key} = "...".')
        if required and not value.strip():
            raise self.error(key, f'is missing or empty. Add {key} = "...".')
        return value.strip()

    def texts(self, key: str) -> list[str]:
        values = self.values.get(key)
        if not isinstance(values, list) or not all(isinstance(value, str) for value in values):
            raise self.error(key, f'must be a list of texts in quotes, as in {key} = ["a", "b"].')
        return [value.strip() for value in values]

    def whole_number(self, key: str, *, default: int, most: int) -> int:
        value = self.values.get(key, default)
        if type(value) is not int or not 1 <= value <= most:
            raise self.error(key, f"must be a whole number from 1 to {most}, without quotes.")
        return value

    def file(self, key: str) -> Path:
        path = self.path.parent / self.text(key, required=True)
        if not path.is_file():
            raise self.error(
                key,
                f"names {quoted(path, 200)}, which is not a file. Give the path from the study "
                "file's own folder.",
            )
        return path

    def tables(self, key: str) -> list["Keys"]:
        values = self.values.get(key, [])
        if not isinstance(values, list) or not all(isinstance(value, dict) for value in values):
            raise self.error(key, f"must be tables, each under the heading [[{key}]].")
        return [Keys(self.path, value, f"{key}[{n}].") for n, value in enumerate(values, 1)]

    @contextmanager
    def reading(self, key: str) -> Iterator[Path]:
        """The file that a key names. Whatever is wrong inside it is traced to the key."""
        path = self.file(key)
        try:
            yield path
        except InputError as error:
            raise self.error(key, f"names a file that cannot be used. {error}") from error
