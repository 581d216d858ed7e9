"""What further codings would do for the merged codes.

Each possible error is a choice between the answer that is kept and a *rival*. Further judges add
a normal amount to the log odds between the two, whose variance is their information.
"""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from scipy.optimize import brentq
from scipy.special import ndtr

from rejudge._codings.models.fit import Merge
from rejudge._codings.models.hierarchical.priors import PRIORS
from rejudge._codings.models.registry import METHODS
from rejudge._codings.tally import first_codings
from rejudge._data.arrays import Floats, Ints, offsets, owners, take_groups
from rejudge._data.codings import CodingArrays
from rejudge._planning.next.prospects import (
    Answered,
    Asking,
    Prospects,
    ReviewProspects,
    families_of,
    relative_time,
)
from rejudge._planning.plan.panel_size import STABLE_PRIOR
from rejudge._stats.fitted import FitOptions
from rejudge._stats.sums import totals

_MOST_SAMPLED = 2_000
_MOST_REVIEW_WORTH = 20.0
_TINY = 1e-12


def coding_prospects(codings: CodingArrays, asking: Asking) -> Prospects:
    """The error is the number of wrong labels, or of missed and wrong codes."""
    options: FitOptions[None] = FitOptions(
        seed=asking.seed, panel=True, warm_start=asking.warm_start
    )
    merge = METHODS["hierarchical"].fit(codings, options)
    if np.bincount(codings.document[codings.is_first()]).max(initial=0) < 2:
        merge = _untested(merge, len(codings.documents))
    sampled = np.random.default_rng(asking.seed).permutation(len(merge.code))[:_MOST_SAMPLED]

    def information(judges: Ints) -> Floats:
        return np.array([_information(merge, j, sampled, single=codings.single) for j in judges])

    usual = information(np.array([-1]))[0]
    rivals = _Rivals.of(merge, codings)
    everything = np.arange(len(codings.documents))
    repeats = (codings.repeat > 0) & ~codings.is_review()
    reviewing = asking.reviews and codings.is_review().any()
    return Prospects(
        model=merge.model,
        warnings=merge.warnings,
        warm_start=merge.warm_start,
        names=pl.DataFrame({"document": codings.documents}),
        units=codings.documents.alias("document"),
        unit=everything,
        parts=everything[:, None],
        information=np.full((len(everything), 1), usual),
        error=rivals.error,
        part_unit=everything,
        judges=codings.judges,
        families=lambda: families_of(merge, len(codings.judges)),
        skill=lambda judges: information(judges) / usual,
        answered=Answered.counting(codings.document, codings.judge),
        stable=_stable_share(codings),
        repeat_time=relative_time(codings.seconds, repeats, codings.is_first()),
        verified=lambda truth: truth.known,
        measure="wrong labels" if codings.single else "missed or wrong codes",
        review=_review(codings, rivals, usual, asking) if reviewing else None,
    )


def _untested(merge: Merge, documents: int) -> Merge:
    """Where no two judges overlap, nothing shows that they are better than the prior says."""
    right = PRIORS.accuracy
    chance = right * merge.probability
    return replace(
        merge,
        probability=chance,
        unlisted=(1 - right) * np.maximum(totals(merge.probability, merge.document, documents), 1),
        predict=lambda _, candidate: 1 - right + (2 * right - 1) * chance[candidate],
    )


@dataclass(frozen=True, eq=False)
class _Rivals:
    """start: by document. kept, rival: the two probabilities. count: of such choices."""

    start: Ints
    kept: Floats
    rival: Floats
    count: Floats

    @classmethod
    def of(cls, merge: Merge, codings: CodingArrays) -> "_Rivals":
        """Codes that are not candidates share the probability that is left for them."""
        documents, chance = len(codings.documents), merge.probability
        others = len(codings.codes) - np.bincount(merge.document, minlength=documents)
        document = np.append(merge.document, np.arange(documents))
        count = np.append(np.ones(len(chance)), others).astype(np.float64)
        unlisted = np.zeros(documents) if merge.unlisted is None else merge.unlisted
        chance = np.append(chance, np.minimum(unlisted / np.maximum(others, 1), 1.0))
        order = np.lexsort((-chance, document))
        start = offsets(np.bincount(document))
        chance, count = np.clip(chance[order], _TINY, 1 - _TINY), count[order]
        if not codings.single:
            return cls(start, np.maximum(chance, 1 - chance), np.minimum(chance, 1 - chance), count)
        count[start[:-1]] = np.maximum(count[start[:-1]] - 1, 0)
        return cls(start, chance[start[:-1]][owners(start)], chance, count)

    def error(self, documents: Ints, added: Floats) -> Floats:
        """The rival is true and stays behind, or is false and goes ahead."""
        start, rows = take_groups(self.start, documents)
        place, kept, rival = owners(start), self.kept[rows], self.rival[rows]
        spread = np.sqrt(added + _TINY)[place]
        lead = np.log(kept / rival) / spread
        wrong = rival * ndtr(lead - spread / 2) + kept * ndtr(-lead - spread / 2)
        return totals(wrong * self.count[rows], place, len(documents))


