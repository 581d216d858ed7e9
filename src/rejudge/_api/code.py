"""`rejudge.code`."""

from collections.abc import Mapping
from typing import Unpack

import polars as pl

from rejudge._api.results import CodeResult
from rejudge._api.run import Options, Run
from rejudge._codings.analysis import analyse
from rejudge._codings.models.registry import METHODS
from rejudge._codings.options import judge_attributes, label_scales
from rejudge._codings.read import load_coded_variables, load_variable_truths
from rejudge._codings.study import CodedVariable
from rejudge._io.files.sources import Source
from rejudge._io.side_tables import load_table
from rejudge._io.study_answers import apart_from
from rejudge._report.code.page import page
from rejudge._runtime.errors import InputError, check_choice
from rejudge._stats.replacement import check_epsilon


def code(
    source: Source,
    *,
    truth: Source | None = None,
    learn: bool = False,
    opinion: bool = False,
    method: str = "hierarchical",
    codebook: Source | None = None,
    single: bool = False,
    scale: str | Mapping[str, str] = "nominal",
    judges: Source | None = None,
    epsilon: float | None = None,
    seed: int = 0,
    level: float = 0.95,
    **options: Unpack[Options],
) -> CodeResult:
    """Measure how far judges agree, merge their codes, and say whom to trust and what to review.

    Args:
        source: Codings: a path, several paths, or a pandas or polars frame.
        truth: The true codes of some or all documents. They only score, unless `learn` is set.
        learn: Fit the model to the truth as well. Its scores are then cross-validated.
        opinion: There is no truth beyond the judges, as in a survey of taste, so the default
            method counts each alike, and allows for no error that they all share.
        method: `hierarchical`, `dawid-skene`, `majority`, `union` or `intersection`.
        codebook: All the codes that could be chosen. Without it, those that occur.
        single: Read one label a coding, and a judge's further rows as repeats.
        scale: `ordinal` or `interval` adds alpha, weighted kappa and AC2 for single labels on that
            scale. A mapping gives each variable its own.
        judges: A table of judges and their attributes, to compare groups of them.
        epsilon: The lead that a reference judge is allowed in `replacement`; 0.15 by default.
        seed: The same seed gives the same result.
        level: The level of every interval.

    Returns:
        The tables `merged`, `agreement`, `judges`, `review`, `shares`, `votes`, `codes`,
        `documents`, `confused`, `judge_pairs` and `king_variance`; with a truth `scores`, `modes`
        and a model's `calibration` and `advice`; with `judges`, `groups` and `anova`; with batches,
        `control`; and from a model of single labels, `confusion`. With several variables, each has
        the column `variable`, and `reliability` sums them up.
    """
    with Run(CodeResult, options, seed=seed, level=level) as run:
        check_choice("method", method, METHODS)
        epsilon = check_epsilon(epsilon)
        if learn:
            _check_learning(method, has_truth=truth is not None)
        source = apart_from(source, truth)
        variables = load_coded_variables(source, codebook=codebook, single=single, **run.reading)
        truths = {} if truth is None else load_variable_truths(truth, variables, **run.reading)
        origins = [one.origin for one in variables.values()] + [
            one.origin for one in truths.values()
        ]
        attributes = None
        if judges is not None:
            names = pl.concat(one.judges for one in variables.values()).unique().sort()
            table, origin = load_table(
                judges, required=("judge",), rest=True, like={"judge": names}, **run.reading
            )
            attributes = judge_attributes(table, origin, names)
            origins.append(origin)
        scales = label_scales(scale, variables)
        studies = {
            variable: CodedVariable(
                codings=codings,
                truth=truths.get(variable),
                attributes=None if attributes is None else attributes.of(codings.judges),
                scale=scales[variable],
                method=method,
                learn=bool(learn) and variable in truths,
                opinion=bool(opinion),
                level=float(level),
                seed=int(seed),
                epsilon=epsilon,
            )
            for variable, codings in variables.items()
        }
        settings = {
            "method": method,
            "learn": bool(learn),
            "opinion": bool(opinion),
            "single": bool(single),
            "epsilon": epsilon,
            "scale": scale if isinstance(scale, str) else dict(scale),
        }
        return run.finish(analyse(studies, settings), page, *origins)


def _check_learning(method: str, *, has_truth: bool) -> None:
    if not has_truth:
        raise InputError("--learn fits the model to the truth. Give --truth too.")
    if not METHODS[method].learns:
        learning = (name for name, entry in METHODS.items() if entry.learns)
        raise InputError(
            f"--learn does not apply to {method}, which is a fixed rule. Leave it out, or choose"
            f" --method {' or '.join(learning)}."
        )
