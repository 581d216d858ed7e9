"""`rejudge.search`."""

from typing import Unpack

import polars as pl

from rejudge._api.results import SearchResult
from rejudge._api.run import Options, Run, check_count
from rejudge._codings.read import load_code_truth, load_codings
from rejudge._data.origin import Origin
from rejudge._io.files.sources import Source
from rejudge._io.request import ReadOptions
from rejudge._io.side_tables import load_table
from rejudge._io.study_answers import apart_from
from rejudge._planning.search.analysis import analyse
from rejudge._planning.search.searches import Searches, given_searches
from rejudge._report.search import page
from rejudge._runtime.errors import InputError


def search(
    source: Source,
    *,
    truth: Source,
    queries: Source | None = None,
    documents: int | None = None,
    codebook: Source | None = None,
    single: bool = False,
    seed: int = 0,
    level: float = 0.95,
    **options: Unpack[Options],
) -> SearchResult:
    """Run the same searches on each mode's codes and on the truth, and count what goes wrong.

    Args:
        source: Codings: a path, several paths, or a pandas or polars frame.
        truth: The true codes of some or all documents.
        queries: A table whose `query` column holds searches, with AND, OR, NOT and brackets. By
            default, searches are drawn from the documents' true codes.
        documents: The size of the collection that counts are scaled to; by default, the number of
            coded documents.
        codebook: All the codes that could be chosen.
        single: Read each coding as one label, and a judge's further rows as repeats.
        seed: The same seed gives the same result.
        level: The level of every interval.

    Returns:
        The tables `retrieval`, `rates`, `searches`, `joint` and `independence`; with `queries`,
        also `comparison`.
    """
    with Run(SearchResult, options, seed=seed, level=level) as run:
        collection = None
        if documents is not None:
            collection = check_count("documents", documents, least=1, most=10**15)
        if truth is None:
            raise InputError("A search is scored against the true codes. Give them with --truth.")
        codings = load_codings(
            apart_from(source, truth), codebook=codebook, single=single, **run.reading
        )
        known = load_code_truth(truth, codings, **run.reading)
        given, origin = load_searches(queries, known.codes, run.reading)
        analysis = analyse(
            codings, known, given, documents=collection, seed=int(seed), level=float(level)
        )
        return run.finish(analysis, page, codings.origin, known.origin, origin)


def load_searches(
    queries: Source | None, codes: pl.Series, reading: ReadOptions
) -> tuple[Searches | None, Origin]:
    """The user's searches, if there are any."""
    if queries is None:
        return None, Origin()
    table, origin = load_table(queries, required=("query",), **reading)
    return given_searches(table, origin, codes), origin
