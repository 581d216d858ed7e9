"""Learning from a truth: a penalised logistic regression on the models and the judges' votes.

The models were fitted without the truth, so the known documents test them fairly. With no known
document the priors give back the first model's probabilities.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array, hstack
from scipy.special import logit

from rejudge._codings.models.answer import Posterior
from rejudge._codings.models.ballots import Ballots
from rejudge._codings.models.hierarchical.priors import Priors
from rejudge._codings.models.hierarchical.weights import Weights
from rejudge._codings.tally import is_true
from rejudge._data.arrays import Bools, Floats, Ints, owners
from rejudge._data.codings import CodeTruth
from rejudge._runtime.tasks import checkpoint
from rejudge._stats.sums import means, totals
from rejudge._stats.verified import effective_weights, stabilised

_SURE = 1e-9
# The missed codes that it takes to show that the model expects too many or too few.
_MISSES = 3.0


@dataclass(frozen=True, eq=False)
class Learnt:
    """The corrected posterior, each model's exponent, and each judge's added log-odds."""

    posterior: Posterior
    models: Floats
    judges: Floats


@dataclass(frozen=True, eq=False)
class _Choices:
    """Cells compete within a `choice`, against an outside option where that is `open`.

    For labels a choice is a document, and the outside option its unlisted labels. For sets it is
    one cell, against the code being false. `looked` is by `document`, and lowers its cells' scores.
    """

    features: csr_array
    looked: csr_array
    document: Ints
    choice: Ints
    open: Bools

    def probabilities(self, coefficients: Floats) -> tuple[Floats, Floats]:
        score = self.features @ coefficients - (self.looked @ coefficients)[self.document]
        outside = np.where(self.open, 0.0, -np.inf)
        top = outside.copy()
        np.maximum.at(top, self.choice, score)
        odds, outside = np.exp(score - top[self.choice]), np.exp(outside - top)
        total = totals(odds, self.choice, len(top)) + outside
        return odds / total[self.choice], outside / total

    def take(self, cells: Bools) -> "_Choices":
        choices, choice = np.unique(self.choice[cells], return_inverse=True)
        documents, document = np.unique(self.document[cells], return_inverse=True)
        features = self.features[np.flatnonzero(cells)]
        return _Choices(features, self.looked[documents], document, choice, self.open[choices])


def learn(
    models: list[Posterior], weights: Weights, truths: Iterable[CodeTruth], priors: Priors
) -> Iterator[Learnt]:
    """From each truth, which numbers the codes as the ballots do, and any others after them."""
    choices = _choices(models, weights)
    return (_learnt(choices, models, weights.voting, truth, priors) for truth in truths)


def _learnt(
    choices: _Choices, models: list[Posterior], ballots: Ballots, truth: CodeTruth, priors: Priors
) -> Learnt:
    first = models[0]
    true = is_true(truth, first.document, first.code)
    known, sizes, weight = truth.known, np.diff(truth.start), truth.weight
    if ballots.single:
        known = known & (sizes == 1)
        # No weighing of the judges can find a label that none of them ever uses.
        foreign = totals(truth.code >= ballots.codes, owners(truth.start), len(known)) > 0
        strange, known = weight[known & foreign].sum() / (weight[known].sum() + 1), known & ~foreign
    cells = known[first.document]
    counted = weight
    if truth.sampled is not None:
        variance = totals(first.probability * (1 - first.probability), first.document, len(known))
        counted = effective_weights(stabilised(weight, variance))
    fitted = choices.take(cells), true[cells], counted[first.document[cells]]
    coefficients = _fit(*fitted, len(models), ballots.judges, priors)
    probability, rest = choices.probabilities(coefficients)
    if ballots.single:
        probability, rest = probability * (1 - strange), rest * (1 - strange) + strange
    else:
        missed = (counted * sizes).sum() - counted[first.document[true]].sum()
        rest = first.rest * (missed + _MISSES) / ((counted * first.rest).sum() + _MISSES)
    posterior = replace(first, probability=probability, rest=rest)
    return Learnt(posterior, coefficients[: len(models)], coefficients[-ballots.judges :])


def _choices(models: list[Posterior], weights: Weights) -> _Choices:
    """Columns: each model's log-odds, a constant, each code, and each judge's vote."""
    ballots = weights.voting
    cell, document = np.arange(len(ballots.cell_code)), ballots.cell_document
    if ballots.single:
        listed = np.diff(ballots.cell_start) == ballots.codes
        outside = [np.log(np.where(listed, 1.0, model.rest + _SURE))[document] for model in models]
        odds = np.log([model.probability + _SURE for model in models]) - outside
    else:
        odds = logit(np.clip([model.probability for model in models], _SURE, 1 - _SURE))
    ones, judge = np.ones(len(cell)), np.repeat(ballots.judge, np.diff(ballots.start))
    parts = [
        csr_array(np.column_stack([*odds, ones])),
        csr_array((ones, (cell, ballots.cell_code)), (len(cell), ballots.codes)),
        csr_array(
            (ballots.by_row(weights.share), (ballots.cell, judge)), (len(cell), ballots.judges)
        ),
    ]
    features = hstack(parts, format="csr")
    shape = ballots.documents, features.shape[1]
    if ballots.single:
        return _Choices(features, csr_array(shape), document, document, ~listed)
    # In a set, leaving a code out is a vote against it.
    place = ballots.document, shape[1] - ballots.judges + ballots.judge
    return _Choices(
        features, csr_array((weights.share / 2, place), shape), document, cell, ones > 0
    )


def _fit(
    known: _Choices, true: Bools, weight: Floats, models: int, judges: int, priors: Priors
) -> Floats:
    """The posterior mode. The loss is convex. `true` and `weight` are by cell."""
    # Slow to import, and a run without a truth never needs it.
    from scipy.optimize import minimize

    shifts = known.features.shape[1] - models - judges
    sd = np.repeat([priors.model_sd, priors.vote_sd], [models, shifts + judges])
    rising = np.repeat([np.inf, priors.vote_tail], [models, shifts + judges])
    falling = np.append(rising[:-judges], np.full(judges, np.inf))
    centre = np.zeros(len(sd))
    centre[0] = 1
    outside = totals(true, known.choice, len(known.open)) == 0
    outcome_weight = np.append(weight[true], means(weight, known.choice, len(outside))[outside])

    def loss(coefficients: Floats) -> tuple[float, Floats]:
        checkpoint()
        probability, rest = known.probabilities(coefficients)
        value = -(
            outcome_weight * np.log(np.append(probability[true], rest[outside]) + 1e-300)
        ).sum()
        residual = weight * (probability - true)
        by_document = totals(residual, known.document, known.looked.shape[0])
        gradient = residual @ known.features - by_document @ known.looked
        # Huber's penalty; for a judge, on the upper side only.
        slope = np.clip((coefficients - centre) / sd**2, -falling, rising)
        penalty = slope * (coefficients - centre - slope * sd**2 / 2)
        # The panel's exponent has a gamma prior, so that a few surprises cannot silence it.
        exponent = coefficients[0]
        penalty[0], slope[0] = (
            np.array([exponent - np.log(exponent), 1 - 1 / exponent]) / sd[0] ** 2
        )
        return value + penalty.sum(), gradient + slope

    if not len(true):
        return centre
    bounds = [(1e-3, None)] + [(0, None)] * (models - 1) + [(None, None)] * (shifts + judges)
    return np.asarray(
        minimize(loss, centre, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-9).x
    )
