"""From a source to tidy judgments, a file at a time, by the reader of their kind."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Generic, Protocol, TypeVar, cast

import polars as pl

from rejudge._data.origin import Origin
from rejudge._io.edges import without_summaries
from rejudge._io.exports.evaluations.inspect_ai import archive_records
from rejudge._io.exports.recognise import judgments_tables
from rejudge._io.files.delimited import read_delimited
from rejudge._io.files.frames import frame_table
from rejudge._io.files.json_records import Records
from rejudge._io.files.packed import Archive
from rejudge._io.files.sources import Content, Input, Source, in_sentence, inputs_of, members_of
from rejudge._io.files.text import Text
from rejudge._io.files.workbook import Workbook, read_sheet
from rejudge._io.headers import find_header, is_known, matching, names_role
from rejudge._io.request import Kind, OtherKindError, Request
from rejudge._io.study_answers import StudyAnswers
from rejudge._io.table import Table
from rejudge._io.tidy import Tidy
from rejudge._io.where import check_status, judgments_wanted, rows_wanted
from rejudge._runtime.errors import InputError, check_choice, counted, listed, quoted

# `--column` also serves the tables that go with the judgments.
_SIDE_ROLES = ("query", "mode", "minutes", "missed_per_search", "false_per_search")
_TRUTH_SHEETS = ("truth", "gold", "ground truth", "answer key")
_MOST_FILES_NOTED = 3
_Arrays = TypeVar("_Arrays")


@dataclass(frozen=True, eq=False, repr=False)
class Loaded(Generic[_Arrays]):
    """Judgments that were read once, and can be encoded again under other options."""

    _arrays: _Arrays
    _inputs: Sequence[Input]
    _parts: Sequence[Tidy]
    _request: Request


class _Judged(Protocol):
    @property
    def judges(self) -> pl.Series: ...

    @property
    def origin(self) -> Origin: ...


class Claim(IntEnum):
    """How strongly a table that can be read as some kind of judgment says that it is that kind."""

    ON_REQUEST = 0
    POSSIBLE = 1
    LIKELY = 2
    SHAPED = 3
    NAMED = 4
    CERTAIN = 5


@dataclass(frozen=True)
class Reader:
    """What a kind of judgment brings to reading.

    roles, layouts: the choices of `--column` and `--layout`.
    result_sheet: the sheet of our own workbook that can serve as a truth.
    """

    kind: Kind
    roles: tuple[str, ...]
    layouts: tuple[str, ...]
    result_sheet: str
    tidy: Callable[[Table, Request], Tidy]
    claim: Callable[[Sequence[Tidy], Request], Claim]


def read_parts(
    source: Source, reader: Reader, request: Request
) -> tuple[Sequence[Input], Sequence[Tidy], Request]:
    """A source's files, the judgments in each, and the request under which they were read."""
    if not isinstance(source, Loaded):
        inputs = inputs_of(source, "The truth" if request.is_truth else "The data")
        return inputs, read_judgments(inputs, reader, request), request
    if source._request.kind != request.kind:
        raise InputError(f"These are {source._request.kind}, where {request.kind} are needed.")
    if request.is_truth and any(part.has_gold for part in source._parts):
        request = replace(source._request, is_truth=True)
        return source._inputs, read_judgments(source._inputs, reader, request), request
    # Options that act once the table has been read can still be given.
    later = {name: value for name in ("keep", "sets", "names") if (value := getattr(request, name))}
    if request.where or request.missing:
        earlier = source._request
        later |= {
            "where": earlier.where + request.where,
            "missing": earlier.missing + request.missing,
        }
        request = replace(earlier, **later)
        return source._inputs, read_judgments(source._inputs, reader, request), request
    return (
        source._inputs,
        source._parts,
        replace(source._request, **later) if later else source._request,
    )


def read_judgments(inputs: Sequence[Input], reader: Reader, request: Request) -> list[Tidy]:
    """Every option must apply to some file, unless these are a truth, which only borrows them."""
    if not request.is_truth:
        for role in request.columns:
            if role not in _SIDE_ROLES:
                check_choice("column", role, reader.roles)
        if request.layout is not None:
            check_choice("layout", request.layout, reader.layouts)
        if request.sets and "code" not in reader.roles:
            raise InputError(f"--sets applies to codings, and not to {reader.kind}.")
        return _read(inputs, reader, request)
    # The options describe the judgments. A truth that they do not fit is read without them.
    bare = replace(request, layout=None, fields=(), separator=None, no_header=None)
    if not (request.layout or request.fields or request.separator or request.no_header):
        return _read(inputs, reader, bare)
    attempts = [replace(request, no_header=None), bare, request]
    for attempt in attempts[: 2 + bool(request.no_header)]:
        with suppress(InputError):
            return _read(inputs, reader, attempt)
    return _read(inputs, reader, request)


