"""The owner's private page: progress, links, the answers and the current report."""

from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse, JSONResponse

from rejudge._io.study_answers import read_study_database
from rejudge._io.write.files import write_table
from rejudge._runtime.errors import InputError
from rejudge._studies.database import Database
from rejudge._studies.install import StudyTokens
from rejudge._studies.overview import overview
from rejudge._studies.people import stored_sample
from rejudge._studies.study import Study
from rejudge._studies.tables import without_options
from rejudge._web.live_report import LiveReport
from rejudge._web.web import RequestError, check_token, render

# The report styles itself inline, and needs nothing else.
_REPORT_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'self'"
)


def _count_answers(database: Database) -> int:
    with database.transaction() as connection:
        return int(connection.execute("SELECT count(answered_at) FROM tasks").fetchone()[0])


def _saved_as(name: str) -> dict[str, str]:
    return {"Content-Disposition": f'attachment; filename="{name}"'}


def _csv(frame: pl.DataFrame, name: str) -> Response:
    with TemporaryDirectory() as folder:
        write_table(frame, path := Path(folder, name))
        return Response(path.read_bytes(), headers=_saved_as(name), media_type="text/csv")


def owner_routes(study: Study, database: Database, tokens: StudyTokens) -> APIRouter:
    router = APIRouter(prefix="/owner/{token}")
    with database.transaction() as connection:
        is_verified = bool(stored_sample(connection) and study.settings.models)
    truth = database.path if is_verified else study.settings.truth
    report = LiveReport(study.verb, database.path, truth)

    @router.get("")
    def page(token: str, request: Request) -> Response:
        check_token(token, tokens.owner)
        base = study.settings.url or str(request.base_url).rstrip("/")
        with database.transaction() as connection:
            progress = overview(connection, study)
        return render(
            "owner.html",
            title=study.settings.title,
            token=token,
            base=base,
            shared="" if study.assignments else f"{base}/join/{tokens.join}",
            is_verified=is_verified,
            overview=progress,
        )

    @router.get("/answers.csv")
    def answers(token: str) -> Response:
        check_token(token, tokens.owner)
        return _csv(read_study_database(database.path).frame, "answers.csv")

    @router.get("/verified.csv")
    def verified(token: str) -> Response:
        check_token(token, tokens.owner)
        try:
            return _csv(read_study_database(database.path).as_truth().frame, "verified.csv")
        except InputError as error:
            raise RequestError(404, without_options(str(error))) from error

    @router.post("/refresh")
    async def refresh(token: str) -> Response:
        check_token(token, tokens.owner)
        report.refresh(await run_in_threadpool(_count_answers, database))
        return JSONResponse(asdict(report.status()))

    @router.get("/status")
    async def status(token: str) -> Response:
        check_token(token, tokens.owner)
        return JSONResponse(asdict(report.status()))

    def latest_report(token: str, headers: dict[str, str]) -> Response:
        check_token(token, tokens.owner)
        if not report.html:
            raise RequestError(404, "There is no report yet. Open the owner's page to make one.")
        return HTMLResponse(
            report.html, 200, {"Content-Security-Policy": _REPORT_POLICY, **headers}
        )

    @router.get("/report")
    async def shown_report(token: str) -> Response:
        return latest_report(token, {})

    @router.get("/report.html")
    async def saved_report(token: str) -> Response:
        return latest_report(token, _saved_as("report.html"))

    return router
