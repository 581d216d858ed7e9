"""Scoring a method that learns from a truth, on documents whose truth it never saw."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rejudge._codings.models.fit import Merge
from rejudge._data.arrays import Bools
from rejudge._data.codings import CodeTruth, CodingArrays
from rejudge._runtime.tasks import run_tasks
from rejudge._stats.fitted import FitOptions

FOLDS = 5


def cross_validated(
    fit: Callable[..., Merge], codings: CodingArrays, options: FitOptions[CodeTruth]
) -> Merge:
    """For each document, the answer of a fit that never saw that document's truth."""
    truth, seed = options.learn, options.seed
    assert truth is not None
    known = np.flatnonzero(truth.known)
    fold = np.zeros(len(truth.known), dtype=np.int8)
    fold[np.random.default_rng(seed).permutation(known)] = np.arange(len(known)) % FOLDS
    task = partial(_held_out, partial(fit, codings), options, truth)
    folds = [fold == number for number in range(int(fold.max()) + 1)]
    *by_candidate, errors = zip(*run_tasks(task, folds, label="Cross-validating"), strict=True)
    order = np.argsort(np.concatenate(by_candidate[0]), kind="stable")
    document, code, probability, selected, tied = (np.concatenate(c)[order] for c in by_candidate)
    return Merge(document, code, probability, selected, tied, np.choose(fold, errors).copy)


def _held_out(
    fit: Callable[..., Merge], options: FitOptions[CodeTruth], truth: CodeTruth, hidden: Bools
) -> list[NDArray[Any]]:
    """The columns of the hidden documents' candidates, and then every document's errors."""
    merge = fit(replace(options, learn=replace(truth, known=truth.known & ~hidden)))
    own = hidden[merge.document]
    columns = merge.document, merge.code, merge.probability, merge.selected, merge.tied
    return [*(column[own] for column in columns), merge.expected_errors()]
