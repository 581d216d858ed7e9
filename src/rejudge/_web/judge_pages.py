"""The page that a judge should see now.

Templates get only what the page shows: no ids, repeat numbers or part numbers. A task's template,
script and style are named after its kind of study.
"""

import sqlite3
from dataclasses import dataclass
from typing import Any

from fastapi.responses import HTMLResponse

from rejudge._studies import people, tasks
from rejudge._studies.study import Study, letter
from rejudge._web.web import render


@dataclass(frozen=True)
class ReviewedCode:
    """A code that some analyst chose. Analysts go by letters, so that names sway no reviewer."""

    code: str
    description: str
    chosen_by: tuple[str, ...]
    agreed: bool


def holding_page(study: Study, *, first: bool, consent: bool, **values: Any) -> HTMLResponse:
    """The instructions, before each part and whenever consent is wanted."""
    return render(
        "holding.html",
        **_about(study),
        consent=study.settings.consent if consent else "",
        consent_version=study.consent_version(),
        first=first,
        tip=study.tip(),
        **values,
    )


def current_page(connection: sqlite3.Connection, study: Study, token: str) -> HTMLResponse:
    judge = people.require_judge(connection, token)
    task = tasks.next_task(connection, judge)
    if task is None:
        waiting = tasks.count_unanswered(connection, judge)
        return render("waiting.html" if waiting else "done.html", **_about(study), count=waiting)
    code = "" if study.assignments else people.return_code(token)
    whose: dict[str, Any] = {"return_code": code, "judge_name": judge}
    progress = tasks.part_progress(connection, task)
    consent = people.needs_consent(connection, study, judge)
    # Someone who is dealt their first task after joining has just read the instructions.
    is_briefed = progress.started or (bool(code) and task["part"] == 1)
    if consent or not is_briefed:
        return holding_page(
            study,
            first=task["part"] == 1,
            consent=consent,
            **whose,
            action=f"{token}/begin",
            fields={"task": task["token"]},
        )
    tasks.mark_opened(connection, task)
    reviewed = tasks.reviewed_answers(connection, study, task)
    codings = {letter(n): codes for n, codes in enumerate(reviewed)}
    return render(
        f"{study.kind}.html",
        **_about(study),
        token=token,
        task=task["token"],
        **whose,
        progress=progress,
        is_open_ended=people.is_adaptive_for_people(connection, study),
        material=tasks.material_of(connection, study, task),
        variables=study.variables,
        codings=codings,
        reviewed=_compare(study, codings),
        letter=letter,
    )


def _about(study: Study) -> dict[str, Any]:
    return {
        "title": study.settings.title,
        "instructions": study.instructions,
        "kind": study.kind,
        "meaning": study.meaning(),
    }


def _compare(study: Study, codings: dict[str, set[str]]) -> list[ReviewedCode]:
    """Differences first."""
    reviewed = []
    for code in set().union(*codings.values()):
        chosen_by = tuple(analyst for analyst, codes in codings.items() if code in codes)
        agreed = len(chosen_by) == len(codings)
        reviewed.append(ReviewedCode(code, str(study.codebook[code]), chosen_by, agreed))
    return sorted(reviewed, key=lambda code: (code.agreed, code.code))
