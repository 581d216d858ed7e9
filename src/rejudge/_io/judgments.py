"""From a source to tidy judgments, a file at a time."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from rejudge._data.origin import Origin
from rejudge._io.exports.recognise import judgments_table
from rejudge._io.files.frames import frame_table
from rejudge._io.files.json_records import Records
from rejudge._io.files.sources import Content, Input, in_sentence
from rejudge._io.files.text import Text
from rejudge._io.files.workbook import Workbook
from rejudge._io.headers import find_header, is_known, names_role
from rejudge._io.layouts.codings import tidy_codings
from rejudge._io.layouts.rankings import tidy_rankings
from rejudge._io.request import LAYOUTS, Kind, OtherKindError, Request
from rejudge._io.sheets import read_sheet
from rejudge._io.study_database import StudyAnswers
from rejudge._io.table import Table
from rejudge._io.tidy import Tidy
from rejudge._runtime.errors import InputError, check_choice, counted, quoted

_CONTEXT = ("judge", "repeat", "seconds", "date", "time")
_ROLES: dict[Kind, tuple[str, ...]] = {
    "rankings": (
        *("question", "item", "rank", "score", "ranking", "shown", *_CONTEXT),
        *("winner", "loser", "tie", "left", "right", "label"),
    ),
    "codings": ("document", "code", "reviews", "batch", "gold", *_CONTEXT),
}
# `--column` also serves the tables that go with the judgments.
_SIDE_ROLES = ("query", "mode", "minutes", "missed_per_search", "false_per_search")
_TRUTH_SHEETS = ("truth", "gold", "ground truth", "answer key")
_RESULT_SHEETS: dict[Kind, str] = {"rankings": "consensus", "codings": "merged"}
_MOST_FILES_NOTED = 3


def read_judgments(inputs: Sequence[Input], request: Request) -> list[Tidy]:
    """Every option must apply to some file, unless these are a truth, which only borrows them."""
    if not request.is_truth:
        for role in request.columns:
            if role not in _SIDE_ROLES:
                check_choice("column", role, _ROLES[request.kind])
        if request.layout is not None:
            check_choice("layout", request.layout, LAYOUTS[request.kind])
    request = replace(request, several=len(inputs) > 1)
    return [_read_content(one.open(request.encoding), one, request) for one in inputs]


def origin_of(inputs: Sequence[Input], parts: Sequence[Tidy], summary: str) -> Origin:
    """What was read, in a sentence that ends in `summary`, and then each file's own notes."""
    forms = dict.fromkeys(f"{part.format}; layout: {part.layout}" for part in parts)
    names = [part.name for part in parts]
    what = ", ".join(names) if len(names) <= _MOST_FILES_NOTED else counted(len(names), "file")
    notes = [f"Read {in_sentence(what)} ({' and '.join(forms)}): {summary}."]
    if len(parts) > 1 and any("judge" not in part.head for part in parts):
        notes.append("Took a file's name as the judge where no column says.")
    where: dict[str, list[str]] = {}
    for part in parts:
        for note in part.notes:
            where.setdefault(note, []).append(part.name)
    for note, found in where.items():
        prefix = found[0] if len(found) == 1 else f"In each of {len(found):,} files"
        notes.append(note if len(parts) == 1 else f"{prefix}: {note}")
    warnings = dict.fromkeys(warning for part in parts for warning in part.warnings)
    return Origin(
        tuple(path for one in inputs for path in one.paths), tuple(notes), tuple(warnings)
    )


def _read_content(content: Content, source: Input, request: Request) -> Tidy:
    read = partial(_read_truth if request.is_truth else _read_table, request=request)
    if isinstance(content, StudyAnswers):
        return read(_study_table(content, source, request.kind))
    if isinstance(content, Workbook):
        named, usual = request.sheet, [request.kind, _RESULT_SHEETS[request.kind]]
        if request.is_truth:
            named, usual = None, [*_TRUTH_SHEETS, usual[1], named or ""]
        return read_sheet(content, read, named=named, usual=usual)
    if request.sheet is not None and not request.is_truth and not request.several:
        raise InputError(f"{source.name} is not a workbook. Leave out --sheet.")
    return read(content)


def _read_truth(content: Table | Text | Records, request: Request) -> Tidy:
    """The options describe the judgments. A truth that they do not fit is read without them."""
    bare = replace(request, layout=None, fields=(), separator=None)
    if request.layout or request.fields or request.separator:
        try:
            return _read_table(content, request)
        except InputError as refusal:
            try:
                return _read_table(content, bare)
            except InputError:
                raise refusal from None
    return _read_table(content, bare)


def _read_table(content: Table | Text | Records, request: Request) -> Tidy:
    table = judgments_table(content, request)
    # A lone row may be a ranking with no header.
    may_be_headless = request.kind == "rankings" and table.header and not table.notes
    if not table.height and not (may_be_headless and not any(map(is_known, table.header))):
        remedy = " ".join(table.notes) or "Add rows below the header."
        raise InputError(f"{table.name} holds no {request.kind}. {remedy}")
    if request.most_rows is not None:
        table = table.take(np.arange(table.height) < request.most_rows)
    request = _fitted(table, request)
    has_gold = table.gold is not None and bool(table.gold.any())
    read = tidy_rankings if request.kind == "rankings" else tidy_codings
    tidy = read(_gold_or_rest(table, request) if has_gold else table, request)
    if not tidy.head.height:
        raise InputError(f"{table.name} holds no {request.kind}: every answer is empty.")
    if request.is_truth:
        return tidy
    if request.separator and "list" not in tidy.layout and tidy.layout != "judges":
        raise InputError(
            f"{table.name} has the layout {tidy.layout}, in which no cell is a list. Leave out"
            " --separator; the one between columns is found without it."
        )
    if not (has_gold or tidy.has_gold):
        return tidy
    note = "To score against its gold answers, give the same file as --truth."
    return replace(tidy, has_gold=True, notes=(*tidy.notes, note))


def _gold_or_rest(table: Table, request: Request) -> Table:
    assert table.gold is not None
    if request.is_truth:
        gold = table.take(table.gold)
        columns = {header: cells for header, cells in gold.columns.items() if header != "judge"}
        return replace(gold, columns=columns, notes=(), warnings=())
    if table.gold.all():
        raise InputError(f"{table.name} holds only gold answers. Give it as --truth.")
    return table.without(table.gold, "gold answer")


def _fitted(table: Table, request: Request) -> Request:
    """The request with only the columns that this table has.

    One of several files may lack a column, if it has the usual header for that role instead.
    """
    columns = {}
    for role, header in request.columns.items():
        has_usual = request.several and any(names_role(other, role) for other in table.columns)
        if find_header(table.columns, header) is not None:
            columns[role] = header
        elif not (request.is_truth or has_usual or role in _SIDE_ROLES):
            raise table.refusal(f"it has no column {quoted(header)}. Correct --column {role}.")
    return replace(request, columns=columns, fields=() if table.is_field_chosen else request.fields)


def _study_table(study: StudyAnswers, source: Input, kind: Kind) -> Table:
    if study.kind != kind:
        raise OtherKindError.holding(source.name, study.kind)
    if study.frame.is_empty():
        raise InputError(
            f"{source.name} holds no answers yet. Try again once a judge has given one."
        )
    table = frame_table(study.frame, name=source.name, stem=source.stem)
    offered = () if study.codebook is None else tuple(study.codebook)
    return replace(
        table, format="study database", layout="long", notes=study.notes, offered=offered
    )
