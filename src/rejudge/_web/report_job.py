"""The process that computes the owner's report: `python -m ... KIND DATABASE [TRUTH]`."""

import json
import os
import sys
from datetime import UTC, datetime

from rejudge._runtime.errors import InputError


def report(kind: str, database: str, truth: str | None = None) -> dict[str, str]:
    """The report's `html`, empty if there can be none yet, and a `message` to show above it."""
    message = f"From the answers up to {datetime.now(UTC):%Y-%m-%d %H:%M:%S} UTC."
    if truth:
        try:
            return {"html": _html(kind, database, truth), "message": message}
        except InputError as error:
            # Early on, the truth may cover none of what has been answered.
            message += f" The truth was not used. {error}"
    try:
        return {"html": _html(kind, database, None), "message": message}
    except InputError as error:
        return {"html": "", "message": f"There is no report yet. {error}"}


def _html(kind: str, database: str, truth: str | None) -> str:
    if kind == "rankings":
        from rejudge._api.rank import rank

        return str(rank(database, truth=truth, quiet=True).report())
    from rejudge._api.code import code

    return str(code(database, truth=truth, quiet=True).report())


if __name__ == "__main__":
    if sys.platform != "win32":
        os.nice(10)  # judges come first
    json.dump(report(*sys.argv[1:]), sys.stdout)
