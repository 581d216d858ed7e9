"""The whole analysis of ratings. Nothing is fitted until a table or a fact needs it."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np
import polars as pl

from rejudge._boards.options import BoardOptions
from rejudge._boards.tables import board_tables
from rejudge._data.analysis import Analysis, LateDiagnostics, Tables
from rejudge._data.ratings import RatingArrays, RatingTruth
from rejudge._ratings.board.leaderboard import Board, boards_of, check_board
from rejudge._ratings.study import Rated, RateOptions, Total, studies
from rejudge._ratings.tables import answer, judges
from rejudge._ratings.tables.agreement import agreement_table
from rejudge._ratings.tables.repeats import RatingRepeatTables
from rejudge._ratings.verification import not_random
from rejudge._runtime.errors import InputError, quoted
from rejudge._stats.by_variable import joined_tables, joined_warnings
from rejudge._stats.tables import Columns, at_level

_Builders = dict[str, Callable[[], Columns | pl.DataFrame]]


def analyse(ratings: RatingArrays, truth: RatingTruth | None, options: RateOptions) -> Analysis:
    """With several variables, every table has the column `variable`."""
    board = options.board
    if board.wanted:
        check_board(ratings, board)
    rated = studies(ratings, truth, options)
    boards = boards_of(ratings, truth, rated) if board.wanted else {}
    parts = {name: _builders(name, study, boards.get(name)) for name, study in rated.items()}
    names = dict.fromkeys(table for part in reversed(parts.values()) for table in part)
    settings = {"method": options.method, "learn": options.learn, "opinion": board.opinion}
    if "replacement" in names:
        settings["epsilon"] = board.epsilon

    reason = cache(lambda: None if truth is None else not_random(ratings, truth))

    def warnings() -> tuple[str, ...]:
        found = {
            str(name): boards[name].warnings() if boards else study.fit.warnings
            for name, study in rated.items()
            if not isinstance(study, Total)
        }
        said = joined_warnings(found)
        # A leaderboard that is left uncorrected gives the reason itself.
        refused = any(one.sample is None for one in boards.values())
        return said if refused else (*said, *filter(None, [reason()]))

    return Analysis(
        tables=Tables({name: partial(_joined, parts, name, board.level) for name in names}),
        settings=settings | board.settings(),
        diagnostics=LateDiagnostics(
            lambda: _facts(ratings, rated) | {"truth_not_random": bool(reason())}
        ),
        late_warnings=warnings,
    )


def _builders(variable: str | None, study: Rated, board: Board | None) -> _Builders:
    tables: _Builders = {"estimates": partial(answer.estimates_table, study)}
    if board is not None:
        tables |= _board(variable, study, board)
    own = study.by_judge
    if own is not None:
        tables["judges"] = partial(judges.judges_table, own)
        tables["agreement"] = partial(agreement_table, own)
    if not isinstance(study, Total):
        tables["review"] = partial(answer.review_table, study)
    if study.truth is not None:
        tables["scores"] = partial(answer.scores_table, study, study.truth)
    if own is not None and own.truth is not None:
        tables |= RatingRepeatTables(own, own.truth).tables()
        reference = own.truth.reference
        if reference is not None and len(reference.judges) > 1:
            tables["replacement"] = partial(judges.replacements, own, reference)
    if own is not None:
        tables["judge_pairs"] = partial(judges.judge_pairs_table, own)
    return tables


def _board(variable: str | None, study: Rated, board: Board) -> _Builders:
    options, ratings = _on_this_variable(variable, study), study.ratings
    built = cache(lambda: board_tables(board.standings, options))
    names = ["leaderboard", "differences"]
    names += ["requirements"] * bool(options.require) + ["misplaced"] * (board.sample is not None)
    tables: _Builders = {name: partial(lambda name: built()[name](), name) for name in names}
    if ratings.covariates and len(ratings.rating):
        tables["effects"] = board.effects
    return tables


def _on_this_variable(variable: str | None, study: Rated) -> BoardOptions:
    """A variable may lack the baseline, but a requirement that cannot be tested is an error."""
    options, ratings = study.options.board, study.ratings
    assert ratings.systems is not None
    present = np.bincount(ratings.unit_system, minlength=len(ratings.systems)) > 0
    for system in {one for pair in options.required_of(ratings.systems) for one in pair}:
        if not present[system]:
            raise InputError(
                f"--require names {quoted(ratings.systems[system])}, which has no rating on"
                f" {quoted(variable)}. Choose the variables with --where."
            )
    baseline = options.baseline_of(ratings.systems)
    return options if baseline is None or present[baseline] else replace(options, baseline=None)


def _joined(parts: Mapping[str | None, _Builders], name: str, level: float) -> pl.DataFrame:
    frames = {key: at_level(part[name], level)() for key, part in parts.items() if name in part}
    if None in frames:
        return frames[None]
    frame = joined_tables({str(key): one for key, one in frames.items()})
    if "document" not in frame.columns:
        return frame
    keys = [key for key in ("document", "system", "variable") if key in frame.columns]
    return frame.select(*keys, pl.exclude(keys))


def _facts(ratings: RatingArrays, rated: Mapping[str | None, Rated]) -> dict[str, Any]:
    counts = {
        "ratings": len(ratings.rating),
        "documents": len(ratings.documents),
        "judges": len(ratings.judges),
        "systems": 0 if ratings.systems is None else len(ratings.systems),
        "adaptive": 0 if ratings.adaptive is None else int(ratings.adaptive.sum()),
    }
    each = {name: _own_facts(study) for name, study in rated.items()}
    if None in each:
        return each[None] | counts
    model = ", ".join(dict.fromkeys(facts["model"] for facts in each.values()))
    return {"model": model, **counts, "variables": each}


def _own_facts(study: Rated) -> dict[str, Any]:
    fit, own = study.fit, study.by_judge or study
    design, cells = own.intraclass, own.cells
    return {
        "model": fit.model,
        "different_units": False,
        "judges_identified": cells.judges > 2,
        **own.fit.diagnostics,
        "total": isinstance(study, Total),
        "learnt": fit.held_out is not None,
        "pass_fail": fit.bounds == (0, 1) and not (study.ratings.rating % 1).any(),
        "repeats": int(cells.count.sum()) - len(cells.count),
        "stable_share": None if np.isnan(own.fit.stable) else own.fit.stable,
        "mean_judges": len(cells.count) / cells.units,
        "complete": design.complete,
        "judges_per_document": design.per_unit,
        "true_ratings": 0 if study.truth is None else int(np.isfinite(study.truth.rating).sum()),
    }
