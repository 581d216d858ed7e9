"""Codings with a column for each code, judge, variable or survey question."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from rejudge._codings.read.fields import (
    goes_with,
    read_indicators,
    read_lists,
    sharing_codes,
    variable_columns,
)
from rejudge._io.cells.marks import EMPTY, OTHER, mark_columns, marks_of
from rejudge._io.cells.missing import blanked
from rejudge._io.cells.numbers import parse_numbers
from rejudge._io.cells.text import distinct, trimmed
from rejudge._io.edges import check_leading_columns, row_names, without_summary_columns
from rejudge._io.fields import (
    BLOCKS,
    ROW_NUMBER,
    blocks_of,
    crossed,
    lone_field,
    named_headers,
    questions,
)
from rejudge._io.head import drop_false_judge
from rejudge._io.headers import find_header, header_key, names_a_judge
from rejudge._io.request import Request
from rejudge._io.table import Field, Table, is_unnamed
from rejudge._io.tidy import Answers, Tidy, stack_answers
from rejudge._runtime.errors import InputError, listed, quoted

_SLOT = re.compile(r"(?:code|label|tag|category|topic|theme)\d+")
_NAME_THE_COLUMN = "Name the documents' column with --column document=HEADER"
_SAMPLE = 2000
_ENOUGH_ROWS = 8
_CLEARLY_MORE = 0.3
_TICKS = ({"x"}, {"✓"}, {"1"})
_FEW_COLUMNS = 200


def read_wide(table: Table, roles: dict[str, str], request: Request) -> Tidy:
    """Without a document column, each row is a document."""
    if request.layout == "judges":
        roles.pop("judge", None)
    if "judge" not in roles and not request.several and request.layout != "indicators":
        table = without_summary_columns(table, request)
    if "document" not in roles:
        first = row_names(table, {*roles.values(), *named_headers(table, request)})
        roles |= {"document": first} if first and not names_a_judge(first) else {}
    table = blanked(table, [h for h in table.columns if h not in roles.values()], request)
    fields = questions(table, roles.values(), request)
    labels = {header: label for field in fields for header, label in field.labels.items()}
    if len(set(labels.values())) < len(labels):
        labels = {header: header for header in labels}
    slots = [header for header in labels if _SLOT.fullmatch(header_key(header))]
    if request.layout is None and _are_slots(table, slots, roles, request):
        return _read_slots(table, slots, roles, request)
    if {"document", "judge"} <= roles.keys() and len(mark_columns(table, labels)) < 2:
        drop_false_judge(table, roles, "document", request)
    blocks = None if "judge" in roles else _blocks(table, list(labels), request)
    layout = "judges" if blocks else request.layout or _layout(table, list(labels), roles, request)
    if layout in BLOCKS:
        raise table.refusal(
            f"{quoted(roles['judge'])} already names the judges. Give another --layout."
        )
    if "document" not in roles:
        table, roles["document"] = table.adding({ROW_NUMBER: pl.Series(table.rows)}), ROW_NUMBER
    if blocks:
        fields = [Field(header, {header: judge}) for header, (_, judge) in blocks.items()]
        table, found = _each_listed(table, fields, [one[0] for one in blocks.values()], request)
        return stack_answers(table, layout, found, roles, request, label_as="judge")
    read = {"indicators": _read_codes, "variables": _read_variables, "judges": _read_judges}
    return read[layout](table, labels, roles, request)


def _blocks(table: Table, headers: list[str], request: Request) -> dict[str, tuple[str, str]]:
    """Each column's variable and judge. Other columns, such as a text, may stand beside them."""
    if request.layout != "coder-pairs" and not crossed(headers):
        joined = [header for header in headers if re.search(r"[\W_\d]", header)]
        if crossed(joined):
            headers = joined
        elif len(headers) <= _FEW_COLUMNS and crossed(some := variable_columns(table, headers, {})):
            headers = some
    return dict(zip(headers, blocks_of(table, headers, request) or (), strict=False))


