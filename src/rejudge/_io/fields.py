"""The questions of a wide table: which columns belong together, and which were asked for."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from rejudge._io.headers import header_key, is_prose, matching, may_name, names_a_judge, names_role
from rejudge._io.request import Request
from rejudge._io.table import Field, Table
from rejudge._runtime.errors import InputError, listed, quoted

_PREFIXED = re.compile(r"(?P<name>rank|score)(?:[_.:] ?| - )(?P<label>\D.*)", re.IGNORECASE)


_SUFFIXED = re.compile(r"(?P<label>.+?)[ _.](?P<name>rank|score)", re.IGNORECASE)
BLOCKS = ("variable-judge", "judge-variable", "coder-pairs")
ROW_NUMBER = "row number"
_NUMBERED = re.compile(r"(?P<stem>.*?[^\W\d_])[ _.-]?(?P<number>[0-9]{1,4})")
_JOINTS = re.compile(r" ?[\[(]|[ _.:/-]+|(?<=[a-z])(?=[A-Z0-9])")


def _fields_of(table: Table, used: Collection[str]) -> list[Field]:
    """An export's questions, or else `Question [label]` groups and then each other column."""
    if table.fields is not None:
        return [field for field in table.fields if not set(field.labels) & set(used)]
    groups: dict[str, dict[str, str]] = {}
    for header in table.columns:
        if header not in used and (parts := _group_and_label(header)):
            groups.setdefault(parts[0], {})[header] = parts[1]
    fields = [Field(name, labels) for name, labels in groups.items() if len(labels) > 1]
    taken = {*used, *(header for field in fields for header in field.labels)}
    return fields + [lone_field(header) for header in table.columns if header not in taken]


def lone_field(header: str) -> Field:
    """A question that has one column."""
    return Field(header, {header: header})


def named_headers(table: Table, request: Request) -> set[str]:
    """The columns that `--field` names, which hold answers whatever they are called.

    A pattern leaves out those that say who judged what, so that `*` is every other column.
    """
    return {header for name in request.fields for header in _matching(table.columns, name, request)}


def _matching(names: Collection[str], wanted: str, request: Request) -> list[str]:
    found = matching(names, wanted)
    if "*" not in wanted or wanted in names:
        return found
    roles = (request.unit, "judge", "repeat")
    taken = {header_key(header) for header in request.wanted_headers} | {"id", "index"}
    if wanted == "*":
        taken |= {header_key(name) for name in found[:1] if may_name(name, request.unit)}
    return [
        name
        for name in found
        if header_key(name) not in taken
        and not any(
            header_key(name) == role or (wanted == "*" and names_role(name, role)) for role in roles
        )
    ]


def questions(table: Table, used: Collection[str], request: Request) -> list[Field]:
    """Those that `--field` names, by their name or by one column's header; or else all."""
    fields = _fields_of(table, set(used))
    if not request.fields:
        return [field for field in fields if not is_prose(field.name)]
    chosen: list[Field] = []
    names: dict[str, list[Field]] = {}
    for field in fields:
        names.setdefault(field.name, []).append(field)
    for wanted in request.fields:
        if found := _matching(names, wanted, request):
            chosen += [field for name in found for field in names[name]]
        elif found := _matching(table.columns, wanted, request):
            chosen += map(lone_field, found)
        else:
            raise InputError(
                f"{table.name} has no question or column {quoted(wanted)}. Give --field one of"
                f" {listed(names, most=12)}."
            )
    return list({tuple(field.labels): field for field in chosen}.values())


def _group_and_label(header: str) -> tuple[str, str] | None:
    if header.endswith("]"):
        depth = 0
        for at in range(len(header) - 1, 0, -1):
            depth += (header[at] == "]") - (header[at] == "[")
            if depth == 0:
                return header[:at].strip(), header[at + 1 : -1].strip()
    found = _PREFIXED.fullmatch(header) or _SUFFIXED.fullmatch(header)
    return (found["name"], found["label"]) if found else None


def as_survey(table: Table, used: Collection[str], **roles: str | None) -> Table:
    """A survey tool's export, whose columns other than `used` are its questions."""
    return replace(
        table,
        fields=tuple(_fields_of(table, used)),
        roles={role: header for role, header in roles.items() if header is not None},
    )


