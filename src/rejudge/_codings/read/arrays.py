"""Tidy codings, checked and turned into arrays, and back."""

from collections.abc import Sequence
from difflib import get_close_matches
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rejudge._codings.read.reviews import ReviewedSets
from rejudge._data.arrays import Bools, Ints, offsets, owners, places_in_runs
from rejudge._data.codings import CodingArrays
from rejudge._io.cells.missing import is_declared, missing_codes
from rejudge._io.cells.names import Named, cleaned, match_names, read_names
from rejudge._io.entries import Entries, Judgments
from rejudge._io.request import Request
from rejudge._io.tidy import Tidy, tidy_frame
from rejudge._runtime.errors import InputError, counted, listed, quoted

# So few codings with a second code, in data that has no repeat column, may be repeats instead.
_FEW = 0.1
_MOST_COMPARED = 20_000
# In this many answers, a judge who had the same codes as the others would have used one of theirs.
_ENOUGH_USES = 10


def encode_codings(parts: Sequence[Tidy], request: Request, *, single: bool) -> CodingArrays:
    """One variable's codings. The origin holds only what was found here."""
    codebook = None if request.is_truth else request.codebook
    entries = Entries(parts, request)
    _drop_markers(entries)
    if codebook is None and not request.is_truth:
        entries.respell_names("codes")
    is_long = entries.owner is None
    are_sets = request.sets or any(part.single is False for part in parts)
    single = single or all(part.single for part in parts)
    if entries.keeps_last:
        each_row = is_long and (single or not (are_sets or "repeat" in entries.head))
        entries.drop_replaced(ReviewedSets(entries).keys(), each_row=each_row)
    if single or "" in request.missing or (not are_sets and _blanks_are_missing(entries)):
        _drop_blanks(entries, is_certain=single or "" in request.missing)
    codes = _with_offered(entries) if codebook is None else _from_codebook(entries, codebook)
    if not len(codes.names) and not request.is_truth:
        raise InputError(
            f"{parts[0].name} holds no codes at all. Name their column with --column code=HEADER,"
            " or list those that could be chosen with --codebook."
        )
    if codebook is None and request.names is None and not request.is_truth:
        _check_vocabularies(entries)
    reviews = ReviewedSets(entries)
    each_row = is_long and (single or (request.keep == "all" and len(parts) == 1 and not are_sets))
    judgments = entries.judgments(within=reviews.keys(), each_row=each_row)
    sizes, code, copies = _sets(entries.by_entry(judgments.of_row), codes, len(judgments.first))
    if single and (sizes != 1).any():
        raise _not_single(entries, judgments, sizes)
    if is_long and not (each_row or are_sets or request.is_truth or "repeat" in entries.head):
        _check_further_rows(entries, judgments, sizes)
    if not (is_long or are_sets or request.is_truth) and parts[0].layout != "list":
        _check_stray_lists(entries, judgments, sizes)
    if copies and not request.is_truth:
        _check_copied_codes(entries)
        entries.notes.append(f"Left out {counted(copies, 'row')} that only copied another.")
    document, judge = entries.unit.ids[judgments.first], entries.judge.ids[judgments.first]
    review_start, reviewed = reviews.of(judgments.first, document, judge)
    is_review = [np.diff(review_start) > 0] if len(reviewed) else []
    return CodingArrays(
        documents=entries.unit.names.alias("document"),
        judges=entries.judge.names.alias("judge"),
        codes=codes.names.alias("code"),
        document=document,
        judge=judge,
        repeat=places_in_runs(document, judge, *is_review),
        seconds=entries.seconds(judgments),
        start=offsets(sizes),
        review_start=review_start,
        code=code,
        reviewed=reviewed,
        single=bool((sizes == 1).all()) and not request.sets,
        batch=_batches(entries, judgments),
        origin=entries.origin(),
        adaptive=entries.adaptive(judgments.first),
        codebook=None if codebook is None else cleaned(codebook).unique(maintain_order=True),
    )


