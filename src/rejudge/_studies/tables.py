"""The tables that a study file names."""

import re
from collections.abc import Collection, Iterator, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import polars as pl

from rejudge._io.side_tables import load_table
from rejudge._runtime.errors import InputError, listed, quoted
from rejudge._studies.settings import first_twin
from rejudge._studies.study import CodebookEntry, Document

MOST_CODES = 100_000
MOST_DOCUMENTS = 200_000
MOST_ANSWERS = 1_000_000
MOST_ITEMS = 200

TableRow = dict[str, Any]


def read_documents(path: Path) -> dict[str, Document]:
    """Each document's title and text, by id."""
    frame = study_table(path, MOST_DOCUMENTS, required=("document", "text"), optional=("title",))
    return {
        row["document"]: Document(row.get("title") or "", row["text"])
        for row in _once_each(path, frame, "document")
    }


def read_prompts(path: Path) -> dict[str, str]:
    """Each question's prompt."""
    frame = study_table(path, MOST_DOCUMENTS, required=("question", "prompt"))
    return {row["question"]: row["prompt"] for row in _once_each(path, frame, "question")}


def read_item_texts(
    path: Path, questions: Collection[str], *, least: int
) -> dict[str, dict[str, str]]:
    """For each of the questions, its items in order of name, and the text of each."""
    frame = study_table(path, MOST_ANSWERS, required=("question", "item", "text"))
    texts: dict[str, dict[str, str]] = {name: {} for name in questions}
    for row in _once_each(path, frame.sort("item", "_row"), "question", "item"):
        if row["question"] not in texts:
            raise row_error(path, row, f"{quoted(row['question'])} has no prompt. Add one.")
        texts[row["question"]][row["item"]] = row["text"]
    names = frame["item"].unique(maintain_order=True).to_list()
    if (twin := first_twin(names)) is not None:
        raise InputError(f"{path} spells the item {quoted(names[twin])} in two ways. Keep to one.")
    for name, items in texts.items():
        if not least <= len(items) <= MOST_ITEMS:
            raise InputError(
                f"{path} has {len(items):,} for the question {quoted(name)}, which needs from "
                f"{least} to {MOST_ITEMS} answers. Correct that, or remove the question."
            )
    return texts


def read_codebook(path: Path) -> dict[str, CodebookEntry]:
    """Each code's label and description, in the file's order."""
    frame = study_table(path, MOST_CODES, required=("code",), optional=("description",))
    others = [column.name for column in frame.drop("code", "_row") if column.count()]
    labels = [name for name in others if name.casefold() == "label" and len(others) > 1]
    label = labels[0] if labels else ""
    described = _description_column(path, [name for name in others if name != label])
    return {
        row["code"]: CodebookEntry(row.get(label) or "", row.get(described) or "")
        for row in _once_each(path, frame, "code")
    }


def _description_column(path: Path, others: Sequence[str]) -> str:
    """Codebooks call it many things, and judges must not be left with bare codes by accident."""
    if "description" in others or not others:
        return "description"
    if len(others) > 1:
        raise InputError(
            f"{path} has the columns {listed(others)}. Rename the one that judges should see to "
            "`description`."
        )
    return others[0]


def read_sample(path: Path, subjects: Collection[str]) -> dict[str, float]:
    """The subjects to verify, and each one's chance of having been drawn."""
    frame = study_table(
        path, MOST_DOCUMENTS, required=("document",), optional=("sampled",), numbers=("sampled",)
    )
    known, sample = set(subjects), {}
    for row in _once_each(path, frame, "document"):
        chance = row.get("sampled", min(1.0, frame.height / len(known)))
        if row["document"] not in known:
            raise row_error(path, row, f"{quoted(row['document'])} is not in the study.")
        if chance is None or not 0 < chance <= 1:
            raise row_error(path, row, "`sampled` must be a chance above 0, and at most 1.")
        sample[row["document"]] = chance
    return sample


def study_table(
    path: Path,
    most: int,
    *,
    required: Sequence[str],
    optional: Sequence[str] = (),
    numbers: Sequence[str] = (),
) -> pl.DataFrame:
    """A table with all its columns, and `_row`."""
    try:
        frame, _ = load_table(
            path, required=required, optional=optional, numbers=numbers, rest=True
        )
    except InputError as error:
        raise InputError(without_options(str(error), required)) from error
    if not 1 <= frame.height <= most:
        raise InputError(f"{path} has {frame.height:,} rows; it must have from 1 to {most:,}.")
    missing = [name for name in optional if name not in frame.columns]
    for header in frame.columns:
        # With `reviews` misspelt, every reviewer would be taken for an analyst.
        if header not in optional and (
            meant := get_close_matches(header.lower(), missing, 1, 0.75)
        ):
            raise InputError(
                f"{path} has the column {quoted(header)}. If that means `{meant[0]}`, call it so; "
                "if not, remove it."
            )
    return frame


def without_options(message: str, headers: Sequence[str] = ()) -> str:
    """A reader's message without its advice about options, which a study file does not have."""
    sentences = re.split(r"(?<=[.?])\s+", message)
    kept = [sentence for sentence in sentences if not re.search(r"(?<!\S)--[a-z]", sentence)]
    if len(kept) == len(sentences):
        return message
    if headers:
        kept.append(f"Give a CSV file in UTF-8 with the headers {listed(headers)}.")
    return " ".join(kept)


def row_error(path: Path, row: TableRow, problem: str) -> InputError:
    return InputError(f"{path}, row {row['_row']}: {problem}")


def _once_each(path: Path, frame: pl.DataFrame, *key: str) -> Iterator[TableRow]:
    seen = set()
    for row in frame.iter_rows(named=True):
        name = tuple(row[column] for column in key)
        if name in seen:
            what = " with ".join(map(quoted, name))
            raise row_error(path, row, f"{what} is listed twice. Keep one row.")
        seen.add(name)
        yield row
