"""Reading and checking STUDY.toml."""

import re
import tomllib
import unicodedata
from pathlib import Path
from typing import Any

from rejudge._runtime.errors import InputError, quoted
from rejudge._studies.coding_files import read_assignments, read_codebook, read_documents
from rejudge._studies.keys import Keys
from rejudge._studies.study import CodingStudy, Question, RankingStudy, Study

MOST_BYTES = 5_000_000
MOST_REPEATS = 10
MOST_QUESTIONS = 500
MOST_ITEMS = 200

_SHARED_KEYS = ("kind", "title", "instructions", "consent", "url", "truth")


def read_study(path: Path) -> Study:
    """Read a study file and the files that it names."""
    keys = Keys(path, _parse(path))
    kind = keys.values.get("kind")
    if kind == RankingStudy.kind:
        return _ranking_study(keys)
    if kind == CodingStudy.kind:
        return _coding_study(keys)
    raise keys.error("kind", 'must be "rankings" or "codings", above any [[heading]].')


def _parse(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from error
    if len(content) > MOST_BYTES:
        raise InputError(f"{path} is past the limit of {MOST_BYTES:,} bytes for a study file.")
    try:
        return tomllib.loads(content.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save the study file as UTF-8.") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from error


def _presentation(keys: Keys, instructions: str) -> dict[str, Any]:
    url = keys.text("url").rstrip("/")
    if url and not re.fullmatch(r"https?://[\w.:\[\]-]+(/[\w.~%/-]*)?", url):
        raise keys.error("url", 'must be an address such as "https://study.example.org".')
    return {
        "path": keys.path,
        "title": keys.text("title", required=True),
        "instructions": keys.text("instructions") or instructions,
        "consent": keys.text("consent"),
        "url": url,
        "truth": keys.file("truth") if "truth" in keys.values else None,
    }


def _ranking_study(keys: Keys) -> RankingStudy:
    keys.allow((*_SHARED_KEYS, "repeats", "questions", "distractors"))
    repeats = keys.whole_number("repeats", default=2, most=MOST_REPEATS)
    if not keys.tables("questions"):
        raise keys.error("questions", "is missing. Add a [[questions]] table for each question.")
    if keys.tables("distractors") and repeats == 1:
        raise keys.error(
            "distractors",
            "has no use with repeats = 1, since distractors stand between the repeats. Remove "
            "them, or raise repeats.",
        )
    questions: dict[str, Question] = {}
    for key in ("questions", "distractors"):
        tables = keys.tables(key)
        if len(tables) > MOST_QUESTIONS:
            raise keys.error(key, f"has {len(tables):,} tables; the limit is {MOST_QUESTIONS}.")
        for table in tables:
            question = _question(table, distractor=key == "distractors")
            name = table.text("id", required=True)
            if _plain(name) in map(_plain, questions):
                raise table.error("id", f"is {quoted(name)} again. Give each question its own id.")
            questions[name] = question
    instructions = "Put the items of each question in order, as well as you can."
    return RankingStudy(**_presentation(keys, instructions), repeats=repeats, questions=questions)


def _question(keys: Keys, *, distractor: bool) -> Question:
    for key in (*_SHARED_KEYS, "repeats"):
        if key in keys.values:
            raise keys.error(key, "is a setting of the study. Move it above the first [[heading]].")
    keys.allow(("id", "prompt", "top", "bottom", "items"))
    items = keys.texts("items")
    if not 2 <= len(items) <= MOST_ITEMS:
        raise keys.error("items", f"must list from 2 to {MOST_ITEMS} items, not {len(items):,}.")
    seen = set()
    for item in items:
        if not _plain(item):
            raise keys.error("items", "has an empty item. Remove it.")
        if _plain(item) in seen:
            raise keys.error("items", f"has {quoted(item)} twice. List each item once.")
        seen.add(_plain(item))
    return Question(
        prompt=keys.text("prompt", required=True),
        top=keys.text("top"),
        bottom=keys.text("bottom"),
        items=tuple(sorted(items)),
        distractor=distractor,
    )


def _plain(name: str) -> str:
    """Neither a judge nor an analysis could tell apart names that differ only in this way."""
    spaced = " ".join(unicodedata.normalize("NFC", name).casefold().split())
    return "".join(filter(str.isprintable, spaced))


def _coding_study(keys: Keys) -> CodingStudy:
    keys.allow((*_SHARED_KEYS, "documents", "codebook", "assignments"))
    presentation = _presentation(keys, "Read each document and choose every code that applies.")
    with keys.reading("documents") as path:
        documents = read_documents(path)
    with keys.reading("codebook") as path:
        codebook = read_codebook(path)
    with keys.reading("assignments") as path:
        assignments = read_assignments(path, documents)
    return CodingStudy(
        **presentation, documents=documents, codebook=codebook, assignments=assignments
    )
