"""Label Studio: tasks that hold annotations, or the flat CSV and JSON-MIN forms."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import replace
from typing import Any

from rejudge._io.exports.labelling.responses import (
    Response,
    Responses,
    read_responses,
    response_tables,
)
from rejudge._io.exports.labelling.values import Value, codes, is_free_text, names_in
from rejudge._io.exports.records import LeftOut, Record, decoded, is_true
from rejudge._io.files.json_records import Records
from rejudge._io.request import Request
from rejudge._io.table import Table
from rejudge._runtime.errors import InputError, counted, listed, quoted

_FLAT_KEYS = {"annotator", "annotation_id", "id"}
_FLAT_BOOKKEEPING = {*_FLAT_KEYS, "created_at", "updated_at", "lead_time", "agreement"}
_PLACES = {"start", "x", "points", "rle", "sequence", "ranges"}


def recognises(keys: Set[str]) -> bool:
    """Older releases call annotations completions."""
    return ("data" in keys and bool({"annotations", "completions"} & keys)) or keys >= _FLAT_KEYS


def read(records: Records, request: Request) -> Responses:
    """It saves nothing for a control in which nothing was ticked."""
    is_flat = set(records.keys()) >= _FLAT_KEYS
    responses = _Flat(records, request).responses if is_flat else _responses
    found = read_responses(records, records.objects, responses, request, absent="none", unite=True)
    if "file" not in request.columns.values():
        return found
    named = [(n, replace(one, extra={"file": records.stem, **one.extra})) for n, one in found.found]
    return replace(found, found=named)


def finish(files: Sequence[Responses], request: Request) -> list[Table]:
    """A ranker that was never touched is saved in the order shown, which may be no opinion."""
    if len(files) > 1:
        files = _with_people_apart(_without_copies(files), request)
    tables = []
    for table in response_tables(files, request):
        untouched = 0
        if {"ranking", "shown"} <= table.columns.keys():
            pairs = zip(table.columns["ranking"], table.columns["shown"], strict=True)
            untouched = sum(
                len(order := json.loads(shown)) > 2 and json.loads(ranking) == [[x] for x in order]
                for ranking, shown in pairs
                if shown is not None
            )
        warning = (
            f"In {table.name}, {counted(untouched, 'ranking')} kept the order shown. Label Studio"
            " saves an untouched ranker that way, so check that the judges meant it."
        )
        tables.append(table.warning(warning) if untouched else table)
    return tables


def _without_copies(files: Sequence[Responses]) -> list[Responses]:
    """Two exports of one project overlap. The later file has any edits."""
    seen: set[tuple[str, ...]] = set()
    kept = []
    for file in reversed(files):
        keys = [
            (str(one.extra["annotation_id"]), str(one.subject), str(one.judge), str(one.time))
            for _, one in file.found
        ]
        found = [
            (number, one)
            for (number, one), key in zip(file.found, keys, strict=True)
            if key not in seen or one.time is None
        ]
        copies = Counter({"repeated annotation": len(file.found) - len(found)})
        kept.append(replace(file, found=found, left_out=file.left_out + copies))
        seen.update(keys)
    return kept[::-1]


def _with_people_apart(files: Sequence[Responses], request: Request) -> Sequence[Responses]:
    """Users are numbered by installation. Two annotations with one id come from two of them."""
    people = [{str(one.judge) for _, one in file.found} for file in files]
    shared = [
        who for who, count in Counter(x for ones in people for x in ones).items() if count > 1
    ]
    if "judge" in request.columns or not any(map(str.isdigit, shared)):
        return files
    ids = Counter(
        key for file in files for key in {str(one.extra["annotation_id"]) for _, one in file.found}
    )
    if any(count > 1 for key, count in ids.items() if key != "None"):
        return [_named_by_file(file, len(ones)) for file, ones in zip(files, people, strict=True)]
    shown = Counter(
        content for file in files for content in {str(one.content) for _, one in file.found}
    )
    if len(set().union(*people)) == 1 and max(shown.values()) > 1:
        raise InputError(
            f"{listed(file.place.name for file in files)} are all by user {quoted(shared[0])}, who"
            " is the first user of any installation. Give --column judge=file if each file is"
            " another person's, or --column judge=annotator if one person did them all."
        )
    return files


def _named_by_file(file: Responses, people: int) -> Responses:
    stem = file.place.stem
    found = [
        (number, replace(one, judge=stem if people == 1 else f"{stem} {one.judge}"))
        for number, one in file.found
    ]
    note = "Named the judges by file, since the files come from different installations."
    return replace(file, found=found, place=file.place.noting(note))


def _responses(task: Record, number: int, left_out: LeftOut) -> Iterator[Response]:
    left_out["prediction"] += len(task.get("predictions") or ())
    left_out["draft"] += len(task.get("drafts") or ())
    data, subject = task.get("data") or {}, task.get("id", number)
    for annotation in task.get("annotations") or task.get("completions") or ():
        if is_true(annotation.get("was_cancelled")) or is_true(annotation.get("skipped")):
            left_out["skip"] += 1
            continue
        values: dict[str, Value] = {}
        for result in annotation["result"] or ():
            if (
                value := _value(result.get("value") or {}, data, result.get("to_name"))
            ) is not None:
                name = str(result["from_name"])
                values[name] = _added(values.get(name), value)
        judge = _person(annotation.get("completed_by"))
        ids = {"id": subject, "annotation_id": annotation.get("id"), "annotator": judge}
        yield Response(
            subject,
            judge,
            values,
            annotation.get("created_at"),
            annotation.get("lead_time"),
            is_true(annotation.get("ground_truth")),
            {**ids, "completed_by": judge, "project": task.get("project"), **data},
            data,
        )


def _added(earlier: Value | None, value: Value) -> Value:
    """Choices made for each region of a document add up."""
    if earlier is None or value.form not in ("codes", "number"):
        return value
    return replace(value, groups=[list(dict.fromkeys(earlier.names + value.names))])


def _person(who: Any) -> object:
    return who.get("id", who.get("email")) if isinstance(who, Mapping) else who


def _value(value: Record, data: Record, to_name: object = None) -> Value | None:
    for key in {"choices", "taxonomy"} & value.keys():
        return codes(*map(_choice, _listed(value[key])))
    for key in {"rating", "number"} & value.keys():
        return None if value[key] is None else Value("number", [names_in([value[key]])])
    if "ranker" in value:
        return _ranker(value["ranker"], data)
    if value.get("selected") in ("left", "right"):
        sides = [name.strip() for name in str(to_name).split(",")]
        sides = sides if len(set(sides)) == len(sides) == 2 else ["left", "right"]
        order = sides if value["selected"] == "left" else sides[::-1]
        return Value("ranking", [[name] for name in order], sides)
    if _PLACES & value.keys():
        return Value("spans")
    return Value("text") if "text" in value else None


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _choice(path: Any) -> str:
    """One leaf's name can stand under two parents, so a code is its whole path."""
    return " > ".join(names_in(_listed(path)))


