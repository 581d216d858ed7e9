"""Rankings by judges with a known noise, stable bias and position bias."""

import numpy as np
import polars as pl

from rejudge._data.arrays import Floats, Ints
from rejudge._simulation.subjects import COMPLAINTS, PRODUCTS, named, numbered

# A judge's noise and bias, as multiples of that judge's scale.
REGIMES = {"independent": (1.0, 0.0), "habits": (0.6, 1.2), "stubborn": (1.0, 0.5)}
SUBJECTS = ("complaints", "models")

_STUBBORN_NOISE, _STUBBORN_BIAS = 0.05, 3.0
# How far a model's quality on one prompt strays from its overall quality.
_PROMPT_SPREAD = 0.7


def simulate_rankings(
    *,
    questions: int,
    items: int,
    judges: int,
    repeats: int,
    regime: str,
    position_bias: float,
    subject: str,
    random: np.random.Generator,
) -> dict[str, pl.DataFrame]:
    """The rankings, their truth, and each judge's true parameters.

    A judge orders `location + bias + noise + position`, highest first. The position term falls
    evenly, by `position_bias` in all, from the first item shown to the last.
    """
    noise, bias, position = judge_errors(judges, regime, position_bias, random)
    location = random.normal(size=(questions, items))
    if subject == "models":
        location = random.normal(size=items) + _PROMPT_SPREAD * location
        question_names, item_names = numbered("prompt", questions), numbered("model", items)
    else:
        question_names, item_names = named(PRODUCTS, questions), named(COMPLAINTS, items)
    shape = (questions, judges, repeats, items)
    shown = _ranks(random.random(shape))
    seen = (
        location[:, None, None, :]
        + bias[:, None, None] * random.normal(size=(questions, judges, 1, items))
        + noise[:, None, None] * random.normal(size=shape)
        - position[:, None, None] * (shown - 1) / (items - 1)
    )
    seconds = np.round(6 * items * random.lognormal(0, 0.3, size=(*shape[:3], 1)))
    question_column, item_column = pl.Series(question_names), pl.Series(item_names)
    judge_column = pl.Series(numbered("judge", judges))
    question, judge, repeat, item = np.indices(shape).reshape(4, -1)
    rank = _ranks(seen).ravel()
    rankings = pl.DataFrame(
        {
            "question": question_column.gather(question),
            "judge": judge_column.gather(judge),
            "repeat": repeat + 1,
            "item": item_column.gather(item),
            "rank": rank,
            "shown": shown.ravel(),
            "seconds": np.broadcast_to(seconds, shape).ravel().astype(np.int64),
        }
    )
    true_question, true_item = np.indices(location.shape).reshape(2, -1)
    true_rank = _ranks(location).ravel()
    truth = pl.DataFrame(
        {
            "question": question_column.gather(true_question),
            "item": item_column.gather(true_item),
            "rank": true_rank,
        }
    )
    parameters = {"judge": judge_column, "noise": noise, "bias": bias, "position_bias": position}
    return {
        "rankings": rankings[np.lexsort((rank, repeat, judge, question))],
        "truth": truth[np.lexsort((true_rank, true_question))],
        "judges": pl.DataFrame(parameters).with_columns(pl.col(pl.Float64).round(3)),
    }


def judge_errors(
    count: int, regime: str, position_bias: float, random: np.random.Generator
) -> tuple[Floats, Floats, Floats]:
    """One judge in five is stubborn in that regime, and another in five echoes the order shown."""
    scale = 1.2 * random.gamma(3, 1 / 3, size=count)
    noise, bias = (scale * multiple for multiple in REGIMES[regime])
    fifth = max(1, count // 5)
    order = random.permutation(count)
    if regime == "stubborn":
        noise[order[:fifth]], bias[order[:fifth]] = _STUBBORN_NOISE, _STUBBORN_BIAS
    position = np.zeros(count)
    position[order[-fifth:]] = position_bias
    return noise, bias, position


def _ranks(values: Floats) -> Ints:
    ranks: Ints = np.argsort(np.argsort(-values, axis=-1), axis=-1) + 1
    return ranks
