"""Servers that fail, keys, the cap on cost, and runs that are cut short."""

import os
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager
from email.utils import formatdate
from itertools import count

import pytest
from ask.stand_in import completion, error, right_answer, stand_in, study_file
from collect.studies import query
from waiting import PATIENCE, until

from rejudge import InputError, ask
from rejudge._studies.asking.endpoint import _retry_after

KEY = "sk-test/Secret123"
PRICES = {"input_price": 100.0, "output_price": 1000.0, "max_tokens": 20}


def refusal(path, **options):
    with pytest.raises(InputError) as raised:
        ask(path, **options)
    return str(raised.value)


def counts(folder):
    return query(folder / "study.sqlite", "SELECT count(answered_at), count(failed_at) FROM tasks")[
        0
    ]


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (error(401, "Incorrect API key provided: sk-te***t123"), "refused the key"),
        (error(404, "The model `m` does not exist"), "Check the model 'm'"),
        (error(400, "Invalid model: m"), "Check the model 'm'"),
        (error(403, f"{KEY} may not"), "Check that the key may"),
        (error(429, "insufficient_quota"), "out of credit"),
        (error(400, "response_format is not supported"), 'Try format = "json"'),
        (error(429, Retry_After=7200), "a pause of 120 minutes"),
    ],
)
def test_what_no_retry_would_mend_stops_at_once(tmp_path, server, monkeypatch, reply, expected):
    monkeypatch.setenv("MY_KEY", KEY)
    server.reply = lambda _: reply
    path = study_file(tmp_path, server.url, models=[{"api_key_env": "MY_KEY", "concurrency": 1}])
    message = refusal(path)
    assert expected in message
    assert len(server.calls) == 1
    assert counts(tmp_path) == (0, 0)
    assert "t123" not in message
    assert b"t123" not in (tmp_path / "study.sqlite").read_bytes()


def test_only_the_named_key_goes_and_only_to_the_named_server(tmp_path, server, monkeypatch):
    with stand_in() as other:
        for name in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
            monkeypatch.setenv(name, "ambient")
        monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Token: ambient")
        for name in ("OPENAI_BASE_URL", "HTTP_PROXY", "http_proxy", "ALL_PROXY"):
            monkeypatch.setenv(name, other.url)
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        path = study_file(
            tmp_path, server.url, models=[{}, {"model": "n", "api_key_env": "MY_KEY"}]
        )
        assert "MY_KEY is not set" in refusal(path)
        monkeypatch.setenv("MY_KEY", KEY)
        server.reply = lambda call: right_answer(call) | {"note": call.headers.get("authorization")}
        ask(path)
        sent = {(call.body["model"], call.headers.get("authorization")) for call in server.calls}
        assert sent == {("m", None), ("n", f"Bearer {KEY}")}
        assert not any("ambient" in str(call.headers) for call in server.calls)
        assert b"Secret123" not in (tmp_path / "study.sqlite").read_bytes()

        server.reply = lambda _: error(307, Location=f"{other.url}/chat/completions")
        assert "No redirect" in refusal(path, db=tmp_path / "other.sqlite")
        assert not other.calls


@pytest.mark.parametrize(
    "line",
    [
        f'api_key = "{KEY}"',
        f'api_key_env = "{KEY}"',
        f"api_key = {KEY}",
        'api_key_env = "gsk_Secret123"',
    ],
)
def test_a_key_pasted_into_the_file_is_not_printed(tmp_path, server, line):
    path = study_file(tmp_path, server.url)
    path.write_text(f"{path.read_text()}{line}\n")
    assert "Secret123" not in refusal(path)


def test_retry_after_holds_back_every_call_to_the_model(tmp_path, server):
    def reply(call):
        if call is server.calls[0]:
            return error(429, Retry_After=0.5)
        # No other worker is free for another call until the client has heard the refusal.
        until(lambda: query(tmp_path / "study.sqlite", "SELECT 1 FROM calls WHERE problem > ''"))

    server.reply = reply
    ask(study_file(tmp_path, server.url, size=4, models=[{"concurrency": 3}]))
    assert counts(tmp_path) == (8, 0)
    assert server.calls[3].time - server.calls[0].time >= 0.5
    assert server.most_at_once <= 3


def test_retry_after_is_read_in_every_form():
    date = formatdate(time.time() + 10_000, usegmt=True)
    assert _retry_after({"retry-after": date}) == pytest.approx(10_000, abs=PATIENCE)
    assert _retry_after({"retry-after": "3", "retry-after-ms": "2500"}) == 2.5
    assert [_retry_after({"retry-after": odd}) for odd in ("soon", "nan", "-1")] == [None] * 3


