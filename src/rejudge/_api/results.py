"""Each verb's result, with the tables that it can hold, for editors and type checkers.

Which of them a result has depends on the data and the options; `result.tables` tells.
"""

import polars as pl

from rejudge._api.result import Result


class RankResult(Result, command="rank"):
    """What `rejudge.rank` returns."""

    consensus: pl.DataFrame
    precedence: pl.DataFrame
    judges: pl.DataFrame
    questions: pl.DataFrame
    camps: pl.DataFrame
    leaderboard: pl.DataFrame
    differences: pl.DataFrame
    requirements: pl.DataFrame
    misplaced: pl.DataFrame
    effects: pl.DataFrame
    replacement: pl.DataFrame
    methods: pl.DataFrame
    accuracy: pl.DataFrame
    answers: pl.DataFrame
    repeats: pl.DataFrame
    repeat_tests: pl.DataFrame
    consistency: pl.DataFrame
    noise: pl.DataFrame
    convergence: pl.DataFrame
    kemeny: pl.DataFrame
    draws: pl.DataFrame


class CodeResult(Result, command="code"):
    """What `rejudge.code` returns."""

    merged: pl.DataFrame
    shares: pl.DataFrame
    advice: pl.DataFrame
    reliability: pl.DataFrame
    agreement: pl.DataFrame
    judges: pl.DataFrame
    review: pl.DataFrame
    votes: pl.DataFrame
    codes: pl.DataFrame
    documents: pl.DataFrame
    confused: pl.DataFrame
    confusion: pl.DataFrame
    judge_pairs: pl.DataFrame
    king_variance: pl.DataFrame
    scores: pl.DataFrame
    modes: pl.DataFrame
    calibration: pl.DataFrame
    replacement: pl.DataFrame
    groups: pl.DataFrame
    anova: pl.DataFrame
    control: pl.DataFrame


class RateResult(Result, command="rate"):
    """What `rejudge.rate` returns."""

    estimates: pl.DataFrame
    judge_pairs: pl.DataFrame
    judges: pl.DataFrame
    agreement: pl.DataFrame
    review: pl.DataFrame
    scores: pl.DataFrame
    leaderboard: pl.DataFrame
    differences: pl.DataFrame
    requirements: pl.DataFrame
    misplaced: pl.DataFrame
    effects: pl.DataFrame
    replacement: pl.DataFrame
    answers: pl.DataFrame
    repeats: pl.DataFrame
    repeat_tests: pl.DataFrame
    consistency: pl.DataFrame


class SearchResult(Result, command="search"):
    """What `rejudge.search` returns."""

    retrieval: pl.DataFrame
    rates: pl.DataFrame
    searches: pl.DataFrame
    joint: pl.DataFrame
    independence: pl.DataFrame
    comparison: pl.DataFrame


class PlanResult(Result, command="plan"):
    """What `rejudge.plan` returns."""

    options: pl.DataFrame
    flips: pl.DataFrame
    panels: pl.DataFrame
    detection: pl.DataFrame


class NextResult(Result, command="next"):
    """What `rejudge.next` returns."""

    assignments: pl.DataFrame
    gain: pl.DataFrame
    verify: pl.DataFrame


class DesignResult(Result, command="design"):
    """What `rejudge.design` returns."""

    assignments: pl.DataFrame
    roster: pl.DataFrame
    loads: pl.DataFrame
    precision: pl.DataFrame
    changes: pl.DataFrame


class AskResult(Result, command="ask"):
    """What `rejudge.ask` returns."""

    models: pl.DataFrame
    failures: pl.DataFrame
    prompts: pl.DataFrame


class ConvertResult(Result, command="convert"):
    """What `rejudge.convert` returns."""

    rankings: pl.DataFrame
    codings: pl.DataFrame
    ratings: pl.DataFrame
    truth: pl.DataFrame


class SimulateResult(Result, command="simulate"):
    """What `rejudge.simulate` returns."""

    rankings: pl.DataFrame
    codings: pl.DataFrame
    ratings: pl.DataFrame
    truth: pl.DataFrame
    judges: pl.DataFrame
