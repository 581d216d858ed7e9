"""A plan from a pilot of ratings."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from rejudge._boards.options import BoardOptions
from rejudge._data.analysis import Analysis
from rejudge._data.arrays import Floats, Ints, positions
from rejudge._data.chances import inverse_chances
from rejudge._data.ratings import RatingArrays, RatingTruth
from rejudge._planning.plan import panel_size
from rejudge._planning.plan.decision import summarised
from rejudge._planning.plan.detection import PilotBoards
from rejudge._planning.plan.panel_size import PilotPanel, SizeForecast
from rejudge._planning.plan.sampling import mean_draws, minutes_each
from rejudge._planning.plan.terms import PlanOptions
from rejudge._ratings.board.leaderboard import rate_standings
from rejudge._ratings.cells import RatedCells
from rejudge._ratings.models.fit import RatingFit, Sample
from rejudge._ratings.models.hierarchical.priors import FEWEST_DOCUMENTS
from rejudge._ratings.models.registry import METHODS
from rejudge._ratings.scale import Scale
from rejudge._ratings.variables import Part, split
from rejudge._runtime.errors import InputError
from rejudge._stats.fitted import FitOptions
from rejudge._stats.ratios import clustered_ratio
from rejudge._stats.sums import divide, totals

_TINY = 1e-18


def plan_from_ratings(
    ratings: RatingArrays, truth: RatingTruth | None, options: PlanOptions
) -> Analysis:
    """The root mean squared error of the estimates, over all variables, by judges and repeats."""
    panel_size.check_terms(options.terms, "ratings")
    ratings = ratings.non_adaptive()
    rng = np.random.default_rng(options.seed)
    timed = ratings.seconds, ratings.unit_document[ratings.unit], ratings.judge
    minutes = minutes_each(*timed, given=options.terms.minutes, draws=panel_size.DRAWS, rng=rng)
    options.terms.check_timed(minutes, "a rating", "--minutes")
    settings: FitOptions[None] = FitOptions(seed=options.seed, opinion=options.opinion)
    fits = [FittedVariable.of(part, settings) for part in split(ratings, truth).values()]
    pilot = _Squares.of(ratings, fits)
    if not pilot.between_df.any():
        raise InputError(
            "Nothing was rated by two judges, so nothing shows what another would add. Have a"
            " second judge rate some documents."
        )
    scored = ~np.isnan(pilot.observed)
    weight = inverse_chances(None if truth is None else truth.sampled, pilot.document[scored])
    own, floor = pilot.draws(weight, rng)
    stable = pilot.stable_draws(rng)
    judges = float(1 / np.mean(1 / pilot.judges))
    passes = float(1 / np.mean(1 / pilot.repeats))
    shares = panel_size.unmeasured_stable_share(rng) if stable is None else stable
    # A judge's mean over their repeats, and the information that the pilot's judges gave.
    lone = pilot.between.sum() / pilot.between_df.sum() + _TINY
    told = min(max(1 / own[0] - 1 / (pilot.spread + own[0]), judges / lone), 1 / own[0])
    # The rest is what the spread of the documents says of each, and does not grow with the panel.
    # One judge cannot show that spread, and their rating stands as it is.
    prior = (1 - told * own[0]) / own[:, None]
    panel = PilotPanel(
        judges=judges,
        passes=passes,
        variance=own / (told * own[0]),
        lone_variance=lone / (shares[0] + (1 - shares[0]) / passes),
        stable=shares,
        log_errors=pilot.log_errors(),
    )
    documents = len(np.unique(pilot.document))
    forecast = SizeForecast(
        panel=panel,
        error=lambda variance, size: np.sqrt(
            1 / (prior * (size > 1) + 1 / variance) + floor[:, None]
        ),
        columns=lambda drawn: {"rmse": summarised(drawn)},
        units=len(ratings.documents),
        judgments=len(pilot.document) / documents,
        minutes=minutes,
        facts={
            "documents": documents,
            "documents_with_truth": len(np.unique(pilot.document[scored])),
            "judges": len(ratings.judges),
            "judges_per_question": round(judges),
            "observed_error": float(np.sqrt(np.mean(weight * pilot.observed[scored])))
            if scored.any()
            else None,
            "floor": float(np.sqrt(floor[0])),
            "floor_is_clear": bool(scored.any() and np.mean(floor > 0) > 0.95),
            "repeats_measured": stable is not None,
        },
        warnings=_warnings(fits),
    )
    return panel_size.plan_panel_size("ratings", forecast, options, rng)


def rating_boards(
    ratings: RatingArrays, truth: RatingTruth | None, options: PlanOptions
) -> PilotBoards:
    """Each variable's leaderboard."""
    if ratings.systems is None:
        raise InputError(
            "--detect compares systems, and the ratings do not say whose answer was rated. Add a"
            " system column, or name it with --column system=NAME."
        )
    asked = BoardOptions(opinion=options.opinion, seed=options.seed)
    return PilotBoards(rate_standings(ratings.non_adaptive(), truth, asked), len(ratings.documents))


@dataclass(frozen=True, eq=False)
class FittedVariable:
    """One variable's ratings under the default model. `cells` are those that are not wild."""

    part: Part
    fit: RatingFit
    scale: Scale
    cells: RatedCells

    @classmethod
    def of(cls, part: Part, options: FitOptions[None]) -> "FittedVariable":
        fit, sample = METHODS["hierarchical"].fit(part.ratings, options), Sample.of(part.ratings)
        cells = sample.working
        apart = np.abs(cells.mean - sample.scale.working(fit.panel.value)[cells.unit])
        wild = np.zeros(len(apart), dtype=np.bool_)
        wild[np.lexsort((-apart, cells.unit))] = positions(cells.start) < fit.wild[cells.unit]
        return cls(part, fit, sample.scale, cells.take(~wild))

    @cached_property
    def size(self) -> float:
        """The ratings that one working value stands for, as a root mean square over the units."""
        if not self.scale.apart.all():
            return self.scale.usual_spread
        working = self.scale.working(self.fit.panel.value)
        steps = self.scale.ratings(working + 0.5) - self.scale.ratings(working - 0.5)
        return float(np.sqrt(np.mean(steps**2)))

    def in_usual_units(self, errors: Floats) -> Floats:
        """Errors of the panel's ratings, as if every unit were of the usual size."""
        scale, value = self.scale, self.fit.panel.value
        return self.size * (scale.working(value + errors) - scale.working(value))


