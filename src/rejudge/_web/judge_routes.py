"""Everything that a judge's browser can ask for."""

import gzip
import hashlib
import json

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse

from rejudge._studies import answers, work
from rejudge._studies.database import Database, new_token
from rejudge._studies.study import CodingStudy, RankingStudy, Study
from rejudge._web.judge_pages import current_page, holding_page
from rejudge._web.web import Body, check_token, parse

_COOKIE = "own-device"
_COOKIE_SECONDS = 180 * 24 * 3600


def judge_routes(study: Study, database: Database) -> APIRouter:
    """A judge's personal link."""
    router = APIRouter(prefix="/judge/{token}")

    @router.get("")
    def page(token: str) -> Response:
        with database.transaction() as connection:
            return current_page(connection, study, token)

    @router.post("/begin")
    def begin(token: str, body: Body) -> Response:
        message = parse(answers.Beginning, body)
        with database.transaction() as connection:
            judge = work.require_judge(connection, token)
            work.record_consent(connection, study, judge, message.consent)
            work.begin_part(connection, judge, message.task)
        return JSONResponse({})

    @router.post("/answer")
    def answer(token: str, body: Body) -> Response:
        with database.transaction() as connection:
            judge = work.require_judge(connection, token)
            if isinstance(study, RankingStudy):
                answers.save_ranking(connection, study, judge, parse(answers.RankingAnswer, body))
            else:
                answers.save_coding(connection, study, judge, parse(answers.CodingAnswer, body))
        return JSONResponse({})  # only now, after the commit

    return router


def joining_routes(study: RankingStudy, database: Database, join_token: str) -> APIRouter:
    """The link that all judges of a ranking study share. Nothing is stored until one starts."""
    router = APIRouter(prefix="/join/{token}")

    @router.get("")
    def welcome(token: str, request: Request) -> Response:
        check_token(token, join_token)
        personal = request.cookies.get(_COOKIE, "")
        with database.transaction() as connection:
            is_known = work.find_judge(connection, personal) is not None
        return holding_page(
            study,
            first=True,
            consent=True,
            action=f"{token}/start",
            fields={"ticket": new_token()},
            returning=f"{token}/return",
            may_remember=not personal,
            resume=f"../judge/{personal}" if is_known else "",
        )

    @router.post("/start")
    def start(token: str, body: Body, request: Request) -> Response:
        check_token(token, join_token)
        message = parse(answers.Joining, body)
        with database.transaction() as connection:
            personal = work.join(connection, study, message.ticket, message.consent)
        response = JSONResponse({"next": f"../judge/{personal}"})
        # A browser is no proof of who sits at it, unless its judge says that nobody else does and
        # nobody else has started there. With no path, the browser keeps the cookie to this
        # study's link, wherever a proxy put it.
        is_own = message.remember and request.cookies.get(_COOKIE, personal) == personal
        if not is_own and _COOKIE not in request.cookies:
            return response
        response.set_cookie(
            _COOKIE,
            personal if is_own else "shared",
            max_age=_COOKIE_SECONDS,
            path=None,
            httponly=True,
            secure=request.url.scheme == "https" or study.url.startswith("https:"),
        )
        return response

    @router.post("/return")
    def come_back(token: str, body: Body) -> Response:
        check_token(token, join_token)
        message = parse(answers.Returning, body)
        with database.transaction() as connection:
            personal = work.token_for_code(connection, message.code)
        return JSONResponse({"next": f"../judge/{personal}"})

    return router


def codebook_routes(study: CodingStudy, database: Database) -> APIRouter:
    """The codebook, which a browser downloads once and then searches by itself."""
    router = APIRouter(prefix="/judge/{token}")
    plain = json.dumps(list(study.codebook.items())).encode()
    packed = gzip.compress(plain)
    headers = {
        "ETag": f'W/"{hashlib.sha256(plain).hexdigest()[:32]}"',
        "Cache-Control": "private, no-cache",
        "Vary": "Accept-Encoding",
    }

    @router.get("/codebook")
    def codebook(token: str, request: Request) -> Response:
        with database.transaction() as connection:
            work.require_judge(connection, token)
        if request.headers.get("if-none-match") == headers["ETag"]:
            return Response(status_code=304, headers=headers)
        if "gzip" in request.headers.get("accept-encoding", ""):
            return Response(
                packed, 200, {**headers, "Content-Encoding": "gzip"}, "application/json"
            )
        return Response(plain, 200, headers, "application/json")

    return router