def blocks_of(
    table: Table, headers: Sequence[str], request: Request
) -> list[tuple[str, str]] | None:
    """Each column's variable and judge, where there is a column for every pairing of them."""
    layout = request.layout
    if layout == "coder-pairs":
        if len(headers) % 2:
            raise table.refusal("--layout coder-pairs needs two columns for each variable.")
        return [(f"variable {n // 2 + 1}", f"coder {n % 2 + 1}") for n in range(len(headers))]
    parts = crossed(headers)
    if layout in BLOCKS and parts is None:
        raise table.refusal(
            f"--layout {layout} needs a column for every variable and judge, such as tone_ann."
            " Name those columns with --field."
        )
    if parts is None or layout not in (None, "judges", *BLOCKS):
        return None
    first, second = (list(dict.fromkeys(side)) for side in zip(*parts, strict=True))
    are_judges = [all(map(names_a_judge, side)) for side in (first, second)]
    if layout not in BLOCKS and are_judges[0] != are_judges[1]:
        layout = "judge-variable" if are_judges[0] else "variable-judge"
    if layout is None:
        raise InputError(
            f"{table.name}: its headers pair {listed(first)} with {listed(second)}. Give --layout"
            f" judge-variable if {quoted(first[0])} is a judge and {quoted(second[0])} what they"
            " coded, or --layout variable-judge if it is the other way round. If every column is"
            " another judge of one thing, give --layout judges."
        )
    if layout == "judges":
        return None
    return parts if layout == "variable-judge" else [(b, a) for a, b in parts]


def crossed(headers: Sequence[str]) -> list[tuple[str, str]] | None:
    """The two parts of each header, if several first parts each go with nearly every second."""
    joints = [list(_JOINTS.finditer(header)) for header in headers]
    if len(headers) < 4 or not all(joints):
        return None
    # A joint that is written out goes before one such as that in `coder1`.
    written = [[joint for joint in found if joint[0]] or found for found in joints]
    for some, nth in product((written, joints), (0, -1, 1, -2)):
        if all(-len(found) <= nth < len(found) for found in some):
            parts = [
                (header[: found[nth].start()], header[found[nth].end() :].rstrip("])"))
                for header, found in zip(headers, some, strict=True)
            ]
            first, second = (set(side) for side in zip(*parts, strict=True))
            is_grid = 4 * len(parts) >= 3 * len(first) * len(second) and len(set(parts)) == len(
                parts
            )
            if is_grid and min(len(first), len(second)) > 1 and "" not in first | second:
                return parts
    return None


def unstacked(table: Table, request: Request, unit: str) -> tuple[Table, Request]:
    """A row for each of the documents that share one, as under `id_1, id_2, label_1, label_2`."""
    families: dict[str, dict[int, str]] = {}
    for header in table.columns:
        if found := _NUMBERED.fullmatch(header):
            families.setdefault(found["stem"], {})[int(found["number"])] = header
    families = {stem: headers for stem, headers in families.items() if len(headers) > 1}
    lead = _lead_family(table, families, request, unit)
    if lead is None:
        return table, request
    numbers = sorted(families[lead])
    families = {stem: headers for stem, headers in families.items() if sorted(headers) == numbers}
    stems = {header: stem for stem, headers in families.items() for header in headers.values()}

    def stem_of(wanted: str) -> list[str]:
        return [stems.get(header, header) for header in matching(table.columns, wanted)] or [wanted]

    columns = {role: header and stem_of(header)[0] for role, header in request.columns.items()}
    columns[unit] = lead
    fields = dict.fromkeys(stem for wanted in request.fields for stem in stem_of(wanted))
    if not fields and columns.keys().isdisjoint(("code", "rating", "score")):
        fields = dict.fromkeys(
            s
            for s in families
            if s != lead and not _describes(s, unit) and not s.startswith("Input.")
        )
    long = table.only(h for h in table.columns if h not in stems).gather(
        np.tile(np.arange(table.height), len(numbers))
    )
    long = long.adding(
        {stem: table.stacked(headers[n] for n in numbers) for stem, headers in families.items()}
    )
    long = replace(long, header=(), fields=None).noting(f"Each row holds {len(numbers)} {unit}s.")
    is_spare = np.all(
        [long.text(stem).is_null().to_numpy() for stem in (lead, *fields) if stem in long.columns],
        axis=0,
    )
    return long.take(~is_spare), replace(request, columns=columns, fields=tuple(fields))


def _lead_family(
    table: Table, families: Mapping[str, Mapping[int, str]], request: Request, unit: str
) -> str | None:
    """The numbered columns that name the documents, beside others with the same numbers."""
    if unit in request.columns:
        wanted = request.columns[unit]
        named = matching(table.columns, wanted) if "*" in wanted else []
        return next(
            (s for s, headers in families.items() if named and {*headers.values()} == {*named}),
            None,
        )
    leads = [
        stem
        for stem, headers in families.items()
        if _describes(stem, unit)
        and any(
            other.keys() == headers.keys() and not _describes(name, unit)
            for name, other in families.items()
        )
    ]
    if table.layout is not None or request.layout not in (None, "long", "list", "variables"):
        return None
    return min(leads, key=lambda stem: not header_key(stem).endswith("id"), default=None)


def _describes(stem: str, unit: str) -> bool:
    return not stem.startswith("Answer.") and may_name(re.split(r"[ _.]", stem)[-1], unit)
