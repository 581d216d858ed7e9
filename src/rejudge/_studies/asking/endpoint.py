"""One call to a model's server, through the `openai` client, and what its reply amounts to."""

import asyncio
import json
import math
import os
import re
import ssl
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from email.utils import parsedate_to_datetime
from enum import Enum, auto
from functools import cache
from typing import Annotated, Any

import openai
from pydantic import BaseModel, Field, ValidationError

from rejudge._runtime.errors import InputError, quoted
from rejudge._studies.asking.prompt import Prompt
from rejudge._studies.settings import ModelSettings
from rejudge._version import VERSION

# A server's words for a fault in this one request, which no second try would mend.
_THIS_REQUEST = re.compile(
    r"context.(?:size|length|window)|too long|content.(?:filter|policy|management)|invalid_prompt",
    re.IGNORECASE,
)
_NO_SUCH_MODEL = re.compile(
    r"model_not_found|(?:invalid|unknown|valid) model|model\b.{0,100}(?:not found|not exist)",
    re.IGNORECASE,
)
_NO_SCHEMAS = re.compile(r"response_format|json_schema|json_object", re.IGNORECASE)
# A gateway gave up waiting, and the model behind it may have done the work.
_PERHAPS_BILLED = (502, 504, 524)


class Verdict(Enum):
    """What to do after a call."""

    COMPLETED = auto()  # check the content
    REFUSED = auto()  # the model declined: try again, a few times
    CUT_OFF = auto()  # likewise
    REJECTED = auto()  # the server will never take this task
    BUSY = auto()  # wait, for all of this model's calls
    FAULT = auto()  # wait, and try this call again
    UNEXPLAINED = auto()  # the request was bad, in this task or in all
    FATAL = auto()  # every call would end the same way


@dataclass(frozen=True)
class Reply:
    """`tokens` are the input's and the output's; None where the call's price is not known."""

    verdict: Verdict
    problem: str = ""
    raw: str | None = None
    content: str = ""
    model: str | None = None
    tokens: tuple[int, int] | None = None
    retry_after: float | None = None


_Count = Annotated[int, Field(ge=0, lt=2**40)]


class _Usage(BaseModel):
    prompt_tokens: Annotated[_Count, Field(gt=0)]  # some servers send zeros for "not counted"
    completion_tokens: _Count
    total_tokens: _Count = 0


class _ChatMessage(BaseModel):
    content: str | None = None
    refusal: str | None = None


class _ChatChoice(BaseModel):
    message: _ChatMessage = _ChatMessage()
    finish_reason: str | None = None


class _Completion(BaseModel):
    choices: list[_ChatChoice] = Field(min_length=1)
    model: str | None = None
    usage: Any = None


def read_key(model: ModelSettings) -> str:
    """From the variable that the study names, and from nowhere else."""
    name = model.api_key_env
    key = os.environ.get(name, "").strip() if name else ""
    # A name with small letters may be the key itself, pasted in the wrong place.
    variable = f"The variable {name}" if name.isupper() else "The variable in `api_key_env`"
    if name and not key:
        raise InputError(f"{variable} is not set. Put the key for {quoted(model.judge)} in it.")
    if not re.fullmatch(r"[!-~]*", key):
        raise InputError(f"{variable} holds a space or another character that no key has.")
    return key


@cache
def _certificates() -> ssl.SSLContext:
    """The system's, or those in SSL_CERT_FILE. Loading them for each client would be slow."""
    return ssl.create_default_context()