def _check_copied_codes(entries: Entries) -> None:
    request, parts = entries.request, entries.parts
    is_said = request.sets or "judge" in request.columns or len(parts) > 1
    if not (entries.owner is None or is_said or "judge" in parts[0].head):
        raise InputError(
            f"{parts[0].name} names no judges, and some of its lists hold a code twice, as if"
            " each entry were another judge's label. If so, give each judge a column, or list"
            " their names beside the labels. If each list is one judge's codes, give --sets."
        )


def _drop_markers(entries: Entries) -> None:
    """Leave out cells such as `#N/A`, and the codings that held nothing else."""
    request, codes = entries.request, entries.name
    is_marker, is_doubtful = missing_codes(codes.names, request)
    if all(part.is_literal for part in entries.parts):
        is_marker, is_doubtful = is_declared(codes.names, request), is_doubtful & False
    offered = pl.Series([code for part in entries.parts for code in part.offered], dtype=pl.String)
    is_offered = codes.names.is_in(offered.implode()).to_numpy()
    is_marker = (is_marker & ~is_offered) | is_declared(codes.names, request)
    for code in np.flatnonzero(is_doubtful & ~is_offered)[:1].tolist():
        raise entries.error(
            entries.head_row(int((codes.ids == code).argmax())),
            f"{(name := quoted(codes.names[code]))} could be a code, or mean no answer. Give"
            f" --missing {name} if it means no answer. If it is a code, list the codes with"
            " --codebook, or give --names exact to take every name as it is written.",
        )
    if is_marker.any():
        markers = codes.names.filter(pl.Series(is_marker))
        is_marked = np.append(is_marker, False)[codes.ids]
        entries.name = Named(np.where(is_marked, np.int32(-1), codes.ids), codes.names)
        entries.name = entries.name.take(np.arange(len(codes.ids)))
        rows = (_by_row(entries, is_marked) > 0) & (_by_row(entries, entries.name.ids >= 0) == 0)
        entries.drop(rows, "missing answer", f", written {listed(markers)}")


def _by_row(entries: Entries, marked: Bools) -> NDArray[Any]:
    """By head row: how many of its body rows are marked."""
    if entries.owner is None:
        return marked
    return np.bincount(entries.owner, marked, entries.head.height)


def _blanks_are_missing(entries: Entries) -> bool:
    """Among single labels, an empty cell is no answer. Among sets, it is the empty set."""
    is_filled = entries.name.ids >= 0
    blank = _by_row(entries, is_filled) == 0
    if not blank.any() or len(entries.name.names) < 2 or entries.request.is_truth:
        return False
    coding = entries.by_entry(entries.judgments(within=ReviewedSets(entries).keys()).of_row)
    if (_sets(coding, entries.name, 0)[0] > 1).any():
        return False
    if blank.mean() > 0.5 or ("reviews" in entries.head and entries.head["reviews"].count()):
        raise entries.error(
            int(blank.argmax()),
            "this coding is empty, and no other has two codes. Give --single if an"
            " empty cell is a missing label, or --sets if the judge looked and chose no code.",
        )
    return True


def _drop_blanks(entries: Entries, *, is_certain: bool) -> None:
    blank = _by_row(entries, entries.name.ids >= 0) == 0
    entries.drop(blank, "empty answer")
    if blank.any() and not is_certain:
        entries.notes.append(
            "Every other coding holds one label, so an empty cell is a missing one. With --sets,"
            " it means that the judge chose no code."
        )


