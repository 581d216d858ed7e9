"""`rejudge ask`."""

from typing import Annotated

import typer

from rejudge._cli.shared import say, show
from rejudge._cli.study import DatabaseFile, StudyFile, stopping_in_order
from rejudge._runtime.text import printable, printable_lines


def ask(
    study: StudyFile,
    db: DatabaseFile = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show a prompt, the calls and the likely cost.")
    ] = False,
    max_cost: Annotated[
        float | None,
        typer.Option(metavar="X", help="The most that the study may cost, over all runs."),
    ] = None,
    retry_failed: Annotated[
        bool, typer.Option("--retry-failed", help="Ask again where a model gave no valid answer.")
    ] = False,
    json: Annotated[bool, typer.Option("--json", help="Print the whole result as JSON.")] = False,
    quiet: Annotated[bool, typer.Option("--quiet", help="Show no progress.")] = False,
) -> None:
    """Put a study to language models. The same command carries on after a stop."""
    from rejudge._api.ask import ask

    try:
        with stopping_in_order():
            result = ask(
                study,
                db=db,
                dry_run=dry_run,
                max_cost=max_cost,
                retry_failed=retry_failed,
                quiet=quiet,
            )
    except KeyboardInterrupt:
        say("Stopped. The answers so far are stored, and the same command carries on.")
        raise typer.Exit(130) from None
    if dry_run and not json:
        for judge, system, user, _ in result.tables["prompts"].head(1).rows():
            print(f"--- The first prompt for {printable(judge)}: system message ---")
            print(printable_lines(f"{system}\n--- User message ---\n{user}\n--- End ---\n"))
    show(result, as_json=json, quiet=quiet)
