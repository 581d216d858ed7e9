"""What every verb does before and after its analysis."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Generic, Self, TypeVar, cast

import numpy as np

from rejudge._api.result import Result
from rejudge._data.analysis import Analysis
from rejudge._data.origin import Origin
from rejudge._io.request import ReadOptions
from rejudge._io.write.files import check_places
from rejudge._io.write.outputs import Output, report_place, results_place
from rejudge._report.page import Page
from rejudge._runtime.errors import InputError, quoted
from rejudge._runtime.tasks import running_on


class Options(ReadOptions, total=False):
    """The options that every verb shares, besides `seed` and `level`."""

    out: str | PathLike[str] | None
    report: str | PathLike[str] | None
    overwrite: bool
    quiet: bool
    client: Any


Returned = TypeVar("Returned", bound=Result)


class Run(Generic[Returned]):
    """One call of a verb. Inside its block, work goes to the client and shows its progress."""

    def __init__(
        self, returns: type[Returned], options: Options, *, seed: int, level: float | None
    ) -> None:
        command = returns._command
        for name in sorted(options.keys() - Options.__optional_keys__):
            raise TypeError(f"{command}() got an unexpected keyword argument {name!r}")
        if not isinstance(seed, int | np.integer) or seed < 0:
            raise InputError(f"--seed is {seed!r}. Give a whole number of 0 or more.")
        if level is not None and not (isinstance(level, float | np.floating) and 0 < level < 1):
            raise InputError(f"--level is {level!r}. Give a share between 0 and 1, such as 0.95.")
        self._returns = returns
        self._settings = {"seed": int(seed)} | ({} if level is None else {"level": float(level)})
        self._options = options
        self._out, self._report = _path(options.get("out")), _path(options.get("report"))
        self._overwrite = bool(options.get("overwrite"))
        places = [] if self._out is None else [results_place(self._out, command)]
        places += [] if self._report is None else [report_place(self._report)]
        check_places(places, overwrite=self._overwrite)
        reading = {
            key: value for key, value in options.items() if key in ReadOptions.__annotations__
        }
        self.reading = cast(ReadOptions, reading)
        self._stack = ExitStack()

    def __enter__(self) -> Self:
        quiet = self._options.get("quiet", False)
        self._stack.enter_context(running_on(self._options.get("client"), quiet=quiet))
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def finish(
        self,
        analysis: Analysis,
        page: Callable[[Analysis], Page],
        *origins: Origin,
        also: Sequence[Output] = (),
    ) -> Returned:
        """Wrap the analysis, and write the files that were asked for, and `also` these."""
        given = {key: value for key, value in self.reading.items() if value}
        settings = {**analysis.settings, **given, **self._settings}
        origin = sum(origins, Origin())
        result = self._returns(replace(analysis, settings=settings), page, origin)
        notes = result._write(self._out, self._report, also, overwrite=self._overwrite)
        return replace(result, _origin=origin + Origin(notes=notes)) if notes else result


def check_count(option: str, value: Any, *, least: int, most: int | None = None) -> int:
    """The option's value as a whole number, or a refusal."""
    whole = isinstance(value, int | np.integer) or (isinstance(value, float) and value.is_integer())
    if not whole or int(value) < least or (most is not None and int(value) > most):
        span = f"of {least} or more" if most is None else f"from {least} to {most:,}"
        raise InputError(f"--{option} is {quoted(value)}. Give a whole number {span}.")
    return int(value)


def _path(name: str | PathLike[str] | None) -> Path | None:
    return None if name is None else Path(name)
