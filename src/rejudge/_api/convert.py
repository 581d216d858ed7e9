"""`rejudge.convert`."""

from os import PathLike
from pathlib import Path
from typing import Unpack

from rejudge._api.read import Codings, Rankings, read_codings, read_rankings
from rejudge._api.results import ConvertResult
from rejudge._api.run import Options, Run
from rejudge._data.analysis import Analysis, Tables
from rejudge._io.load import Source, judgment_kind
from rejudge._io.write.files import write_table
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
        as_: `rankings` or `codings`. By default, whichever the source holds.
        to: The file to write: csv, tsv, xlsx, parquet, json or jsonl.
        unranked: What an item missing from a ranking means: `unseen`, or `last`.
        codebook: All the codes that could be chosen.
        single: Read one label a coding, and a judge's further rows as repeats.

    Returns:
        The table `rankings` or `codings`, and `truth` if the source carries gold answers.
    """
    with Run(ConvertResult, options, seed=0, level=None) as run:
        for_codings = codebook is not None or single
        if as_ is None and (for_codings or unranked is not None):
            as_ = "codings" if for_codings else "rankings"
        kind = judgment_kind(source, **run.reading) if as_ is None else as_
        check_choice("as", kind, ("rankings", "codings"))
        read: Rankings | Codings
        if kind == "rankings" and not for_codings:
            read = read_rankings(source, unranked=unranked, **run.reading)
        elif kind == "codings" and unranked is None:
            read = read_codings(source, codebook=codebook, single=single, **run.reading)
        else:
            stray = "--codebook and --single apply" if kind == "rankings" else "--unranked applies"
            raise InputError(f"{stray} only to the other kind of judgment, not to {kind}.")
        frame, truth, origin = read.frame, read.truth, read._arrays.origin
        if to is not None:
            write_table(frame, Path(to), inputs=origin.paths)
        tables = Tables({kind: lambda: frame} | ({} if truth is None else {"truth": lambda: truth}))
        settings = {"as": kind, "to": to and str(to), "unranked": unranked, "single": bool(single)}
        return run.finish(Analysis(tables, settings), page, origin)
