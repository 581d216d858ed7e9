"""Studies in which judges choose a document's codes from a codebook."""

import json
import sqlite3
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import polars as pl

from rejudge._codings.read import load_codings, read_true_codes
from rejudge._data.codings import CodingArrays
from rejudge._io.request import request_for
from rejudge._io.study_answers import StudyAnswers
from rejudge._studies.orders import order_for_repeat
from rejudge._studies.refusals import InvalidAnswerError
from rejudge._studies.settings import FileName, StudySettings, Switch, reading
from rejudge._studies.study import Answer, AnswerFormat, Material, Study
from rejudge._studies.tables import read_codebook, read_documents

# OpenAI's schemas take a longer list of choices only if its names are short.
_MOST_CODES_IN_SCHEMA = 250


class CodingSettings(StudySettings):
    documents: FileName
    codebook: FileName
    single: Switch = False


class CodingAnswer(Answer):
    """An empty list counts only with `none`, so that it is always meant."""

    codes: list[str]
    none: bool = False


@dataclass(frozen=True, kw_only=True)
class CodingStudy(Study):
    kind = "codings"
    verb = "code"
    settings_type = CodingSettings
    answer_type = CodingAnswer
    has_reviews = True

    settings: CodingSettings

    @classmethod
    def read(cls, path: Path, settings: CodingSettings) -> Self:
        with reading("documents"):
            documents = read_documents(settings.documents)
        with reading("codebook"):
            codebook = read_codebook(settings.codebook)
        return cls(path=path, settings=settings, documents=documents, codebook=codebook)

    def read_truth(self, path: Path) -> tuple[pl.Series, pl.Series]:
        request = replace(request_for("codings", {}), codebook=pl.Series(list(self.codebook)))
        truth, _ = next(iter(read_true_codes(path, request).values()))
        return truth.documents, truth.codes

    def default_instructions(self) -> str:
        if self.settings.single:
            return "Read each document and choose the one code that fits it best."
        return "Read each document and choose every code that applies."

    def tip(self) -> str:
        if self.settings.single:
            return "Search the codebook and choose one code."
        return "Search the codebook and choose the codes, or say that none applies."

    def meaning(self) -> dict[str, Any]:
        return {"single": self.settings.single or None}

    def load(self, answers: StudyAnswers) -> CodingArrays:
        return load_codings(answers, names="exact")

    def checked(self, answer: CodingAnswer, material: Material) -> set[str]:
        codes = set(answer.codes)
        if len(codes) < len(answer.codes) or not codes <= self.codebook.keys():
            raise InvalidAnswerError("Each code must come from the codebook, and only once.")
        if self.settings.single and len(codes) != 1:
            raise InvalidAnswerError("Choose exactly one code.")
        if bool(codes) == answer.none:
            raise InvalidAnswerError("Either choose at least one code, or say that none applies.")
        return codes

    def store(self, connection: sqlite3.Connection, task: int, value: set[str]) -> None:
        connection.executemany(
            "INSERT INTO task_codes VALUES (?, ?)", ((task, code) for code in value)
        )

    def stored(self, connection: sqlite3.Connection, task: int) -> set[str]:
        query = "SELECT code FROM task_codes WHERE task = ?"
        return {code for (code,) in connection.execute(query, (task,))}

    def default_wording(self) -> str:
        return (
            "You are a judge in a study. You get a codebook, with a code and its meaning on each "
            "line, and a document. Code the document. The order of the codes is random and means "
            "nothing."
        )

    def sections(self, material: Material, seed: str, repeat: int) -> list[tuple[str, str]]:
        lines = (
            f"{json.dumps(code, ensure_ascii=False)} {' '.join(str(self.codebook[code]).split())}"
            for code in order_for_repeat(sorted(self.codebook), seed, repeat)
        )
        codebook = "\n".join(line.rstrip() for line in lines)
        return [("codebook", codebook), ("title", material.title), ("document", material.texts[0])]

    def answer_format(self, material: Material, seed: str, repeat: int) -> AnswerFormat:
        code: dict[str, Any] = {"type": "string"}
        if len(self.codebook) <= _MOST_CODES_IN_SCHEMA:
            code["enum"] = sorted(self.codebook)
        if self.settings.single:
            return AnswerFormat('"code": the one code that fits best', {"code": code})
        return AnswerFormat(
            '"codes": a list of every code that applies, which is empty if none does',
            {"codes": {"type": "array", "items": code, "maxItems": len(self.codebook)}},
        )

    def answer_in(self, reply: Mapping[str, Any], material: Material) -> dict[str, Any]:
        codes = [reply.get("code")] if self.settings.single else reply.get("codes")
        if not isinstance(codes, list) or not all(isinstance(code, str) for code in codes):
            raise InvalidAnswerError("The answer must give codes from the codebook, as text.")
        return {"codes": list(set(codes)), "none": not codes}  # a code said twice is that code