def test_passing_faults_are_ridden_out(tmp_path, server):
    newer = "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
    faults = [error(503), error(200), error(400, newer)]
    server.reply = lambda _: faults.pop() if faults else None
    ask(study_file(tmp_path, server.url, size=1, models=[{"concurrency": 1}]))
    assert counts(tmp_path) == (2, 0)
    assert server.calls[-1].body["max_completion_tokens"] == 1000


def test_a_call_that_times_out_is_tried_again_and_fails_no_task(tmp_path, server):
    over = threading.Event()
    server.reply = lambda _: over.wait(PATIENCE) and None
    path = study_file(tmp_path, server.url, size=1, repeats=1, models=[{"timeout": 0.05}])
    assert "No reply came within 0.05 seconds" in refusal(path)
    over.set()
    assert query(tmp_path / "study.sqlite", "SELECT count(*) FROM calls") == [(5,)]
    ask(study_file(tmp_path, server.url, size=1, repeats=1))
    assert counts(tmp_path) == (1, 0)


def test_a_dead_server_fails_no_task_and_the_run_carries_on(tmp_path, server):
    with closing(socket.socket()) as dead:
        dead.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{dead.getsockname()[1]}/v1"
        assert "The connection failed" in refusal(study_file(tmp_path, url, models=[PRICES]))
    assert counts(tmp_path) == (0, 0)
    result = ask(study_file(tmp_path, server.url, models=[PRICES]))
    assert counts(tmp_path) == (6, 0)
    assert result.models["cost"].item() == pytest.approx(6 * 0.02)


def test_one_task_that_always_faults_holds_up_no_other(tmp_path, server):
    server.reply = lambda call: error(500) if "Prompt 1?" in call.user else None
    path = study_file(tmp_path, server.url, size=6, repeats=1, models=[{"concurrency": 1}])
    assert "holds 5 answers, with 1 to go" in refusal(path)


@pytest.mark.parametrize("is_reported", [True, False])
def test_the_cap_holds_over_runs_when_every_call_is_at_its_dearest(tmp_path, server, is_reported):
    def dearest(call):
        usage = (len((call.system + call.user).encode()), call.body["max_tokens"])
        charges.append((usage[0] * 100 + usage[1] * 1000) / 1e6)
        content = right_answer(call) if len(charges) % 3 else "No."
        return completion(content, usage=usage if is_reported else None)

    server.reply, charges = dearest, []
    path = study_file(tmp_path, server.url, size=30, models=[PRICES, PRICES])
    for cap in (0.01, 2, 2, 4):
        result = ask(path, max_cost=cap)
        assert sum(charges) <= result.diagnostics["spent"] + 1e-9 <= cap + 1e-9
        assert result.diagnostics["spent"] > cap - 0.2
        assert "--max-cost" in result.findings[0]
    assert min(result.models["answered"]) > 0


def test_a_cap_needs_prices(tmp_path, server):
    assert "needs prices" in refusal(study_file(tmp_path, server.url), max_cost=1)


@pytest.mark.skipif(os.name != "posix", reason="Needs signals.")
def test_after_a_kill_only_the_calls_in_flight_are_asked_again(tmp_path, server):
    @contextmanager
    def held_after(replies):
        """The command, once the server has given these replies and holds a call of each worker."""
        before, turns, released = len(server.calls), count(), threading.Event()
        server.reply = lambda _: None if next(turns) < replies else released.wait(PATIENCE) and None
        with subprocess.Popen(
            [sys.executable, "-m", "rejudge", "ask", path],
            stderr=subprocess.PIPE,
            text=True,
            # A shell's background job, as this may be, inherits a deafness to Ctrl-C.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as process:
            try:
                until(
                    lambda: len(server.calls) == before + replies + 4 or process.poll() is not None
                )
                yield process, released
            finally:
                process.kill()
                released.set()

    path = study_file(tmp_path, server.url, size=20, models=[{"concurrency": 4}])
    with held_after(10) as (process, released):
        process.send_signal(signal.SIGINT)
        assert any("Waiting for the calls in flight" in line for line in process.stderr)
        released.set()
        assert "carries on" in process.stderr.read()
        assert (process.wait(), counts(tmp_path)) == (130, (14, 0))
    with held_after(10):
        pass
    assert counts(tmp_path) == (24, 0)
    ask(path)
    assert counts(tmp_path) == (40, 0)
    assert len(server.calls) == 40 + 4
