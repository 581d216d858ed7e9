"""Reading STUDY.toml, and the files that studies of every kind may name."""

import re
import tomllib
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from rejudge._runtime.errors import InputError, listed, quoted
from rejudge._runtime.text import printable
from rejudge._studies.assignments import read_assignments
from rejudge._studies.kinds import STUDY_KINDS
from rejudge._studies.settings import SettingError, explained, key_error, plain, reading
from rejudge._studies.study import Study
from rejudge._studies.tables import read_sample

MOST_BYTES = 5_000_000

# What the line or the parser's complaint looks like, and the likely cause. The first fit counts.
_SLIPS = (
    ("[=,[]\\s*[\u2018-\u201f«»]|^[^\"]*\"[^\"]*[\u201c\u201d][^\"]*\n", (
        "It has curly quotes, as a word processor types them. Use straight ones: \"...\"."
    )),
    (r"\\.*\n.*(?:escape|hex value|Unicode)|\\.*\nUnescaped", (
        "Within double quotes, \\ begins an escape. Write a Windows path with / instead, or put "
        "it in single quotes."
    )),
    (r"\nCannot (?:overwrite|declare)", (
        "This key or heading has come before. Remove one, or give each table its own [[heading]]."
    )),
    ("[\u00a0\u200b].*\n", "It may have an invisible or no-break space. Type the line again."),
    (r"=\s*(?:True|False|TRUE|FALSE|yes|no)\s*\n", "Write true or false, in small letters."),
    (r"=\s*\d+,\d+\s*\n", "Write a decimal with a point, as in 0.15."),
    (r"^\s*\w+\s*:", "A key is followed by =, and not by a colon."),
    (r"\nUnclosed array", "A comma is missing between two items, or the closing ]."),
    (r"\n(?:Illegal character|Unterminated)", (
        'A closing quote is missing. Text of several lines goes between """ and """.'
    )),
    (r'".*".*".*\nExpected newline', 'A quote within the text must be written as \\".'),
    (r"\nInvalid value", 'Text needs quotes, as in key = "...".'),
)  # fmt: skip


def read_study(path: Path, *, verify: int | Path | None = None) -> Study:
    """Read a study file and the files that it names. `verify` replaces the key of that name."""
    values = _parse(path)
    kind = STUDY_KINDS.get(str(values.get("kind")))
    if kind is None:
        choices = ", ".join(f'"{name}"' for name in STUDY_KINDS)
        raise key_error(path, "kind", f"must be one of {choices}, above any [[heading]].")
    if verify is not None:
        values["verify"] = str(verify.absolute()) if isinstance(verify, Path) else verify
    context = {"folder": path.parent, "study_keys": kind.settings_type.model_fields}
    try:
        settings = kind.settings_type.model_validate(values, context=context)
        return _with_people(kind.read(path, settings))
    except ValidationError as error:
        # Not chained: pydantic's own message quotes the value, which may be a secret.
        raise explained(path, error.errors()[0]) from None
    except SettingError as error:
        raise key_error(path, error.key, str(error)) from error


def _parse(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from error
    if len(content) > MOST_BYTES:
        raise InputError(f"{path} is past the limit of {MOST_BYTES:,} bytes for a study file.")
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save the study file as UTF-8.") from error
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}.{_slip(text, str(error))}") from error


def _slip(text: str, complaint: str) -> str:
    """The line at fault and its likely cause, to follow the parser's complaint."""
    number = re.search(r"at line (\d+)", complaint)
    lines = text.rstrip().split("\n")
    line = lines[min(int(number[1]), len(lines)) - 1 if number else -1].strip()[:300]
    cause = next((why for sign, why in _SLIPS if re.search(sign, f"{line}\n{complaint}")), "")
    shown = re.sub(r"(?i)(api.?key\w*).*", r"\1 …", line)  # someone may have pasted a secret
    return f"\n  {printable(shown)}\n{cause}".rstrip()


def _with_people(study: Study) -> Study:
    settings = study.settings
    if isinstance(settings.verify, Path):
        with reading("verify"):
            study = replace(study, sample=read_sample(settings.verify, study.subjects))
    study = replace(study, dropped=frozenset(settings.dropped))
    if settings.assignments is None:
        return study
    with reading("assignments"):
        assignments, dropped = read_assignments(
            settings.assignments, set(study.subjects), has_reviews=study.has_reviews
        )
    people = {plain(task.judge) for task in assignments}
    if both := [model.judge for model in settings.models if plain(model.judge) in people]:
        raise SettingError(
            "assignments",
            f"names {listed(both)}, as [[models]] does. Assignments are for people: remove the "
            f"rows, or rename the model {quoted(both[0])}.",
        )
    return replace(study, assignments=assignments, dropped=study.dropped | dropped)
