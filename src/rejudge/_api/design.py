"""`rejudge.design`."""

from collections.abc import Sequence
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

import polars as pl

from rejudge._api.results import DesignResult
from rejudge._api.run import Options, Run, check_count
from rejudge._codings.read import load_code_truth, load_codings
from rejudge._data.analysis import Analysis
from rejudge._data.origin import Origin
from rejudge._io.files.sources import Source
from rejudge._io.request import ReadOptions
from rejudge._io.side_tables import load_table
from rejudge._io.study_answers import apart_from
from rejudge._io.study_database import read_study_assignments
from rejudge._planning.design.analysis import Staff, design_experiment, placeholders
from rejudge._planning.design.extension import extend_design
from rejudge._planning.design.size import pilot_variances
from rejudge._report.design import extension_page, page
from rejudge._runtime.errors import InputError, check_choice, listed, quoted

_MOST_PEOPLE = 100_000


def design(
    *,
    documents: Source | int | None = None,
    judges: Source | int | None = None,
    reviewers: Source | int = 0,
    scheme: str = "crossed",
    per_document: int | None = None,
    repeats: float = 0.0,
    by: str | None = None,
    width: float | None = None,
    pilot: Source | None = None,
    truth: Source | None = None,
    extend: str | PathLike[str] | None = None,
    drop: str | Sequence[str] = (),
    seed: int = 0,
    level: float = 0.95,
    **options: Unpack[Options],
) -> DesignResult:
    """Assign documents to judges and reviewers at random, with even loads.

    Args:
        documents: A count, or a table with a `document` column.
        judges: A count, or a table of `judge` and attributes.
        reviewers: The same, for reviewers.
        scheme: `crossed` mixes experience within each document; `king` is the paper's.
        per_document: The analysts for each document; 3 by default.
        repeats: The share of each judge's documents that comes round again.
        by: The judges' attribute to balance; `experience` by default.
        width: The width wanted for the hit rate's interval, to work out the documents needed.
        pilot: Codings to size the design from.
        truth: The true codes of the pilot.
        extend: The database of a study that is under way. Its answered work is kept, and
            `documents`, `judges` and `reviewers` are tables of those to add.
        drop: With `extend`, people who have left. Others get what they had not answered.
        seed: The same seed gives the same result.
        level: The level of the interval.

    Returns:
        The tables `assignments`, `roster`, `loads` and `precision`; with `extend`, `changes` in
        place of `precision`.
    """
    given = dict(locals())
    with Run(DesignResult, options, seed=seed, level=level) as run:
        if per_document is not None:
            check_count("per-document", per_document, least=1, most=_MOST_PEOPLE)
        origins: list[Origin] = []
        if extend is not None:
            analysis = _extended(Path(extend), given, run.reading, origins)
            return run.finish(analysis, extension_page, *origins)
        if drop:
            raise InputError("--drop applies to a study that is under way. Give --extend too.")
        if judges is None:
            raise InputError("Give --judges: a table of them, or their number.")
        if documents is None and width is None:
            raise InputError("Give --documents, or --width to have their number worked out.")
        if (pilot is None) != (truth is None):
            raise InputError("--pilot and --truth go together: give both, or neither.")

        def people(source: Source | int, stem: str, least: int, together: int) -> pl.DataFrame:
            if isinstance(source, int | Integral):
                count = check_count(f"{stem}s", source, least=least, most=_MOST_PEOPLE)
                return placeholders(stem, count, together=together if scheme == "king" else 1)
            return _names(source, "judge", f"{stem}s", run.reading, origins)

        analysts, checkers = people(judges, "judge", 1, 3), people(reviewers, "reviewer", 0, 2)
        names: pl.Series | int | None = None
        if isinstance(documents, int | Integral):
            names = check_count("documents", documents, least=1)
        elif documents is not None:
            names = _names(documents, "document", "documents", run.reading, origins)["document"]
        variances = None
        if pilot is not None and truth is not None:
            codings = load_codings(apart_from(pilot, truth), **run.reading)
            known = load_code_truth(truth, codings, **run.reading)
            origins += [codings.origin, known.origin]
            variances = pilot_variances(codings, known)
        analysis = design_experiment(
            names,
            Staff(analysts, checkers, _attribute(analysts, by)),
            scheme=scheme,
            per_document=per_document,
            repeats=repeats,
            width=width,
            pilot=variances,
            seed=seed,
            level=level,
        )
        return run.finish(analysis, page, *origins)


def _extended(
    database: Path, given: dict[str, Any], reading: ReadOptions, origins: list[Origin]
) -> Analysis:
    unused = [name for name in ("width", "pilot", "truth") if given[name] is not None]
    for name in unused + ["scheme"] * (given["scheme"] != "crossed"):
        raise InputError(f"--{name} applies to a new design, not to --extend. Leave it out.")
    work = read_study_assignments(database)
    origins.append(Origin(paths=(database,)))

    def added(option: str, column: str) -> pl.DataFrame:
        source = given[option]
        if not isinstance(source, int | Integral | None):
            return _names(source, column, option, reading, origins)
        if source:
            raise InputError(f"With --extend, --{option} needs their names. Give a table of them.")
        return pl.DataFrame(schema={column: pl.String})

    analysts, drop = added("judges", "judge"), given["drop"]
    return extend_design(
        work,
        added("documents", "document")["document"],
        Staff(analysts, added("reviewers", "judge"), _attribute(analysts, given["by"])),
        [drop] if isinstance(drop, str) else list(drop),
        per_document=given["per_document"],
        repeats=given["repeats"],
        seed=given["seed"],
    )


def _names(
    source: Source, column: str, option: str, reading: ReadOptions, origins: list[Origin]
) -> pl.DataFrame:
    """A table of distinct names, sorted, so that the order of its rows changes nothing."""
    table, origin = load_table(source, required=(column,), rest=column == "judge", **reading)
    origins.append(origin)
    where = origin.paths[0] if origin.paths else f"--{option}"
    if table.is_empty():
        raise InputError(f"{where} names no {option}. Add a row for each.")
    for row in table.filter(~pl.col(column).is_first_distinct()).head(1).to_dicts():
        raise InputError(
            f"{where}, row {row['_row']}: {quoted(row[column])} is listed twice. Remove one."
        )
    if column == "judge":
        for row in table.filter(pl.col(column).str.contains(";", literal=True)).head(1).to_dicts():
            raise InputError(
                f"{where}, row {row['_row']}: {quoted(row[column])} holds a semicolon, which joins"
                " names in the reviews column. Rename the judge."
            )
    return table.drop("_row", "_file", strict=False).sort(column)


def _attribute(judges: pl.DataFrame, by: str | None) -> str | None:
    attributes = {name.casefold(): name for name in judges.columns if name != "judge"}
    if by is not None:
        if not attributes:
            raise InputError("--by names a column of the --judges file, which has only names.")
        check_choice("by", by.casefold(), attributes)
        return attributes[by.casefold()]
    if len(attributes) > 1 and "experience" not in attributes:
        raise InputError(
            f"The judges have the attributes {listed(attributes.values())}. Say with --by which"
            " one the design should balance."
        )
    return attributes.get("experience", next(iter(attributes.values()), None))
