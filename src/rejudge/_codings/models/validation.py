"""Scoring a method that learns from a truth, on documents whose truth it never saw."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rejudge._codings.accuracy import against_truth, errors_made
from rejudge._codings.models.fit import Merge
from rejudge._codings.tally import first_codings, unchosen
from rejudge._data.arrays import Bools, Floats, Ints
from rejudge._data.codings import CodeTruth, CodingArrays
from rejudge._runtime.tasks import run_tasks
from rejudge._stats.estimate import student_quantile
from rejudge._stats.fitted import FitOptions
from rejudge._stats.ratios import ratio
from rejudge._stats.sums import divide

FOLDS = 5
# Advice needs this many verified documents, and a gain that is clear at this one-sided level.
_FEWEST_DOCUMENTS, _CLEAR = 20, 0.975
# Learning is tried on a random sample of at most this many.
_MOST_DOCUMENTS = 5_000


def cross_validated(
    fit: Callable[..., Merge], codings: CodingArrays, options: FitOptions[CodeTruth], merge: Merge
) -> Merge:
    """For each document, the answer of a fit that never saw that document's truth.

    `merge` is the method's answer on these codings, with or without learning.
    """
    truth, seed = options.learn, options.seed
    assert truth is not None
    known = np.flatnonzero(truth.known)
    fold = np.zeros(len(truth.known), dtype=np.int8)
    fold[np.random.default_rng(seed).permutation(known)] = np.arange(len(known)) % FOLDS
    folds = [fold == number for number in range(int(fold.max()) + 1)]
    truths = [replace(truth, known=truth.known & ~hidden) for hidden in folds]
    if merge.taught is None:
        task = partial(_refitted, partial(fit, codings), options)
        found = run_tasks(task, zip(truths, folds, strict=True), label="Cross-validating")
    else:
        found = list(map(_held_out, merge.taught(truths), folds))
    *by_candidate, errors = zip(*found, strict=True)
    order = np.argsort(np.concatenate(by_candidate[0]), kind="stable")
    document, code, probability, selected, tied = (np.concatenate(c)[order] for c in by_candidate)
    return Merge(document, code, probability, selected, tied, np.choose(fold, errors).copy)


def advice(
    fit: Callable[..., Merge],
    codings: CodingArrays,
    options: FitOptions[CodeTruth],
    truth: CodeTruth,
    merge: Merge,
) -> dict[str, Any]:
    """What would clearly do better than `merge`, which did not learn from the `truth`.

    `learn` and `judge` are each None, or give the `errors` of that alternative and the
    `merged_errors` on the same `documents`. A `judge` must have coded half of them or more.
    """
    made, known = errors_made(merge, truth, single=codings.single), np.flatnonzero(truth.known)
    if len(known) < _FEWEST_DOCUMENTS:
        return {"learn": None, "judge": None}
    tried = np.random.default_rng(options.seed).permutation(known)[:_MOST_DOCUMENTS]
    sample = replace(truth, known=np.bincount(tried, minlength=len(made)) > 0)
    learnt = cross_validated(fit, codings, replace(options, learn=sample), merge)
    compared = np.array([made, errors_made(learnt, truth, single=codings.single), truth.weight])
    found = {"learn": _clearly_better(compared[:, tried], 0 * tried, 1, len(tried))[1]}
    marking = against_truth(first_codings(unchosen(codings)), truth)
    own, hits = marking.panel.codings, marking.panel.by_coding(marking.right)
    missed = 0 if codings.single else marking.true[own.document] - hits
    errors = marking.panel.sizes - hits + missed
    fewest = max(len(known) / 2, _FEWEST_DOCUMENTS)
    compared = np.array([made[own.document], errors, truth.weight[own.document]])
    judge, gain = _clearly_better(compared, own.judge, len(own.judges), fewest)
    return found | {"judge": gain and {"judge": own.judges[judge], **gain}}


def _clearly_better(
    compared: Floats, rival: Ints, rivals: int, fewest: float
) -> tuple[int, dict[str, Any] | None]:
    """The rival with the largest clear gain, by paired t tests with Bonferroni's correction.

    `compared` has three rows: the merge's errors, the rival's, and the document's weight.
    """
    merged, errors, weight = compared
    count = np.bincount(rival, minlength=rivals)
    gain = ratio(merged - errors, np.ones(len(rival)), rival, rivals, weight=weight)
    # One more document that differs keeps a few equal gains from looking certain.
    mean, variance = gain.value, divide(gain.squares + gain.weight**2, gain.whole**2)
    tested = count >= fewest
    critical = student_quantile(gain.df, 1 - 2 * (1 - _CLEAR) / max(tested.sum(), 1))
    clear = tested & (mean > critical * np.sqrt(variance))
    if not clear.any():
        return 0, None
    best = int(np.where(clear, mean, 0).argmax())
    own = weight * (rival == best) * count[best] / gain.whole[best]
    sums = {"errors": float((own * errors).sum()), "merged_errors": float((own * merged).sum())}
    return best, {"documents": int(count[best]), **sums}


def _refitted(
    fit: Callable[..., Merge], options: FitOptions[CodeTruth], fold: tuple[CodeTruth, Bools]
) -> list[NDArray[Any]]:
    return _held_out(fit(replace(options, learn=fold[0])), fold[1])


def _held_out(merge: Merge, hidden: Bools) -> list[NDArray[Any]]:
    """The columns of the hidden documents' candidates, and then every document's errors."""
    own = hidden[merge.document]
    columns = merge.document, merge.code, merge.probability, merge.selected, merge.tied
    return [*(column[own] for column in columns), merge.expected_errors()]