def _sets(coding: Ints, codes: Named, codings: int) -> tuple[Ints, Ints, int]:
    """Each coding's size, its codes in order, and the number of rows that were copies."""
    bits = len(codes.names).bit_length()
    packed = np.left_shift(coding, bits, dtype=np.int64)
    packed |= codes.ids + 1
    packed.sort()
    keep: Bools = np.append(True, packed[1:] != packed[:-1])[: len(packed)]
    copies = len(keep) - int(np.count_nonzero(keep))
    code = (packed & ((1 << bits) - 1)).astype(np.int32) - 1
    keep &= code >= 0
    if not keep.all():
        packed, code = packed[keep], code[keep]
    packed >>= bits
    return np.bincount(packed, minlength=codings), code, copies


def _with_offered(entries: Entries) -> Named:
    """A code that had a column of its own could be chosen, even if nobody chose it."""
    codes = entries.name
    if not any(part.offered for part in entries.parts):
        return codes
    offered = read_names(pl.Series([c for p in entries.parts for c in p.offered], dtype=pl.String))
    unused = offered.names.filter(
        pl.Series(match_names(offered.names, codes.names, entries.request.names) < 0)
    )
    if not len(unused):
        return codes
    return codes.renamed(pl.concat([codes.names.alias(""), unused.alias("")]))


def _from_codebook(entries: Entries, codebook: pl.Series) -> Named:
    codes, book = entries.name, read_names(codebook).names
    found = match_names(codes.names, book, entries.request.names)
    if (found < 0).any():
        entry = int((np.append(found, 0)[codes.ids] < 0).argmax())
        near = get_close_matches(codes.name(entry), book.head(_MOST_COMPARED).to_list(), n=1)
        others = int((found < 0).sum()) - 1
        raise entries.error(
            entries.head_row(entry),
            f"{quoted(codes.name(entry))} is not in the codebook"
            + (
                f", and neither {'is' if others == 1 else 'are'} {counted(others, 'other code')}"
                if others
                else ""
            )
            + (f". Did you mean {quoted(near[0])}?" if near else ".")
            + " Correct it, or add it to the codebook; if it is no answer, give it to --missing.",
        )
    if len(changed := codes.names.filter(codes.names != book.gather(found))):
        entries.notes.append(f"Spelled {listed(changed, len(changed))} as the codebook does.")
    return Named(np.append(found, -1).astype(np.int32).take(codes.ids), book)


def _check_vocabularies(entries: Entries) -> None:
    """A judge who writes `Y` and `N` where the others write `Yes` and `No` would never agree."""
    code, judge = entries.name.ids, entries.by_entry(entries.judge.ids)
    codes, judges = len(entries.name.names), len(entries.judge.names)
    if codes < 4 or judges < 2:
        return
    user = np.zeros(codes + 1, dtype=np.int32)
    user[code] = judge
    is_own = np.ones(codes + 1, dtype=np.bool_)
    is_own[code[user[code] != judge]] = is_own[-1] = False
    if is_own.sum() < 2:
        return
    uses, own_uses = (np.bincount(judge, which, judges) for which in (code >= 0, is_own[code]))
    own = np.bincount(user[is_own], minlength=judges)
    is_apart = (own_uses == uses) & (own > 1) & (uses >= np.maximum(_ENOUGH_USES, 2 * own))
    for one in np.flatnonzero(is_apart)[:1].tolist():
        mine = pl.Series((is_own & (user == one))[:-1])
        raise InputError(
            f"{entries.parts[0].name}: the judge {quoted(entries.judge.names[one])} answers"
            f" {listed(entries.name.names.filter(mine))}, and the others"
            f" {listed(entries.name.names.filter(~mine))}, so they could never agree. Spell the"
            " codes alike, or give --names exact if they are different codes."
        )


