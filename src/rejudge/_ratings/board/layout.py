"""Units as a table of prompts by systems, and the adjustments that make its columns comparable.

An adjustment gives a table of pseudo-values: its column means are the adjusted scores, and the
scatter of its rows is their sampling error. So a leaderboard needs only means of columns.
"""

from functools import cached_property

import numpy as np

from rejudge._boards.covariates import Step
from rejudge._data.arrays import Bools, Floats
from rejudge._data.ratings import RatingArrays
from rejudge._ratings.two_way import residuals
from rejudge._stats.estimate import Estimate
from rejudge._stats.sums import divide, means, totals

# Two systems are compared prompt by prompt if they share this many.
_FEWEST_SHARED = 5
# The prior's standard deviation for the difficulty of a set of prompts, in those of all ratings.
_SET_SD = 0.5


class PromptGrid:
    """`documents` and `systems` are the numbers of those that have units.

    `cluster` is by prompt: the independent unit, such as a conversation, that it belongs to.
    """

    def __init__(self, ratings: RatingArrays) -> None:
        self._ratings = ratings
        self.documents, self.prompt = np.unique(ratings.unit_document, return_inverse=True)
        self.systems, self.system = np.unique(ratings.unit_system, return_inverse=True)
        self.shape = len(self.documents), len(self.systems)
        cluster = ratings.cluster()
        own = self.documents if cluster is None else cluster[self.documents]
        self.cluster = np.unique(own, return_inverse=True)[1]
        self.clusters = int(self.cluster.max()) + 1

    def table(self, by_unit: Floats) -> Floats:
        """NaN where there is no unit."""
        table = np.full(self.shape, np.nan)
        table[self.prompt, self.system] = by_unit
        return table

    def by_cluster(self, table: Floats) -> Floats:
        """The mean of each cluster's rows."""
        if self.clusters == len(table):
            return table
        return np.column_stack([means(column, self.cluster, self.clusters) for column in table.T])

    @cached_property
    def paired(self) -> bool:
        """Whether shared prompts link all the systems."""
        return _are_linked(np.isfinite(self.table(np.ones(len(self.prompt)))))

    def steps(self, covariate: str) -> tuple[Step, Floats]:
        """By unit: how far it lies above the others of its prompt, or else above all others."""
        ratings = self._ratings
        value = means(ratings.covariates[covariate], ratings.unit, len(self.prompt))
        if not np.isfinite(value).any():
            return Step("unit"), np.zeros(len(value))
        group = self.prompt if self.paired else np.zeros_like(self.prompt)
        step = Step.of(value)
        return step, step.between(value, means(value, group, self.shape[0])[group])

    def slopes(self, by_unit: Floats, steps: Floats) -> Estimate:
        """Of ratings on `steps`, shaped (units, covariates), within systems and within prompts.

        A covariate that does not vary there has none. Influence is by cluster.
        """
        known = np.isfinite(by_unit)
        prompt, system = self.prompt[known], self.system[known]
        row = prompt if self.paired else np.zeros_like(prompt)
        columns = [by_unit[known], *steps[known].T]
        if not known.any():
            return Estimate(np.full(steps.shape[1], np.nan), np.full(steps.shape[1], np.nan))
        rating, *rest = (
            residuals(row, system, one)
            if self.paired
            else one - means(one, system, self.shape[1])[system]
            for one in columns
        )
        design = np.column_stack(rest)
        varies = (design**2).sum(axis=0) > 1e-9
        design = design * varies
        inverse = np.linalg.pinv(design.T @ design, 1e-10, True)
        slope = inverse @ design.T @ rating
        score_terms = design @ inverse * (rating - design @ slope)[:, None]
        cluster = self.cluster[prompt]
        count = len(np.unique(cluster))
        influence = np.column_stack([totals(one, cluster, self.clusters) for one in score_terms.T])
        influence *= np.sqrt(divide(float(count), count - 1.0 - len(slope)))
        found = Estimate(slope, (influence**2).sum(axis=0), count - 1.0, influence)
        return found.where(varies)

    def controlled(self, by_unit: Floats, steps: Floats) -> tuple[Floats, Floats]:
        """By unit: the ratings without what `steps` explain, and what makes them pseudo-values."""
        slope = self.slopes(by_unit, steps)
        if slope.influence is None:
            return by_unit, np.zeros(len(by_unit))
        known = np.isfinite(by_unit)
        mean = np.column_stack(
            [means(np.where(known, one, np.nan), self.system, self.shape[1]) for one in steps.T]
        )
        moved = (np.nan_to_num(slope.influence)[self.cluster[self.prompt]] * mean[self.system]).sum(
            axis=1
        )
        moved *= np.isfinite(self.by_cluster(self.table(by_unit))).sum(axis=0)[self.system]
        moved -= means(np.where(known, moved, np.nan), self.system, self.shape[1])[self.system]
        return by_unit - steps @ np.nan_to_num(slope.value), -np.nan_to_num(moved)


def on_all_prompts(table: Floats) -> tuple[Floats, Floats]:
    """What each system would average on every prompt, if prompts and systems add up.

    Where shared prompts do not link the systems, each one's plain mean counts as one shared prompt.
    Its own prompts may be easier than the others', and the second result is rows of influence for
    that prior. A row or a column with no value stays so.
    """
    known = np.isfinite(table)
    rows, columns = known.any(axis=1), known.any(axis=0)
    pseudo, prior = table.copy(), np.zeros((0, table.shape[1]))
    used = np.ix_(rows, columns)
    if not known[used].all():
        pseudo[used], own = _additive(table[used])
        prior = np.zeros((len(own), table.shape[1]))
        prior[:, columns] = own
    return pseudo, prior


def _additive(table: Floats) -> tuple[Floats, Floats]:
    known, values = np.isfinite(table), np.nan_to_num(table)
    count, rivals = known.sum(axis=0), known.sum(axis=1, keepdims=True)
    weight, plain = known / rivals, values.sum(axis=0) / count
    ridge = 1.0 - _are_linked(known)
    inverse = np.linalg.pinv(np.diag(count + ridge) - weight.T @ known, 1e-10, True)
    within = ((values - (weight * values).sum(axis=1)[:, None]) * known).sum(axis=0)
    effect = inverse @ (within + ridge * plain)
    fitted = (weight * (values - effect)).sum(axis=1)[:, None] + effect
    # The prompts' difficulties are measured from the effects, and take up their mean error.
    inverse -= (inverse @ weight.mean(axis=0))[:, None]
    # The fit absorbs one of each system's prompts, which matters for a system with few.
    restored = np.sqrt(count / np.maximum(count - 1, 1) * (1 - 1 / len(table)))
    residual = (values - fitted + ridge * (values - plain) / count) * known
    residual -= known * residual.sum(axis=0) / count
    pseudo = fitted + len(table) * (residual * restored) @ inverse
    if not ridge:
        return pseudo, np.zeros((0, len(count)))
    # Prompts that the same systems answered are easier or harder together.
    shifts = (known / np.sqrt(rivals)).T @ known / count
    return pseudo, _SET_SD * np.nanstd(table) * shifts @ inverse


def _are_linked(known: Bools) -> bool:
    if known.shape[1] < 2 or known.all():
        return bool(known.shape[1] > 1)
    from scipy.sparse.csgraph import connected_components

    linked = known.T @ (1.0 * known) >= min(_FEWEST_SHARED, len(known))
    return bool(connected_components(linked, directed=False)[0] == 1)
