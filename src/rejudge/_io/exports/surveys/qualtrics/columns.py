"""What each column of a Qualtrics export is, and which columns make one question."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Literal

from rejudge._io.cells.text import as_text
from rejudge._io.exports.surveys.cells import all_match
from rejudge._io.headers import header_key
from rejudge._io.table import Field, Table

_IMPORT_ID = re.compile(r"""\{\s*["']ImportId["']\s*:\s*["'](.*?)["']""")
_QUESTION_ID = re.compile(r"(?:(?P<loop>x?\d+)_)?(?P<id>QID\d+(?:#\d+)?)(?P<rest>.*)")
_HEADER = re.compile(
    r"(?:(?P<loop>x?\d+)_(?=\D))?(?P<name>.+?)(?:_(?P<choice>x*-?\d+))?(?:\((?P<old>\d+)\))?"
)
_COPY = re.compile(r" \(\d+\)$")
_GROUPED = re.compile(r"(?P<name>.+_\d+)_x*\d+_(?:RANK|Rank)")
_EXTRA = re.compile(
    r".*_(?:\d+_TEXT|DO(?:_.*)?|GROUP(?:_x*\d+)?|Group|First Click|Last Click|Page Submit"
    r"|Click Count|Browser|Version|Operating System|Resolution|NPS_GROUP)(?:\(\d+\))?|DO-.*"
)
_EXTRA_ID = re.compile(
    r"_(?:.+_TEXT|TEXT_.+|DO|.*GROUP|\w+_CLICK|PAGE_SUBMIT|CLICK_COUNT|FILE_\w+)"
)
_BOOKKEEPING = re.compile(
    "(?:start|end|recorded|lastmodified)date|status|ipaddress|progress|durationinseconds|finished"
    "|responseid|responseset|recipient.*|external(?:data)?reference|location(?:l.*itude|accuracy)"
    r"|distributionchannel|userlanguage|q(?:recaptcha|relevantid|url).*|sc\d+"
)
# The names of our columns in the oldest files, and their import ids.
_OLD_NAMES = {"responseid": "V1", "status": "V7", "startdate": "V8", "enddate": "V9"}
_IDS = {"responseid": "recordid", "durationinseconds": "duration"}


@dataclass(frozen=True)
class QualtricsQuestion:
    """`ticks` are a choice's boxes; `group` is one group of a pick, group and rank question."""

    field: Field
    wording: tuple[str, ...]
    form: Literal["ticks", "group"] | None = None


def recognises(table: Table) -> bool:
    """By its import ids, by a row of wording, or by its ids if those rows were taken out."""
    if _row_of_ids(table) is not None or _has_wording(table):
        return True
    own = [header for header in table.columns if _BOOKKEEPING.fullmatch(header_key(header))]
    ids = next((header for header in own if header_key(header) == "responseid"), None)
    if ids is None or len(own) < 3:
        return False
    return all_match(table, ids, r"^R_\w+$") and bool(table.columns[ids].is_unique().all())


class Columns:
    """The header rows of one export."""

    def __init__(self, table: Table) -> None:
        at = _row_of_ids(table)
        has_wording = at == 1 or (at is None and _has_wording(table))
        self.header_rows = at + 1 if at is not None else int(has_wording)
        self._wording = _row(table, 0) if has_wording else {}
        self._cells = {} if at is None else _row(table, at)
        self._ids = {h: found[1] for h, c in self._cells.items() if (found := _IMPORT_ID.match(c))}
        self._headers = list(table.columns)
        self._timers = [header for header in self._headers if header.endswith("_Page Submit")]
        self._is_oldest = self._headers[0] == "V1"
        is_legacy = self._is_oldest or "responseset" in map(header_key, self._headers)
        self._dash = "-" if is_legacy else " - "

    def is_choice(self, header: str) -> bool:
        """Whether its import id shows that a column's answers were chosen, and not typed."""
        parts = _QUESTION_ID.fullmatch(self._ids.get(header, ""))
        return parts is not None and "TEXT" not in parts["rest"]

    def own(self, name: str) -> str | None:
        """The header of one of Qualtrics's own columns, whatever the language."""
        keys = {name, _IDS.get(name, name)}
        for names in (self._ids, {header: header for header in self._headers}):
            if found := next((h for h, key in names.items() if header_key(key) in keys), None):
                return found
        worded = next((h for h, text in self._wording.items() if header_key(text) == name), None)
        old = _OLD_NAMES.get(name) if self._is_oldest else None
        return worded or (old if old in self._headers else None)

    def questions(self) -> list[QualtricsQuestion]:
        """`2_Q1_5` is choice 5 of question Q1, in the loop's second pass."""
        grouped: dict[str, dict[str | None, list[str]]] = {}
        has_ids = any(map(_QUESTION_ID.fullmatch, self._ids.values()))
        for header in self._headers:
            place = self._place_by_id(header) if has_ids else self._place_by_name(header)
            if place is not None:
                grouped.setdefault(place[0], {}).setdefault(place[1], []).append(header)
        found: list[QualtricsQuestion] = []
        taken: set[str] = set()
        for key, passes in grouped.items():
            name = _name(key, *next(iter(passes.items()))) if has_ids else key
            # Nothing stops two questions from having one name.
            name = f"{name} ({key})" if name in taken else name
            taken.add(name)
            found += self._passes(name, passes)
        return found

    def _place_by_id(self, header: str) -> tuple[str, str | None] | None:
        """An import id stays the same when a question or its choices are renamed."""
        parts = _QUESTION_ID.fullmatch(self._ids.get(header, ""))
        if parts is None or _EXTRA_ID.fullmatch(parts["rest"]) or _EXTRA.fullmatch(header):
            return None
        # A grid of boxes, or of groups, is a question for each row.
        row = re.fullmatch(r"([_-]G?x*\d+)[_-]x*\d+(?:_RANK)?", parts["rest"])
        return parts["id"] + (row[1] if row else ""), parts["loop"]

    def _place_by_name(self, header: str) -> tuple[str, str | None] | None:
        is_own = self._is_oldest and re.fullmatch(r"V\d+", header)
        if is_own or _EXTRA.fullmatch(header) or _BOOKKEEPING.fullmatch(header_key(header)):
            return None
        copy = "".join(_COPY.findall(header))
        parts = _HEADER.fullmatch(_in_group(header.removesuffix(copy)))
        return parts and (parts["name"] + copy, parts["loop"] or parts["old"])

    def _passes(
        self, name: str, passes: Mapping[str | None, list[str]]
    ) -> Iterable[QualtricsQuestion]:
        texts = {loop: list(map(self._segments, headers)) for loop, headers in passes.items()}
        stems = {loop: _stem(segments) for loop, segments in texts.items()}
        subjects = _subjects(stems, self._dash)
        for loop, headers in passes.items():
            labels = [_plain(self._dash.join(text[len(stems[loop]) :])) for text in texts[loop]]
            if len(set(labels) - {""}) < len(headers):
                labels = headers
            timers = [h for h in self._timers if loop and h.startswith(f"{loop}_")]
            field = Field(
                name,
                dict(zip(headers, labels, strict=True)),
                subjects[loop],
                seconds=timers[0] if len(timers) == 1 else None,
            )
            yield QualtricsQuestion(field, tuple(stems[loop]), self._form(headers[0]))

    def _segments(self, header: str) -> list[str]:
        segments = self._wording.get(header, header).split(self._dash)
        return segments[:-1] if _GROUPED.fullmatch(header) and len(segments) > 2 else segments

    def _form(self, header: str) -> Literal["ticks", "group"] | None:
        if _GROUPED.fullmatch(header):
            return "group"
        return "ticks" if "choiceId" in self._cells.get(header, "") else None


def _row(table: Table, index: int) -> dict[str, str]:
    cells = {header: as_text(column.slice(index, 1))[0] for header, column in table.columns.items()}
    return {header: cell.strip() for header, cell in cells.items() if cell}


def _row_of_ids(table: Table) -> int | None:
    for index in range(min(2, table.height)):
        first = list(table.columns.values())[:3]
        if any(_IMPORT_ID.match(str(cells[index])) for cells in first):
            return index
    return None


def _has_wording(table: Table) -> bool:
    """Whether words stand where its own columns should hold a response's id or date."""
    keys = {header_key(header): header for header in reversed(list(table.columns))}
    own = [keys[key] for key in ("responseid", "startdate", "enddate") if key in keys]
    if not table.height or not (own or "v1" in keys):
        return False
    first = {header: str(table.columns[header][0]) for header in own or [keys["v1"]]}
    if {"responseid", "startdate"} & set(map(header_key, first.values())):
        return True
    ids = keys.get("responseid") or keys.get("v1")
    is_word = not any(re.search(r"\d|^R_|^None$", cell) for cell in first.values())
    return (
        is_word and ids is not None and table.height > 1 and str(table.columns[ids][1])[:2] == "R_"
    )


def _in_group(header: str) -> str:
    """`Q1_0_3_RANK` is item 3 of the group `Q1_0`."""
    return header.rpartition("_")[0] if _GROUPED.fullmatch(header) else header


def _name(key: str, loop: str | None, headers: Sequence[str]) -> str:
    """What the columns' names share, or else the question's id."""
    names = [_in_group(_COPY.sub("", header)).removeprefix(f"{loop}_") for header in headers]
    if len(names) == 1:
        return names[0]
    shared = "".join(_shared_start(list(map(list, names))))
    return (shared.rpartition("_")[0] or shared).rstrip("_ .-") or key


def _plain(label: str) -> str:
    """A choice keeps the markup with which it was shown."""
    return re.sub(r"</?(?:b|i|u|em|strong|span|div|p|br|font)\b[^>]*>", "", label).strip()


def _shared_start(texts: Sequence[list[str]]) -> list[str]:
    alike = takewhile(lambda segments: len(set(segments)) == 1, zip(*texts, strict=False))
    return [segments[0] for segments in alike]


def _stem(texts: Sequence[list[str]]) -> list[str]:
    """The wording that a question's columns share. What follows it names the choice."""
    shared = _shared_start(texts)
    return shared if len(texts) == 1 else shared[: min(map(len, texts)) - 1]


def _subjects(stems: Mapping[str | None, list[str]], dash: str) -> dict[str | None, str | None]:
    """What each pass of a loop was about: the part of the wording that changes between them."""
    texts = list(stems.values())
    before = len(_shared_start(texts)) if len(texts) > 1 else 0
    after = len(_shared_start([text[::-1] for text in texts]))
    subjects = {
        loop: dash.join(text[before : len(text) - after] if len(texts) > 1 else text[:1]).strip()
        for loop, text in stems.items()
    }
    are_distinct = len(set(subjects.values()) - {""}) == len(subjects)
    return {loop: subjects[loop] if loop and are_distinct else loop for loop in stems}
