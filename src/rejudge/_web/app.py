"""The web application, put together."""

import logging
import sqlite3

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from rejudge._studies.database import Database
from rejudge._studies.install import Tokens
from rejudge._studies.study import RankingStudy, Study
from rejudge._studies.work import RefusalError
from rejudge._web.judge_routes import codebook_routes, joining_routes, judge_routes
from rejudge._web.live_report import LiveReport
from rejudge._web.owner_routes import owner_routes
from rejudge._web.web import LastingFiles, SafeHeaders, render, static_folder


def build_app(study: Study, database: Database, tokens: Tokens) -> FastAPI:
    """The server for a study that has been installed in its database."""
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    app.add_middleware(SafeHeaders)
    for error in (RefusalError, HTTPException, sqlite3.DatabaseError):
        app.add_exception_handler(error, _explain)
    app.include_router(judge_routes(study, database))
    if isinstance(study, RankingStudy):
        app.include_router(joining_routes(study, database, tokens.join))
    else:
        app.include_router(codebook_routes(study, database))
    app.include_router(owner_routes(study, database, tokens, LiveReport(study, database.path)))
    app.mount(f"/{static_folder()}", LastingFiles(packages=[("rejudge._web", "static")]))
    return app


async def _explain(request: Request, error: Exception) -> Response:
    """A page for a person who followed a link, and JSON for a page's script."""
    if isinstance(error, RefusalError):
        status, message = error.status, str(error)
    elif isinstance(error, HTTPException):
        status, message = error.status_code, "To take part, open the link that you were given."
    else:
        logging.getLogger(__name__).error("The database failed: %s", error)
        status, message = 503, "The server cannot store anything just now."
    if request.method != "GET":
        return JSONResponse({"message": message}, status)
    root = "../" * (request.url.path.count("/") - 1) or "./"
    return render("problem.html", status=status, title="rejudge", message=message, root=root)
