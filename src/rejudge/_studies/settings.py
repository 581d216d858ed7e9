"""The keys that every study file shares, and the sentences for a wrong value."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    ValidationError,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)
from pydantic_core import ErrorDetails

from rejudge._runtime.errors import InputError, listed, quoted

MOST_MODELS = 200

_MISSING = 'is missing or empty. Add KEY = "...".'
_ADDRESS = r"^https?://[\w.:\[\]-]+(/[\w.~%/@:-]*)?$"
# What rejudge sets itself, and on which the checks of answers and of the cost rely.
_RESERVED = (
    *("model", "messages", "response_format", "stream", "n", "temperature"),
    *("max_tokens", "max_completion_tokens", "n_predict"),
)


class SettingError(ValueError):
    """A fault in one key. The message follows the key's name."""

    def __init__(self, key: str, problem: str) -> None:
        super().__init__(problem)
        self.key = key


def plain(name: str) -> str:
    """Neither a judge nor an analysis could tell apart names that differ only in this way."""
    spaced = " ".join(unicodedata.normalize("NFC", name).casefold().split())
    return "".join(filter(str.isprintable, spaced))


def first_twin(names: Sequence[str]) -> int | None:
    """The index of the first name that looks like an earlier one."""
    seen: dict[str, int] = {}
    return next((n for n, name in enumerate(names) if seen.setdefault(plain(name), n) != n), None)


def must(sentence: str) -> WrapValidator:
    """Replace pydantic's words for a wrong type or range. KEY stands for the key's name."""

    def check(value: Any, handler: ValidatorFunctionWrapHandler, info: ValidationInfo) -> Any:
        try:
            return handler(value)
        except ValidationError:
            raise ValueError(f"must {sentence}.".replace("KEY", info.field_name or "")) from None

    return WrapValidator(check)


def whole(least: int, most: int) -> WrapValidator:
    """A whole number within limits."""

    def check(value: Any, _: ValidatorFunctionWrapHandler) -> int:
        if type(value) is not int or not least <= value <= most:
            raise ValueError(f"must be a whole number from {least} to {most:,}, without quotes.")
        return value

    return WrapValidator(check)


def _filled(text: str, info: ValidationInfo) -> str:
    if not text:
        raise ValueError(_MISSING.replace("KEY", info.field_name or ""))
    return text


def _file(name: Any, info: ValidationInfo) -> Path:
    if not isinstance(name, str) or not name.strip():
        raise ValueError(f'must name a file in quotes, as in {info.field_name} = "table.csv".')
    path: Path = (info.context or {})["folder"] / name.strip()
    if path.is_file():
        return path
    advice = "Give the path from the study file's own folder."
    if re.search(r"[\\\x00-\x1f]", name):
        advice = "Write a path with / in place of \\, which within quotes begins an escape."
    raise ValueError(f"names {quoted(path, 200)}, which is not a file. {advice}")


def _count_or_file(value: Any, info: ValidationInfo) -> int | Path:
    if isinstance(value, str):
        return _file(value, info)
    if type(value) is not int or value < 0:
        raise ValueError("must be how many to verify, or in quotes the file that lists them.")
    return value


def _distinct(names: list[str]) -> list[str]:
    if not all(map(plain, names)):
        raise ValueError("has an empty item. Remove it.")
    if (twin := first_twin(names)) is not None:
        raise ValueError(f"has {quoted(names[twin])} twice. List each item once.")
    return names


Words = Annotated[str, must('be text in quotes, as in KEY = "..."')]
Filled = Annotated[Words, AfterValidator(_filled)]
NameList = Annotated[
    list[str],
    must('be a list of texts in quotes, as in KEY = ["a", "b"]'),
    AfterValidator(_distinct),
]
Switch = Annotated[bool, must("be true or false, in small letters and without quotes")]
FileName = Annotated[Path, BeforeValidator(_file)]
Amount = Annotated[float, Field(ge=0), must("be a number from 0, without quotes")]
Repeats = Annotated[int, whole(1, 10)]


class SettingsTable(BaseModel):
    """A table of the study file."""

    model_config = ConfigDict(
        strict=True, frozen=True, str_strip_whitespace=True, allow_inf_nan=False
    )
    hints: ClassVar[dict[str, str]] = {}

    @model_validator(mode="before")
    @classmethod
    def _known(cls, values: Any, info: ValidationInfo) -> Any:
        """Refuse any other key, since a misspelt setting would change the experiment unseen."""
        known = list(cls.model_fields)
        for key in values if isinstance(values, dict) else ():
            if key in known:
                continue
            if key in (info.context or {})["study_keys"]:
                raise SettingError(
                    key, "is a setting of the study. Move it above the first [[heading]]."
                )
            close = get_close_matches(key, known, n=1)
            hint = cls.hints.get(key, f"Did you mean {quoted(close[0])}? " if close else "")
            raise SettingError(key, f"is not known here. {hint}The keys are: {', '.join(known)}.")
        return values


