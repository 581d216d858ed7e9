"""The latent-truth models' entry points."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.special import betaincinv, expit, logit

from rejudge._coding.intervals import Estimate, totals
from rejudge._coding.merge import Merge
from rejudge._coding.tally import first_codings, is_true
from rejudge._data.codings import CodeTruth, CodingArrays

FOLDS = 5


def fit_hierarchical(
    codings: CodingArrays, *, learn: CodeTruth | None, level: float, seed: int
) -> Merge:
    """Each judge has a hit rate and a false rate, drawn towards everyone's."""
    panel = first_codings(codings)
    tally, first, judges = panel.tally, panel.codings, len(codings.judges)
    documents, codes = len(codings.documents), max(len(codings.codes), 2)
    probability = tally.share()
    for _ in range(20):
        if learn is not None:
            given = is_true(learn, tally.document, tally.code)
            probability = np.where(learn.known[tally.document], given, probability)
        held = totals(probability, tally.document, documents)[first.document]
        true, other = totals(held, first.judge, judges), totals(codes - held, first.judge, judges)
        hits = totals(probability[tally.cell], panel.row_judge, judges)
        false = totals(1 - probability[tally.cell], panel.row_judge, judges)
        hit = (hits + 10 * (hits.sum() + 2) / (true.sum() + 3)) / (true + 10)
        slip = (false + 50 * (false.sum() + 0.1) / (other.sum() + 3)) / (other + 50)
        silent = totals(np.log((1 - hit) / (1 - slip))[first.judge], first.document, documents)
        votes = totals((logit(hit) - logit(slip))[panel.row_judge], tally.cell, len(probability))
        prior = logit((totals(probability, tally.code, codes) + 0.5) / (documents + 1))
        probability = expit(prior[tally.code] + silent[tally.document] + votes)
        if codings.single:
            probability /= totals(probability, tally.document, documents)[tally.document]
    most = np.zeros(documents)
    np.maximum.at(most, tally.document, probability)
    selected = probability >= (most[tally.document] - 1e-9 if codings.single else 0.5)
    winners = totals(selected, tally.document, documents)[tally.document]
    tied = selected & (winners > 1) & codings.single
    errors = totals(np.where(selected, 1 - probability, probability), tally.document, documents)
    columns = {}
    for name, rate, trials in (("hit_rate", hit, true + 10), ("false_rate", slip, other + 50)):
        ends = (
            betaincinv(rate * trials, (1 - rate) * trials, (1 + x) / 2) for x in (-level, level)
        )
        columns |= Estimate(rate, *ends).columns(name)
    return Merge(
        tally.document, tally.code, probability, selected, tied, lambda: errors, lambda: columns
    )


fit_dawid_skene = fit_hierarchical


def cross_validated(
    fit: Callable[..., Merge], codings: CodingArrays, truth: CodeTruth, *, level: float, seed: int
) -> Merge:
    """For each document, the answer of a fit that never saw its truth."""
    fold = np.random.default_rng(seed).permutation(len(truth.known)) % FOLDS
    merges = [
        fit(codings, learn=replace(truth, known=truth.known & (fold != k)), level=level, seed=seed)
        for k in range(FOLDS)
    ]
    own = fold[merges[0].document]
    columns = ("probability", "selected", "tied")
    return replace(
        merges[0], **{c: np.choose(own, [getattr(m, c) for m in merges]) for c in columns}
    )
