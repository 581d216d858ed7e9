"""Merging by a fixed rule. Each judge has one vote: their first coding of the document."""

from functools import partial

import numpy as np

from rejudge._codings.models.fit import Merge
from rejudge._codings.tally import Panel, Tally, first_codings
from rejudge._data.arrays import Bools, Floats
from rejudge._data.codings import CodeTruth, CodingArrays
from rejudge._stats.fitted import FitOptions
from rejudge._stats.sums import totals

RULES = ("majority", "union", "intersection")


def fit_majority(codings: CodingArrays, options: FitOptions[CodeTruth]) -> Merge:
    """What most judges chose."""
    return merge_by_rule(first_codings(codings), "majority")


def fit_union(codings: CodingArrays, options: FitOptions[CodeTruth]) -> Merge:
    """What any judge chose."""
    return merge_by_rule(first_codings(codings), "union")


def fit_intersection(codings: CodingArrays, options: FitOptions[CodeTruth]) -> Merge:
    """What every judge chose."""
    return merge_by_rule(first_codings(codings), "intersection")


def merge_by_rule(panel: Panel, rule: str) -> Merge:
    """A code's `probability` is its share of the votes.

    Among sets, a majority is more than half, and a code with exactly half is tied and left out.
    Among single labels it is the most votes, and labels that tie for that are all kept.
    """
    tally = panel.tally
    share = tally.share()
    tied = np.zeros(len(share), dtype=np.bool_)
    if rule == "union":
        selected = ~tied
    elif rule == "intersection":
        selected = share == 1
    elif panel.codings.single:
        selected, tied = _most_votes(tally)
    else:
        selected, tied = share > 0.5, share == 0.5
    errors = partial(_dissent, tally, selected, single=panel.codings.single and rule == "majority")
    return Merge(tally.document, tally.code, share, selected, tied, errors, model=rule)


def _most_votes(tally: Tally) -> tuple[Bools, Bools]:
    most = np.zeros(len(tally.judges), dtype=tally.votes.dtype)
    np.maximum.at(most, tally.document, tally.votes)
    selected = tally.votes == most[tally.document]
    winners = np.bincount(tally.document[selected], minlength=len(most))
    return selected, selected & (winners[tally.document] > 1)


def _dissent(tally: Tally, selected: Bools, *, single: bool) -> Floats:
    """By document: the errors that the merged answer holds, if a judge drawn at random is right."""
    share, count = tally.share(), len(tally.judges)
    if single:
        errors = np.ones(count)
        errors[tally.document[selected]] = 1 - share[selected]
    else:
        errors = totals(np.where(selected, 1 - share, share), tally.document, count)
    # A lone judge has nobody to differ from, which is no sign of being right.
    alone = tally.judges < 2
    errors[alone] = np.nan if alone.all() else errors[~alone].mean()
    return errors
