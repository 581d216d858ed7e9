"""One order over many questions, from the comparisons that were made. No method changes it."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from rejudge._boards.covariates import effects_table
from rejudge._boards.options import BoardOptions
from rejudge._boards.standings import Standings
from rejudge._boards.tables import board_tables
from rejudge._data.analysis import Analysis, Tables
from rejudge._data.arrays import Floats, Ints, group_means
from rejudge._data.rankings import RankingArrays, RankTruth
from rejudge._rankings.board.comparisons import BoardComparisons
from rejudge._rankings.board.effects import effects
from rejudge._rankings.board.misfit import against_baseline, busy_voters
from rejudge._rankings.board.panel import BoardPanel
from rejudge._rankings.board.scores import Scores, as_chance
from rejudge._rankings.board.verification import Verification
from rejudge._rankings.groups import named_groups
from rejudge._runtime.errors import InputError, counted, listed, quoted
from rejudge._stats.estimate import Estimate
from rejudge._stats.replacement import JudgedAnswers, replacement_table
from rejudge._stats.tables import Columns, at_level
from rejudge._stats.verified import VerifiedSample, influence_rows

_MOST_FAMILIES_NAMED = 3
_MOST_UNASKED = 100


def analyse_board(
    rankings: RankingArrays, truth: RankTruth | None, options: BoardOptions
) -> Analysis:
    """The board, if it is wanted; and with reference judges, `replacement` either way."""
    tables: dict[str, Callable[[], Columns | pl.DataFrame]] = {}
    settings, diagnostics = options.settings(), dict[str, Any]()
    warnings: tuple[str, ...] = ()
    if options.wanted:
        panel = _panel(rankings, options)
        verification = None if truth is None else Verification(panel, truth)
        standings, sample, warnings = _standings(panel, verification, options)
        tables |= board_tables(standings, options)
        if rankings.covariates:
            true = None if verification is None else verification.made
            tables["effects"] = lambda: effects_table(effects(panel, true))
        diagnostics["position_bias_removed"] = bool(panel.removes_position)
        diagnostics["sides_never_swap"] = panel.sides_never_swap
        diagnostics["verified_prompts"] = 0 if sample is None else sample.count
    if truth is not None and truth.reference is not None and len(truth.reference.judges) > 1:
        tables["replacement"] = partial(_replacement, rankings, truth, options.epsilon)
        settings["epsilon"] = options.epsilon
    return Analysis(
        Tables({name: at_level(build, options.level) for name, build in tables.items()}),
        settings,
        warnings,
        diagnostics,
        tuple if options.wanted else partial(_unasked_warnings, rankings, options),
    )


def rank_standings(
    rankings: RankingArrays, truth: RankTruth | None, options: BoardOptions
) -> tuple[Standings, VerifiedSample | None, tuple[str, ...]]:
    """The estimates, the sample that corrected them if one did, and the warnings."""
    panel = _panel(rankings, options)
    return _standings(panel, None if truth is None else Verification(panel, truth), options)


def _unasked_warnings(rankings: RankingArrays, options: BoardOptions) -> tuple[str, ...]:
    """Without a board, scores for a few recurring items still invite a count of their wins."""
    few = len(rankings.items) <= min(_MOST_UNASKED, len(rankings.slot_item) / 2)
    if rankings.given_score is None or not few:
        return ()
    panel = BoardPanel(rankings, options)
    score = Scores(panel.strengths.value, panel.prior.linked).value()
    return tuple(_means_warning(rankings, score, panel.item_group))


def _panel(rankings: RankingArrays, options: BoardOptions) -> BoardPanel:
    if np.bincount(rankings.slot_item).max() == 1:
        raise InputError(
            "A leaderboard needs the same items on several questions, and here no item is in"
            " more than one. Name the column of prompts or battles with --column question=NAME,"
            " or leave --leaderboard out: with one question, the consensus is the overall order."
        )
    options.check(rankings.items, rankings.covariates)
    if rankings.adaptive is not None and not rankings.adaptive.all():
        # Pairs that were chosen for being close would pull the scores towards a half.
        rankings = rankings.non_adaptive()
    return BoardPanel(rankings, options)


def _standings(
    panel: BoardPanel, verification: Verification | None, options: BoardOptions
) -> tuple[Standings, VerifiedSample | None, tuple[str, ...]]:
    row = (
        influence_rows(panel.units, panel.items)
        if verification is None
        else verification.sample.row
    )
    scores = Scores(panel.strengths.value, panel.prior.linked)
    score = panel.score(panel.strengths, panel.made, row)
    warnings = [*_warnings(panel), *_means_warning(panel.rankings, score.value, panel.item_group)]
    judged = verified = sample = None
    if verification is not None:
        assert score.influence is not None
        judged = replace(score, influence=score.influence[: row.max() + 1])
        if objection := verification.objection():
            warnings.append(objection)
        else:
            scores, score = verification.corrected()
            sample, verified = verification.sample, panel.questions(verification.made)
    systematic, voters = (
        (None, None) if sample else (panel.unmeasured_position(), busy_voters(panel))
    )
    if rows := [one for one in (voters, systematic) if one is not None]:
        assert score.influence is not None
        score = as_chance(score.value, np.vstack([score.influence, *rows]), score.df)
    if systematic is not None:
        warnings.append(
            "Too few comparisons were shown in another order to tell position from merit, so the"
            " leaderboard's intervals allow for a position bias as large as a language model's. Ask"
            " again with the order shuffled or reversed."
        )
    contest, everyone = scores.contests(score), np.arange(panel.items)

    def fitted(other: int) -> Estimate:
        return contest(everyone, np.full_like(everyone, other))

    # Made now, so that the standings do not keep the comparisons alive.
    baseline = None if sample else options.baseline_of(panel.rankings.items)
    recorded = (
        {} if baseline is None else {baseline: against_baseline(panel, baseline, fitted(baseline))}
    )
    standings = Standings(
        items=panel.rankings.items,
        score=score,
        questions=panel.questions(panel.made),
        group=panel.item_group,
        win_rate=lambda other: recorded.get(other) or fitted(other),
        chance=contest,
        systematic=systematic,
        judged=judged,
        verified=verified,
    )
    return standings, sample, tuple(warnings)


def _warnings(panel: BoardPanel) -> Iterator[str]:
    rankings, made = panel.rankings, panel.made
    if panel.item_group.max() > 1:
        groups = named_groups(rankings.items, panel.item_group)
        yield f"The leaderboard's items fall into {groups}. The order between them is unknown."
    for first in np.flatnonzero(np.bincount(panel.family) > 1)[:_MOST_FAMILIES_NAMED]:
        yield (
            f"The judges {listed(rankings.judges.filter(panel.family == first))} give nearly the"
            " same verdicts, surprises included, so the leaderboard counts them as one. With"
            " --opinion each has a vote."
        )
    for name in panel.control:
        values = rankings.covariates[name]
        if lacking := int(np.isnan(values[made.one_row] + values[made.other_row]).sum()):
            yield (
                f"{quoted(name)} is missing in {counted(lacking, 'comparison')} of"
                f" {len(made.won):,}, from which its effect is not removed."
            )


def _means_warning(rankings: RankingArrays, score: Floats, group: Ints) -> Iterator[str]:
    """Where ranks were read from scores: the highest pair that the mean scores would reverse."""
    if rankings.given_score is None:
        return
    known = ~np.isnan(rankings.given_score)
    slots = len(rankings.slot_item)
    by_slot = group_means(rankings.slot[known], rankings.given_score[known], slots)
    scored = ~np.isnan(by_slot)
    mean = group_means(rankings.slot_item[scored], by_slot[scored], len(score))
    order = np.argsort(-score, kind="stable")
    score, mean, group = score[order], mean[order], group[order]
    ahead = (score[:, None] > score + 1e-9) & (group[:, None] == group)
    for one, other in np.argwhere(ahead & (mean[:, None] < mean - 1e-9))[:1]:
        names = [quoted(rankings.items[int(order[place])]) for place in (one, other)]
        yield (
            f"The mean scores give another order: {names[1]} averages {mean[other]:.3g} and"
            f" {names[0]} {mean[one]:.3g}, although {names[0]} wins more often. Ranking"
            " counts wins, whatever their size; `rejudge rate` orders by the mean score."
        )


def _replacement(rankings: RankingArrays, truth: RankTruth, epsilon: float) -> Columns:
    """An instance is a cell, and two verdicts on it either agree or do not."""
    cluster, reference = rankings.cluster(), truth.reference
    assert reference is not None

    def answers(verdicts: RankingArrays) -> JudgedAnswers:
        made = BoardComparisons.of(verdicts)
        unit = made.question if cluster is None else cluster[made.question]
        weight = truth.weight(made.question)
        return JudgedAnswers(verdicts.judges, made.judge, made.key(), unit, made.won, weight)

    verified = np.isin(rankings.question, reference.question)
    if rankings.adaptive is not None:
        verified &= ~rankings.adaptive
    return replacement_table(
        answers(rankings.take(verified)), answers(reference), np.not_equal, epsilon
    )
