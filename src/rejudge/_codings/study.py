"""One set of codings with its options, and the work that its tables share."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from rejudge._codings.accuracy import Marking, against_truth
from rejudge._codings.agreement.measures import Agreement, Scale
from rejudge._codings.models.fit import Merge
from rejudge._codings.models.rules import RULES, merge_by_rule
from rejudge._codings.tally import Panel, first_codings
from rejudge._data.codings import CodeTruth, CodingArrays
from rejudge._stats.fitted import FitOptions

MODELS = ("hierarchical", "dawid-skene")
METHODS = (*MODELS, *RULES)


@dataclass(frozen=True, eq=False)
class Study:
    """The truth reaches the merge only with `learn`."""

    codings: CodingArrays
    truth: CodeTruth | None
    method: str
    learn: bool
    scale: Scale | None
    level: float
    seed: int

    @property
    def code_names(self) -> pl.Series:
        """The codings' codes, and after them any true codes that no judge used."""
        return self.codings.codes if self.truth is None else self.truth.codes

    @cached_property
    def first(self) -> Panel:
        """Each judge's first, independent coding of each document."""
        return first_codings(self.codings)

    @cached_property
    def agreement(self) -> Agreement:
        """How far those codings agree."""
        return Agreement(self.codings, self.first, self.level)

    @cached_property
    def merge(self) -> Merge:
        """The method's answer."""
        if self.method in RULES:
            return merge_by_rule(self.first, self.method)
        learn = self.truth if self.learn else None
        return self._fit()(self.codings, FitOptions(learn=learn, level=self.level, seed=self.seed))

    @cached_property
    def blind_merge(self) -> Merge:
        """The answer to score: for each document, one that never saw that document's truth."""
        if self.truth is None or not self.learn:
            return self.merge
        from rejudge._codings.models.hierarchical.model import cross_validated

        fit = self._fit()
        return cross_validated(
            fit, self.codings, FitOptions(learn=self.truth, level=self.level, seed=self.seed)
        )

    @cached_property
    def marking(self) -> Marking:
        """The first codings against the truth, which there must be."""
        assert self.truth is not None
        return against_truth(self.first, self.truth)

    def _fit(self) -> Callable[..., Merge]:
        from rejudge._codings.models.hierarchical.model import fit_dawid_skene, fit_hierarchical

        return fit_hierarchical if self.method == "hierarchical" else fit_dawid_skene
