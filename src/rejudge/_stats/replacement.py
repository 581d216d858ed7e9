"""Whether a judge could stand in for the reference judges: the alternative annotator test.

Calderon, Reichart and Dror (ACL 2025) leave out each reference judge in turn, and ask who is closer
to the others: that one, or the candidate. Where the reference judges agree little, or one answer
dominates, a coin passes their test. So here a candidate must also do clearly better than guessing.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import stdtr

from rejudge._data.arrays import Floats, Ints, group_means
from rejudge._runtime.errors import InputError
from rejudge._stats.intervals import wilson
from rejudge._stats.means import effective_trials
from rejudge._stats.ratios import ratio
from rejudge._stats.sums import divide, totals
from rejudge._stats.tables import Columns

EPSILON = 0.15
FEWEST_INSTANCES = 30
_FALSE_DISCOVERIES = 0.05
_TIED = 1e-9
# Of two answers on one instance, one of them a reference judge's. Each takes about 150 bytes.
_MOST_PAIRS = 5_000_000
# A few answers are shuffled several times, so that the shuffle adds little noise of its own.
_MOST_SHUFFLES, _SHUFFLED_ANSWERS = 20, 50_000

# From two arrays of answers to how far apart each pair is.
Loss = Callable[[NDArray[Any], NDArray[Any]], NDArray[Any]]


@dataclass(frozen=True, eq=False)
class JudgedAnswers:
    """By answer. An *instance* is what was judged; its *unit* is its prompt or document.

    weight: for the reference judges, the inverse of the unit's chance of being drawn.
    """

    names: pl.Series
    judge: Ints
    instance: Ints
    unit: Ints
    value: NDArray[Any]
    weight: Floats | None = None

    def frame(self) -> pl.DataFrame:
        columns = {"judge": self.judge, "instance": self.instance, "unit": self.unit}
        weight = np.ones(len(self.unit)) if self.weight is None else self.weight
        return pl.DataFrame(columns).cast(pl.Int64).with_columns(value=self.value, weight=weight)


def squared_error(one: Floats, other: Floats) -> Floats:
    """The loss for ratings. It orders answers as the root mean square error does."""
    return (one - other) ** 2


def check_epsilon(epsilon: Any) -> float:
    """The option's value, its default, or a refusal."""
    if epsilon is None:
        return EPSILON
    if isinstance(epsilon, bool) or not isinstance(epsilon, int | float) or not 0 <= epsilon < 1:
        raise InputError(f"--epsilon is {epsilon!r}. Give a share from 0 to 1, such as {EPSILON}.")
    return float(epsilon)


def replacement_table(
    candidates: JudgedAnswers, reference: JudgedAnswers, loss: Loss, epsilon: float
) -> Columns:
    """A row for each candidate. `epsilon` is the lead that a reference judge is allowed.

    A reference judge's first answer counts, and a candidate's repeats share one instance's weight.
    """
    given, reference = reference, _within_reach(candidates, reference)
    contests = _contests(candidates, reference, loss)
    count = len(candidates.names)
    people = _people(contests, epsilon)
    judge = people["judge"].to_numpy()
    tested = np.bincount(judge, minlength=count)
    winning_rate = divide(totals(people["beaten"].to_numpy(), judge, count), tested)
    advantage = divide(totals(people["advantage"].to_numpy(), judge, count), tested)
    share = (pl.col("wins") - pl.col("advantage") * pl.col("size")) / pl.col("whole")
    units = (
        contests.join(people, on=("judge", "person"), maintain_order="left")
        .group_by("judge", "unit", maintain_order=True)
        .agg(share=share.sum(), weight=pl.col("weight").mean())
    )
    owner = units["judge"].to_numpy()
    weight = units["weight"].to_numpy()
    sample = ratio(units["share"].to_numpy(), np.ones(len(owner)), owner, count, weight=weight)
    documents, variance = sample.units, sample.variance() * divide(sample.whole, tested) ** 2
    trials = np.where(variance > _TIED**2, effective_trials(advantage, variance), documents)
    estimate = wilson(advantage, trials, np.subtract(documents, 1))
    guesses = _people(_contests(_shuffled(candidates, reference), reference, loss), epsilon)
    guessing = group_means(guesses["judge"].to_numpy(), guesses["advantage"].to_numpy(), count)
    is_informed = estimate.interval(1 - _FALSE_DISCOVERIES)[0] > guessing
    note = np.select(
        [tested == 0, (winning_rate >= 0.5) & ~is_informed],
        [
            f"no reference judge shares {FEWEST_INSTANCES} answers with it and with another",
            "not clearly closer to the reference judges than guessing is",
        ],
        "" if reference is given else "tested on a random part of the answers, to save time",
    )
    return {
        "judge": candidates.names,
        "winning_rate": winning_rate,
        "advantage": estimate,
        "guessing": guessing,
        "passes": pl.Series(winning_rate * is_informed, nan_to_null=True) >= 0.5,
        "reference_judges": tested,
        "note": pl.Series([text or None for text in note.tolist()], dtype=pl.String),
    }