def check_apart(truth: _Judged, parts: Sequence[Tidy], judged: _Judged) -> None:
    """Judges who are scored against their own vote would look right, and "correct" nothing."""
    files = [{path.resolve() for path in one.origin.paths} for one in (truth, judged)]
    has_judges = any("judge" in part.head for part in parts)
    if has_judges and files[0] & files[1] and judged.judges.is_in(truth.judges.implode()).all():
        raise InputError(
            f"{parts[0].name} has no gold answers, so as --truth it would score the judges against"
            " their own vote. Name the column of right answers with --column gold=HEADER, or give"
            " them in a file of their own."
        )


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
        tuple(path for one in inputs for path in one.paths),
        tuple(notes),
        tuple(warnings),
        parts[0].about,
    )


def _read(inputs: Sequence[Input], reader: Reader, request: Request) -> list[Tidy]:
    """Bytes, then tables, then the rows that are wanted, then tidy judgments."""
    contents = [found for one in inputs for found in _contents(one, request)]
    request = replace(request, several=len(contents) > 1)
    # Exports are read together, since one file's ids may clash with another's.
    plain = [found for _, found in contents if isinstance(found, Table | Text | Records)]
    together = judgments_tables(plain, request) if len(plain) > 1 and not request.no_header else []
    exported = dict(zip(map(id, plain), map(without_summaries, together), strict=False))
    tables = [
        exported.get(id(found)) or _table(found, one, reader, request) for one, found in contents
    ]
    del contents, plain, together, exported
    idle = [table for table in tables if not table.height and request.several]
    if len(idle) < len(tables):
        tables = [table for table in tables if table.height or not idle]
    parts = [_tidy(table, reader, request) for table in tables]
    if idle:
        note = f"Left out {listed(table.stem for table in idle)}, with no answers."
        said = (f"{table.stem}: {line}" for table in idle for line in table.notes)
        parts[0] = replace(parts[0], notes=(*parts[0].notes, note, *said))
    if not any(part.head.height for part in parts):
        raise InputError(f"{parts[0].name} holds no {request.kind}: every answer is empty.")
    return parts


def _contents(one: Input, request: Request) -> list[tuple[Input, Content]]:
    """A zip of several files is those files, and so are the sheets that fit a pattern."""
    content = one.open(request.encoding)
    if isinstance(content, Workbook) and request.sheet and not request.is_truth:
        # No sheet's name can hold an asterisk.
        sheets = matching(content.sheets, request.sheet) if "*" in request.sheet else []
        if len(sheets) > 1:
            return [(one, replace(content.table(sheet), stem=sheet)) for sheet in sheets]
    if not isinstance(content, Archive):
        return [(one, content)]
    if (records := archive_records(content.data, content.name, content.stem)) is not None:
        return [(one, records)]
    return [(member, member.open(request.encoding)) for member in members_of(content)]


def _table(content: Content, source: Input, reader: Reader, request: Request) -> Table:
    if isinstance(content, StudyAnswers):
        return _study_table(content, source, request)
    if isinstance(content, Archive):
        raise InputError(f"{source.name} is a zip inside a zip. Unpack it.")
    if isinstance(content, Workbook):
        named, usual = request.sheet, [request.kind, reader.result_sheet]
        if request.is_truth:
            named, usual = None, [*_TRUTH_SHEETS, usual[1], named or ""]

        def readable(sheet: Table) -> Table:
            table = _exported(sheet, request)
            if len(content.sheets) > 1:
                _tidy(table, reader, request)
            return table

        return read_sheet(content, readable, named=named, usual=usual)
    if request.sheet is not None and not request.is_truth and not request.several:
        raise InputError(f"{source.name} is not a workbook. Leave out --sheet.")
    return _exported(content, request)


def _exported(content: Table | Text | Records, request: Request) -> Table:
    """An export with its traps dealt with, or any other table below its header."""
    if request.no_header and isinstance(content, Table | Text):
        table = read_delimited(content) if isinstance(content, Text) else content
        if not table.header:
            raise InputError(f"{table.name} names its own columns. Leave out --no-header.")
        return table.headless()
    return without_summaries(judgments_tables([content], request)[0])