@dataclass(frozen=True, eq=False)
class _Squares:
    """Squared errors. Wild ratings are left out.

    By unit: its document and judges; the model's variance without shared error (`own`) and with it
    (`total`); and the error `observed` against the truth, or NaN, and that of the `plain` mean.
    By cell: its document, judge and repeats; and its squares `between` judges and `within` itself.
    spread: the variance of the estimates.
    """

    spread: float
    document: Ints
    judges: Ints
    own: Floats
    total: Floats
    observed: Floats
    plain: Floats
    cell_document: Ints
    cell_judge: Ints
    repeats: Ints
    between: Floats
    between_df: Floats
    within: Floats

    @classmethod
    def of(cls, ratings: RatingArrays, fits: list[FittedVariable]) -> "_Squares":
        columns, spreads = [], []
        for one in fits:
            part, fit, scale, cells = one.part, one.fit, one.scale, one.cells
            size, document = one.size, part.ratings.unit_document
            true = np.nan if part.truth is None else part.truth.rating
            errors = (
                fit.panel.standard_error,
                fit.estimates().standard_error,
                true - fit.panel.value,
            )
            mean = divide(totals(cells.mean, cells.unit, cells.units), cells.size)
            columns.append(
                (
                    document,
                    np.maximum(cells.size, 1),
                    *(one.in_usual_units(error) ** 2 for error in errors),
                    size**2 * (mean - scale.working(true + 0 * mean)) ** 2,
                    document[cells.unit],
                    ratings.judges.search_sorted(part.ratings.judges).to_numpy()[cells.judge],
                    cells.count,
                    size**2 * (cells.mean - mean[cells.unit]) ** 2,
                    1 - 1 / cells.size[cells.unit],
                    size**2 * cells.squares,
                )
            )
            pooled = fit.panel.value[~scale.apart]
            spreads.append(pooled.var() if len(pooled) >= FEWEST_DOCUMENTS else np.inf)
        joined: list[Any] = [np.concatenate(each) for each in zip(*columns, strict=True)]
        return cls(float(np.mean(spreads)), *joined)

    def draws(self, weight: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Of the panel's own variance, and of the shared one. `weight` is by verified unit."""
        measured = _by_document(self.between, self.between_df, self.cell_document, rng)
        own = (np.nanmean(self.own) + _TINY) * measured / measured[0] * panel_size.misfit(rng) ** 2
        scored = ~np.isnan(self.observed)
        if not scored.any():
            shared = max(float(np.nanmean(self.total - self.own)), 0.0)
            return own, shared * panel_size.shared_error_multiples(rng) ** 2
        total = _by_document(
            self.observed[scored], 1.0 * scored[scored], self.document[scored], rng, weight
        )
        # The floor is no higher than the plain mean's, whose own variance needs no model.
        lone = self.between.sum() / self.between_df.sum()
        beyond = np.nanmean(weight * (self.observed - self.plain + lone / self.judges)[scored])
        own = own * np.fmax(beyond / own[0], 1.0)
        return np.minimum(own, total), np.maximum(total - own, 0.0)

    def stable_draws(self, rng: np.random.Generator) -> Floats | None:
        """Of the share of a judge's variance that repeats do not remove, if there are any."""
        again = self.repeats > 1
        if not again.any():
            return None
        sample = self.cell_document[again], self.cell_judge[again]
        part, whole = self.within[again] + _TINY, self.repeats[again].astype(np.float64) - 1
        noise = mean_draws(part, whole, *sample, draws=panel_size.DRAWS, rng=rng)
        between = self.between.sum() / self.between_df.sum()
        bias = np.maximum(between - noise * np.mean(1 / self.repeats), 0.0)
        stable: Floats = bias / (bias + noise)
        return stable

    def log_errors(self) -> Floats:
        """By judge, each pooled with one usual rating."""
        usual = self.between.sum() / self.between_df.sum() + _TINY
        squares, df = (
            totals(self.between, self.cell_judge),
            totals(self.between_df, self.cell_judge),
        )
        errors: Floats = np.log((squares + usual) / (df + 1))[df > 0] / 2
        return errors


def _by_document(
    squares: Floats,
    df: Floats,
    document: Ints,
    rng: np.random.Generator,
    weight: Floats | None = None,
) -> Floats:
    """Draws of a mean square. It is never surer than if the errors were independent and normal."""
    sample = clustered_ratio(squares + _TINY, df, document, weight=weight)
    relative = np.fmax(sample.variance() / sample.value**2, 2 * sample.weight / df.sum())
    change = np.append(0.0, np.sqrt(relative) * rng.standard_normal(panel_size.DRAWS))
    drawn: Floats = sample.value * np.exp(change)
    return drawn


def _warnings(fits: list[FittedVariable]) -> tuple[str, ...]:
    found = [warning for one in fits for warning in one.fit.warnings]
    if any(one.scale.apart.all() for one in fits):
        found.append(
            "The documents are in different units, so the error, and any --target, speaks mostly of"
            " the largest. Plan for those of one size with --where."
        )
    return tuple(found)
