"""MT-Bench's judgments: a score for one answer, or two games between a pair, one in each order."""

from collections.abc import Iterator, Set

from rejudge._data.turns import TURN
from rejudge._io.exports.evaluations.verdicts import (
    FAILED,
    Pair,
    Score,
    Verdicts,
    quoted_length,
    read_verdicts,
)
from rejudge._io.exports.records import LeftOut, Record
from rejudge._io.files.json_records import Records
from rejudge._io.request import Request

_SINGLE = {"question_id", "model", "judge", "score", "turn"}
_PAIRWISE = {"question_id", "model_1", "model_2", "g1_winner", "g2_winner"}
_GAMES = {"g1": ("model_1", "model_2"), "g2": ("model_2", "model_1")}


def recognises(keys: Set[str]) -> bool:
    """Either kind of file."""
    return keys >= _PAIRWISE or (keys >= _SINGLE and bool({"judgment", "tstamp"} & keys))


def read(records: Records, request: Request) -> Verdicts:
    """Each turn of a conversation is a prompt of its own."""
    return read_verdicts(records, _verdicts, request)


def _verdicts(record: Record, left_out: LeftOut) -> Iterator[Pair | Score]:
    prompt = f"{record['question_id']}{TURN}{record.get('turn') or 1}"
    # The judging model comes with the name of its template, which changes by turn and category.
    judge = record.get("judge") or "judge"
    judge = judge[0] if isinstance(judge, list | tuple) else judge
    record = {**record, "judge": judge}
    if "g1_winner" not in record:
        if record["score"] is None or float(record["score"]) == -1:
            left_out[FAILED] += 1
        else:
            length = _single_length(record.get("user_prompt"))
            yield Score(prompt, judge, str(record["model"]), record["score"], length, record)
        return
    # A pair can also be decided by scoring each answer alone, which is one verdict in no order.
    scores = [float(record[key]) for key in ("m1_score", "m2_score") if record.get(key) is not None]
    for game, (first, second) in list(_GAMES.items())[: 1 if scores else 2]:
        verdict, text = record[f"{game}_winner"], record.get(f"{game}_user_prompt")
        if verdict not in (first, second, "tie") or -1 in scores:
            left_out[FAILED] += 1
            continue
        lengths = (quoted_length(text, "A"), quoted_length(text, "B"))
        if scores:
            lengths = (_single_length(text), _single_length(record.get("g2_user_prompt")))
        yield Pair(
            prompt,
            judge,
            (str(record[first]), str(record[second])),
            None if verdict == "tie" else 0 if verdict == first else 1,
            lengths,
            record,
            is_as_shown=not scores,
        )


def _single_length(text: object) -> int | None:
    length = quoted_length(text, "")
    return quoted_length(text, "A") if length is None else length
