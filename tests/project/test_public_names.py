"""The public interface is small, and the same in Python and on the command line."""

import inspect
import pkgutil
import subprocess
import sys
from typing import get_args

import pytest
from typer.main import get_command

import rejudge
from rejudge._cli.main import app

COMMANDS = get_command(app).commands
# --json only changes what is printed, and --scheduler is `client` in Python.
FOR_THE_TERMINAL = {"json", "scheduler"}


def test_every_module_is_private():
    assert [
        found.name for found in pkgutil.iter_modules(rejudge.__path__) if found.name[0] != "_"
    ] == []


@pytest.mark.parametrize("verb", COMMANDS)
def test_every_flag_is_a_keyword_of_the_function_of_the_same_name(verb):
    parameters = inspect.signature(getattr(rejudge, verb)).parameters
    keywords = {name.rstrip("_") for name in parameters}
    for parameter in parameters.values():
        if parameter.kind == parameter.VAR_KEYWORD:
            keywords |= get_args(parameter.annotation)[0].__optional_keys__
    options = (option for option in COMMANDS[verb].params if option.param_type_name == "option")
    flags = {option.opts[0].removeprefix("--").replace("-", "_") for option in options}
    assert flags - keywords <= FOR_THE_TERMINAL


def test_help_loads_no_numerical_library():
    program = "import sys, rejudge._cli.main; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout
    assert "typer" in loaded.split()
    assert not {"numpy", "polars", "numba", "scipy", "altair", "fastapi"} & set(loaded.split())
