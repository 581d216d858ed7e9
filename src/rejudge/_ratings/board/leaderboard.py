"""Systems' mean ratings, corrected by a verified sample where there is one.

A prompt counts once, however many judges and repeats it had.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np

from rejudge._boards.covariates import OTHERS, TRUTH, Effect, effects_table
from rejudge._boards.options import BoardOptions
from rejudge._boards.standings import Standings
from rejudge._data.arrays import Bools, Floats
from rejudge._data.ratings import RatingArrays, RatingTruth
from rejudge._ratings.board.layout import PromptGrid, on_all_prompts
from rejudge._ratings.board.leniency import leniency_left
from rejudge._ratings.models.registry import METHODS
from rejudge._ratings.models.rules import NO_OVERLAP
from rejudge._ratings.study import Rated, RateOptions, studies
from rejudge._runtime.errors import InputError, quoted
from rejudge._stats.corrected_means import column_means, corrected_means
from rejudge._stats.estimate import Ends, Estimate, derived
from rejudge._stats.intervals import clipped, envelope, wilson
from rejudge._stats.sums import divide, means
from rejudge._stats.tables import Columns
from rejudge._stats.verified import VerifiedSample

MOST_CELLS = 50_000_000
_MOST_PREDICTORS, _MOST_EFFECTS = 8, 20
# By whether the method is a model.
_UNSHARED = {
    True: "The systems share few prompts, so the intervals allow for one's being easier than"
    " another's. Have them answer the same prompts; or, if prompts were dealt out at random, give"
    " --method mean.",
    False: "The systems share few prompts, and this method takes them to be dealt out at random.",
}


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
    boards = boards_of(ratings, truth, studies(ratings, truth, RateOptions(board=options)))
    return {name: (one.standings, one.sample, one.warnings()) for name, one in boards.items()}


def boards_of(
    ratings: RatingArrays, truth: RatingTruth | None, rated: Mapping[str | None, Rated]
) -> dict[str | None, "Board"]:
    """By variable. Ratings that were asked for because of earlier ones would bias the means.

    They are left out, unless a system has no others.
    """
    planned: Mapping[str | None, Rated] = {}
    if ratings.adaptive is not None and ratings.adaptive.any() and not ratings.adaptive.all():
        options = next(iter(rated.values())).options
        planned = studies(ratings.non_adaptive(), truth, options)

    def board(study: Rated, part: Rated) -> Board:
        whole = np.isin(study.ratings.unit_system, part.ratings.unit_system).all()
        return Board(part if whole else study)

    return {name: board(study, planned.get(name, study)) for name, study in rated.items()}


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
        rating, leniency = self._leniency
        panel, pseudo = self._adjusted(rating)
        judged, difficulty = self._means(pseudo)
        score, systematic = judged, np.vstack([difficulty, leniency])
        true, verified = None, None
        if sample is not None:
            assert study.truth is not None
            true, true_pseudo = self._adjusted(study.truth.rating)
            tables = [true_pseudo, pseudo, *(self._adjusted(one)[1] for one in self._predictors())]
            score, systematic = self._corrected(tables, sample)
            verified = np.isfinite(true).sum(axis=0)

        def win_rate(baseline: int) -> Estimate:
            wins = layout.by_cluster(_wins(panel, baseline))
            found = column_means(wins, (0.0, 1.0))
            if sample is not None and true is not None:
                true_wins = layout.by_cluster(_wins(true, baseline))
                found = corrected_means(true_wins, [wins], sample, (0.0, 1.0))
            elif leniency.any():
                found = _widened_win_rate(found, panel, leniency, baseline)
            return found.where(np.arange(layout.shape[1]) != baseline)

        return Standings(
            items=study.ratings.systems.gather(layout.systems),
            score=self._widened(score, systematic),
            questions=np.bincount(layout.system),
            group=np.ones(layout.shape[1], dtype=np.int64),
            win_rate=win_rate,
            systematic=systematic if systematic.any() else None,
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
        """The fit's too, but for one that is only about single answers."""
        layout, fitted = self._layout, self._study.fit.warnings
        found = [one for one in (*fitted, self._objection) if one and one != NO_OVERLAP]
        if layout.shape[1] > 1 and not layout.paired:
            found.append(_UNSHARED[self._is_model])
        leniency = self._leniency[1]
        if self.sample is None and 2 * (leniency**2).sum() > self._gaps_variance():
            found.append(
                "The systems were rated by different judges, whose leniency is hard to tell from"
                " merit. The intervals allow for it; have each judge rate every system to narrow"
                " them."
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

    def _gaps_variance(self) -> float:
        covariance = np.nan_to_num(self.standings.covariance)
        return float(covariance.trace() - covariance.sum() / len(covariance)) or np.inf

    @property
    def _is_model(self) -> bool:
        return METHODS[self._study.options.method].is_model

    @cached_property
    def _leniency(self) -> tuple[Floats, Floats]:
        """By unit, the ratings without leniency; and rows of influence for what is unknown."""
        rating, systems = self._study.fit.mean_rating(), self._layout.systems
        if not self._is_model:
            return rating, np.zeros((0, len(systems)))
        shift, root = leniency_left(self._study)
        return rating - shift, root[:, systems]

    def _means(self, table: Floats) -> tuple[Estimate, Floats]:
        """With rows of influence for prompts that the systems do not share."""
        table = self._layout.by_cluster(table)
        filled, prior = on_all_prompts(table) if self._is_model else (table, table[:0])
        return self._by_own_prompts(column_means(filled, self._range, self.sample), table), prior

    def _corrected(self, tables: list[Floats], sample: VerifiedSample) -> tuple[Estimate, Floats]:
        """The first table is the truth's, and the second the panel's."""
        true, *predictors = map(self._layout.by_cluster, tables)
        judged, filled, prior = np.isfinite(predictors[0]), true, true[:0]
        # Single answers, verified here and there, say too little of their prompts' difficulty.
        whole = 2 * np.isfinite(true).sum() > judged[sample.known].sum()
        if self._is_model and whole and not judged.all():
            filled, prior = on_all_prompts(true)
            predictors = [on_all_prompts(one)[0] for one in predictors]
        found = corrected_means(filled, predictors, sample, self._range)
        found = self._on_the_scale(found) if filled is true else self._by_own_prompts(found, true)
        return found, prior

    def _by_own_prompts(self, mean: Estimate, table: Floats) -> Estimate:
        """Pseudo-values fill every prompt, but a system has only its own to go by."""
        df = np.isfinite(table).sum(axis=0) - 1.0
        if np.allclose(df, mean.df):
            return self._on_the_scale(mean)
        return clipped(replace(mean, df=df, ends=None), *self._study.fit.bounds)

    def _widened(self, score: Estimate, prior: Floats) -> Estimate:
        """With a prior's rows of influence."""
        if not prior.any():
            return score
        assert score.influence is not None
        variance = (prior**2).sum(axis=0)
        margins = Estimate(0 * variance, variance)

        def ends(own: Ends, added: Ends) -> Ends:
            down, up = np.hypot(np.array(own) - score.value, added)
            return score.value - down, score.value + up

        wider = replace(
            score,
            variance=score.variance + variance,
            influence=np.vstack([score.influence, prior]),
            ends=derived(ends, score, margins),
        )
        return clipped(wider, *self._study.fit.bounds)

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


def _widened_win_rate(
    win_rate: Estimate, table: Floats, leniency: Floats, baseline: int
) -> Estimate:
    """Unknown leniency makes a win rate's trials as many times fewer as it does a mean lead's."""
    lead = column_means(table - table[:, [baseline]], (0.0, 0.0))
    assert lead.influence is not None
    unknown = ((leniency - leniency[:, [baseline]]) ** 2).sum(axis=0)
    effect = 1 + unknown / np.maximum((lead.influence**2).sum(axis=0), 1e-300)
    trials = np.fmax(divide(win_rate.df + 1, effect), 1.0)
    wider = replace(win_rate, ends=envelope(win_rate, wilson(win_rate.value, trials)))
    return replace(wider, variance=win_rate.variance * (win_rate.df + 1) / trials)


def _wins(table: Floats, baseline: int) -> Floats:
    """A tie is half a win."""
    lead = table - table[:, [baseline]]
    lead[np.abs(lead) < 1e-9 * np.nanmax(np.abs(table))] = 0.0
    return np.asarray((np.sign(lead) + 1) / 2)
