"""A truth, matched to the judgments that it scores."""

import numpy as np
import polars as pl

from rejudge._data.arrays import Bools, Floats, Ints, offsets, owners
from rejudge._data.codings import CodeTruth, CodingArrays
from rejudge._data.origin import Origin
from rejudge._data.rankings import RankingArrays, RankTruth
from rejudge._io.cells.names import match_names
from rejudge._io.encoding.entries import ONLY_QUESTION
from rejudge._runtime.errors import InputError, counted, listed, quoted


class _Matcher:
    """Matches a truth's names to the judgments', and keeps what there is to say about it."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.notes: list[str] = []
        self.warnings: list[str] = []

    def origin(self) -> Origin:
        return Origin(notes=tuple(self.notes), warnings=tuple(self.warnings))

    def match(self, given: pl.Series, judged: pl.Series, *, needed: bool = True) -> Ints:
        """Two true names never match one judged name: only the exact spelling then keeps it."""
        found = match_names(given, judged)
        if needed and (found < 0).all():
            raise self.nothing_shared(given, judged)
        is_loose = (found >= 0) & ~given.is_in(judged.implode()).to_numpy()
        found[is_loose & (np.bincount(found + 1)[found + 1] > 1)] = -1
        for at in np.flatnonzero(is_loose & (found >= 0))[:1].tolist():
            self.notes.append(
                f"Matched {given.name}s that the truth writes differently, such as"
                f" {quoted(given[at])} to {quoted(judged[int(found[at])])}."
            )
        return found

    def name_gaps(self, given: pl.Series, found: Ints, judged: pl.Series, known: Bools) -> None:
        """Warn of what has a truth and no judgment, and of the reverse."""
        if not known.all():
            self.warnings.append(
                f"{self.name} has no truth for {_these(judged, ~known)}, which could not be scored."
            )
        if (found < 0).any():
            self.warnings.append(
                f"{self.name} has the truth for {_these(given, found < 0)}, which no judge"
                " answered."
            )

    def nothing_shared(self, given: pl.Series, judged: pl.Series) -> InputError:
        return InputError(
            f"{self.name} shares no {given.name}s with the judgments: it has"
            f" {listed(given, len(given), 3)}, and they have {listed(judged, len(judged), 3)}. Use"
            " the same names in both."
        )


def match_rank_truth(truth: RankingArrays, rankings: RankingArrays, name: str) -> RankTruth:
    """A truth with no question column holds for every question, item by item."""
    for twice in truth.question[:-1][np.diff(truth.question) == 0][:1].tolist():
        raise InputError(
            f"{name} has more than one order for the question {quoted(truth.questions[twice])}. A"
            " truth has one: keep that, in the columns question, item and rank."
        )
    matcher = _Matcher(name)
    is_general = len(truth.questions) == 1 and any(
        one.questions.to_list() == [ONLY_QUESTION] for one in (truth, rankings)
    )
    question = (
        np.zeros(1, np.int32) if is_general else matcher.match(truth.questions, rankings.questions)
    )
    row_question, row_item = question[owners(truth.start)], truth.slot_item[truth.slot]
    item = matcher.match(truth.items, rankings.items)[row_item]
    slot_question = owners(rankings.slot_start)
    rank, used = _ranks_by_slot(
        (row_question, item), truth.rank, (slot_question * (not is_general), rankings.slot_item)
    )
    if not used.any():
        raise matcher.nothing_shared(truth.items, rankings.items)
    scored = np.bincount(slot_question, ~np.isnan(rank)) > 0
    matcher.name_gaps(truth.questions, question, rankings.questions, scored)
    if is_general and len(rankings.questions) > 1:
        matcher.notes.append("The truth has no question column, and so holds for every question.")
    untrue = rankings.items.gather(rankings.slot_item[np.isnan(rank) & scored[slot_question]])
    _name_items(matcher, untrue, truth.items.gather(row_item[~used & (row_question >= 0)]))
    return RankTruth(rank, matcher.origin())


def match_code_truth(truth: CodingArrays, codings: CodingArrays, name: str) -> CodeTruth:
    """Several rows for one document add up, unless they are different judges' codings."""
    clash = (np.diff(truth.document) == 0) & (np.diff(truth.judge) != 0)
    for twice in truth.document[:-1][clash][:1].tolist():
        raise InputError(
            f"{name} has several judges' codes for the document {quoted(truth.documents[twice])}."
            " A truth has the columns document and code, and one answer for each document."
        )
    matcher = _Matcher(name)
    document = matcher.match(truth.documents, codings.documents)
    known = np.isin(np.arange(len(codings.documents)), document)
    matcher.notes.append(f"The truth covers {known.sum():,} of {counted(len(known), 'document')}.")
    if (document < 0).any():
        # A truth for some documents is the rule; one for documents that nobody coded is not.
        matcher.name_gaps(truth.documents, document, codings.documents, known)
    owner = document[truth.document[owners(truth.start)]]
    codes, code = _true_codes(matcher, truth.codes, truth.code[owner >= 0], codings.codes)
    pairs = np.unique(owner[owner >= 0].astype(np.int64) * len(codes) + code)
    sizes = np.bincount(pairs // len(codes), minlength=len(known))
    if codings.single and (odd := known & (sizes != 1)).any():
        matcher.warnings.append(
            f"The judges gave one label each, but the truth has none or several for"
            f" {_these(codings.documents, odd)}. Where the truth is not known, remove the row."
        )
    code = (pairs % len(codes)).astype(np.int32)
    return CodeTruth(codes, known, offsets(sizes), code, matcher.origin())


def _ranks_by_slot(
    rows: tuple[Ints, Ints], ranks: Ints, slots: tuple[Ints, Ints]
) -> tuple[Floats, Bools]:
    """Each slot's true rank, and which of the truth's rows were used. Both are (question, item)."""
    given, wanted = (
        np.where((question < 0) | (item < 0), -1, question.astype(np.int64) << 32 | item)
        for question, item in (rows, slots)
    )
    order = given.argsort()
    row = order[np.minimum(np.searchsorted(given[order], wanted), len(order) - 1)]
    is_known = given[row] == wanted
    return np.where(is_known, ranks[row], np.nan), np.isin(np.arange(len(given)), row[is_known])


def _name_items(matcher: _Matcher, untrue: pl.Series, unranked: pl.Series) -> None:
    gaps = [
        f"{counted(len(items), 'item')} {what} ({listed(items.unique().sort(), most=3)})"
        for items, what in ((untrue, "with no true rank"), (unranked, "that no judge ranked"))
        if len(items)
    ]
    # With gaps on both sides, a name may be misspelled.
    remarks = matcher.warnings if len(gaps) == 2 else matcher.notes
    if gaps:
        remarks.append(f"Scores against the truth leave out {' and '.join(gaps)}.")


def _true_codes(
    matcher: _Matcher, names: pl.Series, given: Ints, judged: pl.Series
) -> tuple[pl.Series, Ints]:
    """The judges' codes followed by true ones that they never used, and `given` among those."""
    code = matcher.match(names, judged, needed=False)
    is_new = np.isin(np.arange(len(names)), given) & (code < 0)
    code[is_new] = len(judged) + np.arange(is_new.sum())
    if is_new.any():
        matcher.warnings.append(
            f"The truth has {_these(names, is_new)}, which no judge used. Check that it spells"
            " codes as the judgments do."
        )
    return pl.concat([judged, names.filter(pl.Series(is_new))]), code[given]


def _these(names: pl.Series, which: Bools) -> str:
    count = int(which.sum())
    return f"the {names.name}{'s' * (count > 1)} {listed(names.filter(pl.Series(which)), count)}"
