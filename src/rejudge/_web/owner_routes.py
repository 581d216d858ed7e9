"""The owner's private page: progress, links and the current report."""

import sqlite3
from dataclasses import asdict

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse, JSONResponse

from rejudge._studies.database import Database
from rejudge._studies.install import Tokens
from rejudge._studies.study import RankingStudy, Study
from rejudge._studies.work import AWAITS_CODINGS, RefusalError
from rejudge._web.live_report import LiveReport
from rejudge._web.web import check_token, render

# The report styles itself inline, and needs nothing else.
_REPORT_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'self'"
)


def judge_progress(database: Database) -> list[sqlite3.Row]:
    """A row for each judge, with their token and counts of their tasks."""
    with database.transaction() as connection:
        return connection.execute(
            f"""
            SELECT judge, judges.token AS token, count(*) AS total, count(answered_at) AS done,
                sum(answered_at IS NULL AND {AWAITS_CODINGS}) AS waiting,
                total(seconds) / 60 AS minutes, max(answered_at) AS latest
            FROM judges JOIN tasks USING (judge) GROUP BY judge ORDER BY judges.rowid
            """
        ).fetchall()


def _count_answers(database: Database) -> int:
    with database.transaction() as connection:
        return int(connection.execute("SELECT count(answered_at) FROM tasks").fetchone()[0])


def owner_routes(study: Study, database: Database, tokens: Tokens, report: LiveReport) -> APIRouter:
    router = APIRouter(prefix="/owner/{token}")

    @router.get("")
    def page(token: str, request: Request) -> Response:
        check_token(token, tokens.owner)
        base = study.url or str(request.base_url).rstrip("/")
        judges = judge_progress(database)
        return render(
            "owner.html",
            title=study.title,
            token=token,
            base=base,
            shared=f"{base}/join/{tokens.join}" if isinstance(study, RankingStudy) else "",
            judges=judges,
            finished=sum(judge["done"] == judge["total"] for judge in judges),
        )

    @router.post("/refresh")
    async def refresh(token: str) -> Response:
        check_token(token, tokens.owner)
        report.refresh(await run_in_threadpool(_count_answers, database))
        return JSONResponse(asdict(report.status()))

    @router.get("/status")
    async def status(token: str) -> Response:
        check_token(token, tokens.owner)
        return JSONResponse(asdict(report.status()))

    @router.get("/report")
    async def latest_report(token: str) -> Response:
        check_token(token, tokens.owner)
        if not report.html:
            raise RefusalError(404, "There is no report yet. Open the owner's page to make one.")
        return HTMLResponse(report.html, headers={"Content-Security-Policy": _REPORT_POLICY})

    return router
