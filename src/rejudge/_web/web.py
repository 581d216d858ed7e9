"""What all routes share: templates, request bodies and response headers."""

import asyncio
import hashlib
import secrets
from collections.abc import AsyncIterator
from functools import cache
from importlib.resources import files
from typing import Annotated, Any, TypeVar

from fastapi import Depends, Request, Response
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles
from jinja2 import Environment, PackageLoader, StrictUndefined
from pydantic import BaseModel, ValidationError
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from rejudge._studies.refusals import UnknownJudgeError

MOST_BODY_BYTES = 256 * 1024
_BODY_SECONDS = 30

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; frame-src 'self'; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'"
    ),
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
    "X-Robots-Tag": "noindex",
    "Cross-Origin-Resource-Policy": "same-origin",
}

_Model = TypeVar("_Model", bound=BaseModel)


class RequestError(Exception):
    """A request that cannot be granted, with an HTTP status and a sentence that says why."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class SafeHeaders:
    """Gives every response the strict headers, except those that its route has set."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        await self.app(scope, receive, send_with_headers)


class LastingFiles(StaticFiles):
    """Scripts and styles that a browser keeps, so that a slow network adds little to a task."""

    def file_response(self, *arguments: Any, **options: Any) -> Response:
        response = super().file_response(*arguments, **options)
        response.headers["Cache-Control"] = "max-age=31536000, immutable"
        return response


@cache
def static_folder() -> str:
    """Named for its contents, so that no browser runs old scripts after an upgrade."""
    folder = files("rejudge._web") / "static"
    contents = sorted(file.read_bytes() for file in folder.iterdir())
    return f"static/{hashlib.sha256(b''.join(contents)).hexdigest()[:12]}"


@cache
def _templates() -> Environment:
    return Environment(
        loader=PackageLoader("rejudge._web"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )


def render(template: str, *, status: int = 200, root: str = "../", **values: Any) -> HTMLResponse:
    """Every page is at /KIND/TOKEN and links relatively, so a proxy may add a path before it."""
    page = _templates().get_template(template).render(values, static=root + static_folder())
    return HTMLResponse(page, status)


def check_token(given: str, expected: str) -> None:
    if not secrets.compare_digest(given.encode(), expected.encode()):
        raise UnknownJudgeError


async def _limited(chunks: AsyncIterator[bytes]) -> bytes:
    body = bytearray()
    async for chunk in chunks:
        body += chunk
        if len(body) > MOST_BODY_BYTES:
            raise RequestError(413, "The answer is too large.")
    return bytes(body)


async def _read_body(request: Request) -> bytes:
    """Only JSON is taken, which another site's page cannot send without permission."""
    if request.headers.get("content-type", "").partition(";")[0].strip() != "application/json":
        raise RequestError(415, "The answer must be sent as JSON.")
    try:
        return await asyncio.wait_for(_limited(request.stream()), _BODY_SECONDS)
    except (TimeoutError, ClientDisconnect) as error:
        raise RequestError(408, "The answer did not arrive in full. Send it again.") from error


Body = Annotated[bytes, Depends(_read_body)]


def parse(model: type[_Model], body: bytes | dict[str, Any]) -> _Model:
    try:
        if isinstance(body, bytes):
            return model.model_validate_json(body)
        return model.model_validate(body)
    except ValidationError as error:
        raise RequestError(400, "The answer is not in the form that this page sends.") from error
