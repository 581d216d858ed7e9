"""A truth, matched to the judgments that it scores."""

import numpy as np
import polars as pl

from rejudge._data.arrays import Bools, Ints, offsets, owners
from rejudge._data.codings import CodeTruth, CodingArrays
from rejudge._data.origin import Origin
from rejudge._data.rankings import RankingArrays, RankTruth
from rejudge._readers.cells.names import match_names
from rejudge._readers.encoding.entries import ONLY_QUESTION
from rejudge._runtime.errors import InputError, counted, listed, quoted


def match_rank_truth(truth: RankingArrays, rankings: RankingArrays, name: str) -> RankTruth:
    """A truth with no question column holds for every question, item by item."""
    for twice in np.flatnonzero(np.diff(truth.question) == 0)[:1]:
        raise InputError(
            f"{name} has more than one order for the question"
            f" {quoted(truth.questions[int(truth.question[twice])])}. A truth has one: keep that."
        )
    notes: list[str] = []
    item = _matched(truth.items, rankings.items, "items", name, notes)[truth.slot_item[truth.slot]]
    is_general = truth.questions.to_list() == [ONLY_QUESTION] or (
        rankings.questions.to_list() == [ONLY_QUESTION] and len(truth.questions) == 1
    )
    slot_question, width = owners(rankings.slot_start), len(rankings.items)
    rank = np.full(len(rankings.slot_item), np.nan)
    if is_general:
        question, used = np.zeros(1, dtype=np.int32), item >= 0
        by_item = np.full(width, np.nan)
        by_item[item[used]] = truth.rank[used]
        rank = by_item[rankings.slot_item]
    else:
        question = _matched(truth.questions, rankings.questions, "questions", name, notes)
        wanted = question[owners(truth.start)].astype(np.int64) * width + item
        slots = slot_question.astype(np.int64) * width + rankings.slot_item
        slot = np.minimum(np.searchsorted(slots, wanted), len(slots) - 1)
        used = (item >= 0) & (slots[slot] == wanted)
        rank[slot[used]] = truth.rank[used]
    if (question < 0).all():
        raise _nothing_shared(name, "questions", truth.questions, rankings.questions)
    if not used.any():
        raise _nothing_shared(name, "items", truth.items, rankings.items)
    scored = np.bincount(slot_question, ~np.isnan(rank)) > 0
    warnings = _unjudged(name, "question", truth.questions, question)
    if not scored.all():
        unscored = _these("question", rankings.questions, ~scored)
        warnings.insert(0, f"{name} has no truth for {unscored}, which could not be scored.")
    unranked = truth.items.gather(
        truth.slot_item[truth.slot[~used & (question >= 0)[owners(truth.start)]]]
    )
    untrue = rankings.items.gather(rankings.slot_item[np.isnan(rank) & scored[slot_question]])
    gaps = [
        f"{counted(len(names), 'item')} {what} ({listed(names.unique().sort(), names.n_unique(), 3)})"
        for names, what in ((untrue, "with no true rank"), (unranked, "that no judge ranked"))
        if len(names)
    ]
    if gaps:
        # With gaps on both sides, a name may be misspelled.
        (warnings if len(gaps) == 2 else notes).append(
            f"Scores against {name} leave out {' and '.join(gaps)}."
        )
    return RankTruth(rank, Origin(notes=tuple(notes), warnings=tuple(warnings)))


def match_code_truth(truth: CodingArrays, codings: CodingArrays, name: str) -> CodeTruth:
    """Several rows for one document add up, unless they are different judges' codings."""
    for twice in np.flatnonzero((np.diff(truth.document) == 0) & (np.diff(truth.judge) != 0))[:1]:
        raise InputError(
            f"{name} has several judges' codes for the document"
            f" {quoted(truth.documents[int(truth.document[twice])])}. A truth has the columns"
            " document and code, and one answer for each document."
        )
    notes: list[str] = []
    document = _matched(truth.documents, codings.documents, "documents", name, notes)
    if (document < 0).all():
        raise _nothing_shared(name, "documents", truth.documents, codings.documents)
    known = np.zeros(len(codings.documents), dtype=np.bool_)
    known[document[document >= 0]] = True
    owner = document[truth.document[owners(truth.start)]]
    owner, given = owner[owner >= 0], truth.code[owner >= 0]
    code = _matched(truth.codes, codings.codes, "codes", name, notes)
    new = np.unique(given[code[given] < 0])
    code[new] = len(codings.codes) + np.arange(len(new))
    codes = pl.concat([codings.codes, truth.codes.gather(new)])
    pairs = np.unique(owner.astype(np.int64) * len(codes) + code[given])
    sizes = np.bincount(pairs // len(codes), minlength=len(known))
    notes.append(f"The truth covers {known.sum():,} of {counted(len(known), 'document')}.")
    warnings = _unjudged(name, "document", truth.documents, document)
    if len(new):
        warnings.append(
            f"No judge used the true code{'s' * (len(new) > 1)} {listed(truth.codes.gather(new), len(new))}."
            f" Check that {name} spells codes as the judgments do."
        )
    if codings.single and (odd := known & (sizes != 1)).any():
        warnings.append(
            f"The judges gave one label each, but {name} has none or several for"
            f" {listed(codings.documents.filter(pl.Series(odd)), int(odd.sum()))}. Where the truth is"
            " not known, remove the row."
        )
    origin = Origin(notes=tuple(notes), warnings=tuple(warnings))
    return CodeTruth(codes, known, offsets(sizes), (pairs % len(codes)).astype(np.int32), origin)


def _matched(given: pl.Series, known: pl.Series, noun: str, name: str, notes: list[str]) -> Ints:
    """Two true names never match the same judged one: only an exact spelling then keeps it."""
    found = match_names(given, known)
    is_loose = (
        (found >= 0) & (given != known.gather(np.maximum(found, 0))).to_numpy()
        if len(known)
        else found > 0
    )
    found[is_loose & (np.bincount(found + 1)[found + 1] > 1)] = -1
    for index in np.flatnonzero(is_loose & (found >= 0))[:1]:
        notes.append(
            f"Matched {noun} that {name} writes differently, such as {quoted(given[int(index)])} to"
            f" {quoted(known[int(found[index])])}."
        )
    return found


def _unjudged(name: str, noun: str, given: pl.Series, found: Ints) -> list[str]:
    if (found >= 0).all():
        return []
    return [f"{name} has the truth for {_these(noun, given, found < 0)}, which no judge answered."]


def _these(noun: str, names: pl.Series, which: Bools) -> str:
    count = int(which.sum())
    return f"the {noun}{'s' * (count > 1)} {listed(names.filter(pl.Series(which)), count)}"


def _nothing_shared(name: str, noun: str, given: pl.Series, judged: pl.Series) -> InputError:
    return InputError(
        f"{name} shares no {noun} with the judgments: it has {listed(given, len(given), 3)}, and they"
        f" have {listed(judged, len(judged), 3)}. Use the same names in both."
    )
