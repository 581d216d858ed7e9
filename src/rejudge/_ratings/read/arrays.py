"""Tidy ratings, checked and turned into arrays, and back."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from rejudge._data.arrays import (
    Bools,
    Ints,
    group_means,
    ordinals,
    owners,
    places_in_runs,
    run_starts,
    same_as_previous,
    sort_order,
)
from rejudge._data.origin import Origin
from rejudge._data.ratings import RatingArrays, RatingTruth
from rejudge._io import limits
from rejudge._io.cells.names import Named
from rejudge._io.entries import Entries
from rejudge._io.request import Request
from rejudge._io.tidy import Tidy, tidy_frame
from rejudge._io.truths import Matcher, matching_variables
from rejudge._runtime.errors import InputError, counted, quoted


def encode_ratings(parts: Sequence[Tidy], request: Request) -> RatingArrays:
    """A judge's further ratings are repeats. The origin holds only what was found here."""
    entries = Entries(parts, request, once=True)
    entries.respell_names("systems")
    has_systems = len(entries.name.names) > 0
    if has_systems and entries.name.ids.min() < 0:
        row = int(entries.name.ids.argmin())
        raise entries.error(row, "the system is empty. Fill it in, or remove the row.")
    limits.VARIABLES.check(len(entries.variable.names), parts[0].name)
    if entries.keeps_last:
        entries.drop_replaced([entries.name.ids + 1], each_row=True)
    system = np.maximum(entries.name.ids, 0)
    units = [entries.variable.ids, entries.unit.ids, system]
    keys = [*units, entries.judge.ids, *([] if entries.repeat is None else [entries.repeat])]
    order = sort_order(
        [*keys, *([ordinals(entries.numbers("time"))] if "time" in entries.head else [])]
    )
    _check_repeats(entries, order, same_as_previous(keys, order))
    is_new = ~same_as_previous(units, order)
    unit, judge, first = (
        np.cumsum(is_new, dtype=np.int32) - 1,
        entries.judge.ids[order],
        order[is_new],
    )
    return RatingArrays(
        documents=entries.unit.names.alias("document"),
        judges=entries.judge.names.alias("judge"),
        systems=entries.name.names.alias("system") if has_systems else None,
        variables=entries.variable.names.alias("variable") if "variable" in entries.head else None,
        unit_variable=entries.variable.ids[first],
        unit_document=entries.unit.ids[first],
        unit_system=system[first],
        unit=unit,
        judge=judge,
        repeat=places_in_runs(unit, judge),
        rating=entries.body["rating"].to_numpy()[order],
        seconds=entries.numbers("seconds")[order],
        covariates={name: values[order] for name, values in entries.covariates().items()},
        adaptive=entries.adaptive(order),
        origin=entries.origin(),
    )


def ratings_table(ratings: RatingArrays) -> pl.DataFrame:
    """A row for each rating."""
    names = (
        (ratings.documents, ratings.unit_document),
        (ratings.systems, ratings.unit_system),
        (ratings.variables, ratings.unit_variable),
    )
    columns = {one.name: one.gather(ids[ratings.unit]) for one, ids in names if one is not None}
    columns |= {
        "judge": ratings.judges.gather(ratings.judge),
        "repeat": pl.Series(ratings.repeat, dtype=pl.Int64) + 1,
        "rating": pl.Series(ratings.rating),
        "seconds": pl.Series(ratings.seconds),
    }
    if ratings.adaptive is not None:
        columns["adaptive"] = pl.Series(ratings.adaptive)
    return tidy_frame(pl.DataFrame(columns), ratings.covariates)


