"""AlpacaEval's annotations.json: a record for each instruction, with a preference from 1 to 2."""

from collections.abc import Iterator, Set
from functools import partial

from rejudge._io.exports.evaluations.verdicts import FAILED, Pair, Score, Verdicts, read_verdicts
from rejudge._io.exports.records import LeftOut, Record
from rejudge._io.files.json_records import Records
from rejudge._io.request import Request

_DRAW = 1.5


def recognises(keys: Set[str]) -> bool:
    """The first output is the baseline's."""
    return {"instruction", "output_1", "output_2", "preference"} <= keys


def read(records: Records, request: Request) -> Verdicts:
    """As a rating, the preference is the chance of beating the baseline: the win rate."""
    is_rating = request.kind == "ratings"
    verdicts = partial(_verdicts, stem=records.stem, is_rating=is_rating)
    found = read_verdicts(records, verdicts, request)
    if is_rating:
        return found.noting("A rating is the judge's probability that it beats the baseline.")
    return found.noting("A preference counts for the side that it leans to, however slightly.")


def _verdicts(
    record: Record, left_out: LeftOut, *, stem: str, is_rating: bool
) -> Iterator[Pair | Score]:
    # Older releases write 0 for a draw.
    preference = float("nan" if record["preference"] is None else record["preference"]) or _DRAW
    if not 1 <= preference <= 2:
        left_out[FAILED] += 1
        return
    prompt = "\n\n".join(filter(None, [record["instruction"], record.get("input")]))
    judge = record.get("annotator") or "annotator"
    model = str(record.get("generator_2") or record.get("generator") or stem)
    first, second = (len(str(record[key] or "")) for key in ("output_1", "output_2"))
    if is_rating:
        yield Score(prompt, judge, model, preference - 1, second, record)
        return
    # The outputs are shuffled for the judge, and the file does not say how.
    systems = (str(record.get("generator_1") or "baseline"), model)
    winner = None if preference == _DRAW else 1 if preference > _DRAW else 0
    yield Pair(prompt, judge, systems, winner, (first, second), record, is_as_shown=False)
