"""The options and the printing that commands share."""

import inspect
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rejudge._cli.reading import reading_options
from rejudge._runtime.errors import InputError
from rejudge._runtime.text import printable, printable_lines

if TYPE_CHECKING:
    from rejudge._api.result import Result

Files = Annotated[
    list[Path],
    typer.Argument(metavar="FILE", help="The judgments; - is standard input.", readable=False),
]
TruthFile = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="The right answers, for some or all.", readable=False),
]
Opinion = Annotated[
    bool,
    typer.Option("--opinion", help="There is no truth beyond the judges, as in a vote or survey."),
]

Learn = Annotated[
    bool, typer.Option("--learn", help="Fit to the truth too; scores are cross-validated.")
]

_output = partial(typer.Option, rich_help_panel="Output")
_running = partial(typer.Option, rich_help_panel="Running")


def _run(
    verb: Callable[..., "Result"],
    *,
    out: Annotated[
        Path | None, _output(metavar="DIR|FILE.xlsx", help="Write every table here.")
    ] = None,
    report: Annotated[
        Path | None, _output(metavar="FILE.html", help="Write a report that opens offline.")
    ] = None,
    overwrite: Annotated[
        bool, _output("--overwrite", help="Also replace files that are not as rejudge wrote them.")
    ] = False,
    json: Annotated[bool, _output("--json", help="Print the whole result as JSON.")] = False,
    quiet: Annotated[
        bool, _output("--quiet", help="Print no progress or notes; warnings still show.")
    ] = False,
    level: Annotated[float, _running(help="The level of every interval.")] = 0.95,
    seed: Annotated[int, _running(help="The same seed gives the same result.")] = 0,
    scheduler: Annotated[
        str | None, _running(metavar="ADDRESS", help="Send independent work to a Dask scheduler.")
    ] = None,
) -> None:
    with _client(scheduler) as client:
        result = verb(
            out=out,
            report=report,
            overwrite=overwrite,
            quiet=quiet,
            level=level,
            seed=seed,
            client=client,
        )
        show(result, as_json=json, quiet=quiet)
    if not quiet:
        for path in filter(None, (out, report)):
            say(f"Wrote {path}")
    if not result.passed:
        raise typer.Exit(3)


def analysis_command(
    command: Callable[..., "Result"], *, without: tuple[str, ...] = ()
) -> Callable[..., None]:
    """Give a command the shared options, which it receives as `**shared`, and print its result.

    `without` names shared options that have no meaning for it; "reading" stands for that group.
    """
    own = _options(command)
    running = {name: option for name, option in _options(_run).items() if name != "verb"}
    reading = {} if "reading" in without else _options(reading_options)

    def run(**given: Any) -> None:
        arguments = {name: given.pop(name) for name in own}
        read_as = reading_options(**{name: given.pop(name) for name in reading}) if reading else {}
        _run(partial(command, **arguments, **read_as), **given)

    options = [option for name, option in (own | running | reading).items() if name not in without]
    run.__signature__ = inspect.Signature(options)  # type: ignore[attr-defined]
    run.__annotations__ = {option.name: option.annotation for option in options}
    run.__name__, run.__doc__ = command.__name__, command.__doc__
    return run


def count_or_file(text: str) -> int | Path:
    """An option that takes either. A file whose name is a number can be given as ./12."""
    try:
        return int(text)
    except ValueError:
        return Path(text)


def say(message: str) -> None:
    """Print on standard error, with any escapes in users' text spelled out."""
    print(printable_lines(message), file=sys.stderr)


def _options(function: Callable[..., object]) -> dict[str, inspect.Parameter]:
    return {
        name: option.replace(kind=option.KEYWORD_ONLY)
        for name, option in inspect.signature(function).parameters.items()
        if option.kind != option.VAR_KEYWORD
    }


def show(result: "Result", *, as_json: bool, quiet: bool) -> None:
    """Print a result, with its notes and warnings on standard error."""
    from rejudge._io.write.record import json_pieces
    from rejudge._report.terminal import print_page

    # Whatever can fail is computed first, so that an error comes alone.
    record = result._record()
    tables = dict(result.tables) if as_json else {}
    for note in () if quiet else result.notes:
        say(printable(note))
    with _printing():
        if as_json:
            sys.stdout.writelines(json_pieces(record, tables))
        else:
            print_page(result._page)
    if result.warnings and not as_json and sys.stdout.isatty():
        say("")
    for warning in result.warnings:
        say(f"Warning: {printable(warning)}")


@contextmanager
def _printing() -> Iterator[None]:
    from rejudge._io.write.files import write_failure

    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        # Python flushes once more as it exits, and would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise write_failure("standard output", error) from None


@contextmanager
def _client(address: str | None) -> Iterator[Any]:
    if address is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask: pip install 'rejudge[cluster]'.") from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError, TypeError):
        raise InputError(
            f"No Dask scheduler answers at {address}. Start one with `dask scheduler`, and give"
            " the address that it prints, such as tcp://127.0.0.1:8786."
        ) from None
    with client:
        yield client
