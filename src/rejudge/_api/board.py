"""The options of a leaderboard, which `rank` and `rate` share."""

import math
from collections.abc import Sequence
from numbers import Real
from typing import Any, cast

from rejudge._api.run import Options
from rejudge._boards.options import BoardOptions
from rejudge._io import limits
from rejudge._runtime.errors import InputError
from rejudge._stats.replacement import check_epsilon


class BoardKeywords(Options, total=False):
    """The options of every verb, and those of a leaderboard.

    baseline: Add `win_rate`, each item's chance of beating this one.
    require: What must be shown, such as "new > old"; one or several. `passed` tells if it was.
    margin: The difference in score that `require` must exceed; a negative one allows a loss.
    control: Covariates, such as "length", whose effect is removed from the scores.
    epsilon: The lead that a reference judge is allowed in `replacement`; 0.15 by default.
    """

    baseline: str | None
    require: str | Sequence[str] | None
    margin: float | None
    control: str | Sequence[str] | None
    epsilon: float | None


def run_options(options: BoardKeywords) -> Options:
    """Those that are left for `Run`."""
    own = BoardKeywords.__optional_keys__ - Options.__optional_keys__
    return cast(Options, {name: value for name, value in options.items() if name not in own})


def board_options(
    options: BoardKeywords, *, wanted: bool, has_truth: bool, **common: Any
) -> BoardOptions:
    """Check them. Any that needs a leaderboard asks for one. `common` are further fields."""
    baseline, margin = options.get("baseline"), options.get("margin")
    require = _several(options.get("require"))
    control = [
        name.strip() for text in _several(options.get("control")) for name in text.split(",")
    ]
    limits.CONTROLS.check(len(set(control)), "--control")
    limits.REQUIREMENTS.check(len(require), "--require")
    if margin is not None and not require:
        raise InputError(
            '--margin applies to a requirement. Give one, as in --require "new > old".'
        )
    if margin is not None and not (isinstance(margin, Real) and math.isfinite(margin)):
        raise InputError(f"--margin is {margin!r}. Give a difference in score, such as 0.02.")
    if options.get("epsilon") is not None and not has_truth:
        raise InputError("--epsilon needs reference judges. Give --truth with a judge column.")
    return BoardOptions(
        wanted=bool(wanted or baseline is not None or require or control),
        baseline=None if baseline is None else str(baseline),
        require=require,
        margin=float(margin or 0.0),
        control=tuple(dict.fromkeys(control)),
        epsilon=check_epsilon(options.get("epsilon")),
        **common,
    )


def _several(given: str | Sequence[str] | None) -> tuple[str, ...]:
    if given is None:
        return ()
    return (given,) if isinstance(given, str) else tuple(map(str, given))
