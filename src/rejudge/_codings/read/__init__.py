"""Reading codings and their truth."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeAlias, Unpack

import numpy as np
import polars as pl

from rejudge._codings.read.arrays import codings_table, encode_codings
from rejudge._codings.read.layouts import tidy_codings
from rejudge._codings.read.truth import match_code_truth
from rejudge._data.arrays import Ints
from rejudge._data.codings import CodeTruth, CodingArrays
from rejudge._data.origin import Origin
from rejudge._io import limits
from rejudge._io.cells.names import folded, match_names
from rejudge._io.cells.text import as_text, distinct
from rejudge._io.entries import Entries
from rejudge._io.fields import BLOCKS
from rejudge._io.files.sources import Source
from rejudge._io.head import CONTEXT
from rejudge._io.headers import names_role
from rejudge._io.load import Claim, Loaded, Reader, check_apart, origin_of, read_parts
from rejudge._io.request import ReadOptions, Request, request_for
from rejudge._io.side_tables import Wanted, read_side_table
from rejudge._io.tidy import Tidy
from rejudge._io.truths import Matcher, matching_variables
from rejudge._runtime.errors import InputError, counted, listed, quoted

Variables: TypeAlias = dict[str | None, CodingArrays]


def load_coded_variables(
    source: Source,
    *,
    codebook: Source | None = None,
    single: bool = False,
    **reading: Unpack[ReadOptions],
) -> Variables:
    """Each variable's codings, under None if there are no variables. Their origins add up.

    With `single`, a judge's further rows for a document are repeats.
    """
    return read_codings(source, codebook, single, request_for("codings", reading))._arrays


def load_codings(
    source: Source,
    *,
    codebook: Source | None = None,
    single: bool = False,
    **reading: Unpack[ReadOptions],
) -> CodingArrays:
    """Codings, for a job that takes one variable."""
    variables = load_coded_variables(source, codebook=codebook, single=single, **reading)
    if len(variables) > 1:
        raise InputError(
            f"These codings have several variables: {listed(variables, most=12)}. Choose one, as in"
            f" --where variable={quoted(next(iter(variables)))}."
        )
    return next(iter(variables.values()))


def load_variable_truths(
    source: Source, variables: Mapping[str | None, CodingArrays], **reading: Unpack[ReadOptions]
) -> dict[str | None, CodeTruth]:
    """The true codes of some or all documents, for the variables that the truth covers."""
    codes = pl.concat([codings.codes for codings in variables.values()]).unique()
    names = tuple(name for name in variables if name is not None)
    request = request_for("codings", reading)
    chosen = (
        one.value for one in request.where if one.is_equal and names_role(one.header, "variable")
    )
    request = replace(request, codebook=codes, variables=names or tuple(chosen))
    truths = read_true_codes(source, request)
    first, first_parts = next(iter(truths.values()))
    check_apart(first, first_parts, next(iter(variables.values())))
    judged, true = (pl.Series(list(keys), dtype=pl.String) for keys in (variables, truths))
    if len(judged) == len(true) == 1 and (judged[0] is None or true[0] is None):
        found: Ints = np.zeros(1, dtype=np.int32)
    else:
        found = matching_variables(first_parts[0].name, true.drop_nulls(), judged.drop_nulls())
    matched: dict[str | None, CodeTruth] = {}
    for at, (truth, parts) in zip(found.tolist(), truths.values(), strict=True):
        if at >= 0:
            truth = replace(truth, origin=Origin() if matched else first.origin)
            matched[judged[at]] = match_code_truth(
                truth, variables[judged[at]], Matcher(parts, request)
            )
    return {variable: matched[variable] for variable in variables if variable in matched}


def load_code_truth(
    source: Source, codings: CodingArrays, **reading: Unpack[ReadOptions]
) -> CodeTruth:
    """The true codes of some or all documents."""
    return load_variable_truths(source, {None: codings}, **reading)[None]


def read_codings(
    source: Source, codebook: Source | None, single: bool, request: Request
) -> Loaded[Variables]:
    """Codings, with what is needed to encode them again."""
    if single and request.sets:
        raise InputError("--single and --sets are opposites. Keep one.")
    book, origin = None, Origin()
    if codebook is not None:
        book, origin = read_side_table(
            codebook, Wanted(("code",), ("variable",), rest=True), request
        )
        if book.is_empty():
            where = origin.paths[0] if origin.paths else "The codebook"
            raise InputError(f"{where} lists no codes. Add a row for each.")
        request = replace(request, codebook=book["code"])
    given = request
    inputs, parts, request = read_parts(source, READER, request)
    if book is not None and origin.question is not None:
        used = distinct(pl.concat([as_text(part.body["name"]) for part in parts]))[1].drop_nulls()
        if not (match_names(used, book["code"][:1]) >= 0).any():
            raise InputError(origin.question)
        origin = replace(origin, question=None)
    earlier: Variables = {}
    if isinstance(source, Loaded):
        if codebook is None and not single and request is source._request:
            return source
        earlier = source._arrays
    variables: Variables = {}
    for name, own in _by_variable(parts, request).items():
        before = earlier.get(name)
        codes = _codes_of(book, name) if book is not None else getattr(before, "codebook", None)
        is_single = single or (before is not None and before.single and not given.sets)
        variables[name] = encode_codings(own, replace(request, codebook=codes), single=is_single)
    origin = origin_of(inputs, parts, _summary(variables)) + origin
    return Loaded(_with_origin(variables, origin), inputs, parts, request)


def read_true_codes(
    source: Source, request: Request
) -> dict[str | None, tuple[CodingArrays, Sequence[Tidy]]]:
    """Each variable's truth under its own names. The first has all of the origin."""
    request = replace(request, is_truth=True, sets=False)
    inputs, parts, _ = read_parts(source, READER, request)
    own = _by_variable(parts, request)
    truths = {name: encode_codings(some, request, single=False) for name, some in own.items()}
    summary = f"the truth for {_count(truths, 'documents')}"
    origin = sum((truth.origin for truth in truths.values()), origin_of(inputs, parts, summary))
    return {name: (replace(truth, origin=origin), own[name]) for name, truth in truths.items()}


