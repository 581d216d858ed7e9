"""The method's entry point, and what it reports."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial

import numpy as np
import polars as pl
from scipy.special import betaincinv

from rejudge._codings.models.answer import by_votes, decided, unsettled, why_untestable
from rejudge._codings.models.ballots import Ballots, cast_ballots, most_judges
from rejudge._codings.models.dawid_skene.information import rate_interval
from rejudge._codings.models.dawid_skene.labels import ConfusionMatrices, LabelVotes
from rejudge._codings.models.dawid_skene.one_coin import OneCoin
from rejudge._codings.models.dawid_skene.sets import ClassicTwoCoin
from rejudge._codings.models.fit import Merge
from rejudge._data.arrays import Floats, Ints
from rejudge._data.codings import CodeTruth, CodingArrays
from rejudge._runtime.errors import counted
from rejudge._stats.estimate import Estimate
from rejudge._stats.fitted import FitOptions
from rejudge._stats.sums import divide
from rejudge._stats.tables import Columns

# Confusion matrices need judges times labels squared, and a pass needs votes times labels.
_MOST_LABELS, _MOST_ENTRIES = 300, 10_000_000
_MOST_WORK, _MOST_PROBABILITIES = 200_000_000, 50_000_000


def fit_dawid_skene(codings: CodingArrays, options: FitOptions[CodeTruth]) -> Merge:
    """Maximum likelihood from the shares of the votes, as in Dawid and Skene (1979)."""
    truth = options.learn
    ballots = cast_ballots(codings, truth)
    ballots = replace(ballots, reviewed=np.zeros_like(ballots.reviewed))
    if reason := why_untestable(ballots, learns=bool(ballots.known.any())):
        merge = by_votes(codings, ballots, truth, reason)
        return replace(merge, warnings=(*merge.warnings, *_unused_reviews(codings)))
    model: ConfusionMatrices | OneCoin | ClassicTwoCoin
    judges: Callable[[], dict[str, Estimate]]
    if codings.single:
        model = _label_model(LabelVotes(ballots))
        merge = decided(model.posterior(), truth, single=True, seed=options.seed)
        confusion = partial(_confusion, model, codings.judges, (truth or codings).codes)
        merge, judges = replace(merge, tables={"confusion": confusion}), partial(_judges, model)
    else:
        model = ClassicTwoCoin(ballots)
        posterior, found = model.posterior()
        merge = decided(posterior, truth, single=False, seed=options.seed, found=found)
        judges = model.judges
    judges = cache(judges)
    return replace(
        merge,
        model=model.name,
        judges=judges,
        predict=partial(_predict, merge.probability, judges),
        diagnostics={"steps": model.steps, "converged": model.converged},
        warnings=tuple(_warnings(codings, ballots, model)),
    )


def _label_model(votes: LabelVotes) -> ConfusionMatrices | OneCoin:
    ballots, labels = votes.ballots, len(votes.codes)
    fits = (
        labels <= _MOST_LABELS
        and ballots.judges * labels**2 <= _MOST_ENTRIES
        and len(ballots.judge) * labels <= _MOST_WORK
        and ballots.documents * labels <= _MOST_PROBABILITIES
    )
    return ConfusionMatrices(votes) if fits else OneCoin(votes)


def _judges(model: ConfusionMatrices | OneCoin) -> dict[str, Estimate]:
    """The hit rate is the accuracy. A wrong label is one false code of all the untrue ones."""
    hit = rate_interval(*model.accuracy, model.votes.workload)
    each = 1 / (model.votes.ballots.codes - 1)
    return {"hit_rate": hit, "false_rate": hit.linear(-each, each)}


def _predict(
    probability: Floats, judges: Callable[[], dict[str, Estimate]], judge: Ints, candidate: Ints
) -> Floats:
    """From the judges' overall rates."""
    rates = np.array([judges()[name].value for name in ("hit_rate", "false_rate")])
    usual = np.nanmean(rates, axis=1, keepdims=True)
    hit, false = np.hstack([np.where(np.isnan(rates), usual, rates), usual])[:, judge]
    return np.asarray(false + (hit - false) * probability[candidate])


def _confusion(model: ConfusionMatrices | OneCoin, judges: pl.Series, codes: pl.Series) -> Columns:
    """Clopper-Pearson intervals from the judge's own counts, stretched to hold the estimate.

    The counts are worth less than if the truth were known, by as much as the judge's accuracy is.
    """
    entries, (accuracy, variance) = model.confusions(), model.accuracy
    complete = model.votes.workload * accuracy * (1 - accuracy)
    worth = np.minimum(np.fmin(divide(1.0, variance * complete), 1)[entries.judge], entries.worth)
    chosen, other = worth * entries.count, worth * np.maximum(entries.total - entries.count, 0)

    def ends(level: float) -> tuple[Floats, Floats]:
        low = betaincinv(chosen + 1e-3, other + 1, (1 - level) / 2)
        high = betaincinv(chosen + 1, other + 1e-3, (1 + level) / 2)
        return np.minimum(low, entries.rate), np.maximum(high, entries.rate)

    variance = entries.rate * (1 - entries.rate) / (chosen + other + 1)
    return {
        "judge": judges.gather(entries.judge),
        "true_code": codes.gather(entries.true_code),
        "code": codes.gather(entries.code),
        "probability": Estimate(entries.rate, variance, ends=ends),
    }


def _warnings(
    codings: CodingArrays, ballots: Ballots, model: ConfusionMatrices | OneCoin | ClassicTwoCoin
) -> Iterator[str]:
    if not ballots.known.any() and most_judges(ballots) == 2:
        yield (
            "No document has more than two judges, so the codings hardly show which of two who"
            " differ is wrong. A third judge on some documents would."
        )
    if not model.converged:
        yield unsettled(model.steps)
    if repeats := np.count_nonzero(codings.repeat[~codings.is_review()]):
        yield (
            f"As in its paper, dawid-skene takes {counted(int(repeats), 'repeat')} for independent"
            " evidence. The hierarchical method gives each judge one vote."
        )
    yield from _unused_reviews(codings)
    if isinstance(model, OneCoin):
        yield (
            f"A table of each judge's confusions among {len(model.votes.codes):,} labels is too"
            " large, so dawid-skene estimated one accuracy for each judge instead."
        )
    if isinstance(model, ClassicTwoCoin) and model.layout.sizes.max() > 1:
        sharing = model.layout.sizes[model.layout.sizes > 1].sum()
        yield (
            f"There are too many codes and judges for rates of each code's own, so {sharing:,}"
            " codes share theirs with codes of like frequency."
        )


def _unused_reviews(codings: CodingArrays) -> Iterator[str]:
    if len(codings.reviewed):
        reviews = counted(int(codings.is_review().sum()), "review")
        yield (
            f"The dawid-skene method has no place for reviews, and left out {reviews}. The"
            " hierarchical method uses them."
        )
