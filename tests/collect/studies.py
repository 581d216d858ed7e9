"""Small studies on disk, and judges who work through them over HTTP."""

import csv
import html
import json
import os
import re
import socket
import sqlite3
import subprocess
from contextlib import closing, contextmanager, suppress
from itertools import count
from pathlib import Path

import httpx
from waiting import PATIENCE, until

from rejudge._web.serve import serving

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
_PORTS = count(os.getpid() * 53)

# Every list is in its true order, which is not the alphabet's.
QUESTIONS = {
    "q-size": ["mouse", "cat", "sheep", "horse"],
    "q-heat": ["ice", "rain", "tea", "lava"],
    "q-time": ["second", "hour", "week", "decade"],
}
DISTRACTORS = {"d-food": ["rice", "bread", "soup"]}
DOCUMENTS = {"doc-1": "First text.", "doc-2": "Second text.\n\nIt goes on.", "doc-3": "Third text."}
CODEBOOK = {"A1": "apples", "B2": "berries", "C3": "cherries", "007": "spies"}
ASSIGNMENTS = """document,judge,reviews,repeat,order
doc-1,one,,1,1
doc-2,one,,1,2
doc-1,one,,2,3
doc-2,two,,1,1
doc-1,two,,1,2
doc-1,chief,one;two,1,1
doc-2,chief,one,1,2
"""


def _settings(**values):
    return "".join(f"{key} = {json.dumps(value)}\n" for key, value in values.items())


def ranking_study(folder, questions=QUESTIONS, distractors=DISTRACTORS, **settings):
    text = _settings(**{"kind": "rankings", "title": "A study", **settings})
    for heading, tables in (("questions", questions), ("distractors", distractors)):
        for name, items in tables.items():
            prompt = f"Order by {name.partition('-')[2]}."
            text += f"[[{heading}]]\n" + _settings(id=name, prompt=prompt, items=items)
    path = folder / "study.toml"
    path.write_text(text, encoding="utf-8")
    return path


def coding_study(
    folder, documents=DOCUMENTS, codebook=CODEBOOK, assignments=ASSIGNMENTS, **settings
):
    for name, header, rows in (
        ("documents", ("document", "text"), documents),
        ("codebook", ("code", "description"), codebook),
    ):
        with (folder / f"{name}.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([header, *rows.items()])
    (folder / "assignments.csv").write_text(assignments, encoding="utf-8")
    names = {name: f"{name}.csv" for name in ("documents", "codebook", "assignments")}
    path = folder / "study.toml"
    text = _settings(**{"kind": "codings", "title": "A study", **names, **settings})
    path.write_text(text, encoding="utf-8")
    return path


def serve(path, db=None, port=0, verify=None):
    return serving(path, port=port, db=db, host="127.0.0.1", verify=verify)


def free_port():
    """A port that stays free while its server is down.

    It lies below those that the system hands out, and each process starts at a place of its own.
    """
    for number in _PORTS:
        with (
            suppress(OSError),
            socket.create_server(("127.0.0.1", 20_000 + number % 12_000)) as free,
        ):
            return free.getsockname()[1]


@contextmanager
def listening(command, port, **options):
    """Run a program for the length of the block, which begins once it listens on its port."""

    def listens():
        assert process.poll() is None, f"{command[0]} has stopped."
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(command, **options) as process:
        try:
            until(listens)
            yield process
        finally:
            process.terminate()


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")


def query(database, sql):
    with closing(sqlite3.connect(f"{database.as_uri()}?mode=ro", uri=True)) as connection:
        return connection.execute(sql).fetchall()


def client():
    """It loads no certificates, which is slow, and drops idle connections before the server."""
    limits = httpx.Limits(keepalive_expiry=1)
    return httpx.Client(trust_env=False, verify=False, timeout=PATIENCE, limits=limits)


def form_fields(page):
    return dict(re.findall(r'<input[^>]* name="(\w+)" value="([^"]*)"', page))


def shown_items(page):
    return [html.unescape(item) for item in re.findall(r'class="name"[^>]*>([^<]*)<', page)]


def task_token(page):
    return re.search(r'data-task="([^"]+)"', page)[1]


class Judge:
    """Does what the pages' scripts do, and keeps every page that it was shown in `seen`."""

    def __init__(self, http, link):
        self.http, self.link, self.seen = http, link, []

    @classmethod
    def join(cls, http, shared, **choices):
        reply = http.post(f"{shared}/start", json=form_fields(http.get(shared).text) | choices)
        return cls(http, str(httpx.URL(shared).join(reply.json()["next"])))

    def page(self):
        self.seen.append(self.http.get(self.link).raise_for_status().text)
        return self.seen[-1]

    def task_page(self):
        """The next task, past any holding page."""
        page = self.page()
        if 'id="start"' not in page:
            return page
        self.http.post(f"{self.link}/begin", json=form_fields(page)).raise_for_status()
        return self.page()

    def send(self, page, **answer):
        message = {"task": task_token(page), "seconds": 1.5, **answer}
        return self.http.post(f"{self.link}/answer", json=message)

    def rank(self, key=None):
        """Answer the next question by sorting its items, and return them as they were shown."""
        page = self.task_page()
        items = shown_items(page)
        order = [items.index(item) + 1 for item in sorted(items, key=key)]
        self.send(page, order=order, confirmed=True).raise_for_status()
        return items

    def code(self, *codes):
        page = self.task_page()
        self.send(page, codes=codes, none=not codes).raise_for_status()
        return page