def _information(merge: Merge, judge: int, candidates: Ints, *, single: bool) -> float:
    """Eight times Bhattacharyya's distance between the judge's answers under a code and its rival.

    A predicted answer is linear in the candidate's probability, and the ends of that line are the
    judge's chances of choosing a true candidate and a false one. A candidate of each kind, chosen
    as the model's prior expects, keeps the line defined.
    """
    assert merge.predict is not None
    prior = [1 - PRIORS.accuracy, PRIORS.accuracy]
    chosen = np.append(merge.predict(np.full(len(candidates), judge), candidates), prior)
    slope, false = np.polyfit(np.append(merge.probability[candidates], [0.0, 1.0]), chosen, 1)
    hit, false = np.clip([false + slope, false], 1e-4, 1 - 1e-4)
    apart = (np.sqrt(hit) - np.sqrt(false)) ** 2
    if not single:
        apart = (apart + (np.sqrt(1 - hit) - np.sqrt(1 - false)) ** 2) / 2
    return float(max(-8 * np.log1p(-apart), _TINY))


def _stable_share(codings: CodingArrays) -> float:
    """One less the ratio of a judge's differences from themselves to those from other judges."""
    tally = first_codings(codings).tally
    again = np.flatnonzero((codings.repeat == 1) & ~codings.is_review())
    again = again[tally.judges[codings.document[again]] > 1]
    pairs = np.maximum(tally.voters * (tally.voters - 1) / 2, 1)
    split = tally.votes * (tally.voters - tally.votes) / pairs
    between = totals(split, tally.document, len(tally.judges))[codings.document[again]].sum()
    # A judge's first coding comes just before their repeat.
    start, rows = take_groups(codings.start, np.column_stack([again - 1, again]).ravel())
    keys = owners(start) // 2 * np.int64(len(codings.codes)) + codings.code[rows]
    within = 2 * len(np.unique(keys)) - len(keys)
    stable, fresh = STABLE_PRIOR
    return float(max(1 - (within + fresh) / (between + stable + fresh), 0.0))


def _review(
    codings: CodingArrays, rivals: _Rivals, usual: float, asking: Asking
) -> ReviewProspects:
    """A review is worth the judges who would have removed as much error as the reviews did."""
    is_review, first = codings.is_review(), codings.is_first()
    reviewed = np.unique(codings.document[is_review])
    unreviewed = codings.take(~is_review)
    without = METHODS["hierarchical"].fit(unreviewed, FitOptions(seed=asking.seed, panel=True))
    before, none = _Rivals.of(without, codings), np.zeros(len(reviewed))
    after = rivals.error(reviewed, none).sum()

    def excess(judges: float) -> float:
        return float(before.error(reviewed, none + judges * usual).sum() - after)

    worth = 0.0 if excess(0.0) <= 0 else _MOST_REVIEW_WORTH
    if worth and excess(worth) < 0:
        worth = brentq(excess, 0.0, worth, xtol=1e-3)
    names = pl.DataFrame(
        {"document": codings.document[first], "judge": codings.judges.gather(codings.judge[first])}
    )
    joined = names.group_by("document").agg(pl.col("judge").str.join(";"))
    analysts = pl.repeat(None, len(codings.documents), dtype=pl.String, eager=True)
    analysts = analysts.scatter(
        joined.sort("document")["document"], joined.sort("document")["judge"]
    )
    return ReviewProspects(
        worth,
        relative_time(codings.seconds, is_review, first),
        analysts.scatter(reviewed, None),
        np.bincount(codings.judge[is_review], minlength=len(codings.judges)) > 0,
    )
