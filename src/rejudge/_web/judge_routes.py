"""Everything that a judge's browser can ask for."""

import gzip
import hashlib
import json
from typing import Annotated

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ConfigDict, Field

from rejudge._studies import people, tasks
from rejudge._studies.adaptive import Dealer
from rejudge._studies.database import Database, new_token
from rejudge._studies.refusals import OutdatedError
from rejudge._studies.study import Study
from rejudge._web.judge_pages import current_page, holding_page
from rejudge._web.web import Body, check_token, parse

_COOKIE = "own-device"
_COOKIE_SECONDS = 180 * 24 * 3600

_Token = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{22}$")]


class _Posted(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False)


class _Joining(_Posted):
    ticket: _Token
    consent: str = ""
    remember: bool = False


class _Returning(_Posted):
    code: str


class _Beginning(_Posted):
    task: _Token
    consent: str = ""


class _Answering(_Posted, extra="allow"):
    """Its other fields are the answer, whose form depends on the kind of study."""

    task: _Token
    seconds: float = Field(ge=0)


def judge_routes(study: Study, database: Database) -> APIRouter:
    """A judge's personal link."""
    router = APIRouter(prefix="/judge/{token}")
    with database.transaction() as connection:
        is_adaptive = people.is_adaptive_for_people(connection, study)
    dealer = Dealer(database, study) if is_adaptive else None

    @router.get("")
    def page(token: str) -> Response:
        if dealer is not None:
            with database.transaction() as connection:
                judge = people.require_judge(connection, token)
                is_idle = tasks.next_task(connection, judge) is None
            if is_idle:
                dealer.deal(judge)
        with database.transaction() as connection:
            return current_page(connection, study, token)

    @router.post("/begin")
    def begin(token: str, body: Body) -> Response:
        message = parse(_Beginning, body)
        with database.transaction() as connection:
            judge = people.require_judge(connection, token)
            people.record_consent(connection, study, judge, message.consent)
            tasks.begin_part(connection, judge, message.task)
        return JSONResponse({})

    @router.post("/answer")
    def answer(token: str, body: Body) -> Response:
        with database.transaction() as connection:
            judge = people.require_judge(connection, token)
            message = parse(_Answering, body)
            given = parse(study.answer_type, message.model_extra or {})
            if people.needs_consent(connection, study, judge):
                raise OutdatedError
            tasks.save_answer(connection, study, judge, message.task, given, message.seconds)
        return JSONResponse({})  # only now, after the commit

    return router


def joining_routes(study: Study, database: Database, join_token: str) -> APIRouter:
    """The shared link of a study without assignments. Nothing is stored until someone starts."""
    router = APIRouter(prefix="/join/{token}")

    @router.get("")
    def welcome(token: str, request: Request) -> Response:
        check_token(token, join_token)
        personal = request.cookies.get(_COOKIE, "")
        with database.transaction() as connection:
            is_known = people.is_person(connection, personal)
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
        message = parse(_Joining, body)
        with database.transaction() as connection:
            personal = people.join(connection, study, message.ticket, message.consent)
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
            secure=request.url.scheme == "https" or study.settings.url.startswith("https:"),
        )
        return response

    @router.post("/return")
    def come_back(token: str, body: Body) -> Response:
        check_token(token, join_token)
        message = parse(_Returning, body)
        with database.transaction() as connection:
            personal = people.token_for_code(connection, message.code)
        return JSONResponse({"next": f"../judge/{personal}"})

    return router


def codebook_routes(study: Study, database: Database) -> APIRouter:
    """The codebook, which a browser downloads once and then searches by itself."""
    router = APIRouter(prefix="/judge/{token}")
    plain = json.dumps([(code, str(entry)) for code, entry in study.codebook.items()]).encode()
    packed = gzip.compress(plain)
    headers = {
        "ETag": f'W/"{hashlib.sha256(plain).hexdigest()[:32]}"',
        "Cache-Control": "private, no-cache",
        "Vary": "Accept-Encoding",
    }

    @router.get("/codebook")
    def codebook(token: str, request: Request) -> Response:
        with database.transaction() as connection:
            people.require_judge(connection, token)
        if request.headers.get("if-none-match") == headers["ETag"]:
            return Response(status_code=304, headers=headers)
        if "gzip" in request.headers.get("accept-encoding", ""):
            return Response(
                packed, 200, {**headers, "Content-Encoding": "gzip"}, "application/json"
            )
        return Response(plain, 200, headers, "application/json")

    return router