def _each_listed(
    table: Table, fields: list[Field], variables: list[str], request: Request
) -> tuple[Table, list[Answers]]:
    """Columns that hold different variables, whose empty cells were not coded.

    A variable that has only ticks and blanks has the answers 1 and 0.
    """
    for variable in dict.fromkeys(variables):
        headers = [f.header for f, name in zip(fields, variables, strict=True) if name == variable]
        cells = trimmed(distinct(table.stacked(headers))[1])
        if cells.null_count() and set(cells.drop_nulls().str.to_lowercase()) in _TICKS:
            ticks = {header: table.text(header).is_not_null().cast(pl.Int8) for header in headers}
            table = table.adding(ticks).noting(
                f"{quoted(variable)} has only ticks, so a blank is 0."
            )
    found = []
    for field, variable in zip(fields, variables, strict=True):
        table, (one,) = read_lists(table, [field], request, blank="unseen", are_labels=True)
        found.append(replace(one, variable=variable))
    return table, found


def _read_variables(
    table: Table, labels: dict[str, str], roles: dict[str, str], request: Request
) -> Tidy:
    headers = list(labels)
    if not request.fields:
        is_judged = [header for header in headers if find_header(request.variables, header)]
        headers = is_judged or variable_columns(table, headers, roles)
    if not headers:
        raise table.refusal("it has no column for any variable. Name them with --field.")
    names = [labels[header] for header in headers]
    table, found = _each_listed(table, list(map(lone_field, headers)), names, request)
    return stack_answers(table, "variables", found, roles, request)


def _are_slots(table: Table, slots: list[str], roles: dict[str, str], request: Request) -> bool:
    """`code 1`, `code 2` and so on each hold one of a judge's codes, unless they hold ticks."""
    is_one_judges = "judge" in roles or request.several or request.is_truth
    has_slots = len(slots) > 1 and len(mark_columns(table, slots)) < len(slots)
    return "document" in roles and is_one_judges and has_slots


def _read_slots(table: Table, slots: list[str], roles: dict[str, str], request: Request) -> Tidy:
    row = np.tile(np.arange(table.height), len(slots))
    given = np.ones(table.height, dtype=np.bool_)
    found = Answers("", tuple(slots), given, row, table.stacked(slots))
    return stack_answers(table, "list", [found], roles, request)


def _read_codes(
    table: Table, labels: dict[str, str], roles: dict[str, str], request: Request
) -> Tidy:
    codes = list(labels) if request.fields else mark_columns(table, labels)
    if not codes:
        raise table.refusal("no column holds only 1 and 0. Name the codes' columns with --field.")
    if request.layout is None and not request.fields and "judge" in roles:
        for header in variable_columns(table, [h for h in labels if h not in codes], roles):
            if not goes_with(table.top(_SAMPLE), header, roles["document"]):
                raise InputError(
                    f"{table.name}: {listed(codes)} hold yes and no, and the judges also answered"
                    f" {quoted(header)}. Give --layout variables to analyse each column by itself,"
                    " or --layout indicators for one set of codes without it."
                )
    table, found = read_indicators(table, Field("", {header: labels[header] for header in codes}))
    return stack_answers(table, "indicators", [found], roles, request)


def _read_judges(
    table: Table, labels: dict[str, str], roles: dict[str, str], request: Request
) -> Tidy:
    judges = [Field(header, {header: label}) for header, label in labels.items()]
    if not request.fields:
        judges = _without_other_columns(table, judges)
    if not judges:
        raise table.refusal("it has no column for any judge. Choose another --layout.")
    if not request.fields:
        table = _checked_as_judges(table, [field.header for field in judges])
    table, found = read_lists(table, judges, request, blank="unseen")
    return stack_answers(table, "judges", found, roles, request, label_as="judge")