def match_rating_truth(truth: RatingArrays, ratings: RatingArrays, matcher: Matcher) -> RatingTruth:
    """The truth is the mean over the reference judges, each of whom counts once."""
    document = matcher.match(truth.documents, ratings.documents)
    keys = [
        _true_variables(truth, ratings, matcher)[truth.unit_variable],
        document[truth.unit_document],
        _true_systems(truth, ratings, matcher)[truth.unit_system],
    ]
    judged = [ratings.unit_variable, ratings.unit_document, ratings.unit_system]
    true, units = (
        pl.DataFrame([key.astype(np.int32) for key in some], orient="col")
        for some in (keys, judged)
    )
    found = true.join(units.with_row_index("unit"), true.columns, "left", maintain_order="left")
    unit = found["unit"].cast(pl.Int32).fill_null(-1).to_numpy()[truth.unit]
    rows = np.flatnonzero(unit >= 0)
    if not len(rows):
        raise InputError(f"{matcher.name} has the truth for nothing that the judges rated.")
    rows = rows[sort_order([unit[rows]])]
    judges = Named(truth.judge, truth.judges).take(rows)
    reference = replace(
        truth.take(rows),
        documents=ratings.documents,
        judges=judges.names,
        systems=ratings.systems,
        variables=ratings.variables,
        unit_variable=ratings.unit_variable,
        unit_document=ratings.unit_document,
        unit_system=ratings.unit_system,
        unit=unit[rows],
        judge=judges.ids,
        origin=Origin(),
    )
    start = run_starts(reference.unit, reference.judge)
    own = group_means(owners(start), reference.rating, len(start) - 1)
    rating = group_means(reference.unit[start[:-1]], own, units.height)
    known = np.bincount(ratings.unit_document, ~np.isnan(rating)) > 0
    if len(judges.names) > 1:
        matcher.notes.append(f"The truth is the mean of {len(judges.names):,} reference judges.")
    matcher.notes.append(f"The truth covers {known.sum():,} of {counted(len(known), 'document')}.")
    if (document < 0).any():
        matcher.name_gaps(truth.documents, document, ratings.documents, known)
    elif left_out := len(unit) - len(rows):
        matcher.notes.append(f"Left out {counted(left_out, 'true rating')} of what nobody rated.")
    return RatingTruth(
        rating,
        matcher.sampled(truth.documents, document, len(known)),
        reference if matcher.has_judges else None,
        truth.origin + matcher.origin(),
    )


def _check_repeats(entries: Entries, order: Ints, is_again: Bools) -> None:
    """A second row with the same keys is a repeat, unless something says that it may not be."""
    if not is_again.any():
        return
    at = int(is_again.argmax())
    row, earlier = int(order[at]), entries.place(int(order[at - 1]))
    document, request = quoted(entries.unit.name(row)), entries.request
    if request.is_truth and "judge" not in entries.head:
        rating = entries.body["rating"].to_numpy()[order]
        if (is_again[1:] & (rating[1:] != rating[:-1])).any():
            raise entries.error(
                row,
                f"{document} also has a true rating in {earlier}. Keep one, or tell them apart with"
                " a system, variable or judge column.",
            )
    elif request.keep is None and (
        entries.repeat is not None or (is_again & ~same_as_previous([entries.file()], order)).any()
    ):
        raise entries.error(
            row,
            f"{quoted(entries.judge.name(row))} also rated {document} in {earlier}. Give --keep all"
            " if the later rating is a repeat, or --keep last if it replaces the earlier.",
        )
    entries.check_order()


def _true_variables(truth: RatingArrays, ratings: RatingArrays, matcher: Matcher) -> Ints:
    true, judged = (
        pl.Series(dtype=pl.String) if one.variables is None else one.variables
        for one in (truth, ratings)
    )
    if len(true) + len(judged) <= 1:
        return np.zeros(1, dtype=np.int32)
    return matching_variables(matcher.name, true, judged)


def _true_systems(truth: RatingArrays, ratings: RatingArrays, matcher: Matcher) -> Ints:
    if truth.systems is not None and ratings.systems is not None:
        return matcher.match(truth.systems, ratings.systems)
    if any(one.systems is not None and len(one.systems) > 1 for one in (truth, ratings)):
        lacking = matcher.name if truth.systems is None else "The table of ratings"
        raise InputError(f"{lacking} does not say whose answer was rated. Add a system column.")
    return np.zeros(1, dtype=np.int32)
