"""`rejudge.code`."""

from typing import Unpack

from rejudge._api.result import Result
from rejudge._api.run import Options, Run
from rejudge._codings.analysis import analyse
from rejudge._codings.options import SCALES, judge_attributes, label_scale
from rejudge._codings.study import METHODS, MODELS, Study
from rejudge._io.load import Source, load_code_truth, load_codings, load_table
from rejudge._report.code.page import page
from rejudge._runtime.errors import InputError, check_choice


def code(
    source: Source,
    *,
    truth: Source | None = None,
    learn: bool = False,
    method: str = "hierarchical",
    codebook: Source | None = None,
    single: bool = False,
    scale: str = "nominal",
    judges: Source | None = None,
    seed: int = 0,
    level: float = 0.95,
    **options: Unpack[Options],
) -> Result:
    """Measure how far judges agree, merge their codes, and say whom to trust and what to review.

    Args:
        source: Codings: a path, several paths, or a pandas or polars frame.
        truth: The true codes of some or all documents. They only score, unless `learn` is set.
        learn: Fit the model to the truth as well. Its scores are then cross-validated.
        method: `hierarchical`, `dawid-skene`, `majority`, `union` or `intersection`.
        codebook: All the codes that could be chosen. Without it, those that occur.
        single: Read one label a coding, and a judge's further rows as repeats.
        scale: `ordinal` or `interval` adds Krippendorff's alpha for single labels on that scale.
        judges: A table of judges and their attributes, to compare groups of them.
        seed: The same seed gives the same result.
        level: The level of every interval.

    Returns:
        The tables `merged`, `agreement`, `judges`, `review`, `votes`, `codes`, `documents`,
        `confused`, `judge_pairs` and `king_variance`; with a truth `scores`, `modes` and a model's
        `calibration`; with `judges`, `groups` and `anova`; with batches or dates, `control`; and
        from a model of single labels, `confusion`.
    """
    with Run("code", options, seed=seed, level=level) as run:
        check_choice("method", method, METHODS)
        check_choice("scale", scale, SCALES)
        if learn:
            _check_learning(method, has_truth=truth is not None)
        codings = load_codings(source, codebook=codebook, single=single, **run.reading)
        origins = [codings.origin]
        known = attributes = order = None
        if truth is not None:
            known = load_code_truth(truth, codings, **run.reading)
            origins.append(known.origin)
        if judges is not None:
            table, origin = load_table(
                judges,
                required=("judge",),
                rest=True,
                like={"judge": codings.judges},
                **run.reading,
            )
            attributes = judge_attributes(table, origin, codings)
            origins.append(origin)
        if scale == "ordinal" and codebook is not None:
            order = load_table(codebook, required=("code",), **run.reading)[0]["code"]
        places = label_scale(scale, codings, order)
        study = Study(codings, known, method, bool(learn), places, float(level), int(seed))
        settings = {"method": method, "learn": bool(learn), "single": bool(single), "scale": scale}
        return run.finish(analyse(study, attributes, settings), page, *origins)


def _check_learning(method: str, *, has_truth: bool) -> None:
    if not has_truth:
        raise InputError("--learn fits the model to the truth. Give --truth too.")
    if method not in MODELS:
        raise InputError(
            f"--learn does not apply to {method}, which is a fixed rule. Leave it out, or choose"
            f" --method {' or '.join(MODELS)}."
        )
