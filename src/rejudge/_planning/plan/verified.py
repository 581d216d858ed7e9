"""Each kind's answers on the verified documents, for comparing panels of named judges."""

import numpy as np

from rejudge._codings.tally import is_true, unchosen
from rejudge._data.arrays import Bools, Floats, Ints, offsets, owners, positions, run_starts
from rejudge._data.codings import CodeTruth, CodingArrays
from rejudge._data.rankings import RankingArrays, RankTruth
from rejudge._data.ratings import RatingArrays, RatingTruth
from rejudge._planning.plan.panels import VerifiedAnswers, check_enough
from rejudge._runtime.errors import InputError
from rejudge._stats.estimate import Estimate
from rejudge._stats.ratios import amount
from rejudge._stats.sums import divide, totals

# Long lists have too many pairs to score them all, so some of their items are left out at random.
_MOST_VERDICTS = 2_000_000


def verified_codings(codings: CodingArrays, truth: CodeTruth, priced: Ints) -> VerifiedAnswers:
    """Labels are scored by the share that are right, and sets by F1. A tie is drawn by lot."""
    codings = unchosen(codings)
    seat = _seats(priced, len(codings.judges))
    usable = truth.known[codings.document] & ~codings.is_review() & (seat[codings.judge] >= 0)
    complete = _complete(codings.document[usable], seat[codings.judge[usable]], len(priced))
    check_enough(len(complete), "document")
    pilot = codings.take(usable & np.isin(codings.document, complete))
    place, whose = np.searchsorted(complete, pilot.document), seat[pilot.judge]
    times = _sums(whose, place, np.ones(len(place)), (len(priced), len(complete)))
    coding, width = owners(pilot.start), np.int64(len(truth.codes))
    # Every document gets a cell, even if nobody chose a code.
    keys = np.append(place[coding] * width + pilot.code, np.arange(len(complete)) * width)
    keys, cell = np.unique(keys, return_inverse=True)
    document, shape = keys // width, (len(priced), len(keys))
    votes = _sums(whose[coding], cell[: len(coding)], np.ones(len(coding)), shape)
    true, first = is_true(truth, complete[document], keys % width), run_starts(document)[:-1]
    sizes = np.diff(truth.start)[complete]
    if not sizes.any():
        raise InputError("--truth gives these documents no code. Verify some that have codes.")

    def wrong_labels(mean: Floats) -> tuple[Floats, Floats]:
        top = 1.0 * (mean == np.maximum.reduceat(mean, first, axis=1)[:, document])
        right = np.add.reduceat(top * true, first, axis=1) / np.add.reduceat(top, first, axis=1)
        return 1 - right, np.ones(len(first))

    def wrong_codes(mean: Floats) -> tuple[Floats, Floats]:
        kept = (1 + np.sign(mean - 0.5)) / 2
        both = np.add.reduceat(kept, first, axis=1) + sizes
        return both - 2 * np.add.reduceat(kept * true, first, axis=1), both

    return VerifiedAnswers(
        answers=votes / times[:, document],
        loss=wrong_labels if codings.single else wrong_codes,
        weight=truth.weight[complete],
        verified=int(truth.known.sum()),
        judgments=times.mean(axis=1),
        measure="labels" if codings.single else "codes",
    )