def _check_further_rows(entries: Entries, judgments: Judgments, sizes: Ints) -> None:
    """A judge's further rows for a document are more codes, unless they look like more answers."""
    rows = np.bincount(judgments.of_row)
    is_odd = rows > np.maximum(sizes, 1)
    if not is_odd.any() and 0 < (sizes > 1).sum() <= (sizes != 1).sum() <= _FEW * len(sizes):
        is_odd = sizes > 1
    if not is_odd.any() and "time" in entries.head:
        time = entries.numbers("time")
        is_odd = (
            np.bincount(
                judgments.of_row, np.abs(time - time[judgments.first][judgments.of_row]) > 0
            )
            > 0
        )
    if is_odd.any() and not entries.keeps_last:
        row = int(judgments.first[is_odd].min())
        raise entries.error(
            row,
            f"{quoted(entries.judge.name(row))} has further rows for the document"
            f" {quoted(entries.unit.name(row))}. Give --single if such rows are repeats, --keep"
            " last if the later replaces the earlier, or --sets if together they are one set of"
            " codes.",
        )
    if len(entries.unit.names) == 1 and (sizes > 1).all():
        entries.warnings.append(
            f"There is only one document, {quoted(entries.unit.name(0))}, and each judge gave it"
            " several labels. If the rows are about different records, name the column that tells"
            " them apart with --column document=HEADER."
        )


def _check_stray_lists(entries: Entries, judgments: Judgments, sizes: Ints) -> None:
    """One cell such as `tax; war` must not turn a sheet of single labels into sets."""
    if 0 < (sizes > 1).sum() <= _FEW * len(sizes) / 2:
        raise entries.error(
            int(judgments.first[sizes > 1].min()),
            "a cell here lists several codes, where nearly all hold one. Give --sets if judges"
            " could choose several. Otherwise correct it, or list the labels with --codebook.",
        )


def _not_single(entries: Entries, judgments: Judgments, sizes: Ints) -> InputError:
    wrong = np.flatnonzero(sizes != 1)
    coding = wrong[judgments.first[wrong].argmin()]
    return entries.error(
        judgments.first[coding],
        f"this coding has {counted(int(sizes[coding]), 'code')}, and --single needs exactly one."
        " Keep one, or leave out --single.",
    )


def _batches(entries: Entries, judgments: Judgments) -> pl.Series | None:
    """By coding. Where its rows differ, the last batch."""
    if "batch" not in entries.head or entries.head["batch"].null_count() == entries.head.height:
        return None
    named = read_names(entries.head["batch"])
    last = np.full(len(judgments.first), -1, dtype=np.int32)
    np.maximum.at(last, judgments.of_row, named.ids)
    names = named.names.extend_constant(None, 1).alias("batch")
    if entries.head["batch"].dtype == pl.Date:
        names = names.str.to_date("%Y-%m-%d", strict=False)
    return names.gather(last)


def codings_table(codings: CodingArrays) -> pl.DataFrame:
    """A row for each code chosen, and one with no code for a coding that chose none."""
    sizes = np.diff(codings.start)
    coding = owners(offsets(np.maximum(sizes, 1)))
    code = np.full(len(coding), -1)
    code[sizes[coding] > 0] = codings.code
    reviews = pl.DataFrame(
        {"coding": owners(codings.review_start), "judge": codings.judges.gather(codings.reviewed)}
    )
    reviews = reviews.group_by("coding").agg(pl.col("judge").str.join(";"))
    by_coding = pl.repeat(None, len(sizes), dtype=pl.String, eager=True)
    if reviews.height:
        by_coding.scatter(reviews["coding"], reviews["judge"])
    columns = {
        "document": codings.documents.gather(codings.document[coding]),
        "judge": codings.judges.gather(codings.judge[coding]),
        "repeat": pl.Series(codings.repeat[coding], dtype=pl.Int64) + 1,
        "code": codings.codes.extend_constant(None, 1).gather(code),
        "seconds": pl.Series(codings.seconds[coding], nan_to_null=True),
        "reviews": by_coding.gather(coding),
    }
    if codings.batch is not None:
        columns["date" if codings.batch.dtype == pl.Date else "batch"] = codings.batch.gather(
            coding
        )
    if codings.adaptive is not None:
        columns["adaptive"] = pl.Series(codings.adaptive[coding])
    return tidy_frame(pl.DataFrame(columns), {})
