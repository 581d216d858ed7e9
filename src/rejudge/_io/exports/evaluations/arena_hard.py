"""Arena-Hard's judgments: two games against a baseline, which is shown first in the first."""

import re
from collections.abc import Iterator, Set

from rejudge._io.exports.evaluations.verdicts import (
    FAILED,
    Pair,
    Verdicts,
    quoted_length,
    read_verdicts,
)
from rejudge._io.exports.records import LeftOut, Record
from rejudge._io.files.json_records import Records
from rejudge._io.request import Request

_VERDICT = re.compile(r"(A|B)(>>?|<<?|=)(?!\1)[AB]")


def recognises(keys: Set[str]) -> bool:
    """Version 2 calls a prompt's id `uid`."""
    return {"games", "model", "judge"} <= keys and bool({"question_id", "uid"} & keys)


def read(records: Records, request: Request) -> Verdicts:
    """Only version 2 names the baseline."""
    found = read_verdicts(records, _verdicts, request)
    found = found.noting(
        "A strong preference, such as A>>B, counts as one win. Arena-Hard's own script counts it as"
        " three, so its scores differ from these."
    )
    if all(record.get("baseline") for record in records.objects):
        return found
    return found.noting("The file does not name the baseline, so it is called 'baseline'.")


def _verdicts(record: Record, left_out: LeftOut) -> Iterator[Pair]:
    prompt = record.get("uid") or record["question_id"]
    baseline, model = str(record.get("baseline") or "baseline"), str(record["model"])
    for number, game in enumerate(record["games"]):
        verdict = _VERDICT.fullmatch(str((game or {}).get("score")).strip().upper())
        if verdict is None:
            left_out[FAILED] += 1
            continue
        text = game.get("user_prompt") or (game.get("prompt") or [{}])[-1].get("content")
        a_wins = (verdict[1] == "A") == verdict[2].startswith(">")
        yield Pair(
            prompt,
            record["judge"],
            (model, baseline) if number % 2 else (baseline, model),
            None if verdict[2] == "=" else 0 if a_wins else 1,
            (quoted_length(text, "A"), quoted_length(text, "B")),
            record,
        )
