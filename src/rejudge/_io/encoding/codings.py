"""Tidy codings, checked and turned into arrays."""

from collections.abc import Sequence
from difflib import get_close_matches

import numpy as np
import polars as pl

from rejudge._data.arrays import Bools, Ints, offsets
from rejudge._data.codings import CodingArrays
from rejudge._io.cells.names import Named, match_names, read_names
from rejudge._io.encoding.entries import Entries, Judgments
from rejudge._io.encoding.keys import places_in_runs
from rejudge._io.encoding.reviews import Reviews
from rejudge._io.tidy import Tidy
from rejudge._runtime.errors import InputError, counted, listed, quoted

# So few codings with a second code, in data that has no repeat column, may be repeats instead.
_FEW = 0.1
_MOST_COMPARED = 20_000


def encode_codings(
    parts: Sequence[Tidy], *, codebook: pl.Series | None, single: bool, is_truth: bool = False
) -> CodingArrays:
    """The origin holds only what was found here."""
    entries = Entries(parts, "codings", respell_names=codebook is None)
    codes = _with_offered(entries) if codebook is None else _from_codebook(entries, codebook)
    if not len(codes.names) and not is_truth:
        raise InputError(
            f"{parts[0].name} holds no codes at all. Name their column with --column code=HEADER,"
            " or list those that could be chosen with --codebook."
        )
    reviews, is_long = Reviews(entries), entries.owner is None
    judgments = entries.judgments(within=reviews.keys(), each_row=single and is_long)
    sizes, code, copies = _sets(entries.by_entry(judgments.of_row), codes, len(judgments.first))
    if single and (sizes != 1).any():
        raise _not_single(entries, judgments, sizes)
    if is_long and not single and not is_truth:
        entries.warnings += _repeat_warnings(entries, sizes, copies)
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
        single=bool((sizes == 1).all()),
        batch=_batches(entries, judgments),
        origin=entries.origin(),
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
    unused = offered.names.filter(pl.Series(match_names(offered.names, codes.names) < 0))
    if not len(unused):
        return codes
    return codes.renamed(pl.concat([codes.names.alias(""), unused.alias("")]))


def _from_codebook(entries: Entries, codebook: pl.Series) -> Named:
    codes, book = entries.name, read_names(codebook).names
    found = match_names(codes.names, book)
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
            + " Correct it, or add it to the codebook.",
        )
    if len(changed := codes.names.filter(codes.names != book.gather(found))):
        entries.notes.append(f"Spelled {listed(changed, len(changed))} as the codebook does.")
    return Named(np.append(found, -1).astype(np.int32).take(codes.ids), book)


def _repeat_warnings(entries: Entries, sizes: Ints, copies: int) -> list[str]:
    remedy = (
        " If a judge's further rows are repeats, number them in a repeat column, or give --single."
    )
    if copies:
        return [f"{counted(copies, 'row')} only copied another, and did not count again.{remedy}"]
    several = int((sizes > 1).sum())
    if "repeat" not in entries.head and sizes.all() and 0 < several <= _FEW * len(sizes):
        return [
            f"All but {counted(several, 'coding')} hold one code, so the codings were read as"
            f" sets of codes rather than single labels.{remedy}"
        ]
    return []


def _not_single(entries: Entries, judgments: Judgments, sizes: Ints) -> InputError:
    wrong = np.flatnonzero(sizes != 1)
    coding = wrong[judgments.first[wrong].argmin()]
    remedy = "Keep one" if sizes[coding] else "Give it one, such as 'none', or remove the row"
    return entries.error(
        judgments.first[coding],
        f"this coding has {counted(int(sizes[coding]), 'code')}, and --single needs exactly one."
        f" {remedy}; or leave out --single.",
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
