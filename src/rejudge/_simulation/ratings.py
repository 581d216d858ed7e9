"""Ratings by judges with a known leniency, use of the scale, noise and stable bias."""

import numpy as np
import polars as pl

from rejudge._simulation.rankings import judge_errors
from rejudge._simulation.subjects import CRITERIA, named, numbered

# In standard deviations of the documents' true quality.
_LENIENCY_SD, _SLOPE_SD, _ERROR, _SYSTEM_SD = 0.5, 0.2, 0.5, 0.5
# The correlation between an entry's variables, and the standard deviations that the scale spans.
_CORRELATION, _SPAN = 0.5, 6.0
_MEDIAN_LENGTH, _LENGTH_DOUBLINGS = 400, 0.5


def simulate_ratings(
    *,
    documents: int,
    judges: int,
    per_document: int,
    repeats: int,
    systems: int,
    variables: int,
    points: int,
    regime: str,
    length_bias: float,
    random: np.random.Generator,
) -> dict[str, pl.DataFrame]:
    """The ratings, their truth, and each judge's true parameters, in points of the scale.

    A rating is `leniency + slope * quality + bias + noise`, rounded to a scale from 1 to `points`.
    With systems, every judge adds `length_bias` points for each doubling of an answer's length.
    """
    size, middle = (points - 1) / _SPAN, (points + 1) / 2
    noise, bias, _ = (_ERROR * size * one for one in judge_errors(judges, regime, 0.0, random))
    leniency = _LENIENCY_SD * size * random.normal(size=judges)
    slope = np.exp(_SLOPE_SD * random.normal(size=judges))
    leniency, slope = leniency - leniency.mean(), slope / slope.mean()
    units = (documents, max(systems, 1), variables)
    quality = np.sqrt(_CORRELATION) * random.normal(size=(*units[:2], 1))
    quality = quality + np.sqrt(1 - _CORRELATION) * random.normal(size=units)
    doublings = np.zeros(units[:2])
    if systems:
        quality += _SYSTEM_SD * random.normal(size=(systems, 1))
        doublings = _LENGTH_DOUBLINGS * (
            random.normal(size=systems) + random.normal(size=units[:2])
        )
    quality = (size * quality).clip(1 - middle, points - middle)
    # Runs of a circle of judges, dealt anew each time round, give even loads and link them all.
    turn, seat = np.divmod(np.arange(documents), max(judges // per_document, 1))
    circles = random.permuted(np.tile(np.arange(judges), (turn[-1] + 1, 1)), axis=1)
    panel = np.sort(circles[turn[:, None], seat[:, None] * per_document + np.arange(per_document)])
    shape = (*units, per_document, repeats)
    document, system, variable, place, repeat = np.indices(shape).reshape(5, -1)
    judge = panel[document, place]
    seen = (
        leniency[judge]
        + slope[judge] * quality[document, system, variable]
        + length_bias * doublings[document, system]
        + bias[judge] * np.repeat(random.normal(size=shape[:4]), repeats)
        + noise[judge] * random.normal(size=len(judge))
    )
    names = {
        "document": pl.Series(numbered("prompt" if systems else "entry", documents)),
        "system": pl.Series(numbered("model", units[1])),
        "variable": pl.Series(named(CRITERIA, variables)),
    }
    unused = ["system"] * (not systems) + ["variable"] * (variables == 1)
    judge_names = pl.Series(numbered("judge", judges))
    ratings = {
        **{
            key: names[key].gather(at)
            for key, at in zip(names, (document, system, variable), strict=True)
        },
        "judge": judge_names.gather(judge),
        "repeat": repeat + 1,
        "rating": np.rint(middle + seen).clip(1, points).astype(np.int64),
    }
    if systems:
        ratings["length"] = np.rint(_MEDIAN_LENGTH * 2**doublings).astype(np.int64)[
            document, system
        ]
    everything = zip(names, np.indices(units).reshape(3, -1), strict=True)
    truth = {key: names[key].gather(at) for key, at in everything}
    parameters = {"leniency": leniency, "slope": slope, "noise": noise, "bias": bias}
    return {
        "ratings": pl.DataFrame(ratings).drop(unused),
        "truth": pl.DataFrame({**truth, "rating": (middle + quality).ravel().round(3)}).drop(
            unused
        ),
        "judges": pl.DataFrame({"judge": judge_names, **parameters}).with_columns(
            pl.col(pl.Float64).round(3)
        ),
    }