class Endpoint:
    """A model on its server."""

    def __init__(self, model: ModelSettings) -> None:
        self.model = model
        self._address = f"{model.base_url.rstrip('/')}/chat/completions"
        self._key = read_key(model)
        # Ollama knows only this name. A server that wants the newer one says so, while one that
        # does not know a name ignores it, and would leave the cost without a bound.
        self._limit_name = "max_tokens"

    def connect(self) -> openai.AsyncOpenAI:
        """A client for one call at a time; a shared pool's cost grows with its square.

        It follows no redirect and no proxy setting, so it reaches `base_url` alone.
        """
        http = openai.DefaultAsyncHttpxClient(
            trust_env=False,
            follow_redirects=False,
            verify=_certificates(),
            event_hooks={"request": [self._set_headers]},
        )
        return openai.AsyncOpenAI(
            api_key="unused", base_url=self.model.base_url, max_retries=0, timeout=None,
            http_client=http,
        )  # fmt: skip

    async def _set_headers(self, request: Any) -> None:
        """The client fills headers from OPENAI_* variables, which are not for this server."""
        request.headers = type(request.headers)(
            {
                "Host": request.url.netloc.decode(),
                "User-Agent": f"rejudge/{VERSION}",
                "Accept": "application/json",
                "Content-Type": "application/json",
                "Content-Length": str(len(request.content)),
                **({"Authorization": f"Bearer {self._key}"} if self._key else {}),
            }
        )

    async def call(self, client: openai.AsyncOpenAI, prompt: Prompt) -> Reply:
        """The time-out covers the whole call, even if the reply trickles in."""
        body = self._body(prompt)
        try:
            async with asyncio.timeout(self.model.timeout):
                # `chat.completions.create` would spend most of a call's CPU time on typing it.
                raw = await client.post(self._address, body=body, cast_to=str)
        except (TimeoutError, openai.APITimeoutError):
            return Reply(Verdict.FAULT, f"No reply came within {self.model.timeout:g} seconds.")
        except openai.APIConnectionError as error:
            cause = error.__cause__
            problem = f"The connection failed: {cause or type(cause).__name__}."
            is_unsent = type(cause).__name__ == "ConnectError"
            return Reply(Verdict.FAULT, self._hidden(problem), tokens=(0, 0) if is_unsent else None)
        except openai.APIStatusError as error:
            raw = self._hidden(error.response.text)
            if error.status_code == 400 and "max_tokens" in body and "max_completion_tokens" in raw:
                self._limit_name = "max_completion_tokens"
                return await self.call(client, prompt)
            return self._failure(error.status_code, raw, error.response.headers)
        return _completion(raw, self._hidden)

    def _body(self, prompt: Prompt) -> dict[str, Any]:
        model = self.model
        schema = {"name": "answer", "strict": True, "schema": prompt.schema}
        formats = {
            "schema": {"type": "json_schema", "json_schema": schema},
            "json": {"type": "json_object"},
        }
        optional = {"response_format": formats.get(model.format), "temperature": model.temperature}
        return {
            **model.extra,
            "model": model.model,
            "messages": [
                {"role": "system", "content": prompt.system},
                {"role": "user", "content": prompt.user},
            ],
            self._limit_name: model.max_tokens,
            **{key: value for key, value in optional.items() if value is not None},
        }

    def _hidden(self, text: str) -> str:
        """Some servers quote the key back, as it is or escaped for JSON."""
        if len(self._key) < 4:  # no secret, and found in many a word
            return text
        escaped = json.dumps(self._key)[1:-1]
        for form in (self._key, escaped, escaped.replace("/", "\\/")):
            text = text.replace(form, "[key]")
        return text

    def _failure(self, status: int, raw: str, headers: Mapping[str, str]) -> Reply:
        model = self.model
        if status == 401:  # its words are left out, since they often show a part of the key
            advice = "Check the key in the variable that `api_key_env` names."
            if not self._key:
                advice = "Name the variable that holds your key in `api_key_env`."
            problem = f"The server refused {'the key' if self._key else 'a call without a key'}"
            return Reply(Verdict.FATAL, f"{problem} (status 401). {advice}", tokens=(0, 0))
        said = f"The server said {quoted(_error_message(raw), 300)} (status {status})."
        reply = Reply(
            Verdict.FATAL, said, raw, tokens=None if status in _PERHAPS_BILLED else (0, 0)
        )
        if status == 402 or "insufficient_quota" in raw:
            return replace(reply, problem=f"{said} The account seems to have run out of credit.")
        if status == 413 or (status in (400, 422, 500) and _THIS_REQUEST.search(raw)):
            return replace(reply, verdict=Verdict.REJECTED)
        if status in (404, 405) or (status in (400, 422) and _NO_SUCH_MODEL.search(raw)):
            advice = (
                f"Check the model {quoted(model.model)}, and `base_url`, which often ends in /v1."
            )
        elif status in (400, 422, 500, 501) and _NO_SCHEMAS.search(raw):
            plainer = "json" if model.format == "schema" else "text"
            advice = f'Try format = "{plainer}" for this model.'
        elif status == 403:
            advice = "Check that the key may use this model."
        elif status < 400:
            advice = "No redirect is followed: put the final address in `base_url`."
        elif status in (408, 409, 429) or status >= 500:
            wait = _retry_after(headers)
            verdict = Verdict.BUSY if status == 429 or wait is not None else Verdict.FAULT
            return replace(reply, verdict=verdict, retry_after=wait)
        else:
            return replace(reply, verdict=Verdict.UNEXPLAINED)
        return replace(reply, problem=f"{said} {advice}")


def _completion(raw: str, hidden: Callable[[str], str]) -> Reply:
    try:
        completion = _Completion.model_validate_json(raw)
    except ValidationError:
        problem = f"The reply is no chat completion: {quoted(_error_message(hidden(raw)), 200)}."
        return Reply(Verdict.FAULT, problem, hidden(raw))
    tokens = None
    with suppress(ValidationError):
        usage = _Usage.model_validate(completion.usage)
        # Some servers count a model's reasoning only in the total.
        output = max(usage.completion_tokens, usage.total_tokens - usage.prompt_tokens)
        tokens = (usage.prompt_tokens, output)
    choice, name = completion.choices[0], completion.model and hidden(completion.model)
    reply = Reply(Verdict.COMPLETED, "", hidden(raw), choice.message.content or "", name, tokens)
    if choice.message.refusal or choice.finish_reason == "content_filter":
        return replace(reply, verdict=Verdict.REFUSED, problem="The model refused to answer.")
    if choice.finish_reason == "length":
        problem = "The reply was cut off. Raise `max_tokens`."
        return replace(reply, verdict=Verdict.CUT_OFF, problem=problem)
    return reply


def _error_message(raw: str) -> str:
    """Servers put it in `error.message`, `error` or `message`."""
    try:
        found = json.loads(raw)
    except (ValueError, RecursionError):
        return raw
    for key in ("error", "message"):
        found = found.get(key, found) if isinstance(found, dict) else found
    return found if isinstance(found, str) else raw


def _retry_after(headers: Mapping[str, str]) -> float | None:
    """In seconds. The header holds those or a date, and OpenAI adds one in milliseconds."""
    for name, unit in (("retry-after-ms", 1000), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            if 0 <= (wait := float(headers[name]) / unit) < math.inf:
                return wait
    with suppress(KeyError, ValueError, OverflowError):
        return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return None