def variables_table(variables: Mapping[str | None, CodingArrays]) -> pl.DataFrame:
    """The tidy table, with `variable` last if there are any."""
    frames = [
        codings_table(codings).with_columns([] if name is None else pl.lit(name).alias("variable"))
        for name, codings in variables.items()
    ]
    return pl.concat(frames, how="diagonal_relaxed")


def _by_variable(parts: Sequence[Tidy], request: Request) -> dict[str | None, Sequence[Tidy]]:
    """In the order in which the variables first occur."""
    if not any("variable" in part.head for part in parts):
        return {None: parts}
    entries = Entries(parts, request)
    ids, names = entries.variable.ids, entries.variable.names
    limits.VARIABLES.check(len(names), parts[0].name)
    by_part = np.split(ids, np.cumsum([part.head.height for part in parts])[:-1])
    return {
        names[number]: [part.take(own == number) for part, own in zip(parts, by_part, strict=True)]
        for number in np.unique(ids, return_index=True)[1].argsort().tolist()
    }


def _codes_of(book: pl.DataFrame, variable: str | None) -> pl.Series | None:
    """A row with no variable serves them all, and a variable with no row has no codebook."""
    if variable is None or "variable" not in book:
        return book["code"]
    codes = book["code"].filter(
        folded(book["variable"].fill_null(variable)) == folded(pl.Series([variable]))[0]
    )
    return codes if len(codes) else None


def _count(variables: Variables, names: str) -> str:
    found = [getattr(codings, names) for codings in variables.values()]
    return counted(len(found[0]) if len(found) == 1 else pl.concat(found).n_unique(), names[:-1])


def _summary(variables: Variables) -> str:
    first, *others = variables.values()
    answers = counted(len(first.codes), "single label" if first.single else "code")
    return (
        f"{counted(sum(len(codings.judge) for codings in variables.values()), 'coding')} of"
        f" {_count(variables, 'documents')} by {_count(variables, 'judges')}, "
        + (f"on the variables {listed(variables, most=12)}" if others else f"with {answers}")
    )


def _with_origin(variables: Variables, origin: Origin) -> Variables:
    """The first variable says what was read, and each says what is particular to it."""
    found = {}
    for name, codings in variables.items():
        notes = tuple(
            f"{name}: {note}" if len(variables) > 1 else note for note in codings.origin.notes
        )
        found[name] = replace(codings, origin=origin + replace(codings.origin, notes=notes))
        origin = Origin()
    return found


def _claim(parts: Sequence[Tidy], request: Request) -> Claim:
    """Numbers under `rating`, and any with fractions, are more likely ratings."""
    codes = distinct(parts[0].body["name"])[1].drop_nulls()
    numbers = codes.cast(pl.Float64, strict=False)
    is_named = any(names_role(header, "code") for header in parts[0].used)
    is_rated = any(names_role(header, "rating") for header in parts[0].used)
    if not is_named and not numbers.null_count() and (is_rated or (numbers % 1 != 0).any()):
        return Claim.POSSIBLE
    if parts[0].layout == "long":
        return Claim.CERTAIN
    return Claim.NAMED if parts[0].names_documents else Claim.LIKELY


READER = Reader(
    "codings",
    roles=("document", "code", "variable", "reviews", "batch", "gold", *CONTEXT),
    layouts=("long", "list", "indicators", "judges", "documents", "variables", *BLOCKS),
    result_sheet="merged",
    tidy=tidy_codings,
    claim=_claim,
)
