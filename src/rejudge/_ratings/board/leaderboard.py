"""Systems' mean ratings, corrected by a verified sample where there is one.

A prompt counts once, however many judges and repeats it had.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np

from rejudge._boards.covariates import OTHERS, TRUTH, Effect, effects_table
from rejudge._boards.options import BoardOptions
from rejudge._boards.standings import Standings
from rejudge._data.arrays import Bools, Floats
from rejudge._data.ratings import RatingArrays, RatingTruth
from rejudge._ratings.board.layout import PromptGrid
from rejudge._ratings.models.registry import METHODS
from rejudge._ratings.study import Rated, RateOptions, studies
from rejudge._runtime.errors import InputError, quoted
from rejudge._stats.corrected_means import column_means, corrected_means
from rejudge._stats.estimate import Estimate
from rejudge._stats.intervals import clipped
from rejudge._stats.sums import means
from rejudge._stats.tables import Columns
from rejudge._stats.verified import VerifiedSample

MOST_CELLS = 50_000_000
_MOST_PREDICTORS, _MOST_EFFECTS = 8, 20


def check_board(ratings: RatingArrays, options: BoardOptions) -> None:
    """Refuse what no leaderboard of these ratings could give."""
    if ratings.systems is None:
        raise InputError(
            "--baseline, --require and --control compare systems, and the ratings do not say whose"
            " answer was rated. Add a system column, or name it with --column system=NAME."
        )
    options.check(ratings.systems, ratings.covariates)
    if len(ratings.systems) * len(ratings.documents) > MOST_CELLS:
        raise InputError(
            f"A leaderboard takes at most {MOST_CELLS:,} prompts times systems. Keep some with"
            " --where, or do without it by --column system=."
        )


def rate_standings(
    ratings: RatingArrays, truth: RatingTruth | None, options: BoardOptions
) -> dict[str | None, tuple[Standings, VerifiedSample | None, tuple[str, ...]]]:
    """By variable: the default method's board, the sample that corrects it, and warnings."""
    check_board(ratings, options)
    found = studies(ratings, truth, RateOptions(board=options))
    boards = {name: Board(study) for name, study in found.items()}
    return {name: (one.standings, one.sample, one.warnings()) for name, one in boards.items()}


