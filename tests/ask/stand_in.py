"""A stand-in for a model's server on loopback, and small studies to put to it."""

import csv
import json
import re
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Call:
    body: dict
    headers: dict
    time: float

    @property
    def system(self):
        return self.body["messages"][0]["content"]

    @property
    def user(self):
        return self.body["messages"][1]["content"]

    @property
    def sections(self):
        found = re.findall(r"<([\w-]+) (\w{8})>\n(.*?)\n</\1 \2>", self.user, re.S)
        return {name: text for name, _, text in found}

    @property
    def options(self):
        return {name[7:]: text for name, text in self.sections.items() if name[:7] == "option-"}


@dataclass
class Response:
    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


def completion(content, *, finish="stop", refusal=None, usage=(100, 10)):
    text = content if content is None or isinstance(content, str) else json.dumps(content)
    message = {"role": "assistant", "content": text, "refusal": refusal}
    body = {"model": "stand-in-1", "choices": [{"message": message, "finish_reason": finish}]}
    if usage:
        body["usage"] = {"prompt_tokens": usage[0], "completion_tokens": usage[1]}
    return Response(body)


def error(status, message="No.", **headers):
    return Response({"error": {"message": message}}, status, headers)


def right_answer(call):
    """Options go in the order of their texts. A document names its own code or rating."""
    if options := call.options:
        order = sorted(options, key=options.get)
        return {"winner": order[0]} if len(order) == 2 else {"order": order}
    text = call.sections.get("document") or call.sections["answer"]
    if "codebook" in call.sections:
        codes = re.findall(r"\b[A-Z]\d\b", text)
        return {"code": codes[0]} if '"code":' in call.system else {"codes": codes}
    return dict.fromkeys(re.findall(r'^"(.+)": a whole', call.system, re.M), int(text[0]))


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1

    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        call = Call(body, {k.lower(): v for k, v in self.headers.items()}, time.monotonic())
        with server.lock:
            server.calls.append(call)
            server.now += 1
            server.most_at_once = max(server.most_at_once, server.now)
        time.sleep(server.delay)
        reply = server.reply(call) or right_answer(call)
        reply = reply if isinstance(reply, Response) else completion(reply)
        with server.lock:
            server.now -= 1
        content = json.dumps(reply.body).encode()
        self.send_response(reply.status)
        headers = {"Content-Type": "application/json", "Content-Length": len(content)}
        for name, value in (headers | reply.headers).items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


class StandIn(ThreadingHTTPServer):
    """`reply(call)` gives a `Response`, a reply's content, or None for the right answer."""

    request_queue_size = 256

    def __init__(self, reply, delay):
        super().__init__(("127.0.0.1", 0), Handler)
        self.reply, self.delay, self.url = reply, delay, f"http://127.0.0.1:{self.server_port}/v1"
        self.calls, self.lock, self.now, self.most_at_once = [], threading.Lock(), 0, 0

    def process_request_thread(self, request, address):
        with suppress(
            ConnectionError, json.JSONDecodeError
        ):  # a client that was killed, or timed out
            self.finish_request(request, address)
        self.shutdown_request(request)


@contextmanager
def stand_in(reply=lambda _: None, delay=0.0):
    with StandIn(reply, delay) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def write_table(path, header, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header.split(), *rows])
    return path.name


def study_file(folder, url, kind="rankings", *, size=3, models=({},), **settings):
    """In every question, system-x is best and system-z worst. Document n has the code A{n % 3}."""
    names = [f"q{n}" for n in range(size)]
    if kind == "codings":
        documents = [(name, f"About A{n % 3} in text {n}.") for n, name in enumerate(names)]
        codes = [(f"A{n}", f"topic {n}") for n in range(4)]
        files = {
            "documents": write_table(folder / "documents.csv", "document text", documents),
            "codebook": write_table(folder / "codebook.csv", "code description", codes),
        }
    else:
        prompts = [(name, f"Prompt {n}?") for n, name in enumerate(names)]
        answers = [
            (name, f"system-{system}", f"{rank} reply to {n}")
            for n, name in enumerate(names)
            for rank, system in enumerate("xyz", 1)
        ]
        files = {
            "prompts": write_table(folder / "prompts.csv", "question prompt", prompts),
            "answers": write_table(folder / "answers.csv", "question item text", answers),
        }

    def lines(values):
        return "".join(f"{key} = {json.dumps(value)}\n" for key, value in values.items())

    text = lines({"kind": kind, "title": "A study", **files, **settings})
    for number, model in enumerate(models, 1):
        text += "[[models]]\n" + lines(
            {"judge": f"m{number}", "model": "m", "base_url": url} | model
        )
    (folder / "study.toml").write_text(text, encoding="utf-8")
    return folder / "study.toml"
