"""From an evaluation's verdicts to tables of pairs or of ratings."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from rejudge._io.exports.records import (
    LeftOut,
    Record,
    blank_table,
    chosen_fields,
    each_record,
    filled,
    wanted_cells,
    wanted_only,
)
from rejudge._io.files.json_records import Records
from rejudge._io.request import OtherKindError, Request
from rejudge._io.table import Table
from rejudge._runtime.errors import InputError, listed

FAILED = "failed verdict"


@dataclass(frozen=True)
class Pair:
    """A verdict on two systems' answers. `winner` is 0, 1, or None for a tie.

    With `is_as_shown`, the judge saw them in this order.
    """

    prompt: object
    judge: object
    systems: tuple[str, str]
    winner: int | None
    lengths: tuple[int | None, int | None]
    extra: Record
    is_as_shown: bool = True


@dataclass(frozen=True)
class Score:
    """A number for one system's answer. `key` is the same for copies of it in several files."""

    prompt: object
    judge: object
    system: str
    score: object
    length: int | None
    extra: Record
    variable: str = "score"
    key: object = None


@dataclass(frozen=True)
class Verdicts:
    """One file's verdicts, each with its row's number in `place`."""

    place: Table
    found: Sequence[tuple[int, Any]]
    left_out: LeftOut = field(default_factory=Counter)

    def noting(self, *notes: str) -> "Verdicts":
        """With more notes."""
        return replace(self, place=self.place.noting(*notes))

    def renamed(self, change: Callable[[Any], Any]) -> "Verdicts":
        """With each verdict changed."""
        return replace(self, found=[(number, change(one)) for number, one in self.found])


def read_verdicts(
    records: Records, read: Callable[[Record, LeftOut], Iterable[Pair | Score]], request: Request
) -> Verdicts:
    """`read` gives a record's verdicts, and counts what it leaves out."""
    place, left_out = blank_table(records), LeftOut()
    found = each_record(place, records.objects, lambda record, _: read(record, left_out))
    return Verdicts(*wanted_only(place, found, request), left_out)


def verdict_tables(files: Sequence[Verdicts], request: Request) -> list[Table]:
    """Scores are ratings, though `rank` can order the systems by them."""
    forms = {type(one) for file in files for _, one in file.found}
    where = files[0].place.name
    if len(forms) > 1:
        names = listed(file.place.name for file in files)
        raise InputError(f"{names}: scores are mixed with verdicts on pairs. Analyse them apart.")
    if Pair in forms:
        if request.kind != "rankings":
            raise OtherKindError.holding(where, "rankings")
        if request.fields:
            raise InputError(f"{where} has one verdict for each pair. Leave out --field.")
        return [_pairs(file, request) for file in files]
    # A ranking needs its systems in one file. Where the kind is still being found, it is ratings.
    can_rank = request.most_rows is None and all(
        len({one.system for _, one in file.found}) > 1 for file in files
    )
    if forms and (request.kind == "codings" or (request.kind == "rankings" and not can_rank)):
        raise OtherKindError.holding(where, "ratings")
    return _scores(files, request)


def quoted_length(prompt: object, side: str) -> int | None:
    """The characters in the last answer of assistant A or B, as the judge's prompt quotes it."""
    text, name = prompt if isinstance(prompt, str) else "", f"Assistant {side}".strip()
    for start, end in (
        (f"[The Start of {name}'s Answer]\n", f"\n[The End of {name}'s Answer]"),
        (f"<|The Start of {name}'s Answer|>\n", f"\n<|The End of {name}'s Answer|>"),
        (f"### {name}:\n", f"\n\n<|The End of {name}'s Conversation with User|>"),
    ):
        before, has_end, _ = text.rpartition(end)
        _, has_start, answer = before.rpartition(start)
        if has_start and has_end:
            return len(answer)
    return None


def _pairs(file: Verdicts, request: Request) -> Table:
    rows, left_out = [], Counter(file.left_out)
    for number, pair in file.found:
        if pair.systems[0] == pair.systems[1]:
            left_out["self-comparison"] += 1
            continue
        if pair.is_as_shown:
            sides = ["left", "right"]
            row = {"label": "tie" if pair.winner is None else sides[pair.winner]}
        else:
            sides = ["loser", "winner"] if pair.winner == 1 else ["winner", "loser"]
            row = {"tie": str(int(pair.winner is None))}
        row |= {"question": pair.prompt, "judge": pair.judge}
        for side, system, length in zip(sides, pair.systems, pair.lengths, strict=True):
            row |= {side: system, f"{side}_length": length}
        rows.append((number, _with_wanted(row, pair.extra, request)))
    return replace(filled(file.place, rows, left_out), layout="pairs")


def _scores(files: Sequence[Verdicts], request: Request) -> list[Table]:
    where = files[0].place.name
    names = list(dict.fromkeys(one.variable for file in files for _, one in file.found))
    variables = chosen_fields(where, names, request.fields, "scores") if names else []
    variables = variables or names
    is_ranking = request.kind == "rankings"
    if is_ranking and len(variables) > 1:
        raise InputError(
            f"{where} has several scores: {listed(variables, most=12)}. Choose one with --field."
        )
    headers = ("question", "item", "score") if is_ranking else ("document", "system", "rating")
    tables, repeats, seen = [], Counter[tuple[str, ...]](), set()
    for file in files:
        rows, left_out = [], Counter(file.left_out)
        for number, one in file.found:
            if one.variable not in variables:
                continue
            identity = (str(one.key), one.variable, str(one.judge))
            if one.key is not None and identity in seen:
                left_out["repeated score"] += 1
                continue
            seen.add(identity)
            row = dict(zip(headers, (one.prompt, one.system, one.score), strict=True))
            row |= {"judge": one.judge, "variable": one.variable if len(variables) > 1 else None}
            row = _with_wanted(row, one.extra, request)
            about = [*headers[:2], "judge", "variable", *request.columns.values()]
            repeats[key := tuple(str(row.get(header)) for header in about)] += 1
            rows.append((number, row | {"repeat": repeats[key], "length": one.length}))
        table = replace(filled(file.place, rows, left_out), layout="long", unseen=True)
        if any(row["repeat"] > 1 for _, row in rows):
            table = table.noting("Further scores of one system on one prompt were read as repeats.")
        tables.append(table)
    return tables


def _with_wanted(row: Record, extra: Record, request: Request) -> dict[str, Any]:
    """A role that `--column` gives to one of the record's own values is no longer ours."""
    wanted = wanted_cells(extra, request)
    taken = {role for role, header in request.columns.items() if header in wanted}
    return wanted | {header: cell for header, cell in row.items() if header not in taken}