def _checked_as_judges(table: Table, headers: list[str]) -> Table:
    """Ask if the columns look more like something else."""
    check_leading_columns(table, headers)
    if _are_coder_pairs(table, headers):
        raise InputError(
            f"{table.name}: its columns agree in neighbouring pairs and not otherwise, as two"
            " coders' columns for several variables do. Give --layout coder-pairs if they are"
            " that. If all are judges of one thing, give --layout judges --field '*'."
        )
    if _are_counts(table, headers):
        raise InputError(
            f"{table.name}: the numbers in every row add up to the same, as counts of votes do."
            " Counts do not say who voted: give a row for each judge's label. If they are ranks,"
            " use rejudge rank; if each column is a judge, give --layout judges --field '*'."
        )
    if not crossed(headers):
        return table
    return table.warning(
        f"Each column of {table.name} was read as another judge of one thing, as --layout judges"
        " says. If its headers name variables too, give --layout judge-variable or variable-judge."
    )


def _without_other_columns(table: Table, fields: list[Field]) -> list[Field]:
    """A column that shares no codes with the others is no judge, unless it could be one."""
    sharing = {field.name for field in sharing_codes(table, fields) or fields}
    judges = [field for field in fields if field.name in sharing or names_a_judge(field.name)]
    if len(judges) == len(fields) or all(names_a_judge(field.name) for field in judges):
        return judges
    codes = {field.name: table.text(field.header).drop_nulls().n_unique() for field in fields}
    most = max(codes[name] for name in sharing)
    for field in fields:
        is_out = field.name not in sharing and not names_a_judge(field.name)
        if is_out and 1 < codes[field.name] <= most and variable_columns(table, [field.header], {}):
            options = " ".join(f"--field {quoted(one.name)}" for one in judges[:4])
            raise InputError(
                f"{table.name}: {quoted(field.name)} shares no codes with the other columns, and"
                f" may or may not be a judge. Name the judges' columns, as in {options}."
            )
    return judges


def _are_counts(table: Table, headers: list[str]) -> bool:
    """Fleiss's table has a column for each label, which holds its votes."""
    if table.height < _ENOUGH_ROWS or any(map(names_a_judge, headers)):
        return False
    values = parse_numbers(table.top(_SAMPLE).stacked(headers))[0].reshape(len(headers), -1)
    sums = np.nansum(values, axis=0)
    return bool(np.ptp(sums) == 0 and sums[0] > 1 and np.ptp(np.nan_to_num(values), axis=1).all())


def _are_coder_pairs(table: Table, headers: list[str]) -> bool:
    """ReCal's sheet has no header, and two columns for each variable."""
    if (
        len(headers) < 4
        or len(headers) % 2
        or table.height < _ENOUGH_ROWS
        or not all(map(is_unnamed, headers))
    ):
        return False
    cells = distinct(table.top(_SAMPLE).stacked(headers))[0].reshape(len(headers), -1)
    agreement = (cells[1:] == cells[:-1]).mean(axis=1)
    return bool(agreement[::2].mean() > agreement[1::2].mean() + _CLEARLY_MORE)


def _layout(table: Table, headers: list[str], roles: dict[str, str], request: Request) -> str:
    if "judge" not in roles and sum(map(names_a_judge, headers)) > 1:
        return "judges"
    if "document" not in roles:
        raise table.refusal(
            "it has no document column. Name it with --column document=HEADER; or give --layout"
            " judges if each row is a document, or --layout documents if each column is; or"
            " --layout coder-pairs if each variable has two coders' columns."
        )
    marks = mark_columns(table, headers)
    if request.is_truth and any(find_header(request.variables, header) for header in headers):
        return "variables"
    if "judge" in roles or request.several:
        variables = (
            variable_columns(table, headers, roles) if 2 * len(marks) <= len(headers) else []
        )
        is_named = request.fields and len(marks) < len(headers)
        if is_named or (
            len(variables) > 1 and 2 * len(set(marks) & set(variables)) <= len(variables)
        ):
            return "variables"
    if len(marks) > 1:
        if "judge" in roles or request.several or request.is_truth:
            return "indicators"
        if not (marks_of(table, {header: header for header in marks}) == OTHER).any():
            raise InputError(
                f"{table.name}: {listed(marks)} could be codes or judges. Give --layout indicators"
                " if each column is a code, or --layout judges if each is a judge."
            )
    key = table.frame(map(roles.get, ("document", "repeat", "variable")))
    has_a_row_each = "judge" not in roles and not key.is_duplicated().any()
    if has_a_row_each and sharing_codes(table, list(map(lone_field, headers))):
        return "judges"
    raise table.refusal(
        "it has no code column. Name it with --column code=HEADER, or give --layout indicators,"
        " judges or variables if it has a column for each code, judge or variable."
    )


