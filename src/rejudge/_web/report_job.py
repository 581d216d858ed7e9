"""The process that computes the owner's report: `python -m ... VERB DATABASE [TRUTH]`."""

import json
import os
import sys
from datetime import UTC, datetime
from importlib import import_module

from rejudge._runtime.errors import InputError
from rejudge._studies.tables import without_options


def report(verb: str, database: str, truth: str | None = None) -> dict[str, str]:
    """The report's `html`, empty if there can be none yet, and a `message` to show above it."""
    analyse = getattr(import_module(f"rejudge._api.{verb}"), verb)
    message = f"From the answers up to {datetime.now(UTC):%Y-%m-%d %H:%M:%S} UTC."
    if truth:
        try:
            return {"html": analyse(database, truth=truth, quiet=True).report(), "message": message}
        except InputError as error:
            # Early on, the truth may cover none of what has been answered.
            message += f" The truth was not used. {without_options(str(error))}"
    try:
        return {"html": analyse(database, quiet=True).report(), "message": message}
    except InputError as error:
        return {"html": "", "message": f"There is no report yet. {without_options(str(error))}"}


if __name__ == "__main__":
    if sys.platform != "win32":
        os.nice(10)  # judges come first
    json.dump(report(*sys.argv[1:]), sys.stdout)
