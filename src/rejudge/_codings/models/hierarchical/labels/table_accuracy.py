"""Each judge's share of right labels under their table of confusions, and its variance."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack

from rejudge._codings.models.hierarchical.belief import HARD_LABELS
from rejudge._codings.models.hierarchical.kernels.labels import Judges
from rejudge._codings.models.hierarchical.labels.pooling import Strengths, easy_rates, overall_rates
from rejudge._codings.models.hierarchical.labels.rates import MOST_ALIKE, Accuracy
from rejudge._codings.models.hierarchical.labels.votes import LabelVotes
from rejudge._codings.models.hierarchical.uncertainty import (
    HARD_SPREAD,
    MOST_DETAILS,
    SCORES_AT_ONCE,
    VAGUE,
    effect_variances,
    misfit,
)
from rejudge._codings.tally import batches
from rejudge._data.arrays import Floats, owners


def table_accuracy(
    votes: LabelVotes,
    judges: Judges,
    counts: Floats,
    easy: NDArray[np.float32],
    skill: float | None,
) -> Accuracy:
    """Over the labels of the documents that each judge saw. `skill` is the strength of pooling."""
    rates, labels = easy_rates(judges), easy.shape[1]
    plain, hit = (np.einsum("jkk->jk", table) for table in (rates, overall_rates(judges)))
    seen = counts.sum(axis=1) + 1e-6 * judges.prevalence
    mix = seen / seen.sum(axis=1, keepdims=True)
    value = (mix * hit).sum(axis=1)
    kept = 1 - judges.hard * judges.guessing
    moves = kept * plain * (1 - plain) + 1e-12
    gain, scale = (mix * moves).sum(axis=1), (seen * moves).sum()

    hardness = 0.0 if skill is None else judges.guessing * (seen * (judges.habit - plain)).sum()
    apart = (seen * (hit - value[:, None])).sum(axis=0)
    loading = np.concatenate([(seen * moves).sum(axis=0), apart, [scale, hardness]])[None] / scale
    prior = np.repeat([1.0, VAGUE**2, 1.0, HARD_SPREAD**2], [labels, labels, 1, 1])
    own, detail = np.full(len(value), VAGUE**2), np.full(rates.shape, VAGUE**2)
    detailed = rates.size <= MOST_DETAILS
    if skill is not None:
        # Expected counts make the tables seem more alike than they are.
        table, usual = min(judges.strength, Strengths.table), 1 / (1 + judges.scale)
        own = 1 / min(skill, MOST_ALIKE) + (not detailed) * (mix**2).sum(axis=1) / table
        own /= usual * (1 - usual)
        detail = np.minimum(1 / (table * rates), VAGUE**2)
    if detailed:
        slope = kept * (mix * plain / gain[:, None])[:, None] * (np.eye(labels) - rates)
        details = np.eye(len(value))[:, :, None] * slope.reshape(len(value), -1)
        loading = np.hstack([loading.repeat(len(value), axis=0), details.reshape(len(value), -1)])
        prior = np.append(prior, detail)
    variance = effect_variances(
        _scores(votes, judges, rates, easy, detailed=detailed),
        shared_prior=prior,
        own_prior=own[None],
        loading=loading[None],
        workload=votes.workload,
        panel_size=votes.real / votes.ballots.real,
    )[0]
    if skill is not None:
        variance = variance * (gain / (value * (1 - value))) ** 2 + misfit(judges.hard, HARD_LABELS)
    return Accuracy(value, variance)


def _scores(
    votes: LabelVotes, judges: Judges, rates: Floats, easy: NDArray[np.float32], *, detailed: bool
) -> Iterator[csr_array]:
    """The documents' scores.

    Columns: each label's accuracy and prevalence; the mean accuracy; the share of hard documents;
    if `detailed`, each entry of each table; and each judge's accuracy.
    """
    labels, hit = easy.shape[1], np.einsum("jkk->jk", rates)
    work = np.diff(votes.start[: votes.ballots.real + 1]) * labels + detailed * rates.size
    for first, end in batches(work, SCORES_AT_ONCE):
        start, own = votes.start[first : end + 1], slice(votes.start[first], votes.start[end])
        true, row = easy[first:end].astype(np.float64), owners(start)
        judge, label, weight = votes.judge[own], votes.label[own], votes.weight[own]
        by_truth = -true[row] * hit[judge]
        by_truth[np.arange(len(row)), label] += true[row, label]
        by_label = csr_array((weight, np.arange(len(row)), start - start[0])) @ by_truth
        plain = true.sum(axis=1, keepdims=True)
        hardness = (1 - plain - judges.hard) / (judges.hard * (1 - judges.hard) or np.inf)
        shared = [
            by_label,
            true - plain * judges.prevalence,
            by_label.sum(axis=1)[:, None],
            hardness,
        ]
        if detailed:
            given = np.zeros((len(true), len(rates), labels, 1))
            given[row, judge, label, 0] = weight
            entries = (given - given.sum(axis=2, keepdims=True) * rates) * true[:, None, None]
            shared.append(entries.reshape(len(true), -1))
        by_judge = csr_array((weight * by_truth.sum(axis=1), (row, judge)), (len(true), len(hit)))
        yield hstack([csr_array(np.hstack(shared)), by_judge], format="csr")