class ModelSettings(SettingsTable):
    """One [[models]] table. Prices are for a million tokens."""

    hints: ClassVar[dict[str, str]] = {
        "api_key": "Put the key in an environment variable, and name that in `api_key_env`. "
    }

    judge: Filled
    model: Filled
    base_url: Annotated[
        str,
        Field(pattern=_ADDRESS),
        must('be an address such as "http://127.0.0.1:8080/v1", with no password or query'),
    ]
    api_key_env: Annotated[
        str,
        Field(pattern=r"^([A-Za-z_][A-Za-z0-9_]*)?$"),
        must("be the name of an environment variable, and not the key itself"),
    ] = ""
    input_price: Amount | None = None
    output_price: Amount | None = None
    wording: Words = ""
    format: Annotated[Literal["schema", "json", "text"], must('be "schema", "json" or "text"')] = (
        "schema"
    )
    temperature: Amount | None = None
    max_tokens: Annotated[int, whole(1, 1_000_000)] = 1000
    concurrency: Annotated[int, whole(1, 500)] = 8
    timeout: Annotated[float, Field(gt=0), must("be a number of seconds above 0")] = 120.0
    extra: Annotated[dict[str, JsonValue], must("be a table, as in KEY = { seed = 1 }")] = {}

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.input_price is None) != (self.output_price is None):
            absent = "input_price" if self.input_price is None else "output_price"
            raise SettingError(absent, "is missing. Give both prices, or neither.")
        if reserved := [key for key in self.extra if key in _RESERVED]:
            raise SettingError("extra", f"may not set {listed(reserved)}. Remove that from it.")
        if re.fullmatch(r"judge-\d+", plain(self.judge)) or ";" in self.judge:
            raise SettingError("judge", "is a name that is kept for people. Choose another.")
        return self


class StudySettings(SettingsTable):
    """The keys above the first heading. Text that was not given is empty."""

    kind: str
    title: Filled
    instructions: Words = ""
    consent: Words = ""
    url: Annotated[
        str,
        Field(pattern=f"{_ADDRESS}|^$"),
        must('be an address such as "https://study.example.org"'),
        AfterValidator(lambda url: url.rstrip("/")),
    ] = ""
    truth: FileName | None = None
    repeats: Repeats = 1
    assignments: FileName | None = None
    dropped: NameList = []
    verify: Annotated[int | Path | None, BeforeValidator(_count_or_file)] = None
    adaptive: Switch = False
    budget: Annotated[int, whole(1, 2_000_000)] | None = None
    wording: Words = ""
    models: list[ModelSettings] = []

    @model_validator(mode="after")
    def _shared_keys_agree(self) -> Self:
        names = [model.judge for model in self.models]
        if len(names) > MOST_MODELS:
            raise SettingError("models", f"is past the limit of {MOST_MODELS} models. Ask fewer.")
        if (twin := first_twin(names)) is not None:
            raise SettingError(
                f"models[{twin + 1}].judge",
                f"is {quoted(names[twin])} again. Give each model its own name.",
            )
        if self.budget is not None and not self.adaptive:
            raise SettingError("budget", "has no use without adaptive = true. Add that, too.")
        return self


def key_error(path: Path, key: str, problem: str) -> InputError:
    return InputError(f"{path}: the key {quoted(key)} {problem}")


def explained(path: Path, fault: ErrorDetails) -> InputError:
    """One of pydantic's findings, with its place written as in `questions[2].id`."""
    steps = list(fault["loc"])
    cause = fault.get("ctx", {}).get("error")
    if isinstance(cause, SettingError):
        steps.append(cause.key)
    key = "".join(f"[{step + 1}]" if isinstance(step, int) else f".{step}" for step in steps)[1:]
    if cause is not None:
        return key_error(path, key, str(cause))
    if fault["type"] == "missing":
        return key_error(path, key, _MISSING.replace("KEY", str(steps[-1])))
    return key_error(path, str(steps[0]), f"must be tables, each under the heading [[{steps[0]}]].")


@contextmanager
def reading(key: str) -> Iterator[None]:
    """Trace whatever is wrong inside a file to the key that names it."""
    try:
        yield
    except InputError as error:
        raise SettingError(key, f"names a file that cannot be used. {error}") from error
