"""One variable's codings with their options, and the work that its tables share."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

from rejudge._codings.accuracy import Marking, against_truth
from rejudge._codings.agreement.measures import Agreement, LabelScale
from rejudge._codings.models.fit import Merge
from rejudge._codings.models.registry import METHODS
from rejudge._codings.models.validation import advice, cross_validated
from rejudge._codings.options import Attributes
from rejudge._codings.tally import Panel, first_codings, unchosen
from rejudge._codings.verification import not_random
from rejudge._data.codings import CodeTruth, CodingArrays
from rejudge._stats.estimate import Estimate
from rejudge._stats.fitted import FitOptions
from rejudge._stats.replacement import EPSILON


@dataclass(frozen=True, eq=False, kw_only=True)
class CodedVariable:
    """The truth reaches the merge only with `learn`."""

    codings: CodingArrays
    truth: CodeTruth | None
    attributes: Attributes | None
    scale: LabelScale | None
    method: str
    learn: bool
    opinion: bool
    level: float
    seed: int
    epsilon: float = EPSILON

    @property
    def is_model(self) -> bool:
        """Whether the method gives probabilities, where a fixed rule gives shares of the votes."""
        return METHODS[self.method].is_model

    @property
    def code_names(self) -> pl.Series:
        """The codings' codes, and after them any true codes that no judge used."""
        return self.codings.codes if self.truth is None else self.truth.codes

    @property
    def options(self) -> FitOptions[CodeTruth]:
        learn = self.truth if self.learn else None
        return FitOptions(seed=self.seed, opinion=self.opinion, learn=learn)

    @cached_property
    def merge(self) -> Merge:
        """The method's answer."""
        return METHODS[self.method].fit(self.codings, self.options)

    @cached_property
    def blind_merge(self) -> Merge:
        """The answer to score: for each document, one that never saw that document's truth."""
        if self.options.learn is None:
            return self.merge
        return cross_validated(METHODS[self.method].fit, self.codings, self.options, self.merge)

    @cached_property
    def advice(self) -> dict[str, dict[str, Any]]:
        """What would clearly do better than the merge: `learn`, a `judge`, both or neither."""
        method = METHODS[self.method]
        if self.truth is None or self.learn or not method.learns:
            return {}
        found = advice(method.fit, self.codings, self.options, self.truth, self.merge)
        return {option: rival for option, rival in found.items() if rival is not None}

    @cached_property
    def first(self) -> Panel:
        """Each judge's first, independent coding of each document."""
        return first_codings(self.codings)

    @cached_property
    def sample(self) -> CodingArrays:
        """The codings that judges are measured on: none was chosen because of earlier answers."""
        return unchosen(self.codings)

    @property
    def left_out(self) -> int:
        """The number of codings that the sample lacks."""
        return len(self.codings.judge) - len(self.sample.judge)

    @cached_property
    def agreement(self) -> Agreement:
        """How far the sample's codings agree."""
        return Agreement(self.sample, first_codings(self.sample) if self.left_out else self.first)

    @cached_property
    def overall_agreement(self) -> dict[str, Estimate]:
        return self.agreement.overall(scale=self.scale, seed=self.seed)

    @cached_property
    def marking(self) -> Marking:
        """The sample's first codings against the truth, which there must be."""
        assert self.truth is not None
        return against_truth(self.agreement.first, self.truth)

    @cached_property
    def not_random(self) -> str | None:
        """A warning, if the verified documents cannot speak for the rest."""
        if self.truth is None:
            return None
        errors = None if self.learn or self.left_out else self.merge.expected_errors()
        return not_random(self.codings, self.truth, errors)

    @property
    def judges_identified(self) -> bool:
        """Whether anything can show who is better. The votes of two judges alone cannot."""
        if self.truth is not None:
            return True
        checked = self.is_model and self.first.codings is not self.codings
        enough = checked or self.agreement.decisions.judges > 2
        return enough and bool(self.merge.diagnostics.get("judges_identified", True))