def read_survey(table: Table, roles: dict[str, str], request: Request) -> Tidy:
    """Read the questions that `--field` names, or those that are plainly the coding task."""
    fields = questions(table, roles.values(), request)
    table = blanked(table, [h for f in fields if len(f.labels) > 1 for h in f.labels], request)
    if request.layout == "documents" or any(field.subject for field in fields):
        roles.pop("document", None)
    has_documents = "document" in roles
    fields = [part for field in fields for part in _parts(table, field)]
    if not request.fields and request.layout not in ("documents", "variables"):
        fields = _coding_task(table, fields, has_documents=has_documents)
    ticked = [field for field in fields if len(field.labels) > 1]
    cells = [field for field in fields if len(field.labels) == 1]
    found = []
    for field in ticked:
        table, one = read_indicators(table, field)
        found.append(one)
    if cells:
        table, lists = read_lists(
            table, cells, request, blank="none" if has_documents else "unseen"
        )
        found += lists
    if not found:
        raise table.refusal("it has no column for any document. Choose another --layout.")
    layout = "indicators" if ticked else "list"
    if has_documents and len(found) > 1 and (request.layout == "variables" or not ticked):
        found = [replace(one, variable=one.label) for one in found]
    elif has_documents and len(found) > 1:
        table, found = replace(table, offered=()), [_united(found)]
    elif len({one.label for one in found}) < len(found):
        # Two questions about one subject are two documents, not a repeat.
        pairs = zip(found, [*ticked, *cells], strict=True)
        found = [replace(one, label=f"{one.label}: {field.name}") for one, field in pairs]
    label_as = None if has_documents else "unit"
    return stack_answers(table, layout, found, roles, request, label_as=label_as)


def _parts(table: Table, field: Field) -> list[Field]:
    """Columns of ticks are one answer. In any other grid, each row is an answer of its own."""
    if len(field.labels) == 1:
        return [field]
    marks = marks_of(table, field.labels)
    if (marks != EMPTY).any() and not (marks == OTHER).any():
        return [field]
    return [
        Field(field.name, {header: label}, field.subject and f"{field.subject}: {label}")
        for header, label in field.labels.items()
    ]


def _coding_task(table: Table, fields: list[Field], *, has_documents: bool) -> list[Field]:
    """A loop, or else ticked choices, or else questions with the same answers to choose from."""
    looped = [field for field in fields if field.subject is not None]
    wanted = looped or [field for field in fields if len(field.labels) > 1] or fields
    lone = [field for field in fields if field not in wanted and table.text(field.header).count()]
    if not looped and not has_documents and len(sharing_codes(table, lone)) > 1:
        # The ticked choices may only describe the respondent.
        wanted = []
    elif len({field.name for field in wanted}) > 1:
        wanted = [] if has_documents or looped else sharing_codes(table, wanted)
    elif len(wanted) == 1 and not has_documents and not looped:
        raise table.refusal(
            f"it does not say what was coded. {_NAME_THE_COLUMN}; if the question is itself the"
            f" document, give --field {quoted(wanted[0].name)}."
        )
    if not wanted:
        names = dict.fromkeys(field.name for field in fields)
        raise InputError(
            f"{table.name}: it is not plain which question holds the codes. Name it with --field:"
            f" {listed(names, most=12) or 'it has none'}."
            + ("" if has_documents or looped else f" {_NAME_THE_COLUMN}, if it has one.")
        )
    return wanted


def _united(found: list[Answers]) -> Answers:
    """Several questions about one document make one coding, with codes such as `mood: calm`."""
    return Answers(
        "",
        tuple(header for one in found for header in one.headers),
        np.any([one.given for one in found], axis=0),
        np.concatenate([one.row for one in found]),
        pl.concat([(f"{one.label}: " + one.names).alias("") for one in found]),
    )
