"""`rejudge.convert`."""

from inspect import signature
from os import PathLike
from pathlib import Path
from typing import Unpack

from rejudge._api.kinds import KINDS, JudgmentKind, judgment_kind
from rejudge._api.results import ConvertResult
from rejudge._api.run import Options, Run
from rejudge._data.analysis import Analysis, Tables
from rejudge._io.files.sources import Source
from rejudge._io.write.outputs import table_output
from rejudge._report.convert import page
from rejudge._runtime.errors import InputError, check_choice


def convert(
    source: Source,
    *,
    as_: str | None = None,
    to: str | PathLike[str] | None = None,
    unranked: str | None = None,
    codebook: Source | None = None,
    single: bool = False,
    **options: Unpack[Options],
) -> ConvertResult:
    """Show how a file is read, and write it as a tidy table.

    Args:
        source: A path, several paths, or a pandas or polars frame, in any layout or export.
        as_: `rankings`, `codings` or `ratings`. By default, whichever the source holds.
        to: The file to write: csv, tsv, xlsx, parquet, json or jsonl.
        unranked: What an item missing from a ranking means: `unseen`, or `last`.
        codebook: All the codes that could be chosen.
        single: Read one label a coding, and a judge's further rows as repeats.

    Returns:
        The table `rankings`, `codings` or `ratings`, and `truth` if the source has gold answers.
    """
    with Run(ConvertResult, options, seed=0, level=None) as run:
        own = {"unranked": unranked, "codebook": codebook, "single": single or None}
        given = {name: value for name, value in own.items() if value is not None}
        if as_ is None:
            takers = (name for name, kind in KINDS.items() if given.keys() & _options(kind))
            as_ = next(takers, None) or judgment_kind(source, **run.reading)
        check_choice("as", as_, KINDS)
        for stray in given.keys() - _options(KINDS[as_]):
            raise InputError(f"--{stray} applies to another kind of judgment, not to {as_}.")
        read = KINDS[as_]["read"](source, **given, **run.reading)
        frame, truth = read.frame, read.truth
        tables = Tables({as_: lambda: frame} | ({} if truth is None else {"truth": lambda: truth}))
        settings = {"as": as_, "to": to and str(to), "unranked": unranked, "single": bool(single)}
        also = [] if to is None else [table_output(frame, Path(to))]
        warnings = () if to is None else read._rereading()
        return run.finish(Analysis(tables, settings, warnings), page, read._origin(), also=also)


def _options(kind: JudgmentKind) -> set[str]:
    return set(signature(kind["read"]).parameters)
