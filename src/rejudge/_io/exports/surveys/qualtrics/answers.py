"""The rows and cells of a Qualtrics export, as the answers to its questions."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from rejudge._io.cells.numbers import ordinal, parse_numbers
from rejudge._io.exports.surveys.qualtrics.columns import Columns, QualtricsQuestion
from rejudge._io.headers import find_header, header_key, matching
from rejudge._io.request import Request
from rejudge._io.table import Field, Table
from rejudge._runtime.errors import InputError, counted, listed

_SEEN = "-99"
# Choices are joined by a bare comma. One inside a choice has a space after it, or marks thousands.
_JOINT = re.compile(r",(?!\s|(?<=\d,)\d{3}\b)")
# A status is a sum of flags: 1 a preview, 2 a test, 4 imported, 8 spam, 16 offline.
_UNREAL_FLAGS = 1 | 2 | 8
_UNREAL = r"(?i)preview|test|spam|vorschau|aperçu|vista previa|anteprima|voorbeeld"


def read(table: Table, request: Request) -> Table:
    """Group the columns into questions, and drop the rows that are not answers."""
    columns = Columns(table)
    table = table.take(np.arange(table.height) >= columns.header_rows)
    table = _without_previews(table, columns.own("status"), columns.own("distributionchannel"))
    roles = {
        "judge": columns.own("responseid"),
        "time": columns.own("recordeddate") or columns.own("enddate") or columns.own("startdate"),
        "seconds": columns.own("durationinseconds"),
    }
    table = replace(table, header=(), roles={role: h for role, h in roles.items() if h is not None})
    questions = [_by_wording(question, request.fields) for question in columns.questions()]
    if not columns.header_rows and all(len(one.field.labels) == 1 for one in questions):
        # Its columns were renamed or reshaped, and say nothing of the questions any more.
        kept = {*roles.values(), *(one.field.header for one in questions), *request.wanted_headers}
        return table.only(header for header in table.columns if header in kept)
    write_ins = [table.text(h) for h in table.columns if re.search(r"_\d+_TEXT$", h)]
    if count := sum(int((cells != _SEEN).sum()) for cells in write_ins):
        table = table.noting(f"Left out the text of {counted(count, 'write-in')}.")
    table, questions = _with_groups_joined(table, questions, request)
    if (
        request.kind == "rankings"
        and not request.fields
        and not request.columns.keys() & {"ranking", "item", "winner", "left"}
    ):
        questions = _ranked(table, questions)
    fields = []
    for question in questions:
        table, shown = _with_order_shown(table, question.field)
        fields.append(replace(question.field, shown=shown))
    cells: dict[str, pl.Series] = {}
    listing = {one.field.name for one in questions if _has_lists(table, one.field)}
    for one in questions:
        cells |= _cells(table, one, request, has_lists=one.field.name in listing)
    table = replace(table.adding(cells), fields=tuple(fields))
    asked = [
        f
        for f in fields
        if not request.fields or any(matching([f.name], x) for x in request.fields)
    ]
    is_chosen = bool(asked) and all(columns.is_choice(field.header) for field in asked)
    if request.kind == "codings" and is_chosen and request.codebook is None:
        # The lists have been split, so any comma that is left belongs to a choice.
        return replace(table, separator="\n")
    return table


def _without_previews(table: Table, status: str | None, channel: str | None) -> Table:
    unreal = np.zeros(table.height, dtype=np.bool_)
    for header in filter(None, (status, channel)):
        flags = np.nan_to_num(parse_numbers(table.text(header))[0]).astype(np.int64)
        unreal |= flags & _UNREAL_FLAGS > 0
        unreal |= table.text(header).str.contains(_UNREAL).fill_null(False).to_numpy()
    return table.without(unreal, "response", " marked as a preview, a test or spam")


def _by_wording(question: QualtricsQuestion, wanted: Sequence[str]) -> QualtricsQuestion:
    """`--field` may give a question's wording instead of its number."""
    segments = set(map(header_key, question.wording))
    name = next((name for name in wanted if header_key(name) in segments), None)
    if name is None or find_header([question.field.name], name):
        return question
    return replace(question, field=replace(question.field, name=name))


def _ranked(table: Table, questions: Sequence[QualtricsQuestion]) -> list[QualtricsQuestion]:
    """A ranking has a column for each item. Names that share a cell are ticked choices."""
    ranked = [
        one
        for one in questions
        if (one.form is None and len(one.field.labels) > 1 and not _are_ticks(table, one.field))
        or ordinal(one.field.name) is not None
    ]
    if not ranked:
        names = [one.field.name for one in questions]
        raise InputError(
            f"{table.name}: no question holds rankings. Choices and ticked boxes are codings, for"
            " rejudge code. If each of several questions names one place, give each to --field,"
            f" best first, with --layout orderings: {listed(names, most=12)}."
        )
    return ranked


