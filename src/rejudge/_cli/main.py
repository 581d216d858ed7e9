"""The `rejudge` program."""

import atexit
import gc
import io
import sys
from importlib import import_module
from typing import Annotated

import typer

from rejudge._cli.shared import say
from rejudge._runtime.errors import InputError
from rejudge._version import VERSION

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

_OBJECTS_BETWEEN_COLLECTIONS = 100_000

_COMMANDS = (
    "rank",
    "code",
    "rate",
    "search",
    "plan",
    "next",
    "design",
    "collect",
    "ask",
    "convert",
    "simulate",
)

for _name in _COMMANDS:
    app.command(_name)(getattr(import_module(f"rejudge._cli.{_name}"), _name))


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"rejudge {VERSION}")
        raise typer.Exit


@app.callback()
def _rejudge(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version)
    ] = False,
) -> None:
    """The best answer, whom to trust and what to pay for next, from several judges' work."""


def main() -> None:
    """Run a command. Bad input ends with one message and status 2."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # The libraries leave a million objects that live to the end. Searching those for cycles, as
    # they load and again at the exit, would take a quarter of a short run.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    try:
        app(prog_name="rejudge")
    except InputError as error:
        say(f"Error: {error}")
        sys.exit(2)