class Board:
    """One variable's leaderboard."""

    def __init__(self, study: Rated) -> None:
        self._study, self._options = study, study.options.board
        self._layout = PromptGrid(study.ratings)

    @cached_property
    def sample(self) -> VerifiedSample | None:
        """The verified prompts, if the scores are corrected by them."""
        return None if self._objection else self._verified

    @cached_property
    def standings(self) -> Standings:
        layout, study, sample = self._layout, self._study, self.sample
        assert study.ratings.systems is not None
        panel, pseudo = self._adjusted(study.fit.mean_rating())
        judged = score = self._means(pseudo)
        true, verified = None, None
        if sample is not None:
            assert study.truth is not None
            true, true_pseudo = self._adjusted(study.truth.rating)
            tables = [true_pseudo, pseudo, *(self._adjusted(one)[1] for one in self._predictors())]
            target, *predictors = map(layout.by_cluster, tables)
            score = self._on_the_scale(corrected_means(target, predictors, sample, self._range))
            verified = np.isfinite(true).sum(axis=0)

        def win_rate(baseline: int) -> Estimate:
            wins = layout.by_cluster(_wins(panel, baseline))
            found = column_means(wins, (0.0, 1.0))
            if sample is not None and true is not None:
                true_wins = layout.by_cluster(_wins(true, baseline))
                found = corrected_means(true_wins, [wins], sample, (0.0, 1.0))
            return found.where(np.arange(layout.shape[1]) != baseline)

        return Standings(
            items=study.ratings.systems.gather(layout.systems),
            score=score,
            questions=np.bincount(layout.system),
            group=np.ones(layout.shape[1], dtype=np.int64),
            win_rate=win_rate,
            judged=None if study.truth is None else judged,
            verified=verified,
        )

    def effects(self) -> Columns:
        """Each covariate by itself, for the busiest judges, for the rest, and for the truth."""
        study, cells, found = self._study, self._study.cells, []
        busiest = np.sort(np.argsort(-cells.load, kind="stable")[:_MOST_EFFECTS])
        answers = {
            study.ratings.judges[int(judge)]: self._of(cells.judge == judge) for judge in busiest
        }
        if cells.judges > len(busiest):
            answers[OTHERS] = self._of(~np.isin(cells.judge, busiest))
        if study.truth is not None:
            answers[TRUTH] = study.truth.rating
        for covariate in study.ratings.covariates:
            step, steps = self._layout.steps(covariate)
            found += [
                Effect(name, covariate, step, self._layout.slopes(values, steps[:, None]))
                for name, values in answers.items()
            ]
        return effects_table(found)

    def warnings(self) -> tuple[str, ...]:
        layout, found = self._layout, [self._objection] if self._objection else []
        if layout.shape[1] > 1 and not layout.paired:
            found.append(
                "The systems share few prompts, so each is scored on its own. One that had easier"
                " prompts looks better than it is."
            )
        if self._options.control:
            slopes = layout.slopes(self._study.fit.mean_rating(), self._steps).value
            fixed = [
                name
                for name, slope in zip(self._options.control, slopes, strict=True)
                if np.isnan(slope)
            ]
            found += [
                f"{quoted(name)} does not vary within systems, so its effect cannot be told from"
                " their merit, and is not removed."
                for name in fixed
            ]
        return tuple(found)

    def _means(self, table: Floats) -> Estimate:
        layout = self._layout
        table = layout.by_cluster(table)
        own = np.isfinite(table)
        if METHODS[self._study.options.method].is_model and not own.all():
            table = layout.on_all_prompts(table)
        found = self._on_the_scale(column_means(table, self._range, self.sample))
        df = own.sum(axis=0) - 1.0
        if np.allclose(df, found.df):
            return found
        # Pseudo-values fill every prompt, but a system has only its own to go by.
        return clipped(replace(found, df=df, ends=None), *self._study.fit.bounds)

    def _on_the_scale(self, mean: Estimate) -> Estimate:
        """Where the scale's ends are unknown, the ratings' range must not cut an interval."""
        return mean if np.isfinite(self._study.fit.bounds).all() else replace(mean, ends=None)

    @cached_property
    def _range(self) -> tuple[float, float]:
        study = self._study
        values = [study.fit.mean_rating(), *([] if study.truth is None else [study.truth.rating])]
        ends = [end for end in study.fit.bounds if np.isfinite(end)]
        low, high = (
            np.nanmin(np.concatenate([*values, ends])),
            np.nanmax(np.concatenate([*values, ends])),
        )
        return (float(low), float(high)) if high > low else (float(low) - 1, float(high) + 1)

    @cached_property
    def _steps(self) -> Floats:
        return np.column_stack([self._layout.steps(name)[1] for name in self._options.control])

    def _adjusted(self, by_unit: Floats) -> tuple[Floats, Floats]:
        """The table of ratings without what is controlled, and that of its pseudo-values."""
        layout = self._layout
        if not self._options.control:
            table = layout.table(by_unit)
            return table, table
        values, slope_influence = layout.controlled(by_unit, self._steps)
        return layout.table(values), layout.table(values + slope_influence)

    def _of(self, chosen: Bools) -> Floats:
        cells = self._study.cells
        return means(cells.mean[chosen], cells.unit[chosen], cells.units)

    def _predictors(self) -> list[Floats]:
        """The ratings of the judges who rated everything, where there are a few."""
        cells = self._study.cells
        whole = np.flatnonzero(cells.load >= 0.95 * cells.units)
        if cells.judges < 2 or len(whole) > _MOST_PREDICTORS:
            return []
        return [self._of(cells.judge == judge) for judge in whole]

    @cached_property
    def _verified(self) -> VerifiedSample | None:
        truth, layout = self._study.truth, self._layout
        if truth is None:
            return None
        known = np.bincount(layout.cluster[layout.prompt], np.isfinite(truth.rating)) > 0
        sampled = None if truth.sampled is None else truth.sampled[layout.documents]
        if sampled is not None:
            sampled = means(sampled, layout.cluster, layout.clusters)
        return VerifiedSample(known, sampled, layout.shape[1])

    @cached_property
    def _objection(self) -> str | None:
        if self._verified is None:
            return None
        cells, layout = self._study.planned_cells, self._layout
        mean = means(cells.mean, cells.unit, cells.units)
        apart = means(np.abs(cells.mean - mean[cells.unit]), cells.unit, cells.units)
        features = (("the judges' mean rating", mean), ("how far the judges disagree", apart))
        cluster = layout.cluster[layout.prompt]
        by_prompt = [(name, means(one, cluster, layout.clusters)) for name, one in features]
        return self._verified.objection(by_prompt, "prompt")


def _wins(table: Floats, baseline: int) -> Floats:
    """A tie is half a win."""
    lead = table - table[:, [baseline]]
    lead[np.abs(lead) < 1e-9 * np.nanmax(np.abs(table))] = 0.0
    return np.asarray((np.sign(lead) + 1) / 2)