def _ranker(buckets: Record, data: Record) -> Value | None:
    """`_` holds the items that were not dragged into a bucket. Several buckets are no ranking."""
    named = [names_in(items) for name, items in buckets.items() if name != "_"]
    if len(named) != 1:
        return None
    offered = {*named[0], *names_in(buckets.get("_", []))}
    for entries in data.values():
        if isinstance(entries, list) and all(isinstance(entry, Mapping) for entry in entries):
            shown = [str(entry.get("id")) for entry in entries]
            if offered <= set(shown):
                return Value("ranking", [[item] for item in named[0]], shown)
    return Value("ranking", [[item] for item in named[0]])


class _Flat:
    """The flat forms mix a task's data with its answers, and do not say which control gave what."""

    def __init__(self, records: Records, request: Request) -> None:
        keys = [key for key in records.keys() if key not in _FLAT_BOOKKEEPING]  # noqa: SIM118
        done = [row for row in records.objects if row.get("annotation_id") is not None]
        cells = {key: [decoded(row.get(key)) for row in done] for key in keys}
        has_regions = any(_is_spans(cell) for column in cells.values() for cell in column)
        self._paths = {key for key in keys if _are_paths(cells[key], has_regions=has_regions)}
        # A task that nobody annotated has only its data, and only answers differ within a task.
        undone = [row for row in records.objects if row.get("annotation_id") is None]
        data = {key for row in undone for key in keys if row.get(key) not in (None, "")}
        tasks = [str(row.get("id")) for row in done]
        varying = [
            key
            for key in keys
            if len(set(zip(tasks, map(str, cells[key]), strict=True))) > len(set(tasks))
        ]
        remarks = [key for key in varying if _is_remark(cells[key])]
        answers = [key for key in varying if key not in remarks]
        others = [key for key in keys if key not in data and key not in remarks]
        is_named = request.fields or {"code", "rating", "ranking"} & request.columns.keys()
        self._fields = keys if is_named else answers or others or keys
        self._shown = [key for key in keys if key in data]
        self._shown = self._shown or [
            key for key in keys if key not in varying and _is_remark(_firsts(tasks, cells[key]))
        ]

    def responses(self, row: Record, _: int, left_out: LeftOut) -> Iterator[Response]:
        if row.get("annotation_id") is None:
            left_out["unanswered task"] += 1
            return
        values = {
            key: value for key in self._fields if (value := self._value(key, row)) is not None
        }
        judge, time, seconds = (
            _person(row["annotator"]),
            row.get("created_at"),
            row.get("lead_time"),
        )
        content = {key: row.get(key) for key in self._shown}
        yield Response(row["id"], judge, values, time, seconds, extra=row, content=content)

    def _value(self, key: str, row: Record) -> Value | None:
        cell = decoded(row.get(key))
        if cell is None or cell == "":
            return None
        if key in self._paths and _is_names(cell):
            return codes(_choice(cell))
        value = None
        for result in _listed(cell):
            one = _value(result if isinstance(result, Mapping) else {"choices": [result]}, row)
            value = value if one is None else _added(value, one)
        return value


def _is_names(cell: object) -> bool:
    return isinstance(cell, list) and bool(cell) and all(isinstance(one, str) for one in cell)


def _is_spans(cell: object) -> bool:
    return any(isinstance(one, Mapping) and _PLACES & one.keys() for one in _listed(cell))


def _is_remark(cells: Sequence[Any]) -> bool:
    texts = [cell for cell in cells if cell not in (None, "")]
    return all(isinstance(text, str) for text in texts) and is_free_text(list(map(codes, texts)))


def _firsts(tasks: Sequence[str], cells: Sequence[Any]) -> list[Any]:
    return list(dict(zip(tasks, cells, strict=True)).values())


def _are_paths(cells: Sequence[Any], *, has_regions: bool) -> bool:
    """A list of names is one nested choice, or a choice for each of several regions."""
    chosen = [
        one for cell in cells if isinstance(cell, Mapping) for one in _listed(cell.get("choices"))
    ]
    if any(isinstance(one, list) for one in chosen):
        return True
    lists = [cell for cell in cells if _is_names(cell)]
    tops = {cell for cell in cells if isinstance(cell, str)} | {names[0] for names in lists}
    return not has_regions and not any(name in tops for names in lists for name in names[1:])
