"""The page that a judge should see now.

Templates get only what the page shows: no ids, repeat numbers or part numbers.
"""

import sqlite3
from dataclasses import dataclass
from string import ascii_uppercase
from typing import Any

from fastapi.responses import HTMLResponse

from rejudge._studies import work
from rejudge._studies.study import CodingStudy, RankingStudy, Study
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
        title=study.title,
        kind=study.kind,
        instructions=study.instructions,
        consent=study.consent if consent else "",
        consent_version=study.consent_version(),
        first=first,
        **values,
    )


def current_page(connection: sqlite3.Connection, study: Study, token: str) -> HTMLResponse:
    judge = work.require_judge(connection, token)
    task = work.next_task(connection, judge)
    code = work.return_code(token) if isinstance(study, RankingStudy) else ""
    if task is None:
        waiting = work.count_unanswered(connection, judge)
        return render("waiting.html" if waiting else "done.html", title=study.title, count=waiting)
    progress = work.part_progress(connection, task)
    consent = work.needs_consent(connection, study, judge)
    if consent or not progress.started:
        return holding_page(
            study,
            first=task["part"] == 1,
            consent=consent,
            return_code=code,
            action=f"{token}/begin",
            fields={"task": task["token"]},
        )
    work.mark_opened(connection, task)
    values: dict[str, Any] = {
        "title": study.title,
        "instructions": study.instructions,
        "token": token,
        "return_code": code,
        "task": task["token"],
        "progress": progress,
    }
    if isinstance(study, RankingStudy):
        question = study.questions[task["subject"]]
        items = work.shown_items(connection, task)
        values |= {"prompt": question.prompt, "top": question.top, "bottom": question.bottom}
        return render("ranking.html", items=items, **values)
    codings = {_letter(n): codes for n, codes in enumerate(work.reviewed_codings(connection, task))}
    return render(
        "coding.html",
        document=study.documents[task["subject"]],
        codings=codings,
        reviewed=_compare(study, codings),
        **values,
    )


def _letter(index: int) -> str:
    lap, letter = divmod(index, len(ascii_uppercase))
    return ascii_uppercase[letter] * (lap + 1)


def _compare(study: CodingStudy, codings: dict[str, set[str]]) -> list[ReviewedCode]:
    """Differences first."""
    reviewed = []
    for code in set().union(*codings.values()):
        chosen_by = tuple(analyst for analyst, codes in codings.items() if code in codes)
        agreed = len(chosen_by) == len(codings)
        reviewed.append(ReviewedCode(code, study.codebook[code], chosen_by, agreed))
    return sorted(reviewed, key=lambda code: (code.agreed, code.code))