def _within_reach(candidates: JudgedAnswers, reference: JudgedAnswers) -> JudgedAnswers:
    """The reference judges' answers: on all units or, past a limit of work, on a random part."""
    instances, number, people = np.unique(
        reference.instance, return_inverse=True, return_counts=True
    )
    judged = candidates.instance[np.isin(candidates.instance, instances)]
    work = people + np.bincount(np.searchsorted(instances, judged), minlength=len(instances))
    by_unit = totals(work[number], reference.unit)
    if by_unit.sum() <= _MOST_PAIRS:
        return reference
    order = np.random.default_rng(0).permutation(np.flatnonzero(by_unit))
    count = int(np.searchsorted(by_unit[order].cumsum(), _MOST_PAIRS))
    keep = np.isin(reference.unit, order[: max(count, FEWEST_INSTANCES)])
    parts = {
        name: getattr(reference, name) for name in ("judge", "instance", "unit", "value", "weight")
    }
    return replace(reference, **{name: own[keep] for name, own in parts.items() if own is not None})


def _shuffled(candidates: JudgedAnswers, reference: JudgedAnswers) -> JudgedAnswers:
    """Each candidate's answers to the reference judges' instances, dealt out at random."""
    rows = np.flatnonzero(np.isin(candidates.instance, reference.instance))
    keys = (candidates.value[rows], candidates.instance[rows], candidates.judge[rows])
    times = np.clip(_SHUFFLED_ANSWERS // max(len(rows), 1), 1, _MOST_SHUFFLES)
    rows = np.repeat(rows[np.lexsort(keys)], times)
    judge = candidates.judge[rows]
    rng = np.random.default_rng(0)
    dealt = rows[np.lexsort((rng.random(len(rows)), judge))]
    if reference.weight is not None and np.ptp(reference.weight) > 0:
        # A guesser gives each answer as often as the candidate does on all units, drawn or not.
        weight = group_means(reference.unit, reference.weight, reference.unit.max() + 1)
        ends = np.append(0.0, weight[candidates.unit[rows]].cumsum())
        low, high = (ends[np.searchsorted(judge, judge, side)] for side in ("left", "right"))
        dealt = rows[np.searchsorted(ends[1:-1], rng.uniform(low, high), "right")]
    return replace(
        candidates,
        judge=judge,
        instance=candidates.instance[rows],
        unit=candidates.unit[rows],
        value=candidates.value[dealt],
        weight=None,
    )


def _contests(candidates: JudgedAnswers, reference: JudgedAnswers, loss: Loss) -> pl.DataFrame:
    """By candidate, reference judge and unit: the instances, and those won. Both win a tie."""
    people = (
        reference.frame()
        .unique(("instance", "judge"), keep="first", maintain_order=True)
        .filter(pl.len().over("instance") > 1)
        .select("instance", "weight", person="judge", answer="value")
    )

    def losses(answers: pl.DataFrame) -> pl.DataFrame:
        """Each answer's total loss against all reference judges but one, for each one."""
        met = answers.with_row_index().join(people, on="instance", maintain_order="left_right")
        apart = pl.Series(loss(met["value"].to_numpy(), met["answer"].to_numpy()), dtype=pl.Float64)
        rest = pl.col("loss").sum().over("index") - pl.col("loss")
        return met.with_columns(loss=apart).with_columns(loss=rest)

    own = losses(people.select("instance", judge="person", value="answer"))
    own = own.filter(pl.col("judge") == pl.col("person")).select("instance", "person", rival="loss")
    lead = pl.col("rival") - pl.col("loss")
    tied, weight = _TIED * (pl.col("rival") + pl.col("loss")), pl.col("weight").mean()
    return (
        losses(candidates.frame().drop("weight"))
        .join(own, on=("instance", "person"), maintain_order="left")
        .group_by("judge", "person", "unit", "instance", maintain_order=True)
        .agg(wins=(lead >= -tied).mean(), losses=(lead <= tied).mean(), weight=weight)
        .group_by("judge", "person", "unit", maintain_order=True)
        .agg(pl.col("wins", "losses").sum(), size=pl.len(), weight=weight)
    )


def _people(contests: pl.DataFrame, epsilon: float) -> pl.DataFrame:
    """By candidate and reference judge: whether that one's lead is shown to be below `epsilon`."""
    size, weight = pl.col("size"), pl.col("weight")
    contests = contests.filter(
        size.sum().over("judge", "person") >= FEWEST_INSTANCES, pl.len().over("judge", "person") > 1
    ).sort("judge", "person", maintain_order=True)
    people = contests.group_by("judge", "person", maintain_order=True).agg(
        units=pl.len(),
        whole=(weight * size).sum(),
        advantage=(weight * pl.col("wins")).sum() / (weight * size).sum(),
    )
    sums = contests.select(pl.col("losses") - pl.col("wins"), size, weight).to_numpy().T
    pair = np.repeat(np.arange(people.height), people["units"])
    lead = ratio(sums[0], sums[1], pair, people.height, weight=sums[2])
    t = (lead.value - epsilon) / np.maximum(np.sqrt(lead.variance()), _TIED)
    # Benjamini and Yekutieli's step-up rule, among each candidate's tests.
    place = pl.int_range(1, pl.len() + 1)
    small = pl.col("p") <= _FALSE_DISCOVERIES * place / pl.len() / (1 / place).sum()
    return (
        people.with_columns(p=stdtr(lead.df, t))
        .sort("judge", "p", "person")
        .with_columns(beaten=(place <= (place * small).max()).over("judge"))
    )
