"""What could make a model's answer mislead."""

from collections.abc import Iterator

import numpy as np

from rejudge._codings.models.hierarchical.ballots import Ballots
from rejudge._codings.models.hierarchical.belief import Model
from rejudge._codings.models.hierarchical.labels.skills import SkillModel
from rejudge._codings.models.hierarchical.sets.models import SetModel
from rejudge._data.arrays import Floats, run_starts
from rejudge._data.codings import CodingArrays
from rejudge._runtime.errors import counted


def most_judges(ballots: Ballots) -> int:
    """The most judges who coded one document independently."""
    if not ballots.repeated:
        return int(ballots.voters[: ballots.real].max())
    document = ballots.document[run_starts(ballots.document, ballots.judge)[:-1]]
    return int(np.bincount(document, minlength=1)[: ballots.real].max())


def hierarchical(ballots: Ballots, model: Model, assumed: Floats | None) -> Iterator[str]:
    """`assumed` is by judge: the share of their checked work that only reviews check."""
    yield from _weak_fit(ballots, model)
    if assumed is not None and assumed.max() > 0.5:
        yield (
            "Most reviewed documents have no other judge and no truth to test the review. The model"
            " takes a review to catch about half of the errors, and its changes to be right nine"
            " times in ten; --learn with a truth would measure both."
        )


def dawid_skene(codings: CodingArrays, ballots: Ballots, model: Model) -> Iterator[str]:
    """Where the classic model treats the input differently from the default."""
    yield from _weak_fit(ballots, model)
    if codings.repeat.any() and (repeats := np.count_nonzero(codings.repeat[~codings.is_review()])):
        yield (
            f"As in its paper, dawid-skene takes {counted(int(repeats), 'repeat')} for independent"
            " evidence. The hierarchical method gives each judge one vote."
        )
    yield from unused_reviews(codings)
    if isinstance(model, SkillModel):
        yield (
            f"A table of each judge's confusions among {len(model.votes.codes):,} labels is too"
            " large, so dawid-skene estimated one accuracy for each judge instead."
        )
    if isinstance(model, SetModel) and model.layout.sizes.max() > 1:
        sharing = model.layout.sizes[model.layout.sizes > 1].sum()
        yield (
            f"There are too many codes and judges for rates of each code's own, so {sharing:,}"
            " codes share theirs with codes of like frequency."
        )


def unused_reviews(codings: CodingArrays) -> Iterator[str]:
    """For the classic model."""
    if len(codings.reviewed):
        reviews = counted(int(codings.is_review().sum()), "review")
        yield (
            f"The dawid-skene method has no place for reviews, and left out {reviews}. The"
            " hierarchical method uses them."
        )


def _weak_fit(ballots: Ballots, model: Model) -> Iterator[str]:
    if not ballots.known.any() and not ballots.reviewed.any() and most_judges(ballots) == 2:
        yield (
            "No document has more than two judges, so the codings hardly show which of two who"
            " differ is wrong. A third judge on some documents would."
        )
    if not model.converged:
        yield (
            f"The fit was still moving after {model.steps:,} steps, so the codings say little about"
            " some of the judges' rates. More judges a document, or --learn, would help."
        )
