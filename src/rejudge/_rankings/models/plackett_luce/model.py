"""Fitting every question, and what to tell the user about the fits."""

from functools import lru_cache, partial

import numpy as np
from scipy.special import expit

from rejudge._data.arrays import Floats, Ints
from rejudge._data.rankings import RankingArrays, RankTruth
from rejudge._rankings.models.fit import Fit, estimates_from_draws, predict_from_draws
from rejudge._rankings.models.plackett_luce.draws import draw_scores
from rejudge._rankings.models.plackett_luce.estimate import PRIOR_SD, LuceFit, estimate_scores
from rejudge._rankings.models.question import QuestionRankings, question_rankings, warm_scores
from rejudge._rankings.models.shared_error import about_the_truth
from rejudge._runtime.batches import batches
from rejudge._runtime.errors import InputError, counted, listed, quoted
from rejudge._runtime.tasks import run_tasks
from rejudge._stats.fitted import FitOptions

# The intervals need a matrix with a cell for every two items.
MOST_ITEMS = 10_000

_ROWS_PER_TASK = 20_000
_DRAWS, _DRAWN_SCORES, _FEWEST_DRAWS = 4_000, 1_000_000, 1_000
# Scores that differ only by rounding would hide a tie.
_DECIMALS = 9


def fit_plackett_luce(rankings: RankingArrays, options: FitOptions[RankTruth]) -> Fit:
    """Maximum-likelihood scores, in log-odds."""
    _check_size(rankings)
    questions = [
        question_rankings(rankings, question) for question in range(len(rankings.questions))
    ]
    labels = np.random.default_rng(0).integers(-(2**63), 2**63, max(p.items for p in questions))
    starts = warm_scores(rankings, options.warm_start)
    jobs = list(zip(questions, starts, strict=True))
    tasks = [jobs[part] for part in batches([len(each.item) for each in questions], _ROWS_PER_TASK)]
    done = run_tasks(partial(_estimate_each, labels=labels), tasks, label="Fitting Plackett-Luce")
    estimates = [each for batch in done for each in batch]
    count = min(max(_DRAWN_SCORES // len(rankings.slot_item), _FEWEST_DRAWS), _DRAWS)

    # A question is drawn for the truth and then for the panel, on a few threads at once.
    @lru_cache(4)
    def drawn(question: int) -> Floats:
        random = np.random.default_rng([options.seed, question])
        return draw_scores(questions[question], estimates[question], count, random)

    def draws(question: int) -> Floats:
        return np.copy(drawn(question))

    held = [number for number, each in enumerate(estimates) if each.ridge.any()]
    weighted = [number for number, each in enumerate(estimates) if np.ptp(each.weight) > 0]
    score = np.concatenate([each.score for each in estimates]).round(_DECIMALS) + 0.0
    fit = Fit(
        score,
        model="plackett-luce",
        estimates=partial(estimates_from_draws, score, draws, len(questions)),
        draws=draws,
        predict=lambda _, pairs: predict_from_draws(
            rankings.slot_start, draws, expit, pairs, np.ones(len(pairs))
        ),
        warm_start=score,
        warnings=_warnings(rankings, held, weighted),
        diagnostics={"questions_with_prior": len(held), "questions_weighted": len(weighted)},
    )
    return about_the_truth(rankings, fit, options)


def _check_size(rankings: RankingArrays) -> None:
    sizes = np.diff(rankings.slot_start)
    if sizes.max() > MOST_ITEMS:
        raise InputError(
            f"The question {quoted(rankings.questions[int(sizes.argmax())])} has {sizes.max():,}"
            f" items, and plackett-luce takes at most {MOST_ITEMS:,}. Use --method borda."
        )


def _estimate_each(
    jobs: list[tuple[QuestionRankings, Floats | None]], labels: Ints
) -> list[LuceFit]:
    return [estimate_scores(lists, labels, start) for lists, start in jobs]


def _warnings(rankings: RankingArrays, held: list[int], weighted: list[int]) -> tuple[str, ...]:
    def where(numbers: list[int]) -> str:
        names = listed(rankings.questions.gather(numbers[:5]), len(numbers))
        many = len(rankings.questions) > 1
        return f" in {counted(len(numbers), 'question')} ({names})" if many else ""

    warnings = []
    if held:
        warnings.append(
            f"Some items never lost to the rest, or almost never{where(held)}, so the Plackett-Luce"
            f" scores would grow without limit. A normal prior (standard deviation {PRIOR_SD:g})"
            " keeps them finite: do not read much into the size of those gaps."
        )
    if weighted:
        warnings.append(
            f"Judges repeated themselves unevenly{where(weighted)}."
            " Their repeats are weighted down, so that they do not count as more judges."
        )
    return tuple(warnings)
