"""Running the command line inside the test's process, which saves its start-up time."""

import contextlib
import io
from dataclasses import dataclass
from unittest import mock

from rejudge._cli.main import main


@dataclass
class Outcome:
    status: int
    out: str
    err: str


def run(*arguments):
    out, err = io.StringIO(), io.StringIO()
    with (
        mock.patch("sys.argv", ["rejudge", *map(str, arguments)]),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
    ):
        try:
            main()
            status = 0
        except SystemExit as stopped:
            status = stopped.code or 0
    return Outcome(status, out.getvalue(), err.getvalue())