def verified_rankings(rankings: RankingArrays, truth: RankTruth, priced: Ints) -> VerifiedAnswers:
    """Scored by the share of truly ordered pairs that the vote gets right, with a tie as a half."""
    rankings = rankings.non_adaptive()
    seat, slots = _seats(priced, len(rankings.judges)), np.int64(len(rankings.slot_item))
    known = truth.verified()
    rankings = rankings.take(seat[rankings.judge] >= 0)
    known &= np.random.default_rng(0).random(len(known)) < _share_kept(rankings, known)
    pair, verdict, judge = _verdicts(rankings, known)
    truly = _true_verdicts(truth, pair, known)
    pair, agrees, whose = pair[truly != 0], (truly * verdict)[truly != 0], seat[judge[truly != 0]]
    complete, question = _complete(pair, whose, len(priced)), owners(rankings.slot_start)
    questions = np.unique(question[complete // slots])
    check_enough(len(questions), "question")
    kept, first = np.isin(pair, complete), run_starts(question[complete // slots])[:-1]
    cells, shape = (
        (whose[kept], np.searchsorted(complete, pair[kept])),
        (len(priced), len(complete)),
    )
    pairs = np.diff(first, append=len(complete)).astype(np.float64)
    given = totals(np.isin(rankings.question, questions), rankings.judge, len(rankings.judges))
    return VerifiedAnswers(
        answers=_sums(*cells, agrees[kept], shape) / _sums(*cells, np.ones(kept.sum()), shape),
        loss=lambda mean: (np.add.reduceat(1 - np.sign(mean), first, axis=1) / 2, pairs),
        weight=truth.weight(questions),
        verified=len(np.unique(question[pair // slots])),
        judgments=given[priced] / len(questions),
        measure="pairs",
        unit="question",
        # A target is a share reversed, or a share right: no useful one could be both.
        limit=lambda target: min(target, 1 - target),
    )


def verified_ratings(ratings: RatingArrays, truth: RatingTruth, priced: Ints) -> VerifiedAnswers:
    """Scored by the share of the truth's variance that the panel's mean explains.

    A straight line maps the mean to the truth's scale, for each variable, and each rating's error
    is that of a line fitted without it.
    """
    ratings = ratings.non_adaptive()
    whose = _seats(priced, len(ratings.judges))[ratings.judge]
    usable = ~np.isnan(truth.rating[ratings.unit]) & (whose >= 0)
    complete = _complete(ratings.unit[usable], whose[usable], len(priced))
    documents, document = np.unique(ratings.unit_document[complete], return_inverse=True)
    check_enough(len(documents), "document")
    kept, shape = usable & np.isin(ratings.unit, complete), (len(priced), len(complete))
    cells = whose[kept], np.searchsorted(complete, ratings.unit[kept])
    times = _sums(*cells, np.ones(kept.sum()), shape)
    blocks = run_starts(ratings.unit_variable[complete])
    first, block, weight = blocks[:-1], owners(blocks), truth.weight(documents)[document]
    count = np.add.reduceat(weight, first)

    def average(values: Floats) -> Floats:
        mean: Floats = (np.add.reduceat(weight * values, first, axis=-1) / count)[..., block]
        return mean

    true = truth.rating[complete] - average(truth.rating[complete])
    variance = float(np.average(true**2, weights=weight))
    if variance == 0:
        raise InputError("The true ratings are all the same, so no judge can explain them.")
    order = np.argsort(document, kind="stable")
    starts = run_starts(document[order])[:-1]

    def squared_errors(mean: Floats) -> tuple[Floats, Floats]:
        mean = (mean - average(mean)).round(10)
        per_square = np.nan_to_num(divide(mean, average(mean**2)))
        leverage = weight * (1 + mean * per_square) / count[block]
        residual = true - average(mean * true) * per_square
        # A rating that alone fixes the line is compared with the truth's mean.
        error = np.where(leverage < 1 - 1e-9, residual / np.maximum(1 - leverage, 1e-9), true)
        sums = (np.add.reduceat(each[..., order] ** 2, starts, axis=-1) for each in (error, true))
        return next(sums), next(sums)

    def rmse(share: Estimate) -> dict[str, Estimate]:
        slope = divide(variance, 2 * np.sqrt(variance * share.value))
        return {"rmse": share.transformed(lambda value: np.sqrt(variance * value), slope)}

    return VerifiedAnswers(
        answers=_sums(*cells, ratings.rating[kept], shape) / times,
        loss=squared_errors,
        weight=truth.weight(documents),
        verified=len(np.unique(ratings.unit_document[~np.isnan(truth.rating)])),
        judgments=times.sum(axis=1) / len(documents),
        measure="ratings",
        limit=lambda target: target**2 / variance,
        estimate=amount,
        further=rmse,
    )


def _seats(priced: Ints, judges: int) -> Ints:
    """By judge: their place among the priced, or -1."""
    seat = np.full(judges, -1)
    seat[priced] = np.arange(len(priced))
    return seat


def _complete(key: Ints, seat: Ints, judges: int) -> Ints:
    """The keys that all of the judges answered."""
    keys, counts = np.unique(np.unique(key * np.int64(judges) + seat) // judges, return_counts=True)
    complete: Ints = keys[counts == judges]
    return complete


def _sums(row: Ints, column: Ints, values: Floats, shape: tuple[int, int]) -> Floats:
    return totals(values, row * shape[1] + column, shape[0] * shape[1]).reshape(shape)


def _share_kept(rankings: RankingArrays, slots: Bools) -> float:
    sizes = np.bincount(owners(rankings.start)[slots[rankings.slot]])
    return float(np.sqrt(_MOST_VERDICTS / max((sizes * (sizes - 1) // 2).sum(), 1)))


def _verdicts(rankings: RankingArrays, slots: Bools) -> tuple[Ints, Floats, Ints]:
    """For each comparison of these slots: a key for the pair, 1 if its first won, and the judge."""
    ranking, rows = owners(rankings.start), np.flatnonzero(slots[rankings.slot])
    start = offsets(np.bincount(ranking[rows]))
    later = offsets(np.diff(start)[owners(start)] - 1 - positions(start))
    one, other = rows[owners(later)], rows[owners(later) + 1 + positions(later)]
    one, other = one[~rankings.below[one]], other[~rankings.below[one]]
    ahead, behind = rankings.slot[one].astype(np.int64), rankings.slot[other]
    verdict = (rankings.rank[one] < rankings.rank[other]) * np.where(ahead < behind, 1.0, -1.0)
    key = np.minimum(ahead, behind) * len(slots) + np.maximum(ahead, behind)
    return key, verdict, rankings.judge[ranking[one]]


def _true_verdicts(truth: RankTruth, pair: Ints, slots: Bools) -> Floats:
    """The vote of the reference judges who compared the pair, or else the true order. 0 is none."""
    if truth.reference is None:
        gap = truth.rank[pair % len(slots)] - truth.rank[pair // len(slots)]
        return np.nan_to_num(np.sign(gap))
    key, verdict, _ = _verdicts(truth.reference, slots)
    keys, place = np.unique(np.append(key, pair), return_inverse=True)
    return np.sign(totals(verdict, place[: len(key)], len(keys)))[place[len(key) :]]