def _with_groups_joined(
    table: Table, questions: Sequence[QualtricsQuestion], request: Request
) -> tuple[Table, list[QualtricsQuestion]]:
    """In pick, group and rank, one group is a ranking. Several need not have any order."""
    groups: dict[tuple[str, str | None], list[QualtricsQuestion]] = {}
    for one in questions:
        if one.form == "group":
            key = (re.sub(r"_\d+$", "", one.field.name), one.field.subject)
            groups.setdefault(key, []).append(one)
    found = [one for one in questions if one.form != "group"]
    has_others = any(one.form is None and len(one.field.labels) > 1 for one in found)
    for (name, subject), parts in groups.items():
        is_named = any(find_header([name], wanted) for wanted in request.fields)
        if request.kind == "codings" or len(parts) == 1 or (is_named and request.layout):
            table, labels = _joined(table, parts, as_codes=request.kind == "codings")
            found.append(QualtricsQuestion(Field(name, labels, subject), ()))
        elif request.kind == "rankings" and (is_named or not (request.fields or has_others)):
            raise InputError(
                f"{table.name}: {name} ranks its items within the groups"
                f" {listed(map(_group_name, parts))}. Give --field {name} --layout ranks if the"
                f" groups go from best to worst, or --field {parts[0].field.name} for the first"
                " group alone."
            )
        elif request.fields:
            found += [replace(one, form=None) for one in parts]
    return table, found


def _group_name(group: QualtricsQuestion) -> str:
    return group.wording[-1] if len(group.wording) > 1 else group.field.name


def _joined(
    table: Table, groups: Sequence[QualtricsQuestion], *, as_codes: bool
) -> tuple[Table, dict[str, str]]:
    """A column for each item, which holds its group, or its rank among all."""
    if len({tuple(one.field.labels.values()) for one in groups}) > 1:
        raise InputError(
            f"{table.name}: the groups {listed(map(_group_name, groups))} list different items."
            " Export the question again, with all of its columns."
        )
    ranks = np.array([parse_numbers(table.stacked(one.field.labels))[0] for one in groups])
    ranks = np.where(ranks > 0, ranks, np.nan).reshape(len(groups), -1, table.height)
    is_in = ~np.isnan(ranks)
    sizes = np.nan_to_num(ranks).max(axis=1, keepdims=True)
    overall = np.nansum(ranks + np.cumsum(sizes, axis=0) - sizes, axis=0)
    names = pl.Series([*map(_group_name, groups), None], dtype=pl.String)
    columns = {
        h: cells
        for h, cells in table.columns.items()
        if not any(h in one.field.labels for one in groups[1:])
    }
    for item, header in enumerate(groups[0].field.labels):
        is_placed = is_in[:, item].any(axis=0)
        if as_codes:
            columns[header] = names.gather(np.where(is_placed, is_in[:, item].argmax(axis=0), -1))
        else:
            columns[header] = pl.Series(
                np.where(is_placed, overall[item], np.nan), nan_to_null=True
            )
    return replace(table, columns=columns), dict(groups[0].field.labels)


def _with_order_shown(table: Table, field: Field) -> tuple[Table, dict[str, str]]:
    """The order is one column of labels or choice numbers joined by bars, or a column a choice."""
    parts = {header: header.rpartition("_") for header in field.labels}
    shown = {header: f"{stem}_DO_{choice}" for header, (stem, _, choice) in parts.items()}
    joined = f"{next(iter(parts.values()))[0]}_DO"
    if len(parts) > 1 and joined in table.columns:
        orders = [[n.strip() for n in (cell or "").split("|")] for cell in table.text(joined)]
        by_label = any(label in order for order in orders for label in field.labels.values())
        columns = dict(table.columns)
        del columns[joined]
        for header, label in field.labels.items():
            name = label if by_label else parts[header][2]
            places = [order.index(name) + 1 if name in order else None for order in orders]
            columns[shown[header]] = pl.Series(places, dtype=pl.Int64)
        table = replace(table, columns=columns)
    return table, shown if len(parts) > 1 and set(shown.values()) <= table.columns.keys() else {}


def _are_ticks(table: Table, field: Field) -> bool:
    """A chosen choice holds its label or 1."""
    cells = {header: table.text(header).drop_nulls() for header in field.labels}
    fits = all(text.is_in([_SEEN, "0", "1", field.labels[h]]).all() for h, text in cells.items())
    return fits and any(map(len, cells.values()))


def _cells(
    table: Table, question: QualtricsQuestion, request: Request, *, has_lists: bool
) -> dict[str, pl.Series]:
    """-99 was seen and not answered: no rank or rating, and among boxes, none ticked."""
    field = question.field
    cells = {header: table.text(header) for header in field.labels}
    if request.kind == "codings" and len(cells) == 1:
        return {field.header: _choices(cells[field.header], request, has_lists=has_lists)}
    if request.kind != "codings" or not (question.form == "ticks" or _are_ticks(table, field)):
        return {header: text.replace(_SEEN, None) for header, text in cells.items()}
    # Without -99, a choice is blank both when it is passed over and when it is not reached.
    reached = pl.Series(np.any([text.is_not_null().to_numpy() for text in cells.values()], axis=0))
    ticks = {header: ~text.is_in([_SEEN, "0"]).fill_null(True) for header, text in cells.items()}
    return {h: tick.cast(pl.Int8).cast(pl.String).set(~reached, None) for h, tick in ticks.items()}


def _has_lists(table: Table, field: Field) -> bool:
    cells = table.text(field.header).drop_nulls() if len(field.labels) == 1 else pl.Series([""])
    return any(map(_JOINT.search, cells.filter(cells.str.contains(r",\S")).unique()))


def _choices(cells: pl.Series, request: Request, *, has_lists: bool) -> pl.Series:
    """Only a question whose answers list several choices can be answered with none."""
    none = {_SEEN: "[]" if has_lists or request.sets else None}
    if not has_lists or request.separator or request.codebook is not None:
        return cells.replace(none)
    answers = set(cells.drop_nulls().unique()) - set(request.missing)
    written = {cell: json.dumps(_JOINT.split(cell)) for cell in answers}
    return cells.replace(written | none)
