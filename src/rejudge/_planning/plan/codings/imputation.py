"""Multiple imputation of the truth, for a pilot that has none."""

import numpy as np
from scipy.special import expit, logit, ndtri

from rejudge._codings.models.fit import Merge
from rejudge._codings.models.hierarchical.priors import PRIORS
from rejudge._codings.models.registry import METHODS
from rejudge._data.arrays import Bools, Floats, Ints, offsets, owners, run_starts
from rejudge._data.codings import CodeTruth, CodingArrays
from rejudge._stats.fitted import FitOptions
from rejudge._stats.sums import totals

IMPUTATIONS = 40

# The uncertainty about the truth dwarfs the sampling error of this many documents.
_MOST_DOCUMENTS = 3_000
_REDRAWS = 20
_FARTHEST, _BISECTIONS = 20.0, 14


def imputed_truths(
    codings: CodingArrays, seed: np.random.SeedSequence, *, opinion: bool
) -> list[CodeTruth]:
    """Each is drawn from the default model, under its own amount of shared error."""
    rng = np.random.default_rng(seed)
    merge = METHODS["hierarchical"].fit(codings, FitOptions(opinion=opinion))
    judges = np.bincount(codings.document[codings.is_first()], minlength=len(codings.documents))
    known = np.zeros(len(judges), dtype=np.bool_)
    known[rng.permutation(np.flatnonzero(judges > 1))[:_MOST_DOCUMENTS]] = True
    kept = known[merge.document]
    document, code = merge.document[kept], merge.code[kept]
    habit = totals(merge.probability, merge.code, len(codings.codes)) + 1 / len(codings.codes)
    draw, truths = _labels if codings.single else _sets, []
    spare = len(codings.codes) - np.bincount(document, minlength=len(known))
    # One from each of as many equally likely parts of the prior.
    sizes = ndtri((rng.permutation(IMPUTATIONS) + rng.random(IMPUTATIONS)) / IMPUTATIONS)
    for (probability, unlisted), size in zip(_scenarios(merge, rng), sizes, strict=True):
        chances = probability[kept], unlisted * known
        if not (codings.single or opinion):
            chances = _leaning(*chances, spare, np.exp(PRIORS.prevalence_sd * size))
        true, missed = draw(document, *chances, rng)
        more = draw_unchosen(document, code, missed, habit, rng)
        where, what = np.append(document[true], more[0]), np.append(code[true], more[1])
        start = offsets(np.bincount(where, minlength=len(known)))
        ordered = what[np.lexsort((what, where))].astype(np.int32)
        truths.append(CodeTruth(codings.codes, known, start, ordered))
    return truths


def _scenarios(merge: Merge, rng: np.random.Generator) -> list[tuple[Floats, Floats]]:
    if merge.scenarios is not None:
        return list(merge.scenarios(IMPUTATIONS, int(rng.integers(2**31))))
    unlisted = 0 * merge.expected_errors() if merge.unlisted is None else merge.unlisted
    return [(merge.probability, np.nan_to_num(unlisted))] * IMPUTATIONS


def _leaning(
    probability: Floats, unlisted: Floats, spare: Ints, factor: float
) -> tuple[Floats, Floats]:
    """A stricter or more lenient truth: every cell's odds move alike, to `factor` times the codes.

    Votes cannot show where the truth draws its line. `spare` is by document: its unlisted codes.
    """
    cells = np.append(np.ones(len(probability)), spare)
    chance = np.append(probability, unlisted / np.maximum(spare, 1)).clip(0, 1 - 1e-9)
    log_odds, wanted = logit(chance), factor * (cells * chance).sum()
    low, high = -_FARTHEST, _FARTHEST
    for _ in range(_BISECTIONS):
        shift = (low + high) / 2
        expected = cells * expit(log_odds + shift)
        low, high = (shift, high) if expected.sum() < wanted else (low, shift)
    return expected[: len(probability)], expected[len(probability) :]


def _sets(
    document: Ints, probability: Floats, unlisted: Floats, rng: np.random.Generator
) -> tuple[Bools, Ints]:
    """Which candidates are true, and by document how many other codes are."""
    return rng.random(len(document)) < probability, rng.poisson(unlisted)


def _labels(
    document: Ints, probability: Floats, unlisted: Floats, rng: np.random.Generator
) -> tuple[Bools, Ints]:
    """The same, where just one label is true."""
    missed = rng.random(len(unlisted)) < unlisted
    race = rng.exponential(size=len(document)) / np.maximum(probability, 1e-300)
    true = np.zeros(len(document), dtype=np.bool_)
    true[np.lexsort((race, document))[run_starts(document)[:-1]]] = True
    return true & ~missed[document], missed.astype(np.int64)


def draw_unchosen(
    document: Ints, code: Ints, count: Ints, habit: Floats, rng: np.random.Generator
) -> tuple[Ints, Ints]:
    """Up to `count` codes for each document, in proportion to `habit`, avoiding the given cells."""
    width = len(habit)
    taken = document.astype(np.int64) * width + code
    for _ in range(_REDRAWS):
        wanting = owners(offsets(count)).astype(np.int64)
        drawn = rng.choice(width, len(wanting), p=habit / habit.sum())
        new = np.setdiff1d(wanting * width + drawn, taken)
        taken = np.append(taken, new)
        count = count - np.bincount(new // width, minlength=len(count))
        if not count.any():
            break
    return taken[len(document) :] // width, taken[len(document) :] % width
