"""The web application, put together."""

import logging
import sqlite3
from urllib.parse import quote

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse, RedirectResponse
from starlette.exceptions import HTTPException

from rejudge._studies import refusals
from rejudge._studies.database import Database
from rejudge._studies.install import StudyTokens
from rejudge._studies.study import Study
from rejudge._web.judge_routes import codebook_routes, joining_routes, judge_routes
from rejudge._web.owner_routes import owner_routes
from rejudge._web.web import LastingFiles, RequestError, SafeHeaders, render, static_folder

# The status for each refusal, and the sentence unless it brings its own.
_REFUSALS: dict[type[Exception], tuple[int, str]] = {
    refusals.InvalidAnswerError: (400, ""),
    refusals.ClosedError: (403, ""),
    refusals.UnknownJudgeError: (404, "This link is not valid. Check that you copied all of it."),
    refusals.OutdatedError: (409, "This page is out of date. Reload it to carry on."),
    refusals.AlreadyAnsweredError: (
        409,
        "You had already sent an answer here, and that one stands. Reload to carry on.",
    ),
}


def build_app(study: Study, database: Database, tokens: StudyTokens) -> FastAPI:
    """The server for a study that has been installed in its database."""
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    app.add_middleware(SafeHeaders)
    for error in (refusals.RefusalError, RequestError, HTTPException, sqlite3.DatabaseError):
        app.add_exception_handler(error, _explain)
    app.include_router(judge_routes(study, database))
    if not study.assignments:
        app.include_router(joining_routes(study, database, tokens.join))
    if study.codebook:
        app.include_router(codebook_routes(study, database))
    app.include_router(owner_routes(study, database, tokens))
    for page in ("join", "judge", "owner"):
        app.get(f"/{page}/{{token}}/")(_without_slash)
    app.mount(f"/{static_folder()}", LastingFiles(packages=[("rejudge._web", "static")]))
    return app


async def _without_slash(token: str) -> Response:
    """The address is relative, since a proxy may have put a path before it."""
    return RedirectResponse(f"../{quote(token, safe='')}")


async def _explain(request: Request, error: Exception) -> Response:
    """A page for a person who followed a link, and JSON for a page's script."""
    if isinstance(error, refusals.RefusalError):
        status, message = _REFUSALS[type(error)]
    elif isinstance(error, RequestError):
        status, message = error.status, ""
    elif isinstance(error, HTTPException):
        status, message = error.status_code, "To take part, open the link that you were given."
    else:
        logging.getLogger(__name__).error("The database failed: %s", error)
        status, message = 503, "The server cannot store anything just now."
    message = message or str(error)
    if request.method != "GET":
        return JSONResponse({"message": message}, status)
    root = "../" * (request.url.path.count("/") - 1) or "./"
    values = {"message": message, "is_closed": isinstance(error, refusals.ClosedError)}
    return render("problem.html", status=status, root=root, title="rejudge", **values)
