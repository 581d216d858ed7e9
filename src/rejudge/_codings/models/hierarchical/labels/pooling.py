"""From expected counts to tables of confusions: pooled, or each judge's alone.

Counts are by judge, then the label given, then the true label.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from rejudge._codings.models.hierarchical.belief import (
    GUESSING,
    HARD_LABELS,
    MOST_HARD,
    hard_share,
    largest,
)
from rejudge._codings.models.hierarchical.kernels.labels import Judges
from rejudge._data.arrays import Floats, Ints
from rejudge._runtime.tasks import checkpoint

# Before any data, a judge is right three times in four, with the weight of four documents.
PRIOR_RIGHT, PRIOR_TOTAL = 3.0, 4.0
# In the pooled table, no judge counts for more than this many documents with one true label.
_ONE_JUDGE = 20.0
# The mistakes that it takes to show that a judge leans towards a label.
_LEANING = 6.0
# The answers that it takes to show a judge's habits.
_HABIT = 20.0
# The majority's shares of the labels count as the documents do, up to this many.
_ANCHOR = 500

_STRENGTHS = 2.0 ** np.arange(0, 10.5, 0.5)
_MOST_ENTRIES = 30_000
_NEVER = 1e-10


@dataclass
class Strengths:
    """How many documents each level of pooling is worth. They are estimated from the counts."""

    pooled: float = 10.0
    skill: float = 8.0
    table: float = 16.0


def strength(counts: Floats, mean: Floats, usual: float, weight: Floats | None = None) -> float:
    """The concentration of a Dirichlet about `mean`, from one draw of counts in each row.

    It is the posterior mean of the logarithm, under a standard normal prior about `usual`.
    """
    totals = counts.sum(axis=1)
    most = min(max(_MOST_ENTRIES // counts.shape[1], 1), len(totals))
    rows = (totals > 0) & (totals >= np.partition(totals, -most)[-most] * (1 - 1e-9))
    counts, mean, totals = counts[rows], mean[rows], totals[rows]
    fit = -(np.log(_STRENGTHS / usual) ** 2) / 2
    for index, size in enumerate(_STRENGTHS):
        checkpoint()
        by_row = (gammaln(counts + size * mean) - gammaln(size * mean)).sum(axis=1)
        by_row -= gammaln(totals + size) - gammaln(size)
        fit[index] += by_row.sum() if weight is None else by_row @ weight[rows]
    return float(np.exp(np.average(np.log(_STRENGTHS), weights=np.exp(fit - fit.max()))))


def skill_strength(right: Floats, total: Floats, doubt: Floats, usual: Floats) -> float:
    """The same for the judges' shares of right answers. `doubt` is the variance of `right`.

    Expected counts vary less than real ones, and would make the judges seem alike. So each is
    replaced by two counts with its mean and that variance.
    """
    wrong = np.maximum(total - right, 0)
    reach = np.sqrt(np.clip(doubt / (right * wrong + _NEVER), 0, 1))
    counts = np.block(
        [
            [right + reach * wrong, right - reach * right],
            [wrong - reach * wrong, wrong + reach * right],
        ]
    )
    weight = np.append(right, wrong) / np.tile(total + _NEVER, 2)
    return strength(counts.T, np.tile([usual, 1 - usual], 2).T, Strengths.skill, weight)


def habits(uses: Floats) -> Floats:
    """By judge and label: how often they give it, leaving out the answer in hand."""
    everyone = (uses.sum(axis=0) + 1) / (uses.sum() + uses.shape[1])
    others = np.maximum(uses.sum(axis=1, keepdims=True) - 1, 0)
    found: Floats = (np.maximum(uses - 1, 0) + _HABIT * everyone) / (others + _HABIT)
    return found


def majority_anchor(share: Floats, document: Ints) -> Floats:
    """By cell: a prior count for its label's prevalence, from its `share` of the votes.

    A few weak votes hardly tell a common label from judges who favour it. Left free, the fit then
    drifts towards one label for nearly everything, and does far worse than the majority.
    """
    documents = int(document.max()) + 1
    leads = share >= largest(share, document, documents)[document] - 1e-9
    weight: Floats = leads / np.bincount(document, leads)[document]
    return weight * min(_ANCHOR / documents, 1.0)


def pooled_judges(
    counts: Floats,
    cases: Floats,
    hard: float,
    habit: Floats,
    strengths: Strengths,
    doubt: Floats | None,
) -> Judges:
    """`cases` counts the documents by true label. With `doubt`, `strengths` is updated."""
    totals, right = counts.sum(axis=1), np.einsum("jkk->j", counts)
    total, estimate = totals.sum(axis=1), doubt is not None
    pooled = _pooled_table(counts, totals, strengths, estimate=estimate)
    diagonal = pooled.diagonal().copy()
    np.fill_diagonal(pooled, 0)
    usual = ((totals + _NEVER) @ diagonal) / (totals + _NEVER).sum(axis=1)
    if doubt is not None:
        strengths.skill = skill_strength(right, total, doubt, usual)
    wrong = np.maximum(total - right, 0) + strengths.skill * (1 - usual)
    right = right + strengths.skill * usual
    scale = (1 - usual) / usual
    whole = (scale * right / wrong)[:, None] * diagonal + 1 - diagonal
    usual_lean = (totals / whole) @ pooled.T + _LEANING
    lean = counts.sum(axis=2) - np.einsum("jkk->jk", counts) + _LEANING
    judges = Judges(
        prevalence=(cases + 1) / (cases + 1).sum(),
        counts=counts,
        totals=totals,
        strength=strengths.table,
        pooled=pooled,
        diagonal=diagonal,
        right=right,
        wrong=wrong,
        scale=scale,
        lean=lean,
        usual_lean=usual_lean,
        off=(lean / usual_lean) @ pooled,
        habit=habit,
        hard=hard,
        guessing=GUESSING,
    )
    if estimate:
        rows, mean = (
            t.transpose(0, 2, 1).reshape(-1, len(cases)) for t in (counts, _expected(judges))
        )
        strengths.table = strength(rows, mean, Strengths.table)
    return judges._replace(strength=strengths.table)


def next_hard_share(share: float, hard: float, squares: float, documents: int) -> float:
    """From the sum of the documents' probabilities of being hard, and of their squares.

    Plain steps are slow, since few documents show whether they are hard. This one is longer by as
    much as Newton's would be.
    """
    plain = hard_share(hard, documents, HARD_LABELS) - share
    spread = (squares - 2 * share * hard + documents * share**2) / (share * (1 - share))
    stride = (documents + 1 / HARD_LABELS) / (max(spread, 0) + 2 / HARD_LABELS)
    step = np.clip(plain * max(stride / 2, 1), -share / 3, share / 2)
    return min(share + float(step), MOST_HARD)


def classic_judges(counts: Floats, cases: Floats) -> Judges:
    """Maximum likelihood. For the labels that a judge uses, no truth is quite ruled out."""
    rates = np.maximum(counts, _NEVER * counts.any(axis=2, keepdims=True))
    rates /= np.maximum(rates.sum(axis=1, keepdims=True), _NEVER)
    prevalence = np.maximum(cases / cases.sum(), _NEVER)
    # The kernel is compiled once, so what it does not read still has its usual shape.
    rows = dict.fromkeys(["diagonal", "right", "wrong", "scale"], np.empty(0))
    tables = dict.fromkeys(
        ["totals", "pooled", "lean", "usual_lean", "off", "habit"], np.empty((0, 0))
    )
    return Judges(prevalence, rates, strength=0.0, hard=0.0, guessing=0.0, **rows, **tables)


def easy_rates(judges: Judges) -> Floats:
    """By judge, label given and true label: the rates on documents that are not hard."""
    if not judges.strength:
        return judges.counts
    drawn = judges.counts + judges.strength * _expected(judges)
    return drawn / (judges.totals + judges.strength)[:, None]


def overall_rates(judges: Judges) -> Floats:
    """The same on all documents."""
    rates = easy_rates(judges)
    if not judges.strength:
        return rates
    habit: Floats = judges.habit / judges.habit.sum(axis=1, keepdims=True)
    return rates + judges.hard * judges.guessing * (habit[:, :, None] - rates)


def _expected(judges: Judges) -> Floats:
    """What each judge's skill and leanings alone would make of the pooled table."""
    table = (judges.lean / judges.usual_lean)[:, :, None] * judges.pooled
    skill = judges.scale * judges.right / judges.wrong
    np.einsum("jkk->jk", table)[:] = np.outer(skill, judges.diagonal)
    table /= table.sum(axis=1, keepdims=True)
    return table


def _pooled_table(
    counts: Floats, totals: Floats, strengths: Strengths, *, estimate: bool
) -> Floats:
    """A typical judge's table, drawn towards one in which all mistakes are equally likely."""
    summed = np.einsum("jlk,jk->lk", counts, 1 / (1 + totals / _ONE_JUDGE))
    accuracy = (summed.trace() + PRIOR_RIGHT) / (summed.sum() + PRIOR_TOTAL)
    even = np.full(summed.shape, (1 - accuracy) / (len(summed) - 1))
    np.fill_diagonal(even, accuracy)
    if estimate:
        strengths.pooled = strength(summed.T, even, Strengths.pooled)
    table: Floats = summed + strengths.pooled * even
    table /= table.sum(axis=0)
    # A label is given at least as often when it is true as under any other truth. This is what
    # ties the unseen classes to the labels' names.
    np.fill_diagonal(table, table.max(axis=1))
    table /= table.sum(axis=0)
    return table