def _tidy(table: Table, reader: Reader, request: Request) -> Tidy:
    # A lone row may be a ranking with no header.
    may_be_headless = "ranking" in reader.roles and table.header and not table.notes
    if not table.height and not (may_be_headless and not any(map(is_known, table.header))):
        remedy = " ".join(table.notes) or "Add rows below the header."
        raise InputError(f"{table.name} holds no {request.kind}. {remedy}")
    table, by_role = rows_wanted(table, request)
    if request.most_rows is not None:
        table = table.top(request.most_rows)
    table = _with_joined_keys(table, request)
    request = _fitted(table, request)
    has_gold = table.gold is not None and bool(table.gold.any())
    try:
        tidy = reader.tidy(_gold_or_rest(table, request) if has_gold else table, request)
    except InputError:
        # Cells that a ragged row shifted are the likelier cause.
        table.check_width()
        raise
    tidy = judgments_wanted(tidy, table, by_role, request)
    if request.is_truth:
        return tidy
    _check_options(tidy, table, request)
    if table.layout is None and table.fields is None:
        check_status(table, tidy, request)
    if not (has_gold or tidy.has_gold):
        return tidy
    note = "It holds gold answers, so the same file can serve as --truth."
    return replace(tidy, has_gold=True, notes=(*tidy.notes, note))


def _check_options(tidy: Tidy, table: Table, request: Request) -> None:
    """An option that the layout had no use for must not pass as if it had been applied."""
    if (
        request.separator
        and "list" not in tidy.layout
        and tidy.layout not in ("judges", "variables")
    ):
        raise InputError(
            f"{table.name} has the layout {tidy.layout}, in which no cell is a list. Leave out"
            " --separator; the one between columns is found without it."
        )
    for role, wanted in request.columns.items():
        header = find_header(table.columns, wanted) if wanted else None
        if header is not None and header not in tidy.used and role not in _SIDE_ROLES:
            raise table.refusal(
                f"it reads as the layout {tidy.layout}, which has no {role} column. Leave out"
                f" --column {role}, or name the other columns and the --layout that go with it."
            )


def _gold_or_rest(table: Table, request: Request) -> Table:
    assert table.gold is not None
    if request.is_truth:
        gold = table.take(table.gold)
        columns = {header: cells for header, cells in gold.columns.items() if header != "judge"}
        return replace(gold, columns=columns, notes=(), warnings=())
    if table.gold.all():
        raise InputError(f"{table.name} holds only gold answers. Give it as --truth.")
    return table.without(table.gold, "gold answer")


def _with_joined_keys(table: Table, request: Request) -> Table:
    """`--column document=article+sentence` names each thing by several columns."""
    for wanted in request.columns.values():
        if "+" not in wanted or any(h.casefold() == wanted.casefold() for h in table.columns):
            continue
        found = [find_header(table.columns, part) for part in wanted.split("+")]
        if len(headers := list(filter(None, found))) == len(found):
            joined = pl.select(pl.concat_str(map(table.text, headers), separator=": ")).to_series()
            kept = [h for h in table.columns if h not in headers or h in request.wanted_headers]
            table = replace(table.only(kept).adding({wanted: joined}), header=())
    return table


def _fitted(table: Table, request: Request) -> Request:
    """The request with only the columns that this table has.

    One of several files may lack a column, if it has the usual header for that role instead.
    """
    columns = {}
    for role, header in request.columns.items():
        has_usual = request.several and any(names_role(other, role) for other in table.columns)
        found = matching(table.columns, header) if header else [""]
        if not found and request.no_header and header.isdigit():
            found = matching(table.columns, f"column {header}")
        if found:
            columns[role] = found[0] if len(found) == 1 else header
        elif not (request.is_truth or has_usual or role in _SIDE_ROLES):
            raise table.refusal(f"it has no column {quoted(header)}. Correct --column {role}.")
    return replace(request, columns=columns, fields=() if table.is_field_chosen else request.fields)


def _study_table(study: StudyAnswers, source: Input, request: Request) -> Table:
    if study.kind != request.kind:
        raise OtherKindError.holding(source.name, cast(Kind, study.kind))
    if request.is_truth:
        study = study.as_truth()
    if study.frame.is_empty():
        raise InputError(
            f"{source.name} holds no answers yet. Try again once a judge has given one."
        )
    return replace(
        frame_table(study.frame, name=source.name, stem=source.stem),
        format="study database",
        layout="long",
        notes=study.notes,
        offered=() if study.codebook is None else tuple(study.codebook),
        warnings=study.warnings,
        about=study.about,
        single=bool(study.single),
        exact_names=True,
        unseen=True,
    )
