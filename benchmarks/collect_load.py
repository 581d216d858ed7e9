"""Many judges at once on `rejudge collect`, which is killed and restarted under them.

    python benchmarks/collect_load.py [--judges 200] [--kills 2]

The script starts its own server on loopback. Judges answer without a pause, send a tenth of their
messages twice, and send again whatever was not confirmed. Their own notes of what was confirmed are
compared with the database after each kill, before any judge can send again, and at the end.
"""

import argparse
import re
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from random import Random

import httpx
import polars as pl

import rejudge
from rejudge._io.study_answers import read_study_database

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from collect.studies import Judge, client, coding_study, query, ranking_study, shown_items

QUESTIONS = {f"q-{n}": [f"q-{n}/{item}" for item in range(10)] for n in range(8)}
DISTRACTORS = {f"d-{n}": [f"d-{n}/{item}" for item in range(10)] for n in range(3)}
CODEBOOK = {f"C{n:04}": f"Topic {n}" for n in range(5000)}
PATIENCE_SECONDS = 120


class Server:
    """The real command, in a process of its own."""

    def __init__(self, study):
        self.study, self.database, self.port = study, study.with_suffix(".sqlite"), 0
        self.start()

    def start(self):
        command = [sys.executable, "-m", "rejudge", "collect", self.study, "--port", str(self.port)]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        self.links = []
        for line in self.process.stdout:
            if "/owner/" in line:
                self.port = httpx.URL(line.strip()).port
                return
            self.links += re.findall(r"http://127\.0\.0\.1:\S+", line)
        sys.exit("The server did not start.")

    def close(self):
        self.process.kill()
        self.process.communicate()


class Browser:
    """One judge's connection, which tries until the server replies and sometimes double-clicks."""

    def __init__(self, http, random):
        self.http, self.random = http, random
        self.waits, self.counts = [], Counter()

    def get(self, address):
        return self._request("GET", address)

    def post(self, address, json):
        reply = self._request("POST", address, json=json)
        if self.random.random() < 0.1:
            self.counts["sent twice"] += 1
            reply = self._request("POST", address, json=json)
        return reply

    def _request(self, method, address, **options):
        deadline = time.monotonic() + PATIENCE_SECONDS
        failed = False
        while time.monotonic() < deadline:
            try:
                reply = self.http.request(method, address, **options).raise_for_status()
            except httpx.TransportError:
                failed = True
                time.sleep(0.5)
            else:
                self.counts["sent again"] += failed and method == "POST"
                self.waits.append(reply.elapsed.total_seconds())
                return reply
        raise TimeoutError("The server stopped replying.")


def rank_everything(browser, link, note):
    judge = Judge.join(browser, link)
    while items := shown_items(page := judge.task_page()):
        order = browser.random.sample(range(len(items)), len(items))
        judge.send(page, order=[shown + 1 for shown in order], confirmed=True)
        if (question := items[0].partition("/")[0]) in QUESTIONS:
            note(judge.link, question, [items[shown] for shown in order])


def code_everything(browser, link, note):
    judge = Judge(browser, link)
    browser.get(f"{link}/codebook")
    deadline = time.monotonic() + 10 * PATIENCE_SECONDS
    while "Thank you" not in (page := judge.task_page()) and time.monotonic() < deadline:
        if "Nothing to review yet" in page:
            time.sleep(1)
            continue
        codes = browser.random.sample(sorted(CODEBOOK), browser.random.randrange(6))
        judge.send(page, codes=codes, none=not codes)
        note(link, re.search(r"Text of (\S+)\.", page)[1], sorted(codes))


def stored_answers(database):
    """As an analysis would read them, each as (link's token, subject, items or codes)."""
    answers = read_study_database(database)
    subject, value = ("question", "item") if answers.kind == "rankings" else ("document", "code")
    grouped = answers.frame.group_by("judge", subject, "repeat").agg(pl.col(value).drop_nulls())
    tokens = dict(query(database, "SELECT judge, token FROM judges"))
    return Counter((tokens[judge], name, tuple(each)) for judge, name, _, each in grouped.rows())


def run_study(server, work, links, *, expected, kills):
    """Let all judges loose at once, and return the figures."""
    confirmed, lost, start = [], Counter(), threading.Barrier(len(links))

    def note(link, subject, values):
        confirmed.append((link.rpartition("/")[2], subject, tuple(values)))

    def judge(number):
        with client() as http:
            browser = Browser(http, Random(number))
            start.wait()
            work(browser, links[number], note)
        return browser

    started = time.perf_counter()
    with ThreadPoolExecutor(len(links)) as pool:
        judges = [pool.submit(judge, number) for number in range(len(links))]
        for kill in range(1, kills + 1):
            while len(confirmed) < expected * kill / (kills + 1):
                if all(each.done() for each in judges):
                    break
                read_study_database(server.database)  # as the owner might, meanwhile
                time.sleep(0.2)
            server.close()
            lost |= Counter(confirmed[:]) - stored_answers(server.database)
            server.start()
        browsers = [each.result() for each in judges]
    seconds = time.perf_counter() - started
    stored = stored_answers(server.database)
    waits = statistics.quantiles([wait for each in browsers for wait in each.waits], n=100)
    return {
        "judges": query(server.database, "SELECT count(*) FROM judges")[0][0],
        "answers due": expected,
        "confirmed": len(confirmed),
        "stored": stored.total(),
        "lost": (lost | Counter(confirmed) - stored).total(),
        "doubled": (stored - Counter(confirmed)).total(),
        **sum((each.counts for each in browsers), Counter()),
        "integrity": query(server.database, "PRAGMA integrity_check")[0][0],
        "seconds": round(seconds, 1),
        "median wait": round(waits[49], 2),
        "99% wait": round(waits[98], 2),
    }


def ranking_load(folder, judges, kills):
    """The ranking paper's size: eight questions of ten items, twice, and three distractors."""
    with closing(Server(ranking_study(folder, QUESTIONS, DISTRACTORS, consent="Yes?"))) as server:
        due = judges * 2 * len(QUESTIONS)
        return run_study(server, rank_everything, server.links * judges, expected=due, kills=kills)


def coding_load(folder, judges, kills):
    """A crossed design with planted repeats, in which a fifth of the judges review."""
    reviewers = judges // 5
    assignments = rejudge.design(
        documents=3 * judges, judges=judges - reviewers, reviewers=reviewers, repeats=0.1
    ).assignments
    documents = {name: f"Text of {name}." for name in assignments["document"]}
    with closing(
        Server(coding_study(folder, documents, CODEBOOK, assignments.write_csv()))
    ) as server:
        due = assignments.height
        return run_study(server, code_everything, server.links, expected=due, kills=kills)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--judges", type=int, default=200)
    parser.add_argument("--kills", type=int, default=2)
    options = parser.parse_args()
    failed = False
    for name, load in (("Rankings", ranking_load), ("Codings", coding_load)):
        with tempfile.TemporaryDirectory() as folder:
            figures = load(Path(folder), options.judges, options.kills)
        print(f"{name}, with {options.kills} kills")
        print(*(f"  {key:12} {value}" for key, value in figures.items()), sep="\n", flush=True)
        failed |= bool(figures["lost"] or figures["doubled"]) or figures["integrity"] != "ok"
        failed |= (figures["judges"], figures["stored"]) != (options.judges, figures["answers due"])
    sys.exit("FAILED" if failed else 0)


if __name__ == "__main__":
    main()
